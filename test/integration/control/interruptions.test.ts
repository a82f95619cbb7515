import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

describe('an interruption pauses, and no operator applies:', () => {
  test.each(['provider-error', 'turn-limit', 'bad-key', 'no-model', 'blocked'])(
    '%s',
    async (how) => {
      const { typeLine, onPrompt, getSentLines, getNotices } = await createFixture()
      onPrompt('/build', () => endTurnWith(how))
      await typeLine('/chain:chain build || /fix ; /deploy')
      expect(getSentLines()).toEqual(['/build'])
      expectToContainAll(getNotices()[0], 'was interrupted', '/deploy')
      await typeLine('/chain resume SKIP')
      expect(getSentLines()).toEqual(['/build', '/deploy'])
    },
  )

  test('an empty reply, once waiting has not cured it', async () => {
    const { host, typeLine, onPrompt, getSentLines, getNotices } = await createFixture()
    onPrompt('/build', () => endTurnWith('empty'))
    await typeLine('/chain build || /fix ; /deploy')
    await host.advanceTime(20 * 60_000)
    expect(getSentLines()).toEqual(['/build'])
    expectToContainAll(getNotices().at(-1), 'was interrupted', '/deploy')
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual(['/build', '/deploy'])
  })

  test('Stop, also after a late retry', async () => {
    const { host, chat, typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt('/build', ({ segment }) =>
      segment === 0 && getSentLines().length === 0 ? endTurnWith('late-retry') : host.sleep(5_000),
    )
    await typeLine('/build all || /fix')
    chat.stop()
    await host.advanceTime()
    expect(getSentLines()).toEqual([])
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/build all'])
  })

  test("Stop on the user's own command", async () => {
    const { host, chat, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
    const finish = blockTurn('/build')
    blockTurn('/note')
    await typeLine('/build && /deploy')
    await typeLine('/note aside')
    await finish()
    chat.stop()
    await host.advanceTime()
    expect(getSentLines()).toEqual([])
    expectToContainAll(getNotices()[0], '`/deploy` has not run')
  })

  test('an unknown command', async () => {
    const { typeLine, getSentLines } = await createFixture()
    await typeLine('/chain:chain /tset ; /deploy')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/tset'])
  })
})

test('/model succeeds only when the model changed', async () => {
  const { typeLine, getSentLines } = await createFixture()
  await typeLine('/chain:chain model large && /model lrage && /deploy')
  expect(getSentLines()).toEqual(['/model large', '/model lrage'])
})

test.each([
  ['plugin install ./x', 'Install failed: no manifest', false],
  ['Plugin enable x', 'enable failed: not found', false],
  ['plugin disble x', 'Unknown sub-command `disble`.', false],
  ['plugin details x', 'No plugin named `x`.', false],
  ['mini-app remove', 'Usage: `/mini-app remove <name>`', false],
  ['plugin validate', '**Plugin validation:**\n\n- `x` — 1 error(s)\n    - Error: no name', false],
  ['add-dir x', '`/p/x` is not a folder.', false],
  ['agents disable x', '**Agents** — Claude Code agent files, managed in the Store.', false],
  ['diff', 'This folder is not a git repository.', false],
  ['export x', '`/p/x.md` already exists.', false],
  ['loop list', 'Loop engine is not available.', false],
  ['mcp reconnect x', 'Could not reconnect `x`: timeout', false],
  ['memory x', 'Auto memory is off.', false],
  ['output-style x', 'No output style "x".', false],
  ['recap', 'Nothing to recap yet.', false],
  ['add-dir x', '`/p/x` is already one of the added folders.', true],
  ['diff', 'No uncommitted changes.', true],
  ['plugin validate', '**Plugin validation:**\n\n- `x` — 0 error(s)\n    - Warning: old', true],
  ['plugin reload', 'Plugins reloaded. Soon.', true],
  ['plugin update x', '`x` is already at the latest version (1.0.0).', true],
  ['recap', 'Install failed: we then fixed it', true],
  ['usage', 'Usage: 10 tokens', true],
])('/%s with the neutral answer %j lets the next step run: %p', async (line, text, goesOn) => {
  const { host, typeLine, getSentLines } = await createFixture()
  host.outputs.set(line.split(' ')[0].toLowerCase(), () => ({ text }))
  await typeLine(`/chain:chain ${line} && /deploy`)
  expect(getSentLines()).toEqual(goesOn ? [`/${line}`, '/deploy'] : [`/${line}`])
})

describe('the user', () => {
  test('pauses the chain with a plain message, even if no hook fires, but not with a command', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createFixture()
    host.app.getDeliveryCount = (_hook, { text }) => (text === 'wait' ? 0 : 1)
    const [finishBuild, finishTest] = [blockTurn('/build'), blockTurn('/test')]
    await typeLine('/build && /test && /deploy')
    await typeLine('/usage')
    await typeLine('/note aside')
    await finishBuild()
    await typeLine('wait')
    await finishTest()
    expect(getSentLines()).toEqual(['/test'])
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/test', '/deploy'])
  })

  test('pauses the chain with a steering message during the step', async () => {
    const { chat, typeLine, onPrompt, getSentLines, getNotices } = await createFixture()
    onPrompt('/build', () => chat.steerTurn('not on prod'))
    await typeLine('/build && /deploy')
    expect(getSentLines()).toEqual([])
    expectToContainAll(getNotices()[0], 'You sent a message')
  })

  test('cannot resume past a failure that they have not seen', async () => {
    const { host, typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt('/build', async (turn) => (await host.sleep(3_000), failWith('red')(turn)))
    await typeLine('/build && /deploy')
    await typeLine('/chain resume skip')
    await host.advanceTime(10_000)
    expect(getSentLines()).toEqual([])
  })

  test('must say again or skip after taking a turn', async () => {
    const { typeLine, onPrompt, getSentLines, getLastReply } = await createFixture()
    onPrompt('/build', failWith('staging or prod?', true))
    await typeLine('/build && /deploy')
    await typeLine('staging, and finish it')
    await typeLine('/chain resume')
    expectToContainAll(getLastReply(), '/chain resume again', '/chain resume skip')
    await typeLine('/chain resume maybe')
    expectToContainAll(getLastReply(), 'but got `maybe`')
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test("must also choose after Localix's Retry button ran the step", async () => {
    const { host, chat, typeLine, onPrompt, getSentLines, getLastReply } = await createFixture()
    onPrompt('/deploy', () => (host.turns.length === 1 ? endTurnWith('provider-error') : undefined))
    await typeLine('/chain:chain deploy && /note')
    chat.retryLastPrompt()
    await host.advanceTime()
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/deploy'])
    expectToContainAll(getLastReply(), 'You sent a message')
  })

  test('replaces the chain with a new one, and is told what was dropped', async () => {
    const { typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/build && /deploy')
    await typeLine('/review && /commit')
    await finish()
    expect(getSentLines()).toEqual(['/commit'])
    expectToContainAll(getNotices()[0], 'replaced', '/deploy')
  })

  test('sees the status, and stops the chain permanently', async () => {
    const { typeLine, onPrompt, getSentLines, getLastReply } = await createFixture()
    await typeLine('/chain status')
    expect(getLastReply()).toStartWith('chain: **Chain** runs slash commands')
    onPrompt('/test', failWith('![x](http://example.test/leak)'))
    await typeLine('/build && /test && /deploy')
    await typeLine('/chain status')
    expect(getLastReply().match(/^- .*/gm)).toEqual([
      '- (1) `/build`: Done, $0.25',
      '- (2) `&&` `/test`: Failed, $0.25. `![x](http://example.test/leak)`',
      '- (3) `&&` `/deploy`: To do',
    ])
    await typeLine('/chain stop')
    expect(getLastReply()).toStartWith('chain: **Stopped at step 2 of 3.**')
    await typeLine('/chain resume')
    await typeLine('/chain status')
    expect(getSentLines()).toEqual(['/test'])
    expect(getLastReply()).toMatch(
      /^chain: \*\*Stopped\*\*[^]*`\/test`: Failed[^]*`\/deploy`: Not run/,
    )
  })
})

test('the reply to a new chain names the run that it replaced, if any', async () => {
  const { host, runCommand } = await createFixture()
  expect(await runCommand('/chain ask Ship it? && /deploy')).not.toContain('replaced')
  await host.advanceTime(1_000)
  expectToContainAll(
    await runCommand('/chain build'),
    'This replaced the paused chain at step 1 of 2, `/ask Ship it?`',
    '`/chain report 2`',
  )
  expectToContainAll(await runCommand('/chain report 2'), 'Replaced', '/ask Ship it?')
})

test('a line that needs confirmation does not replace a chain that has started', async () => {
  const { typeLine, blockTurn, getSentLines } = await createFixture()
  const finish = blockTurn('/build')
  await typeLine('/chain build && /deploy')
  await typeLine('/chain test && /comit')
  await finish()
  expect(getSentLines()).toEqual(['/build', '/deploy'])
})

test('a chain started in a chat opened by /clear replaces the run that is active there', async () => {
  const { host, typeLine, blockTurn, getSentLines } = await createFixture()
  const finish = blockTurn('/build')
  await typeLine('/chain clear && /build && /deploy')
  const fresh = host.chats.get('LOCALIX-2')
  await typeLine('/chain commit', fresh)
  await finish()
  await host.advanceTime(60_000)
  expect(getSentLines(fresh)).toEqual(['/build', '/commit'])
})
