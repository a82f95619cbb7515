// User requests that are still being planned. A later stop or start supersedes them.
import type { ChatView } from '../host'
import { userErrors } from '../messages/user/user-errors'
import { listRunners } from '../runner/registry'
import type { PendingRequest, Runtime } from '../runner/runtime'
import { retryTransient } from '../runner/timing'
import { UserError } from '../shared/user-error'

/** Call this before any `await`, so that requests are registered in arrival order. */
export async function withPendingRequest<T>(
  runtime: Runtime,
  chatId: string,
  callback: (pendingRequest: PendingRequest) => Promise<T>,
): Promise<T> {
  const run = listRunners(runtime, chatId).findLast(
    ({ state }) => state.run?.status.kind === 'running',
  )?.state.run
  const pendingRequest: PendingRequest = {
    runtime,
    chatId,
    observedRun: run && { run: run.id, pauses: run.pauseCount },
  }
  runtime.registry.pendingRequests.add(pendingRequest)
  try {
    return await callback(pendingRequest)
  } finally {
    runtime.registry.pendingRequests.delete(pendingRequest)
  }
}

/** Supersedes earlier requests in `chatIds`. Returns how many of them had `startsWork` set. */
export function supersedeRequests(
  pendingRequest: PendingRequest,
  chatIds: readonly string[],
): number {
  let startCount = 0
  for (const earlierRequest of pendingRequest.runtime.registry.pendingRequests) {
    if (earlierRequest === pendingRequest) break
    if (!chatIds.includes(earlierRequest.chatId) || earlierRequest.isSuperseded) continue
    earlierRequest.isSuperseded = true
    startCount += Number(earlierRequest.startsWork === true)
  }
  return startCount
}

export async function getRequestChat(pendingRequest: PendingRequest): Promise<ChatView> {
  const {
    runtime: { host },
    chatId,
  } = pendingRequest
  return (pendingRequest.chat ??= await retryTransient(host.clock, () => host.readChat(chatId)))
}

export function assertNotSuperseded({ isSuperseded }: PendingRequest): void {
  if (isSuperseded) throw new UserError(userErrors.superseded)
}
