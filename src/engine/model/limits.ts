// Run limits. The limits on a line are in the language module.
import { MAX_STDOUT_LENGTH } from '../../shared/shell'

const MINUTE_MS = 60_000

export const MAX_ITEMS = 1_000
/** The maximum input of `/sh` and `/each`, in UTF-16 code units. */
export const MAX_PIPED_LENGTH = MAX_STDOUT_LENGTH
/** Fits an environment variable on every supported system. */
export const MAX_VARIABLE_LENGTH = 32_000
export const MAX_BRIEF_LENGTH = 20_000
/** The maximum length of an output or failure reason in the history. */
export const MAX_EXCERPT_LENGTH = 2_000
/** The maximum length of a failed step's reply, as the step after `||` receives it. */
export const MAX_FAILED_REPLY_LENGTH = 16_000
export const MAX_RETAINED_RUNS = 20

/** The timeout for a background job and for `/sh`. Other waits raise a notice after it. */
export const LONG_WAIT_MS = 30 * MINUTE_MS

/** The default timeout of a model step in an unattended run. */
export const UNATTENDED_TIMEOUT_MS = 60 * MINUTE_MS
/** The interval between attempts to stop a step whose deadline has passed. */
export const ABORT_INTERVAL_MS = 10_000

export const PROVIDER_RETRY = {
  initialDelayMs: MINUTE_MS / 2,
  maxDelayMs: 15 * MINUTE_MS,
  retryTimeoutMs: 15 * MINUTE_MS,
  unattendedRetryTimeoutMs: 8 * 60 * MINUTE_MS,
  /** An attempt that produced output and ran this long resets the backoff. */
  recoveryThresholdMs: MINUTE_MS,
  maxAttempts: 100,
}
