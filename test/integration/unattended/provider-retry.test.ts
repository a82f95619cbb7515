// Events that occur while Chain waits to retry after a provider error.
import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { addCard, editCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000
const HOUR = 60 * MINUTE

/** Ends every turn at the usage limit until `recover`, which returns the later turns. */
async function startAtUsageLimit(line) {
  const fixture = await createFixture({ transportKind: 'direct' })
  const { host, chat } = fixture
  addCard(chat)
  host.model = () => endTurnWith('usage-limit')
  await fixture.typeLine(line)
  const recover = () => {
    const turns = []
    host.model = ({ typed }) => void turns.push(typed)
    return turns
  }
  return { ...fixture, recover }
}

test('a card that is cancelled is not worked on', async () => {
  const { host, chat, getNotices, recover } = await startAtUsageLimit(
    '/chain board --unattended deploy',
  )
  editCard(chat.cards[0], { status: 'cancelled' })
  const turns = recover()
  await host.advanceTime(HOUR)
  expect([turns, chat.cards[0].status]).toEqual([[], 'cancelled'])
  expectToContainAll(getNotices().at(-1), 'paused', 'cancelled')
})

test('a step that the user runs manually is not repeated', async () => {
  const { host, typeLine, getNotices, recover } = await startAtUsageLimit(
    '/chain --unattended deploy && /commit',
  )
  const turns = recover()
  await typeLine('/deploy')
  await host.advanceTime(HOUR)
  expect(turns).toEqual(['/deploy'])
  expectToContainAll(getNotices().at(-1), 'paused', 'resume again', 'resume skip')
})

test('a message ends the wait, and the pause says that it did', async () => {
  const { typeLine, getNotices, recover } = await startAtUsageLimit('/chain --unattended build')
  recover()
  await typeLine('are you there?')
  expectToContainAll(getNotices().at(-1), 'paused', 'stopped waiting', 'usage limit')
})

test('a resume retries immediately', async () => {
  const { host, typeLine, getSentLines, recover } = await startAtUsageLimit(
    '/chain --unattended build && /commit',
  )
  await host.advanceTime(20 * MINUTE)
  recover()
  await typeLine('/chain resume')
  expect(getSentLines()).toEqual(['/build', '/commit'])
})

test.each([
  ['9 hours on', 9 * HOUR],
  ['2 hours back', -2 * HOUR],
])('after a restart with the clock %s, a resume restarts the wait', async (_name, ms) => {
  const { host, typeLine, getSentLines, recover } =
    await startAtUsageLimit('/chain build && /commit')
  await host.advanceTime(40_000)
  await host.restart(() => host.shiftWallClock(ms))
  await host.advanceTime()
  await typeLine('/chain resume')
  await host.advanceTime(10_000)
  recover()
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/build', '/commit'])
})

describe('a /loop tick', () => {
  async function withTick(stepEnds, tickEnds) {
    const fixture = await createFixture({ transportKind: 'direct' })
    fixture.onVisiblePrompt(
      '/build',
      ({ chat }) => (chat.admitPrompt({ content: 'tick', origin: 'loop' }), stepEnds),
    )
    fixture.onVisiblePrompt('tick', () => tickEnds)
    await fixture.typeLine('/chain --unattended build && /commit')
    await fixture.host.advanceTime(MINUTE)
    return fixture.getSentLines()
  }

  test('that also hits the usage limit does not end the wait', async () => {
    expect(await withTick(endTurnWith('usage-limit'), endTurnWith('usage-limit'))).toEqual([
      '/build',
      '/commit',
    ])
  })

  test('that ends empty between two steps does not pause the chain', async () => {
    expect(await withTick(undefined, endTurnWith('empty'))).toEqual(['/build', '/commit'])
  })

  test('that the user stops pauses the chain', async () => {
    expect(await withTick(undefined, endTurnWith('stop'))).toEqual(['/build'])
  })
})

test('a Stop in a report turn is not retried like the overload before it', async () => {
  const { host, typeLine, onPrompt, onVisiblePrompt, getSentLines, getStatus } =
    await createFixture()
  onVisiblePrompt('/deploy', ({ chat }) => (chat.startSubagent(5_000), endTurnWith('overloaded')))
  onPrompt('Report of', () => endTurnWith('stop'))
  await typeLine('/chain deploy && /note')
  await host.advanceTime(HOUR)
  expect(getSentLines()).toEqual(['/deploy'])
  expectToContainAll(await getStatus(), '`/deploy`: Interrupted')
})
