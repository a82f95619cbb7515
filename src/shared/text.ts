// Truncation of external text.

const MARKER_RESERVE = 64

/** Stands for an unknown amount of text. */
export const OMISSION_MARKER = '\n[… Chain cut text here …]\n'

/** Returns at most the first `maxLength` UTF-16 units, without splitting a surrogate pair. */
export const takeHead = (text: string, maxLength: number): string =>
  text.slice(0, maxLength).replace(/[\uD800-\uDBFF]$/, '')

/** Returns at most the last `maxLength` UTF-16 units, without splitting a surrogate pair. */
export const takeTail = (text: string, maxLength: number): string =>
  text.slice(Math.max(0, text.length - maxLength)).replace(/^[\uDC00-\uDFFF]/, '')

/** Truncates to `maxLength` UTF-16 units. Keeps both ends, since a verdict is often last. */
export function truncateMiddle(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text
  const available = maxLength - MARKER_RESERVE
  const head = takeHead(text, Math.ceil(available / 2))
  const tail = takeTail(text, Math.floor(available / 2))
  if (text.includes(OMISSION_MARKER)) return head + OMISSION_MARKER + tail
  const omittedCount = text.length - head.length - tail.length
  return `${head}\n[… Chain cut ${omittedCount} characters here …]\n${tail}`
}

/**
 * Replaces line breaks with `⏎`, so that two lines shown as one do not look like one command.
 */
export const markLineBreaks = (text: string): string => text.replace(/\r\n?|\n/g, ' ⏎ ')

/** Collapses `text` to one line of at most `maxLength` UTF-16 units. */
export function truncateLine(text: string, maxLength: number): string {
  const line = text
    .slice(0, maxLength * 4)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
  const fits = line.length <= maxLength && text.length <= maxLength * 4
  return fits ? line : `${takeHead(line, maxLength - 1)}…`
}
