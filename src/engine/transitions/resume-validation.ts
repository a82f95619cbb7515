// Decides whether a resume is accepted, and what became of the suspended step.
import type { ReplyCode, ResumeEvent } from '../model/events'
import { isCancelledOutcome, type Outcome } from '../model/outcome'
import {
  type Attempt,
  findCardFrame,
  isAwaitingConfirmation,
  type PausedStatus,
  type Run,
} from '../model/run'
import type { State } from '../model/state'
import { getLastSubmission } from '../model/task-table'
import {
  evaluateSubmission,
  finalizeOutcome,
  isPendingVerdict,
  type PendingVerdict,
} from '../model/verdict'
import type { TransitionContext } from './context'
import { canSkipStep, isResultUnknown, shouldSkipCard } from './skip-rules'

/** The suspended step's outcome, or `unfinished` if it must be polled again. */
export type ResumeEvaluation = Outcome | 'unfinished' | undefined

export function evaluateSuspendedStep(
  state: State,
  { attempt }: Run,
  event: ResumeEvent,
): ResumeEvaluation {
  const suspendedSubmission = getLastSubmission(state)
  const { submissionResult } = event.observation
  // A recorded failure is final, regardless of later activity in the chat.
  if (!attempt || !suspendedSubmission || !submissionResult || attempt.outcome?.kind === 'failed')
    return undefined
  if (submissionResult === 'running') return 'unfinished'
  const stepEvaluation = evaluateSubmission(attempt, suspendedSubmission, submissionResult)
  return isPendingVerdict(stepEvaluation) && canContinue(attempt, stepEvaluation, event)
    ? 'unfinished'
    : finalizeOutcome(stepEvaluation)
}

/** A skip does not wait for a background job, which may be a server that never exits. */
function canContinue(
  { outcome, wasVerdictRequested }: Attempt,
  { kind }: PendingVerdict,
  { action, observation }: ResumeEvent,
): boolean {
  if (kind === 'unevaluated-answer') return true
  const awaitsWork =
    kind === 'missing-verdict' &&
    observation.hasBackgroundWork &&
    !wasVerdictRequested &&
    action !== 'skip'
  return awaitsWork || (!outcome && !observation.hasUserTurn)
}

/** A second resume within this time is a duplicate: the user cannot have read the new pause. */
const DUPLICATE_RESUME_MS = 900

function isStaleResume(
  { now }: TransitionContext,
  run: Run,
  { observedRun }: ResumeEvent,
): boolean {
  const isDuplicate = Math.abs(now.monotonicMs - (run.resumedMs ?? -Infinity)) < DUPLICATE_RESUME_MS
  return isDuplicate || observedRun.run !== run.id || observedRun.pauses !== run.pauseCount
}

function validateSkip(run: Run): ReplyCode | undefined {
  if (isAwaitingConfirmation(run)) return 'awaiting-confirmation'
  return canSkipStep(run) || shouldSkipCard(run) ? undefined : 'cannot-skip'
}

/** The next card must not start while a turn of this one may still edit files. */
function validateNext(run: Run, { observation }: ResumeEvent): ReplyCode | undefined {
  if (!findCardFrame(run)) return 'no-card'
  return observation.submissionResult === 'running' ? 'card-busy' : undefined
}

export function validateResume(
  context: TransitionContext,
  run: Run,
  pause: PausedStatus,
  event: ResumeEvent,
): ReplyCode | undefined {
  const { action } = event
  const isAnswer = action === 'yes' || action === 'no'
  if (isStaleResume(context, run, event)) return 'stale-resume'
  if (action === 'next') return validateNext(run, event)
  if (pause.cause.kind === 'question') return isAnswer ? undefined : 'yes-or-no'
  if (isAnswer) return 'no-question'
  return action === 'skip' ? validateSkip(run) : undefined
}

export const shouldReattach = (evaluation: ResumeEvaluation): boolean =>
  evaluation === 'unfinished' || evaluation?.kind === 'succeeded'

/** Returns a reply code if the user must state explicitly whether to run the step again. */
export function checkChoiceRequired(
  run: Run,
  { action, observation }: ResumeEvent,
  evaluation: ResumeEvaluation,
): ReplyCode | undefined {
  const { attempt } = run
  if (action || shouldReattach(evaluation)) return undefined
  if (isResultUnknown(run)) return 'outcome-unknown'
  if (!attempt || isCancelledOutcome(attempt.outcome)) return undefined
  if (!observation.hasUserTurn && !attempt.hasUserTurn) return undefined
  return validateSkip(run) ? 'again-required' : 'again-or-skip'
}
