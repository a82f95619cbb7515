// How often a chat is read.

/** The fallback for changes that fire no hook. Each read makes Localix load the full transcript. */
export const SLOW_POLL_MS = 5_500
/** The end hook fires shortly before the chat reads as idle. */
export const FAST_POLL_DELAYS_MS: readonly number[] = [2, 10, 50, 250, 1_000]

/**
 * How long to wait for the prompt hook of a skill that may have answered without a turn. An earlier read
 * would delay that turn. The hook's latency grows with the transcript, as `lastPollMs` does.
 */
export const getHookGraceMs = (lastPollMs = 0): number =>
  Math.min(400, Math.max(25, 10 * lastPollMs))
/** How long a submission whose response was lost may take to appear in an idle chat. */
export const MISSING_GRACE_MS = 1_000
export const FORK_START_TIMEOUT_MS = 30_000
