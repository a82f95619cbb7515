// `/chain then`
import { expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

test.each([
  [undefined, ['/build', '/test', '/commit', '/deploy']],
  [failWith('red'), ['/build', '/test']],
])("adds steps that run only after the chain's last has succeeded", async (act, expected) => {
  const { typeLine, onPrompt, blockTurn, getSentLines } = await createFixture()
  const release = blockTurn('/build')
  if (act) onPrompt('/test', act)
  await typeLine('/chain build && /test')
  await typeLine('/chain then commit')
  await typeLine('/chain then /deploy')
  await release()
  expect(getSentLines()).toEqual(expected)
})

test('adds a handler that applies only to the added steps', async () => {
  const { typeLine, onPrompt, blockTurn, getSentLines } = await createFixture()
  const release = blockTurn('/build')
  onPrompt('/test', failWith('red'))
  await typeLine('/chain build && /test')
  await typeLine('/chain then commit || /fix')
  await release()
  expect(getSentLines()).toEqual(['/build', '/test'])
})

test('leaves a paused chain paused', async () => {
  const { typeLine, getSentLines } = await createFixture()
  await typeLine('/chain ask Go? && /build')
  await typeLine('/chain then commit')
  expect(getSentLines()).toEqual([])
  await typeLine('/chain yes')
  expect(getSentLines()).toEqual(['/build', '/commit'])
})

test.each(['comit', '--max-cost 5 commit', 'commit && npm test'])(
  '%s is refused, and the chain goes on',
  async (steps) => {
    const { typeLine, blockTurn, getSentLines, getLastReply } = await createFixture()
    const release = blockTurn('/build')
    await typeLine('/chain build && /test')
    await typeLine(`/chain then ${steps}`)
    expectToContainAll(getLastReply(), 'did nothing')
    await release()
    expect(getSentLines()).toEqual(['/build', '/test'])
  },
)

test.each([
  ['ends well', () => undefined, ['/commit']],
  ['ends in an error', () => endTurnWith('overloaded'), []],
  ['is stopped', (chat) => void chat.stop(), []],
])('with no chain follows a turn that %s', async (_how, end, expected) => {
  const { host, chat, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
  const release = blockTurn('fix the bug')
  await typeLine('fix the bug')
  await typeLine('/chain then commit')
  expect(getSentLines()).toEqual([])
  await release(end(chat))
  await host.advanceTime(3_600_000)
  expect([getSentLines(), getNotices().length]).toEqual([expected, 1 - expected.length])
})

test.each([
  ["the user's turn", ['/test', '/chain then /deploy']],
  ['a step', ['/chain test', '/chain then /deploy']],
])('does not follow %s if one of its two sub-agents is stopped', async (_name, lines) => {
  const { host, typeLine, onVisiblePrompt, getSentLines, getNotices } = await createFixture()
  onVisiblePrompt('/test', ({ chat }) => {
    chat.startSubagent(20_000, { reports: false })
    chat.startSubagent(40_000)
  })
  for (const line of lines) await typeLine(line)
  await host.advanceTime(120_000)
  expect(getSentLines()).not.toContain('/deploy')
  expectToContainAll(getNotices()[0], 'before it reported')
})
