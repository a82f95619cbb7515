// Resolves the variables of the step that is running, or that starts next.
import { startsModelTurn } from '../../language/syntax/builtin-commands'
import { bindChainArguments } from '../../language/syntax/chain-arguments'
import {
  EMPTY_SCOPE,
  findPlaceholders,
  type VariableScope,
} from '../../language/syntax/placeholders'
import { listAssignedNames, listRequiredVariables } from '../../language/syntax/step-variables'
import type { Step } from '../../language/syntax/steps'
import type { SecretChecksums } from '../../shared/shell'
import { cleanTerminalText } from '../../shared/terminal-text'
import { findStep, getNextStep, getStepInput } from './next-action'
import { type Failure, getFailureText } from './outcome'
import { getOutputText } from './output'
import { type Frame, getInnermostFrame, type Run } from './run'

type ValueFilter = (value: string) => string

const LINE_BREAKS = /[\n\r\u0085\u2028\u2029]/g

function getIterationVariables({ iteration }: Frame): [name: string, value: string][] {
  const { kind, text = '', cardId = '' } = iteration ?? {}
  if (kind === 'item') return [['ITEM', text]]
  if (kind !== 'card') return []
  return [
    ['CARD_ID', cardId],
    ['CARD_TITLE', text],
  ]
}

/** `filterValue` applies to each value that the user did not type. */
function buildScope(run: Run, filterValue: ValueFilter): VariableScope {
  const loopVariables = new Map<string, string>()
  let chainArguments = EMPTY_SCOPE
  const mergeScope = (assigned: Run['variables'] = [], failure?: Failure): VariableScope => {
    const values = new Map(loopVariables)
    for (const { name, value } of assigned) values.set(name, getOutputText(value))
    if (failure) values.set('ERROR', getFailureText(failure))
    for (const [name, value] of values) values.set(name, filterValue(value.replaceAll('\0', '')))
    return new Map([...values, ...chainArguments])
  }
  for (const frame of run.frames) {
    const step = findStep(run, frame.stepId)
    if (step?.kind === 'saved')
      chainArguments = bindChainArguments(
        step,
        mergeScope(frame.callerVariables, frame.input.failure),
      )
    for (const [name, value] of getIterationVariables(frame)) loopVariables.set(name, value)
  }
  const step = getNextStep(run)
  return mergeScope(run.variables, step && getStepInput(getInnermostFrame(run), step).failure)
}

/** Every variable with its exact value, for the environment of `/sh`. */
export const resolveEnvironment = (run: Run): VariableScope => buildScope(run, (value) => value)

/**
 * The variables of several lines that a model step uses. A model gets them as data blocks, so
 * that their lines cannot pass for the user's instructions.
 */
export function resolveBlockVariables(run: Run): VariableScope {
  const step = getNextStep(run)
  if (step?.kind !== 'command' || !step.line.includes('$') || !startsModelTurn(step.line))
    return EMPTY_SCOPE
  const usedNames = new Set(findPlaceholders(step.line).map(({ name }) => name))
  const singleLineScope = buildScope(run, (value) =>
    cleanTerminalText(value).replace(LINE_BREAKS, ' '),
  )
  return new Map(
    buildScope(run, cleanTerminalText)
      .entries()
      .filter(([name, value]) => usedNames.has(name) && value !== singleLineScope.get(name)),
  )
}

/** The variables to substitute in the step's text. A block variable keeps its `$NAME` there. */
export function resolveVariables(run: Run): VariableScope {
  const blockVariables = resolveBlockVariables(run)
  return new Map(
    buildScope(run, cleanTerminalText)
      .entries()
      .filter(([name]) => !blockVariables.has(name)),
  )
}

/** Finds a variable of `step` whose `/set` has not run, because of a failure or a skip. */
export function findUnsetVariable(run: Run, step: Step): string | undefined {
  const assignedNames = listAssignedNames(run.steps)
  if (assignedNames.size === 0) return undefined
  const scope = resolveEnvironment(run)
  return listRequiredVariables(step).find((name) => assignedNames.has(name) && !scope.has(name))
}

/** The secrets that are masked in each variable of `names`. A chain's arguments may hold any. */
export function getVariableSecrets(
  { frames, variables = [] }: Run,
  names: Iterable<string>,
): Record<string, SecretChecksums | undefined> {
  const sources = [
    ...frames.map(({ loop }) => (loop?.kind === 'lines' ? loop : undefined)),
    ...[...frames.flatMap((frame) => frame.callerVariables ?? []), ...variables].map(
      ({ value }) => value,
    ),
  ]
  const allSecrets = Object.fromEntries(
    sources.flatMap((source) => Object.entries(source?.secrets ?? {})),
  )
  const getSecrets = (name: string): SecretChecksums | undefined => {
    const assigned = variables.find((variable) => variable.name === name)
    if (assigned) return assigned.value.secrets
    return ['CARD_ID', 'CARD_TITLE', 'ERROR'].includes(name) ? undefined : allSecrets
  }
  return Object.fromEntries([...names].map((name) => [name, getSecrets(name)]))
}
