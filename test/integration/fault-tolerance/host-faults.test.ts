import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

describe('a reload', () => {
  test.each(['reconcile', 'load', 'replaceBackend'])(
    'by %s mid-step changes nothing',
    async (change) => {
      const { host, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
      const finish = blockTurn('/build')
      await typeLine('/chain:chain build && /test && /commit')
      await host.app[change]()
      await host.app[change]()
      await finish()
      expect([getSentLines(), getNotices()]).toEqual([['/build', '/test', '/commit'], []])
    },
  )

  test("by the model's own command still produces one report", async () => {
    const { host, callChainRun, getSentLines, getReports } = await createFixture({
      config: { allow: 'mini-app reload' },
    })
    host.outputs.set(
      'mini-app',
      async () => (await host.app.replaceBackend(), { text: 'Mini apps reloaded.' }),
    )
    await callChainRun('mini-app reload')
    expect([getSentLines(), getReports()]).toEqual([
      ['/mini-app reload'],
      [expect.stringContaining('Mini apps reloaded.')],
    ])
  })
})

describe.each([0, 1])('disabling the app after %d discarded registrations', (dropped) => {
  test('pauses the chain and leaves no timer, and enabling it resumes nothing', async () => {
    const { host, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/build && /deploy')
    if (dropped) host.app.reconcile()
    host.app.disable()
    await host.advanceTime()
    expect(host.appTimerCount).toBe(0)
    await host.app.load()
    await finish()
    expect(getSentLines()).toEqual([])
    expectToContainAll(getNotices()[0], 'disabled', '/deploy')
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test.each([1, 99])('pauses a forked step, even if %d reads of the apps fail', async (faults) => {
    const { host, typeLine, onPrompt, getSentLines, getNotices } = await createFixture()
    host.skills.set('audit', { forks: true })
    onPrompt('/audit', () => host.sleep(4_000))
    await typeLine('/chain:chain audit && /deploy')
    host.interceptRequest = (route, forwardRequest) =>
      route.includes('mini-apps') && !host.app.isEnabled && faults-- > 0 ? [500] : forwardRequest()
    if (dropped) host.app.reconcile()
    host.app.disable()
    await host.advanceTime()
    await host.app.load()
    await host.advanceTime(20_000)
    expect([getSentLines(), host.appTimerCount]).toEqual([['/audit'], 0])
    expectToContainAll(getNotices()[0], 'disabled')
  })

  test('as a step counts that step as done', async () => {
    const { host, typeLine, getSentLines, getNotices } = await createFixture()
    if (dropped) host.app.reconcile()
    host.outputs.set('mini-app', () => host.app.disable())
    await typeLine('/chain:chain mini-app disable chain && /deploy')
    expect(getSentLines()).toEqual(['/mini-app disable chain'])
    expectToContainAll(getNotices()[0], 'disabled', '/deploy')
    await host.app.load()
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/mini-app disable chain', '/deploy'])
  })

  test('while a hook is starting a chain runs none of it', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    if (dropped) host.app.reconcile()
    host.interceptRequest = (route, forwardRequest) =>
      route.includes('snapshot') && host.app.isEnabled
        ? forwardRequest().finally(() => host.app.disable())
        : forwardRequest()
    await typeLine('/chain:chain usage && /deploy')
    expect([getSentLines(), host.appTimerCount]).toEqual([[], 0])
  })
})

test('a restart pauses the chain with a notice, before anyone types', async () => {
  const { host, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
  blockTurn('/test')
  await typeLine('/chain:chain build && /test && /deploy')
  await host.restart()
  await host.advanceTime(60_000)
  expect(getNotices()).toEqual([expect.stringContaining('Localix restarted')])
  await typeLine('/chain resume')
  expect(getSentLines()).toEqual(['/build', '/test', '/test', '/deploy'])
})

test('a deleted chat ends its chain with a notice and no timer', async () => {
  const { host, chat, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
  blockTurn('/build')
  await typeLine('/build && /deploy')
  host.deleteChat(chat)
  await host.advanceTime(10_000)
  expect([getSentLines(), host.appTimerCount]).toEqual([[], 0])
  expectToContainAll(getNotices()[0], 'deleted', '/deploy')
})

describe('a hook that is', () => {
  test.each([
    ['missed at an end', (hook) => Number(hook === 'onUserMessage')],
    ['doubled', () => 2],
  ])('%s does no harm', async (_name, getDeliveryCount) => {
    const { host, typeLine, getSentLines, getNotices } = await createFixture()
    host.app.getDeliveryCount = getDeliveryCount
    await typeLine('/build && /test && /commit')
    await host.advanceTime(20_000)
    expect([getSentLines(), getNotices()]).toEqual([['/test', '/commit'], []])
  })

  test('late does not end a turn that has not begun', async () => {
    const { host, chat, typeLine, onPrompt, getSentLines } = await createFixture()
    host.delays.start = 2_000
    onPrompt('/build', () => endTurnWith('provider-error'))
    host.onSend = () =>
      host.schedule(10, () => void host.app.deliverHook('onSessionEnd', { sessionId: chat.id }))
    await typeLine('/chain:chain build && /usage')
    await host.advanceTime(20_000)
    expect(getSentLines()).toEqual(['/build'])
  })
})
