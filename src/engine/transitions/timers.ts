// Counts down the run's timeouts and retry delay, and stops the step whose deadline has passed.
import { checkBudget, getBudgetDeadline } from '../model/budget'
import { ABORT_INTERVAL_MS } from '../model/limits'
import { findStep, getNextAction } from '../model/next-action'
import { createInterrupted } from '../model/outcome'
import { getInnermostFrame, getPendingPause, isRunning, type Run } from '../model/run'
import type { Submission } from '../model/task'
import { getActiveSubmission, getActiveTask } from '../model/task-table'
import {
  createTimeout,
  findExpiredTimeout,
  getRemainingDelayMs,
  listTimeouts,
} from '../model/timeouts'
import { completeAttempt } from './attempt-outcome'
import { dropCommands, pauseRun, type TransitionContext } from './context'

const countDown = <T extends { remainingMs: number }>(timer: T, elapsedMs: number): T => ({
  ...timer,
  remainingMs: Math.max(0, timer.remainingMs - elapsedMs),
})

/** Subtracts the time since the previous event. Returns true if a timeout expired in that time. */
export function countDownTimers({ state: { run }, now }: TransitionContext): boolean {
  if (!run?.timer) return false
  const wasExpired = findExpiredTimeout(run) !== undefined
  const elapsedMs = Math.max(0, now.monotonicMs - run.timer.startMs)
  for (const owner of [...run.frames, run.attempt])
    if (owner?.timeout) owner.timeout = countDown(owner.timeout, elapsedMs)
  const frame = getInnermostFrame(run)
  if (frame.delay) frame.delay = countDown(frame.delay, elapsedMs)
  return !wasExpired && findExpiredTimeout(run) !== undefined
}

/** Gives each expired timeout its full duration again, for a resume. */
export function renewExpiredTimeouts({ frames }: Run): void {
  for (const frame of frames)
    if (frame.timeout?.remainingMs === 0) frame.timeout = createTimeout(frame.timeout.durationMs)
}

/** Starts the timeout of a `/timeout` step whenever its body starts from the beginning. */
export function startExplicitTimeout(run: Run): void {
  const frame = getInnermostFrame(run)
  const step = findStep(run, frame.stepId)
  if (step?.kind === 'timeout') frame.timeout = createTimeout(step.durationMs)
}

/** Starts the delay of a `/retry` if its next action is a further check. */
function startRetryDelay(run: Run): void {
  const frame = getInnermostFrame(run)
  const step = findStep(run, frame.stepId)
  if (step?.kind !== 'retry' || !step.delayMs || frame.iteration || !frame.last) return
  const action = getNextAction(run)
  if (action.kind !== 'iteration' || action.iteration.kind !== 'check') return
  const checkNumber = action.iteration.number
  if (frame.delay?.checkNumber !== checkNumber)
    frame.delay = { checkNumber, remainingMs: step.delayMs }
}

/** Returns true while the run waits for a retry's delay. A pause does not wait for its end. */
export function waitForRetryDelay(context: TransitionContext, run: Run): boolean {
  if (run.attempt) return false
  startRetryDelay(run)
  const frame = getInnermostFrame(run)
  if (frame.delay && findExpiredTimeout(run)) frame.delay = { ...frame.delay, remainingMs: 0 }
  if (getRemainingDelayMs(run) === 0) return false
  const cause = getPendingPause(run) ?? checkBudget(run, context.now.monotonicMs)
  if (cause) pauseRun(context, cause)
  return true
}

/** Ends a step whose deadline passed between two of its turns. Returns true if it did. */
export function endExpiredAttempt(context: TransitionContext): boolean {
  const { run, commands } = context.state
  if (!isRunning(run) || !run.attempt || run.attempt.outcome || !findExpiredTimeout(run))
    return false
  dropCommands(
    context,
    undefined,
    commands.filter(({ belongsToStep }) => belongsToStep),
  )
  completeAttempt(context, run, createInterrupted('timed-out', run.attempt.finalText))
  return true
}

/** The step's outcome follows from the task's result, so the next step never overlaps it. */
export function abortExpiredStep(context: TransitionContext): void {
  const { state, effects } = context
  const { run } = state
  const task = getActiveTask(state)
  if (!isRunning(run) || !run.attempt || !findExpiredTimeout(run)) return
  if (task?.kind === 'shell') effects.push({ kind: 'kill', task: task.id })
  else if (task?.kind === 'submit' && task.belongsToStep) abortSubmission(context, task)
}

/** Also ends a wait for a background job, which the host cannot stop. */
function abortSubmission({ now, effects }: TransitionContext, task: Submission): void {
  if (task.delay && task.delay.untilMs > now.monotonicMs)
    task.delay = { ...task.delay, untilMs: now.monotonicMs, untilEpochMs: now.wallClockMs }
  effects.push({ kind: 'abort', submission: { ...task } })
}

/** Returns the time until the next `deadline` event, or `Infinity` if none is due. */
function getTimerDelayMs({ state, now }: TransitionContext, run: Run): number {
  if (!isRunning(run) || getActiveSubmission(state)?.delay?.kind === 'provider') return Infinity
  // An abort is repeated, since the host may have missed it, or started another turn of the step.
  const expiredDelayMs = run.attempt ? ABORT_INTERVAL_MS : Infinity
  const timeoutDelaysMs = listTimeouts(run).map(({ remainingMs }) => remainingMs || expiredDelayMs)
  const retryDelayMs = getRemainingDelayMs(run)
  const budgetMs = getBudgetDeadline(run) - now.monotonicMs
  return Math.min(
    ...timeoutDelaysMs,
    retryDelayMs || Infinity,
    retryDelayMs > 0 && budgetMs > 0 ? budgetMs : Infinity,
  )
}

/** Sets or cancels the runner's one timer. `pendingDeadlineMs` is that of a timer yet to fire. */
export function scheduleTimer(context: TransitionContext, pendingDeadlineMs?: number): void {
  const { run } = context.state
  const startMs = context.now.monotonicMs
  const delayMs = run ? getTimerDelayMs(context, run) : Infinity
  const timer = delayMs < Infinity ? { startMs, deadlineMs: startMs + delayMs } : undefined
  if (run) run.timer = timer
  if (timer?.deadlineMs === pendingDeadlineMs) return
  context.effects.push(timer ? { kind: 'set-timer', delayMs } : { kind: 'cancel-timer' })
}
