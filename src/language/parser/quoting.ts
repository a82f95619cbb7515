// Finds the end of quoted text, inside which operators are literal.
import { isBlank, matchAt } from './tokens'

const DOUBLE_QUOTES = '"“”„'
const SINGLE_QUOTES = "'‘’"
const QUOTE_PREFIXES = `([{<=:,&|${DOUBLE_QUOTES}${SINGLE_QUOTES}`

/** Matches a token that may open quoted text. */
export const QUOTE_OPENER = `\`+|~{3,}|[${DOUBLE_QUOTES}${SINGLE_QUOTES}]`

/** An apostrophe that marks omitted letters, as in `'90s` and `'til`. */
const ELISION = /['‘’](?:\d0s|\d\d|em|til|tis|twas|cause|bout|n)(?=[ \n.,;!?-]|$)/iy
const WRAPPER_PATTERNS = [
  /^(`{3,9}|~{3,9})(?:[\w-]*[ \r]*\n)?(?<inner>[^]*[^`~])\1$/,
  /^(`{1,2})(?<inner>[^]+)\1$/,
  new RegExp(`^[${DOUBLE_QUOTES}](?<inner>[^]+)[${DOUBLE_QUOTES}]$`),
  new RegExp(`^[${SINGLE_QUOTES}](?<inner>[^]+)[${SINGLE_QUOTES}]$`),
]

/**
 * Matches if the first quote closes before an operator or newline, and so does not wrap the
 * text.
 */
const MULTIPLE_QUOTED_SPANS = /^(?:`[^`]+`|["“][^"“”]+["”]|['‘][^'‘’]+['’]) *[&|;\n]/

/** An escaped quote is not a closer, nor is an apostrophe before a letter or digit. */
const CLOSERS = {
  double: new RegExp(`(?<!\\\\)[${DOUBLE_QUOTES}]`, 'g'),
  single: new RegExp(`(?<!\\\\)[${SINGLE_QUOTES}](?![\\p{L}\\p{N}])`, 'gu'),
  backtick: /(?<!`)`(?!`)/g,
  doubleBacktick: /(?<!`)``(?!`)/g,
}

function findFenceEnd(text: string, token: string, from: number): number {
  const fencePattern = token.startsWith('`') ? /`{3,}/g : /~{3,}/g
  fencePattern.lastIndex = from
  for (let match = fencePattern.exec(text); match; match = fencePattern.exec(text))
    if (match[0].length >= token.length) return fencePattern.lastIndex
  return text.length
}

function getCloserPattern(token: string, previousChar: string): RegExp | undefined {
  if (token.startsWith('`')) return token.length === 1 ? CLOSERS.backtick : CLOSERS.doubleBacktick
  if (!isBlank(previousChar) && !QUOTE_PREFIXES.includes(previousChar)) return undefined
  return DOUBLE_QUOTES.includes(token) ? CLOSERS.double : CLOSERS.single
}

/**
 * Returns a function that maps an opener at `index` to the index at which scanning continues.
 */
export function createQuoteSkipper(text: string): (token: string, index: number) => number {
  // Caches failed searches for a closer, which keeps the scan linear.
  const missingClosers = new Set<RegExp>()
  return (token, index) => {
    const from = index + token.length
    const previousChar = text.charAt(index - 1)
    if (token.startsWith('~')) return isBlank(previousChar) ? findFenceEnd(text, token, from) : from
    if (token.length >= 3) return findFenceEnd(text, token, from)
    const closer = getCloserPattern(token, previousChar)
    if (!closer || missingClosers.has(closer) || matchAt(ELISION, text, index)) return from
    closer.lastIndex = from
    if (closer.test(text)) return closer.lastIndex
    missingClosers.add(closer)
    return from
  }
}

/** Removes quotes, backticks or a code fence that enclose all of `text`. */
export function stripOuterQuotes(text: string): string {
  for (const pattern of WRAPPER_PATTERNS) {
    const inner = pattern.exec(text)?.groups?.inner
    if (inner !== undefined && !MULTIPLE_QUOTED_SPANS.test(text)) return inner
  }
  return text
}
