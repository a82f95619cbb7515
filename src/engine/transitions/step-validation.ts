// Checks a step's input and line just before it starts.
import { isModelCommand } from '../../language/syntax/builtin-commands'
import { MAX_LINE_LENGTH } from '../../language/syntax/limits'
import { getSubstitutedLength, wouldStackSkills } from '../../language/syntax/placeholders'
import type { Leaf } from '../../language/syntax/steps'
import { expandStep, getStepInput } from '../model/next-action'
import type { InterruptReason } from '../model/outcome'
import { EMPTY_OUTPUT, type Output } from '../model/output'
import { type Frame, getInnermostFrame, type Run } from '../model/run'
import { findUnsetVariable, resolveVariables } from '../model/variables'
import { isScoped } from './frames'
import { validateAssignment } from './set-variable'

function isRouteChange({ chatContext }: Run, step: Leaf): boolean {
  if (step.kind !== 'window') return step.kind === 'command' && isModelCommand(step.line)
  if (step.name === 'clear') return chatContext.setup?.route?.contextId !== undefined
  return step.name === 'effort'
}

/** Returns the frame that restores this chat's model route when it closes, if any. */
function findRestoringFrame(run: Run, step: Leaf): Frame | undefined {
  const frame = isRouteChange(run, step)
    ? run.frames.findLast((candidate) => isScoped(run, candidate))
    : undefined
  return frame?.chatContext.chatId === run.chatContext.chatId ? frame : undefined
}

export function saveRoute(run: Run, step: Leaf): void {
  const restoringFrame = findRestoringFrame(run, step)
  if (restoringFrame) restoringFrame.route ??= run.chatContext.setup?.route
}

/** Rejects input that a program would receive altered. */
export function validateProgramInput(output: Output): InterruptReason | undefined {
  if (output.isTruncated) return { kind: 'too-much-input' }
  return output.hasInvalidUtf8 ? { kind: 'not-text' } : undefined
}

function validateShellStep(run: Run, step: Leaf): InterruptReason | undefined {
  const error = validateProgramInput(
    getStepInput(getInnermostFrame(run), step).piped?.output ?? EMPTY_OUTPUT,
  )
  if (error) return error
  const isPlanMode =
    run.chatContext.setup?.permissionMode === 'plan' && !run.allowedStepIds.includes(step.id)
  return isPlanMode ? { kind: 'plan-mode' } : undefined
}

/** Returns the reason why `step` cannot start, if any. */
export function validateStep(run: Run, step: Leaf): InterruptReason | undefined {
  const unsetName = findUnsetVariable(run, step)
  if (unsetName) return { kind: 'unset-variable', text: unsetName }
  if (step.kind === 'set') return validateAssignment(run, step)
  if (step.kind === 'shell') return validateShellStep(run, step)
  return validateTextStep(run, step)
}

function validateTextStep(run: Run, step: Leaf): InterruptReason | undefined {
  const scope = resolveVariables(run)
  const text = step.kind === 'command' ? step.line : step.text
  if (getSubstitutedLength(text, scope) > MAX_LINE_LENGTH) return { kind: 'too-long' }
  const expandedStep = expandStep(step, scope)
  if (expandedStep.kind === 'command' && wouldStackSkills(text, expandedStep.line))
    return { kind: 'would-stack' }
  const restoringFrame = findRestoringFrame(run, step)
  return restoringFrame && !run.chatContext.setup?.route ? { kind: 'no-route' } : undefined
}
