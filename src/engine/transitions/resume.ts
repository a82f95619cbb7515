// Resumes a run. A resume applies to one pause, and never repeats a succeeded or running step.
import { renewBudget } from '../model/budget'
import type { ReplyCode, ResumeAction, ResumeEvent, ResumeObservation } from '../model/events'
import { applyFailurePolicy } from '../model/failure-policy'
import { expandStep, formatStepLabel, getNextStep } from '../model/next-action'
import { createFailed, type InterruptReason, type Outcome } from '../model/outcome'
import {
  findCardFrame,
  type Frame,
  getInnermostFrame,
  getPendingPause,
  getUnhandledFailure,
  isOpen,
  type PausedStatus,
  type Run,
} from '../model/run'
import { hasLostQueueRace } from '../model/task'
import { getActiveSubmission, getLastSubmission, setActiveTask } from '../model/task-table'
import { resolveVariables } from '../model/variables'
import { extractOutput } from '../model/verdict'
import { buildChatTitle } from './advance'
import { completeAttempt, recordOutcome } from './attempt-outcome'
import {
  createTaskId,
  emitReply,
  recordAttempt,
  startTask,
  type TransitionContext,
} from './context'
import { allocateAttempt, applyStepOutcome } from './frames'
import { skipFailedItems } from './loop-restart'
import {
  checkChoiceRequired,
  evaluateSuspendedStep,
  type ResumeEvaluation,
  shouldReattach,
  validateResume,
} from './resume-validation'
import { isCardSkip, skipCard } from './skip-card'
import { addSubmissionCost } from './step-result'
import { renewExpiredTimeouts } from './timers'

function resetBoardState(frame: Frame): void {
  if (frame.card) frame.card = { ...frame.card, contentSnapshot: undefined, isSkipped: false }
  if (frame.loop?.kind === 'cards') frame.loop = { ...frame.loop, consecutiveBlocked: 0 }
}

/**
 * Sets the run to `running`, and stores what the user acknowledged and approved by resuming.
 */
function clearPause(
  context: TransitionContext,
  run: Run,
  pause: PausedStatus,
  { requestCursor, homeCursor }: ResumeObservation,
): void {
  const { cause } = pause
  run.status = { kind: 'running' }
  run.resumedMs = context.now.monotonicMs
  if (run.attempt) run.attempt.providerRetry = run.attempt.shouldContinue = undefined
  run.acknowledged = requestCursor
  run.homeCursor = homeCursor
  run.chatContext = {
    ...run.chatContext,
    cursor: requestCursor.promptId ?? requestCursor.messageId,
  }
  renewBudget(run, pause, context.now.monotonicMs)
  if (cause.kind === 'awaiting-confirmation')
    context.effects.push({ kind: 'approve', keys: cause.approvals })
  if (cause.kind === 'plan-mode')
    run.allowedStepIds = [...run.allowedStepIds, getNextStep(run)?.id ?? 0]
  run.frames.forEach(resetBoardState)
  renewExpiredTimeouts(run)
}

function skipStep(context: TransitionContext, run: Run, cause: InterruptReason): void {
  const step = getNextStep(run)
  if (!step) return
  const frame = findCardFrame(run)
  if (frame?.card) frame.card = { ...frame.card, hasSkippedStep: true }
  const label = formatStepLabel(expandStep(step, resolveVariables(run)))
  getInnermostFrame(run).skippedStep ??= { step: label, cause, isSkipped: true }
  recordAttempt(context, run.number, allocateAttempt(context, run, step.id), { kind: 'skipped' })
  applyStepOutcome(run, step, { kind: 'skipped' })
}

/** Polls the suspended submission again. Even a success is final only once the chat is idle. */
function reattachSubmission(context: TransitionContext, run: Run, replyCode: ReplyCode): void {
  const { state } = context
  const { attempt } = run
  const suspendedSubmission = getLastSubmission(state)
  if (!suspendedSubmission || !attempt) return
  state.detachedTasks = state.detachedTasks.filter(
    ({ taskId }) => taskId !== suspendedSubmission.id,
  )
  suspendedSubmission.isCancelled = hasLostQueueRace(suspendedSubmission)
  setActiveTask(state, suspendedSubmission)
  attempt.isDurationUnknown = true
  attempt.outcome = run.lastSubmissionId = undefined
  emitReply(context, replyCode)
}

const hasNoVerdict = (outcome: Outcome): boolean =>
  outcome.kind === 'interrupted' && outcome.cause.kind === 'no-verdict'

/** Includes a failure by policy, except for a missing verdict that the model was never asked for. */
const isFailure = (run: Run, outcome: Outcome): boolean =>
  applyFailurePolicy(run, outcome).kind === 'failed' &&
  (!hasNoVerdict(outcome) || run.attempt?.wasVerdictRequested === true)

/** Returns true if `evaluation` determined how the run continues. */
function applyEvaluation(
  context: TransitionContext,
  run: Run,
  evaluation: ResumeEvaluation,
  action: ResumeAction | undefined,
): boolean {
  const { attempt } = run
  if (!attempt || !evaluation) return false
  if (evaluation === 'unfinished' || evaluation.kind === 'succeeded') {
    reattachSubmission(
      context,
      run,
      evaluation === 'unfinished' ? 'still-running' : 'already-succeeded',
    )
    return true
  }
  if (attempt.outcome) return recheckSubmission(context, run, evaluation, action)
  // A skip does not apply to a failure that the user has not seen.
  const isUnseenFailure = action === 'skip' && isFailure(run, evaluation)
  if (isUnseenFailure) {
    emitReply(context, 'already-failed')
    completeAttempt(context, run, evaluation)
  } else recordOutcome(context, run, attempt, evaluation)
  return isUnseenFailure || recheckSubmission(context, run, evaluation, action)
}

/** Applies the cost and the reply of a submission that ended during the pause. */
function applySuspendedResult(
  { state }: TransitionContext,
  run: Run,
  { submissionResult }: ResumeObservation,
): void {
  const submission = getLastSubmission(state)
  if (!submission || typeof submissionResult !== 'object') return
  addSubmissionCost(run, submission, submissionResult)
  if (run.attempt && 'replies' in submissionResult)
    run.attempt.reply = extractOutput(submissionResult, submission, run.attempt.reply)
}

function continueAfterPause(
  context: TransitionContext,
  run: Run,
  pause: PausedStatus,
  { action, observation, reason = '' }: ResumeEvent,
  evaluation: ResumeEvaluation,
): void {
  applySuspendedResult(context, run, observation)
  if (action === 'yes' || action === 'no')
    return completeAttempt(
      context,
      run,
      action === 'yes' ? { kind: 'succeeded' } : createFailed('no', reason),
    )
  if (isCardSkip(run, action)) skipCard(context, run, pause, evaluation)
  else if (!applyEvaluation(context, run, evaluation, action))
    clearAttempt(context, run, pause, action)
}

/**
 * A step without a verdict may have a report on its way. So the wait before it runs again observes
 * its last submission, while the attempt keeps its outcome. Returns false for any other step.
 */
function recheckSubmission(
  { state }: TransitionContext,
  run: Run,
  outcome: Outcome,
  action: ResumeAction | undefined,
): boolean {
  const submission = getLastSubmission(state)
  if (!hasNoVerdict(outcome) || action === 'skip' || !submission || state.activeTaskId) return false
  // A prompt that was never submitted gets no response, so it cannot be observed.
  if (submission.response.kind === 'none') return false
  state.detachedTasks = state.detachedTasks.filter(({ taskId }) => taskId !== submission.id)
  submission.delay = undefined
  setActiveTask(state, submission)
  run.lastSubmissionId = undefined
  return true
}

/** Clears the attempt, so that the same step runs again or, on `skip`, the next one runs. */
function clearAttempt(
  context: TransitionContext,
  run: Run,
  pause: PausedStatus,
  action: ResumeAction | undefined,
): void {
  if (run.attempt && !run.attempt.outcome)
    recordOutcome(context, run, run.attempt, { kind: 'interrupted', cause: pause.cause })
  const failure = getUnhandledFailure(run)?.failure
  const skipTarget = run.attempt?.skipTarget
  run.attempt = run.lastSubmissionId = undefined
  if (action === 'skip') skipStep(context, run, failure ? { kind: 'failed', failure } : pause.cause)
  if (action === 'skip' && skipTarget) skipFailedItems(context, run, skipTarget)
}

/** Cancels a pending pause that the user caused. */
function cancelPendingPause(
  context: TransitionContext,
  run: Run,
  { action, observation }: ResumeEvent,
): void {
  if (action)
    return emitReply(context, action === 'yes' || action === 'no' ? 'no-question' : 'not-paused')
  const kind = getPendingPause(run)?.kind
  if (kind === 'user-message' || kind === 'pause-requested') run.status = { kind: 'running' }
  run.acknowledged = {
    ...run.acknowledged,
    acknowledgedMessageId: observation.requestCursor.messageId,
  }
  run.homeCursor = observation.homeCursor
  retryImmediately(context)
}

function retryImmediately(context: TransitionContext): void {
  const task = getActiveSubmission(context.state)
  if (task?.delay?.kind !== 'provider') return
  task.delay = {
    ...task.delay,
    untilMs: context.now.monotonicMs,
    untilEpochMs: context.now.wallClockMs,
  }
  emitReply(context, 'retrying-now')
}

export function reopenChat(context: TransitionContext, run: Run, chatId: string): void {
  const { setup } = run.chatContext
  if (
    run.status.kind !== 'running' ||
    run.chatContext.chatId !== chatId ||
    context.state.activeTaskId
  )
    return
  startTask(context, {
    id: createTaskId(context),
    kind: 'reopen',
    chatId,
    text: buildChatTitle(run, (getNextStep(run)?.id ?? 0) - 1),
    setup,
  })
}

export function resumeRun(context: TransitionContext, event: ResumeEvent): void {
  const { run } = context.state
  if (!isOpen(run)) return emitReply(context, 'no-chain')
  const { status, chatContext } = run
  if (status.kind !== 'paused') return cancelPendingPause(context, run, event)
  const evaluation = evaluateSuspendedStep(context.state, run, event)
  const needsTask =
    shouldReattach(evaluation) || event.observation.isChatDeleted || isCardSkip(run, event.action)
  const rejection =
    validateResume(context, run, status, event) ?? checkChoiceRequired(run, event, evaluation)
  if (rejection) return emitReply(context, rejection)
  if (context.state.activeTaskId && needsTask) return emitReply(context, 'busy')
  clearPause(context, run, status, event.observation)
  continueAfterPause(context, run, status, event, evaluation)
  if (event.observation.isChatDeleted) reopenChat(context, run, chatContext.chatId)
}
