// Messages about timeouts and retry delays.
import type { Failure } from '../../engine/model/outcome'
import type { Step } from '../../language/syntax/steps'
import { formatCode, pluralize } from '../format/markdown'
import { formatDuration } from '../format/units'
import type { Alert } from './notification'

/** `formatDuration` rounds down, which would show `0.5s` as `0s`. */
const formatTimeout = (ms: number): string => (ms < 1_000 ? `${ms}ms` : formatDuration(ms))

export function formatTimeoutFailure({ timeoutMs = 0, isUnstarted }: Failure): string {
  return isUnstarted
    ? `The timeout of ${formatTimeout(timeoutMs)} expired before the next step or check could start.`
    : `Timed out after ${formatTimeout(timeoutMs)}. Its last output:`
}

/** The title of a `/timeout` or `/retry` step in a plan, a status or a report. */
export function formatLimitTitle(step: Step & { kind: 'timeout' | 'retry' }): string {
  if (step.kind === 'timeout') return `With a timeout of ${formatTimeout(step.durationMs)}`
  const delay = step.delayMs ? `, ${formatTimeout(step.delayMs)} apart` : ''
  return `Up to ${pluralize(step.limit, 'check')}${delay}`
}

export const formatLostMessage = (content: string, reason: string, id: string): Alert => ({
  kind: 'warning',
  key: `lost-message:${id}`,
  title: 'Your queued message may not have been sent',
  body: `Stopping a step that timed out removes it from the queue, and Chain could not send it again: ${formatCode(reason, 200)} Your message was:\n\n${content}`,
})
