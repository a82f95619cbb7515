// Kanban board calls. Each reads the board first, so it is safe to retry.
import type { TaskResult } from '../engine/model/events'
import type { CardMove, Task } from '../engine/model/task'
import { hasExpectedStatus, isCardEdited } from '../engine/transitions/card-moves'
import type { Board, Host } from '../host'
import { formatBlockReason } from '../messages/run/reasons'
import { userErrors } from '../messages/user/user-errors'
import { getErrorMessage, getHostErrorCategory } from '../shared/errors'
import { UserError } from '../shared/user-error'
import type { Runtime } from './runtime'
import { RETRY_DELAYS_MS, retryTransient } from './timing'

const MAX_CONFLICT_ATTEMPTS = 3

export function requireBoard({ board }: Host): Board {
  if (!board) throw new UserError(userErrors.noKanban)
  return board
}

function runBoardOperation(
  { host }: Runtime,
  { id }: Task,
  callback: (board: Board) => Promise<TaskResult>,
): Promise<TaskResult> {
  const callBoard = async (): Promise<TaskResult> => callback(requireBoard(host))
  return retryTransient(host.clock, callBoard, RETRY_DELAYS_MS).catch((error: unknown) => ({
    type: 'task-failed',
    task: id,
    cause: { kind: 'board-failed', text: getErrorMessage(error) },
  }))
}

export const fetchCards = (runtime: Runtime, task: Task): Promise<TaskResult> =>
  runBoardOperation(runtime, task, async (board) => ({
    type: 'cards-listed',
    task: task.id,
    cards: await board.listCards(task.chatId),
  }))

/** True if the card changed between the read and the write. */
const isConflict = (error: unknown): boolean =>
  ['conflict', 'not-found'].includes(getHostErrorCategory(error) ?? '')

async function tryMove(board: Board, move: CardMove): Promise<TaskResult> {
  const { id: task, chatId, to, reason } = move
  for (let remainingAttempts = MAX_CONFLICT_ATTEMPTS; ; remainingAttempts--) {
    const card = await board.fetchCard(chatId, move.cardId)
    const isOwned = card !== undefined && hasExpectedStatus(card, move) && !isCardEdited(card, move)
    try {
      if (isOwned && card.status !== to)
        await board.moveCard(chatId, card, to, reason && formatBlockReason(reason))
      return { type: 'moved', task, card, isOwned }
    } catch (error) {
      if (remainingAttempts === 1 || !isConflict(error)) throw error
    }
  }
}

export const moveCard = (runtime: Runtime, move: CardMove): Promise<TaskResult> =>
  runBoardOperation(runtime, move, (board) => tryMove(board, move))
