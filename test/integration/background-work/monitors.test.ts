// Steps whose model starts a monitor and ends its turn before the monitor fires.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, registerFixtureCleanup, succeedWith } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000

const watchCi = (chat, ms = 2 * MINUTE) =>
  chat.startJob(ms, { kind: 'monitor', label: 'CI', reports: true })

describe('a monitor', () => {
  test('is awaited by the step that started it and gave no verdict', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt(
      '/deploy',
      ({ chat }) => (watchCi(chat), replyWith('Waiting for the rollout.')),
    )
    fixture.onPrompt('Report of CI', succeedWith(fixture, '/deploy', 'Healthy.'))
    await fixture.typeLine('/chain deploy && /note || /fix')
    await fixture.host.advanceTime(MINUTE)
    expect([fixture.getSentLines(), fixture.host.turns.length]).toEqual([['/deploy'], 1])
    await fixture.host.advanceTime(2 * MINUTE)
    expect(fixture.getSentLines()).toEqual(['/deploy', '/note'])
  })

  test.each([
    ['that ends', 2 * MINUTE, 3],
    ['that does not, for ten minutes and a half', Infinity, 11],
  ])("of the user's turn delays a then: one %s", async (_name, ms, minutes) => {
    const { host, typeLine, onVisiblePrompt, getSentLines } = await createFixture()
    onVisiblePrompt('push', ({ chat }) => void watchCi(chat, ms))
    await typeLine('push and wait for CI')
    await typeLine('/chain then /deploy')
    await host.advanceTime((minutes - 1.5) * MINUTE)
    expect(getSentLines()).toEqual([])
    await host.advanceTime(1.5 * MINUTE)
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test('that the model renews delays a then until the renewals end', async () => {
    const { host, typeLine, onPrompt, onVisiblePrompt, getSentLines } = await createFixture()
    let renewals = 3
    onVisiblePrompt('push', ({ chat }) => void watchCi(chat, 5 * MINUTE))
    onPrompt('Report of CI', ({ chat }) => {
      if (renewals-- > 0) watchCi(chat, 5 * MINUTE)
    })
    await typeLine('push and wait for CI')
    await typeLine('/chain then /deploy')
    await host.advanceTime(19 * MINUTE)
    expect(getSentLines()).toEqual([])
    await host.advanceTime(2 * MINUTE)
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test.each([
    ['is stopped', (stop) => stop(), 'before it reported'],
    ['reports into an overload', () => {}, 'provider'],
  ])('that %s pauses a then', async (_name, end, cause) => {
    const { host, chat, typeLine, onPrompt, getSentLines, getNotices } = await createFixture()
    const stop = watchCi(chat)
    onPrompt('Report of CI', () => endTurnWith('overloaded'))
    await typeLine('push and wait for CI')
    await typeLine('/chain then /deploy')
    await host.advanceTime(20_000)
    end(stop)
    await host.advanceTime(5 * MINUTE)
    expect(getSentLines()).toEqual([])
    expectToContainAll(getNotices()[0], cause)
  })

  test("gives the step's output beside an older one", async () => {
    const fixture = await createFixture()
    fixture.chat.startJob(Infinity, { kind: 'stream' })
    fixture.onVisiblePrompt('/review', ({ chat }) => (watchCi(chat), replyWith('Waiting for CI.')))
    fixture.onPrompt('Report of CI', succeedWith(fixture, '/review', 'FINDINGS'))
    await fixture.typeLine('/chain review | /fix')
    await fixture.host.advanceTime(5 * MINUTE)
    expectToContainAll(fixture.findTurn('/fix').text, 'FINDINGS')
  })

  test('does not delay a new chain', async () => {
    const { chat, typeLine, getSentLines } = await createFixture()
    watchCi(chat)
    await typeLine('/chain build && /commit')
    expect(getSentLines()).toEqual(['/build', '/commit'])
  })

  test("adds to the step's output, and does not replace it", async () => {
    const { host, typeLine, onPrompt, onVisiblePrompt, findTurn } = await createFixture()
    onVisiblePrompt(
      '/review',
      async ({ chat }) => (watchCi(chat, 1), await host.sleep(500), 'FINDINGS'),
    )
    onPrompt('Report of CI', () => 'Reloaded.')
    await typeLine('/chain review | /fix')
    await host.advanceTime(MINUTE)
    expectToContainAll(findTurn('/fix').text, 'FINDINGS')
  })
})

test('a message during the turn does not make a resume repeat a step whose monitor runs', async () => {
  const { chat, typeLine, blockTurn, runCommand, getSentLines } = await createFixture()
  const finish = blockTurn('/test')
  await typeLine('/chain test && /commit')
  await typeLine('how is it going?')
  watchCi(chat)
  await finish(replyWith('Tests are running.'))
  expectToContainAll(await runCommand('/chain resume again'), 'is still running')
  expect(getSentLines()).toEqual(['/test'])
})
