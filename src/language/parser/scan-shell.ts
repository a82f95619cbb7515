// Finds the end of a `/sh` step. Quotes, backslashes and parentheses follow bash's rules.
import type { ScanResult } from './scan-text'
import {
  createLineEndTest,
  getCommentLength,
  getContinuationLength,
  isAtLineBoundary,
  isFollowedByStep,
  isGroupEnd,
  isStepEnd,
  matchAt,
  matchOperator,
  type ScanState,
  skipTrivia,
} from './tokens'

const TOKEN = /&&|\|\||\$['(]|<<<?|(?<=[ \n])#|[;|()\n\\'"`]/g
const HERE_DOCUMENT = /<<-? *["'\\]?[A-Za-z_][\w-]*["']?/y
const FENCE =
  /[ \n]*(?:(`{3,9}|~{3,9})(?:(?:bash|sh|shell|zsh)? *\n|(?![`~]|[\w-]+ *\n))|(``?)(?!`))/iy

class ShellScanner {
  readonly result: ScanResult
  /** The stack of unclosed `(`, `"` and backticks. */
  private readonly openDelimiters: string[] = []
  private openIndex = 0
  private isLaterLine = false
  private isComment = false
  /** The delimiters of the here-documents that start on the next line. */
  private heredocDelimiters: string[] = []

  private readonly isStepEndAtLineEnd: ReturnType<typeof createLineEndTest>

  constructor(private readonly state: ScanState) {
    this.isStepEndAtLineEnd = createLineEndTest(state)
    this.result = {
      end: state.normalized.length,
      quotedSpans: [],
      continuations: [],
      comments: [],
    }
  }

  isTerminator(lexeme: string, index: number): boolean {
    if (this.openDelimiters.length > 0) return false
    if (lexeme === ')') return isGroupEnd(this.state, index)
    if (lexeme !== '\n') return isStepEnd(this.state, index, this.isLaterLine)
    const hasHeredocBody = this.state.isFile && this.heredocDelimiters.length > 0
    return !hasHeredocBody && this.isStepEndAtLineEnd(index, true)
  }

  /** Returns the index at which scanning continues. */
  consumeToken(lexeme: string, index: number): number {
    if (lexeme === '\n') return this.consumeLineEnd(index)
    if (this.isComment) return index + lexeme.length
    if (lexeme === '\\') return this.consumeEscape(index)
    if (lexeme === this.getClosingDelimiter()) this.popDelimiter(index)
    else if (this.isOpeningDelimiter(lexeme)) this.pushDelimiter(lexeme, index)
    else if (this.openDelimiters.at(-1) !== '"') return this.consumeUnquoted(lexeme, index)
    return index + lexeme.length
  }

  private getClosingDelimiter(): string | undefined {
    const innermost = this.openDelimiters.at(-1)
    return innermost === '(' ? ')' : innermost
  }

  private isOpeningDelimiter(lexeme: string): boolean {
    return (
      ['$(', '`', '"'].includes(lexeme) || (lexeme === '(' && this.openDelimiters.at(-1) !== '"')
    )
  }

  private pushDelimiter(lexeme: string, index: number): void {
    if (this.openDelimiters.push(lexeme.slice(-1)) === 1) this.openIndex = index
  }

  private popDelimiter(index: number): void {
    this.openDelimiters.pop()
    if (this.openDelimiters.length === 0) this.result.quotedSpans.push([this.openIndex, index + 1])
  }

  private markQuoted(from: number, to: number): number {
    if (this.openDelimiters.length === 0) this.result.quotedSpans.push([from, to])
    this.isLaterLine ||= this.state.normalized.slice(from, to).includes('\n')
    return to
  }

  private consumeEscape(index: number): number {
    const length = getContinuationLength(this.state.normalized, index)
    if (length === 0) return this.markQuoted(index, index + 2)
    if (this.openDelimiters.length === 0) this.result.continuations.push([index, index + length])
    return index + length
  }

  private consumeUnquoted(lexeme: string, index: number): number {
    const { normalized } = this.state
    if (lexeme.endsWith("'")) return this.markQuoted(index, this.findQuoteEnd(lexeme, index))
    const heredocStart = lexeme === '<<' ? matchAt(HERE_DOCUMENT, normalized, index) : undefined
    if (heredocStart) this.heredocDelimiters.push(heredocStart.replace(/^<<-?|[ "'\\]/g, ''))
    return lexeme === '#' ? this.consumeComment(index) : index + (heredocStart ?? lexeme).length
  }

  /** An operator and a step in a command's trailing comment end the step, and get a warning. */
  private consumeComment(from: number): number {
    const { state } = this
    const comment = state.normalized.slice(from, from + getCommentLength(state, from))
    const hasStep = (): boolean =>
      !isAtLineBoundary(state, from - 1, -1) &&
      comment.matchAll(/[&|;]/g).some(({ index }) => matchOperator(state, from + index))
    this.isComment = !comment || this.openDelimiters.length > 0 || hasStep()
    if (this.isComment) return from + 1
    this.result.comments.push([from, from + comment.length])
    return from + comment.length
  }

  /** A backslash escapes in `$'…'`, and not in `'…'`. */
  private findQuoteEnd(lexeme: string, from: number): number {
    const { normalized } = this.state
    let index = from + lexeme.length
    while (index < normalized.length && normalized[index] !== "'")
      index += lexeme === "$'" && normalized[index] === '\\' ? 2 : 1
    return Math.min(index + 1, normalized.length)
  }

  private consumeLineEnd(from: number): number {
    const { normalized } = this.state
    this.isLaterLine = true
    this.isComment = false
    if (this.heredocDelimiters.length === 0) return from + 1
    const delimiters = this.heredocDelimiters.toReversed()
    this.heredocDelimiters = []
    let index = from
    while (delimiters.length > 0 && index < normalized.length) {
      const line = matchAt(/\n.*/y, normalized, index) ?? '\n'
      if (line.trim() === delimiters.at(-1)) delimiters.pop()
      index += line.length
    }
    return this.markQuoted(from + 1, index)
  }
}

function scanCommand(state: ScanState, from: number, isWrapped: boolean): ScanResult {
  const scanner = new ShellScanner(state)
  TOKEN.lastIndex = from
  for (let token = TOKEN.exec(state.normalized); token; token = TOKEN.exec(state.normalized)) {
    if (!isWrapped && scanner.isTerminator(token[0], token.index))
      return { ...scanner.result, end: token.index }
    TOKEN.lastIndex = scanner.consumeToken(token[0], token.index)
  }
  return scanner.result
}

export const scanShell = (state: ScanState, from: number): ScanResult =>
  scanCommand(state, from, false)

function isStepEndAfter(state: ScanState, index: number): boolean {
  const nextIndex = skipTrivia(state, index)
  return state.normalized[nextIndex] === ')'
    ? isGroupEnd(state, nextIndex)
    : isFollowedByStep(state, index, nextIndex)
}

/**
 * Scans a command enclosed in backticks or a code fence. `from` and `to` delimit its contents.
 */
export function scanWrapped(
  state: ScanState,
  start: number,
): (ScanResult & { from: number; to: number; isWrapped: true }) | undefined {
  const { normalized } = state
  FENCE.lastIndex = start
  const [opener, fence, backticks] = FENCE.exec(normalized) ?? []
  const lexeme = fence ?? backticks
  if (!opener || !lexeme) return undefined
  const from = start + opener.length
  const to = normalized.indexOf(lexeme, from)
  const end = to + lexeme.length
  if (to < 0 || !isStepEndAfter(state, end)) return undefined
  const innerResult = scanCommand({ ...state, normalized: normalized.slice(0, to) }, from, true)
  return { ...innerResult, from, to, end, isWrapped: true }
}
