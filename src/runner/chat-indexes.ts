// The registry's indexes from a chat to the runners and board runs that use it.
import {
  findBoardLoop,
  isAwaitingConfirmation,
  isOpen,
  isRunning,
  type Run,
} from '../engine/model/run'
import { listPendingTasks } from '../engine/model/task-table'
import type { Runner, Runtime } from './runtime'

/** A paused board run is unloaded, but still owns its cards and its checkout. */
export function updateBoardIndex(
  { registry: { boards, checkoutClaims } }: Runtime,
  homeChatId: string,
  run: Run | undefined,
): void {
  if (isOpen(run) && !isAwaitingConfirmation(run) && findBoardLoop(run))
    boards.set(homeChatId, run.chatContext.chatId)
  else boards.delete(homeChatId)
  if (isOpen(run) && run.checkout) checkoutClaims.set(homeChatId, run.checkout.root)
  else checkoutClaims.delete(homeChatId)
}

/** Returns the home chat of the open board run whose board or steps are in `chatId`. */
export function findBoardHomeChatId(
  { registry: { boards } }: Runtime,
  chatId: string,
): string | undefined {
  return boards.has(chatId)
    ? chatId
    : [...boards].find(([, activeChatId]) => activeChatId === chatId)?.[0]
}

/** Routes hook events from the run's other chats to `runner`. Returns the ids of those chats. */
export function updateGuestIndex(runner: Runner, previousChatIds: readonly string[]): string[] {
  const { guestRunners } = runner.runtime.registry
  const { run } = runner.state
  const taskChatIds = listPendingTasks(runner.state).flatMap((task) => [
    task.chatId,
    'forkChatId' in task && task.forkChatId,
  ])
  const chatIds = [...taskChatIds, isRunning(run) && run.chatContext.chatId].filter(
    (chatId): chatId is string => Boolean(chatId) && chatId !== runner.chatId,
  )
  for (const chatId of previousChatIds)
    if (guestRunners.get(chatId)?.delete(runner) && guestRunners.get(chatId)?.size === 0)
      guestRunners.delete(chatId)
  for (const chatId of chatIds)
    guestRunners.set(chatId, (guestRunners.get(chatId) ?? new Set()).add(runner))
  return chatIds
}
