// Interrupts a run that can no longer be tracked: on restart, on disable, or when calls fail.
import type { InterruptReason } from '../model/outcome'
import { findCardFrame, isRunning, type Run } from '../model/run'
import type { DetachedTask } from '../model/state'
import { isCancellable, type Task } from '../model/task'
import {
  findSubmission,
  getActiveSubmission,
  getActiveTask,
  getLastSubmission,
} from '../model/task-table'
import { completeAttempt } from './attempt-outcome'
import { dropCommands, pauseRun, recordAttempt, type TransitionContext } from './context'
import { completeInterruptedSkip } from './skip-card'

export function detachTask(
  { state }: TransitionContext,
  task: Task,
  owner?: DetachedTask['owner'],
): void {
  const isUnstarted =
    task.kind === 'submit' && (isCancellable(task) || task.response.kind === 'queued')
  if (isUnstarted) task.isCancelled = true
  state.detachedTasks = [
    ...state.detachedTasks.filter(({ taskId }) => taskId !== task.id),
    { taskId: task.id, owner },
  ]
}

/** A later move must not take the effect of an abandoned move to `blocked` for an external change. */
function recordAbandonedMove(run: Run, task: Task | undefined): void {
  const frame = findCardFrame(run)
  if (frame?.card && task?.kind === 'move' && task.to === 'blocked')
    frame.card = { ...frame.card, mayBeBlocked: true }
}

function suspendRun(
  context: TransitionContext,
  run: Run,
  task: Task | undefined,
  cause: InterruptReason,
): void {
  completeInterruptedSkip(context, run)
  recordAbandonedMove(run, task)
  const { attempt } = run
  const submission =
    task?.kind === 'submit' && task.belongsToStep ? task : getLastSubmission(context.state)
  if (attempt && !attempt.outcome && !submission)
    return completeAttempt(context, run, { kind: 'interrupted', cause })
  if (attempt && submission) {
    attempt.isDurationUnknown = true
    submission.delay = undefined
    if (cause.kind === 'disabled') submission.wasUnobserved = true
    run.lastSubmissionId = submission.id
  }
  pauseRun(context, cause)
}

/** Pauses immediately. A later resume or stop determines the outcome of a submitted step. */
export function interruptRun(context: TransitionContext, cause: InterruptReason): void {
  const { state } = context
  const { run } = state
  const task = getActiveTask(state)
  dropCommands(context, cause)
  state.activeTaskId = undefined
  if (task?.kind === 'shell') context.effects.push({ kind: 'kill', task: task.id })
  if (task?.kind === 'submit' && isCancellable(task) && task.response.kind !== 'message')
    detachTask(context, task)
  if (isRunning(run)) suspendRun(context, run, task, cause)
}

/** Shifts the run's start times forward, so that process downtime counts toward no duration. */
export function excludeDowntime({ now, state }: TransitionContext, run: Run): void {
  const headers = [...run.frames, ...(run.attempt ? [run.attempt] : [])]
  const times = [
    ...headers.map(({ startMs }) => startMs),
    run.budget.startMs,
    run.resumedMs ?? -Infinity,
  ]
  const downtimeMs =
    now.monotonicMs - Math.max(...times, getActiveSubmission(state)?.startMs ?? -Infinity)
  for (const item of headers) item.startMs += downtimeMs
  run.budget = { ...run.budget, startMs: run.budget.startMs + downtimeMs }
  run.resumedMs = undefined
  if (run.attempt) run.attempt.isDurationUnknown = true
}

function markResultsLost({ state }: TransitionContext): void {
  const attempt = state.run?.attempt
  // The command may have finished, or may even have outlived the host.
  if (attempt && getActiveTask(state)?.kind === 'shell') attempt.isUntraceable = true
  for (const task of state.tasks)
    if (task.kind === 'submit' && task.response.kind === 'none')
      task.response = { kind: 'lost', reason: '' }
}

/** Recovers tasks after their process exited. Cleanup tasks are idempotent and run again. */
export function recoverAfterRestart(context: TransitionContext, cause: InterruptReason): void {
  const { state } = context
  markResultsLost(context)
  for (const detachedTask of state.detachedTasks) {
    const { taskId, owner } = detachedTask
    if (!owner) continue
    const attempt = { ...owner.attempt, isDurationUnknown: true }
    detachedTask.owner = { ...owner, attempt }
    if (!findSubmission(state, taskId))
      recordAttempt(context, owner.runNumber, attempt, { kind: 'interrupted', cause }, attempt.text)
  }
  state.detachedTasks = state.detachedTasks.filter(({ taskId }) => findSubmission(state, taskId))
  for (const task of state.tasks)
    if (state.cleanupTaskIds.includes(task.id)) context.effects.push({ kind: 'execute', task })
  if (isRunning(state.run)) excludeDowntime(context, state.run)
  interruptRun(context, cause)
}
