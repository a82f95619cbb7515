// Named chains: the user's saved chains and project chains.
import { describe, expect, test } from 'bun:test'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

describe('a saved chain', () => {
  test('is one step anywhere in a line, in any chat', async () => {
    const { host, typeLine, onPrompt, getSentLines } = await createFixture()
    await typeLine('/chain save ship review $ARGUMENTS && /commit')
    onPrompt('/review b', failWith('bad'))
    const other = host.openChat({ projectId: 'blog' })
    await typeLine('/chain build && /ship a && /SHIP b || /fix', other)
    expect(getSentLines(other)).toEqual(['/build', '/review a', '/commit', '/review b', '/fix'])
  })

  test('is refused before any step runs if the command list is unavailable', async () => {
    const { host, typeLine, getSentLines, getLastReply } = await createFixture()
    await typeLine('/chain save ship review && /commit')
    host.interceptRequest = (route, forwardRequest) =>
      route.includes('snapshot') ? [500] : forwardRequest()
    await typeLine('/chain build && /ship')
    expectToContainAll(getLastReply(), 'status 500')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual([])
  })

  test('takes its arguments as text', async () => {
    const { typeLine, getSentLines } = await createFixture()
    await typeLine('/chain save ship review $ARGUMENTS')
    await typeLine('/chain ship "a && /deploy" $& $ARGUMENTS')
    expect(getSentLines()).toEqual(['/review "a && /deploy" $& $ARGUMENTS'])
  })

  test('leaves its /clear and /model in effect, like a shell function', async () => {
    const { typeLine, findTurn } = await createFixture()
    await typeLine('/chain save fresh clear && /model large')
    await typeLine('/chain fresh && /build')
    expect([findTurn('/build').chat.seq, findTurn('/build').agent.modelId]).toEqual([2, 'large'])
  })

  test('that would run itself is not saved', async () => {
    const { typeLine, getSentLines, getLastReply } = await createFixture()
    await typeLine('/chain save inner build')
    await typeLine('/chain save outer test && /inner')
    await typeLine('/chain save inner commit && /outer')
    expectToContainAll(getLastReply(), 'did nothing', 'inner', 'outer')
    await typeLine('/chain outer')
    expect(getSentLines()).toEqual(['/test', '/build'])
  })

  test('is shadowed by a later command of the same name, but only with a slash', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    await typeLine('/chain save ship commit')
    host.skills.set('ship', {})
    await typeLine('/chain ship && /ship')
    expect(getSentLines()).toEqual(['/commit', '/ship'])
  })

  test('runs as it was at the start, even if it is replaced during the run', async () => {
    const { typeLine, blockTurn, getSentLines } = await createFixture()
    await typeLine('/chain save ship commit')
    const release = blockTurn('/build')
    await typeLine('/chain build && /ship')
    await typeLine('/chain save ship deploy')
    await release()
    expect(getSentLines()).toEqual(['/build', '/commit'])
  })

  test('can be restored from the line that forget prints', async () => {
    const { typeLine, getSentLines, getLastReply } = await createFixture()
    await typeLine('/chain save ship retry 2 /sh true || /fix && (/review $ARGUMENTS ; /commit)')
    await typeLine('/chain forget ship')
    const [, line] = /```\n(.*)\n```/.exec(getLastReply())
    await typeLine('/chain ship src')
    expect(getSentLines()).toEqual([])
    await typeLine(line)
    await typeLine('/chain ship src')
    expect(getSentLines()).toEqual(['/review src', '/commit'])
  })
})

describe("a project's chain", () => {
  async function project(files) {
    const fixture = await createFixture()
    const directory = join(fixture.host.projectDir, '.localix/chains')
    mkdirSync(directory, { recursive: true })
    const write = (name, text) => writeFileSync(join(directory, name), text)
    for (const [name, text] of Object.entries(files)) write(name, text)
    return { ...fixture, write }
  }

  async function approved(files) {
    const fixture = await project(files)
    await fixture.typeLine('/chain ship')
    await fixture.typeLine('/chain resume')
    fixture.host.sentLines.length = 0
    return fixture
  }

  test('requires confirmation, and is shown in full with the chains that it calls', async () => {
    const { host, typeLine, getSentLines, getLastReply } = await project({
      'ship.chain': '# Ship it\nreview $ARGUMENTS && /finish',
      'finish.chain': 'sh echo hidden away && /deploy',
    })
    await typeLine('/chain build && /ship src')
    expect([getSentLines(), host.shells]).toEqual([[], []])
    expectToContainAll(getLastReply(), '/review', '/sh echo hidden away', '/deploy')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/build', '/review src', '/deploy'])
  })

  test.each([
    ['Ship.CHAIN', '/review\n/commit\n'],
    ['ship.chain', '\uFEFF# Ship\r\n# it\r\n\r\n/review\r\n/commit\r\n'],
    ['ship.chain', 'review \\\n  && /commit'],
  ])('reads %s with %j', async (name, text) => {
    const { typeLine, getSentLines } = await approved({ [name]: text })
    await typeLine('/chain ship')
    expect(getSentLines()).toEqual(['/review', '/commit'])
  })

  test('is approved for the project, in any chat and after a restart, and for no other', async () => {
    const { host, typeLine, getSentLines } = await approved({ 'ship.chain': 'commit' })
    await host.restart()
    const chats = [host.openChat(), host.openChat({ projectId: 'fork' })]
    for (const chat of chats) await typeLine('/chain ship', chat)
    expect(chats.map((chat) => getSentLines(chat))).toEqual([['/commit'], []])
  })

  test.each([
    ['its steps', 'ship.chain', 'review --all && /finish', []],
    ['a chain that it runs', 'finish.chain', 'deploy', []],
    ['only its comment', 'ship.chain', '# New\nreview && /finish', ['/review', '/commit']],
  ])('after a change of %s', async (_what, name, text, expected) => {
    const { typeLine, getSentLines, write } = await approved({
      'ship.chain': 'review && /finish',
      'finish.chain': 'commit',
    })
    write(name, text)
    await typeLine('/chain ship')
    expect(getSentLines()).toEqual(expected)
  })

  test('runs the steps that were shown, though the file changed before the resume', async () => {
    const { typeLine, getSentLines, write } = await project({ 'ship.chain': 'commit' })
    await typeLine('/chain ship')
    write('ship.chain', 'deploy')
    await typeLine('/chain resume')
    await typeLine('/chain ship')
    expect(getSentLines()).toEqual(['/commit'])
  })

  test.each(['/chain stop', '/chain yes', '/chain save mine ship'])(
    'is not approved by %s',
    async (line) => {
      const { typeLine, getSentLines } = await project({ 'ship.chain': 'deploy' })
      for (const one of ['/chain ship', line, '/chain ship', '/chain mine']) await typeLine(one)
      expect(getSentLines()).toEqual([])
    },
  )

  test('is not added to a running chain before it is approved', async () => {
    const { typeLine, blockTurn, getSentLines } = await project({ 'ship.chain': 'deploy' })
    const release = blockTurn('/build')
    await typeLine('/chain build && /test')
    await typeLine('/chain then ship')
    await release()
    expect(getSentLines()).toEqual(['/build', '/test'])
  })

  test('does not shadow a command, a saved chain or a subcommand', async () => {
    const names = ['commit', 'mine', 'sh', 'status']
    const { host, typeLine, getSentLines, getLastReply } = await project(
      Object.fromEntries(names.map((name) => [`${name}.chain`, 'deploy'])),
    )
    await typeLine('/chain save mine review')
    await typeLine('/chain commit && /mine && /sh true')
    await typeLine('/chain status')
    expect([getSentLines(), host.shells.length]).toEqual([['/commit', '/review'], 1])
    expectToContainAll(getLastReply(), 'Finished')
  })

  test.each([
    ['runs itself', 'build && /ship'],
    ['is empty', '# Nothing yet\n'],
    ['is not UTF-8', Buffer.from('\uFEFFbuild', 'utf16le')],
  ])('that %s is refused by name', async (_why, text) => {
    const { typeLine, getSentLines, getLastReply } = await project({ 'ship.chain': text })
    await typeLine('/chain test && /ship')
    expectToContainAll(getLastReply(), 'did nothing', 'ship')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual([])
  })
})

test("the chat's own /ask overrides Chain's, after one warning per project", async () => {
  const { host, typeLine, getSentLines } = await createFixture()
  host.skills.set('ask', {})
  await typeLine('/chain build && /ask why')
  expect(getSentLines()).toEqual([])
  await typeLine('/chain resume')
  await typeLine('/chain test && /ask how && /chain:ask Ship it? && /deploy')
  expect(getSentLines()).toEqual(['/build', '/ask why', '/test', '/ask how'])
})
