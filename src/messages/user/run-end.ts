// Messages for the end of a run and for the work that it did not do.
import { summarizeRun } from '../../engine/model/history'
import { getNextAction, getNextStep } from '../../engine/model/next-action'
import { isCancelledOutcome } from '../../engine/model/outcome'
import { findCardFrame, getInnermostFrame, type Run } from '../../engine/model/run'
import { printSteps } from '../../language/compiler/print'
import { markLineBreaks, truncateLine } from '../../shared/text'
import { formatCode, joinParagraphs, joinSentences } from '../format/markdown'
import { buildOverview, formatCardCounts, getCardNodes } from '../run/overview'
import { formatRemainingList, getCurrentStepLabel } from '../run/position'
import { buildRunTree, type RunHistory } from '../run/run-tree'
import { formatStoppedCardAdvice } from './checkout'
import { formatPlainProblems, listRunProblems } from './problem-summary'
import { formatProblems } from './report'

const MAX_NOTIFICATION_LINE_LENGTH = 80

export interface RunEndMessage {
  /** For the transcript. */
  text: string
  /** The title of the notice or notification. */
  title: string
  /** The notice's body. Set only if the run needs the user's attention. */
  detail?: string
  /** The notification's body, without Markdown. */
  plainText: string
}

export function formatRunEnd(run: Run, storedHistory: RunHistory | undefined): RunEndMessage {
  const summary = storedHistory?.summary ?? summarizeRun(run)
  const history = storedHistory ?? {
    summary,
    entries: [],
    isComplete: false,
    detachedTasks: [],
    now: 0,
  }
  const nodes = buildRunTree(history)
  const { headline, totals, cards } = buildOverview(history, nodes)
  const { status } = summary
  const hasFailed = status.kind === 'ended' && status.endReason === 'failed'
  const needsAttention =
    hasFailed || getCardNodes(nodes)?.some(({ state }) => state !== 'succeeded')
  const heading = joinSentences(`**${headline}** (${totals}).`, cards)
  const text = joinParagraphs(
    heading,
    formatProblems(history, nodes),
    '`/chain report` shows the details.',
  )
  const counts = formatCardCounts(nodes)?.join(', ')
  const title = `Chain ${headline.toLowerCase()}`
  const line = truncateLine(markLineBreaks(printSteps(summary.steps)), MAX_NOTIFICATION_LINE_LENGTH)
  return {
    text,
    title: counts ? `${title.split(',')[0]}. Cards: ${counts}` : title,
    detail: needsAttention ? text : undefined,
    plainText: [
      line,
      `It took ${totals}.`,
      ...formatPlainProblems(listRunProblems(summary, nodes), summary),
    ].join('\n'),
  }
}

function formatActiveStep(run: Run, subcommand: string): string | undefined {
  const label = getCurrentStepLabel(run)
  if (!label || !run.attempt || run.attempt.outcome || run.status.kind !== 'running')
    return undefined
  const kind = getNextStep(run)?.kind
  const description =
    kind === 'shell'
      ? 'had already started. Chain terminates it.'
      : 'was already submitted, and is cancelled if it is still queued. Chain does not interrupt a running turn or its background work.'
  return `${formatCode(label)} ${description} \`/chain ${subcommand}\` then shows its result.`
}

function formatCardOutcome(run: Run): string | undefined {
  const card = findCardFrame(run)?.card
  if (!card || card.status === 'ready') return undefined
  const caveat = 'unless you have moved it'
  const advice = formatStoppedCardAdvice(run, card.id)
  if (card.status === 'blocked') return `${card.id} stays blocked, ${caveat}. ${advice}`
  return getInnermostFrame(run).card && getNextAction(run).kind === 'close'
    ? `All steps of ${card.id} had finished, so its status is updated as usual.`
    : `${card.id} moves to blocked, ${caveat}. ${advice}`
}

/** Describes the work that ending `run` abandons. `/chain <subcommand>` will show that run. */
export function formatAbandonedWork(run: Run, subcommand = 'status'): string {
  const remaining = formatRemainingList(
    run,
    !run.attempt || isCancelledOutcome(run.attempt.outcome),
  )
  return joinParagraphs(
    formatActiveStep(run, subcommand),
    remaining && `Not run:\n${remaining}`,
    formatCardOutcome(run),
  )
}
