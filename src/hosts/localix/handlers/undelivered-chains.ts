// A stop also cancels typed chains that Localix has accepted, and whose hook has not fired yet.
import type { RunnerPort } from '../../../host'
import { isPossibleTypedChain } from '../../../language/compiler/single-command'
import { formatDequeuedLines } from '../../../messages/user/user-errors'
import { retryTransient } from '../../../runner/timing'
import type { Chat, ChatMessage } from '../api/schemas'
import { getInvokedName, groupTurns, hasTurnStarted, wasQueued } from '../observation/transcript'
import type { LocalixRuntime } from '../runtime'

/** Returns a command that Localix accepted, but whose hook had not fired before the stop. */
function findAdmittedPrompts({ messages }: Chat, handledIds: readonly string[]): ChatMessage[] {
  const last = groupTurns(messages).at(-1)
  if (!last || hasTurnStarted(last) || handledIds.includes(last.prompt.id)) return []
  const { prompt } = last
  return getInvokedName(prompt) !== undefined && isPossibleTypedChain(prompt.payload.content)
    ? [prompt]
    : []
}

/** Omits a prompt whose hook arrived after the stop, and claimed it while the stop loaded the state. */
function listPromptsHandledBeforeStop(
  { pendingRequests }: LocalixRuntime['registry'],
  { state }: RunnerPort,
): string[] {
  const startingIds = [...pendingRequests]
    .filter(({ startsWork, isSuperseded }) => startsWork && !isSuperseded)
    .map(({ requestCursor }) => requestCursor?.promptId)
  return state.memory.handledIds.filter((id) => !startingIds.includes(id))
}

/**
 * True if the hook of a line from before the stop fired while the stop was reading the chat.
 */
const hasStartedDuringRead = (
  { messages }: Chat,
  { state }: RunnerPort,
  handledIds: readonly string[],
  stopEpochMs: number,
): boolean =>
  messages.some(
    ({ id, createdAt, payload }) =>
      !handledIds.includes(id) &&
      state.memory.handledIds.includes(id) &&
      Date.parse(createdAt) <= stopEpochMs &&
      isPossibleTypedChain(payload.content),
  )

/** Removes them from the chat's queue, or else records them so that their hook suppresses them. */
export async function cancelUndeliveredChains(
  { client, platform, registry }: LocalixRuntime,
  ownRunner: RunnerPort,
  repeatStop: () => string | undefined,
): Promise<string | undefined> {
  const handledIds = listPromptsHandledBeforeStop(registry, ownRunner)
  const stopEpochMs = platform.now()
  const chat = await retryTransient(platform, () => client.readChat(ownRunner.chatId, 4))
  const admitted = findAdmittedPrompts(chat, handledIds)
  const queued = chat.queuedMessages.filter(({ preview }) => isPossibleTypedChain(preview))
  const recordStopped = (items: typeof queued): void => {
    const stopped = [...admitted.map(({ id }) => id), ...items.map(({ preview }) => preview)]
    ownRunner.dispatch({ type: 'prompts-stopped', markers: stopped })
  }
  if (admitted.length + queued.length === 0)
    return hasStartedDuringRead(chat, ownRunner, handledIds, stopEpochMs) ? repeatStop() : undefined
  recordStopped(queued)
  // A hook may have started such a line during the read, so this stops again as a new request.
  repeatStop()
  const removals = await Promise.all(
    queued.map(({ id }) => client.removeQueuedMessage(ownRunner.chatId, id).catch(() => false)),
  )
  recordStopped(queued.filter((_, i) => !removals[i]))
  return formatDequeuedLines([
    ...admitted.map(({ payload }) => payload.content),
    ...queued.map(({ preview }) => preview),
  ])
}

/** Returns true if a stop preceded this prompt's hook, and removes that marker. */
export function consumeStopMarker(ownRunner: RunnerPort, prompt: ChatMessage): boolean {
  const { stoppedPrompts = [] } = ownRunner.state.memory
  const isMatch = (marker: string): boolean =>
    marker === prompt.id ||
    (wasQueued(prompt) && prompt.payload.content.startsWith(marker.replace(/(…|\.\.\.)$/, '')))
  const marker = stoppedPrompts.find(isMatch)
  if (marker !== undefined) ownRunner.dispatch({ type: 'stopped-prompt-started', marker })
  return marker !== undefined
}
