// Calls the app's actions through the Localix view API.
import type { Answer, TabActions } from '../handlers/tab-actions'

declare function acquireLocalixApi(): {
  ready(): void
  invoke(action: 'getContext'): Promise<{ sessionId?: string }>
  getState(): Promise<unknown>
  setState(value: unknown): Promise<unknown>
  callBackend(action: string, payload: unknown): Promise<unknown>
}

export const localix = acquireLocalixApi()

/** `transportError` is set if no response arrived. The action may still have been executed. */
export type ActionResult<Name extends keyof TabActions> = Answer<Name> & { transportError?: string }

export const callBackend = <Name extends keyof TabActions>(
  action: Name,
  payload: TabActions[Name][0],
): Promise<ActionResult<Name>> =>
  localix.callBackend(action, payload).catch((error: unknown) => ({
    transportError: error instanceof Error ? error.message || error.name : String(error),
  })) as Promise<ActionResult<Name>>

/** Returns a debounce function. A task calls `isLatest` to check that it was not superseded. */
export function createDebouncer(
  delayMs: number,
): (task?: (isLatest: () => boolean) => Promise<void>) => void {
  let latestSequence = 0
  return (task) => {
    const sequence = ++latestSequence
    const isLatest = (): boolean => sequence === latestSequence
    setTimeout(() => isLatest() && void task?.(isLatest), delayMs)
  }
}
