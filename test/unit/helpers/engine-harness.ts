// A harness that drives the engine without a runner, and factories for its events.
import { createFailed } from '../../../src/engine/model/outcome'
import { createTextOutput } from '../../../src/engine/model/output'
import { createEmptyState } from '../../../src/engine/model/state'
import { NO_BACKGROUND_WORK } from '../../../src/engine/model/task'
import { findTask, getActiveTask, getLastSubmission } from '../../../src/engine/model/task-table'
import { transition } from '../../../src/engine/transition'
import { compileLine } from './compile'

const route = { modelId: 'small', providerConnectionId: 'c1' }
const createChatContext = (chat) => ({
  chatId: chat,
  cursor: 'message',
  work: NO_BACKGROUND_WORK,
  setup: { projectId: 'shop', permissionMode: 'default', route },
})

export const createStartEvent = (text, overrides = {}) => ({
  type: 'start',
  plan: compileLine(text),
  lastRunNumber: 0,
  chatContext: createChatContext('home'),
  requestCursor: { messageId: 'message' },
  ...overrides,
})

export const createIdleEvent = ({ id, chatId: chat }, submissionResult?, overrides = {}) => ({
  type: 'idle-observed',
  task: id,
  observation: {
    chatContext: createChatContext(chat),
    submissionResult,
    hasUserMessage: false,
    hasUserTurn: false,
    otherCostUsd: 0,
    ...overrides,
  },
})

export const createTurnResult = (lastWords, overrides = {}) => ({
  kind: 'turn',
  hasRun: true,
  hasOutput: true,
  lostInstructions: false,
  costUsd: 0.25,
  finalText: lastWords,
  replies: [[lastWords]],
  ...overrides,
})

export const createResumeEvent = ({ run }, how?, look = {}) => ({
  type: 'resume',
  action: how,
  observedRun: { run: run?.id, pauses: run?.pauseCount },
  observation: {
    hasUserTurn: false,
    isChatDeleted: false,
    requestCursor: { messageId: 'message' },
    homeCursor: 'message',
    ...look,
  },
})

export const createEndedEvent = ({ id }, exitCode = 0, output = '') => ({
  type: 'ended',
  task: id,
  outcome: exitCode
    ? createFailed('exit', '', exitCode)
    : { kind: 'succeeded', output: createTextOutput(output) },
})

export class EngineHarness {
  state = createEmptyState()
  effects = []
  #eventCount = 0

  constructor(text?, overrides?) {
    if (text) this.dispatch(createStartEvent(text, overrides)).settleWaits()
  }

  dispatch(event) {
    const sequence = ++this.#eventCount
    ;[this.state, this.effects] = transition(this.state, event, {
      wallClockMs: sequence,
      monotonicMs: sequence * 1_000,
      random: `e${sequence}x`,
    })
    return this
  }

  /** Dispatches idle observations until the current task is no longer a wait. */
  settleWaits() {
    while (this.activeTask?.kind === 'wait') this.dispatch(createIdleEvent(this.activeTask))
    return this
  }

  get activeTask() {
    return getActiveTask(this.state)
  }

  get lastSubmission() {
    return getLastSubmission(this.state)
  }

  get cleanupTasks() {
    return this.state.cleanupTaskIds.map((taskId) => findTask(this.state, taskId))
  }

  get detachedTasks() {
    return this.state.detachedTasks.map(({ taskId, owner: of }) => ({
      task: findTask(this.state, taskId),
      of,
    }))
  }

  get reply() {
    return this.effects.find(({ kind }) => kind === 'reply')?.reply
  }
}

export const STOP = { type: 'stop', endReason: 'stopped' }
export const USER_MESSAGE = { type: 'request-pause', cause: { kind: 'user-message' } }
export const DISABLED = { type: 'disabled' }
export const RESTARTED = { type: 'restarted', cause: { kind: 'restarted' } }

export const createHookEvent = ({ id }, prompt = 'prompt') => ({
  type: 'prompt-started',
  task: id,
  prompt,
})
const createResponseEvent = ({ id }, kind) => ({
  type: 'response-received',
  task: id,
  response: { kind, messageId: 'reply' },
})
export const createTaskErrorEvent = ({ id }) => ({
  type: 'task-failed',
  task: id,
  cause: { kind: 'call-failed' },
})
export const createQueueEvent = (isOfStep) => ({
  type: 'queue',
  command: { chatId: 'home', line: '/diff', belongsToStep: isOfStep, cursor: 'message' },
})
export const createSuccessResult = ({ code }) => createTurnResult(`Chain step succeeded: ${code}`)
export const FAILED_TURN = createTurnResult('Chain step failed: red')

export const getEffectKinds = ({ effects }) => effects.map(({ kind }) => kind)
const getHistoryEntries = ({ effects }) => effects.flatMap(({ entry }) => entry ?? [])
export const getOutcomeKinds = (engine) =>
  getHistoryEntries(engine).map(({ outcome }) => outcome.cause?.kind ?? outcome.kind)
export const resumeRun = (engine, how?, look?) =>
  engine.dispatch(createResumeEvent(engine.state, how, look))

/** Starts a three-step chain, submits step 1, and dispatches `events` for that submission. */
export function startSubmission(...events) {
  const engine = new EngineHarness('build && /test && /deploy')
  const send = engine.activeTask
  for (const event of events) engine.dispatch(typeof event === 'function' ? event(send) : event)
  return { engine, send }
}

/** Like `startSubmission`, then ends the turn. Returns the engine and its next task. */
export function finishFirstTurn(submissionResult, ...events) {
  const { engine, send } = startSubmission(createHookEvent, ...events)
  engine.dispatch(createIdleEvent(send, submissionResult(send)))
  return { engine, send: engine.activeTask }
}

export const createQueuedResponse = (submission) => createResponseEvent(submission, 'queued')
export const createMessageResponse = (submission) => createResponseEvent(submission, 'message')
