// Runs `/set`, which needs no task.
import type { Step } from '../../language/syntax/steps'
import { MAX_VARIABLE_LENGTH } from '../model/limits'
import { getStepInput } from '../model/next-action'
import type { InterruptReason, Outcome } from '../model/outcome'
import { EMPTY_OUTPUT, getOutputText, type Output } from '../model/output'
import { extractValueText } from '../model/reply-items'
import { getInnermostFrame, type Run } from '../model/run'

const getPipedOutput = (run: Run, step: Step): Output =>
  getStepInput(getInnermostFrame(run), step).piped?.output ?? EMPTY_OUTPUT

/** Rejects input that an environment variable cannot hold unchanged. */
export function validateAssignment(run: Run, step: Step): InterruptReason | undefined {
  const output = getPipedOutput(run, step)
  if (output.isTruncated || getOutputText(output).trim().length > MAX_VARIABLE_LENGTH)
    return { kind: 'value-too-long' }
  return output.hasInvalidUtf8 || getOutputText(output).includes('\0')
    ? { kind: 'not-text' }
    : undefined
}

/** Stores the piped output as the variable `step.text`. The step's output is its input. */
export function assignVariable(run: Run, step: Step & { text: string }): Outcome {
  const output = getPipedOutput(run, step)
  const value = { ...output, blocks: undefined, chunks: [extractValueText(output)] }
  const otherVariables = (run.variables ?? []).filter(({ name }) => name !== step.text)
  run.variables = [...otherVariables, { name: step.text, value }]
  return { kind: 'succeeded', output }
}
