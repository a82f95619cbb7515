// Extracts the items for `/each` and the value for `/set`. A model formats them; a program does not.
import { readOutputBlocks } from './item-results'
import { getOutputText, getPlainText, type Output } from './output'

const OPENING_FENCE_PATTERN = /^\s*(`{3,}(?=[^`]*$)|~{3,})/
const LIST_MARKER_PATTERN = /^(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?/
const CODE_SPAN_PATTERN = /^`([^`]+)`$/
/** A line that ends with a colon, which may be inside Markdown emphasis. */
const LEAD_IN_PATTERN = /[:：][*_]{0,3}$/
/** An ATX heading, a thematic break, or a line in bold. */
const HEADING_PATTERN = /^(?:#{1,6}\s|[-=*_]{3,}$|\*\*[^*/]+\*\*$)/

interface AmbiguousItems {
  kind: 'several-fences' | 'ambiguous-list'
}

interface SplitReply {
  fenceCount: number
  fencedLines: string[]
  otherLines: string[]
}

/** An unclosed fence extends to the end of `reply`, as in Markdown. */
function splitFences(reply: string): SplitReply {
  const split: SplitReply = { fenceCount: 0, fencedLines: [], otherLines: [] }
  let openFence: string | undefined
  for (const line of reply.split(/\r\n?|\n/).map((untrimmed) => untrimmed.trim())) {
    if (!openFence) {
      openFence = OPENING_FENCE_PATTERN.exec(line)?.[1]
      if (openFence) split.fenceCount++
      else if (line) split.otherLines.push(line)
    } else if (line.startsWith(openFence) && /^(?:`+|~+)$/.test(line)) openFence = undefined
    else split.fencedLines.push(line)
  }
  return split
}

const hasListMarker = (line: string): boolean => LIST_MARKER_PATTERN.test(line)

const isHeading = (line: string): boolean =>
  LEAD_IN_PATTERN.test(line) || (!hasListMarker(line) && HEADING_PATTERN.test(line))

const isSingleToken = (line: string): boolean => !/\s/.test(line) || CODE_SPAN_PATTERN.test(line)

/** True for sentences followed by headings. Any other line may be an item of an earlier section. */
function isIntroduction(lines: string[]): boolean {
  const firstHeadingIndex = lines.findIndex(isHeading)
  return lines.every((line, i) => (i < firstHeadingIndex ? /[.!]$/.test(line) : isHeading(line)))
}

/** Returns `lines` less their introduction, or undefined if prose cannot be told from items. */
function selectListLines(lines: string[]): string[] | undefined {
  const headingIndex = lines.findLastIndex(isHeading)
  const introduction = lines.slice(0, headingIndex + 1)
  const items = lines.slice(headingIndex + 1)
  const isMarkedList = items.length > 0 && items.every(hasListMarker)
  if (introduction.some(hasListMarker)) return undefined
  if (isMarkedList) return isIntroduction(introduction) ? items : undefined
  if (items.some(hasListMarker)) return undefined
  const isTokenList = headingIndex === 0 && items.length > 0 && items.every(isSingleToken)
  return headingIndex < 0 || isTokenList ? items : undefined
}

function extractReplyItems(reply: string): string | AmbiguousItems {
  const { fenceCount, fencedLines, otherLines } = splitFences(reply)
  if (fenceCount > 1 && otherLines.length > 0) return { kind: 'several-fences' }
  const lines = fenceCount > 0 ? fencedLines : selectListLines(otherLines)
  if (!lines) return { kind: 'ambiguous-list' }
  return lines
    .map((line) => line.replace(LIST_MARKER_PATTERN, '').replace(CODE_SPAN_PATTERN, '$1'))
    .join('\n')
}

/** Returns the items in `output`, one per line, or the reason that a model's reply has no clear list. */
export function extractItemText(output: Output): string | AmbiguousItems {
  if (output.blocks) {
    const texts = readOutputBlocks(output).map((block) =>
      block.output ? extractItemText(block.output) : '',
    )
    return (
      texts.find((text) => typeof text !== 'string') ??
      texts.filter((text) => typeof text === 'string').join('\n')
    )
  }
  return output.isModelReply ? extractReplyItems(getPlainText(output)) : getPlainText(output)
}

/** Returns `output` trimmed, less the code span or fence that encloses a model's whole reply. */
export function extractValueText(output: Output): string {
  const text = getOutputText(output).trim()
  if (!output.isModelReply) return text
  const { fenceCount, otherLines } = splitFences(text)
  if (fenceCount !== 1 || otherLines.length > 0) return text.replace(CODE_SPAN_PATTERN, '$1').trim()
  return text.replace(/^.*|\n[ \t]*(?:`{3,}|~{3,})$/g, '').trim()
}
