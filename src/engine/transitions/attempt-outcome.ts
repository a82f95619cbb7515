// Ends an attempt at a step, and decides whether the run continues, pauses or ends.
import { MAX_REASON_LENGTH } from '../../language/syntax/limits'
import type { Step } from '../../language/syntax/steps'
import { truncateLine, truncateMiddle } from '../../shared/text'
import { applyFailurePolicy } from '../model/failure-policy'
import { MAX_FAILED_REPLY_LENGTH } from '../model/limits'
import { findStep, getFrameNextAction, isPipedToNext } from '../model/next-action'
import type { Failure, Outcome } from '../model/outcome'
import {
  type Attempt,
  findCardFrame,
  type Frame,
  getInnermostFrame,
  getUnhandledFailure,
  type Run,
} from '../model/run'
import { isFrameTimedOut } from '../model/timeouts'
import { createBlockingMove } from './card-moves'
import { pauseRun, recordAttempt, startTask, type TransitionContext } from './context'
import {
  abandonCard,
  applyStepOutcome,
  closeFrame,
  endRun,
  getFrameOutcome,
  popFrame,
} from './frames'

/** A `--keep-going` loop also continues after its last item: it then fails as a whole. */
function continuesAfterFailure(run: Run, frame: Frame): boolean {
  if (getFrameNextAction(run, frame).kind !== 'close') return true
  if (!frame.last?.iteration) return false
  const step = findStep(run, frame.stepId)
  return step?.kind === 'each' && step.keepGoing === true && !isFrameTimedOut(run, frame)
}

/**
 * Propagates `failure` outward. Returns undefined if a later step handles it. Otherwise returns
 * the number of frames to keep open during the pause: all of them, except that an exhausted
 * retry is closed so that a resume restarts it.
 */
export function getPauseDepth(run: Run, stepId: number, failure: Failure): number | undefined {
  let depth = run.frames.length
  let isDeferrable = failure.loopStepId !== undefined
  let inner: Pick<Frame, 'stepId' | 'iteration'> = { stepId }
  for (const [index, frame] of [...run.frames.entries()].toReversed()) {
    const last = {
      stepId: inner.stepId,
      iteration: inner.iteration,
      failure,
      nextInput: {},
      isPassThrough: false,
    }
    isDeferrable &&= !inner.iteration
    if (isDeferrable && isPipedToNext(run, frame, inner.stepId)) return undefined
    if (continuesAfterFailure(run, { ...frame, last })) return undefined
    if (inner.iteration?.kind === 'check') depth = index
    if (frame.card) break
    inner = frame
  }
  return depth
}

/** Returns whether a later step would handle a failure of `stepId`. */
export function classifyFailure(run: Run, stepId: number): 'handled' | 'unhandled' {
  return getPauseDepth(run, stepId, { step: '', source: 'no', text: '' }) === undefined
    ? 'handled'
    : 'unhandled'
}

/** Closes an exhausted retry and the frames inside it. */
function unwindRetry(
  context: TransitionContext,
  run: Run,
  depth: number,
  attempt: Attempt,
): Attempt {
  while (run.frames.length > depth + 1)
    closeFrame(context, run, getFrameOutcome(run, getInnermostFrame(run)))
  const outcome = getFrameOutcome(run, getInnermostFrame(run))
  const { id, parentId, stepId, chatId, startEpochMs, startMs, costUsd } = popFrame(
    context,
    run,
    outcome,
  )
  return { ...attempt, id, parentId, stepId, chatId, startEpochMs, startMs, costUsd, outcome }
}

/** In a card, blocks the card first, so that the pause notice can report that move's result. */
function pauseAtFailure(context: TransitionContext, run: Run, failure: Failure): void {
  const card = findCardFrame(run)?.card
  if (card) startTask(context, createBlockingMove(context, run, card, failure))
  else pauseRun(context, { kind: 'failed', failure })
}

function handleStepFailure(
  context: TransitionContext,
  run: Run,
  step: Step,
  attempt: Attempt,
  outcome: Outcome,
): void {
  if (outcome.kind !== 'failed') return
  const depth = getPauseDepth(run, step.id, outcome.failure)
  if (depth === undefined || depth < run.frames.length) applyStepOutcome(run, step, outcome)
  if (depth === undefined) return void (run.attempt = run.lastSubmissionId = undefined)
  if (outcome.failure.source === 'no') {
    abandonCard(context, run, { kind: 'declined', step: outcome.failure.step })
    return endRun(context, run, 'declined')
  }
  pauseAtFailedAttempt(context, run, depth, attempt, outcome.failure)
}

/** `depth` is the result of `getPauseDepth`. */
export function pauseAtFailedAttempt(
  context: TransitionContext,
  run: Run,
  depth: number,
  attempt: Attempt,
  failure: Failure,
): void {
  run.attempt = depth < run.frames.length ? unwindRetry(context, run, depth, attempt) : attempt
  pauseAtFailure(context, run, getUnhandledFailure(run)?.failure ?? failure)
}

/** A mod's answer is command output, so it goes in the reason, which is labelled as untrusted. */
function addAnswerToReason(outcome: Outcome, answerText: string): Outcome {
  if (outcome.kind !== 'failed' || outcome.failure.text.includes(answerText.trim())) return outcome
  const text = truncateMiddle(`${outcome.failure.text}\n${answerText}`.trim(), MAX_REASON_LENGTH)
  return { ...outcome, failure: { ...outcome.failure, text } }
}

/** Adds the step's text and reply to a failure, and marks the output of a model. */
export function annotateOutcome(attempt: Attempt, rawOutcome: Outcome): Outcome {
  const { text, answer } = attempt
  const reply = answer ? '' : attempt.reply
  const outcome = answer ? addAnswerToReason(rawOutcome, attempt.reply) : rawOutcome
  if (outcome.kind === 'succeeded' && outcome.output && reply)
    return { ...outcome, output: { ...outcome.output, isModelReply: true } }
  if (outcome.kind !== 'failed') return outcome
  const isReplyNew = reply !== '' && reply !== outcome.failure.text.trim()
  const failure = {
    ...outcome.failure,
    step: truncateLine(text, 200),
    reply: isReplyNew ? truncateMiddle(reply, MAX_FAILED_REPLY_LENGTH) : undefined,
  }
  return { ...outcome, failure }
}

/** Records the attempt's outcome in the history, without advancing the run. */
export function recordOutcome(
  context: TransitionContext,
  run: Run,
  attempt: Attempt,
  outcome: Outcome,
): Outcome {
  attempt.outcome = annotateOutcome(attempt, outcome)
  recordAttempt(context, run.number, attempt, attempt.outcome, attempt.text)
  return attempt.outcome
}

/** Records the attempt's outcome, then applies the operators or pauses the run. */
export function completeAttempt(context: TransitionContext, run: Run, rawOutcome: Outcome): void {
  const { attempt } = run
  const step = attempt && findStep(run, attempt.stepId)
  if (!attempt || !step) return
  const outcome = recordOutcome(context, run, attempt, applyFailurePolicy(run, rawOutcome))
  // An interrupted turn is reported before its background work has ended.
  if (rawOutcome.kind === 'interrupted') context.idleChat = undefined
  if (outcome.kind === 'interrupted') return pauseRun(context, outcome.cause)
  if (outcome.kind === 'failed') return handleStepFailure(context, run, step, attempt, outcome)
  applyStepOutcome(run, step, outcome)
  run.attempt = run.lastSubmissionId = undefined
}
