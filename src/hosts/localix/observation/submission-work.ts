// Detects a submission's background work, which may be gone from the chat by the next poll.
import type { SubmissionResult } from '../../../engine/model/events'
import { hasNewWork, type Submission } from '../../../engine/model/task'
import { parseVerdict } from '../../../engine/model/verdict-line'
import type { Chat, ChatMessage } from '../api/schemas'
import { getActivity, getBackgroundWork, type IdleDetector } from './idle-detector'
import { updatePendingReports } from './pending-reports'
import { hasLaterTurn } from './submission-result'
import { isPrompt } from './transcript'

type WorkUpdate = Pick<Submission, 'hasBackgroundWork' | 'pendingReports' | 'workEndCursor'>

/**
 * Sets `workEndCursor` once an external turn has started and the submission has no work left.
 */
function detectWorkEnd(
  submission: Submission,
  chat: Chat,
  messages: ChatMessage[],
): WorkUpdate | undefined {
  const last = messages.findLast(isPrompt)
  return last &&
    hasLaterTurn(submission, messages, chat) &&
    !hasNewWork(getBackgroundWork(chat), submission.preexistingWork)
    ? { workEndCursor: last.id }
    : undefined
}

export function detectWorkUpdate(
  submission: Submission,
  { chat, messages }: { chat: Chat; messages: ChatMessage[] },
  idleDetector: IdleDetector,
  now: number,
): WorkUpdate | undefined {
  if (submission.workEndCursor) return undefined
  if (
    !submission.hasBackgroundWork &&
    hasNewWork(getBackgroundWork(chat), submission.preexistingWork)
  )
    return { hasBackgroundWork: true }
  if (!idleDetector.canReceiveReport(chat, now) && !idleDetector.hasUnreportedWork)
    return detectWorkEnd(submission, chat, messages)
  const pendingReports =
    getActivity(chat) === 'background' &&
    !idleDetector.isModelStopPending(now) &&
    updatePendingReports(submission.pendingReports, chat)
  return pendingReports ? { pendingReports } : undefined
}

/** A stopped step that was waiting for its job stays pending until the job ends, or until this time. */
export function getJobDeadline(
  { delay, preexistingWork, code }: Submission,
  { chat, submissionResult }: { chat: Chat; submissionResult: SubmissionResult },
  now: number,
): number | undefined {
  if (delay?.kind !== 'job' || submissionResult.kind !== 'turn') return undefined
  const isOpen =
    !submissionResult.interruptReason &&
    !parseVerdict(submissionResult.finalText, code) &&
    now < delay.untilMs
  return isOpen && hasNewWork(getBackgroundWork(chat), preexistingWork) ? delay.untilMs : undefined
}
