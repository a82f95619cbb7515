// Requests in a chat that a run opened with `/clear`, while that run is still working there.
import { expect, test } from 'bun:test'
import { replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

async function createOpenedChat() {
  const fixture = await createFixture()
  const endTurn = fixture.blockTurn('/build')
  await fixture.typeLine('/chain clear && /build && /deploy')
  return { ...fixture, endTurn, openedChat: fixture.host.chats.get('LOCALIX-2') }
}

test('a stop in the first chat cancels a line that is being planned in the opened one', async () => {
  const { typeLine, blockRequest, endTurn, getSentLines, openedChat } = await createOpenedChat()
  const releaseRequest = blockRequest('snapshot')
  await typeLine('/chain commit', openedChat)
  await typeLine('/chain stop')
  await releaseRequest()
  await endTurn()
  expect(getSentLines(openedChat)).toEqual(['/build'])
})

test('a new chain there replaces the run', async () => {
  const { typeLine, endTurn, getSentLines, openedChat } = await createOpenedChat()
  await typeLine('/chain commit', openedChat)
  await endTurn()
  expect(getSentLines(openedChat)).toEqual(['/build', '/commit'])
})

test('a line that needs confirmation is refused there, and the run continues', async () => {
  const { typeLine, endTurn, getSentLines, openedChat } = await createOpenedChat()
  await typeLine('/chain commit && /no-such-command', openedChat)
  await endTurn()
  expect(getSentLines(openedChat)).toEqual(['/build', '/deploy'])
})

test.each([
  ['pauses at a message whose hook was lost', 'Wait a moment', ['/build']],
  ['continues after a command', '/usage', ['/build', '/deploy']],
])('a run that returns to its home chat after `/sh` %s', async (_name, line, expectedLines) => {
  const { host, typeLine, getSentLines } = await createFixture()
  host.shell = async () => {
    await host.sleep(60_000)
    return { kind: 'exited', code: 0, stdout: '', stderr: '', isTruncated: false }
  }
  await typeLine('/chain build && (/clear && /sh make) && /deploy')
  host.app.getDeliveryCount = (hook) => (hook === 'onUserMessage' ? 0 : 1)
  await typeLine(line)
  host.app.getDeliveryCount = () => 1
  await host.advanceTime(120_000)
  expect(getSentLines()).toEqual(expectedLines)
})

test.each([
  ['before', ['/build', '/build', '/deploy']],
  ['after', ['/build']],
])(
  'a resume in the first chat, and a message in the opened chat %s it',
  async (order, expectedLines) => {
    const { host, typeLine, blockRequest, endTurn, getSentLines, openedChat } =
      await createOpenedChat()
    await endTurn(replyWith('Chain step failed: red'))
    if (order === 'before') await typeLine('Wait a moment', openedChat)
    const releaseRead = blockRequest(`GET /rpc/sessions/${openedChat.id}`)
    await typeLine('/chain resume again')
    await host.advanceTime(20)
    if (order === 'after') await typeLine('Wait a moment', openedChat)
    await releaseRead()
    expect(getSentLines(openedChat)).toEqual(expectedLines)
  },
)
