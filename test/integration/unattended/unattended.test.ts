// Unattended runs: provider errors, requests for input, stalls and budgets.
import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000
const HOUR = 60 * MINUTE

const createDirectFixture = () => createFixture({ transportKind: 'direct' })

describe('a provider error', () => {
  /** Ends every turn with the given error until `recover` is called. */
  async function outage(line, how = 'overloaded') {
    const fixture = await createDirectFixture()
    const { host } = fixture
    const tries = []
    host.outputs.set('diff', () => ({ text: 'THE PATCH' }))
    host.model = () => (tries.push(host.now()), endTurnWith(how))
    await fixture.typeLine(line)
    return { ...fixture, tries, recover: () => void (host.model = () => {}) }
  }

  test.each(['overloaded', 'usage-limit', 'empty'])(
    "%s is retried with the step's instructions and data, and the step is not resubmitted",
    async (how) => {
      const { host, getSentLines, getNotices, recover } = await outage(
        '/chain diff | /review && /commit',
        how,
      )
      await host.advanceTime(2 * MINUTE)
      recover()
      await host.advanceTime(2 * MINUTE)
      expect([getSentLines(), getNotices().length]).toEqual([['/diff', '/review', '/commit'], 1])
      expect(host.turns.at(-2).hidden).toBe(true)
      expectToContainAll(host.turns.at(-2).text, 'THE PATCH', 'Chain step succeeded:')
    },
  )

  test.each(['bad-key', 'no-model', 'provider-error'])(
    '%s is not retried, and no operator applies',
    async (how) => {
      const { host, tries, getNotices } = await outage('/chain --unattended build || /fix', how)
      await host.advanceTime(HOUR)
      expect([tries.length, getNotices().length]).toEqual([1, 1])
      expectToContainAll(getNotices()[0], 'paused')
    },
  )

  test('is retried after 30 s, with the delay doubling up to 15 minutes', async () => {
    const { host, tries } = await outage('/chain --unattended build')
    await host.advanceTime(47 * MINUTE)
    const delays = tries.slice(1).map((at, i) => Math.round((at - tries[i]) / 1_000))
    expect(delays).toEqual([30, 60, 120, 240, 480, 900, 900])
  })

  test.each([
    ['', 15 * MINUTE],
    ['--unattended', 8 * HOUR],
  ])('pauses the chain %j after %d ms', async (option, timeoutMs) => {
    const { host, getSentLines, getNotices } = await outage(`/chain ${option} build || /fix`)
    await host.advanceTime(timeoutMs - MINUTE)
    expect(getNotices()).toHaveLength(1)
    await host.advanceTime(2 * MINUTE)
    expectToContainAll(getNotices()[1], 'paused', 'temporary error')
    expect([getSentLines(), host.appTimerCount]).toEqual([['/build'], 0])
  })

  test('shows the time of the next retry in the status', async () => {
    const { host, typeLine, getLastReply, tries } = await outage('/chain build')
    await host.advanceTime(MINUTE)
    await typeLine('/chain status')
    const status = getLastReply()
    await host.advanceTime(MINUTE)
    expectToContainAll(status, 'provider', new Date(tries[2]).toTimeString().slice(0, 8))
  })

  test.each(['load', 'replaceBackend'])(
    'is still retried after a %s of the app',
    async (reload) => {
      const { host, getSentLines, getNotices, recover } = await outage('/chain build && /test')
      await host.app[reload]()
      recover()
      await host.advanceTime(20_000)
      expect(host.turns).toHaveLength(1)
      await host.advanceTime(20_000)
      expect([getSentLines(), host.turns.length, getNotices().length]).toEqual([
        ['/build', '/test'],
        3,
        1,
      ])
    },
  )

  test.each(['hold on', '/chain stop'])('is no longer retried after %j', async (line) => {
    const { host, typeLine, getSentLines, recover } = await outage(
      '/chain --unattended build && /test',
    )
    recover()
    await typeLine(line)
    await host.advanceTime(HOUR)
    expect([getSentLines(), host.turns.filter(({ hidden }) => hidden)]).toEqual([['/build'], []])
    expect(host.appTimerCount).toBe(0)
  })

  test('is retried only within the time budget', async () => {
    const { host, tries, getNotices } = await outage('/chain --unattended --max-time 20m build')
    await host.advanceTime(21 * MINUTE)
    expectToContainAll(getNotices().at(-1), 'paused', 'time budget')
    await host.advanceTime(HOUR)
    expect(tries).toHaveLength(6)
  })

  test('pauses a fork', async () => {
    const { host, typeLine, getSentLines, getNotices } = await createDirectFixture()
    host.skills.set('audit', { forks: true })
    host.model = () => endTurnWith('overloaded')
    await typeLine('/chain --unattended audit || /fix')
    await host.advanceTime(HOUR)
    expect([getSentLines(), host.turns.length]).toEqual([['/audit'], 1])
    expectToContainAll(getNotices()[0], 'paused')
  })
})

describe('--unattended', () => {
  test.each([
    ['--unattended', ['/build', '/fix']],
    ['', ['/build']],
  ])('with %j, a step that needs an answer leads to %j', async (option, expected) => {
    const { typeLine, onPrompt, getSentLines, findTurn, getNotices } = await createDirectFixture()
    onPrompt('/build', failWith('Which port?', true))
    await typeLine(`/chain ${option} build || /fix`)
    expect(getSentLines()).toEqual(expected)
    expectToContainAll(option ? findTurn('/fix').text : getNotices()[0], 'Which port?')
  })

  test('rejects a model command that needs confirmation', async () => {
    const { host, typeLine, onPrompt, getSentLines } = await createDirectFixture()
    host.confirm = () => true
    onPrompt('/build', async ({ call }) => {
      await call('chain_run', { command: 'deploy' })
    })
    await typeLine('/chain --unattended build')
    expect([getSentLines(), host.confirmations]).toEqual([['/build'], []])
  })
})

test.each([
  ['--max-cost', 'build', '--max-cost'],
  ['--max-cost', '0 build', '--max-cost'],
  ['--max-cost', '-5 build', '--max-cost'],
  ['--max-time', '30 build', '--max-time'],
  ['--max-time', 'soon build', '--max-time'],
  ['--unatended', 'build', '--unattended'],
])('%s %s is refused', async (option, rest, named) => {
  const { typeLine, getSentLines, getLastReply } = await createDirectFixture()
  await typeLine(`/chain ${option} ${rest}`)
  expectToContainAll(getLastReply(), 'did nothing', named)
  expect(getSentLines()).toEqual([])
})

describe('a stall', () => {
  test.each([
    ['turn', (_turn, host) => host.sleep(3 * HOUR)],
    ['sub-agent', ({ chat }) => void chat.startSubagent(3 * HOUR, { reports: false })],
  ])('on a %s gives one notice that names it', async (wait, act) => {
    const { host, typeLine, onPrompt, getNotices } = await createDirectFixture()
    onPrompt('/build', (turn) => act(turn, host))
    await typeLine('/chain build && /test')
    await host.advanceTime(29 * MINUTE)
    expect(getNotices()).toEqual([])
    await host.advanceTime(2 * HOUR)
    expect(getNotices()).toHaveLength(1)
    expectToContainAll(getNotices()[0], '30 minutes', wait, '/build')
  })

  test('does not end the wait, and the next step has its own 30 minutes', async () => {
    const { host, typeLine, getSentLines, getNotices } = await createDirectFixture()
    host.model = ({ typed }) => host.sleep(typed === '/build' ? HOUR : 25 * MINUTE)
    await typeLine('/chain build && /test && /commit')
    await host.advanceTime(3 * HOUR)
    expect([getSentLines(), getNotices().length]).toEqual([['/build', '/test', '/commit'], 1])
  })
})

describe('a budget', () => {
  const STEPS = 'note 1 && /note 2 && /note 3 && /note 4 && /note 5'

  test.each(['--max-cost 0.5', '--max-time 15m'])(
    '%s pauses between steps, and a resume renews the budget',
    async (option) => {
      const { host, typeLine, getSentLines, getNotices } = await createDirectFixture()
      host.delays.think = 10 * MINUTE
      await typeLine(`/chain ${option} ${STEPS}`)
      await host.advanceTime(HOUR)
      expect([getSentLines().length, getNotices().length]).toEqual([2, 1])
      expectToContainAll(getNotices()[0], 'budget', '/note 3')
      expect(getNotices()[0]).not.toContain('to paste')
      await typeLine('/chain resume')
      await host.advanceTime(HOUR)
      expect(getSentLines()).toEqual(['/note 1', '/note 2', '/note 3', '/note 4'])
    },
  )

  test('that the last step uses up lets the chain end', async () => {
    const { typeLine, getNotices, getLastReply } = await createDirectFixture()
    await typeLine('/chain --max-cost 0.3 build && /test')
    expect(getNotices()).toEqual([])
    expectToContainAll(getLastReply(), 'Finished', '$0.50')
  })

  test.each([
    ['a new chat', 'build && /clear && /test', () => {}],
    ['a fork', 'build && /audit', () => {}],
    ["a retry's rounds", 'retry 2 /build || /fix', failWith('red')],
  ])('counts the cost of %s', async (_name, steps, act) => {
    const { host, typeLine, onPrompt, findTurn, getNotices } = await createDirectFixture()
    host.skills.set('audit', { forks: true })
    onPrompt('/build', act)
    await typeLine(`/chain --max-cost 0.5 ${steps} ; /deploy`)
    await host.advanceTime(MINUTE)
    expect(findTurn('/deploy')).toBeUndefined()
    expectToContainAll(getNotices().at(-1), 'cost budget')
  })

  test('counts the cost of a sub-agent', async () => {
    const { host, typeLine, onPrompt, getSentLines, getNotices } = await createDirectFixture()
    onPrompt('/build', ({ chat }) => void chat.startSubagent(5, { cost: 5 }))
    onPrompt('Report of', () => /Chain step succeeded: \w+/.exec(host.turns[0].text)[0])
    await typeLine('/chain --max-cost 2 build && /deploy')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/build'])
    expectToContainAll(getNotices()[0], 'cost budget')
  })

  test('does not count what the chat spent before', async () => {
    const { typeLine, getSentLines } = await createDirectFixture()
    for (const line of ['one', 'two', 'three']) await typeLine(line)
    await typeLine('/chain --max-cost 0.5 build && /test')
    expect(getSentLines()).toEqual(['/build', '/test'])
  })

  test('of cost pauses if the model has no price, and a resume removes the budget', async () => {
    const { host, typeLine, getSentLines, getNotices } = await createDirectFixture()
    host.turnCost = undefined
    await typeLine(`/chain --max-cost 5 ${STEPS}`)
    expect(getSentLines()).toHaveLength(1)
    expectToContainAll(getNotices()[0], 'no price')
    await typeLine('/chain resume')
    expect(getSentLines()).toHaveLength(5)
  })

  test('of time excludes pauses and wall clock changes', async () => {
    const { host, typeLine, onPrompt, getSentLines } = await createDirectFixture()
    onPrompt('/build', () => host.shiftWallClock(5 * HOUR))
    await typeLine('/chain --max-time 30m ask Go? && /build && /test')
    await host.advanceTime(HOUR)
    await typeLine('/chain yes')
    expect(getSentLines()).toEqual(['/build', '/test'])
  })
})
