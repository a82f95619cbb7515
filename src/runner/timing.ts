// The runner's delays, retries and timeouts.
import type { Clock } from '../host'
import { isTransientError } from '../shared/errors'

/** The delays between retries of a failed call. The run pauses once they are exhausted. */
export const RETRY_DELAYS_MS: readonly number[] = [100, 300, 1_000, 3_000, 5_000]
/** Half of the shortest time that a host gives a hook. */
const HOOK_DEADLINE_MS = 2_500
/** For a call that a hook or a user waits for. */
const FAST_RETRY_DELAYS_MS = RETRY_DELAYS_MS.slice(0, 2)

export const sleep = (clock: Clock, ms: number): Promise<void> =>
  new Promise((resolve) => void clock.setTimer(ms, resolve))

/** Retries `call` on transient errors, once for each delay in `delaysMs`. */
export async function retryTransient<T>(
  clock: Clock,
  call: () => Promise<T>,
  delaysMs: readonly number[] = FAST_RETRY_DELAYS_MS,
): Promise<T> {
  for (const delayMs of delaysMs) {
    try {
      return await call()
    } catch (error) {
      if (!isTransientError(error)) throw error
      await sleep(clock, delayMs)
    }
  }
  return call()
}

/** Resolves to undefined after `timeoutMs`. The underlying work is not cancelled. */
export function withTimeout<T>(
  clock: Clock,
  promise: Promise<T>,
  timeoutMs = HOOK_DEADLINE_MS,
): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const cancel = clock.setTimer(timeoutMs, () => resolve(undefined))
    promise.then(resolve, reject).finally(cancel)
  })
}
