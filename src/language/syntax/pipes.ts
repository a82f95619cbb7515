// Determines which step consumes piped output.
import { parseCommandName } from './command'
import type { Leaf, Step } from './steps'

type TurnPredicate = (line: string) => boolean

const PASS_THROUGH_COMMANDS = new Set(['model', 'models', 'compact'])

export const isPassThroughStep = (step: Step): boolean =>
  step.kind === 'window' ||
  (step.kind === 'command' && PASS_THROUGH_COMMANDS.has(parseCommandName(step.line)))

/** True if the step takes its piped input as data, without a model. */
export const isProgramStep = (step: Step | undefined): boolean =>
  step?.kind === 'shell' || step?.kind === 'each' || step?.kind === 'set'

/** Finds the step that would discard output piped to `steps[0]`, if there is one. */
export function findPipeDeadEnd(
  steps: readonly Step[],
  startsTurn: TurnPredicate,
): Leaf | undefined {
  const receiver = steps.find((step, i) => !isPassThroughStep(step) || steps[i + 1]?.op !== '|')
  if (!receiver || isProgramStep(receiver)) return undefined
  if (receiver.kind === 'retry') return findPipeDeadEnd(receiver.check, startsTurn)
  if ('steps' in receiver) return findPipeDeadEnd(receiver.steps, startsTurn)
  return receiver.kind === 'command' && startsTurn(receiver.line) ? undefined : receiver
}
