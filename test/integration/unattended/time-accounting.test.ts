// Which time and cost count toward stall detection and budgets.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000
const HOUR = 60 * MINUTE

const createDirectFixture = () => createFixture({ transportKind: 'direct' })

describe('a stall', () => {
  test.each([
    ['a job', replyWith('Waiting for the tests.')],
    ['the provider', endTurnWith('overloaded')],
  ])('is reported when a turn hangs after a wait for %s', async (_name, ending) => {
    const { host, typeLine, onVisiblePrompt, blockTurn, getStatus, getNotices } =
      await createDirectFixture()
    onVisiblePrompt('/build', ({ chat }) => (chat.startJob(10_000, { reports: true }), ending))
    blockTurn('Report of')
    await typeLine('/chain --unattended build && /commit')
    await host.advanceTime(50 * MINUTE)
    expectToContainAll(getNotices().at(-1), '30 minutes', 'turn', '/build')
    expect(await getStatus()).not.toContain('next try')
  })

  test('is not reported for a long turn followed by a short wait', async () => {
    const { host, typeLine, onVisiblePrompt, getSentLines, getNotices } =
      await createDirectFixture()
    onVisiblePrompt('/build', async ({ chat }) => {
      await host.sleep(29 * MINUTE)
      chat.startSubagent(5 * MINUTE)
    })
    await typeLine('/chain build && /commit')
    await host.advanceTime(HOUR)
    expect([getSentLines(), getNotices()]).toEqual([['/build', '/commit'], []])
  })
})

describe('a budget', () => {
  test.each([8 * HOUR, -2 * HOUR])(
    'of time keeps exactly the elapsed time across a restart with the clock shifted by %d ms',
    async (ms) => {
      const { host, typeLine, getSentLines, getNotices } = await createDirectFixture()
      host.delays.think = 10 * MINUTE
      await typeLine('/chain --max-time 25m build && /test && /commit && /deploy')
      await host.advanceTime(12 * MINUTE)
      await host.restart(() => host.shiftWallClock(ms))
      await host.advanceTime()
      await typeLine('/chain resume')
      await host.advanceTime(HOUR)
      expect(getSentLines()).toEqual(['/build', '/test', '/test', '/commit'])
      expectToContainAll(getNotices().at(-1), 'time budget')
    },
  )

  test("of cost counts other turns in the run's chat", async () => {
    const { typeLine, onVisiblePrompt, getSentLines, getNotices } = await createDirectFixture()
    onVisiblePrompt('/build', ({ chat }) => {
      for (let i = 0; i < 4; i++) chat.admitPrompt({ content: 'tick', origin: 'loop' })
    })
    await typeLine('/chain --max-cost 1 build && /commit')
    expect(getSentLines()).toEqual(['/build'])
    expectToContainAll(getNotices()[0], 'cost budget')
  })
})
