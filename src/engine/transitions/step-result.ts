// Applies a submission's result to its step: an outcome, a wait, or another prompt.
import { checkBudget, getBudgetDeadline } from '../model/budget'
import type { SubmissionResult } from '../model/events'
import { PROVIDER_RETRY } from '../model/limits'
import { createInterrupted, type InterruptReason, type Outcome } from '../model/outcome'
import { createTextOutput } from '../model/output'
import { type Attempt, getPendingPause, type Run } from '../model/run'
import { hasNewWork, isForModelCommand, type Submission } from '../model/task'
import { setActiveTask } from '../model/task-table'
import { findExpiredTimeout, getJobWaitMs } from '../model/timeouts'
import {
  evaluateSubmission,
  extractOutput,
  finalizeOutcome,
  hasSuccessVerdict,
  isPendingVerdict,
  type PendingVerdict,
} from '../model/verdict'
import { completeAttempt, recordOutcome } from './attempt-outcome'
import { addCost, copyRun, dropCommands, emitNotification, type TransitionContext } from './context'
import { completeCommand } from './model-commands'

/** The step whose submission result is being applied. */
interface StepContext {
  context: TransitionContext
  run: Run
  attempt: Attempt
  submission: Submission
  submissionResult: SubmissionResult
}

/** Adds only the uncounted cost, because a submission can be observed more than once. */
export function addSubmissionCost(
  run: Run,
  submission: Submission,
  submissionResult: SubmissionResult,
): void {
  if (!('costUsd' in submissionResult)) return
  addCost(run, Math.max(0, submissionResult.costUsd - submission.costUsd))
  submission.costUsd = Math.max(submissionResult.costUsd, submission.costUsd)
  if (submissionResult.costUsd === 0 && !submissionResult.interruptReason)
    run.budget = { ...run.budget, isCostUnknown: true }
}

function endStep({ context, run, submission }: StepContext, outcome: Outcome): void {
  run.lastSubmissionId = submission.id
  completeAttempt(context, run, outcome)
}

/** Ends an unsuccessful step, and drops the queued model commands. */
function abortStep(stepContext: StepContext, outcome: Outcome): void {
  const { context, submission } = stepContext
  if (isForModelCommand(submission)) context.state.commands = context.state.commands.slice(1)
  dropCommands(context, outcome.kind === 'interrupted' ? outcome.cause : undefined)
  endStep(stepContext, outcome)
}

/** Keeps the submission as the current task, with a delay that ends at `untilMs`. */
function delaySubmission(
  { context, attempt, submission }: StepContext,
  kind: 'provider' | 'job',
  untilMs: number,
): void {
  const { wallClockMs, monotonicMs } = context.now
  const hadUserTurn = attempt.hasUserTurn === true
  submission.delay = {
    kind,
    untilMs,
    untilEpochMs: wallClockMs + untilMs - monotonicMs,
    hadUserTurn,
  }
  setActiveTask(context.state, submission)
}

function scheduleContinuation({
  context,
  run,
  attempt,
  submission,
  submissionResult,
}: StepContext): void {
  if (isForModelCommand(submission)) completeCommand(context, submission, submissionResult)
  submission.delay = undefined
  run.lastSubmissionId = submission.id
  if (submission.purpose === 'question') attempt.wasVerdictRequested = false
  else attempt.shouldContinue = true
}

/** Resets `consecutiveErrors` if the last attempt produced output for `recoveryThresholdMs`. */
function getProviderRetryState({
  context,
  attempt,
  submission,
  submissionResult,
}: StepContext): NonNullable<Attempt['providerRetry']> {
  const { monotonicMs } = context.now
  const hasRecovered =
    submissionResult.kind === 'turn' &&
    submissionResult.hasOutput &&
    monotonicMs - submission.startMs > PROVIDER_RETRY.recoveryThresholdMs
  const retryState = attempt.providerRetry ?? {
    startMs: monotonicMs,
    consecutiveErrors: 0,
    attemptCount: 0,
  }
  return hasRecovered ? { ...retryState, startMs: monotonicMs, consecutiveErrors: 0 } : retryState
}

/** Returns the monotonic time at which the provider's usage limit resets, if that is still ahead. */
function getLimitResetTime({ context, submissionResult }: StepContext): number | undefined {
  const { wallClockMs, monotonicMs } = context.now
  const { limitResetEpochMs = 0 } = submissionResult.kind === 'turn' ? submissionResult : {}
  return limitResetEpochMs > wallClockMs ? monotonicMs + limitResetEpochMs - wallClockMs : undefined
}

/** A wait for a known reset time replaces the delay, and the retry timeout starts at that time. */
function startBackoff(stepContext: StepContext, { text }: PendingVerdict): void {
  const { context, run, attempt } = stepContext
  const { monotonicMs } = context.now
  const resetMs = getLimitResetTime(stepContext)
  const retryState = getProviderRetryState(stepContext)
  const { consecutiveErrors, attemptCount } = retryState
  const startMs = resetMs ?? retryState.startMs
  const deadlineMs =
    startMs +
    (run.options.unattended
      ? PROVIDER_RETRY.unattendedRetryTimeoutMs
      : PROVIDER_RETRY.retryTimeoutMs)
  if (monotonicMs >= deadlineMs || attemptCount >= PROVIDER_RETRY.maxAttempts)
    return abortStep(stepContext, createInterrupted('provider-down', text))
  attempt.providerRetry = {
    startMs,
    consecutiveErrors: consecutiveErrors + 1,
    attemptCount: attemptCount + 1,
  }
  attempt.finalText = text
  const delayMs = Math.min(
    PROVIDER_RETRY.initialDelayMs * 2 ** consecutiveErrors,
    PROVIDER_RETRY.maxDelayMs,
  )
  delaySubmission(
    stepContext,
    'provider',
    Math.min(resetMs ?? monotonicMs + delayMs, deadlineMs, getBudgetDeadline(run)),
  )
  if (attemptCount === 0) emitNotification(context, { kind: 'provider-down', run: copyRun(run) })
}

/** A user turn during the delay ends the wait, because the user may be doing the step. */
function getWaitAbortReason(
  { context, run, attempt, submission }: StepContext,
  { text }: PendingVerdict,
): InterruptReason | undefined {
  const hasUserIntervened = submission.delay?.hadUserTurn === false && attempt.hasUserTurn
  const interventionReason: InterruptReason = {
    kind: submission.delay ? 'wait-ended' : 'provider-down',
    text,
  }
  return (
    checkBudget(run, context.now.monotonicMs) ??
    (getPendingPause(run) || hasUserIntervened ? interventionReason : undefined)
  )
}

function waitForProvider(stepContext: StepContext, pendingVerdict: PendingVerdict): void {
  const { context, submission } = stepContext
  const cause = getWaitAbortReason(stepContext, pendingVerdict)
  if (cause) abortStep(stepContext, { kind: 'interrupted', cause })
  else if (submission.delay?.kind !== 'provider') startBackoff(stepContext, pendingVerdict)
  else if (context.now.monotonicMs < submission.delay.untilMs)
    setActiveTask(context.state, submission)
  else scheduleContinuation(stepContext)
}

/**
 * After a success line the model waits for no job, though a later report needs a new verdict.
 */
function isVerdictRequired(stepContext: StepContext): boolean {
  const { run, attempt, submissionResult, submission } = stepContext
  const hadSucceeded =
    'replies' in submissionResult && hasSuccessVerdict(submissionResult.replies.flat(), submission)
  return (
    Boolean(getPendingPause(run) ?? attempt.wasVerdictRequested) ||
    hasMoreCommands(stepContext) ||
    hadSucceeded
  )
}

/**
 * Waits for a job or monitor that the step started. Returns false if there is none to wait for.
 */
function waitForJob(stepContext: StepContext): boolean {
  const { context, run, submission } = stepContext
  const { monotonicMs } = context.now
  const untilMs =
    submission.delay?.kind === 'job' ? submission.delay.untilMs : monotonicMs + getJobWaitMs(run)
  const hasBackgroundWork = hasNewWork(run.chatContext.work, submission.preexistingWork)
  if (!hasBackgroundWork || monotonicMs >= untilMs || isVerdictRequired(stepContext)) return false
  if (submission.delay?.kind === 'job') setActiveTask(context.state, submission)
  else delaySubmission(stepContext, 'job', untilMs)
  return true
}

/** Handles a success or missing verdict. The step stays open while it has queued commands. */
function handlePendingStep(stepContext: StepContext, evaluation: Outcome | PendingVerdict): void {
  const { context, run, attempt, submission, submissionResult } = stepContext
  if (isForModelCommand(submission)) completeCommand(context, submission, submissionResult)
  if (isPendingVerdict(evaluation)) attempt.finalText = evaluation.text
  const hasCommands = context.state.commands.some(({ belongsToStep }) => belongsToStep)
  if (evaluation.kind === 'succeeded' && !hasCommands) endStep(stepContext, evaluation)
  else run.lastSubmissionId = submission.id
}

function hasMoreCommands({ context, submission }: StepContext): boolean {
  const currentCount = isForModelCommand(submission) ? 1 : 0
  return context.state.commands.slice(currentCount).some(({ belongsToStep }) => belongsToStep)
}

/**
 * For a step that a resume is to run again. If a background report has given a success since, the
 * step stands. Otherwise its attempt is cleared. Returns true in that case.
 */
function clearAttemptUnlessSucceeded(
  { context, run, attempt, submissionResult }: StepContext,
  evaluation: Outcome | PendingVerdict,
): boolean {
  attempt.outcome = undefined
  attempt.isDurationUnknown = true
  if (evaluation.kind === 'succeeded') return false
  if (evaluation.kind === 'failed') recordOutcome(context, run, attempt, evaluation)
  // An interrupted turn is reported before its background work has ended.
  if ('replies' in submissionResult && submissionResult.interruptReason)
    context.idleChat = undefined
  run.attempt = undefined
  return true
}

export function applyStepResult(stepContext: StepContext): void {
  const { run, attempt, submission, submissionResult } = stepContext
  const result = evaluateSubmission(attempt, submission, submissionResult)
  // After its deadline, a step gets no further prompt or wait.
  const evaluation = findExpiredTimeout(run) ? finalizeOutcome(result) : result
  if (attempt.outcome && clearAttemptUnlessSucceeded(stepContext, evaluation)) return
  storeReply(stepContext, evaluation)
  applyEvaluation(stepContext, evaluation)
}

function storeReply(
  { attempt, submission, submissionResult }: StepContext,
  { kind }: Outcome | PendingVerdict,
): void {
  if (kind === 'unevaluated-answer' && submissionResult.kind === 'answer') {
    const { text, isTruncated } = submissionResult.response
    attempt.answer = createTextOutput(text, isTruncated)
    attempt.reply = text
  } else if ('replies' in submissionResult)
    attempt.reply = extractOutput(submissionResult, submission, attempt.reply)
}

function applyEvaluation(stepContext: StepContext, evaluation: Outcome | PendingVerdict): void {
  const { run, attempt } = stepContext
  if (evaluation.kind === 'provider-down') waitForProvider(stepContext, evaluation)
  else if (evaluation.kind === 'instructions-lost' && !getPendingPause(run))
    scheduleContinuation(stepContext)
  else if (evaluation.kind === 'failed' || evaluation.kind === 'interrupted')
    abortStep(stepContext, evaluation)
  else if (evaluation.kind === 'succeeded' || attempt.answer || !waitForJob(stepContext))
    handlePendingStep(stepContext, evaluation)
}
