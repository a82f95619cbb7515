// The run summary shared by the status, the report, notices and the tab.
import { type EndedStatus, getHomeChatId, getPendingPause, type Run } from '../../engine/model/run'
import { joinSentences, pluralize } from '../format/markdown'
import { formatTime, formatUsage } from '../format/units'
import { DONE_BY_USER } from './node-status'
import { formatPosition, getCurrentStepLabel } from './position'
import { collectProblems, type Problem } from './problems'
import { describeInterrupt, describeWaitReason, type ReasonText } from './reasons'
import type { RunNode } from './run-node'
import { flattenNodes, type RunHistory, sumCosts } from './run-tree'

export interface RunOverview {
  headline: string
  /** The label of the step that is running or paused. */
  step?: string
  /** The elapsed time and cost. */
  totals: string
  /** The pause reason, the wait reason, and the chat in which the steps run. */
  notes: ReasonText[]
  cards?: string
}

const END_HEADLINES: Record<EndedStatus['endReason'], string> = {
  done: 'Finished',
  failed: 'Ended with a failure',
  declined: 'Ended because you answered no',
  stopped: 'Stopped',
  replaced: 'Replaced by a new chain',
}

function describeWait(wait: RunHistory['wait'], { attempt }: Run): ReasonText | undefined {
  // Omits the normal case of a running step that waits for its own turn.
  if (!wait || (wait === 'run' && attempt)) return undefined
  if (typeof wait === 'string') return { message: `Waiting for ${describeWaitReason(wait)}.` }
  const message = `Waiting for the model's provider. The next retry is at ${formatTime(wait.nextTry)}.`
  const quote = attempt?.finalText
  return { message: joinSentences(message, quote && 'Its error:'), quote }
}

function buildNotes({ run, wait }: RunHistory): ReasonText[] {
  if (!run) return []
  const { status, options, chatContext } = run
  const pendingPause = getPendingPause(run)
  const pendingReason = pendingPause && describeInterrupt(pendingPause, options)
  const notes = [
    status.kind === 'paused' && describeInterrupt(status.cause, options),
    status.kind === 'running' && describeWait(wait, run),
    pendingReason && {
      ...pendingReason,
      message: `It will pause before the next step. ${pendingReason.message}`,
    },
    chatContext.chatId !== getHomeChatId(run) && {
      message: `Its steps run in the chat ${chatContext.chatId}.`,
    },
  ]
  return notes.filter((note) => typeof note === 'object')
}

/** Returns the cards of a board run. Only a board run can start with an `each` step. */
export const getCardNodes = ([first]: readonly RunNode[]): RunNode[] | undefined =>
  first?.kind === 'each' ? first.children : undefined

/** Returns phrases such as "197 done" and "2 blocked". */
export function formatCardCounts(nodes: readonly RunNode[]): string[] | undefined {
  const cards = getCardNodes(nodes)
  if (!cards) return undefined
  const countInState = (state: string): number =>
    cards.filter((card) => card.state === state).length
  const doneByUserCount = cards.filter(({ reason }) => reason === DONE_BY_USER).length
  const { remainingCount = 0, isOpen } = nodes[0] ?? {}
  const otherLabels = {
    review: 'in review',
    stopped: 'stopped',
    changed: 'changed externally',
    dependencyBlocked: 'waiting for dependencies',
  }
  return [
    joinSentences(
      `${countInState('succeeded')} done`,
      doneByUserCount > 0 && `(${doneByUserCount} by you)`,
    ),
    `${countInState('blocked')} blocked`,
    ...Object.entries(otherLabels).map(
      ([state, label]) => countInState(state) > 0 && `${countInState(state)} ${label}`,
    ),
    (isOpen === true || remainingCount > 0) && `${remainingCount} left`,
  ].filter((text) => typeof text === 'string')
}

/** A handled failure is an ordinary branch of a chain, so it counts only inside a loop. */
function formatFinishedHeadline(nodes: readonly RunNode[]): string {
  const problems = Map.groupBy(collectProblems(nodes), ({ kind }) => kind)
  const formatCount = (kind: Problem['kind'], noun: string): string | undefined =>
    problems.get(kind) && pluralize(problems.get(kind)?.length ?? 0, noun)
  const itemCount = flattenNodes(nodes).filter(({ kind }) => kind === 'item').length
  const handledCount = new Set(
    problems
      .get('handled')
      ?.flatMap(({ iteration }) => (iteration?.kind === 'item' ? [iteration] : [])),
  ).size
  const remainingCount = problems
    .get('remaining')
    ?.reduce((sum, { node }) => sum + (node.remainingCount ?? 0), 0)
  const details = [
    formatCount('skipped', 'skipped step'),
    formatCount('ignored', 'ignored failure'),
    handledCount > 0 &&
      `a handled failure in ${handledCount.toLocaleString('en')} of ${pluralize(itemCount, 'item')}`,
    remainingCount && `${pluralize(remainingCount, 'item')} not run`,
    problems.has('empty') && itemCount === 0 && '0 items',
  ].filter(Boolean)
  return details.length > 0 ? `Finished, with ${details.join(' and ')}` : END_HEADLINES.done
}

function formatHeadline(
  { summary: { status }, run }: RunHistory,
  nodes: readonly RunNode[],
): string {
  if (status.kind === 'ended') {
    if (nodes[0]?.state === 'partial' && ['done', 'failed'].includes(status.endReason))
      return 'Finished, with cards that are not done'
    return status.endReason === 'done'
      ? formatFinishedHeadline(nodes)
      : END_HEADLINES[status.endReason]
  }
  if (status.kind === 'paused' && status.cause.kind === 'awaiting-confirmation')
    return 'Awaiting confirmation'
  return joinSentences(
    status.kind === 'paused' ? 'Paused at' : 'Running',
    run && formatPosition(run),
  )
}

function getElapsedMs({ summary: { status }, run, now }: RunHistory): number {
  if (status.kind === 'ended') return status.durationMs
  return (status.kind === 'paused' ? status.startMs : now) - (run?.frames[0].startMs ?? now)
}

export function buildOverview(history: RunHistory, nodes: readonly RunNode[]): RunOverview {
  const cards = formatCardCounts(nodes)
  const cost = Math.max(history.summary.costUsd, sumCosts(nodes))
  return {
    headline: formatHeadline(history, nodes),
    step: history.run && getCurrentStepLabel(history.run),
    totals: formatUsage(getElapsedMs(history), cost),
    notes: buildNotes(history),
    cards: cards && `Cards: ${cards.join(', ')}.`,
  }
}
