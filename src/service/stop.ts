// A stop cancels every earlier user request, at whatever stage it is.
import { isOpen } from '../engine/model/run'
import { listWaitingCommands } from '../engine/model/task-table'
import { joinParagraphs } from '../messages/format/markdown'
import { replies } from '../messages/user/replies'
import { COMMAND_STOPPED_MESSAGE } from '../messages/user/user-errors'
import {
  acquireChatRunners,
  type ChatRunners,
  isActiveInChat,
  listRunners,
} from '../runner/registry'
import type { PendingRequest, Runner } from '../runner/runtime'
import { withTimeout } from '../runner/timing'
import { describeOtherRuns } from './control'
import { supersedeRequests } from './pending-requests'

function stopRunners(
  pendingRequest: PendingRequest,
  runners: readonly Runner[],
): string | undefined {
  const run = runners.map(({ state }) => state.run).find(isOpen)
  const commandCount = runners.flatMap(({ state }) => listWaitingCommands(state)).length
  const supersededCount = supersedeRequests(pendingRequest, [
    ...runners.map(({ chatId }) => chatId),
    run?.chatContext.chatId ?? '',
  ])
  const isInProgress = runners.some(({ state }) => state.commands.length > 0)
  for (const runner of runners) runner.dispatch({ type: 'stop', endReason: 'stopped' })
  return (
    replies.formatStopped(run, commandCount, supersededCount) ??
    (isInProgress ? COMMAND_STOPPED_MESSAGE : undefined)
  )
}

/**
 * Returns every runner with work in this chat, or in the chat where its run's steps execute.
 */
function listRunnersToStop(
  { runtime, chatId }: PendingRequest,
  { owner, ownRunner, homeRunner }: ChatRunners,
): Runner[] {
  const activeChatId = owner.state.run?.chatContext.chatId ?? chatId
  const others = listRunners(runtime, activeChatId).filter(
    (candidate) => candidate.chatId === activeChatId && !isOpen(candidate.state.run),
  )
  const homeRunners = homeRunner && isActiveInChat(homeRunner, chatId) ? [homeRunner] : []
  return [...new Set([owner, ownRunner, ...homeRunners, ...others])]
}

export async function stopChain(pendingRequest: PendingRequest): Promise<string> {
  const { runtime, chatId } = pendingRequest
  const { host } = runtime
  await using chatRunners = await acquireChatRunners(runtime, chatId)
  const { ownRunner } = chatRunners
  const runners = listRunnersToStop(pendingRequest, chatRunners)
  const stoppedText = stopRunners(pendingRequest, runners)
  // The copy is not registered, so it also supersedes requests that arrived after this one.
  const repeatStop = (): string | undefined => stopRunners({ ...pendingRequest }, runners)
  const cancelling = ownRunner.withReference(() =>
    host.cancelUndeliveredChains?.(ownRunner, repeatStop),
  )
  const cancelledText = await withTimeout(host.clock, cancelling).catch(() => undefined)
  return (
    joinParagraphs(stoppedText, cancelledText) ||
    joinParagraphs(replies.noChain, describeOtherRuns(runtime))
  )
}
