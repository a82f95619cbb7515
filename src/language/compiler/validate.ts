// Semantic validation of a step tree whose saved chains are expanded.
import { describeUnlistedName, isProjectChain, type KnownNames } from '../parser/name-resolution'
import { bindChainArguments } from '../syntax/chain-arguments'
import {
  isChainCommand,
  isOneOf,
  parseCommand,
  parseCommandName,
  SAY_COMMAND,
  SUBCOMMANDS,
} from '../syntax/command'
import { MAX_LINE_LENGTH, MAX_TITLE_LENGTH } from '../syntax/limits'
import { ParseError, type ParseErrorReason } from '../syntax/parse-error'
import { findPipeDeadEnd, isPassThroughStep } from '../syntax/pipes'
import {
  BUILTIN_VARIABLES,
  EMPTY_SCOPE,
  findPlaceholders,
  getSubstitutedLength,
  substitutePlaceholders,
  usesArguments,
  usesItem,
  type VariableScope,
  wouldStackSkills,
} from '../syntax/placeholders'
import { listAssignedNames } from '../syntax/step-variables'
import { getChildSteps, getLeaves, isLeaf, type Leaf, type Step } from '../syntax/steps'

export const EFFORT_LEVELS = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']

type SavedChainStep = Step & { kind: 'saved' }

interface ValidationContext {
  /** The arguments of the enclosing named chain. Other values are unknown until run time. */
  chainArguments: VariableScope
  /** True if the first step of the list receives piped output. */
  hasPipedInput: boolean
  chainName?: string
  /** The current step's line in the file of `chainName`, or 0. */
  lineNumber?: number
}

export const getLeafText = (leaf: Leaf): string => (leaf.kind === 'command' ? leaf.line : leaf.text)

function getLeafName(leaf: Leaf): string {
  if (leaf.kind === 'command') return parseCommandName(leaf.line)
  return leaf.kind === 'window' ? leaf.name : leaf.kind.replace('shell', 'sh')
}

/** Ignores the body of a nested saved chain, which has its own `$ARGUMENTS`. */
function hasArgumentsPlaceholder(step: Step): boolean {
  if (isLeaf(step)) return usesArguments(getLeafText(step))
  return step.kind === 'saved'
    ? usesArguments(step.args)
    : getChildSteps(step).some(hasArgumentsPlaceholder)
}

/** True for a body such as that of `/each /clear && /review`, which lacks parentheses. */
const isNoOpBody = (steps: readonly Step[]): boolean =>
  getLeaves(steps).every((leaf) => isPassThroughStep(leaf) && !usesItem(getLeafText(leaf)))

function checkWindowCommand(name: string, text: string): ParseErrorReason | undefined {
  if (name === 'clear') return text ? { kind: 'clearWithText', text } : undefined
  if (name === 'rename')
    return text && text.length <= MAX_TITLE_LENGTH ? undefined : { kind: 'invalidTitle' }
  return EFFORT_LEVELS.includes(text.toLowerCase()) ? undefined : { kind: 'invalidEffort', text }
}

function getChainCommandError(name: string, names: KnownNames): ParseErrorReason {
  const shortName = name.replace(/^chain:/, '')
  const exists = isChainCommand(shortName) || SUBCOMMANDS.includes(shortName)
  return exists
    ? { kind: 'notAStep', name }
    : { kind: 'unknownChainCommand', ...describeUnlistedName(name, names) }
}

function checkSayArguments(args: string, { catalog }: KnownNames): ParseErrorReason | undefined {
  if (!args) return { kind: 'needsText', name: 'say' }
  const stackedName = parseCommandName(args)
  return catalog.get(stackedName)?.kind === 'prompt'
    ? { kind: 'stacksSkills', name: 'say', stackedName }
    : undefined
}

function checkCommand(
  template: string,
  line: string,
  names: KnownNames,
): ParseErrorReason | undefined {
  const command = parseCommand(line)
  if (!command) return { kind: 'notACommand', text: line }
  const { name, args } = command
  if (wouldStackSkills(template, line))
    return { kind: 'stacksSkills', name, stackedName: parseCommandName(args) }
  if (name === SAY_COMMAND) return checkSayArguments(args, names)
  if (isChainCommand(name)) return getChainCommandError(name, names)
  return names.catalog.get(name)?.kind === 'window' ? { kind: 'windowOnly', name } : undefined
}

class Validator {
  private expandedLength = 0

  constructor(
    private readonly names: KnownNames,
    private readonly isSaving: boolean,
    private readonly assignedNames: ReadonlySet<string>,
  ) {}

  validateSteps(steps: readonly Step[], context: ValidationContext): void {
    let { hasPipedInput } = context
    for (const [i, step] of steps.entries()) {
      const previous = steps[i - 1]
      if (previous)
        hasPipedInput = step.op === '|' && (hasPipedInput || !isPassThroughStep(previous))
      const stepContext = { ...context, hasPipedInput, lineNumber: step.id }
      this.step(step, stepContext)
      if (previous && step.op === '|')
        this.throwIfInvalid(this.checkPipe(steps.slice(i)), stepContext)
    }
  }

  private throwIfInvalid(
    reason: ParseErrorReason | undefined,
    { chainName: name, lineNumber }: ValidationContext,
  ): void {
    if (!reason) return
    const location = name ? { name, isProject: isProjectChain(name, this.names) } : undefined
    throw new ParseError({ ...reason, chainName: location, lineNumber })
  }

  private checkPipe(steps: readonly Step[]): ParseErrorReason | undefined {
    // Assumes that an unlisted command starts a turn. If it does not, the run pauses there.
    const deadEnd = findPipeDeadEnd(steps, (line) => {
      const { name = '', args = '' } = parseCommand(line) ?? {}
      return this.names.catalog.get(name)?.startsTurn(args) ?? true
    })
    return (
      deadEnd && {
        kind: isPassThroughStep(deadEnd) ? 'pipeEndsEarly' : 'noPipeConsumer',
        name: getLeafName(deadEnd),
      }
    )
  }

  private step(step: Step, context: ValidationContext): void {
    if (isLeaf(step)) return this.throwIfInvalid(this.checkLeaf(step, context), context)
    if (step.kind === 'saved') return this.validateSavedChain(step, context)
    if (step.kind === 'retry') {
      this.validateSteps(step.check, context)
      return this.validateSteps(step.repair, { ...context, hasPipedInput: false })
    }
    if (step.kind !== 'each' || step.over === 'cards')
      return this.validateSteps(step.steps, context)
    if (!context.hasPipedInput) this.throwIfInvalid({ kind: 'eachWithoutInput' }, context)
    if (isNoOpBody(step.steps)) this.throwIfInvalid({ kind: 'eachWithoutWork' }, context)
    this.validateSteps(step.steps, { ...context, hasPipedInput: false })
  }

  private validateSavedChain(step: SavedChainStep, context: ValidationContext): void {
    const { name, args, steps } = step
    if (getSubstitutedLength(args, context.chainArguments) > MAX_LINE_LENGTH)
      throw new ParseError({ kind: 'tooLongExpanded' })
    const text = substitutePlaceholders(args, context.chainArguments)
    if (text && !step.parameters && !steps.some(hasArgumentsPlaceholder))
      this.throwIfInvalid({ kind: 'unusedArguments', name, text }, context)
    const chainArguments = this.bindArguments(step, context)
    this.validateSteps(steps, { ...context, chainArguments, chainName: name })
  }

  private bindArguments(step: SavedChainStep, context: ValidationContext): VariableScope {
    try {
      return bindChainArguments(step, context.chainArguments)
    } catch (error) {
      if (error instanceof ParseError) this.throwIfInvalid(error.details, context)
      throw error
    }
  }

  private checkLeaf(leaf: Leaf, context: ValidationContext): ParseErrorReason | undefined {
    if (leaf.kind === 'set') return context.hasPipedInput ? undefined : { kind: 'setWithoutInput' }
    const template = getLeafText(leaf)
    // A shell step receives `$ARGUMENTS` as an environment variable, not by substitution.
    const scope = leaf.kind === 'shell' ? EMPTY_SCOPE : context.chainArguments
    this.expandedLength += getSubstitutedLength(template, scope)
    if (this.expandedLength > MAX_LINE_LENGTH) throw new ParseError({ kind: 'tooLongExpanded' })
    const text = substitutePlaceholders(template, scope)
    if (leaf.kind === 'command') return checkCommand(template, text, this.names)
    if (leaf.kind !== 'window')
      return text ? undefined : { kind: 'needsText', name: getLeafName(leaf) }
    return this.hasUnresolvedPlaceholder(text) && leaf.name !== 'clear'
      ? undefined
      : checkWindowCommand(leaf.name, text)
  }

  /** True if `text` has a placeholder whose value is unknown until the step runs. */
  private hasUnresolvedPlaceholder(text: string): boolean {
    return findPlaceholders(text).some(
      ({ name }) =>
        this.isSaving || isOneOf(BUILTIN_VARIABLES, name) || this.assignedNames.has(name),
    )
  }
}

/**
 * Throws a `ParseError`. `isSaving` assumes piped input, since a saved chain may follow `|`.
 */
export function validateTree(steps: readonly Step[], names: KnownNames, isSaving: boolean): void {
  new Validator(names, isSaving, listAssignedNames(steps)).validateSteps(steps, {
    chainArguments: EMPTY_SCOPE,
    hasPipedInput: isSaving,
  })
}
