// One compiler pass: parses a line, expands saved and project chains, and collects
// confirmations.
import { lintLine } from '../lint/lint'
import {
  type ChainHeader,
  EMPTY_HEADER,
  mergeHeaders,
  parseHeader,
  serializeHeader,
} from '../parser/chain-header'
import {
  describeUnlistedName,
  isKnownName,
  isProjectChain,
  type NameResolver,
  type ParseMode,
  STEP_NAMES,
} from '../parser/name-resolution'
import { parseLine, type ParseResult } from '../parser/parser'
import { CHAIN_STEP_NAMES, isOneOf, parseCommandName, SAY_COMMAND } from '../syntax/command'
import type { Confirmation } from '../syntax/confirmations'
import { MAX_DEPTH, MAX_STEPS } from '../syntax/limits'
import { ParseError, type TextEdit } from '../syntax/parse-error'
import {
  embedInBoard,
  getLeaves,
  isLeaf,
  mapChildLists,
  type Parameter,
  type Step,
} from '../syntax/steps'
import { assertNoWarnings, parseChainFile } from './chain-file'
import { createLintWarning } from './lint-warning'
import { validateTree } from './validate'
import { type RunScope, validateVariableUsage } from './variable-usage'

export interface Analysis {
  steps: Step[]
  confirmations: Confirmation[]
  approvals: string[]
  /** The header of the named chain that is the whole line. */
  header: ChainHeader
  /** Edits that would resolve some of `confirmations`. */
  edits: TextEdit[]
}

const MAX_LINT_WARNINGS = 5

/** The fields that `getStepsFingerprint` covers. Step ids and field order do not affect it. */
const FINGERPRINT_FIELDS =
  'kind op name line text args limit delayMs durationMs over keepGoing check repair steps parameters defaultValue'.split(
    ' ',
  )
export const getStepsFingerprint = (steps: readonly Step[]): string =>
  JSON.stringify(steps, FINGERPRINT_FIELDS)

/** The nesting depth of a step. */
interface Nesting {
  groupDepth: number
  /** The number of enclosing saved chains, `/retry` and `/each` steps. */
  constructDepth: number
  chainStack: string[]
  /** True inside a project chain, whose approval covers its whole expansion. */
  isCoveredByApproval: boolean
  /** True if no other step is beside or around this one, except for named chains. */
  isWholeLine: boolean
}

interface ExpandedChain {
  steps: Step[]
  header: ChainHeader
  parameters?: Parameter[]
}

class Analyzer {
  readonly confirmations: Confirmation[] = []
  readonly approvals = new Set<string>()
  header = EMPTY_HEADER
  private leafCount = 0

  constructor(private readonly names: NameResolver) {}

  hold(hold: Confirmation): void {
    const serialized = JSON.stringify(hold)
    const isFull = hold.kind === 'lint' && this.countConfirmations('lint') === MAX_LINT_WARNINGS
    if (!isFull && !this.confirmations.some((other) => JSON.stringify(other) === serialized))
      this.confirmations.push(hold)
  }

  private countConfirmations(kind: Confirmation['kind']): number {
    return this.confirmations.filter((other) => other.kind === kind).length
  }

  /** Adds a confirmation for each step with a lint warning, and returns the suggested edits. */
  lintSteps(parsed: ParseResult): TextEdit[] {
    const diagnostics = lintLine(parsed, (name) => isKnownName(name, this.names))
    for (const diagnostic of diagnostics) {
      const warning = createLintWarning(parsed, diagnostic)
      if (!this.confirmations.some((other) => other.kind === 'lint' && other.step === warning.step))
        this.hold(warning)
    }
    return diagnostics.flatMap(({ edit }) => edit ?? [])
  }

  /** Adds a confirmation where a chat command shadows, or may shadow, a name such as `/sh`. */
  checkShortNames({ nameTokens, text }: ParseResult, mode: ParseMode): void {
    const isFirstUnambiguous = mode === 'typed' || (mode === 'chain' && /^[a-z]/i.test(text))
    for (const { name, role } of nameTokens.slice(Number(isFirstUnambiguous))) {
      const isStepName = role === name && isOneOf(STEP_NAMES, name)
      if (isStepName && !this.names.isCatalogComplete) this.hold({ kind: 'unchecked', name })
      if (role === 'command' && isOneOf(CHAIN_STEP_NAMES, name) && !this.names.isApproved(name)) {
        this.hold({ kind: 'shortName', name })
        this.approvals.add(name)
      }
    }
  }

  expandSteps(steps: readonly Step[], nesting: Nesting): Step[] {
    if (Math.max(nesting.groupDepth, nesting.constructDepth) > MAX_DEPTH)
      throw new ParseError({ kind: 'tooDeep' })
    return steps.map((step) => {
      if (isLeaf(step) && ++this.leafCount > MAX_STEPS)
        throw new ParseError({ kind: 'tooManySteps' })
      const isWholeLine = nesting.isWholeLine && steps.length === 1 && step.kind === 'saved'
      const innerNesting = { ...nesting, isWholeLine }
      if (step.kind === 'group') innerNesting.groupDepth++
      else if (step.kind !== 'block') innerNesting.constructDepth++
      if (step.kind === 'saved') return this.expandChain(step, innerNesting)
      return mapChildLists(step, (list) => this.expandSteps(list, innerNesting))
    })
  }

  private expandChain(call: Step & { kind: 'saved' }, nesting: Nesting): Step {
    const { name, id: lineNumber } = call
    const chainStack = [...nesting.chainStack, name]
    if (nesting.chainStack.includes(name)) {
      const names = chainStack.slice(chainStack.indexOf(name))
      throw new ParseError({ kind: 'cycle', names, lineNumber })
    }
    const { header, ...body } = this.names.saved.includes(name)
      ? this.expandSavedChain(name, { ...nesting, chainStack })
      : this.expandProjectChain(name, { ...nesting, chainStack })
    if (serializeHeader(header) && !nesting.isWholeLine)
      throw new ParseError({ kind: 'notWholeLine', name, lineNumber })
    this.header = mergeHeaders(header, this.header)
    return { ...call, ...body }
  }

  private expandSavedChain(name: string, nesting: Nesting): ExpandedChain {
    const { steps, header = '' } = this.names.loadSaved(name)
    return { steps: this.expandSteps(steps, nesting), header: parseHeader(header, true)[0] }
  }

  private expandProjectChain(name: string, nesting: Nesting): ExpandedChain {
    if (!isProjectChain(name, this.names)) throw new ParseError({ kind: 'missingChain', name })
    try {
      const { header, parameters, parsed } = parseChainFile(
        this.names.loadProject(name),
        this.names,
      )
      assertNoWarnings(parsed, this.names)
      this.checkShortNames(parsed, 'chain')
      const steps = this.expandSteps(parsed.steps, { ...nesting, isCoveredByApproval: true })
      const chain = { steps, header, ...(parameters && { parameters }) }
      if (!nesting.isCoveredByApproval) this.requireApproval(name, chain)
      return chain
    } catch (error) {
      if (!(error instanceof ParseError) || error.details.chainName) throw error
      throw new ParseError({ ...error.details, chainName: { name, isProject: true } })
    }
  }

  /** The key covers the steps, the header and the parameters, and not the values of a call. */
  private requireApproval(name: string, chain: ExpandedChain): void {
    const header = serializeHeader(mergeHeaders(chain.header, this.header))
    const key = [name, getStepsFingerprint(chain.steps), header, JSON.stringify(chain.parameters)]
      .filter(Boolean)
      .join(' ')
    if (this.names.isApproved(key)) return
    this.hold({ kind: 'project', name, header })
    this.approvals.add(key)
  }

  /** Adds a confirmation for each name missing from the catalog, and returns the corrections. */
  checkUnlistedNames(
    steps: readonly Step[],
    { nameTokens }: ParseResult,
    startedName?: string,
  ): TextEdit[] {
    const { catalog, isCatalogComplete } = this.names
    const usedNames = getLeaves(steps).flatMap((leaf) =>
      leaf.kind === 'command' ? parseCommandName(leaf.line) : [],
    )
    const unknownNames = [...new Set(usedNames)].filter(
      (other) => !catalog.has(other) && other !== SAY_COMMAND && other !== startedName,
    )
    return unknownNames.flatMap((typedName) => {
      const { name, suggestion } = describeUnlistedName(typedName, this.names)
      this.hold(
        isCatalogComplete ? { kind: 'unlisted', name, suggestion } : { kind: 'unchecked', name },
      )
      const occurrences =
        suggestion && isCatalogComplete
          ? nameTokens.filter((token) => token.name === typedName)
          : []
      return occurrences.map(({ start, from }) => ({
        from: start,
        to: from,
        insert: `/${suggestion}`,
      }))
    })
  }
}

export function analyzeLine(
  text: string,
  names: NameResolver & RunScope,
  mode: ParseMode,
  savingAs?: string,
): Analysis {
  const isSaving = mode === 'saving'
  const parsed = parseLine(text, names, mode)
  const analyzer = new Analyzer(names)
  const edits = analyzer.lintSteps(parsed)
  analyzer.checkShortNames(parsed, mode)
  const chainStack = savingAs ? [savingAs] : []
  // A saved chain stores only a project chain's name, so approval is deferred until it runs.
  const steps = analyzer.expandSteps(parsed.steps, {
    groupDepth: 0,
    constructDepth: 0,
    chainStack,
    isCoveredByApproval: isSaving,
    isWholeLine: true,
  })
  try {
    const tree = analyzer.header.isBoard
      ? embedInBoard(steps)
      : (names.embedSteps?.(steps) ?? steps)
    validateTree(tree, names, isSaving)
    validateVariableUsage(tree, names, isSaving)
  } catch (error) {
    throw error instanceof ParseError ? new ParseError(error.details, edits[0]) : error
  }
  const startedName = mode === 'typed' ? parsed.nameTokens[0]?.name : undefined
  edits.push(...analyzer.checkUnlistedNames(steps, parsed, startedName))
  const { confirmations, approvals, header } = analyzer
  return { steps, edits, confirmations, approvals: [...approvals], header }
}
