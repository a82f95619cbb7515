// Replaces a step of the open run.
import { assignStepIds, flattenSteps, mapChildLists, type Step } from '../../language/syntax/steps'
import { findStep, getFrameSteps, getNextAction, getNextStep } from '../model/next-action'
import { isInputReason } from '../model/outcome'
import { getInnermostFrame, isAwaitingConfirmation, isOpen, type Run } from '../model/run'
import type { TransitionContext } from './context'

/** Returns the lowest id of the steps that the open frames have not passed. */
function getCursorId(run: Run): number {
  const action = getNextAction(run)
  const frame = getInnermostFrame(run)
  if (action.kind === 'step') return action.step.id
  if (action.kind !== 'close') return frame.stepId
  const passedSteps = flattenSteps(
    getFrameSteps(run, frame) ?? [findStep(run, frame.stepId) ?? []].flat(),
  )
  return findFollowingId(run.steps, passedSteps.at(-1)?.id ?? 0)
}

/** True if a later iteration of an open loop can run the step, and it is not known to be good. */
function canRunInLaterIteration(run: Run, stepId: number): boolean {
  return run.frames.some((frame) => {
    const loop = findStep(run, frame.stepId)
    const isRepeated =
      loop?.kind === 'retry' || (loop?.kind === 'each' && !run.startedStepIds.includes(stepId))
    return isRepeated && flattenSteps([loop]).some(({ id }) => id === stepId)
  })
}

/** Returns the reason why the leaf step `stepId` cannot be replaced, if any. */
export function validateEdit(run: Run, stepId: number): EditRejection | undefined {
  if (isAwaitingConfirmation(run)) return 'unconfirmed'
  if (run.attempt?.stepId === stepId && !run.attempt.outcome)
    return run.status.kind === 'paused' && run.status.cause.kind !== 'question'
      ? 'unknown'
      : 'running'
  return stepId >= getCursorId(run) || canRunInLaterIteration(run, stepId) ? undefined : 'ended'
}

/** The next id after `id` in `steps`, or the one that an appended step would get. */
const findFollowingId = (steps: readonly Step[], id: number): number =>
  flattenSteps(steps).find((step) => step.id > id)?.id ?? id + 1

/**
 * Returns `steps` with `replacement` for the leaf `stepId`, whose id and operator it takes. Its
 * descendants get fractional ids, so that ids stay in pre-order and the history stays valid.
 */
export function replaceStep(
  steps: readonly Step[],
  stepId: number,
  replacement: readonly Step[],
): Step[] {
  const root: Step[] =
    replacement.length === 1
      ? [...replacement]
      : [{ id: 0, op: '&&', kind: 'block', steps: [...replacement] }]
  const increment = (findFollowingId(steps, stepId) - stepId) / flattenSteps(root).length
  const replaceIn = (list: readonly Step[]): Step[] =>
    list.flatMap((step) =>
      step.id === stepId
        ? assignStepIds(root, stepId, increment).map((added) => ({ ...added, op: step.op }))
        : mapChildLists(step, replaceIn),
    )
  return replaceIn(steps)
}

export function editStep(context: TransitionContext, stepId: number, replacement: Step[]): void {
  const { run } = context.state
  if (!isOpen(run) || validateEdit(run, stepId)) return
  const isNextStep = getNextStep(run)?.id === stepId
  run.steps = replaceStep(run.steps, stepId, replacement)
  run.allowedStepIds = run.allowedStepIds.filter((id) => id !== stepId)
  if (run.attempt?.stepId === stepId) {
    run.attempt = { ...run.attempt, isReplaced: true }
    // A late verdict on the old step must not count for the new one.
    run.lastSubmissionId = undefined
  }
  if (run.status.kind !== 'paused') return
  // Invalidates a resume that was sent for the old step.
  run.pauseCount++
  if (isNextStep && isInputReason(run.status.cause))
    run.status = { ...run.status, cause: { kind: 'step-edited' } }
}

export type EditRejection = 'unconfirmed' | 'running' | 'unknown' | 'ended'
