// Finds where a step's text ends.
import { QUOTE_OPENER } from './quoting'
import {
  createLineEndTest,
  getCommentLength,
  getContinuationLength,
  isBlank,
  isGroupEnd,
  isStepEnd,
  type ScanState,
} from './tokens'

type Span = [from: number, to: number]

export interface ScanResult {
  /** The index of the operator, `)` or newline after the step, or the length of the source. */
  end: number
  /** Quoted ranges, in source order. */
  quotedSpans: Span[]
  /** The range of each line continuation: a backslash and its line ending. */
  continuations: Span[]
  /** The range of each comment inside the step. Only a chain file has any. */
  comments: Span[]
}

export type QuoteSkipper = (lexeme: string, index: number) => number

const TOKEN = new RegExp(String.raw`&&|\|\||[;|()\n\\#]|${QUOTE_OPENER}`, 'g')

/** A backslash at the end of a Windows path is not a line continuation. */
function getJoinLength(normalized: string, index: number): number {
  const length = getContinuationLength(normalized, index)
  for (
    let previousIndex = index - 1;
    length > 0 && previousIndex >= 0 && !isBlank(normalized[previousIndex]);
    previousIndex--
  )
    if (normalized[previousIndex] === '\\' || normalized[previousIndex] === ':') return 0
  return length
}

export function scanText(state: ScanState, from: number, skipQuoted: QuoteSkipper): ScanResult {
  const { normalized } = state
  const result: ScanResult = {
    end: normalized.length,
    quotedSpans: [],
    continuations: [],
    comments: [],
  }
  let parenthesisDepth = 0
  let isLaterLine = false
  const isStepEndAtLineEnd = createLineEndTest(state)

  const consumeToken = (lexeme: string, index: number): number => {
    if (lexeme === '\\') {
      const to = index + getJoinLength(normalized, index)
      if (to > index) result.continuations.push([index, to])
      return Math.max(to, index + 1)
    }
    if (lexeme === '#') return consumeComment(index)
    if (lexeme === '(') parenthesisDepth++
    else if (lexeme === ')') parenthesisDepth = Math.max(0, parenthesisDepth - 1)
    else if (lexeme === '\n') isLaterLine = true
    else if (!/[&|;]/.test(lexeme)) return consumeQuoted(lexeme, index)
    return index + lexeme.length
  }
  const consumeComment = (index: number): number => {
    const to = index + getCommentLength(state, index)
    if (to > index) result.comments.push([index, to])
    return Math.max(to, index + 1)
  }
  const consumeQuoted = (lexeme: string, index: number): number => {
    const to = skipQuoted(lexeme, index)
    if (to > index + lexeme.length) result.quotedSpans.push([index, to])
    isLaterLine ||= normalized.slice(index, to).includes('\n')
    return to
  }
  const isTerminator = (lexeme: string, index: number): boolean => {
    if (lexeme === ')') return parenthesisDepth === 0 && isGroupEnd(state, index)
    return lexeme === '\n' || getCommentLength(state, index) > 0
      ? isStepEndAtLineEnd(index, parenthesisDepth === 0)
      : isStepEnd(state, index, isLaterLine)
  }

  TOKEN.lastIndex = from
  for (let token = TOKEN.exec(normalized); token; token = TOKEN.exec(normalized)) {
    if (isTerminator(token[0], token.index)) return { ...result, end: token.index }
    TOKEN.lastIndex = consumeToken(token[0], token.index)
  }
  return result
}
