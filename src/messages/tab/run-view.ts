// The tab's view model of a run, built from the same history and messages as the report.
import { findCardFrame, getPendingPause, type PausedStatus, type Run } from '../../engine/model/run'
import type { Plan } from '../../language/compiler/compile'
import { printSteps } from '../../language/compiler/print'
import { truncateLine, truncateMiddle } from '../../shared/text'
import { formatConfirmations, formatStepList } from '../diagnostics/confirmations'
import { formatCode, joinParagraphs, joinSentences } from '../format/markdown'
import { formatDateTime } from '../format/units'
import { buildOverview, type RunOverview } from '../run/overview'
import { getCurrentStepLabel } from '../run/position'
import { collectProblems } from '../run/problems'
import type { ReasonText } from '../run/reasons'
import type { RunNode } from '../run/run-node'
import { buildRunTree, type RunHistory } from '../run/run-tree'
import { describeControls } from '../user/pauses'
import { describeProblems, listRunProblems } from '../user/problem-summary'
import { formatOptions } from '../user/replies'
import {
  buildRowList,
  type ExpansionState,
  hasManyIterations,
  type PageLink,
  type RowView,
  truncateReason,
} from './rows'
import { tabStrings } from './strings'

/** The maximum length of one message in a response. */
export const MAX_TAB_MESSAGE_LENGTH = 12_000
const MAX_QUESTION_LENGTH = 4_000
const MAX_NOTE_LENGTH = 300
const MAX_STEP_LENGTH = 160
const MAX_LABEL_STEP_LENGTH = 40

export const CONTROL_ACTIONS = [
  'resume',
  'again',
  'skip',
  'next',
  'yes',
  'no',
  'pause',
  'go-on',
  'stop',
] as const

export interface ControlView {
  action: (typeof CONTROL_ACTIONS)[number]
  name: string
  /** The effect of the control, displayed after `name`. */
  description: string
}

type StatusVariant = 'running' | 'paused' | 'succeeded' | 'failed' | 'stopped'

export interface RunView extends RunOverview {
  kind: Run['status']['kind']
  number: number
  variant: StatusVariant
  startTime: string
  /**
   * Identifies the open run and its pause, so that a click applies only to the displayed state.
   */
  seen?: { run: string; pauses: number }
  /** Set while running. The page advances these values and shows them instead of `totals`. */
  live?: { ms: number; cost: number }
  /** The reasons that the run awaits confirmation, as Markdown. */
  confirmationText?: string
  controls: ControlView[]
  hasManyIterations: boolean
  rows: (RowView | PageLink)[]
}

export interface RunLink {
  number: number
  variant: StatusVariant
  line: string
  metadata: string
}

function getStatusVariant(
  { summary: { status } }: RunHistory,
  nodes: readonly RunNode[],
): StatusVariant {
  if (status.kind !== 'ended') return status.kind
  if (status.endReason === 'failed') return 'failed'
  if (status.endReason !== 'done') return 'stopped'
  const needsAttention = collectProblems(nodes).some(
    ({ kind }) => kind !== 'handled' && kind !== 'empty',
  )
  return needsAttention ? 'paused' : 'succeeded'
}

const quoteStep = (step: string): string => formatCode(step, MAX_LABEL_STEP_LENGTH)

function buildPausedControls(run: Run, pause: PausedStatus): ControlView[] {
  const { resume, skip, next, yes, no } = describeControls(run, pause, quoteStep)
  const again =
    resume && run.attempt && `runs ${quoteStep(getCurrentStepLabel(run) ?? '')} from its start`
  const controls: ControlView[] = [
    { action: 'resume', name: 'Resume', description: resume ?? '' },
    { action: 'again', name: 'Again', description: again ?? '' },
    { action: 'skip', name: 'Skip', description: skip ?? '' },
    { action: 'next', name: 'Next card', description: next ?? '' },
    { action: 'yes', name: 'Yes', description: yes ?? '' },
    { action: 'no', name: 'No', description: no ?? '' },
  ]
  return controls.filter(({ description }) => description)
}

function buildRunningControls(run: Run, wait: RunHistory['wait']): ControlView[] {
  const pendingPause = getPendingPause(run)?.kind
  const description =
    typeof wait === 'object' ? 'stops waiting for the provider' : 'before the next step'
  if (!pendingPause) return [{ action: 'pause', name: 'Pause', description }]
  return pendingPause === 'pause-requested' || pendingPause === 'user-message'
    ? [{ action: 'go-on', name: 'Continue', description: 'without pausing' }]
    : []
}

function buildControls(run: Run, wait: RunHistory['wait']): ControlView[] {
  const { status } = run
  const card = findCardFrame(run)?.card
  const description = joinSentences(
    'ends the chain',
    card &&
      card.status !== 'ready' &&
      `and leaves ${truncateLine(card.id, MAX_LABEL_STEP_LENGTH)} blocked`,
  )
  const statusControls =
    status.kind === 'paused' ? buildPausedControls(run, status) : buildRunningControls(run, wait)
  return [...statusControls, { action: 'stop', name: 'Stop', description }]
}

/** Keeps a question verbatim, up to `MAX_QUESTION_LENGTH`, since the user must answer it. */
function truncateNotes(
  notes: readonly ReasonText[],
  cause: PausedStatus['cause'] | undefined,
): ReasonText[] {
  const isQuestion = cause?.kind === 'question' || cause?.kind === 'needs-input'
  return notes.map((note) =>
    isQuestion && note.quote
      ? { ...note, quote: truncateMiddle(note.quote, MAX_QUESTION_LENGTH) }
      : truncateReason(
          { ...note, message: note.message || tabStrings.failedStep },
          MAX_NOTE_LENGTH,
        ),
  )
}

function buildOpenRunFields(
  run: Run,
  { summary, now, wait }: RunHistory,
  notes: ReasonText[],
): Partial<RunView> {
  const { status } = run
  const cause = status.kind === 'paused' ? status.cause : undefined
  return {
    seen: { run: run.id, pauses: run.pauseCount },
    live: cause ? undefined : { ms: now - run.frames[0].startMs, cost: summary.costUsd },
    confirmationText:
      cause?.kind === 'awaiting-confirmation'
        ? truncateMiddle(
            formatConfirmations(cause.confirmations, run.steps),
            MAX_TAB_MESSAGE_LENGTH,
          )
        : undefined,
    notes: truncateNotes(notes, cause),
    controls: buildControls(run, wait),
  }
}

export function buildRunView(history: RunHistory, expansion: ExpansionState): RunView {
  const { summary, run, isComplete } = history
  const nodes = buildRunTree(history)
  const overview = buildOverview(history, nodes)
  const incompleteNotes = isComplete ? [] : [{ message: tabStrings.incompleteHistory }]
  const problemNotes = run ? [] : describeProblems(listRunProblems(summary, nodes), summary)
  const notes = [...overview.notes, ...problemNotes, ...incompleteNotes]
  return {
    ...overview,
    notes,
    kind: summary.status.kind,
    number: summary.number,
    controls: [],
    step: overview.step && truncateLine(overview.step, MAX_STEP_LENGTH),
    variant: getStatusVariant(history, nodes),
    startTime: formatDateTime(summary.startEpochMs),
    hasManyIterations: hasManyIterations(nodes),
    rows: buildRowList(nodes, run, expansion),
    ...(run && buildOpenRunFields(run, history, notes)),
  }
}

export function buildRunLink(history: RunHistory): RunLink {
  const { number, steps, startEpochMs: at } = history.summary
  const nodes = buildRunTree(history)
  const { headline, totals } = buildOverview(history, nodes)
  const [first] = steps
  const isBoard = first?.kind === 'each' && first.over === 'cards'
  const line = isBoard
    ? `board ${printSteps([...first.steps, ...steps.slice(1)])}`
    : printSteps(steps)
  return {
    number,
    variant: getStatusVariant(history, nodes),
    line: truncateLine(line, MAX_STEP_LENGTH),
    metadata: `${headline} · ${formatDateTime(at)} · ${totals}`,
  }
}

/** Formats the parsed steps of a line, or the confirmations that it would need. */
export const formatPlanPreview = (
  { steps, confirmations, options }: Plan,
  entryPoint: string,
  isBoard: boolean,
): string =>
  joinParagraphs(
    confirmations.length > 0
      ? formatConfirmations(confirmations, steps, entryPoint)
      : joinParagraphs(isBoard && 'For each ready card:', formatStepList(steps)),
    formatOptions(options),
  )
