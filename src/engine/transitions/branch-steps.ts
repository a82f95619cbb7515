// Starts a step that contains other steps, or an iteration of one.
import type { Branch } from '../../language/syntax/steps'
import { MAX_ITEMS } from '../model/limits'
import { findReusedResult, inheritItemResults } from '../model/loop-records'
import { countItems, getStepInput, type NextAction } from '../model/next-action'
import { EMPTY_OUTPUT } from '../model/output'
import { extractItemText } from '../model/reply-items'
import { getInnermostFrame, type Run } from '../model/run'
import { findUnsetVariable } from '../model/variables'
import { pauseRun, type TransitionContext } from './context'
import { closeFrame, openIterationFrame, openStepFrame } from './frames'
import { validateProgramInput } from './step-validation'

export function startBranchStep(context: TransitionContext, run: Run, step: Branch): void {
  const unsetName = findUnsetVariable(run, step)
  if (unsetName) return pauseRun(context, { kind: 'unset-variable', text: unsetName })
  if (step.kind !== 'each') return void openStepFrame(context, run, step)
  const output = getStepInput(getInnermostFrame(run), step).piped?.output ?? EMPTY_OUTPUT
  const error = validateProgramInput(output)
  if (error) return pauseRun(context, error)
  const text = extractItemText(output)
  if (typeof text !== 'string') return pauseRun(context, text)
  const count = countItems(text)
  if (text.includes('\0')) return pauseRun(context, { kind: 'not-text' })
  if (count > MAX_ITEMS) return pauseRun(context, { kind: 'too-many-items' })
  const frame = openStepFrame(context, run, step)
  frame.loop = {
    kind: 'lines',
    text,
    offset: 0,
    count,
    secrets: output.secrets,
    reusedResults: inheritItemResults(run, step.id, text),
  }
  frame.input = { failure: frame.input.failure }
}

/** Opens an iteration. An item that has an earlier result closes at once, with that result. */
export function startIteration(
  context: TransitionContext,
  run: Run,
  { iteration, offset = 0 }: NextAction & { kind: 'iteration' },
): void {
  const loopFrame = getInnermostFrame(run)
  const { loop } = loopFrame
  if (loop?.kind === 'lines') loopFrame.loop = { ...loop, offset }
  const result = loop?.kind === 'lines' ? findReusedResult(loop, iteration.number) : undefined
  const frame = openIterationFrame(
    context,
    run,
    result ? { ...iteration, isReused: true } : iteration,
  )
  if (!result) return
  const failures = result.problems.flatMap(({ cause, isSkipped }) =>
    cause.kind === 'failed' && !isSkipped ? cause.failure : [],
  )
  frame.handledFailures = { count: failures.length, first: failures }
  frame.skippedStep = result.problems.find(({ isSkipped }) => isSkipped)
  closeFrame(context, run, { kind: 'succeeded', output: result.output })
}
