// Rejects a variable that is used where it has no value, and a name that `/set` cannot assign.
import { isProjectChain, type KnownNames } from '../parser/name-resolution'
import { bindChainArguments } from '../syntax/chain-arguments'
import { isOneOf, parseCommand } from '../syntax/command'
import { ParseError, type ParseErrorReason } from '../syntax/parse-error'
import { BUILTIN_VARIABLES, EMPTY_SCOPE, VARIABLE_NAME_PATTERN } from '../syntax/placeholders'
import { getOwnText, listAssignedNames, listRequiredVariables } from '../syntax/step-variables'
import { flattenSteps, getChildSteps, type Step } from '../syntax/steps'

/** Bash overwrites these, or changes its behavior for them, so a value would not stay text. */
const BASH_VARIABLE =
  /^(?:_|BASH\w*|COMP_\w+|EPOCH\w+|HIST[A-Z]+|PS\d|S?RANDOM|SECONDS|LINENO|IFS|ENV|CDPATH|GLOB[A-Z]+|SHELLOPTS|POSIXLY_CORRECT|OPT(?:ARG|IND|ERR)|(?:OLD)?PWD|SHLVL|PPID|E?UID|GROUPS|FUNCNAME|PIPESTATUS|DIRSTACK|HOSTNAME|(?:HOST|OS|MACH)TYPE|TMOUT)$/
const VARIABLE_NAME = new RegExp(`^${VARIABLE_NAME_PATTERN}$`)
const POSITIONAL_PARAMETER = /^[1-9]$/

/** What is known of the run in which a line's steps will execute. */
export interface RunScope {
  isEnvironmentVariable?: (name: string) => boolean
  /** Returns the whole run, if the line's steps become part of one or run for each card. */
  embedSteps?: (steps: readonly Step[]) => Step[]
}

interface UsageScope {
  /** The variables that the enclosing steps define, without those of `/set`. */
  definedNames: ReadonlySet<string>
  /** The arguments of the enclosing named chain. */
  argumentNames: ReadonlySet<string>
  chainName?: string
}

const defineNames = (scope: UsageScope, ...names: string[]): UsageScope => ({
  ...scope,
  definedNames: new Set([...scope.definedNames, ...names]),
})

class UsageChecker {
  private readonly assignedNames = new Set<string>()
  private readonly assignableNames: ReadonlySet<string>
  private readonly hasEach: boolean

  constructor(
    tree: readonly Step[],
    private readonly names: KnownNames & RunScope,
    /** A saved chain may be called where any variable is defined. */
    private readonly isSaving: boolean,
  ) {
    this.assignableNames = listAssignedNames(tree)
    this.hasEach = flattenSteps(tree).some((step) => step.kind === 'each' && step.over === 'lines')
  }

  checkSteps(steps: readonly Step[], scope: UsageScope): void {
    let isHandler = false
    for (const [i, step] of steps.entries()) {
      isHandler = i > 0 && (step.op === '||' || (step.op === '|' && isHandler))
      this.checkStep(step, isHandler ? defineNames(scope, 'ERROR') : scope)
    }
  }

  private checkStep(step: Step, scope: UsageScope): void {
    const reason =
      step.kind === 'set' ? this.checkAssignment(step.text, scope) : this.checkUses(step, scope)
    const { chainName: name } = scope
    const chainName = name ? { name, isProject: isProjectChain(name, this.names) } : undefined
    if (reason) throw new ParseError({ ...reason, chainName, lineNumber: step.id })
    if (step.kind === 'set') this.assignedNames.add(step.text)
    else this.checkChildren(step, scope)
  }

  private checkChildren(step: Step, scope: UsageScope): void {
    if (step.kind === 'retry') {
      this.checkSteps(step.check, scope)
      this.checkSteps(step.repair, defineNames(scope, 'ERROR'))
    } else if (step.kind === 'saved') {
      const argumentNames = new Set(bindChainArguments(step, EMPTY_SCOPE).keys())
      this.checkSteps(step.steps, { ...scope, argumentNames, chainName: step.name })
    } else if (step.kind === 'each') {
      const loopNames = step.over === 'cards' ? ['CARD_ID', 'CARD_TITLE'] : ['ITEM']
      this.checkSteps(step.steps, defineNames(scope, ...loopNames))
    } else this.checkSteps(getChildSteps(step), scope)
  }

  private checkAssignment(name: string, scope: UsageScope): ParseErrorReason | undefined {
    if (!VARIABLE_NAME.test(name)) return { kind: 'invalidVariableName', text: name }
    if (isOneOf(BUILTIN_VARIABLES, name) || scope.argumentNames.has(name))
      return { kind: 'reservedVariable', name, owner: 'chain' }
    if (BASH_VARIABLE.test(name)) return { kind: 'reservedVariable', name, owner: 'bash' }
    return this.names.isEnvironmentVariable?.(name)
      ? { kind: 'reservedVariable', name, owner: 'environment' }
      : undefined
  }

  private checkUses(step: Step, scope: UsageScope): ParseErrorReason | undefined {
    const text = getOwnText(step)
    const usedNames = listRequiredVariables(step)
    const name = usedNames.find((candidate) =>
      POSITIONAL_PARAMETER.test(candidate)
        ? true
        : this.isUndefined(candidate, scope) && !this.isLiteralText(candidate, step, scope),
    )
    if (name === undefined) return this.checkLetterCase(usedNames, scope)
    if (name === 'ITEM' && /\| *each /.test(text)) return { kind: 'eachWithoutSlash' }
    return { kind: 'undefinedVariable', name, text }
  }

  /** Rejects a name that has no value, but differs only in letter case from one that the user chose. */
  private checkLetterCase(
    usedNames: readonly string[],
    { definedNames, argumentNames }: UsageScope,
  ): ParseErrorReason | undefined {
    if (this.isSaving || usedNames.length === 0) return undefined
    const chosenNames = [...this.assignableNames.union(argumentNames)].filter(
      (name) => !isOneOf(BUILTIN_VARIABLES, name),
    )
    for (const name of new Set(usedNames)) {
      if (chosenNames.includes(name) || definedNames.has(name) || BASH_VARIABLE.test(name)) continue
      const expectedName = chosenNames.find((other) => other.toLowerCase() === name.toLowerCase())
      if (expectedName && !this.names.isEnvironmentVariable?.(name))
        return { kind: 'variableCaseMismatch', name, expectedName }
    }
    return undefined
  }

  /** False for a name that is not Chain's: it belongs to the environment, or is text. */
  private isUndefined(name: string, { definedNames, argumentNames }: UsageScope): boolean {
    if (this.isSaving || definedNames.has(name) || argumentNames.has(name)) return false
    return this.assignableNames.has(name)
      ? !this.assignedNames.has(name)
      : isOneOf(BUILTIN_VARIABLES, name)
  }

  /** A prompt may mention `$ARGUMENTS`, and `$ITEM` in a line that has no `/each`. */
  private isLiteralText(name: string, step: Step, { chainName }: UsageScope): boolean {
    if (step.kind === 'shell') return false
    if (name !== 'ITEM') return name === 'ARGUMENTS'
    const text = getOwnText(step)
    const isWholeArgument = (parseCommand(text)?.args ?? text) === '$ITEM'
    return chainName !== undefined || !(isWholeArgument || this.hasEach)
  }
}

/** Throws a `ParseError`. `tree` is the whole run, with its named chains expanded. */
export function validateVariableUsage(
  tree: readonly Step[],
  names: KnownNames & RunScope,
  isSaving: boolean,
): void {
  new UsageChecker(tree, names, isSaving).checkSteps(tree, {
    definedNames: new Set(),
    argumentNames: new Set(),
  })
}
