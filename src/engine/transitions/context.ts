// The working state of one transition. It mutates a copy, so the input state is unchanged.
import type { Effect, ReplyCode, RunNotification, StartEvent, TransitionEnv } from '../model/events'
import { createHistoryEntry } from '../model/history'
import type { InterruptReason, Outcome } from '../model/outcome'
import { type AttemptHeader, isRunning, type Run } from '../model/run'
import type { ModelCommand, State } from '../model/state'
import type { ChatContext, Task } from '../model/task'
import {
  getActiveSubmission,
  getLastSubmission,
  setActiveTask,
  storeTask,
} from '../model/task-table'

export interface TransitionContext {
  readonly state: State
  readonly now: TransitionEnv
  readonly effects: Effect[]
  /** The chat that this event observed idle. */
  idleChat?: ChatContext
  /** True if this event verified that the run still owns the active card. */
  isCardVerified?: boolean
  typed?: StartEvent['inlineTurn']
}

/** Copies the objects that a transition mutates. Deeper values are replaced, never mutated. */
export function copyRun(run: Run): Run {
  const [rootFrame, ...innerFrames] = run.frames
  return {
    ...run,
    frames: [{ ...rootFrame }, ...innerFrames.map((frame) => ({ ...frame }))],
    attempt: run.attempt && { ...run.attempt },
  }
}

export function createTransitionContext(state: State, now: TransitionEnv): TransitionContext {
  const copy: State = {
    ...state,
    run: state.run && copyRun(state.run),
    tasks: state.tasks.map((task) => ({ ...task })),
    detachedTasks: state.detachedTasks.map((one) => ({ ...one })),
  }
  return { state: copy, now, effects: [] }
}

/** The id is unpredictable to the author of a step's data, so prompts use it as a delimiter. */
export const createTaskId = ({ now, effects }: TransitionContext): string =>
  `${now.random}${effects.length}`

export function emitNotification(
  { effects }: TransitionContext,
  notification: RunNotification,
): void {
  effects.push({ kind: 'notify', notification })
}

export function emitReply({ effects }: TransitionContext, kind: ReplyCode): void {
  effects.push({ kind: 'reply', reply: kind })
}

export function startTask(context: TransitionContext, task: Task): void {
  setActiveTask(context.state, task)
  context.effects.push({ kind: 'execute', task })
}

export function addCleanupTask(context: TransitionContext, cleanupTask: Task): void {
  context.state.cleanupTaskIds = [
    ...context.state.cleanupTaskIds,
    storeTask(context.state, cleanupTask),
  ]
  context.effects.push({ kind: 'execute', task: cleanupTask })
}

export function recordAttempt(
  { effects, now }: TransitionContext,
  runNumber: number,
  header: AttemptHeader & { isDurationUnknown?: boolean },
  outcome: Outcome,
  text?: string,
): void {
  const durationMs =
    outcome.kind === 'skipped' || header.isDurationUnknown
      ? undefined
      : Math.max(0, Math.round(now.monotonicMs - header.startMs))
  effects.push({
    kind: 'record',
    runNumber,
    entry: createHistoryEntry(header, outcome, durationMs, text),
  })
}

/** Requests a pause before the next step. An earlier pending reason takes priority. */
export function requestPause({ state: { run } }: TransitionContext, cause: InterruptReason): void {
  if (run?.status.kind === 'running')
    run.status = { kind: 'running', pendingPause: run.status.pendingPause ?? cause }
}

export function pauseRun(context: TransitionContext, cause: InterruptReason): void {
  const { run } = context.state
  if (!isRunning(run)) return
  run.status = { kind: 'paused', cause, startMs: context.now.monotonicMs, isUnannounced: true }
  run.pauseCount++
  emitNotification(context, { kind: 'paused', run: copyRun(run) })
}

export function markPauseAnnounced({ state: { run } }: TransitionContext, startMs: number): void {
  if (run?.status.kind === 'paused' && run.status.startMs === startMs)
    run.status = { ...run.status, isUnannounced: undefined }
}

export function addCost(run: Run, costUsd: number): void {
  for (const header of [...run.frames, run.attempt]) if (header) header.costUsd += costUsd
}

/** Prevents a step from succeeding if its commands were dropped, regardless of its verdict. */
export function markCommandsDropped(
  { state }: TransitionContext,
  dropped: readonly ModelCommand[],
): void {
  const activeSubmission = getActiveSubmission(state)
  const isReportInProgress = activeSubmission?.purpose === 'report'
  if (
    !dropped.some(
      (candidate) => candidate.belongsToStep && !(isReportInProgress && candidate.result),
    )
  )
    return
  for (const submission of [activeSubmission, getLastSubmission(state)])
    if (submission?.belongsToStep) submission.hasDroppedCommands = true
}

export function dropCommands(
  context: TransitionContext,
  cause?: InterruptReason,
  dropped = context.state.commands,
): void {
  const { state } = context
  if (dropped.length > 0) emitNotification(context, { kind: 'dropped', commands: dropped, cause })
  markCommandsDropped(context, dropped)
  state.commands = state.commands.filter((candidate) => !dropped.includes(candidate))
}
