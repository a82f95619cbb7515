// Board runs: selects the next card, and decides the final status of a processed card.
import { MAX_CONSECUTIVE_BLOCKED } from '../../language/syntax/limits'
import { truncateMiddle } from '../../shared/text'
import { checkBudget } from '../model/budget'
import {
  type Card,
  findDependencyCycle,
  getDoneCardIds,
  listRemainingCards,
  selectNextCard,
  USER_AGENT_ID,
} from '../model/cards'
import { MAX_BRIEF_LENGTH } from '../model/limits'
import { markRerunCardsReady } from '../model/loop-records'
import {
  createFailed,
  createInterrupted,
  type InterruptReason,
  type Outcome,
} from '../model/outcome'
import {
  type ActiveCard,
  findCardFrame,
  type Frame,
  getInnermostFrame,
  getPendingPause,
  getUnhandledFailure,
  type Loop,
  type Run,
} from '../model/run'
import type { CardMove } from '../model/task'
import { getLastSubmission } from '../model/task-table'
import { completeAttempt, recordOutcome } from './attempt-outcome'
import {
  createBlockingMove,
  createMove,
  getContentSnapshot,
  hasExpectedStatus,
  isCardEdited,
} from './card-moves'
import { takeCheckoutPause } from './checkout'
import {
  dropCommands,
  pauseRun,
  recordAttempt,
  requestPause,
  type TransitionContext,
} from './context'
import { allocateAttempt, closeFrame, openIterationFrame, popFramesTo } from './frames'

const joinCardIds = (cards: readonly Card[]): string => cards.map(({ id }) => id).join('\n')

export function createBoardLoop(cards: readonly Card[]): Loop {
  const allIds = joinCardIds(cards)
  const readyCards = listRemainingCards(cards)
  return {
    kind: 'cards',
    pendingIds: allIds,
    allIds,
    readyIds: joinCardIds(readyCards),
    remainingCount: readyCards.length,
    blockedCount: 0,
    consecutiveBlocked: 0,
  }
}

function buildCardBrief({ id, title, description, subtasks }: Card): string {
  const checklist = subtasks.map(({ text, done }) => `- [${done ? 'x' : ' '}] ${text}`).join('\n')
  return truncateMiddle(
    [`${id}: ${title}`, description, checklist].filter(Boolean).join('\n\n'),
    MAX_BRIEF_LENGTH,
  )
}

/** Creates the move to `done`, `review` or `blocked` for a card whose steps have finished. */
export function createFinalMove(
  context: TransitionContext,
  run: Run,
  { handledFailures }: Frame,
  card: ActiveCard,
): CardMove {
  const [failure] = handledFailures.first
  if (failure) return createBlockingMove(context, run, card, failure)
  if (card.hasSkippedStep) return createMove(context, run, card, 'review')
  return card.isRead
    ? createMove(context, run, card, 'done')
    : createMove(context, run, card, 'blocked', { kind: 'unread' })
}

/**
 * True for a card that ran and is not done. It stops the steps after the board from running.
 */
const isCountedAsBlocked = (outcome: Outcome, { hasRun }: ActiveCard): boolean =>
  outcome.kind === 'changed' ? hasRun && outcome.text !== 'done' : outcome.kind !== 'succeeded'

/** Closes the card's frame and all frames inside it. */
export function closeCard(
  context: TransitionContext,
  run: Run,
  outcome: Outcome,
  isConsecutiveFailure = false,
): void {
  const frame = findCardFrame(run)
  if (!frame?.card) return
  popFramesTo(context, run, frame, getUnhandledFailure(run))
  closeFrame(context, run, outcome)
  run.attempt = run.lastSubmissionId = undefined
  const board = getInnermostFrame(run)
  if (board.loop?.kind !== 'cards') return
  const blocked = board.loop.blockedCount + Number(isCountedAsBlocked(outcome, frame.card))
  board.loop = {
    ...board.loop,
    blockedCount: blocked,
    consecutiveBlocked: isConsecutiveFailure ? board.loop.consecutiveBlocked + 1 : 0,
  }
}

export function getMoveOutcome({ to, reason }: CardMove): Outcome {
  if (reason?.kind === 'failed') return { kind: 'failed', failure: reason.failure }
  if (reason) return createInterrupted(reason.kind === 'skipped' ? 'card-skipped' : 'card-unread')
  return { kind: to === 'review' ? 'skipped' : 'succeeded' }
}

function getCardChangeReason(id: string, card: Card | undefined): InterruptReason {
  if (!card) return { kind: 'card-deleted', text: id }
  return card.agentId === USER_AGENT_ID
    ? { kind: 'card-reassigned', text: id }
    : { kind: 'card-changed', text: `${id}, now ${card.status}` }
}

function dropStepCommands(context: TransitionContext, cause: InterruptReason): void {
  dropCommands(
    context,
    cause,
    context.state.commands.filter(({ belongsToStep }) => belongsToStep),
  )
}

function handleCardEdited(context: TransitionContext, run: Run, cardId: string): void {
  const cause: InterruptReason = { kind: 'card-edited', text: cardId }
  dropStepCommands(context, cause)
  if (run.attempt && getLastSubmission(context.state)?.hasDroppedCommands)
    completeAttempt(context, run, { kind: 'interrupted', cause })
  else pauseRun(context, cause)
}

/**
 * Releases a card that was changed externally. Skips its remaining steps and keeps the change.
 */
function releaseCard(
  context: TransitionContext,
  run: Run,
  { id, hasRun, isSkipped }: ActiveCard,
  card: Card | undefined,
): void {
  const cause = getCardChangeReason(id, card)
  dropStepCommands(context, cause)
  if (run.attempt && !run.attempt.outcome)
    recordOutcome(context, run, run.attempt, { kind: 'interrupted', cause })
  closeCard(context, run, { kind: 'changed', text: card?.status ?? '' })
  if (hasRun && !isSkipped) pauseRun(context, cause)
}

function handleFinalMove(
  context: TransitionContext,
  run: Run,
  frame: Frame,
  activeCard: ActiveCard,
  move: CardMove,
): void {
  const failedOutcome = getUnhandledFailure(run)
  const reason = move.reason?.kind
  if (failedOutcome && !activeCard.isSkipped) {
    frame.card = { ...activeCard, status: 'blocked' }
    return pauseRun(context, { kind: 'failed', failure: failedOutcome.failure })
  }
  closeCard(context, run, getMoveOutcome(move), !failedOutcome && reason === 'failed')
  if (reason === 'unread') requestPause(context, { kind: 'card-unread', text: move.cardId })
}

export function handleCardMoved(
  context: TransitionContext,
  run: Run,
  move: CardMove,
  card: Card | undefined,
): void {
  const frame = findCardFrame(run)
  if (!frame?.card) return
  if (!card || !hasExpectedStatus(card, move)) releaseCard(context, run, frame.card, card)
  else if (isCardEdited(card, move)) handleCardEdited(context, run, move.cardId)
  else if (move.to !== 'in_progress') handleFinalMove(context, run, frame, frame.card, move)
  else {
    frame.card = {
      ...frame.card,
      brief: buildCardBrief(card),
      contentSnapshot: getContentSnapshot(card),
      status: move.to,
      mayBeBlocked: undefined,
    }
    context.isCardVerified = true
  }
}

function recordUnstartedCard(
  context: TransitionContext,
  run: Run,
  cardId: string,
  text: string,
  outcome: Outcome,
): void {
  const iteration = { kind: 'card' as const, number: 0, cardId, text }
  const attempt = allocateAttempt(context, run, getInnermostFrame(run).stepId, iteration)
  recordAttempt(context, run.number, { ...attempt, isDurationUnknown: true }, outcome)
}

/**
 * Records each ready card that never started, with its unmet dependencies or its new status.
 */
function finishBoard(
  context: TransitionContext,
  run: Run,
  cards: readonly Card[],
  remainingCards: Card[],
  { blockedCount, readyIds, pendingIds }: Loop & { kind: 'cards' },
): void {
  const doneIds = getDoneCardIds(cards)
  const cycle = new Set(remainingCards.length > 0 ? findDependencyCycle(cards) : [])
  const initiallyReadyIds = new Set(readyIds.split('\n'))
  const changedIds = new Set(pendingIds.split('\n').filter((id) => id && initiallyReadyIds.has(id)))
  for (const { id, title, dependsOn } of remainingCards) {
    const text = dependsOn.filter((other) => !doneIds.has(other)).join(', ')
    recordUnstartedCard(context, run, id, title, {
      kind: cycle.has(id) ? 'cycle' : 'waiting',
      text,
    })
    changedIds.delete(id)
  }
  const byId = new Map(cards.map((card) => [card.id, card]))
  for (const id of changedIds) {
    const { title = '', status = '' } = byId.get(id) ?? {}
    recordUnstartedCard(context, run, id, title, { kind: 'changed', text: status })
  }
  closeFrame(
    context,
    run,
    blockedCount > 0 ? createFailed('cards', '', blockedCount) : { kind: 'succeeded' },
  )
}

const takePauseBeforeCard = ({ now }: TransitionContext, run: Run): InterruptReason | undefined =>
  getPendingPause(run) ?? takeCheckoutPause(run) ?? checkBudget(run, now.monotonicMs)

/** `markRerunCardsReady` copies the cards whose status on the board is `blocked`. */
const getInitialStatus = (card: Card, listedCards: readonly Card[]): ActiveCard['status'] =>
  listedCards.includes(card) ? 'ready' : 'blocked'

export function handleCardsListed(
  context: TransitionContext,
  run: Run,
  listedCards: readonly Card[],
): void {
  const board = getInnermostFrame(run)
  const { loop } = board
  if (loop?.kind !== 'cards') return
  const cards = markRerunCardsReady(listedCards, loop.rerunIds)
  const pendingIds = new Set(loop.pendingIds.split('\n'))
  const remainingCards = listRemainingCards(cards, pendingIds)
  const card = selectNextCard(cards, remainingCards)
  board.loop = { ...loop, remainingCount: remainingCards.length }
  if (!card) return finishBoard(context, run, cards, remainingCards, loop)
  if (loop.consecutiveBlocked >= MAX_CONSECUTIVE_BLOCKED)
    requestPause(context, { kind: 'consecutive-blocked' })
  const cause = takePauseBeforeCard(context, run)
  if (cause) return pauseRun(context, cause)
  pendingIds.delete(card.id)
  board.loop = {
    ...loop,
    remainingCount: remainingCards.length - 1,
    pendingIds: [...pendingIds].join('\n'),
  }
  const number = (board.last?.iteration?.number ?? 0) + 1
  const frame = openIterationFrame(context, run, {
    kind: 'card',
    number,
    cardId: card.id,
    text: card.title,
  })
  frame.card = {
    id: card.id,
    brief: buildCardBrief(card),
    status: getInitialStatus(card, listedCards),
    isRead: false,
    hasRun: false,
  }
}
