// Chat changes between the snapshot of a read and the arrival of its response.
import { expect, test } from 'bun:test'
import { replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, registerFixtureCleanup, succeedWith } from '../fixture'

registerFixtureCleanup()

test('a stop ends a chain that began while the stop was reading the chat', async () => {
  const { host, chat, typeLine, blockTurn, blockRequest, getSentLines, getStatus } =
    await createFixture()
  const finish = blockTurn('/build')
  host.delays.start = 200
  void host.typeLine(chat, '/chain:chain build && /deploy')
  await host.advanceTime(10)
  const release = blockRequest('GET /rpc/sessions/')
  void host.app.invokeAction('command', { command: 'chain', args: 'stop' }, chat)
  await host.advanceTime(1_000)
  expect(getSentLines()).toEqual(['/build'])
  await release()
  await finish()
  await typeLine('/note')
  expect(getSentLines()).toEqual(['/build'])
  expectToContainAll(await getStatus(), 'Stopped')
})

test('a resume does not evaluate a step from messages read before it ended', async () => {
  const fixture = await createFixture()
  const { host, chat, typeLine, onPrompt, blockTurn, getSentLines } = fixture
  onPrompt('gave no verdict', () => replyWith('Not yet.'))
  fixture.onVisiblePrompt('/deploy', () => replyWith('Rolling out.'))
  await typeLine('/chain deploy && /note')
  await host.advanceTime(1_000)
  const finish = blockTurn('Report of')
  chat.startJob(1, { reports: true })
  await host.advanceTime(1_000)
  host.delays.read = 400
  void host.app.invokeAction('command', { command: 'chain', args: 'resume again' }, chat)
  // The first read's message window does not include the step.
  await host.advanceTime(410)
  await finish(succeedWith(fixture, '/deploy', 'Healthy.')())
  await host.advanceTime(10_000)
  expect(getSentLines()).toEqual(['/deploy', '/note'])
})

test("a stop restores a group's model after the pending /model completes", async () => {
  const { chat, typeLine, blockRequest } = await createFixture()
  const { modelId } = chat.agent
  const release = blockRequest('/messages')
  await typeLine('/chain (/model large && /build) && /commit')
  await typeLine('/chain stop')
  await release()
  expect(chat.agent.modelId).toBe(modelId)
})
