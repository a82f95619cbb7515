// Sub-agents and workflows end with a report. A missing report is the only sign of a stop.
import type { PendingReports } from '../../../engine/model/task'
import type { Chat, ChatMessage } from '../api/schemas'
import type { ToolEvent } from '../api/sdk'
import { listWorkflowIds } from './idle-detector'
import { getMessagesAfter, groupTurns, hasTurnStarted, isReply, isWorkReport } from './transcript'

/** Returns the reports that an idle chat expects, or undefined if `previous` is up to date. */
export function updatePendingReports(
  previous: PendingReports | undefined,
  chat: Chat,
): PendingReports | undefined {
  const last = groupTurns(chat.messages).at(-1)
  const afterMessageId = chat.messages.findLast(isReply)?.id
  if (
    !last ||
    !hasTurnStarted(last) ||
    !afterMessageId ||
    afterMessageId === previous?.afterMessageId
  )
    return undefined
  return {
    afterMessageId,
    workflows: [...new Set([...(previous?.workflows ?? []), ...listWorkflowIds(chat)])],
  }
}

/** Sub-agents may share one report. Each workflow sends its own. */
export function isReportMissing(
  pendingReports: PendingReports | undefined,
  messages: readonly ChatMessage[],
): boolean {
  if (!pendingReports) return false
  const jobReports = messages.filter(
    (message) => isWorkReport(message) && message.payload.origin === 'bg-job',
  )
  return (
    jobReports.length < pendingReports.workflows.length ||
    !getMessagesAfter(messages, pendingReports.afterMessageId).some(isWorkReport)
  )
}

/** Removes the workflows whose ids appear in the input of the model's stop call. */
export function removeStoppedWork(
  { afterMessageId, workflows }: PendingReports,
  { input }: ToolEvent,
): PendingReports {
  const inputJson = JSON.stringify(input) ?? ''
  return {
    afterMessageId,
    workflows: workflows.filter((id) => !inputJson.includes(JSON.stringify(id))),
  }
}
