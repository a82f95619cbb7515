// Distinguishes a single command from a chain, without the chat's command catalog.
import { createLintContext } from '../lint/context'
import { lintMentions } from '../lint/rules/command-mentions'
import type { LeafSpan } from '../parser/leaf-steps'
import { createScanState } from '../parser/parser'
import { createQuoteSkipper } from '../parser/quoting'
import { scanText } from '../parser/scan-text'
import { isCommandList, type ScanState } from '../parser/tokens'
import {
  ensureLeadingSlash,
  isChainCommand,
  normalizeNameSeparator,
  parseCommand,
  SAY_COMMAND,
  trimSpaces,
} from '../syntax/command'
import { MAX_LINE_LENGTH } from '../syntax/limits'
import { ParseError } from '../syntax/parse-error'

/** A second step needs a slash after a space, an operator or a parenthesis. */
const SECOND_SLASH = /[^\w/.:~]\/[a-z0-9]/i

function scanFirstLeaf(state: ScanState, name: string): LeafSpan {
  const from = name.length + 1
  const scanned = scanText(state, from, createQuoteSkipper(state.normalized))
  return { ...scanned, name, role: 'command', start: 0, from, to: scanned.end, isInEach: false }
}

/** True if there is a separator before a name, or a name at the start of every line. */
function isLikelyChain({ normalized }: ScanState, leafSpan: LeafSpan): boolean {
  if (normalized.includes('\n')) return isCommandList(normalized)
  if (normalized.endsWith('|')) return false
  const parsed = { text: normalized, normalized, nameTokens: [], leafSpans: [] }
  for (const { rule } of lintMentions(createLintContext(parsed, leafSpan, () => true)))
    if (rule === 'unsupportedSeparator') return true
  return false
}

/**
 * False for an ordinary message or a single command. May be a false positive, since only the
 * catalog distinguishes `/tmp` from `/test`: a plan with one step and no confirmations is a
 * single command.
 */
export function isPossibleTypedChain(text: string): boolean {
  const line = trimSpaces(text)
  const name = line.startsWith('/') && SECOND_SLASH.test(line) && parseCommand(line)?.name
  if (!name || name === 'loop' || (isChainCommand(name) && name !== SAY_COMMAND)) return false
  const state = createScanState(line, 'typed')
  const leafSpan = scanFirstLeaf(state, name)
  return leafSpan.end < line.length || isLikelyChain(state, leafSpan)
}

/** Returns the line that `/self-command` runs. Throws unless `text` is exactly one command. */
export function extractSingleCommand(text: string): string {
  if (text.length > MAX_LINE_LENGTH) throw new ParseError({ kind: 'tooLong' })
  if (!trimSpaces(text)) throw new ParseError({ kind: 'noCommand' })
  const line = ensureLeadingSlash(text)
  const state = createScanState(line, 'command')
  const name = parseCommand(line.replace(/[&|＆｜]/, ' '))?.name
  if (name && isChainCommand(name)) throw new ParseError({ kind: 'chainCommand' })
  if (name && scanFirstLeaf(state, name).end < line.length)
    throw new ParseError({ kind: 'severalCommands' })
  if (!parseCommand(line)) throw new ParseError({ kind: 'noCommand' })
  return normalizeNameSeparator(line)
}
