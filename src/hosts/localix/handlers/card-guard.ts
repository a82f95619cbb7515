// Blocks the model's Kanban calls on the cards of an open board run, which only Chain may move.
// Localix prompts the model to complete its card.
import { findStep } from '../../../engine/model/next-action'
import { createFailed } from '../../../engine/model/outcome'
import { findBoardLoop, findCardFrame, isOpen, type Run } from '../../../engine/model/run'
import { getLastSubmission } from '../../../engine/model/task-table'
import { MAX_REASON_LENGTH } from '../../../language/syntax/limits'
import { denials } from '../../../messages/model/tools'
import { findBoardHomeChatId } from '../../../runner/chat-indexes'
import { acquireRunner, listRunners } from '../../../runner/registry'
import type { Runner } from '../../../runner/runtime'
import { withTimeout } from '../../../runner/timing'
import { failStep } from '../../../service/step-failure'
import { truncateMiddle } from '../../../shared/text'
import { type KanbanCall, parseKanbanCall, resolveCardReference } from '../api/kanban'
import type { Chat } from '../api/schemas'
import type { ToolEvent } from '../api/sdk'
import { isSubmissionTurnCurrent } from '../observation/chat-view'
import { findActivePrompt, getForkParentId, isVisible } from '../observation/transcript'
import type { LocalixRuntime } from '../runtime'

const findDetachedCardId = ({ state }: Runner): string | undefined =>
  state.detachedTasks.find(({ owner }) => owner?.cardId)?.owner?.cardId

/** True in a user's turn while the run is paused, when the model may move any card. */
function isUserRequested({ state }: Runner, run: Run, chat: Chat | undefined): boolean {
  const lastSubmission = getLastSubmission(state)
  const prompt = chat?.sessionKind === 'chat' && findActivePrompt(chat.messages)
  return (
    run.status.kind !== 'running' &&
    !!prompt &&
    isVisible(prompt) &&
    !(lastSubmission && isSubmissionTurnCurrent(lastSubmission, chat))
  )
}

/** Returns the ids of the cards that the model may not move. The active card is first. */
function listGuardedCardIds(runner: Runner, chat: Chat | undefined): string[] {
  const { run } = runner.state
  const detachedCardId = findDetachedCardId(runner) ?? ''
  if (!isOpen(run) || isUserRequested(runner, run, chat)) return [detachedCardId]
  return [
    findCardFrame(run)?.card?.id ?? detachedCardId,
    ...(findBoardLoop(run)?.allIds.split('\n') ?? []),
  ]
}

/**
 * True if a handled failure will block the card anyway. Failures inside a retry do not count.
 */
function isCertainToBlock(run: Run | undefined): boolean {
  const cardFrames = run?.frames.slice(run.frames.findIndex(({ card }) => card)) ?? []
  const retryIndex = cardFrames.findIndex(
    ({ stepId }) => run && findStep(run, stepId)?.kind === 'retry',
  )
  return cardFrames
    .slice(0, retryIndex < 0 ? undefined : retryIndex)
    .some(({ handledFailures }) => handledFailures.count > 0)
}

async function blockCard(
  runner: Runner,
  id: string,
  chatId: string,
  { note = '' }: KanbanCall,
): Promise<string> {
  if (isCertainToBlock(runner.state.run)) return denials.formatCardFailed(id)
  return failStep(
    runner.runtime,
    chatId,
    createFailed('model', truncateMiddle(note, MAX_REASON_LENGTH)),
  ).then(
    () => denials.formatCardBlocked(id),
    () => denials.formatCardManaged(id),
  )
}

async function evaluateKanbanCall(
  { client }: LocalixRuntime,
  runner: Runner,
  id: string,
  chat: Chat | undefined,
  call: KanbanCall,
): Promise<string | undefined> {
  const [activeCardId = '', ...otherCardIds] = listGuardedCardIds(runner, chat)
  // If the board cannot be read, assumes that the call targets the active card.
  const cards = await client.listCards(runner.chatId).catch(() => undefined)
  const matchedIds = cards
    ? resolveCardReference(cards, call.taskId).map((card) => card.id)
    : [activeCardId]
  if (matchedIds.includes(activeCardId))
    return call.action === 'block'
      ? blockCard(runner, activeCardId, id, call)
      : denials.formatCardManaged(activeCardId)
  // In any other chat, the tool operates on that chat's own board.
  const otherCardId =
    id === runner.chatId ? matchedIds.find((card) => otherCardIds.includes(card)) : undefined
  return otherCardId && denials.formatCardManaged(otherCardId)
}

const findGuardingChatId = (runtime: LocalixRuntime, chatId: string): string | undefined =>
  findBoardHomeChatId(runtime, chatId) ??
  listRunners(runtime, chatId).find(findDetachedCardId)?.chatId

async function checkKanbanCall(
  runtime: LocalixRuntime,
  id: string,
  call: KanbanCall,
): Promise<{ reason?: string }> {
  const chat = await runtime.client.readChat(id).catch(() => undefined)
  const homeChatId =
    findGuardingChatId(runtime, id) ??
    findGuardingChatId(runtime, (chat && getForkParentId(chat)) ?? id)
  if (!homeChatId) return {}
  await using runner = await acquireRunner(runtime, homeChatId)
  return { reason: await evaluateKanbanCall(runtime, runner, id, chat, call) }
}

export function guardCards(
  runtime: LocalixRuntime,
  { sessionId: chatId, toolName, input }: ToolEvent,
): Promise<string | undefined> | undefined {
  if (runtime.registry.boards.size === 0 && !listRunners(runtime, chatId).some(findDetachedCardId))
    return undefined
  const call = parseKanbanCall(toolName, input)
  if (!call || call.action === 'non-mutating') return undefined
  const fallbackDenial =
    findGuardingChatId(runtime, chatId) && denials.formatCardManaged(call.taskId)
  return withTimeout(runtime.platform, checkKanbanCall(runtime, chatId, call)).then(
    (result) => (result ? result.reason : fallbackDenial),
    () => fallbackDenial,
  )
}
