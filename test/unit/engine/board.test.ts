import { describe, expect, test } from 'bun:test'
import { addCard } from '../../../dev/fake-localix/kanban'
import {
  findDependencyCycle,
  listRemainingCards,
  selectNextCard,
} from '../../../src/engine/model/cards'
import {
  createHookEvent,
  createIdleEvent,
  createStartEvent,
  createSuccessResult,
  createTaskErrorEvent,
  DISABLED,
  EngineHarness,
  FAILED_TURN,
  getOutcomeKinds,
  RESTARTED,
  resumeRun,
  startSubmission,
  STOP,
} from '../helpers/engine-harness'

/** `dependencies` lists, for each card, the numbers of the cards that it depends on. */
function createBoard(dependencies) {
  const chat = { cards: [], createdCardCount: 0 }
  for (const numbers of dependencies)
    addCard(chat, { dependsOn: numbers.map((number) => `LX-${number}`) })
  return chat.cards
}

const CARD_COUNT = 50_000
const createDependencyChain = (last) =>
  createBoard(Array.from({ length: CARD_COUNT }, (_, i) => (i + 1 < CARD_COUNT ? [i + 2] : last)))

test('of 50,000 cards that each wait for the next, the last is taken', () => {
  const cards = createDependencyChain([])
  expect([selectNextCard(cards, listRemainingCards(cards)).id, findDependencyCycle(cards)]).toEqual(
    [`LX-${CARD_COUNT}`, undefined],
  )
})

test('a cycle of 50,000 cards is detected in full', () => {
  const cards = createDependencyChain([1])
  expect(selectNextCard(cards, listRemainingCards(cards))).toBeUndefined()
  expect(findDependencyCycle(cards)).toEqual([...cards.map(({ id }) => id), 'LX-1'])
})

test.each([
  [[[1]], ['LX-1', 'LX-1']],
  [
    [[2], [3], [2]],
    ['LX-2', 'LX-3', 'LX-2'],
  ],
  [[[2, 3], [4], [4], []], undefined],
  [[[9]], undefined],
])('the dependencies %j contain the cycle %j', (dependencies, cycle) => {
  expect(findDependencyCycle(createBoard(dependencies))).toEqual(cycle)
})

describe('on a board', () => {
  const board = { cards: [], createdCardCount: 0 }
  const card = addCard(board)
  const moved = ({ id, to }) => ({
    type: 'moved',
    task: id,
    card: { ...card, status: to },
    isOwned: true,
  })

  function atFirstStep() {
    const engine = new EngineHarness('build', { cards: board.cards })
    engine.dispatch({ type: 'cards-listed', task: engine.activeTask.id, cards: board.cards })
    return engine.dispatch(moved(engine.activeTask))
  }

  function movingToDone() {
    const engine = atFirstStep()
    const send = engine.activeTask
    return engine
      .dispatch(createHookEvent(send))
      .dispatch(createIdleEvent(send, createSuccessResult(send)))
  }

  test('a stop lets a card whose steps have finished move to done, even across a restart', () => {
    const engine = movingToDone().dispatch(STOP)
    expect([engine.cleanupTasks.map(({ to }) => to), getOutcomeKinds(engine)[0]]).toEqual([
      ['done'],
      'succeeded',
    ])
    expect(engine.dispatch(RESTARTED).effects).toEqual([
      { kind: 'execute', task: engine.cleanupTasks[0] },
    ])
  })

  test('a stop does not count a card that is being taken as done', () => {
    const engine = new EngineHarness('build', { cards: board.cards })
    engine
      .dispatch({ type: 'cards-listed', task: engine.activeTask.id, cards: board.cards })
      .dispatch(STOP)
    expect([engine.cleanupTasks.map(({ to }) => to), getOutcomeKinds(engine)[0]]).toEqual([
      ['blocked'],
      'stopped',
    ])
  })

  test('a stop leaves a card that failed as it was recorded', () => {
    const engine = atFirstStep()
    const send = engine.activeTask
    engine
      .dispatch(createHookEvent(send))
      .dispatch(createIdleEvent(send, FAILED_TURN))
      .dispatch(STOP)
    expect(getOutcomeKinds(engine)[0]).toBe('failed')
  })

  test('a card that could not be moved back does not block the next run', () => {
    const engine = atFirstStep().dispatch(createStartEvent('commit'))
    expect(engine.dispatch(createTaskErrorEvent(engine.cleanupTasks[0])).state.run.status).toEqual({
      kind: 'running',
    })
  })

  test('skipping an interrupted step keeps the card, with its current text', () => {
    const engine = resumeRun(atFirstStep().dispatch(DISABLED), 'skip')
    expect([getOutcomeKinds(engine), engine.activeTask]).toEqual([
      ['disabled', 'skipped'],
      expect.objectContaining({ to: 'review', contentSnapshot: undefined }),
    ])
  })

  test('the chat is polled again after a card is finished', () => {
    const engine = movingToDone()
    expect(engine.dispatch(moved(engine.activeTask)).activeTask.kind).toBe('wait')
  })

  test("a stopped run's turn does not read the next run's card", () => {
    const { engine, send } = startSubmission(
      createHookEvent,
      createStartEvent('build', { cards: board.cards }),
    )
    engine
      .settleWaits()
      .dispatch({ type: 'cards-listed', task: engine.activeTask.id, cards: board.cards })
    expect(engine.dispatch(createHookEvent(send)).state.run.frames.at(-1).card.isRead).toBe(false)
  })
})
