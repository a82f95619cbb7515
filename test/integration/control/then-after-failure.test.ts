// `/chain then` after the preceding turn or chain has failed.
import { expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

test.each([
  ['ends well', undefined, ['/deploy']],
  ['ends in an error', endTurnWith('bad-key'), []],
])('/chain then waits for a turn that %s', async (_name, ending, expected) => {
  const { host, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
  const finish = blockTurn('fix the bug')
  await typeLine('fix the bug')
  await typeLine('/chain then /deploy')
  await finish(ending)
  await host.advanceTime(60_000)
  expect([getSentLines(), getNotices().length]).toEqual([expected, 1 - expected.length])
})

async function runBlockedBoard(steps = 'test || /fix') {
  const fixture = await createFixture()
  addCard(fixture.chat)
  fixture.onVisiblePrompt('/test', failWith('red'))
  await fixture.typeLine(`/chain board ${steps}`)
  return fixture
}

test.each([
  ['/chain then', 'test || /fix'],
  ['/chain then', 'clear && /test || /fix'],
])(
  '%s is refused once the board run %j has ended with a blocked card',
  async (entryPoint, steps) => {
    const { typeLine, findTurn, getLastReply } = await runBlockedBoard(steps)
    await typeLine(`${entryPoint} /deploy`)
    expect(findTurn('/deploy')).toBeUndefined()
    expectToContainAll(getLastReply(), 'did nothing')
  },
)

test('it is refused after a no', async () => {
  const { typeLine, getSentLines } = await createFixture()
  await typeLine('/chain ask Ship it? && /commit')
  await typeLine('/chain no')
  await typeLine('/chain then /deploy')
  expect(getSentLines()).toEqual([])
})

test('it is still refused after a status request', async () => {
  const { typeLine, getSentLines } = await runBlockedBoard()
  await typeLine('/chain status')
  await typeLine('/chain then /deploy')
  expect(getSentLines()).toEqual(['/test', '/fix'])
})

test('it follows a turn that the user has taken since', async () => {
  const { typeLine, getSentLines } = await runBlockedBoard()
  await typeLine('fix it by hand')
  await typeLine('/chain then /deploy')
  expect(getSentLines()).toEqual(['/test', '/fix', '/deploy'])
})

test("then is refused while a stopped step's turn still runs", async () => {
  const { typeLine, blockTurn, getSentLines } = await createFixture()
  const endTurn = blockTurn('/build')
  for (const line of ['/chain build', '/chain stop', '/chain then /deploy']) await typeLine(line)
  await endTurn()
  expect(getSentLines()).toEqual(['/build'])
})

test('then is refused if its run is declined during planning, even after a user turn', async () => {
  const { host, chat, typeLine, blockTurn, blockRequest, invokeAction, getSentLines } =
    await createFixture()
  const { version } = host.app.manifest
  const endTurn = blockTurn('/build')
  await typeLine('/chain build && /ask Ship?')
  const releaseRequest = blockRequest('GET /rpc/sessions/')
  const answer = host.app.invokeAction(
    'command',
    { version, command: 'chain', args: 'then /deploy' },
    chat,
  )
  await host.advanceTime()
  await endTurn()
  await invokeAction('command', { version, command: 'chain', args: 'no' })
  await typeLine('hello')
  await releaseRequest()
  expect([(await answer).text, getSentLines()]).toEqual([
    expect.stringContaining('did nothing'),
    ['/build'],
  ])
})
