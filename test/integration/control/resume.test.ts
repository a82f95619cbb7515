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

const HOUR = 3_600_000

/** Fails all reads until the chain pauses with its step still running. */
async function simulateOutage({ host }, duringOutage = async () => {}) {
  host.interceptRequest = () => [503]
  await duringOutage()
  await host.advanceTime(30_000)
  host.interceptRequest = (_route, forwardRequest) => forwardRequest()
}

async function interruptDeploy() {
  const fixture = await createFixture()
  const finish = fixture.blockTurn('/deploy')
  await fixture.typeLine('/chain deploy && /note || /fix')
  return { ...fixture, finish }
}

describe('a resume reads the chat first, and', () => {
  test.each(['', 'again', 'skip'])(
    '%j repeats no step that succeeded during an outage',
    async (how) => {
      const fixture = await interruptDeploy()
      await simulateOutage(fixture, fixture.finish)
      expectToContainAll(await fixture.runCommand(`/chain resume ${how}`), 'had succeeded')
      expect(fixture.getSentLines()).toEqual(['/deploy', '/note'])
      expectToContainAll(await fixture.getStatus(), '`/deploy`: Done, $0.25')
    },
  )

  test.each(['', 'again', 'skip'])('%j follows a turn that still runs', async (how) => {
    const fixture = await interruptDeploy()
    await simulateOutage(fixture)
    expectToContainAll(await fixture.runCommand(`/chain resume ${how}`), 'is still running')
    await fixture.finish(replyWith('Chain step failed: red'))
    expect(fixture.getSentLines()).toEqual(['/deploy', '/fix'])
  })

  test('follows a fork that still runs', async () => {
    const fixture = await createFixture()
    fixture.host.skills.set('audit', { forks: true })
    const finish = fixture.blockTurn('/audit')
    await fixture.typeLine('/chain audit && /deploy')
    await simulateOutage(fixture)
    await fixture.typeLine('/chain resume')
    expect(fixture.getSentLines()).toEqual(['/audit'])
    await finish()
    await fixture.host.advanceTime(10_000)
    expect(fixture.getSentLines()).toEqual(['/audit', '/deploy'])
  })

  test('tracks a submission that Localix has not responded to yet', async () => {
    const fixture = await createFixture()
    const release = fixture.blockRequest('/messages')
    await fixture.typeLine('/chain deploy && /note')
    fixture.host.app.disable()
    await fixture.host.app.load()
    await fixture.typeLine('/chain resume')
    await release()
    await fixture.host.advanceTime(20_000)
    expect(fixture.getSentLines().filter((line) => line === '/deploy')).toHaveLength(1)
  })

  test.each([
    ['', ['/deploy', '/deploy', '/note']],
    ['skip', ['/deploy', '/fix']],
  ])('%j does not treat an unobserved failure as done', async (how, expected) => {
    const fixture = await interruptDeploy()
    await simulateOutage(fixture, () => fixture.finish(replyWith('Chain step failed: red')))
    await fixture.typeLine(`/chain resume ${how}`)
    expect(fixture.getSentLines()).toEqual(expected)
  })

  test('counts a chain_fail that came during the pause', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/deploy', async (turn) => {
      await fixture.host.sleep(40_000)
      await failWith('red')(turn)
      return replyWith(/Chain step succeeded: \w+/.exec(turn.text)[0])
    })
    await fixture.typeLine('/chain deploy && /note')
    await simulateOutage(fixture)
    await fixture.host.advanceTime(20_000)
    expectToContainAll(await fixture.runCommand('/chain resume skip'), 'had already failed')
    expect(fixture.getSentLines()).toEqual(['/deploy'])
  })

  test('asks for the verdict of a step that ended without one', async () => {
    const fixture = await interruptDeploy()
    await simulateOutage(fixture, () => fixture.finish(replyWith('Deployed.')))
    await fixture.typeLine('/chain resume')
    expect([fixture.getSentLines(), fixture.getReports().length]).toEqual([['/deploy', '/note'], 1])
  })

  test('does not ask for the verdict after the user took a turn', async () => {
    const fixture = await interruptDeploy()
    await simulateOutage(fixture, () => fixture.finish(replyWith('Staging or prod?')))
    await fixture.typeLine('staging')
    expectToContainAll(await fixture.runCommand('/chain resume'), 'You sent a message')
    expect([fixture.getSentLines(), fixture.getReports()]).toEqual([['/deploy'], []])
  })

  test('reruns a step whose verdict Chain had already requested', async () => {
    const { typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt('/deploy', () => (getSentLines().length === 1 ? replyWith('Hm.') : undefined))
    await typeLine('/chain deploy && /note')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/deploy', '/deploy', '/note'])
  })

  test('does not treat a step as done if its queued commands were dropped', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/deploy', async (turn) => {
      if (fixture.getSentLines().length > 1) return
      await turn.call('chain_run', { command: 'diff' })
      await fixture.host.sleep(2_000)
    })
    await fixture.typeLine('/chain deploy && /note')
    await simulateOutage(fixture)
    await fixture.typeLine('/chain resume')
    expect(fixture.getSentLines()).toEqual(['/deploy', '/deploy', '/note'])
  })
})

describe('a resume applies only to a pause that preceded it:', () => {
  test('one that was typed while the step ran, and read the chat slowly', async () => {
    const { host, typeLine, blockRequest, finish, getSentLines } = await interruptDeploy()
    const release = blockRequest('GET /rpc/sessions/')
    await typeLine('/chain resume skip')
    await finish(endTurnWith('turn-limit'))
    await release()
    await host.advanceTime(20_000)
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test('one yes, given twice at once, does not answer the next question', async () => {
    const { host, typeLine, blockRequest, getSentLines } = await createFixture()
    await typeLine('/chain ask Staging? && /build && /ask Prod? && /deploy')
    const release = blockRequest('GET /rpc/sessions/')
    await typeLine('/chain yes')
    await host.advanceTime(8_000)
    await typeLine('/chain yes')
    await release()
    await host.advanceTime(20_000)
    expect(getSentLines()).toEqual(['/build'])
  })

  test('it does not cancel the pause for a later message', async () => {
    const { host, typeLine, finish, getSentLines } = await interruptDeploy()
    await typeLine('/chain resume')
    await typeLine('wait')
    await finish()
    await host.advanceTime(20_000)
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test('it does not cancel the pause for a stopped turn', async () => {
    const { host, chat, typeLine, blockTurn, finish, getSentLines } = await interruptDeploy()
    blockTurn('/review')
    await typeLine('/review aside')
    await finish()
    await typeLine('/chain resume')
    chat.stop()
    await host.advanceTime(20_000)
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test('a question accepts only yes or no, and no other pause accepts those', async () => {
    const { typeLine, onPrompt, runCommand, getSentLines } = await createFixture()
    onPrompt('/build', failWith('red'))
    await typeLine('/chain ask Go? && /build && /deploy')
    for (const how of ['', 'skip', 'again'])
      expectToContainAll(await runCommand(`/chain resume ${how}`), 'accepts only')
    await typeLine('/chain yes')
    expectToContainAll(await runCommand('/chain yes'), 'has not asked')
    expect(getSentLines()).toEqual(['/build'])
  })
})

describe('a wall clock that is shifted', () => {
  test.each([-HOUR, HOUR])('by %d ms in each step stalls and repeats nothing', async (ms) => {
    const { host, typeLine, getSentLines, getNotices, getStatus } = await createFixture()
    host.model = () => host.shiftWallClock(ms)
    await typeLine('/chain --max-time 10m build && /usage && /build && /deploy')
    expect([getSentLines(), getNotices()]).toEqual([['/build', '/usage', '/build', '/deploy'], []])
    expectToContainAll(await getStatus(), '**Finished** (0s')
  })

  test("back hides neither the user's turn nor their message", async () => {
    const { host, typeLine, onVisiblePrompt, runCommand, getSentLines } = await createFixture()
    onVisiblePrompt('/build', failWith('red'))
    await typeLine('/chain build && /deploy')
    host.shiftWallClock(-HOUR)
    await typeLine('I built it myself')
    expectToContainAll(await runCommand('/chain resume'), 'You sent a message')
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual(['/build', '/deploy'])
  })
})

describe('a chat that /clear opened and that was deleted', () => {
  test.each(['mid-step', 'while paused'])(
    '%s is replaced with a new chat by a resume',
    async (when) => {
      const { host, typeLine, blockTurn, getSentLines } = await createFixture()
      const finish = blockTurn('/build')
      await typeLine('/chain diff | /clear | /build && /deploy')
      if (when === 'while paused') await finish(endTurnWith('turn-limit'))
      host.deleteChat(host.chats.get('LOCALIX-2'))
      await host.advanceTime(20_000)
      await typeLine('/chain resume')
      expect(getSentLines(host.chats.get('LOCALIX-3'))).toEqual(['/build', '/deploy'])
      expectToContainAll(host.turns.at(-2).text, 'output of /diff')
    },
  )
})

test('a fork whose submission response was lost is tracked, and not started again', async () => {
  const { host, typeLine, blockTurn, getSentLines } = await createFixture()
  host.skills.set('audit', { forks: true })
  const finish = blockTurn('/audit')
  delayResponse(host, '/messages', 0, () => [502])
  await typeLine('/chain audit && /deploy')
  await host.advanceTime(5_000)
  await typeLine('/chain resume again')
  expect(getSentLines()).toEqual(['/audit'])
  await finish()
  await host.advanceTime(10_000)
  expect(getSentLines()).toEqual(['/audit', '/deploy'])
})

test("a failure is reported although the step's queued commands were dropped", async () => {
  const { typeLine, blockTurn, onVisiblePrompt, getSentLines, getStatus } = await createFixture()
  const turn = Promise.withResolvers()
  onVisiblePrompt('/build', async ({ call }) => {
    await call('chain_run', { command: '/diff' })
    return turn.promise
  })
  const finish = blockTurn('wait')
  await typeLine('/chain build && /deploy')
  await typeLine('wait')
  turn.resolve(replyWith('Chain step failed: red'))
  await finish()
  expect(getSentLines()).toEqual(['/build'])
  expectToContainAll(await getStatus(), '`/build` failed', 'red')
})
