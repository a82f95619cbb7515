// Derives a step's outcome from a submission's result. A missing verdict is never a success.
import { MAX_REASON_LENGTH } from '../../language/syntax/limits'
import type { Step } from '../../language/syntax/steps'
import { truncateMiddle } from '../../shared/text'
import type { DirectOutcome, ModelResult, SubmissionResult } from './events'
import { MAX_EXCERPT_LENGTH } from './limits'
import { createFailed, createInterrupted, type Outcome } from './outcome'
import { createTextOutput } from './output'
import type { Attempt } from './run'
import { getKnownOutcome, isInlineChainStart, type Submission } from './task'
import { parseVerdict, stripVerdict } from './verdict-line'

const PENDING_VERDICT_KINDS = [
  'provider-down',
  'instructions-lost',
  'missing-verdict',
  // A command answered without a status, and the model has not evaluated that answer yet.
  'unevaluated-answer',
] as const

/** Why a step has no outcome yet. */
export type PendingVerdict = { kind: (typeof PENDING_VERDICT_KINDS)[number]; text: string }

export const hasSuccessVerdict = (replies: readonly string[], { code }: Submission): boolean =>
  replies.some((reply) => parseVerdict(reply, code)?.kind === 'succeeded')

/**
 * Returns the text of the last turn that has more than a verdict, or else `previousOutput`. If
 * a turn ended with the success line, later turns without that line are appended to it.
 */
export function extractOutput(
  { replies }: ModelResult,
  submission: Submission,
  previousOutput: string,
): string {
  const turns = replies.slice(submission.purpose === 'question' ? 1 : 0).flatMap((turnReplies) => {
    const texts = turnReplies.map((reply) => stripVerdict(reply, submission.code)).filter(Boolean)
    return texts.length > 0 ? [{ texts, isResult: hasSuccessVerdict(turnReplies, submission) }] : []
  })
  const retainedTurns = turns.slice(turns.findLastIndex(({ isResult }) => isResult))
  return retainedTurns.flatMap(({ texts }) => texts).join('\n\n') || previousOutput
}

/**
 * Returns the verdict that ends the last reply, or else the last failure in an earlier reply.
 */
export function findVerdictOutcome(
  { finalText, replies }: ModelResult,
  { code }: Submission,
): Outcome | undefined {
  const earlierVerdicts = replies.flat().map((reply) => parseVerdict(reply, code))
  const verdict =
    parseVerdict(finalText, code) ??
    earlierVerdicts.findLast((candidate) => candidate?.kind === 'failed')
  return verdict?.kind === 'failed' ? createFailed('model', verdict.reason) : verdict
}

/** True if `;` or `|` follows `stepId` in `steps`, so that an answer without a status needs no verdict. */
export function isStatusIgnored(stepId: number, steps: readonly Step[] = []): boolean {
  const operator = steps[steps.findIndex(({ id }) => id === stepId) + 1]?.op
  return operator === ';' || operator === '|'
}

function evaluateAnswer(
  attempt: Attempt,
  { kind, text, isTruncated }: DirectOutcome,
): Outcome | PendingVerdict {
  const excerpt = truncateMiddle(text, MAX_EXCERPT_LENGTH)
  if (kind === 'failed') return createFailed('command', truncateMiddle(text, MAX_REASON_LENGTH))
  if (kind !== 'succeeded' && kind !== 'no-status')
    return createInterrupted(kind === 'forked' || kind === 'unclear' ? 'unknown' : kind, excerpt)
  if (attempt.inputKind === 'pipe') return createInterrupted('data-unread')
  return kind === 'no-status' && text.trim() && !attempt.isStatusIgnored
    ? { kind: 'unevaluated-answer', text: excerpt }
    : { kind: 'succeeded', output: createTextOutput(text, isTruncated) }
}

/**
 * For a submission not found in the chat. If it was queued, it was removed before it started.
 */
export function getMissingOutcome({ response }: Submission): Outcome {
  if (response.kind === 'queued') return createInterrupted('cancelled')
  return response.kind === 'lost'
    ? createInterrupted('response-lost', response.reason)
    : createInterrupted('unknown')
}

function createSuccess({ feedsPipe, answer }: Attempt, reply: string): Outcome {
  if (answer) return { kind: 'succeeded', output: answer }
  if (feedsPipe && !reply) return createInterrupted('no-output')
  return { kind: 'succeeded', output: createTextOutput(reply) }
}

/** An interruption overrides a reported failure, unless its reason is `provider-down`. */
function getOverridingOutcome(
  modelResult: ModelResult,
  submission: Submission,
): Outcome | undefined {
  const verdictOutcome = findVerdictOutcome(modelResult, submission)
  const reportedOutcome =
    submission.reportedOutcome ?? (verdictOutcome?.kind === 'failed' ? verdictOutcome : undefined)
  if (modelResult.interruptReason?.kind === 'provider-down' && reportedOutcome)
    return reportedOutcome
  return modelResult.interruptReason
    ? { kind: 'interrupted', cause: modelResult.interruptReason }
    : submission.reportedOutcome
}

function evaluateFork(attempt: Attempt, submission: Submission, modelResult: ModelResult): Outcome {
  const outcome =
    getOverridingOutcome(modelResult, submission) ?? findVerdictOutcome(modelResult, submission)
  const reply = extractOutput(modelResult, submission, '')
  if (outcome) return outcome
  if (modelResult.replies.length > 0 && !modelResult.finalText)
    return createInterrupted('fork-unfinished', truncateMiddle(reply, MAX_EXCERPT_LENGTH))
  // A fork needs no verdict, so a failure report that Chain missed must not become a success.
  if (submission.wasUnobserved || modelResult.hasFailCall)
    return createInterrupted('unknown', truncateMiddle(reply, MAX_EXCERPT_LENGTH))
  const isUnread = attempt.inputKind === 'pipe' || attempt.inputKind === 'new-card'
  return isUnread ? createInterrupted('data-unread') : createSuccess(attempt, reply)
}

/** Returns an interruption if the step's turn lacked instructions that it needed. */
function checkInstructionsDelivered(
  { inputKind }: Attempt,
  { purpose, promptId }: Submission,
): Outcome | undefined {
  if (purpose !== 'step' || promptId) return undefined
  if (promptId === undefined) return createInterrupted('no-hook')
  return inputKind === 'nothing' ? undefined : createInterrupted('data-unread')
}

/** Returns an interruption if the turn's verdict cannot be trusted. */
function validateTurn(
  attempt: Attempt,
  submission: Submission,
  turn: SubmissionResult & { kind: 'turn' },
): Outcome | undefined {
  if (!turn.hasRun) return createInterrupted('never-started')
  if (turn.lostInstructions && isInlineChainStart(submission))
    return createInterrupted('full-line-exposed')
  return turn.isReportMissing
    ? createInterrupted('subagent-stopped')
    : checkInstructionsDelivered(attempt, submission)
}

/** A failure report that was rejected, or lost with an unsaved state, must not become a success. */
function findTurnVerdict(submission: Submission, turn: ModelResult): Outcome | undefined {
  const outcome = findVerdictOutcome(turn, submission)
  return turn.hasFailCall && outcome?.kind !== 'failed' ? createInterrupted('unknown') : outcome
}

function evaluateTurn(
  attempt: Attempt,
  submission: Submission,
  turn: SubmissionResult & { kind: 'turn' },
): Outcome | PendingVerdict {
  const outcome =
    getOverridingOutcome(turn, submission) ??
    validateTurn(attempt, submission, turn) ??
    findTurnVerdict(submission, turn)
  if (outcome?.kind === 'interrupted' && outcome.cause.kind === 'provider-down')
    return { kind: 'provider-down', text: outcome.cause.text ?? '' }
  if (!outcome) return createPendingVerdict(attempt, submission, turn)
  return outcome.kind === 'succeeded'
    ? createSuccess(attempt, extractOutput(turn, submission, attempt.reply))
    : outcome
}

function createPendingVerdict(
  { inputKind, reply }: Attempt,
  submission: Submission,
  turn: SubmissionResult & { kind: 'turn' },
): PendingVerdict {
  const lostData = turn.lostInstructions && submission.purpose === 'step' && inputKind !== 'nothing'
  const text = truncateMiddle(turn.replies.flat().findLast(Boolean) ?? reply, MAX_EXCERPT_LENGTH)
  return { kind: lostData ? 'instructions-lost' : 'missing-verdict', text }
}

/** The outcome of a step whose model has not yet evaluated its command's response. */
function getUnevaluatedOutcome(
  submission: Submission,
  submissionResult: SubmissionResult,
): Outcome {
  const cause = submissionResult.kind === 'fork' && submissionResult.interruptReason
  return cause
    ? { kind: 'interrupted', cause }
    : (getKnownOutcome(submission) ?? createInterrupted('no-verdict'))
}

function evaluateResult(
  attempt: Attempt,
  submission: Submission,
  submissionResult: SubmissionResult,
): Outcome | PendingVerdict {
  if (submissionResult.kind === 'turn') return evaluateTurn(attempt, submission, submissionResult)
  if (submissionResult.kind === 'missing')
    return submission.purpose === 'question'
      ? createInterrupted('no-verdict', attempt.finalText)
      : getMissingOutcome(submission)
  if (submission.purpose === 'command') return getUnevaluatedOutcome(submission, submissionResult)
  if (submissionResult.kind === 'fork') return evaluateFork(attempt, submission, submissionResult)
  return evaluateAnswer(attempt, submissionResult.response)
}

export function evaluateSubmission(
  attempt: Attempt,
  submission: Submission,
  submissionResult: SubmissionResult,
): Outcome | PendingVerdict {
  const evaluation = evaluateResult(attempt, submission, submissionResult)
  const isUnsuccessful = evaluation.kind === 'failed' || evaluation.kind === 'interrupted'
  return submission.hasDroppedCommands && !isUnsuccessful
    ? createInterrupted('commands-dropped')
    : evaluation
}

export const isPendingVerdict = (
  evaluation: Outcome | PendingVerdict,
): evaluation is PendingVerdict => PENDING_VERDICT_KINDS.some((kind) => kind === evaluation.kind)

/** Converts a pending verdict into an interruption, for a step that gets no more prompts. */
export function finalizeOutcome(evaluation: Outcome | PendingVerdict): Outcome {
  if (!isPendingVerdict(evaluation)) return evaluation
  if (evaluation.kind === 'unevaluated-answer') return createInterrupted('unknown', evaluation.text)
  return createInterrupted(
    evaluation.kind === 'provider-down' ? evaluation.kind : 'no-verdict',
    evaluation.text,
  )
}
