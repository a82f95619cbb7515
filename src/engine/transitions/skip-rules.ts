// Decides which steps can be skipped.
import { isPassThroughStep, isProgramStep } from '../../language/syntax/pipes'
import { getLeaves, type Step } from '../../language/syntax/steps'
import { findPipeConsumer, getNextStep } from '../model/next-action'
import { findCardFrame, getInnermostFrame, getUnhandledFailure, type Run } from '../model/run'
import { isPipeProducer } from './frames'

/** A program would treat a skipped step's missing output as valid empty input. */
function isPipedToProgram(run: Run, step: Step): boolean {
  const hasConsumer =
    isPipeProducer(run, getInnermostFrame(run), step.id) && !run.attempt?.skipTarget
  return hasConsumer && !isPassThroughStep(step) && isProgramStep(findPipeConsumer(run, step.id))
}

/** A step that contains `/ask`, or that is piped to a program, cannot be skipped. */
export function canSkipStep(run: Run): boolean {
  const step = getNextStep(run)
  if (!step) return false
  return !getLeaves([step]).some(({ kind }) => kind === 'ask') && !isPipedToProgram(run, step)
}

/** True if a skip leaves the active card blocked and continues with the next card. */
export const shouldSkipCard = (run: Run): boolean =>
  Boolean(getUnhandledFailure(run) && findCardFrame(run))

/** True if the next step may have run and its result cannot be found, so the user must choose. */
export function isResultUnknown(run: Run): boolean {
  const { attempt, status } = run
  const isOutdated = status.kind === 'paused' && status.cause.kind === 'state-outdated'
  return isOutdated ? getNextStep(run) !== undefined : attempt?.isUntraceable === true
}
