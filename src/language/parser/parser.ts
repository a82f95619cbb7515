// Parses a line to a step tree, and records each step's source range for the linter.
//
//   lines    = list { line-end list }            (only with one command per line)
//   list     = step { operator step }
//   pipeline = step { "|" step }
//   step     = "(" lines ")" | compound step (compound-steps.ts) | name text (leaf-steps.ts)
import { isChainCommand, NAME_PATTERN } from '../syntax/command'
import { MAX_DEPTH, MAX_STEPS } from '../syntax/limits'
import { addLineNumber, ParseError } from '../syntax/parse-error'
import type { Operator, Step } from '../syntax/steps'
import { COMPOUND_PARSERS, type StepParser } from './compound-steps'
import { createLeaf, type LeafSpan, type NameToken, scanLeaf } from './leaf-steps'
import {
  type KnownNames,
  type NameRole,
  type ParseMode,
  resolveBareRole,
  resolveRole,
} from './name-resolution'
import { createQuoteSkipper } from './quoting'
import type { QuoteSkipper } from './scan-text'
import {
  checkNestedChain,
  createNotACommandError,
  createUnclosedGroupError,
  createUnknownNameError,
  WORD_PATTERN,
} from './syntax-errors'
import {
  isCommandList,
  isNameEnd,
  isStepStart,
  matchAt,
  matchOperator,
  normalizeSource,
  type ScanState,
  skipTrivia,
} from './tokens'

export interface ParseResult {
  /** Saved chains are not yet expanded. An `id` is the step's line number in a file, or else 0. */
  steps: Step[]
  nameTokens: NameToken[]
  leafSpans: LeafSpan[]
  text: string
  normalized: string
  /** Maps an index in `text` to its line number. Set for a chain file only. */
  getLineNumber?: (index: number) => number
}

const NAME_TOKEN = new RegExp(`/?${NAME_PATTERN}`, 'y')
/** Matches as in `/build, then /test`, which parses and then gets a lint warning. */
const UNSPACED_SEPARATOR = /(?:[,;|]|->|→) *(?:(?:and )?then +|and +)?\/[a-z]/iy

const isPlainList = (steps: readonly Step[]): boolean =>
  steps.every(({ op }) => op === '&&' || op === '|')

class Parser implements StepParser {
  readonly nameTokens: NameToken[] = []
  readonly leafSpans: LeafSpan[] = []
  readonly state: ScanState
  private readonly skipQuoted: QuoteSkipper
  private index = 0
  /** The roles of the enclosing compound steps, outermost first. */
  private readonly enclosingRoles: NameRole[] = []

  constructor(
    private readonly text: string,
    private readonly names: KnownNames,
    private readonly mode: ParseMode,
    private readonly getLineNumber?: ParseResult['getLineNumber'],
  ) {
    const state = createScanState(text, mode)
    this.state = getLineNumber ? { ...state, isList: true, isFile: true } : state
    this.skipQuoted = createQuoteSkipper(this.state.normalized)
  }

  parseAll(): Step[] {
    try {
      const steps = this.parseLines()
      this.index = this.peekIndex()
      const rest = this.text.slice(this.index)
      if (rest) throw new ParseError({ kind: 'afterGroup', text: rest })
      return steps
    } catch (error) {
      throw addLineNumber(error, this.getLineNumber?.(this.index))
    }
  }

  private createStepBase(op: Operator, start: number): { id: number; op: Operator } {
    return { id: this.getLineNumber?.(start) ?? 0, op }
  }

  private peekIndex(): number {
    return skipTrivia(this.state, this.index)
  }

  consumeOperator(...expected: Operator[]): Operator | undefined {
    const index = this.peekIndex()
    const op = matchOperator(this.state, index)
    if (!op || !expected.includes(op)) return undefined
    this.index = index + op.length
    return op
  }

  consumeWord(): string {
    const index = this.peekIndex()
    const word = matchAt(WORD_PATTERN, this.state.normalized, index) ?? ''
    this.index = index + word.length
    return word
  }

  consumeWith<T>(parsePrefix: (text: string) => [T, rest: string]): T {
    const [value, rest] = parsePrefix(this.text.slice(this.peekIndex()))
    this.index = this.text.length - rest.length
    return value
  }

  private parseLines(): Step[] {
    const steps = this.parseSequence('&&', '||', ';', '|')
    while (this.state.isList && isStepStart(this.state, this.peekIndex())) {
      const line = this.parseSequence('&&', '||', ';', '|')
      if (isPlainList(line)) steps.push(...line)
      else steps.push({ id: 0, op: '&&', kind: 'block', steps: line })
    }
    return steps
  }

  parseSequence(...operators: Operator[]): Step[] {
    const steps = [this.parseStep('&&')]
    for (let op = this.consumeOperator(...operators); op; op = this.consumeOperator(...operators))
      steps.push(this.parseStep(op))
    return steps
  }

  parseStep(op: Operator): Step {
    this.index = this.peekIndex()
    if (this.text[this.index] === '(' && isStepStart(this.state, this.index))
      return this.parseGroup(op)
    const nameToken = this.parseName()
    const parseCompound = COMPOUND_PARSERS[nameToken.role]
    if (!parseCompound) return this.parseLeaf(nameToken, op)
    if (this.enclosingRoles.push(nameToken.role) > MAX_DEPTH)
      throw new ParseError({ kind: 'tooDeep' })
    const step = { ...this.createStepBase(op, nameToken.start), ...parseCompound(this) }
    this.enclosingRoles.pop()
    return step
  }

  private parseGroup(op: Operator): Step {
    if (++this.state.groupDepth > MAX_DEPTH) throw new ParseError({ kind: 'tooDeep' })
    const base = this.createStepBase(op, this.index++)
    const steps = this.parseLines()
    this.index = this.peekIndex()
    if (this.text[this.index++] !== ')')
      throw addLineNumber(createUnclosedGroupError(this.state.normalized), base.id)
    this.state.groupDepth--
    return { ...base, kind: 'group', steps }
  }

  isAtEnd(): boolean {
    const index = this.peekIndex()
    return index === this.text.length || /[)&|;]/.test(this.state.normalized.charAt(index))
  }

  private parseName(): NameToken {
    const { normalized, groupDepth } = this.state
    const start = this.index
    const match = matchAt(NAME_TOKEN, normalized, start) ?? ''
    const from = start + match.length
    const isName =
      isNameEnd(normalized, from, groupDepth > 0) || matchAt(UNSPACED_SEPARATOR, normalized, from)
    if (!match || !isName) throw createNotACommandError(normalized, start)
    const name = match.replace('/', '').toLowerCase()
    const nestedChainError =
      /^chain(?::chain)?$/.test(name) && checkNestedChain(normalized, start, from)
    if (nestedChainError) throw nestedChainError
    const nameToken = { name, role: this.resolveNameRole(name, match.startsWith('/')), start, from }
    this.nameTokens.push(nameToken)
    this.index = from
    return nameToken
  }

  private resolveNameRole(name: string, hasSlash: boolean): NameRole {
    const { names, mode } = this
    const isFirst = this.nameTokens.length === 0
    // The host has already run the first name of a typed line as a command.
    if (isFirst && mode === 'typed' && !isChainCommand(name)) return 'command'
    if (hasSlash) return resolveRole(name, names)
    const role = isFirst ? resolveBareRole(name, names, mode) : resolveRole(name, names)
    if (role === 'unlisted' && names.isCatalogComplete)
      throw createUnknownNameError(name, names, this.state.normalized, this.index)
    return role
  }

  private parseLeaf(nameToken: NameToken, op: Operator): Step {
    if (this.leafSpans.length === MAX_STEPS) throw new ParseError({ kind: 'tooManySteps' })
    const scanned = scanLeaf(this.state, nameToken, this.skipQuoted)
    const leafSpan = { ...nameToken, ...scanned, isInEach: this.enclosingRoles.includes('each') }
    this.leafSpans.push(leafSpan)
    this.index = leafSpan.end
    return {
      ...this.createStepBase(op, nameToken.start),
      ...createLeaf(this.text, this.state.normalized, leafSpan, this.names.catalog),
    }
  }
}

export function createScanState(text: string, mode: ParseMode): ScanState {
  const normalized = normalizeSource(text)
  const isTyped = mode === 'typed' && !/^\/chain:/i.test(text)
  return {
    normalized,
    isTyped,
    isList: mode !== 'typed' && isCommandList(normalized),
    groupDepth: 0,
  }
}

/** `text` must be trimmed, non-empty and without options. With `getLineNumber`, it is a file's. */
export function parseLine(
  text: string,
  names: KnownNames,
  mode: ParseMode,
  getLineNumber?: ParseResult['getLineNumber'],
): ParseResult {
  const parser = new Parser(text, names, mode, getLineNumber)
  const steps = parser.parseAll()
  return {
    steps,
    nameTokens: parser.nameTokens,
    leafSpans: parser.leafSpans,
    text,
    normalized: parser.state.normalized,
    getLineNumber,
  }
}
