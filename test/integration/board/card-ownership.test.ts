// Who may move a card during a board run, and how Chain handles a move by the user.
import { describe, expect, test } from 'bun:test'
import { replyWith } from '../../../dev/fake-localix/chat'
import { addCard, editCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'
import { simulateOutage } from '../outage'

registerFixtureCleanup()

const MINUTE = 60_000

/** Creates a board on which `/test` fails only for LX-1. */
async function createBoardFixture(...cards) {
  const fixture = await createFixture()
  for (const fields of cards) addCard(fixture.chat, fields)
  fixture.onVisiblePrompt('/test', (turn) =>
    turn.text.includes('LX-1:') ? failWith('red')(turn) : undefined,
  )
  return {
    ...fixture,
    statuses: () => fixture.chat.cards.map(({ status }) => status),
    moveFirst: (status) => void editCard(fixture.chat.cards[0], { status }),
  }
}

const completeCard = (id) => async (turn) => {
  await turn.call('kanban', { action: 'complete', task_id: id })
}

describe('the model cannot complete', () => {
  test.each([false, true])('the card that the run paused at (restarted: %p)', async (restarts) => {
    const { host, chat, typeLine, onPrompt, getSentLines, statuses } = await createBoardFixture(
      {},
      { dependsOn: ['LX-1'] },
    )
    onPrompt('Report of', completeCard('LX-1'))
    await typeLine('/chain board test && /commit')
    if (restarts) await host.restart()
    chat.startJob(MINUTE, { reports: true })
    await host.advanceTime(2 * MINUTE)
    await typeLine('/chain resume skip')
    expect([getSentLines(), statuses()]).toEqual([['/test'], ['blocked', 'ready']])
  })

  test('a card that the run blocked earlier', async () => {
    const { typeLine, onVisiblePrompt, statuses } = await createBoardFixture(
      {},
      {},
      { dependsOn: ['LX-1'] },
    )
    onVisiblePrompt('/commit', completeCard('LX-1'))
    await typeLine('/chain board test && /commit || /fix')
    expect(statuses()).toEqual(['blocked', 'done', 'ready'])
  })

  test('a card that the run has not started yet', async () => {
    const { typeLine, onVisiblePrompt, getSentLines } = await createBoardFixture({}, {})
    onVisiblePrompt('/build', completeCard('LX-2'))
    await typeLine('/chain board build')
    expect(getSentLines()).toEqual(['/build', '/build'])
  })
})

test('the user can have the model complete a card while the run is paused', async () => {
  const { typeLine, onVisiblePrompt, statuses } = await createBoardFixture({})
  onVisiblePrompt('mark it done', completeCard('LX-1'))
  await typeLine('/chain board test')
  await typeLine('mark it done')
  expect(statuses()).toEqual(['done'])
})

test('a handler that blocks its card does not pause the run, or replace the reason', async () => {
  const { chat, typeLine, onVisiblePrompt, statuses } = await createBoardFixture({}, {})
  onVisiblePrompt('/fix', async ({ call }) => {
    await call('kanban', { action: 'block', task_id: 'LX-1', note: 'cleaned up' })
  })
  await typeLine('/chain board --unattended test || /fix')
  expect([statuses(), chat.cards[0].error]).toEqual([['blocked', 'done'], 'red'])
})

describe('a card that the user', () => {
  test.each([
    ['blocked', []],
    ['cancelled', []],
    ['done', ['/deploy']],
  ])('moved to %s mid-step leads to %j after the board', async (status, after) => {
    const { typeLine, blockTurn, getSentLines, moveFirst } = await createBoardFixture({}, {})
    const finish = blockTurn('/build')
    await typeLine('/chain board build && /commit')
    await typeLine('/chain then /deploy')
    moveFirst(status)
    await finish()
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/build', '/build', '/commit', ...after])
  })

  test('finished after its failure is done, also for the steps after the board', async () => {
    const { typeLine, getSentLines, getStatus, moveFirst } = await createBoardFixture(
      {},
      { dependsOn: ['LX-1'] },
    )
    await typeLine('/chain board test')
    await typeLine('/chain then /deploy')
    moveFirst('done')
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual(['/test', '/test', '/deploy'])
    expectToContainAll(await getStatus(), '2 done', '0 blocked')
  })

  test('cancelled while its step failed is not reported as blocked', async () => {
    const { typeLine, blockTurn, getStatus, statuses, getNotices, moveFirst } =
      await createBoardFixture({}, {})
    const finish = blockTurn('/build')
    await typeLine('/chain board build')
    moveFirst('cancelled')
    await finish(replyWith('Chain step failed: red'))
    expect(statuses()).toEqual(['cancelled', 'ready'])
    for (const text of [getNotices()[0], await getStatus()])
      expectToContainAll(text, '0 blocked', 'cancelled')
  })

  test('finished before a stop is done', async () => {
    const { typeLine, getStatus, statuses, moveFirst } = await createBoardFixture({}, {})
    await typeLine('/chain board build && /ask Ship it?')
    moveFirst('done')
    await typeLine('/chain stop')
    expect(statuses()).toEqual(['done', 'ready'])
    expectToContainAll(await getStatus(), '1 done', '0 blocked')
  })

  test('reworded during its last step is not left in progress', async () => {
    const { chat, typeLine, onVisiblePrompt, getSentLines, statuses } = await createBoardFixture({})
    onVisiblePrompt('/build', () => void editCard(chat.cards[0], { title: 'Card one' }))
    await typeLine('/chain board build')
    await typeLine('/chain resume')
    expect([getSentLines(), statuses()]).toEqual([['/build'], ['done']])
  })

  test('cancelled before its turn is in the report', async () => {
    const { chat, typeLine, onVisiblePrompt, runCommand } = await createBoardFixture({}, {})
    onVisiblePrompt('/build', () => void editCard(chat.cards[1], { status: 'cancelled' }))
    await typeLine('/chain board build')
    expectToContainAll(await runCommand('/chain report'), 'LX-2')
  })
})

test('skipping a failed card does not claim that its step continues', async () => {
  const { typeLine, runCommand } = await createBoardFixture({}, {})
  await typeLine('/chain board test')
  expect(await runCommand('/chain resume skip')).not.toContain('for LX-1, `/test`')
})

describe("a stop after a card's last step", () => {
  async function withBoardDown() {
    const fixture = await createBoardFixture({}, {})
    fixture.onVisiblePrompt('/build', () => void (fixture.host.hasKanban = false))
    await fixture.typeLine('/chain board build')
    await fixture.host.advanceTime(MINUTE)
    return fixture
  }

  test('moves it to done, if the board was down until then', async () => {
    const { host, typeLine, statuses } = await withBoardDown()
    host.hasKanban = true
    await typeLine('/chain stop')
    expect(statuses()).toEqual(['done', 'ready'])
  })

  test('does not claim that the card was edited, if the board stays down', async () => {
    const { host, typeLine, getStatus } = await withBoardDown()
    await typeLine('/chain stop')
    await host.advanceTime(MINUTE)
    expect(await getStatus()).not.toMatch(/changed/i)
  })
})

test('a stop does not re-block a failed card that the user has moved back', async () => {
  const { typeLine, statuses, moveFirst } = await createBoardFixture({})
  await typeLine('/chain board test')
  moveFirst('ready')
  await typeLine('/chain stop')
  expect(statuses()).toEqual(['ready'])
})

test.each([
  ["the user's message", 'build', ({ chat }) => chat.steerTurn('wait')],
  ['the end of the budget', '--max-cost 0.2 build', () => {}],
])('the next card is not taken after %s', async (_name, steps, act) => {
  const { typeLine, onVisiblePrompt, getStatus, statuses } = await createBoardFixture({}, {})
  onVisiblePrompt('/build', act)
  await typeLine(`/chain board ${steps}`)
  expect(statuses()).toEqual(['done', 'ready'])
  expectToContainAll(await getStatus(), 'Paused', '1 done, 0 blocked, 1 left')
  expect(await getStatus()).not.toContain('LX-2')
})

describe('the current card is guarded', () => {
  test("from a report's turn while a question is open", async () => {
    const { host, chat, typeLine, onPrompt, statuses } = await createBoardFixture({})
    onPrompt('Report of', completeCard('LX-1'))
    await typeLine('/chain board build && /ask Ship it?')
    chat.startJob(MINUTE, { reports: true })
    await host.advanceTime(2 * MINUTE)
    expect(statuses()).toEqual(['in_progress'])
  })

  test.each([
    ['after an outage paused the run', ({ host }) => simulateOutage(host)],
    ['when the board cannot be read', ({ host }) => void (host.hasKanban = false)],
    ['when the board does not answer in time', ({ blockRequest }) => void blockRequest('/board')],
  ])('from its own step %s', async (_name, trouble) => {
    const fixture = await createBoardFixture({})
    fixture.onVisiblePrompt('/build', (turn) =>
      fixture.host.sleep(MINUTE).then(() => completeCard('LX-1')(turn)),
    )
    await fixture.typeLine('/chain board build && /ask Ship it?')
    await trouble(fixture)
    await fixture.host.advanceTime(2 * MINUTE)
    expect(fixture.statuses()).toEqual(['in_progress'])
  })
})
