// No hook can cancel the turn of a cancelled submission, so it runs without tools.
import { hasStatus } from '../api/http'
import { FAST_POLL_DELAYS_MS, SLOW_POLL_MS } from '../observation/poll-delays'
import { findActivePrompt } from '../observation/transcript'
import type { LocalixRuntime, SuppressedTurn } from '../runtime'

/** The number of consecutive failed reads after which the turn is assumed to have ended. */
const MAX_FAILED_POLLS = 20

export function releaseSuppressedTurn(
  { registry: { suppressedTurns } }: LocalixRuntime,
  chatId: string,
  turn = suppressedTurns.get(chatId),
): void {
  turn?.cancelPoll?.()
  if (suppressedTurns.get(chatId) === turn) suppressedTurns.delete(chatId)
}

/**
 * Reads the chat, because no hook marks the final end of a turn or the start of a hidden one.
 * Resolves to undefined if the read fails.
 */
export async function isSuppressedTurnRunning(
  runtime: LocalixRuntime,
  chatId: string,
  turn: SuppressedTurn,
): Promise<boolean | undefined> {
  const isTurnRunning = await runtime.client.readChat(chatId).then(
    ({ isRunning, messages }) =>
      isRunning && (findActivePrompt(messages)?.id ?? turn.promptId) === turn.promptId,
    (error: unknown) => (hasStatus(error, 404) ? false : undefined),
  )
  if (isTurnRunning === false) releaseSuppressedTurn(runtime, chatId, turn)
  return isTurnRunning
}

/** Polls after each of `delaysMs`, and then every `SLOW_POLL_MS`, until `turn` is released. */
function pollUntilEnded(
  runtime: LocalixRuntime,
  chatId: string,
  turn: SuppressedTurn,
  delaysMs: readonly number[],
  failureCount = 0,
): void {
  const pollOnce = async (): Promise<void> => {
    const hasFailed = (await isSuppressedTurnRunning(runtime, chatId, turn)) === undefined
    if (failureCount === MAX_FAILED_POLLS) releaseSuppressedTurn(runtime, chatId, turn)
    pollUntilEnded(runtime, chatId, turn, delaysMs.slice(1), hasFailed ? failureCount + 1 : 0)
  }
  turn.cancelPoll?.()
  if (runtime.registry.suppressedTurns.get(chatId) === turn)
    turn.cancelPoll = runtime.platform.setTimer(delaysMs[0] ?? SLOW_POLL_MS, () => void pollOnce())
}

export function suppressTurn(runtime: LocalixRuntime, chatId: string, turn: SuppressedTurn): void {
  releaseSuppressedTurn(runtime, chatId)
  runtime.registry.suppressedTurns.set(chatId, turn)
  pollUntilEnded(runtime, chatId, turn, [])
}

export function handleSuppressedRunEnd(runtime: LocalixRuntime, chatId: string): void {
  const turn = runtime.registry.suppressedTurns.get(chatId)
  if (turn) pollUntilEnded(runtime, chatId, turn, FAST_POLL_DELAYS_MS.slice(2))
}
