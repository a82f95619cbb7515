// Formats a run tree as nested Markdown lists.
import { getLeaves, type Step } from '../../language/syntax/steps'
import { markLineBreaks, takeHead, takeTail, truncateLine } from '../../shared/text'
import { formatCode, joinParagraphs, joinSentences, pluralize } from '../format/markdown'
import { formatDollars, formatDuration } from '../format/units'
import { formatChanges } from '../run/changes'
import { STATE_LABELS } from '../run/node-status'
import { formatRemainingCount } from '../run/position'
import { formatReasonMarkdown } from '../run/reasons'
import { isItemOrCard, isIteration, type RunNode } from '../run/run-node'

export interface ListOptions {
  /** The maximum number of iterations shown per loop. */
  maxIterations: number
  /** Which items and cards show their steps and output. The active one always does. */
  expand: 'none' | 'problems' | 'all'
  /** Where the user can see the omitted lines. */
  overflowLocation: string
}

const INDENT = '    '
const OUTPUT_EDGE_LENGTH = 100

const hasProblem = ({ state, reason }: RunNode): boolean => state !== 'succeeded' || Boolean(reason)

export const formatNodeName = ({ text, isCommand }: RunNode): string =>
  isCommand ? formatCode(markLineBreaks(text), 200) : text

const formatChangesSuffix = (changes: RunNode['changes']): string | undefined =>
  changes && `(${formatChanges(changes, formatCode)})`

function formatNodeMetadata({ changes, state, blockedAt, ms = 0, cost, chats }: RunNode): string {
  const chatList =
    chats.length > 0 && `in ${chats.slice(0, 3).join(', ')}${chats.length > 3 ? ' and more' : ''}`
  const parts = [
    joinSentences(STATE_LABELS[state], blockedAt && `at ${formatCode(blockedAt, 60)}`),
    ms >= 1_000 && formatDuration(ms),
    cost > 0 && formatDollars(cost),
    chatList,
  ]
  return joinSentences(parts.filter(Boolean).join(', '), formatChangesSuffix(changes))
}

export function formatNode(node: RunNode, hasReason = true): string {
  const reason = hasReason && node.reason && `. ${formatReasonMarkdown(node.reason, 300)}`
  return `${formatNodeName(node)}: ${formatNodeMetadata(node)}${reason || ''}`
}

/** Keeps both ends of `output`, since a reply or test run ends with its conclusion. */
function formatOutputExcerpt(output: string): string {
  const line = truncateLine(output, output.length)
  const isLong = line.length > 2 * OUTPUT_EDGE_LENGTH
  const excerpt = isLong
    ? `${takeHead(line, OUTPUT_EDGE_LENGTH)} … ${takeTail(line, OUTPUT_EDGE_LENGTH)}`
    : line
  return formatCode(excerpt, excerpt.length)
}

/** Selects up to `maxCount` iterations: those with problems first, then the most recent. */
function selectIterations(nodes: readonly RunNode[], maxCount: number): RunNode[] {
  if (nodes.length <= maxCount || !nodes.some(isIteration)) return [...nodes]
  const byPriority = nodes
    .toReversed()
    .toSorted((a, b) => Number(hasProblem(b)) - Number(hasProblem(a)))
  const selected = new Set(byPriority.slice(0, maxCount))
  return nodes.filter((node) => selected.has(node))
}

/** An iteration that consists of one group shows that group's steps directly. */
function getVisibleChildren(node: RunNode): RunNode[] {
  const [first, second] = node.children
  return isIteration(node) && !second && first?.kind === 'group' ? first.children : node.children
}

function getChildOptions(node: RunNode, options: ListOptions): ListOptions | undefined {
  if (!isItemOrCard(node) || options.expand === 'all') return options
  if (options.expand === 'problems' && hasProblem(node)) return { ...options, expand: 'all' }
  return node.isOpen ? options : undefined
}

const formatOverflow = (hiddenCount: number, noun: string, location: string): string =>
  `… and ${pluralize(hiddenCount, `more ${noun}`)}, in ${location}.`

function formatRemainingLine(
  { remainingCount, isOpen }: RunNode,
  over: 'cards' | 'lines',
): string[] {
  return remainingCount
    ? [
        `- ${formatRemainingCount(remainingCount, over)}: ${STATE_LABELS[isOpen ? 'waiting' : 'notRun']}`,
      ]
    : []
}

/**
 * Step numbers are written as `(n)` to match other messages: Markdown renumbers ordered lists.
 */
export function formatTreeLines(
  roots: readonly RunNode[],
  steps: readonly Step[],
  rootOptions: ListOptions,
): string[] {
  const stepNumbers = new Map(getLeaves(steps).map(({ id }, i) => [id, `(${i + 1})`]))
  const [first] = steps
  const boardStepId = first?.kind === 'each' && first.over === 'cards' ? first.id : undefined

  function formatLine(node: RunNode, hasChildren: boolean, { expand }: ListOptions): string {
    // The headline already has the board's status and totals.
    if (node.kind === 'each' && node.step === boardStepId) return `${node.text}:`
    const output = expand === 'all' && node.children.length === 0 && node.output?.trim()
    const text = formatNode(node, !hasChildren || node.state !== 'failed')
    return joinSentences(stepNumbers.get(node.step), node.op && formatCode(node.op), text).concat(
      output ? `. Output: ${formatOutputExcerpt(output)}` : '',
    )
  }

  function formatSubtree(node: RunNode, options: ListOptions): string[] {
    const [first, second] = node.children
    const isOneCommand =
      isIteration(node) && !isItemOrCard(node) && first?.children.length === 0 && !second
    if (isOneCommand)
      return [
        `- ${joinSentences(node.text, formatChangesSuffix(node.changes))}: ${formatLine(first, false, options)}`,
      ]
    const childOptions = getChildOptions(node, options)
    const childLines = [
      ...(childOptions ? formatNodes(getVisibleChildren(node), childOptions) : []),
      ...formatRemainingLine(node, node.step === boardStepId ? 'cards' : 'lines'),
    ]
    return [
      `- ${formatLine(node, childLines.length > 0, options)}`,
      ...childLines.map((line) => INDENT + line),
    ]
  }

  function formatNodes(nodes: readonly RunNode[], options: ListOptions): string[] {
    const visible = selectIterations(nodes, options.maxIterations)
    const lines = visible.flatMap((node) => formatSubtree(node, options))
    const hiddenCount = nodes.length - visible.length
    const noun = nodes.find(isItemOrCard)?.kind ?? 'round'
    return hiddenCount > 0
      ? [...lines, `- ${formatOverflow(hiddenCount, noun, options.overflowLocation)}`]
      : lines
  }

  return formatNodes(roots, rootOptions)
}

/** Joins the leading `lines` that fit in `maxLength`, and states how many are omitted. */
export function joinWithinLimit(
  lines: readonly string[],
  maxLength: number,
  overflowLocation: string,
): string {
  let remainingLength = maxLength
  const selected = lines.filter(({ length }) => (remainingLength -= length + 1) >= 0)
  return joinParagraphs(
    selected.join('\n'),
    selected.length < lines.length &&
      formatOverflow(lines.length - selected.length, 'line', overflowLocation),
  )
}
