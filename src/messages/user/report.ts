// Formats the status and the report as Markdown.
import { truncateLine } from '../../shared/text'
import { formatConfirmations } from '../diagnostics/confirmations'
import { joinParagraphs, joinSentences, pluralize } from '../format/markdown'
import { formatDateTime } from '../format/units'
import { getHostTerms } from '../host-terms'
import { buildOverview } from '../run/overview'
import { formatRemainingCount } from '../run/position'
import { formatReasonMarkdown } from '../run/reasons'
import type { RunNode } from '../run/run-node'
import { buildRunTree, flattenNodes, type RunHistory } from '../run/run-tree'
import { tabStrings } from '../tab/strings'
import { formatPauseControls, formatPauseReason } from './pauses'
import { formatProblemLists, listRunProblems } from './problem-summary'
import {
  formatNodeName,
  formatTreeLines,
  joinWithinLimit,
  type ListOptions,
} from './run-tree-markdown'

/** These limits keep the largest output well below the size limit of a mod's reply. */
const MAX_LENGTH = 60_000
const STATUS_LIST_OPTIONS: ListOptions = {
  maxIterations: 10,
  expand: 'none',
  overflowLocation: '`/chain report`',
}
const REPORT_LIST_OPTIONS: ListOptions = {
  maxIterations: 300,
  expand: 'problems',
  get overflowLocation() {
    return getHostTerms().hasTab ? 'the Chain tab' : "the run's history file"
  },
}
const MAX_EXPANDED_ENTRIES = 60
const MAX_LISTED_STEPS = 10
const MAX_PAUSE_REASON_LENGTH = 600
/** The maximum length of the problem list in a notice. */
const MAX_NOTICE_LIST_LENGTH = 1_200

/** Lists the steps after the last started one, and the iterations that never started. */
function listUnexecuted(nodes: readonly RunNode[]): string[] {
  const allNodes = flattenNodes(nodes)
  const laterNodes = allNodes.slice(allNodes.findLastIndex(({ at }) => at !== undefined) + 1)
  const steps = laterNodes.filter((node) => node.state === 'notRun' && node.children.length === 0)
  const omittedCount = steps.length - MAX_LISTED_STEPS
  return [
    ...steps.slice(0, MAX_LISTED_STEPS).map(formatNodeName),
    ...(omittedCount > 0 ? [pluralize(omittedCount, 'more step')] : []),
    ...allNodes.flatMap((loop) =>
      loop.remainingCount
        ? [
            formatRemainingCount(
              loop.remainingCount,
              loop.children[0]?.kind === 'card' ? 'cards' : 'lines',
            ),
          ]
        : [],
    ),
  ]
}

/** Lists the work that a declined question or a blocked card prevented. */
function formatUnexecuted(
  { summary: { status } }: RunHistory,
  nodes: readonly RunNode[],
): string | false {
  if (status.kind !== 'ended') return false
  const isBlockedByCards = nodes[0]?.state === 'partial' && nodes[1]?.state === 'notRun'
  const names =
    status.endReason === 'declined'
      ? listUnexecuted(nodes)
      : isBlockedByCards
        ? listUnexecuted(nodes.slice(1))
        : []
  const explanation = isBlockedByCards ? ', since not every card is done' : ''
  return names.length > 0 && `Not run${explanation}: ${names.join(', ')}.`
}

/** Lists the problems of a run, and the work that they prevented. */
export function formatProblems(
  history: RunHistory,
  nodes: readonly RunNode[],
  isReport = false,
): string {
  const { summary } = history
  // After a no, `formatUnexecuted` counts the remaining items.
  const isDeclined = summary.status.kind === 'ended' && summary.status.endReason === 'declined'
  const problems = listRunProblems(summary, nodes).filter(
    ({ kind }) => !isDeclined || kind !== 'remaining',
  )
  const lists = isReport
    ? formatProblemLists(problems, summary, MAX_LENGTH / 3, REPORT_LIST_OPTIONS.overflowLocation)
    : formatProblemLists(
        problems,
        summary,
        MAX_NOTICE_LIST_LENGTH,
        STATUS_LIST_OPTIONS.overflowLocation,
      )
  return joinParagraphs(lists, formatUnexecuted(history, nodes))
}

function formatHeader(history: RunHistory, nodes: readonly RunNode[]): string {
  const { headline, totals, notes, cards } = buildOverview(history, nodes)
  const heading = joinSentences(`**${headline}** (${totals}).`, cards)
  const noteTexts = notes.map((note) => formatReasonMarkdown(note))
  const { run } = history
  if (run?.status.kind !== 'paused') return joinParagraphs(heading, ...noteTexts)
  const { cause } = run.status
  const explanation =
    cause.kind === 'awaiting-confirmation'
      ? formatConfirmations(cause.confirmations, run.steps)
      : formatPauseReason(run, run.status, MAX_PAUSE_REASON_LENGTH)
  // The first note is the pause's cause.
  return joinParagraphs(
    heading,
    explanation,
    formatPauseControls(run, run.status, true),
    ...noteTexts.slice(1),
  )
}

export function formatStatus(history: RunHistory): string {
  const nodes = buildRunTree(history)
  const lines = formatTreeLines(nodes, history.summary.steps, STATUS_LIST_OPTIONS)
  return joinParagraphs(
    formatHeader(history, nodes),
    joinWithinLimit(lines, MAX_LENGTH, STATUS_LIST_OPTIONS.overflowLocation),
  )
}

/** Lists the problems that need the user's attention before the full tree. */
export function formatReport(history: RunHistory): string {
  const { summary, entries, isComplete } = history
  const nodes = buildRunTree(history)
  const expand = entries.length <= MAX_EXPANDED_ENTRIES ? 'all' : REPORT_LIST_OPTIONS.expand
  const lines = formatTreeLines(nodes, summary.steps, { ...REPORT_LIST_OPTIONS, expand })
  return joinParagraphs(
    formatHeader(history, nodes),
    formatProblems(history, nodes, true),
    `Started ${formatDateTime(summary.startEpochMs)} in ${truncateLine(summary.chatId, 60)}:`,
    joinWithinLimit(lines, (MAX_LENGTH * 2) / 3, REPORT_LIST_OPTIONS.overflowLocation),
    !isComplete && tabStrings.incompleteHistory,
  )
}
