// Markdown helpers. Untrusted text must go through `formatCode` or `formatCodeBlock`.
import { truncateLine } from '../../shared/text'

function createBacktickFence(text: string, minLength: number): string {
  let longest = minLength - 1
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length)
  return '`'.repeat(longest + 1)
}

/** A Markdown code span, in which no text can become a link or an image. */
export function formatCode(text: string, maxLength = 120): string {
  const line = truncateLine(text, maxLength)
  const fence = createBacktickFence(line, 1)
  return fence.length === 1 ? `\`${line}\`` : `${fence} ${line} ${fence}`
}

/** A Markdown code block that the text cannot close. */
export function formatCodeBlock(text: string): string {
  const fence = createBacktickFence(text, 3)
  return `${fence}\n${text}\n${fence}`
}

/** Formats `count` with digit grouping, as in "1,000 items". */
export const pluralize = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

export const joinSentences = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(' ')

export const joinParagraphs = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join('\n\n')
