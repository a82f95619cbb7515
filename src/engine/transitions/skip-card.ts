// Blocks the active card at the user's request, so that the run takes the next one.
import type { ResumeAction } from '../model/events'
import { formatStepLabel, getNextStep } from '../model/next-action'
import {
  type ActiveCard,
  findCardFrame,
  getUnhandledFailure,
  type PausedStatus,
  type Run,
} from '../model/run'
import type { CardMove } from '../model/task'
import { recordOutcome } from './attempt-outcome'
import { closeCard, getMoveOutcome } from './board'
import { createBlockingMove, createMove, scheduleCleanupMove } from './card-moves'
import { startTask, type TransitionContext } from './context'
import type { ResumeEvaluation } from './resume-validation'
import { shouldSkipCard } from './skip-rules'

export const isCardSkip = (run: Run, action: ResumeAction | undefined): boolean =>
  action === 'next' || (action === 'skip' && shouldSkipCard(run))

function createSkipMove(context: TransitionContext, run: Run, card: ActiveCard): CardMove {
  const failure = getUnhandledFailure(run)?.failure
  if (failure) return createBlockingMove(context, run, card, failure)
  const step = getNextStep(run)
  return createMove(context, run, card, 'blocked', {
    kind: 'skipped',
    step: step && formatStepLabel(step),
  })
}

/** Reads the card before closing it, because the user may have completed it. */
export function skipCard(
  context: TransitionContext,
  run: Run,
  { cause }: PausedStatus,
  evaluation: ResumeEvaluation,
): void {
  const frame = findCardFrame(run)
  if (!frame?.card) return
  const knownOutcome = evaluation === 'unfinished' ? undefined : evaluation
  if (run.attempt && !run.attempt.outcome)
    recordOutcome(context, run, run.attempt, knownOutcome ?? { kind: 'interrupted', cause })
  frame.card = { ...frame.card, isSkipped: true }
  startTask(context, createSkipMove(context, run, frame.card))
}

/** Keeps a skip whose move was interrupted: closes the card, and repeats the move as a cleanup task. */
export function completeInterruptedSkip(context: TransitionContext, run: Run): void {
  const frame = findCardFrame(run)
  if (!frame?.card?.isSkipped) return
  const move = createSkipMove(context, run, frame.card)
  closeCard(context, run, getMoveOutcome(move))
  scheduleCleanupMove(context, run, move, frame)
}
