// The input and output types of lint rules.
import type { LeafSpan } from '../parser/leaf-steps'
import type { ParseResult } from '../parser/parser'
import { isCommandList } from '../parser/tokens'
import { type BashNode, listBashNodes } from '../syntax/bash'
import { SPACE_PATTERN } from '../syntax/command'
import type { LintRule } from '../syntax/confirmations'
import type { TextEdit } from '../syntax/parse-error'

/** `index` and `edit` are relative to the step's text until `lintLine` makes them absolute. */
export interface Diagnostic {
  rule: LintRule
  index: number
  edit?: TextEdit
}

/** The input of a lint rule: one step and its surroundings. */
export interface LintContext {
  leafSpan: LeafSpan
  /** The step's normalized text, with quoted spans replaced by `MASK_CHARACTER`. */
  masked: string
  /** The step's text as typed. */
  source: string
  firstLineEnd: number
  /** True if the step has several lines and each later line starts with a name. */
  isCommandPerLine: boolean
  /** The text between this step and the next name. Empty for the last step. */
  separatorText: string
  /** The steps that follow this one in the line. */
  laterSpans: readonly LeafSpan[]
  isKnownName: (name: string) => boolean
  /** The whole normalized line. */
  normalized: string
  isFile: boolean
  /** The syntax tree of a `/sh` step, with positions in `source`. Empty for any other step. */
  bashNodes: readonly BashNode[]
}

export type LintFunction = (context: LintContext, previous?: LintContext) => Iterable<Diagnostic>

const MASK_CHARACTER = '\uFFFC'
/** The number of characters before an index that a rule inspects. */
export const LOOKBEHIND_LENGTH = 24

export const replaceWithSpaces = ({ length }: string): string => ' '.repeat(length)

export const createInsertion = (index: number, insert: string): TextEdit => ({
  from: index,
  to: index,
  insert,
})

/** True if the step's text is prose or shell code, not command arguments. */
export const isFreeText = ({ leafSpan }: LintContext): boolean =>
  ['say', 'ask', 'sh'].includes(leafSpan.role)

/** Returns the text that bash receives, padded so that its indexes are those of `source`. */
export const alignShellText = (source: string): string =>
  source
    .replace(new RegExp(`^${SPACE_PATTERN}+`), replaceWithSpaces)
    .replace(/(\\)?\r\n/g, (_, backslash?: string) => (backslash ? ' \\\n' : '\n\n'))

/** The positions inside escaped backticks refer to the decoded text, and not to the command. */
function listPositionedNodes(source: string): BashNode[] {
  const decodedNodes = new Set<BashNode | undefined>()
  return listBashNodes(alignShellText(source)).filter((entry) => {
    const { node, parent } = entry
    const isDecoded = decodedNodes.has(parent) || (node.type === 'Script' && node.source)
    if (isDecoded) decodedNodes.add(entry)
    return !isDecoded
  })
}

export function createLintContext(
  { text, normalized, nameTokens, leafSpans, getLineNumber }: Omit<ParseResult, 'steps'>,
  leafSpan: LeafSpan,
  isKnownName: LintContext['isKnownName'],
): LintContext {
  const spans = [
    ...leafSpan.quotedSpans.map(([from, to]) => ({ from, to, filler: MASK_CHARACTER })),
    ...[...leafSpan.continuations, ...leafSpan.comments].map(([from, to]) => ({
      from,
      to,
      filler: ' ',
    })),
  ].toSorted((a, b) => a.from - b.from)
  let masked = ''
  let index = leafSpan.from
  for (const { from, to, filler } of spans) {
    masked += normalized.slice(index, from) + filler.repeat(to - from)
    index = to
  }
  masked = (masked + normalized.slice(index, leafSpan.to)).slice(0, leafSpan.to - leafSpan.from)
  const firstLineEnd = `${masked}\n`.indexOf('\n')
  const isCommandPerLine = firstLineEnd < masked.length && isCommandList(masked.slice(firstLineEnd))
  const nextName = nameTokens.find(({ start }) => start >= leafSpan.end)
  const separatorText = nextName ? normalized.slice(leafSpan.to, nextName.start) : ''
  const source = text.slice(leafSpan.from, leafSpan.to)
  const laterSpans = leafSpans.filter(({ start }) => start >= leafSpan.end)
  return {
    leafSpan,
    masked,
    source,
    separatorText,
    laterSpans,
    isKnownName,
    firstLineEnd,
    isCommandPerLine,
    normalized,
    isFile: getLineNumber !== undefined,
    bashNodes: leafSpan.role === 'sh' ? listPositionedNodes(source) : [],
  }
}
