// Forked skills: identifying the step's child chat, and detecting its completion.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import {
  createFixture,
  delayResponse,
  expectToContainAll,
  registerFixtureCleanup,
} from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000

async function createForkFixture() {
  const fixture = await createFixture()
  for (const name of ['test', 'note']) fixture.host.skills.set(name, { forks: true })
  return fixture
}

test.each([
  ['is cut after a tool call', () => endTurnWith('cut', 'Let me try again.')],
  ['ends with no words', () => endTurnWith('tools-only')],
  [
    'leaves a command running that outran its timeout',
    ({ chat }) => void chat.startJob(MINUTE, { kind: 'promoted', reports: true }),
  ],
])('a fork that %s does not succeed', async (_name, act) => {
  const { host, typeLine, onVisiblePrompt, getSentLines, getNotices } = await createForkFixture()
  onVisiblePrompt('/test', act)
  await typeLine('/chain test && /deploy || /fix')
  await host.advanceTime(2 * MINUTE)
  expect(getSentLines()).toEqual(['/test'])
  expectToContainAll(getNotices()[0], 'paused', 'fork')
})

describe("the user's later fork is not mistaken for the step's", () => {
  async function withFailingFork() {
    const fixture = await createForkFixture()
    fixture.onVisiblePrompt('/test', () =>
      fixture.host.sleep(30_000).then(() => endTurnWith('bad-key')),
    )
    return fixture
  }

  test('when it starts immediately afterwards', async () => {
    const { host, typeLine, getSentLines, getNotices } = await withFailingFork()
    host.skills.get('test').expand = () => host.sleep(5_000).then(() => '/test')
    await typeLine('/chain test && /deploy')
    await typeLine('/note hi')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/test'])
    expectToContainAll(getNotices()[0], 'API key')
  })

  test('at a resume', async () => {
    const { host, typeLine, getSentLines } = await withFailingFork()
    host.interceptRequest = (route, forwardRequest) =>
      route === 'GET /rpc/sessions' ? [500] : forwardRequest()
    await typeLine('/chain test && /deploy')
    await host.advanceTime(MINUTE)
    host.interceptRequest = (_route, forwardRequest) => forwardRequest()
    await typeLine('/note hi')
    await typeLine('/chain resume again')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/test', '/test'])
  })
})

test('a fork whose submission response was lost is tracked, and not started again', async () => {
  const { host, typeLine, blockTurn, getSentLines } = await createForkFixture()
  const finish = blockTurn('/test')
  delayResponse(host, '/messages', 0, () => [500])
  await typeLine('/chain test && /deploy')
  await host.advanceTime(MINUTE)
  await typeLine('/chain resume again')
  expect(getSentLines()).toEqual(['/test'])
  await finish()
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/test', '/deploy'])
})

test("a read that outlasts a pause does not save the state from before the fork's failure", async () => {
  const { host, typeLine, onVisiblePrompt, getSentLines } = await createForkFixture()
  const failing = Promise.withResolvers()
  onVisiblePrompt('/test', async ({ call }) => {
    await failing.promise
    await call('chain_fail', { reason: 'red' })
  })
  const listing = Promise.withResolvers()
  host.interceptRequest = (route, forwardRequest) =>
    route === 'GET /rpc/sessions' ? listing.promise.then(forwardRequest) : forwardRequest()
  await typeLine('/chain test && /deploy')
  host.app.disable()
  await host.advanceTime(1_000)
  failing.resolve()
  await host.advanceTime(1_000)
  listing.resolve()
  await host.advanceTime(1_000)
  await host.app.load()
  await typeLine('/chain resume skip')
  await host.advanceTime(10_000)
  expect(getSentLines()).toEqual(['/test'])
})

test.each([
  ['completed', ['/test', '/deploy']],
  ['stopped', ['/test']],
])(
  'a fork does not end before its job does, and then its status applies: %s',
  async (status, lines) => {
    const { host, typeLine, onVisiblePrompt, findTurn, getSentLines } = await createForkFixture()
    onVisiblePrompt('/test', ({ chat }) => void chat.startJob(MINUTE, { label: 'workflow tests' }))
    await typeLine('/chain test && /deploy')
    await host.advanceTime(MINUTE / 2)
    expect(getSentLines()).toEqual(['/test'])
    findTurn('/test').chat.runtimeStatus = status
    await host.advanceTime(2 * MINUTE)
    expect(getSentLines()).toEqual(lines)
  },
)

test("a step's fork is found although the user starts one while the forks are being listed", async () => {
  const { host, chat, typeLine, getSentLines } = await createForkFixture()
  host.interceptRequest = async (route, forwardRequest) => {
    if (route !== 'GET /rpc/sessions') return forwardRequest()
    host.interceptRequest = (_route, next) => next()
    const listed = await forwardRequest()
    await host.typeLine(chat, '/note hi')
    return listed
  }
  await typeLine('/chain test && /deploy')
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/test', '/deploy'])
})

test("the previous step's fork is not attributed to a lost submission", async () => {
  const { host, typeLine, blockTurn, getSentLines, getStatus } = await createForkFixture()
  const finish = blockTurn('/test')
  await typeLine('/chain test && /test && /deploy')
  host.interceptRequest = (route, forwardRequest) =>
    route.endsWith('/messages') ? [500] : forwardRequest()
  await finish()
  await host.advanceTime(10_000)
  host.interceptRequest = (_route, forwardRequest) => forwardRequest()
  await host.advanceTime(MINUTE)
  expectToContainAll(await getStatus(), 'Paused at step 2')
  expect(getSentLines()).toEqual(['/test'])
})

test.each([
  ['no verdict', 'It is red.', 'Result unknown'],
  ['the failure line', 'Chain step failed: red', 'Failed'],
])(
  'a fork whose chain_fail is rejected, and that ends with %s, is not done',
  async (_name, reply, label) => {
    const { host, typeLine, onVisiblePrompt, getSentLines, getStatus } = await createForkFixture()
    let isDown = false
    let toolResult
    host.interceptRequest = (route, forwardRequest) =>
      isDown || (route === 'GET /rpc/sessions' && !toolResult) ? [500] : forwardRequest()
    onVisiblePrompt('/test', async ({ call }) => {
      isDown = true
      toolResult = await call('chain_fail', { reason: 'red' })
      isDown = false
      return replyWith(reply)
    })
    await typeLine('/chain test && /deploy')
    await host.advanceTime(MINUTE)
    expect(toolResult.isError).toBe(true)
    expect(await getStatus()).toContain(`\`/test\`: ${label}`)
    expect(getSentLines()).toEqual(['/test'])
  },
)
