// Timeouts and retry delays. They are stored as remaining time, so no pause or restart counts.
import type { Leaf } from '../../language/syntax/steps'
import { LONG_WAIT_MS, UNATTENDED_TIMEOUT_MS } from './limits'
import type { Frame, Run, Timeout } from './run'

export const createTimeout = (durationMs: number): Timeout => ({
  durationMs,
  remainingMs: durationMs,
})

const isExpired = (timeout: Timeout | undefined): boolean => timeout?.remainingMs === 0

/** The timeouts of the open `/timeout` steps, outermost first. */
export const listExplicitTimeouts = ({ frames }: Run): Timeout[] =>
  frames.flatMap(({ timeout }) => timeout ?? [])

/** The timeouts that apply to the current step, outermost first. */
export function listTimeouts(run: Run): Timeout[] {
  const defaultTimeout = run.attempt?.outcome ? undefined : run.attempt?.timeout
  return listExplicitTimeouts(run).concat(defaultTimeout ?? [])
}

export const findExpiredTimeout = (run: Run): Timeout | undefined =>
  listTimeouts(run).find(isExpired)

/** True if `frame`, or a frame around it, is a `/timeout` step whose deadline has passed. */
export const isFrameTimedOut = ({ frames }: Run, frame: Frame): boolean =>
  frames.some(({ id, timeout }) => id <= frame.id && isExpired(timeout))

/** Returns the timeout of a step that no `/timeout` encloses. */
export function getDefaultTimeout(run: Run, { kind }: Pick<Leaf, 'kind'>): Timeout | undefined {
  if (listExplicitTimeouts(run).length > 0) return undefined
  if (kind === 'shell') return createTimeout(LONG_WAIT_MS)
  return kind === 'command' && run.options.unattended
    ? createTimeout(UNATTENDED_TIMEOUT_MS)
    : undefined
}

/** Returns how long a step waits for a background job that it started. */
export const getJobWaitMs = (run: Run): number =>
  listExplicitTimeouts(run).at(-1)?.remainingMs ?? LONG_WAIT_MS

/** Returns the time until a `/retry --delay` starts its next check, or 0 if none is waiting. */
export const getRemainingDelayMs = ({ frames }: Run): number =>
  frames.at(-1)?.delay?.remainingMs ?? 0
