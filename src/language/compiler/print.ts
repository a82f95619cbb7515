// Prints steps for display, and as a line that can be pasted.
import { markLineBreaks } from '../../shared/text'
import { isBuiltinCommand, isModelCommand, startsModelTurn } from '../syntax/builtin-commands'
import { bindChainArguments } from '../syntax/chain-arguments'
import { CHAIN_STEP_NAMES, type CommandCatalog, NAME_PATTERN } from '../syntax/command'
import { ParseError } from '../syntax/parse-error'
import {
  EMPTY_SCOPE,
  substitutePlaceholders,
  usesArguments,
  type VariableScope,
  wouldStackSkills,
} from '../syntax/placeholders'
import { serializeStep, serializeSteps } from '../syntax/serialize'
import {
  flattenSteps,
  getLeaves,
  isLeaf,
  type Leaf,
  mapChildLists,
  type Step,
} from '../syntax/steps'
import { getStepsFingerprint } from './analyze'
import { compilePlan, type NameResolver } from './compile'
import { getLeafText } from './validate'

export const printSteps = (steps: readonly Step[]): string => serializeSteps(steps, 'short')

export const printStep = (step: Step): string =>
  serializeStep(
    step.kind === 'shell' ? { ...step, text: markLineBreaks(step.text) } : step,
    'short',
  )

const changesChatState = (leaf: Leaf): boolean =>
  leaf.kind === 'window' ? leaf.name !== 'rename' : isModelCommand(getLeafText(leaf))

/** False if inlining would lose a shell step's `$ARGUMENTS` variable or substitute twice. */
function canInline(step: Step): boolean {
  if (step.kind === 'each') return step.over === 'lines'
  if (step.kind !== 'saved') return true
  const leaves = getLeaves(step.steps)
  const shells = leaves.filter(({ kind }) => kind === 'shell').map(getLeafText)
  const stacksSkills = leaves
    .map(getLeafText)
    .some((text) =>
      wouldStackSkills(text, substitutePlaceholders(text, bindChainArguments(step, EMPTY_SCOPE))),
    )
  const needsVariable = shells.some(
    (text) => step.args !== '' || step.parameters || usesArguments(text),
  )
  return !needsVariable && !stacksSkills && !step.args.includes('$')
}

function substituteArguments(step: Step, scope: VariableScope): Step {
  if (step.kind === 'command') return { ...step, line: substitutePlaceholders(step.line, scope) }
  if (isLeaf(step)) return { ...step, text: substitutePlaceholders(step.text, scope) }
  return mapChildLists(step, (list) =>
    inlineSavedChains(list, step.kind === 'saved' ? bindChainArguments(step, EMPTY_SCOPE) : scope),
  )
}

/** True if splicing `steps` into the parent list preserves the control flow. */
function canFlatten(
  steps: readonly Step[],
  op: string | undefined,
  nextOperator: string | undefined,
): boolean {
  if (steps.length === 1) return true
  const isPlain = op === '&&' && steps.every((step) => step.op === '&&' || step.op === '|')
  return nextOperator !== '|' && (op === undefined || isPlain)
}

/** Inlines saved chains and removes redundant blocks. */
function inlineSavedChains(steps: readonly Step[], scope = EMPTY_SCOPE): Step[] {
  const list = steps.flatMap((original, i): Step[] => {
    const step = substituteArguments(original, scope)
    if (step.kind !== 'saved' && step.kind !== 'block') return [step]
    const { id, op, steps: children } = step
    if (canFlatten(children, i ? op : undefined, steps[i + 1]?.op))
      return children.map((child, j) => (j ? child : { ...child, op }))
    const isGroup = step.kind === 'saved' && !getLeaves(children).some(changesChatState)
    return [{ id, op, kind: isGroup ? 'group' : 'block', steps: children }]
  })
  return list.map((step, i) => (i ? step : { ...step, op: '&&' }))
}

/** Returns a resolver in which every word of `text` is a command, to maximize lint warnings. */
function createWorstCaseResolver(text: string): NameResolver {
  const words = text.toLowerCase().match(new RegExp(`(?<![\\w.:-])${NAME_PATTERN}`, 'g')) ?? []
  const createEntry = (name: string): [string, NonNullable<ReturnType<CommandCatalog['get']>>] => [
    name,
    {
      name,
      kind: isBuiltinCommand(name) ? 'core' : 'prompt',
      startsTurn: (args) => startsModelTurn(`/${name} ${args}`),
    },
  ]
  return {
    catalog: new Map([...new Set([...words, ...CHAIN_STEP_NAMES])].map(createEntry)),
    isCatalogComplete: true,
    saved: [],
    project: [],
    loadSaved: () => ({ steps: [] }),
    loadProject: () => '',
    isApproved: () => false,
  }
}

/** Text for after `/chain ` that parses to exactly these steps, with no lint warning in any chat, if one exists. */
export function printPasteableLine(steps: readonly Step[]): string | undefined {
  if (!flattenSteps(steps).every(canInline)) return undefined
  const inlined = inlineSavedChains(steps)
  const exact = serializeSteps(inlined, 'exact')
  const hasBlock = flattenSteps(inlined).some(({ kind }) => kind === 'block')
  const text = hasBlock ? `\`\`\`\n${exact}\n\`\`\`` : exact
  try {
    const reparsed = compilePlan(text, createWorstCaseResolver(text), 'chain')
    return reparsed.confirmations.length === 0 &&
      getStepsFingerprint(reparsed.steps) === getStepsFingerprint(inlined)
      ? text
      : undefined
  } catch (error) {
    if (error instanceof ParseError) return undefined
    throw error
  }
}
