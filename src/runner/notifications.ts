// Decides what the user is told, and when a reported pause or wait has ended.
import type { RunNotification } from '../engine/model/events'
import { findBoardLoop, isRunning, type Run } from '../engine/model/run'
import type { State } from '../engine/model/state'
import type { RunHistory } from '../messages/run/run-tree'
import { ALERT_KEYS, formatChatMoved, isHomeChatDeleted, notices } from '../messages/user/notices'
import type { Alert } from '../messages/user/notification'
import { formatPause } from '../messages/user/pauses'
import { formatRunEnd } from '../messages/user/run-end'
import { buildCurrentRunRecord } from './run-history'
import { createErrorLogger, type Runner, type Runtime } from './runtime'

/** A shorter run ends while the user is still watching. */
const MIN_NOTIFIED_DURATION_MS = 60_000

export function raiseAlert({ host, registry }: Runtime, chatId: string, alert: Alert): void {
  const projectId = registry.runners.get(chatId)?.state.run?.chatContext.setup?.projectId
  host.notify({ ...alert, body: `${alert.body}\n\nChat: ${chatId}`, chatId, projectId })
}

export function printProgress({ host }: Runtime, chatId: string, body: string): void {
  host.notify({ kind: 'progress', chatId, body })
}

export function clearAlert({ host }: Runtime, chatId: string, key: string): void {
  host.notify({ kind: 'cleared', chatId, key })
}

/** A notification is sent even if the history cannot be read. */
const tryLoadHistory = (runner: Runner, run: Run): Promise<RunHistory | undefined> =>
  buildCurrentRunRecord(runner, run).catch(() => undefined)

async function announcePause(runner: Runner, run: Run): Promise<void> {
  const { runtime, chatId } = runner
  const { status, chatContext } = run
  if (status.kind !== 'paused') return
  if (isHomeChatDeleted(run, status))
    return raiseAlert(runtime, chatContext.chatId, notices.formatHomeChatDeleted(run))
  const history = findBoardLoop(run) ? await tryLoadHistory(runner, run) : undefined
  raiseAlert(runtime, chatId, notices.formatPaused(run, status, history))
  // The reply to a line that needs confirmation already has this text.
  if (status.cause.kind !== 'awaiting-confirmation')
    printProgress(runtime, chatId, formatPause(run, status))
  // Not awaited: later notifications do not wait for this delivery.
  runner
    .withReference(async () => {
      await runtime.host.flushNotifications?.(chatId)
      runner.dispatch({ type: 'pause-announced', startMs: status.startMs })
    })
    .catch(createErrorLogger(runtime))
}

async function announceEnd(runner: Runner, run: Run): Promise<void> {
  const { runtime, chatId } = runner
  const { status } = run
  const { text, title, detail, plainText } = formatRunEnd(run, await tryLoadHistory(runner, run))
  const key = `end:${run.id}`
  const isLongSuccess =
    status.kind === 'ended' &&
    status.endReason === 'done' &&
    status.durationMs > MIN_NOTIFIED_DURATION_MS
  printProgress(runtime, chatId, text)
  if (detail) raiseAlert(runtime, chatId, { kind: 'warning', key, title, body: detail })
  else if (isLongSuccess) raiseAlert(runtime, chatId, { kind: 'end', key, title, body: plainText })
}

function createWarning(notification: Exclude<RunNotification, { kind: 'moved' }>): Alert {
  if (notification.kind === 'dropped')
    return notices.formatCommandsDropped(notification.commands, notification.cause)
  if (notification.kind === 'cleanup-failed')
    return notices.formatCleanupFailed(notification.cleanupTask, notification.cause)
  if (notification.kind === 'outdated') return notices.formatStateOutdated(notification.run)
  if (notification.kind === 'cleanup-lost') return notices.formatCleanupLost(notification.run)
  return notification.kind === 'replaced'
    ? notices.formatReplaced(notification.run)
    : notices.formatProviderDown(notification.run)
}

export async function sendNotification(
  runner: Runner,
  notification: RunNotification,
): Promise<void> {
  const { runtime, chatId } = runner
  if (notification.kind === 'paused') await announcePause(runner, notification.run)
  else if (notification.kind === 'ended') await announceEnd(runner, notification.run)
  else if (notification.kind === 'moved')
    printProgress(runtime, chatId, formatChatMoved(notification.chatId))
  else raiseAlert(runtime, chatId, createWarning(notification))
}

const getPauseId = ({ run }: State): string | undefined =>
  run?.status.kind === 'paused' ? `${run.id}:${run.pauseCount}` : undefined

/** One wait spans all the retries of an attempt. */
const getProviderWaitId = ({ run }: State): string | undefined =>
  isRunning(run) && run.attempt?.providerRetry && !run.attempt.outcome
    ? run.attempt.code
    : undefined

/** Returns the keys of the pause and provider alerts that hold for `previous` and not for `next`. */
export function listObsoleteAlertKeys(previous: State, next: State): string[] {
  const hasEnded = (getId: (state: State) => string | undefined): boolean =>
    getId(previous) !== undefined && getId(previous) !== getId(next)
  return [
    ...(hasEnded(getPauseId) ? [ALERT_KEYS.pause] : []),
    ...(hasEnded(getProviderWaitId) ? [ALERT_KEYS.providerWait] : []),
  ]
}
