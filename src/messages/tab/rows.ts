// Flattens the expanded nodes of a run tree to a paginated list that fits in one response.
import { getNextStep } from '../../engine/model/next-action'
import type { Run } from '../../engine/model/run'
import { canRemoveStep } from '../../engine/transitions/control'
import { truncateLine, truncateMiddle } from '../../shared/text'
import { formatDateTime } from '../format/units'
import { formatChanges } from '../run/changes'
import { STATE_LABELS } from '../run/node-status'
import { type ReasonText, summarizeOutput } from '../run/reasons'
import { isItemOrCard, type RunNode } from '../run/run-node'
import { flattenNodes } from '../run/run-tree'

const PAGE_SIZE = 100
const MAX_ROW_TEXT_LENGTH = 160
const MAX_ROW_REASON_LENGTH = 240
const MAX_LISTED_CHATS = 3
/** A response may have at most 256 KiB, and one UTF-16 unit can take six bytes of JSON. */
const MAX_LIST_BYTES = 140_000
const TEXT_CHUNK_LENGTH = 20_000
const MAX_DETAIL_REASON_LENGTH = 10_000

/** The rows that the user expanded or collapsed, and each list's page offset, by row key. */
export interface ExpansionState {
  opened: Record<string, boolean>
  pages: Record<string, number>
  hidesDone: boolean
}

type RepeatScope = 'cards' | 'items' | 'rounds' | undefined

export interface RowView extends Pick<
  RunNode,
  'key' | 'kind' | 'op' | 'text' | 'isCommand' | 'state'
> {
  depth: number
  /** The title of the check or repair that consists of only this step. */
  iterationLabel?: string
  label: string
  ms?: number
  cost: number
  reason?: ReasonText
  /** What a card or a repair changed in the git checkout. */
  changes?: string
  isOpen: boolean
  hasDetail: boolean
  isCurrent: boolean
  /** Set if the step can be removed. */
  removableStepId?: number
  /** The iterations from which a removal would delete the step. */
  repeatScope?: RepeatScope
}

/** A link to the page of `list` that starts at index `from`. */
export interface PageLink {
  key: string
  depth: number
  text: string
  list: string
  from: number
}

export interface RowDetail {
  /** One chunk of the full text. `next` is the offset of the following chunk. */
  text: string
  next?: number
  metadata: string
  reason?: ReasonText
  output?: string
}

const REPEAT_SCOPES: Partial<Record<RunNode['kind'], RepeatScope>> = {
  card: 'cards',
  item: 'items',
  check: 'rounds',
  repair: 'rounds',
}

const isRetryIteration = ({ kind }: RunNode): boolean => kind === 'check' || kind === 'repair'

function findLastPath(nodes: readonly RunNode[], predicate: (node: RunNode) => boolean): RunNode[] {
  for (const node of nodes.toReversed()) {
    const subpath = findLastPath(node.children, predicate)
    if (subpath.length > 0 || predicate(node)) return [node, ...subpath]
  }
  return []
}

/** Returns the path from the root to the current node. */
function findCurrentPath(nodes: readonly RunNode[], run: Run | undefined): RunNode[] {
  if (!run) return []
  const currentStepId = getNextStep(run)?.id
  return findLastPath(nodes, (node) =>
    currentStepId === undefined
      ? ['running', 'paused'].includes(node.state)
      : node.step === currentStepId && !isItemOrCard(node) && !isRetryIteration(node),
  )
}

export const truncateReason = (
  { message, quote }: ReasonText,
  maxLength = MAX_ROW_REASON_LENGTH,
): ReasonText => ({
  message,
  quote: quote && summarizeOutput(quote, maxLength),
})

/** Merges a one-command check or repair into one row, and unwraps an iteration's only group. */
function collapseWrapper(node: RunNode): RunNode & { iterationLabel?: string } {
  const [first, second] = node.children
  if (!first || second || !(isRetryIteration(node) || isItemOrCard(node))) return node
  if (first.kind === 'group' && first.state !== 'waiting')
    return { ...node, children: first.children }
  return isRetryIteration(node) && first.children.length === 0
    ? { ...first, iterationLabel: node.text, changes: node.changes }
    : node
}

function buildPageLinks(
  list: string,
  depth: number,
  from: number,
  pageSize: number,
  totalCount: number,
): PageLink[][] {
  const createLink = (text: string, start: number): PageLink[] => [
    { key: `${list}:${start < from ? 'before' : 'after'}`, depth, text, list, from: start },
  ]
  const remainingCount = totalCount - from - pageSize
  return [
    from > 0 ? createLink(`${from} earlier`, Math.max(0, from - pageSize)) : [],
    remainingCount > 0 ? createLink(`${remainingCount} more`, from + pageSize) : [],
  ]
}

function buildRows(
  roots: readonly RunNode[],
  run: Run | undefined,
  { opened, pages, hidesDone }: ExpansionState,
  pageSize: number,
): (RowView | PageLink)[] {
  const path = findCurrentPath(roots, run).map(({ key }) => key)

  function buildRowView(
    node: ReturnType<typeof collapseWrapper>,
    depth: number,
    repeatScope: RepeatScope,
  ): RowView {
    const { key, kind, op, isCommand, state, ms, cost, iterationLabel, step } = node
    const hasChildren = node.children.length > 0
    const isOpen = opened[key] ?? (hasChildren && (path.includes(key) || !isItemOrCard(node)))
    const text = truncateLine(node.text, MAX_ROW_TEXT_LENGTH)
    // The failed child row already shows the reason.
    const reason = hasChildren && isOpen && state === 'failed' ? undefined : node.reason
    return {
      key,
      kind,
      op,
      isCommand,
      state,
      ms,
      cost,
      iterationLabel,
      depth,
      text,
      isOpen,
      label: STATE_LABELS[state],
      reason: reason && truncateReason(reason),
      changes: node.changes && truncateLine(formatChanges(node.changes), MAX_ROW_REASON_LENGTH),
      hasDetail: !hasChildren || text !== node.text,
      isCurrent: path.at(-1) === key,
      removableStepId: getRemovableStepId(run, state, step),
      repeatScope,
    }
  }

  function buildPage(
    siblings: readonly RunNode[],
    key: string,
    depth: number,
    repeatScope?: RepeatScope,
  ): (RowView | PageLink)[] {
    const rows = hidesDone
      ? siblings.filter((node) => !isItemOrCard(node) || node.state !== 'succeeded')
      : siblings
    const anchorIndex = Math.min(
      pages[key] ?? rows.findIndex((node) => path.includes(node.key)),
      rows.length - 1,
    )
    const from = Math.floor(Math.max(0, anchorIndex) / pageSize) * pageSize
    const [previousLinks = [], nextLinks = []] = buildPageLinks(
      key,
      depth,
      from,
      pageSize,
      rows.length,
    )
    const pageRows = rows.slice(from, from + pageSize).flatMap((original) => {
      const node = collapseWrapper(original)
      const view = buildRowView(node, depth, repeatScope)
      const childScope = repeatScope ?? REPEAT_SCOPES[original.kind]
      return [
        view,
        ...(view.isOpen ? buildPage(node.children, node.key, depth + 1, childScope) : []),
      ]
    })
    return [...previousLinks, ...pageRows, ...nextLinks]
  }

  return buildPage(roots, '', 0)
}

const getRemovableStepId = (
  run: Run | undefined,
  state: RunNode['state'],
  step: number,
): number | undefined => (run && state === 'waiting' && canRemoveStep(run, step) ? step : undefined)

/**
 * Halves `pageSize` until the list fits. At 1, its length is bounded by the depth of the tree.
 */
export function buildRowList(
  nodes: readonly RunNode[],
  run: Run | undefined,
  expansion: ExpansionState,
  pageSize = PAGE_SIZE,
): (RowView | PageLink)[] {
  const list = buildRows(nodes, run, expansion, pageSize)
  const fits =
    pageSize === 1 || new TextEncoder().encode(JSON.stringify(list)).length <= MAX_LIST_BYTES
  return fits ? list : buildRowList(nodes, run, expansion, pageSize >> 1)
}

/** True if a loop has enough items or cards for the tab to offer the filter. */
export const hasManyIterations = (nodes: readonly RunNode[]): boolean =>
  nodes.some((node) => node.children.length > PAGE_SIZE / 5 && node.children.some(isItemOrCard))

function formatMetadata({ at, chats, state }: RunNode): string {
  const suffix = chats.length > MAX_LISTED_CHATS ? ' and more' : ''
  const chatList =
    chats.length > 0 ? ` in ${chats.slice(0, MAX_LISTED_CHATS).join(', ')}${suffix}` : ''
  return at === undefined ? `${STATE_LABELS[state]}.` : `Started ${formatDateTime(at)}${chatList}.`
}

export function buildRowDetail(
  nodes: readonly RunNode[],
  key: string,
  from: number,
): RowDetail | undefined {
  const node = flattenNodes(nodes).find((node) => node.key === key)
  if (!node) return undefined
  const { text, reason, output } = node
  const next = from + TEXT_CHUNK_LENGTH
  return {
    text: text.slice(from, next),
    next: next < text.length ? next : undefined,
    metadata: formatMetadata(node),
    reason: reason && {
      ...reason,
      quote: reason.quote && truncateMiddle(reason.quote, MAX_DETAIL_REASON_LENGTH),
    },
    output,
  }
}
