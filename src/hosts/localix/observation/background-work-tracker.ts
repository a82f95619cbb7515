// Tracks the background work of the turn that a `wait` task waits for.
import type { PendingReports } from '../../../engine/model/task'
import type { Chat, ChatMessage } from '../api/schemas'
import type { ToolEvent } from '../api/sdk'
import { getActivity } from './idle-detector'
import { isReportMissing, removeStoppedWork, updatePendingReports } from './pending-reports'

/**
 * The model waits on a monitor for at most ten minutes. A longer-lived monitor is not awaited.
 */
const MAX_MONITOR_WAIT_MS = 630_000

export class BackgroundWorkTracker {
  #pendingReports?: PendingReports
  readonly #monitorStartTimes = new Map<string, number>()

  trackWork(chat: Chat): void {
    if (getActivity(chat) === 'background')
      this.#pendingReports =
        updatePendingReports(this.#pendingReports, chat) ?? this.#pendingReports
  }

  recordModelStop(call: ToolEvent): void {
    this.#pendingReports &&= removeStoppedWork(this.#pendingReports, call)
  }

  /**
   * Returns the deadline for waiting on an idle chat's monitors, or undefined if none applies.
   */
  getMonitorDeadline(chat: Chat, now: number): number | undefined {
    const ids = chat.work.filter(({ kind }) => kind === 'monitor').map(({ id }) => id)
    if (ids.length === 0 || getActivity(chat)) return undefined
    for (const id of ids) if (!this.#monitorStartTimes.has(id)) this.#monitorStartTimes.set(id, now)
    const deadlineMs =
      Math.max(...ids.map((id) => this.#monitorStartTimes.get(id) ?? now)) + MAX_MONITOR_WAIT_MS
    this.#pendingReports =
      now < deadlineMs
        ? (updatePendingReports(this.#pendingReports, chat) ?? this.#pendingReports)
        : undefined
    return now < deadlineMs ? deadlineMs : undefined
  }

  isReportMissing(messages: readonly ChatMessage[]): boolean {
    return isReportMissing(this.#pendingReports, messages)
  }
}
