// Parses and lints a chain file.
import { lintLine } from '../lint/lint'
import { type ChainHeader, splitHeaderAndSteps } from '../parser/chain-header'
import { isKnownName, type KnownNames } from '../parser/name-resolution'
import { parseLine, type ParseResult } from '../parser/parser'
import { findMalformedListItem, normalizeSource } from '../parser/tokens'
import { addLineNumber, ParseError } from '../syntax/parse-error'
import { parseProjectFile } from '../syntax/project-file'
import type { Parameter } from '../syntax/steps'
import { createLintWarning } from './lint-warning'

export interface ChainFile {
  header: ChainHeader
  parameters?: Parameter[]
  parsed: ParseResult
}

/** `text` is a part of `file` that is followed at most by closing quotes and whitespace. */
function createLineCounter(file: string, text: string): (index: number) => number {
  const offset = file.lastIndexOf(text)
  return (index) => file.slice(0, offset + index).split('\n').length
}

/** In a file that is a list, an unindented line is an item, so prose there is a forgotten step. */
function assertValidListItems(text: string, getLineNumber: (index: number) => number): void {
  const normalized = normalizeSource(text)
  const invalidLine = findMalformedListItem(normalized.replace(/^[ #&|;)].*/gm, ''))
  if (!invalidLine) return
  const lineNumber = getLineNumber(normalized.indexOf(invalidLine))
  throw new ParseError({ kind: 'invalidListLine', text: invalidLine, lineNumber })
}

/** An ANSI sequence or an invisible character before syntax, which would turn its line into text. */
const HIDDEN_PREFIX = /^ *(?:[^\P{Cc}\n](?:\[[\d;]*m)?|\p{Cf})+ *[/()&|;#]/mu

function assertNoHiddenPrefix(text: string, getLineNumber: (index: number) => number): void {
  const index = normalizeSource(text).search(HIDDEN_PREFIX)
  if (index >= 0) throw new ParseError({ kind: 'hiddenPrefix', lineNumber: getLineNumber(index) })
}

export function parseChainFile(source: string, names: KnownNames): ChainFile {
  const { text: file, body, parameters } = parseProjectFile(source)
  try {
    const [header, text] = splitHeaderAndSteps(body, true)
    const getLineNumber = createLineCounter(file, text)
    assertNoHiddenPrefix(text, getLineNumber)
    assertValidListItems(text, getLineNumber)
    return { header, parameters, parsed: parseLine(text, names, 'chain', getLineNumber) }
  } catch (error) {
    throw addLineNumber(error, body ? createLineCounter(file, body)(0) : 1)
  }
}

/** Throws the first lint warning: an approval is routine, so it confirms none. */
export function assertNoWarnings(parsed: ParseResult, names: KnownNames): void {
  const [diagnostic] = lintLine(parsed, (name) => isKnownName(name, names))
  if (!diagnostic) return
  const warning = createLintWarning(parsed, diagnostic)
  throw new ParseError({
    kind: 'lint',
    warning,
    lineNumber: parsed.getLineNumber?.(diagnostic.index),
  })
}
