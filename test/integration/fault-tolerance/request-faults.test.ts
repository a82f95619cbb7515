// Requests to Localix that fail, are stale, or race with the user.
import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

describe('a read that', () => {
  test('fails a few times is retried', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/build && /commit')
    let failures = 3
    host.interceptRequest = (_route, forwardRequest) => (failures-- > 0 ? [500] : forwardRequest())
    await finish()
    await host.advanceTime()
    expect(getSentLines()).toEqual(['/commit'])
  })

  test.each([
    [[503], 'status 503'],
    [[200, { id: 'x', title: 'y', projectId: 7 }], 'expected string at projectId'],
  ])('keeps answering %j pauses the chain and names the call', async (answer, cause) => {
    const { host, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/build && /commit')
    host.interceptRequest = () => answer
    await finish()
    await host.advanceTime(10_000)
    expect([getSentLines(), host.appTimerCount, getNotices().length]).toEqual([[], 0, 1])
    expectToContainAll(getNotices()[0], 'GET /rpc/sessions/LOCALIX-1', cause, '/commit')
  })

  test('shows an idle chat with stale messages is not trusted', async () => {
    const { host, chat, typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt('/build', async (turn) => {
      turn.write('Nearly there')
      host.delays.read = 100
      void host.app.deliverHook('onSessionEnd', { sessionId: chat.id })
      await host.sleep(50)
      host.app.getDeliveryCount = () => 0
      return endTurnWith('provider-error')
    })
    await typeLine('/build && /usage')
    await host.advanceTime(20_000)
    expect(getSentLines()).toEqual([])
  })

  test('hangs blocks no hook, and the typed chain is passed through unchanged', async () => {
    const { host, typeLine, getSentLines, findTurn, getNotices } = await createFixture()
    host.delays.read = 6_000
    await typeLine('/build && /deploy')
    await host.advanceTime(30_000)
    expect([getSentLines(), findTurn('/build').text]).toEqual([[], '/build && /deploy'])
    expect(getNotices()).toEqual([expect.stringContaining('did not respond in time')])
  })

  test('hangs only delays /chain:chain', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    host.delays.read = 6_000
    await typeLine('/chain:chain usage')
    await host.advanceTime(60_000)
    expect(getSentLines()).toEqual(['/usage'])
  })

  test('fails for the command list requires confirmation, and keeps the steps', async () => {
    const { host, typeLine, getSentLines, getLastReply } = await createFixture()
    host.interceptRequest = (route, forwardRequest) =>
      route.includes('snapshot') ? [200, {}] : forwardRequest()
    await typeLine('/chain:chain build && /deploy')
    expectToContainAll(getLastReply(), 'Awaiting confirmation', '/rpc/capabilities/snapshot')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/build', '/deploy'])
  })

  test('must page back over many messages finds the step', async () => {
    const { host, chat, typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/build && /commit')
    for (let i = 0; i < 300; i++) await host.typeLine(chat, '/usage')
    await finish()
    expect(getSentLines()).toEqual(['/commit'])
  })

  test('finds the chat rewound pauses', async () => {
    const { host, chat, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/build && /commit')
    chat.messages.length = 0
    await finish()
    await host.advanceTime(10_000)
    expect(getSentLines()).toEqual([])
    expectToContainAll(getNotices()[0], 'rewound')
  })
})

describe('a submission whose response is lost', () => {
  const loseFirstAnswer = (host) => {
    host.interceptRequest = async (route, forwardRequest) => {
      const answer = await forwardRequest()
      return route.endsWith('/messages') && host.sentLines.length === 1 ? [502] : answer
    }
  }

  test('continues if the chat shows its turn', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    loseFirstAnswer(host)
    await typeLine('/chain:chain deploy && /note')
    expect(getSentLines()).toEqual(['/deploy', '/note'])
  })

  test('pauses if the chat does not show its outcome', async () => {
    const { host, typeLine, getSentLines, getNotices } = await createFixture()
    loseFirstAnswer(host)
    await typeLine('/chain:chain export ; /note')
    await host.advanceTime(60_000)
    expect(getSentLines()).toEqual(['/export'])
    expectToContainAll(getNotices()[0], 'cannot tell whether it ran')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/export', '/export', '/note'])
  })
})

describe("when the user's message wins the race with a submission", () => {
  async function race(canRemove) {
    const fixture = await createFixture()
    const { host, chat } = fixture
    host.interceptRequest = (route, forwardRequest) =>
      route.endsWith('/queue/remove') && !canRemove
        ? [200, { removed: false, reason: 'leased' }]
        : forwardRequest()
    host.onSend = () => {
      if (host.sentLines.length > 1) return
      chat.admitPrompt({ content: 'wait!' })
    }
    await fixture.typeLine('/build && /deploy')
    await host.advanceTime(20_000)
    return fixture
  }

  test('the step is removed from the queue, and runs once on resume', async () => {
    const { host, typeLine, getNotices } = await race(true)
    expect(host.turns.map(({ typed }) => typed).slice(1)).toEqual(['wait!'])
    expect(getNotices()).toEqual([expect.stringContaining('`/deploy` has not run')])
    await typeLine('/chain resume')
    expect(host.turns.filter(({ typed }) => typed === '/deploy')).toHaveLength(1)
  })

  test('a step that cannot be dequeued has its prompt cancelled', async () => {
    const { chat, findTurn } = await race(false)
    expectToContainAll(findTurn('/deploy').text, 'Do not run it')
    expectToContainAll(
      chat.messages.map(({ payload }) => payload.content).join(),
      'cancelled before it started',
    )
  })
})

test('a queue that is stuck pauses the chain', async () => {
  const { host, chat, typeLine, blockTurn, getNotices } = await createFixture()
  blockTurn('/build')
  await typeLine('/build && /deploy')
  chat.queue.push({ id: 'q', content: 'x', delivery: 'failed' })
  await host.advanceTime(10_000)
  expectToContainAll(getNotices()[0], 'could not be delivered')
})

test('a /clear that gets a not-found error does not claim that the original chat was deleted', async () => {
  const { host, typeLine, getNotices, getSentLines } = await createFixture()
  host.interceptRequest = (route, forwardRequest) =>
    /^POST \S+\/sessions$/.test(route) ? [404] : forwardRequest()
  await typeLine('/chain clear && /build')
  expectToContainAll(getNotices()[0], 'paused', 'status 404')
  expect(getSentLines()).toEqual([])
})
