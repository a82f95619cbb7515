// Maps the outcome of a step, item or card to its displayed status.
import type { RunSummary } from '../../engine/model/history'
import { isCancelledOutcome, type Outcome } from '../../engine/model/outcome'
import { getOutputText } from '../../engine/model/output'
import { describeFailure, describeInterrupt, type ReasonText } from './reasons'

export const STATE_LABELS = {
  waiting: 'To do',
  running: 'Running',
  paused: 'Paused',
  asking: 'Waiting for you',
  unknown: 'Result unknown',
  succeeded: 'Done',
  partial: 'Partly done',
  failed: 'Failed',
  blocked: 'Blocked',
  review: 'In review',
  interrupted: 'Interrupted',
  noVerdict: 'No verdict',
  skipped: 'Skipped by you',
  stopped: 'Stopped',
  changed: 'Changed externally',
  dependencyBlocked: 'Not started',
  notRun: 'Not run',
  reused: 'Earlier result reused',
  unrecorded: 'Not recorded',
}

export type NodeState = keyof typeof STATE_LABELS

export interface NodeStatus {
  state: NodeState
  reason?: ReasonText
  output?: string
  /** The step at which a card was blocked. */
  blockedAt?: string
  /** The number of items or cards that a loop has not started. */
  remainingCount?: number
}

export const DONE_BY_USER: ReasonText = { message: 'You moved it to done.' }

function getInterruptedState(outcome: Outcome & { kind: 'interrupted' }): NodeState {
  if (isCancelledOutcome(outcome)) return 'notRun'
  if (outcome.cause.kind === 'unknown') return 'unknown'
  return outcome.cause.kind === 'no-verdict' ? 'noVerdict' : 'interrupted'
}

function getChangedCardStatus(status: string): NodeStatus {
  if (status === 'done') return { state: 'succeeded', reason: DONE_BY_USER }
  const reason = status
    ? { message: 'Chain did not move it. Its status is', quote: status }
    : { message: 'It was deleted.' }
  return { state: 'changed', reason }
}

export function getOutcomeStatus(outcome: Outcome, { options }: RunSummary): NodeStatus {
  switch (outcome.kind) {
    case 'succeeded':
      return { state: 'succeeded', output: outcome.output && getOutputText(outcome.output) }
    case 'failed':
      return {
        state: 'failed',
        reason: describeFailure(outcome.failure),
        output: outcome.failure.reply,
        remainingCount: outcome.remainingCount,
      }
    case 'interrupted':
      return {
        state: getInterruptedState(outcome),
        reason: describeInterrupt(outcome.cause, options),
      }
    case 'changed':
      return getChangedCardStatus(outcome.text)
    case 'unmoved':
      return {
        state: 'stopped',
        reason: { message: 'Chain could not move it to', quote: outcome.text },
      }
    case 'waiting':
      return {
        state: 'dependencyBlocked',
        reason: { message: 'It depends on', quote: outcome.text },
      }
    case 'cycle': {
      const message = 'It is in a dependency cycle, and depends on'
      return { state: 'dependencyBlocked', reason: { message, quote: outcome.text } }
    }
    case 'stopped':
      return { state: 'stopped', remainingCount: outcome.remainingCount }
    default:
      return { state: outcome.kind }
  }
}

export function getCardStatus(outcome: Outcome, summary: RunSummary): NodeStatus {
  const nodeStatus = getOutcomeStatus(outcome, summary)
  if (outcome.kind === 'failed')
    return { ...nodeStatus, state: 'blocked', blockedAt: outcome.failure.step }
  if (outcome.kind === 'interrupted') return { ...nodeStatus, state: 'blocked' }
  if (outcome.kind === 'skipped')
    return { state: 'review', reason: { message: 'You skipped one of its steps.' } }
  if (outcome.kind !== 'stopped' || outcome.step === undefined) return nodeStatus
  const reason = { message: "The chain was stopped before the card's steps finished." }
  return { state: 'blocked', blockedAt: outcome.step, reason }
}
