// Lists the variables that steps read and assign.
import { findPlaceholders } from './placeholders'
import { listShellVariables } from './shell-variables'
import { flattenSteps, type Step } from './steps'

/** The text in which `step` itself can use a variable, without that of its child steps. */
export function getOwnText(step: Step): string {
  if (step.kind === 'command') return step.line
  if (step.kind === 'saved') return step.args
  return 'text' in step ? step.text : ''
}

/**
 * The names that `step` needs a value for. Omits those that a shell command assigns or gives a
 * default, and those in a prompt's code spans, where they can be literal text.
 */
export function listRequiredVariables(step: Step): string[] {
  const text = getOwnText(step)
  if (!text.includes('$')) return []
  if (step.kind !== 'shell')
    return Array.from(findPlaceholders(text.replace(/`[^`]*`/g, ' ')), ({ name }) => name)
  const { expanded, assigned } = listShellVariables(text)
  return expanded.flatMap(({ name, hasDefault }) => (hasDefault || assigned.has(name) ? [] : name))
}

/** The names that a `/set` in `steps` assigns. */
export const listAssignedNames = (steps: readonly Step[]): Set<string> =>
  new Set(flattenSteps(steps).flatMap((step) => (step.kind === 'set' ? step.text : [])))
