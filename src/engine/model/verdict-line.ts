// Parses the line with which a model ends its reply to give a verdict.
import { MAX_REASON_LENGTH } from '../../language/syntax/limits'
import { truncateMiddle } from '../../shared/text'

export const SUCCESS_LINE = 'Chain step succeeded:'
export const FAILURE_LINE = 'Chain step failed:'

type Verdict = { kind: 'succeeded' } | { kind: 'failed'; reason: string }

const BARE_FENCE_PATTERN = /^\s*(`{3,}|~{3,})\w*\s*$/
/** Captures the fence and its info string. A fence may open inside a list item. */
const FENCE_PATTERN = /^\s*(?:(?:[-+*]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})(.*)$/
/** Emphasis, code marks, tags, and heading or list markers. Excludes quotes and strikethrough. */
const MARKUP_PATTERN =
  /[*_`]|<\/?(?!(?:s|del|strike|blockquote|q|pre)>)\w+>|^[\s\u200B]*(?:#{1,6}|[-+•]|\d+[.)])\s/g
const FAILURE_PATTERN = /^chain\s+step\s+failed\s*[:：]/i

/** In Claude Code's mod runtime, splitting a long reply on a regular expression takes milliseconds. */
const splitLines = (reply: string): string[] =>
  reply.trimEnd().replaceAll('\r\n', '\n').replaceAll('\r', '\n').split('\n')

const stripMarkup = (line: string): string =>
  line
    .replace(MARKUP_PATTERN, '')
    .replace(/[\s\u200B]+/g, ' ')
    .trim()

/** Returns the last line other than a closing code fence, and the text before it. */
function splitLastLine(reply: string): { line: string; before: string } {
  const lines = splitLines(reply)
  const isFenced = BARE_FENCE_PATTERN.test(lines.at(-1) ?? '')
  const line = lines.splice(isFenced ? -2 : -1)[0] ?? ''
  const isAlone = isFenced && BARE_FENCE_PATTERN.test(lines.at(-1) ?? '')
  const before = isAlone ? lines.slice(0, -1) : lines.concat(isFenced ? ['```'] : [])
  return { line, before: before.join('\n').trimEnd() }
}

/** True if the last line of `reply` is a code fence, or is inside one that is not closed. */
function endsInCodeFence(reply: string): boolean {
  const lines = splitLines(reply)
  let openFence: string | undefined
  for (const line of lines) {
    const [, fence, infoString = ''] = FENCE_PATTERN.exec(line) ?? []
    if (!openFence) openFence = fence
    else if (fence?.startsWith(openFence) && !infoString.trim()) openFence = undefined
  }
  return openFence !== undefined || BARE_FENCE_PATTERN.test(lines.at(-1) ?? '')
}

function parseLastLine(reply: string, code: string): Verdict | undefined {
  const { line } = splitLastLine(reply)
  const plainText = stripMarkup(line)
  if (plainText.replace(/ ?[.。]$/, '').toLowerCase() === `${SUCCESS_LINE} ${code}`.toLowerCase())
    return { kind: 'succeeded' }
  if (!FAILURE_PATTERN.test(plainText)) return undefined
  const reason = line.slice(line.search(/[:：]/) + 1).replace(/^[*_\s]+|[*_\s]+$/g, '')
  return { kind: 'failed', reason: truncateMiddle(reason, MAX_REASON_LENGTH) }
}

/** A success line in a code fence may be an example, so it is no verdict. A failure line is one. */
export function parseVerdict(reply: string, code: string): Verdict | undefined {
  const verdict = parseLastLine(reply, code)
  return verdict?.kind === 'succeeded' && endsInCodeFence(reply) ? undefined : verdict
}

/** Also removes a fenced success line, which is never part of a step's output. */
export const stripVerdict = (reply: string, code: string): string =>
  parseLastLine(reply, code) ? splitLastLine(reply).before : reply.trim()
