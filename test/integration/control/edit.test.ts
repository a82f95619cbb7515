import { describe, expect, test } from 'bun:test'
import { addCard } from '../../../dev/fake-localix/kanban'
import { getCompletions } from '../../../src/language/compiler/completion'
import { SUBCOMMAND_COMPLETIONS } from '../../../src/messages/user/completions'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

async function startFailingChain(line = 'build && /test unti && /commit') {
  const fixture = await createFixture()
  fixture.onPrompt('/test unti', failWith('no such suite'))
  await fixture.typeLine(`/chain ${line}`)
  return fixture
}

describe('edit', () => {
  test("the status does not give the old step's failure to the new one", async () => {
    const { runCommand } = await startFailingChain()
    await runCommand('/chain edit 2 /fix')
    const status = await runCommand('/chain status')
    expect(status).toContain('`/fix` has not run. The step that it replaces failed')
  })

  test.each([
    ['/test unit', ['/test unit']],
    ['test unit', ['/test unit']],
    ['/timeout 1h (/fix && /test unit)', ['/fix', '/test unit']],
    ['/sh false || /fix', ['/fix']],
  ])('replaces the failed step by %s, and the report keeps the old one', async (step, lines) => {
    const { host, typeLine, runCommand, getSentLines } = await startFailingChain()
    expect(await runCommand(`/chain edit 2 ${step}`)).toContain('still paused at step 2')
    await host.restart()
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/build', '/test unti', ...lines, '/commit'])
    expect(await runCommand('/chain report')).toMatch(/\/test unti[^\n]*no such suite/)
  })

  test.each([
    ['1 /deploy', 'will not run again'],
    ['4 /deploy', 'no step 4'],
    ['2', 'needs the number'],
    ['2 /test && npm test', 'Chain did nothing'],
    ['2 /sh echo "$CARD_ID"', 'CARD_ID'],
    ['2 /sh if', 'Chain did nothing'],
    ['2 --unattended /test', 'Chain did nothing'],
  ])('refuses edit %s', async (args, reason) => {
    const { typeLine, runCommand, getSentLines } = await startFailingChain()
    expect(await runCommand(`/chain edit ${args}`)).toContain(reason)
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/build', '/test unti', '/test unti'])
  })

  test('replaces a later step during a turn, but not the running one', async () => {
    const { typeLine, runCommand, getSentLines, blockTurn } = await createFixture()
    const release = blockTurn('/build')
    await typeLine('/chain build | /review && /commit')
    expect(await runCommand('/chain edit 1 /fix')).toContain('is running')
    expect(await runCommand('/chain edit 2 /usage')).toContain('piped input')
    await typeLine('/chain --edit 3 /deploy')
    await release('Built.')
    expect(getSentLines()).toEqual(['/build', '/review', '/deploy'])
  })

  test('refuses a step whose result is unknown after a restart', async () => {
    const { host, typeLine, runCommand, blockTurn } = await createFixture()
    blockTurn('/build')
    await typeLine('/chain build')
    await host.restart()
    expect(await runCommand('/chain edit 1 /fix')).toContain('may have succeeded')
  })

  test('in a loop, applies to the current item and the later ones', async () => {
    const line = 'sh printf "a\\nunti\\nc" | /each /test $ITEM'
    const { typeLine, getSentLines } = await startFailingChain(line)
    await typeLine('/chain edit 2 /sh echo "$ITEM" | /review $ITEM')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/test a', '/test unti', '/review unti', '/review c'])
  })
})

describe('--dry-run', () => {
  test('numbers the steps, shows the warnings, and leaves the open chain', async () => {
    const { typeLine, runCommand, getSentLines } = await createFixture()
    await typeLine('/chain ask Go? && /commit')
    const answer = await runCommand('/chain --dry-run (/build && /review) && /test && npm test')
    expectToContainAll(answer, 'Dry run', '`/review` (step 2)', 'need confirmation')
    await typeLine('/chain then --dry-run /deploy')
    await typeLine('/chain yes')
    expect(getSentLines()).toEqual(['/commit'])
  })

  test.each(['board --dry-run', '--dry-run board'])(
    '%s predicts the order of the run',
    async (words) => {
      const { chat, typeLine, runCommand, getSentLines } = await createFixture()
      addCard(chat)
      addCard(chat, { priority: 2, dependsOn: ['LX-3'] })
      addCard(chat, { priority: 1 })
      addCard(chat, { status: 'backlog' })
      addCard(chat, { dependsOn: ['LX-4'] })
      const answer = await runCommand(`/chain ${words} build $CARD_ID`)
      expect(answer).toMatch(/1\. `LX-3[^]*2\. `LX-2[^]*3\. `LX-1[^]*would not start[^]*LX-5/)
      expect(getSentLines()).toEqual([])
      await typeLine('/chain board build $CARD_ID')
      expect(getSentLines()).toEqual(['/build LX-3', '/build LX-2', '/build LX-1'])
    },
  )
})

describe('list', () => {
  test('shows running chains, paused ones after a restart, and the named chains', async () => {
    const { host, typeLine, runCommand, blockTurn } = await createFixture()
    const [paused, running, finished] = [host.openChat(), host.openChat(), host.openChat()]
    await typeLine('/chain save ship commit')
    await typeLine('/chain ask Ship it?', paused)
    await typeLine('/chain review', finished)
    await host.restart()
    blockTurn('/build')
    await typeLine('/chain build', running)
    const answer = await runCommand('/chain list')
    expectToContainAll(
      answer,
      `${paused.id}: paused`,
      'Ship it?',
      `${running.id}: running`,
      '`ship`',
    )
    expect(answer).not.toContain(finished.id)
  })
})

test.each(['list', 'edit', 'rerun'])(
  'a command or chain named %s keeps its meaning',
  async (name) => {
    const { host, typeLine, runCommand, getSentLines } = await createFixture()
    await typeLine(`/chain save ${name} build`)
    await typeLine(`/chain ${name}`)
    await typeLine(`/chain forget ${name}`)
    host.skills.set(name, {})
    await typeLine(`/chain ${name} x`)
    expect(getSentLines()).toEqual(['/build', `/${name} x`])
    expect(await runCommand(`/chain --${name}`)).toMatch(
      /No chat has an open run|needs the number|Running 1 step/,
    )
  },
)

test('the picker offers a shadowed subcommand with its dashes', () => {
  const rows = getCompletions('list', {
    catalog: new Map([['list', { name: 'list', kind: 'prompt', description: '' }]]),
    steps: [],
    chains: [],
    prefersChains: true,
    subcommands: SUBCOMMAND_COMPLETIONS,
  })
  expect(rows.map(({ value }) => value)).toEqual(['list', '--list'])
})
