// Builds a tree from a run's history: the read model of the status, the report and the tab.
import type { HistoryEntry, RunSummary } from '../../engine/model/history'
import { MAX_EXCERPT_LENGTH } from '../../engine/model/limits'
import { findStep, getFrameSteps } from '../../engine/model/next-action'
import type { Outcome } from '../../engine/model/outcome'
import type { AttemptHeader, Frame, Iteration, Run } from '../../engine/model/run'
import { printStep } from '../../language/compiler/print'
import { getChildSteps, isLeaf, type Operator, type Step } from '../../language/syntax/steps'
import { markLineBreaks } from '../../shared/text'
import { pluralize } from '../format/markdown'
import { formatLimitTitle } from '../user/timeouts'
import { getCardStatus, getOutcomeStatus, type NodeState, type NodeStatus } from './node-status'
import { countRemainingIterations } from './position'
import { collectProblems, NO_ITEMS, type Problem } from './problems'
import type { ReasonText, WaitReason } from './reasons'
import type { RunNode } from './run-node'

/** A run's stored history and live state. */
export interface RunHistory {
  summary: RunSummary
  entries: readonly HistoryEntry[]
  /** False if entries are missing. */
  isComplete: boolean
  /** Set while the run is open. */
  run?: Run
  /** Steps that are still executing after the run detached from them. */
  detachedTasks: readonly (AttemptHeader & { text: string })[]
  /** The wait reason, or the time of the next provider retry. */
  wait?: WaitReason | { nextTry: number }
  /** Monotonic time in milliseconds. */
  now: number
}

type AttemptView = Omit<HistoryEntry, 'outcome'> & {
  outcome?: Outcome
  state?: NodeState
  remainingCount?: number
}

/** A card whose step failed counts as blocked while the run is still paused on it. */
function getBlockedOutcome({ status }: Run, { card }: Frame): Pick<AttemptView, 'outcome'> {
  const isBlocked = card?.status === 'blocked' && status.kind === 'paused'
  return isBlocked && status.cause.kind === 'failed' ? { outcome: status.cause } : {}
}

function listOpenAttempts({ run, detachedTasks, now }: RunHistory): AttemptView[] {
  const toAttemptView = (header: AttemptHeader, state: NodeState): AttemptView => ({
    ...header,
    state,
    durationMs: state === 'running' ? Math.max(0, now - header.startMs) : undefined,
  })
  const detached = detachedTasks.map((entry) => toAttemptView(entry, 'running'))
  if (!run) return detached
  const { status, frames, attempt } = run
  const isPaused = status.kind === 'paused'
  const pausedState = isPaused && status.cause.kind === 'question' ? 'asking' : 'unknown'
  return [
    ...frames.slice(1).map((frame) => ({
      ...toAttemptView(frame, isPaused ? 'paused' : 'running'),
      ...getBlockedOutcome(run, frame),
      remainingCount: countRemainingIterations(run, frame),
    })),
    ...(attempt && !attempt.outcome
      ? [toAttemptView(attempt, isPaused ? pausedState : 'running')]
      : []),
    ...detached,
  ]
}

type NodeTitle = Pick<RunNode, 'text' | 'isCommand'>

function getIterationTitle({ kind, number, cardId, text }: Iteration): NodeTitle {
  if (kind === 'card' || kind === 'item')
    return { text: [cardId, text].filter(Boolean).join(': '), isCommand: true }
  return { text: `${kind === 'check' ? 'Check' : 'Repair'} ${number}`, isCommand: false }
}

/** Caches `printStep`, since a step in a loop has one node per iteration. */
const printedStepCache = new WeakMap<Step, string>()

function getStepTitle(step: Step, submittedText?: string): NodeTitle {
  // An attempt keeps its own text after `/chain edit` has replaced its step.
  if (submittedText && submittedText.length < MAX_EXCERPT_LENGTH / 2)
    return { text: submittedText, isCommand: true }
  if (isLeaf(step) || step.kind === 'saved') {
    const printedText = printedStepCache.get(step) ?? printStep(step)
    printedStepCache.set(step, printedText)
    return {
      text: submittedText && printedText.includes('$') ? submittedText : printedText,
      isCommand: true,
    }
  }
  return { text: getBranchTitle(step), isCommand: false }
}

function getBranchTitle(step: Step): string {
  if (step.kind === 'retry' || step.kind === 'timeout') return formatLimitTitle(step)
  return step.kind === 'each' ? `For each ${step.over === 'cards' ? 'card' : 'line'}` : 'Group'
}

const describeItemLimit = (itemLimit: number): ReasonText => ({
  message: `Its input was too long, so every long item was shortened to about ${pluralize(itemLimit, 'character')}.`,
})

function getAttemptStatus(
  { outcome, state = 'running', iteration, remainingCount, itemLimit }: AttemptView,
  summary: RunSummary,
): NodeStatus {
  if (!outcome) return { state, remainingCount }
  if (iteration?.isReused)
    return {
      state: 'succeeded',
      reason: { message: 'It succeeded earlier, and did not run again.' },
    }
  if (iteration?.kind === 'card') return getCardStatus(outcome, summary)
  const status = getOutcomeStatus(outcome, summary)
  return itemLimit === undefined ? status : { reason: describeItemLimit(itemLimit), ...status }
}

const ITEM_PROBLEM_MESSAGES: Partial<Record<Problem['kind'], string>> = {
  handled: 'A later step handled the failure of',
  ignored: 'A `;` ignored the failure of',
  failed: 'It continued after the failure of',
  skipped: 'You skipped',
}

/** Marks a board with incomplete cards as `partial`, and annotates an item's first problem. */
function adjustAggregateStatus(node: RunNode): RunNode {
  const { kind, state, children } = node
  const isBoard = kind === 'each' && children[0]?.kind === 'card'
  if (isBoard && ['succeeded', 'failed'].includes(state))
    return children.every((card) => card.state === 'succeeded')
      ? node
      : { ...node, state: 'partial', reason: undefined }
  const [problem] = kind === 'item' && state === 'succeeded' ? collectProblems(children) : []
  const message = problem && ITEM_PROBLEM_MESSAGES[problem.kind]
  return message ? { ...node, reason: { message, quote: markLineBreaks(problem.node.text) } } : node
}

const hadNoItems = (
  step: Step,
  { iteration, outcome }: AttemptView,
  children: RunNode[],
): boolean =>
  children.length === 0 &&
  step.kind === 'each' &&
  step.over === 'lines' &&
  !iteration &&
  outcome?.kind === 'succeeded'

function buildUnstartedNode(
  step: Step,
  parent: string,
  op: Operator | undefined,
  getState: (stepId: number) => NodeState,
): RunNode {
  const key = `${parent}/${step.id}`
  const { text, isCommand } = getStepTitle(step)
  const repair = step.kind === 'retry' ? step.repair[0] : undefined
  const children = getChildSteps(step).map((child, i) =>
    buildUnstartedNode(child, key, child === repair ? '||' : i ? child.op : undefined, getState),
  )
  return {
    key,
    kind: step.kind,
    step: step.id,
    op,
    text,
    isCommand,
    state: getState(step.id),
    cost: 0,
    chats: [],
    children,
  }
}

/** Only the attempt at a leaf has a text, and an edit may have replaced that leaf by a group. */
const hasNoChildren = ({ text, iteration }: AttemptView, step: Step): boolean =>
  isLeaf(step) || text !== undefined || iteration?.isReused === true

function collectChats(nodes: readonly RunNode[]): string[] {
  const nodesWithChats = nodes.filter(({ chats }) => chats.length > 0)
  return nodesWithChats.length > 0 ? [...new Set(nodesWithChats.flatMap(({ chats }) => chats))] : []
}

/** Returns the top-level nodes with their descendants. A step that ran twice has two nodes. */
export function buildRunTree(history: RunHistory): RunNode[] {
  const { summary, run, isComplete } = history
  const reusedStepIds = new Set(summary.reusedStepIds)
  const attemptsById = new Map<number, AttemptView>()
  for (const entry of [...history.entries, ...listOpenAttempts(history)])
    attemptsById.set(entry.id, entry)
  const attemptsByParent = Map.groupBy(
    [...attemptsById.values()].toSorted((a, b) => a.id - b.id),
    ({ parentId }) => parentId,
  )

  // These functions avoid `flatMap` and spreading, since a board can have thousands of nodes.
  function buildNode(attempt: AttemptView, step: Step, op?: Operator): RunNode {
    const { id, iteration, startEpochMs: at, durationMs: ms, chatId } = attempt
    const isOpen = attempt.state !== undefined
    const { state, reason, output, blockedAt, remainingCount } = getAttemptStatus(attempt, summary)
    const { text, isCommand } = iteration
      ? getIterationTitle(iteration)
      : getStepTitle(step, attempt.text)
    const children =
      hasNoChildren(attempt, step) || state === 'dependencyBlocked'
        ? []
        : buildChildren(attempt, isOpen)
    const isEmptyLoop = isComplete && hadNoItems(step, attempt, children)
    return adjustAggregateStatus({
      key: String(id),
      kind: iteration?.kind ?? step.kind,
      step: step.id,
      op,
      text,
      isCommand,
      state,
      reason: isEmptyLoop ? NO_ITEMS : reason,
      output,
      blockedAt,
      remainingCount,
      isOpen,
      at,
      ms,
      changes: attempt.changes,
      cost: Math.max(attempt.costUsd, sumCosts(children)),
      chats: isLeaf(step) && chatId !== summary.chatId ? [chatId] : collectChats(children),
      children,
    })
  }

  function buildChildren(
    parent: Pick<AttemptView, 'id' | 'stepId' | 'iteration'>,
    isOpen: boolean,
  ): RunNode[] {
    const attempts = attemptsByParent.get(parent.id) ?? []
    const steps = getFrameSteps(summary, parent)
    const loop = findStep(summary, parent.stepId)
    if (steps) return buildStepNodes(steps, attempts, String(parent.id), isOpen)
    return loop ? attempts.map((iteration) => buildNode(iteration, loop)) : []
  }

  function buildStepNodes(
    steps: Step[],
    attempts: AttemptView[],
    parent: string,
    isOpen: boolean,
  ): RunNode[] {
    const latestStepId = attempts.at(-1)?.stepId ?? 0
    const unstartedState = isComplete ? 'notRun' : 'unrecorded'
    const nodes: RunNode[] = []
    for (const step of steps) {
      const op = step === steps[0] ? undefined : step.op
      const stepAttempts = attempts.filter((entry) => entry.stepId === step.id)
      const state = isOpen && step.id > latestStepId ? 'waiting' : unstartedState
      const getState = (id: number): NodeState => (reusedStepIds.has(id) ? 'reused' : state)
      if (stepAttempts.length === 0) nodes.push(buildUnstartedNode(step, parent, op, getState))
      for (const entry of stepAttempts) nodes.push(buildNode(entry, step, op))
    }
    return nodes
  }

  return buildChildren({ id: 0, stepId: 0 }, run !== undefined)
}

export const sumCosts = (nodes: readonly RunNode[]): number =>
  nodes.reduce((sum, { cost }) => sum + cost, 0)

export function flattenNodes(nodes: readonly RunNode[], result: RunNode[] = []): RunNode[] {
  for (const node of nodes) {
    result.push(node)
    flattenNodes(node.children, result)
  }
  return result
}
