// Matches the tokens between steps. All indexes refer to the result of `normalizeSource`.
import { NAME_PATTERN, SPACE_PATTERN } from '../syntax/command'
import type { Operator } from '../syntax/steps'

const NONSTANDARD_CHARACTER = new RegExp(
  String.raw`\r(?=\n)|(?![ \n])${SPACE_PATTERN}|[＆｜；]`,
  'g',
)
const ASCII_OPERATORS: Record<string, string> = { '＆': '&', '｜': '|', '；': ';' }

/** Normalizes spaces, line endings and full-width operators, and preserves the length. */
export const normalizeSource = (text: string): string =>
  text.replace(NONSTANDARD_CHARACTER, (char, index: number) => {
    const endsLine = /[\r\u0085\u2028\u2029]/.test(char) && text[index + 1] !== '\n'
    return ASCII_OPERATORS[char] ?? (endsLine ? '\n' : ' ')
  })

/** The state that determines which tokens are significant. */
export interface ScanState {
  normalized: string
  /** True for a directly typed line, in which `;` and `|` are text. */
  isTyped: boolean
  /** True if a line break between two steps is an operator. */
  isList: boolean
  /** True for a chain file, which has comments, and in which a step may have several lines. */
  isFile?: boolean
  groupDepth: number
}

export function matchAt(pattern: RegExp, text: string, index: number): string | undefined {
  pattern.lastIndex = index
  return pattern.exec(text)?.[0]
}

export const isBlank = (char: string | undefined): boolean => char === ' ' || char === '\n'

const LIST_MARKER = /(?:[-*+•–—]|\d{1,3}[.)]) +/y
const CONTINUATION = /\\ *\n/y
const SLASH_NAME = new RegExp(`/${NAME_PATTERN}`, 'y')
const NAME_TERMINATOR = /[ \n]|$|\\ *\n|(?:&&|\|\|)[ \n]*[/(\\]/y
const OPERATOR = /&&|\|\||(?<=[ \n])[;|](?=[ \n])/y

/** Returns the length of a backslash and line ending at `index`, or 0. */
export const getContinuationLength = (normalized: string, index: number): number =>
  matchAt(CONTINUATION, normalized, index)?.length ?? 0

const COMMENT = /(?<=^|[ \n])#(?= |\n|$)[^\n]*/y

/** Returns the length of a chain file's comment at `index`, or 0. */
export const getCommentLength = ({ normalized, isFile }: ScanState, index: number): number =>
  isFile ? (matchAt(COMMENT, normalized, index)?.length ?? 0) : 0

/** Returns the next index after whitespace, line continuations, comments and list markers. */
export function skipTrivia(state: ScanState, from: number): number {
  const { normalized } = state
  const hasMarkers = state.isList && hasListMarker(normalized)
  let index = from
  let isLineStart = from === 0
  for (;;) {
    const token = hasMarkers && isLineStart ? matchAt(LIST_MARKER, normalized, index) : undefined
    const length = isBlank(normalized[index])
      ? 1
      : (token?.length ?? getContinuationLength(normalized, index) + getCommentLength(state, index))
    if (length === 0) return index
    isLineStart ||= normalized[index] === '\n'
    index += length
  }
}

function skipGroupOpeners(state: ScanState, from: number): number {
  let index = from
  while (state.normalized[index] === '(') index = skipTrivia(state, index + 1)
  return index
}

export const isNameEnd = (normalized: string, index: number, isInGroup: boolean): boolean =>
  matchAt(NAME_TERMINATOR, normalized, index) !== undefined ||
  (isInGroup && normalized[index] === ')')

/** True at a well-formed `/name`, or at opening parentheses followed by one. */
export function isStepStart(state: ScanState, from: number): boolean {
  const { normalized, groupDepth } = state
  const index = skipGroupOpeners(state, from)
  const name = matchAt(SLASH_NAME, normalized, index)
  return (
    name !== undefined && isNameEnd(normalized, index + name.length, groupDepth > 0 || index > from)
  )
}

/** Returns the operator at `index` if a step follows it. */
export function matchOperator(state: ScanState, index: number): Operator | undefined {
  const token = matchAt(OPERATOR, state.normalized, index) as Operator | undefined
  if (!token || (state.isTyped && token.length === 1)) return undefined
  return isStepStart(state, skipTrivia(state, index + token.length)) ? token : undefined
}

export function isAtLineBoundary(state: ScanState, from: number, direction: 1 | -1): boolean {
  const { normalized } = state
  let index = from
  while (normalized[index] === ' ') index += direction
  return (
    normalized[index] === '\n' ||
    (direction === 1 &&
      getContinuationLength(normalized, index) + getCommentLength(state, index) > 0)
  )
}

/** After a step's first line, only an `&&` or `||` at the start or end of a line ends it. */
export function isStepEnd(state: ScanState, index: number, isLaterLine: boolean): boolean {
  const op = matchOperator(state, index)
  if (!op || !isLaterLine) return op !== undefined
  return (
    op.length === 2 &&
    (isAtLineBoundary(state, index - 1, -1) || isAtLineBoundary(state, index + 2, 1))
  )
}

/** True if the `)` at `index`, which is unmatched within its step, closes a group. */
export function isGroupEnd(state: ScanState, index: number): boolean {
  if (state.groupDepth === 0) return false
  const nextIndex = skipTrivia(state, index + 1)
  return state.normalized[nextIndex] === ')' || isFollowedByStep(state, index, nextIndex)
}

/** True if the trivia from `index` to `nextIndex` leads to another step or to the source's end. */
export function isFollowedByStep(state: ScanState, index: number, nextIndex: number): boolean {
  const { normalized, isList } = state
  if (nextIndex === normalized.length || matchOperator(state, nextIndex)) return true
  const isNewLine = isList && normalized.slice(index, nextIndex).includes('\n')
  return isNewLine && isStepStart(state, nextIndex)
}

/**
 * Returns a test for whether the line break or comment at `index` ends the current step. In a
 * chain file, it does only if the next line is syntax.
 */
export function createLineEndTest(
  state: ScanState,
): (index: number, canCloseGroup: boolean) => boolean {
  // Skips the lines that an earlier call has inspected, which keeps the scan linear.
  let inspectedEnd = 0
  return (index, canCloseGroup) => {
    if (!state.isFile) return state.isList
    if (index < inspectedEnd) return false
    const nextIndex = skipTrivia(state, index)
    inspectedEnd = skipGroupOpeners(state, nextIndex)
    return state.normalized[nextIndex] === ')'
      ? canCloseGroup && isGroupEnd(state, nextIndex)
      : isFollowedByStep(state, index, nextIndex)
  }
}

const hasListMarker = (line: string): boolean => matchAt(LIST_MARKER, line, 0) !== undefined

const splitNonBlankLines = (normalized: string): string[] =>
  normalized.split('\n').flatMap((line) => line.trim() || [])

/**
 * Finds the first line that starts no step, or whose use of a list marker differs from line 1.
 */
function findInvalidListLine(lines: string[]): string | undefined {
  const hasMarkers = hasListMarker(lines[0] ?? '')
  return lines.find((line, i) => {
    const terminatedLine = i < lines.length - 1 ? `${line}\n` : line
    const state = { normalized: terminatedLine, isTyped: false, isList: true, groupDepth: 1 }
    return hasListMarker(line) !== hasMarkers || !isStepStart(state, skipTrivia(state, 0))
  })
}

/** True if every line starts a step, and either all lines or none have list markers. */
export const isCommandList = (normalized: string): boolean =>
  findInvalidListLine(splitNonBlankLines(normalized)) === undefined

/**
 * For a source that starts with a list marker, finds the first line that is not a list item.
 */
export const findMalformedListItem = (normalized: string): string | undefined =>
  hasListMarker(normalized) ? findInvalidListLine(splitNonBlankLines(normalized)) : undefined
