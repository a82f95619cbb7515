// `/timeout`, the default timeouts, and `/retry --delay`.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000
const HOUR = 60 * MINUTE

const hangForever = () => new Promise(() => {})

/** `/sh hang` never exits, and every other command exits with 0. */
async function createTimeoutFixture() {
  const fixture = await createFixture({ transportKind: 'direct' })
  fixture.host.shell = ({ text }) =>
    text === 'hang' ? hangForever() : { kind: 'exited', code: 0, stdout: 'a\nb\n', stderr: '' }
  return fixture
}

describe('/timeout', () => {
  test('stops a hung turn at its deadline, and || gets the reason', async () => {
    const { host, typeLine, blockTurn, getSentLines, findTurn } = await createTimeoutFixture()
    blockTurn('/build')
    await typeLine('/chain timeout 10m /build && /deploy || /fix')
    await host.advanceTime(10 * MINUTE - 2_000)
    expect(findTurn('/build').signal.aborted).toBe(false)
    await host.advanceTime(3_000)
    expect([getSentLines(), host.appTimerCount]).toEqual([['/build', '/fix'], 0])
    expect(findTurn('/fix').text).toContain('Timed out after 10m')
  })

  test('leaves no timer after a step that ends in time, or after a stop', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createTimeoutFixture()
    await typeLine('/chain timeout 10m /review && /commit')
    await host.advanceTime(MINUTE)
    expect([getSentLines(), host.appTimerCount]).toEqual([['/review', '/commit'], 0])
    await typeLine('/chain timeout 10m /sh hang')
    await typeLine('/chain stop')
    await host.advanceTime(MINUTE)
    expect(host.appTimerCount).toBe(0)
    blockTurn('/build')
    await typeLine('/chain timeout 10m /build')
    await typeLine('/chain stop')
    await host.advanceTime(HOUR)
    expect(host.turns.at(-1).signal.aborted).toBe(false)
  })

  test.each([
    ['(/review && /build || /test ; /deploy)', ['/review', '/build']],
    ['(/retry 5 /build || /test)', ['/build']],
    ['(/sh ls | /each /build $ITEM)', ['/build a']],
    ['(/timeout 1h /build || /test)', ['/build']],
    ['(/timeout 1m /build || /test && /sh hang)', ['/build', '/test']],
  ])('runs nothing more inside %s', async (body, expectedLines) => {
    const { host, typeLine, blockTurn, getSentLines, findTurn } = await createTimeoutFixture()
    blockTurn('/build')
    await typeLine(`/chain timeout 10m ${body} && /commit || /fix`)
    await host.advanceTime(11 * MINUTE)
    expect(getSentLines()).toEqual([...expectedLines, '/fix'])
    expect(findTurn('/fix').text).toContain('Timed out after 10m')
  })

  test('pauses if nothing handles it, and a resume repeats only that step with the full time', async () => {
    const { host, typeLine, getSentLines, getStatus, onVisiblePrompt } =
      await createTimeoutFixture()
    const durations = [HOUR, 9 * MINUTE]
    onVisiblePrompt('/build', () => host.sleep(durations.shift()))
    await typeLine('/chain timeout 10m (/review && /build) && /commit')
    await host.advanceTime(11 * MINUTE)
    expectToContainAll(await getStatus(), 'Paused', 'Timed out after 10m')
    await typeLine('/chain resume')
    await host.advanceTime(10 * MINUTE)
    expect(getSentLines()).toEqual(['/review', '/build', '/build', '/commit'])
  })

  test.each([
    ['a question', '/ask Go?', '/chain yes', () => {}],
    [
      'a restart',
      '/sh hang',
      '/chain resume skip',
      (host) => host.restart(() => host.shiftWallClock(HOUR)),
    ],
  ])('keeps its remaining time across %s', async (_name, step, control, interrupt) => {
    const { host, typeLine, blockTurn, findTurn, onVisiblePrompt } = await createTimeoutFixture()
    onVisiblePrompt('/review', () => host.sleep(6 * MINUTE))
    blockTurn('/build')
    await typeLine(`/chain timeout 10m (/review && ${step} && /build)`)
    await host.advanceTime(6 * MINUTE)
    await interrupt(host)
    await host.advanceTime(HOUR)
    await typeLine(control)
    await host.advanceTime(3.9 * MINUTE)
    expect(findTurn('/build').signal.aborted).toBe(false)
    await host.advanceTime(0.2 * MINUTE)
    expect(findTurn('/build').signal.aborted).toBe(true)
  })

  test('does not count a wait for the provider', async () => {
    const { host, typeLine, getSentLines } = await createTimeoutFixture()
    host.model = () => endTurnWith('usage-limit')
    await typeLine('/chain --unattended timeout 1m /build && /commit')
    await host.advanceTime(3 * HOUR)
    host.model = () => {}
    await host.advanceTime(HOUR)
    expect(getSentLines()).toEqual(['/build', '/commit'])
  })

  test.each([
    ['a fork', (host) => (host.skills.set('build', { forks: true }), (host.model = hangForever))],
    ['a sub-agent', (host) => (host.model = ({ chat }) => void chat.startSubagent(9 * HOUR))],
    [
      'a job',
      (host) => (host.model = ({ chat }) => (chat.startJob(Infinity), replyWith('Waiting.'))),
    ],
  ])('ends a step that waits for %s', async (_name, scriptStep) => {
    const { host, typeLine } = await createTimeoutFixture()
    scriptStep(host)
    await typeLine('/chain timeout 45m /build || /sh undo')
    await host.advanceTime(44 * MINUTE)
    expect([host.shells, host.turns.length]).toEqual([[], 1])
    await host.advanceTime(2 * MINUTE)
    expect(host.shells.map(({ text }) => text)).toEqual(['undo'])
  })

  test("keeps the user's queued messages, and pauses for them", async () => {
    const { host, chat, typeLine, blockTurn, getStatus } = await createTimeoutFixture()
    blockTurn('/build')
    await typeLine('/chain timeout 10m /build || /sh undo')
    await typeLine('/review first')
    await typeLine('/review second')
    expect(chat.queue).toHaveLength(2)
    await host.advanceTime(11 * MINUTE)
    expect(host.turns.map(({ typed }) => typed)).toEqual([
      '/build',
      '/review first',
      '/review second',
    ])
    expect(host.shells).toEqual([])
    expect(await getStatus()).toContain('Paused')
  })

  test("does not stop the user's own turn, and keeps the success before it", async () => {
    const { host, typeLine, blockTurn, getSentLines, findTurn } = await createTimeoutFixture()
    const [finishBuild, finishReview] = [blockTurn('/build'), blockTurn('/review')]
    await typeLine('/chain timeout 10m /build && /commit')
    await typeLine('/review')
    await finishBuild()
    await host.advanceTime(HOUR)
    expect(findTurn('/review').signal.aborted).toBe(false)
    await finishReview()
    expect(getSentLines()).toEqual(['/build', '/commit'])
  })

  test.each(['/stop', '/messages'])(
    'reports a queued message that it lost at %s',
    async (failingRoute) => {
      const { host, typeLine, blockTurn, getNotices } = await createTimeoutFixture()
      blockTurn('/build')
      await typeLine('/chain timeout 1m /build')
      await typeLine('/review the parser')
      host.interceptRequest = async (route, forwardRequest) => {
        if (!route.endsWith(failingRoute)) return forwardRequest()
        if (failingRoute === '/stop') await forwardRequest()
        return [502]
      }
      await host.advanceTime(2 * MINUTE)
      expectToContainAll(getNotices()[0], 'may not have been sent', '/review the parser')
      expect(host.appErrors.splice(0).filter((error) => !error.includes('502'))).toEqual([])
    },
  )

  test('applies in a directly typed chain', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createTimeoutFixture()
    blockTurn('/test')
    await typeLine('/build && /timeout 1m /test || /fix')
    await host.advanceTime(2 * MINUTE)
    expect(getSentLines()).toEqual(['/test', '/fix'])
  })

  test('repeats a stop that failed', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createTimeoutFixture()
    const failures = [new Error('offline')]
    host.interceptRequest = (route, forwardRequest) =>
      route.endsWith('/stop') && failures.length > 0
        ? Promise.reject(failures.pop())
        : forwardRequest()
    blockTurn('/build')
    await typeLine('/chain timeout 1m /build || /fix')
    await host.advanceTime(2 * MINUTE)
    expect(getSentLines()).toEqual(['/build', '/fix'])
    expect(host.appErrors.splice(0)).toEqual([expect.stringContaining('offline')])
  })

  test('gives way to a command named timeout, unlike /chain:timeout', async () => {
    const { host, typeLine, getSentLines } = await createTimeoutFixture()
    host.skills.set('timeout', {})
    await typeLine('/chain timeout 5m && /chain:timeout 5m /review')
    expect(getSentLines()).toEqual(['/timeout 5m', '/review'])
  })
})

describe('a hung /sh', () => {
  test.each([
    ['sh hang', 30, []],
    ['--unattended sh hang', 30, ['/fix']],
    ['timeout 2h /sh hang', 120, ['/fix']],
  ])('in %j is killed after %d minutes', async (steps, minutes, expectedLines) => {
    const { host, typeLine, getSentLines, getStatus } = await createTimeoutFixture()
    await typeLine(`/chain ${steps} || /fix`)
    await host.advanceTime((minutes - 1) * MINUTE)
    expect(await getStatus()).toStartWith('**Running')
    await host.advanceTime(2 * MINUTE)
    expect(await getStatus()).not.toStartWith('**Running')
    expect(getSentLines()).toEqual(expectedLines)
  })
})

describe('/retry --delay', () => {
  async function startPolling(line) {
    const fixture = await createTimeoutFixture()
    fixture.onVisiblePrompt('/test', failWith('pending'))
    await fixture.typeLine(line)
    return fixture
  }

  test('waits before each further check, after the repair, and not after the last', async () => {
    const { host, getSentLines, getStatus } = await startPolling(
      '/chain retry 2 --delay 10m /test || /fix',
    )
    await host.advanceTime(9 * MINUTE)
    expect(getSentLines()).toEqual(['/test', '/fix'])
    expect(await getStatus()).toContain('next check')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/test', '/fix', '/test'])
    expect(await getStatus()).toStartWith('**Paused')
  })

  test('ends at an enclosing timeout, and counts no check that did not run', async () => {
    const { host, getSentLines, findTurn } = await startPolling(
      '/chain timeout 25m (/retry 100 --delay 10m /test) || /fix',
    )
    await host.advanceTime(25 * MINUTE)
    expect(getSentLines()).toEqual(['/test', '/test', '/test', '/fix'])
    expect(findTurn('/fix').text).toContain('expired before the next step or check could start')
    expect(findTurn('/fix').text).not.toContain('4 checks')
  })

  test('pauses at the time budget, and keeps the rest of the delay', async () => {
    const { host, typeLine, getSentLines, getStatus } = await startPolling(
      '/chain --max-time 40m retry 9 --delay 1h /test',
    )
    await host.advanceTime(41 * MINUTE)
    expect(await getStatus()).toContain('time budget')
    await typeLine('/chain resume')
    await host.advanceTime(19 * MINUTE)
    expect(getSentLines()).toHaveLength(1)
    await host.advanceTime(2 * MINUTE)
    expect(getSentLines()).toHaveLength(2)
  })

  test('runs no further check after a stop', async () => {
    const { host, typeLine, getSentLines } = await startPolling('/chain retry 9 --delay 1m /test')
    await typeLine('/chain stop')
    await host.advanceTime(HOUR)
    expect([getSentLines(), host.appTimerCount]).toEqual([['/test'], 0])
  })
})
