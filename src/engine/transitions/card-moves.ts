// Card moves. A move applies only if the card was not changed externally.
import { type Card, USER_AGENT_ID } from '../model/cards'
import { truncateFailure } from '../model/history'
import type { Failure } from '../model/outcome'
import { type ActiveCard, type Frame, getHomeChatId, type Run } from '../model/run'
import type { BlockReason, CardMove } from '../model/task'
import { addCleanupTask, createTaskId, type TransitionContext } from './context'
import { findRecordedEntry } from './recorded-entries'

/**
 * The statuses accepted for each status the run set. The user may reset `blocked` to `ready`,
 * and the result of the run's own move to `in_progress` may have been lost.
 */
const EXPECTED_STATUSES: Record<ActiveCard['status'], string[]> = {
  ready: ['ready', 'in_progress'],
  in_progress: ['in_progress'],
  blocked: ['blocked', 'ready', 'in_progress'],
}

export const getContentSnapshot = ({ title, description }: Card): string =>
  `${title}\n${description}`

/** Also accepts the target status: an earlier call may have succeeded and lost its response. */
export const hasExpectedStatus = (
  { status, agentId }: Card,
  { expectedStatuses, to }: CardMove,
): boolean => agentId !== USER_AGENT_ID && (status === to || expectedStatuses.includes(status))

/** True if the title or description changed. Checklist changes are part of the work. */
export const isCardEdited = (card: Card, { contentSnapshot }: CardMove): boolean =>
  contentSnapshot !== undefined && contentSnapshot !== getContentSnapshot(card)

export function createMove(
  context: TransitionContext,
  run: Run,
  card: ActiveCard,
  to: CardMove['to'],
  reason?: BlockReason,
): CardMove {
  const contentSnapshot = to === 'blocked' ? undefined : card.contentSnapshot
  const expected = EXPECTED_STATUSES[card.mayBeBlocked ? 'blocked' : card.status]
  return {
    id: createTaskId(context),
    chatId: getHomeChatId(run),
    kind: 'move',
    cardId: card.id,
    expectedStatuses: expected,
    contentSnapshot,
    to,
    reason,
  }
}

/** If the card is already blocked for this failure, a later external move is not overridden. */
export function createBlockingMove(
  context: TransitionContext,
  run: Run,
  card: ActiveCard,
  failure: Failure,
): CardMove {
  const move = createMove(context, run, card, 'blocked', {
    kind: 'failed',
    failure: truncateFailure(failure),
  })
  return card.status === 'blocked' ? { ...move, expectedStatuses: [] } : move
}

/** Moves a card whose outcome this transition recorded, without making the run wait for it. */
export function scheduleCleanupMove(
  context: TransitionContext,
  run: Run,
  move: CardMove,
  frame: Frame,
): void {
  const recorded = findRecordedEntry(context, run, frame)
  addCleanupTask(context, { ...move, id: createTaskId(context), recorded })
}
