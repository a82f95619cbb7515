import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { addCard } from '../../../dev/fake-localix/kanban'
import { historyEntrySchema } from '../../../src/engine/model/attempt'
import { runSummarySchema } from '../../../src/engine/model/history'
import { createFailed, createInterrupted } from '../../../src/engine/model/outcome'
import { isOpen } from '../../../src/engine/model/run'
import { createEmptyState, stateSchema } from '../../../src/engine/model/state'
import { getLastSubmission, listPendingTasks } from '../../../src/engine/model/task-table'
import { transition } from '../../../src/engine/transition'
import { compileLine } from '../helpers/compile'
import {
  createEndedEvent,
  createIdleEvent,
  createResumeEvent,
  createStartEvent,
  createTurnResult,
} from '../helpers/engine-harness'

const board = { cards: [], createdCardCount: 0 }
const cards = [addCard(board), addCard(board), addCard(board, { dependsOn: ['LX-1'] })]

const STARTS = [
  createStartEvent('build && /test || /fix ; /deploy'),
  createStartEvent('diff | /clear | /review && /ask Ship? && /deploy'),
  createStartEvent('retry 3 /sh npm test || /fix && /commit'),
  createStartEvent('sh ls | /each (/clear && /model large && /review $ITEM) | /say sum up'),
  createStartEvent('--unattended --max-cost 1 (/effort high && /build) || /rename Broken'),
  createStartEvent('clear && /implement && /commit || /fix', { cards }),
  createStartEvent('build && /unlisted'),
  createStartEvent('build && /commit', { inlineTurn: { prompt: 'typed' } }),
]

const listSubmissionResults = ({ code }) => [
  createTurnResult(`a\nb\nChain step succeeded: ${code}`),
  createTurnResult(`Chain step succeeded: ${code}`),
  { kind: 'answer', response: { kind: 'succeeded', text: 'a\nb' } },
  createTurnResult('Chain step failed: red'),
  createTurnResult('Hm.', { lostInstructions: true }),
  createTurnResult('', { interruptReason: { kind: 'provider-down' } }),
  createTurnResult('', { interruptReason: { kind: 'turn-stopped' } }),
  createTurnResult('Audited.', { kind: 'fork' }),
  { kind: 'missing' },
]

/** Lists the possible results of `task`, the most common first. */
function listTaskResults(task) {
  const { id, kind, cardId: card } = task
  const results = {
    wait: [
      createIdleEvent(task),
      createIdleEvent(task),
      createIdleEvent(task, undefined, { hasUserMessage: true }),
    ],
    submit: [
      ...listSubmissionResults(task).map((submissionResult) =>
        createIdleEvent(task, submissionResult),
      ),
      { type: 'response-received', response: { kind: 'queued' } },
      { type: 'prompt-started', prompt: `prompt-${id}` },
      { type: 'outcome-reported', outcome: createFailed('model', 'red') },
      { type: 'outcome-reported', outcome: createInterrupted('needs-input', 'Which?') },
      { type: 'submission-cancelled' },
    ],
    shell: [createEndedEvent(task, 0, 'a\nb'), createEndedEvent(task, 1)],
    pick: [{ type: 'cards-listed', cards }],
    move: [true, true, false].map((isOurs) => ({
      type: 'moved',
      card: cards.find((one) => one.id === card),
      isOwned: isOurs,
    })),
    clear: [{ ...createEndedEvent(task), openedChatId: `chat-${id}` }],
    reopen: [{ ...createEndedEvent(task), openedChatId: `chat-${id}` }],
  }
  const breaks = ['task-failed', 'start-withheld'].map((type) => ({
    type,
    cause: { kind: 'call-failed' },
  }))
  return [...(results[kind] ?? [createEndedEvent(task)]), ...breaks].map((result) => ({
    ...result,
    task: id,
  }))
}

const listRequests = (state) => [
  ...[undefined, 'again', 'skip', 'yes', 'no'].map((how) => createResumeEvent(state, how)),
  ...['running', ...listSubmissionResults(getLastSubmission(state) ?? {})].map((submissionResult) =>
    createResumeEvent(state, undefined, { submissionResult }),
  ),
  createResumeEvent(state, undefined, { isChatDeleted: true }),
  { type: 'add', steps: compileLine('note more || /fix').steps },
  { type: 'remove', step: 3 },
  { type: 'stop', endReason: 'stopped' },
  { type: 'request-pause', cause: { kind: 'user-message' } },
  ...[true, false].map((isOfStep) => ({
    type: 'queue',
    command: { chatId: 'home', line: '/diff', belongsToStep: isOfStep, cursor: 'message' },
  })),
  { type: 'restarted', cause: { kind: 'restarted' } },
  { type: 'disabled' },
]

function pickEvent(state, [entryPoint, choice]) {
  const tasks = listPendingTasks(state)
  const pick = (among) => among[choice % among.length]
  const task = tasks[entryPoint % tasks.length]
  if (entryPoint === 0 || (!task && !isOpen(state.run))) return pick(STARTS)
  if (!task || entryPoint < 5) return pick(listRequests(state))
  if (entryPoint < 12) return pick(listTaskResults(task))
  return task.kind === 'submit' && !task.promptId
    ? { type: 'prompt-started', task: task.id, prompt: 'p' }
    : listTaskResults(task)[0]
}

function deepFreeze(value) {
  if (typeof value === 'object' && value && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze)
  return value
}

/** Calls `check` for each transition of many random event sequences. */
async function forEachTransition(check) {
  const moves = fc.array(fc.noBias(fc.tuple(fc.nat(29), fc.nat(999))), {
    minLength: 60,
    maxLength: 60,
  })
  await fc.assert(
    fc.property(moves, (history) => {
      history.reduce((state, move, i) => {
        const input = deepFreeze([
          state,
          pickEvent(state, move),
          { wallClockMs: i, monotonicMs: i * 20_000, random: `e${i}x` },
        ])
        const output = transition(...input)
        check(input, output)
        return output[0]
      }, createEmptyState())
    }),
    { seed: 9, numRuns: 150 },
  )
}

test('a transition changes nothing that it is given, and gives the same for the same', async () => {
  await forEachTransition((input, output) => expect(transition(...input)).toEqual(output))
})

test('every state, entry and summary opens whole after it was stored', async () => {
  const expectWhole = (schema, value) => {
    const stored = JSON.parse(JSON.stringify(value))
    const { data, error } = schema.safeParse(stored)
    expect(error?.issues ?? data).toEqual(stored)
  }
  await forEachTransition((_input, [state, effects]) => {
    expectWhole(stateSchema, state)
    for (const { entry, summary } of effects) {
      if (entry) expectWhole(historyEntrySchema, entry)
      if (summary) expectWhole(runSummarySchema, summary)
    }
  })
})

test('a run that is going on always waits for something, and each pause is told', async () => {
  const causes = new Set()
  await forEachTransition(([before], [state, effects]) => {
    if (!state.run) return
    const { status, id, pauseCount: pauses } = state.run
    const isNew =
      before.run?.id !== id ||
      before.run.status.kind !== 'paused' ||
      before.run.status.startMs !== status.startMs
    if (status.kind === 'running')
      expect([state.activeTaskId, ...state.cleanupTaskIds].some(Boolean)).toBe(true)
    if (status.kind !== 'paused' || !isNew) return
    causes.add(status.cause.kind)
    expect(
      effects.findLast(({ notification: news }) => news?.kind === 'paused').notification.run
        .pauseCount,
    ).toBe(pauses)
  })
  expect(causes.size).toBeGreaterThan(12)
})

test('a result for a task that is no longer there changes nothing', async () => {
  await forEachTransition(([before, event, now], [state]) => {
    const isKept = state.tasks.some((task) => task.id === event.task)
    if (event.task && !isKept && before !== state)
      expect(transition(state, event, now)).toEqual([state, []])
  })
})
