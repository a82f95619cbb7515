// Delivers notifications on Localix: to the transcript, the Event Center or `reportProblem`.
import { formatTime } from '../../messages/format/units'
import type { Alert, Notification } from '../../messages/user/notification'
import { getMonotonicTime } from '../../runner/runtime'
import { RETRY_DELAYS_MS, retryTransient, sleep } from '../../runner/timing'
import { getErrorMessage } from '../../shared/errors'
import type { NotificationFact } from './api/client'
import { hasStatus } from './api/http'
import { PRINT_OPTION } from './mod/print-option'
import type { LocalixRuntime } from './runtime'

/** Localix lists no mods until it has loaded them, which is after it loads mini apps. */
const MOD_LOAD_TIMEOUT_MS = 30_000
const MOD_POLL_INTERVAL_MS = 250
/** Localix writes a "run finished" notification asynchronously, after the turn has ended. */
const RUN_FINISHED_DELAY_MS = 300

/** Only `human-input` raises a desktop banner. */
const STYLES = {
  pause: { category: 'human-input', severity: 'warning' },
  warning: { category: 'agent', severity: 'warning' },
  end: { category: 'agent', severity: 'success' },
} satisfies Record<string, Pick<NotificationFact, 'category' | 'severity'>>

type Addressed<T> = T & Pick<Notification, 'chatId' | 'projectId'>

const getGlobalKey = ({ key, chatId }: Addressed<{ key: string }>): string =>
  `chain:${key}:${chatId}`

const getAlertQueueName = (chatId: string): string => `the Event Center for ${chatId}`

/** Runs the deliveries of one queue in order. `deliver` starts synchronously if the queue is empty. */
function enqueue(runtime: LocalixRuntime, queue: string, deliver: () => Promise<void>): void {
  const { deliveryQueues } = runtime.registry
  const delivery = (deliveryQueues.get(queue)?.then(deliver) ?? deliver())
    .catch((error: unknown) =>
      runtime.ctx.log(`Delivery to ${queue} failed: ${getErrorMessage(error)}`),
    )
    .finally(() => deliveryQueues.get(queue) === delivery && deliveryQueues.delete(queue))
  deliveryQueues.set(queue, delivery)
}

async function waitForMod(runtime: LocalixRuntime): Promise<boolean> {
  const { client, registry, platform } = runtime
  while (!(await retryTransient(platform, () => client.hasMod()))) {
    if (
      registry.isRetired ||
      getMonotonicTime(runtime) >= registry.createdAtMs + MOD_LOAD_TIMEOUT_MS
    )
      return false
    await sleep(platform, MOD_POLL_INTERVAL_MS)
  }
  return true
}

/** With mods off, the command would be answered as unknown, or run a skill of the same name. */
async function printLine(runtime: LocalixRuntime, chatId: string, text: string): Promise<void> {
  if (!(await waitForMod(runtime))) return
  // Not retried: if only the response was lost, the line would be printed twice.
  await runtime.client
    .submitLine(chatId, `/chain ${PRINT_OPTION} ${text}`)
    .catch((error: unknown) => {
      const isChatDeleted = hasStatus(error, 404)
      if (!isChatDeleted) throw error
    })
}

function reportFault(runtime: LocalixRuntime, alert: Addressed<Alert>): void {
  const { ctx, platform } = runtime.registry.runRuntime ?? runtime
  ctx.reportProblem?.({
    sessionId: alert.chatId,
    source: getGlobalKey(alert),
    // Localix ignores an identical repeat.
    message: `${alert.title} (${formatTime(platform.now())})`,
    detail: alert.body,
  })
}

async function raiseEventCenterAlert(
  runtime: LocalixRuntime,
  alert: Addressed<Alert>,
  style: (typeof STYLES)[keyof typeof STYLES],
): Promise<void> {
  const { client, platform } = runtime
  const { chatId, title, body } = alert
  // Localix accepts an origin with no project, so a failed read does not stop the alert.
  const projectId =
    alert.projectId ?? (await client.fetchSetup(chatId).catch(() => undefined))?.projectId ?? null
  const fact = { ...style, key: getGlobalKey(alert), title, body, chatId, projectId }
  try {
    await retryTransient(platform, () => client.raiseNotification(fact))
  } catch (error) {
    // `reportProblem` needs no HTTP request, so it still reaches the user.
    if (alert.kind !== 'end') reportFault(runtime, alert)
    throw error
  }
}

function removeNotifications({ client, platform }: LocalixRuntime, keys: string[]): Promise<void> {
  return retryTransient(platform, () => client.removeNotifications(keys), RETRY_DELAYS_MS)
}

/** Returns at once: no step waits for a delivery. */
export function deliverNotification(runtime: LocalixRuntime, notification: Notification): void {
  const { chatId, kind } = notification
  const eventCenter = getAlertQueueName(chatId)
  if (kind === 'progress')
    enqueue(runtime, `the transcript of ${chatId}`, () =>
      printLine(runtime, chatId, notification.body),
    )
  else if (kind === 'cleared')
    enqueue(runtime, eventCenter, () => removeNotifications(runtime, [getGlobalKey(notification)]))
  else if (kind === 'fault') reportFault(runtime, notification)
  else
    enqueue(runtime, eventCenter, () => raiseEventCenterAlert(runtime, notification, STYLES[kind]))
}

export async function flushAlerts({ registry }: LocalixRuntime, chatId: string): Promise<void> {
  await registry.deliveryQueues.get(getAlertQueueName(chatId))
}

/** Removes the "run finished" notifications of these replies. One request serves many fast steps. */
export function clearRunFinished(
  runtime: LocalixRuntime,
  chatId: string,
  replyIds: string[],
): void {
  if (replyIds.length === 0) return
  const keys = replyIds.map((replyId) => `run:${chatId}:${replyId}`)
  const { registry, platform } = runtime
  const removeBatch = (batch: string[]): void =>
    enqueue(runtime, 'the Event Center', () => removeNotifications(runtime, batch))
  if (registry.finishedRunKeys.push(...keys) > keys.length) return
  // The batch closes first, so that its newest key also gets the whole delay.
  platform.setTimer(RUN_FINISHED_DELAY_MS / 2, () => {
    const batch = registry.finishedRunKeys.splice(0)
    platform.setTimer(RUN_FINISHED_DELAY_MS, () => removeBatch(batch))
  })
}
