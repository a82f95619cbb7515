// Chat polling with late, duplicate or missing hooks and responses.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import {
  createFixture,
  delayResponse,
  expectToContainAll,
  failWith,
  registerFixtureCleanup,
} from '../fixture'

registerFixtureCleanup()

const READ = 'GET /rpc/sessions/'
const MINUTE = 60_000

describe('a session-end hook that fires', () => {
  test('during a read is not missed', async () => {
    const { host, chat, typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/chain build && /deploy')
    await host.advanceTime(MINUTE)
    delayResponse(host, READ, 1_500)
    await host.app.deliverHook('onSessionEnd', { sessionId: chat.id })
    await host.advanceTime(10)
    await finish()
    await host.advanceTime(491)
    expect(getSentLines()).toEqual(['/build', '/deploy'])
  })

  test("before the submission's response arrives is not missed", async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    delayResponse(host, '/messages', 100)
    await typeLine('/chain build && /deploy')
    expect(getSentLines()).toEqual(['/build', '/deploy'])
  })

  test('many times starts one read at a time', async () => {
    const { host, chat, typeLine, blockTurn } = await createFixture()
    blockTurn('/build')
    await typeLine('/chain build && /deploy')
    host.delays.read = 5_000
    host.requests.length = 0
    for (let i = 0; i < 5; i++) await host.app.deliverHook('onSessionEnd', { sessionId: chat.id })
    await host.advanceTime()
    expect(host.requests).toHaveLength(1)
  })
})

describe('a pending read', () => {
  test('when the chain is stopped leaves no timer', async () => {
    const { host, typeLine, blockTurn } = await createFixture()
    blockTurn('hello')
    await typeLine('hello')
    await typeLine('/chain deploy')
    delayResponse(host, READ, 8_000)
    await host.advanceTime(6_000)
    await typeLine('/chain stop')
    await host.advanceTime(MINUTE)
    expect([host.appTimerCount, host.sentLines]).toEqual([0, []])
  })

  test('when the app is disabled after a discarded registration sends no step', async () => {
    const { host, typeLine, blockTurn, blockRequest, getSentLines } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/chain build && /deploy')
    const release = blockRequest('mini-apps')
    host.app.reconcile()
    host.app.disable()
    await finish()
    await host.advanceTime(10_000)
    await release()
    expect(getSentLines()).toEqual(['/build'])
  })
})

test('a stale response that the app is enabled does not override a newer check', async () => {
  const { host, typeLine, blockTurn, blockRequest, getSentLines } = await createFixture()
  const finish = blockTurn('/build')
  await typeLine('/chain build && /deploy')
  delayResponse(host, 'mini-apps', 2_000)
  await host.app.load()
  await host.advanceTime(100)
  const release = blockRequest('mini-apps')
  host.app.reconcile()
  host.app.disable()
  await host.advanceTime(3_000)
  await finish()
  await host.advanceTime(10_000)
  await release()
  expect(getSentLines()).toEqual(['/build'])
})

test('the count of failed reads resets after each successful read', async () => {
  const { host, typeLine, blockTurn, getSentLines } = await createFixture()
  const finish = blockTurn('/build')
  await typeLine('/chain build && /deploy')
  let reads = 0
  host.interceptRequest = (route, forwardRequest) =>
    route.startsWith(READ) && ++reads % 4 === 1 ? [500] : forwardRequest()
  await host.advanceTime(10 * MINUTE)
  await finish()
  expect(getSentLines()).toEqual(['/build', '/deploy'])
})

describe('a submission whose response is lost', () => {
  test('gets a grace period to appear in the chat', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    host.interceptRequest = (route, forwardRequest) => {
      if (!route.endsWith('/messages') || host.requests.filter((one) => one === route).length > 1)
        return forwardRequest()
      return (host.schedule(500, forwardRequest), [502])
    }
    await typeLine('/chain build && /deploy')
    expect(getSentLines()).toEqual(['/build', '/deploy'])
  })

  test('is removed from the queue if it is found there', async () => {
    const { host, chat, typeLine, blockTurn, findTurn, getNotices } = await createFixture()
    const finish = blockTurn('Tick')
    host.onSend = () => chat.admitPrompt({ content: 'Tick', origin: 'loop' })
    delayResponse(host, '/messages', 10, () => [502])
    await typeLine('/chain deploy')
    expectToContainAll(getNotices()[0], '`/deploy` has not run')
    await finish()
    expect(findTurn('/deploy')).toBeUndefined()
  })

  test('has its prompt cancelled if it cannot be dequeued', async () => {
    const { host, chat, typeLine, blockTurn, findTurn } = await createFixture()
    const finish = blockTurn('Tick')
    host.onSend = () => chat.admitPrompt({ content: 'Tick', origin: 'loop' })
    host.interceptRequest = (route, forwardRequest) =>
      route.endsWith('/remove') ? [200, { removed: false }] : forwardRequest()
    delayResponse(host, '/messages', 10, () => [502])
    await typeLine('/chain deploy')
    await finish()
    expectToContainAll(findTurn('/deploy').text, 'Do not run it')
  })

  test("does not dequeue the user's message once it is known to be running", async () => {
    const { host, chat, typeLine, blockTurn } = await createFixture()
    blockTurn('/build')
    await typeLine('/chain build && /deploy')
    await typeLine('/build')
    await host.advanceTime(MINUTE)
    expect(chat.queue).toHaveLength(1)
  })
})

test("a stopped step's end is recorded while the chat stays busy, but not before its sub-agent's", async () => {
  const { host, typeLine, onVisiblePrompt, blockTurn, getStatus } = await createFixture()
  onVisiblePrompt('/build', ({ chat }) => void chat.startSubagent(MINUTE))
  onVisiblePrompt('Report of', () => replyWith('Chain step failed: red'))
  await typeLine('/chain build && /deploy')
  await typeLine('/chain stop')
  await typeLine('hello')
  await host.advanceTime(MINUTE - 10_000)
  expectToContainAll(await getStatus(), '`/build`: Running')
  const finish = blockTurn('Report of')
  blockTurn('again')
  await host.advanceTime(10_000)
  await typeLine('again')
  await finish(replyWith('Chain step failed: red'))
  await host.advanceTime(10_000)
  expectToContainAll(await getStatus(), '`/build`: Failed')
})

test('an interrupted step pauses immediately, although its sub-agent is still running', async () => {
  const { typeLine, onVisiblePrompt, getNotices } = await createFixture()
  onVisiblePrompt(
    '/build',
    ({ chat }) => (chat.startSubagent(60 * MINUTE), endTurnWith('turn-limit')),
  )
  await typeLine('/chain build && /deploy')
  expectToContainAll(getNotices()[0], 'turn limit')
})

test('a sub-agent that ends within the turn is still waited for to report', async () => {
  const { host, typeLine, onPrompt, onVisiblePrompt, getSentLines } = await createFixture()
  onVisiblePrompt(
    '/build',
    async ({ chat }) => (chat.startSubagent(5, { gap: 2_000 }), host.sleep(10)),
  )
  onPrompt('Report of', failWith('red'))
  await typeLine('/chain build && /deploy')
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/build'])
})

test("an interrupted step pauses immediately, although its sub-agent's report is pending", async () => {
  const { host, typeLine, onVisiblePrompt, getNotices } = await createFixture()
  onVisiblePrompt('/build', async ({ chat }) => {
    chat.startSubagent(5, { gap: 2_000 })
    await host.sleep(10)
    return endTurnWith('turn-limit')
  })
  await typeLine('/chain build && /deploy')
  expectToContainAll(getNotices()[0], 'turn limit')
})

test("a provider's error does not end the wait for a sub-agent", async () => {
  const { host, typeLine, onVisiblePrompt, getReports } = await createFixture()
  onVisiblePrompt(
    '/build',
    ({ chat }) => (chat.startSubagent(10 * MINUTE), endTurnWith('overloaded')),
  )
  await typeLine('/chain build && /deploy')
  await host.advanceTime(9 * MINUTE)
  expect(getReports()).toEqual([])
})

test('a stopped step that keeps running for an hour is not reported as a stall', async () => {
  const { host, typeLine, blockTurn, getNotices } = await createFixture()
  blockTurn('/build')
  await typeLine('/chain build')
  await typeLine('/chain stop')
  await host.advanceTime(60 * MINUTE)
  expect(getNotices()).toEqual([])
})

test('a stopped submission with an immediate result is recorded while the chat is busy', async () => {
  const { host, typeLine, blockTurn, getStatus } = await createFixture()
  blockTurn('hello')
  delayResponse(host, '/messages', 2_500)
  for (const line of ['/chain usage', '/chain stop', 'hello']) await typeLine(line)
  expectToContainAll(await getStatus(), '`/usage`: Done')
})

test('a fork whose chat is not listed, or is deleted, pauses and says which', async () => {
  const { host, typeLine, blockTurn, getNotices } = await createFixture()
  host.skills.set('audit', { forks: true })
  blockTurn('/audit')
  await typeLine('/chain audit && /deploy')
  host.deleteChat(host.chats.get('LOCALIX-2'))
  await host.advanceTime(MINUTE)
  host.routes['GET /rpc/sessions'] = () => [200, { sessions: [] }]
  await typeLine('/chain resume')
  expectToContainAll(getNotices()[0], 'was deleted: `LOCALIX-2`')
  expectToContainAll(getNotices()[1], 'cannot find its chat')
})

test('a turn whose final reply arrives between two reads is evaluated on that reply', async () => {
  const { host, chat, typeLine, onVisiblePrompt, getSentLines } = await createFixture()
  onVisiblePrompt('/build', async (turn) => {
    turn.write(/Chain step succeeded: \w+/.exec(turn.text)[0])
    host.delays.read = 100
    await host.app.deliverHook('onSessionEnd', { sessionId: chat.id })
    await host.sleep(50)
    return replyWith('Chain step failed: red')
  })
  await typeLine('/chain build && /deploy')
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/build'])
})

test("a fork's prompt is not treated as a user message", async () => {
  const { host, typeLine, getSentLines } = await createFixture()
  host.skills.set('audit', { forks: true, expand: () => 'Audit the code.' })
  host.delays.start = 500
  await typeLine('/chain audit && /deploy')
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/audit', '/deploy'])
})

test('a skill that answers without a turn is noticed within 25 ms in a chat that reads quickly', async () => {
  const { host, chat, getSentLines } = await createFixture()
  host.skills.set('check', { expand: () => Promise.reject(new Error('3 tests failed')) })
  void host.typeLine(chat, '/chain check || /fix')
  await host.advanceTime(30)
  expect(getSentLines()).toEqual(['/check', '/fix'])
})
