// Reads what a resume needs: the suspended step's result, and the user's activity since.
import type { ResumeObservation, SubmissionResult } from '../../../engine/model/events'
import type { Run } from '../../../engine/model/run'
import { type ChatContext, hasNewWork, type Submission } from '../../../engine/model/task'
import { getLastSubmission } from '../../../engine/model/task-table'
import type { RunnerPort } from '../../../host'
import type { Client } from '../api/client'
import type { Chat, ChatMessage } from '../api/schemas'
import { fetchForkResult, findFork } from './forks'
import { getBackgroundWork, hasReportingWork } from './idle-detector'
import { attachSubagents, hasSubagentCall, ignoreDeleted } from './subagents'
import {
  type ChatSnapshot,
  containsUserTurn,
  createRequestCursor,
  fetchSnapshot,
  getSubmissionResult,
  hasLaterTurn,
  isForked,
  readUntilFinal,
} from './submission-result'
import { findQueuedItemId, getLastMessageId, isPlainMessage } from './transcript'

async function inspectFork(
  client: Client,
  { status }: Run,
  submission: Submission,
): Promise<ResumeObservation['submissionResult']> {
  const id = submission.forkChatId ?? (await findFork(client, submission))
  const submissionResult = id && (await fetchForkResult(client, id).catch(ignoreDeleted))
  if (submissionResult !== 'unstarted') return submissionResult || { kind: 'missing' }
  return status.kind === 'paused' && status.cause.kind === 'never-started'
    ? { kind: 'missing' }
    : 'running'
}

/** True if the submission's turn, or background work that it started, is still running. */
function isSubmissionActive(
  run: Run,
  submission: Submission,
  submissionResult: SubmissionResult & { kind: 'turn' },
  chat: Chat,
  messages: ChatMessage[],
): boolean {
  const isLast = !hasLaterTurn(submission, messages, chat)
  const ownsBackgroundWork =
    !submissionResult.interruptReason &&
    !submission.reportedOutcome &&
    (isLast || submission.pendingReports !== undefined)
  const isPossiblyUnstarted = !submissionResult.hasRun && !run.attempt?.outcome
  return (
    (isLast && (chat.isRunning || isPossiblyUnstarted)) ||
    (ownsBackgroundWork && hasReportingWork(chat))
  )
}

const isInFlight = (
  runner: RunnerPort,
  { id, line }: Submission,
  { kind }: SubmissionResult,
  chat: Chat,
): boolean =>
  kind === 'missing' && (runner.isSubmitting(id) || findQueuedItemId(chat, line) !== undefined)

async function fetchCurrentResult(
  client: Client,
  runner: RunnerPort,
  run: Run,
  snapshot: ChatSnapshot | undefined,
): Promise<ResumeObservation['submissionResult']> {
  const submission = getLastSubmission(runner.state)
  if (!submission || !snapshot?.messages) return undefined
  const { chat, messages } = snapshot
  const submissionResult = getSubmissionResult(submission, chat, messages)
  if (isForked(submissionResult)) return inspectFork(client, run, submission)
  const isActive =
    submissionResult.kind === 'turn'
      ? isSubmissionActive(run, submission, submissionResult, chat, messages)
      : isInFlight(runner, submission, submissionResult, chat)
  return isActive ? 'running' : submissionResult
}

const hasUserTurnInSnapshot = (
  snapshot: ChatSnapshot | undefined,
  submission?: Submission,
): boolean =>
  snapshot !== undefined && (!snapshot.messages || containsUserTurn(snapshot.messages, submission))

async function fetchStableSnapshot(
  client: Client,
  id: string,
  cursor: ChatContext['cursor'],
): Promise<ChatSnapshot> {
  let window = 0
  const snapshot = await readUntilFinal(
    async () => {
      const result = await fetchSnapshot(client, id, cursor, window)
      window = result.messageLimit
      return result
    },
    ({ chat }) => (chat.isRunning ? undefined : chat),
  )
  if (!snapshot.messages || !hasSubagentCall(snapshot.messages)) return snapshot
  return {
    ...snapshot,
    messages: attachSubagents(snapshot.messages, await client.readSubagents(id, snapshot.messages)),
  }
}

/**
 * Returns snapshots of the chat where steps run (undefined if deleted) and of the home chat.
 */
async function fetchRunSnapshots(
  client: Client,
  { chatId, state }: RunnerPort,
  { chatContext, attempt, homeCursor }: Run,
): Promise<[ChatSnapshot | undefined, ChatSnapshot]> {
  const suspendedSubmission = getLastSubmission(state)
  const activeSnapshot = (suspendedSubmission ? fetchStableSnapshot : fetchSnapshot)(
    client,
    chatContext.chatId,
    attempt && (suspendedSubmission ?? chatContext).cursor,
  )
  if (chatContext.chatId === chatId) return [await activeSnapshot, await activeSnapshot]
  return Promise.all([
    activeSnapshot.catch(ignoreDeleted),
    fetchSnapshot(client, chatId, attempt && homeCursor),
  ])
}

export async function observeForResume(
  client: Client,
  runner: RunnerPort,
  run: Run,
): Promise<ResumeObservation> {
  const suspendedSubmission = getLastSubmission(runner.state)
  const [snapshot, homeSnapshot] = await fetchRunSnapshots(client, runner, run)
  const userMessage = snapshot?.chat.messages.findLast(isPlainMessage)
  return {
    submissionResult: await fetchCurrentResult(client, runner, run, snapshot),
    hasUserTurn:
      hasUserTurnInSnapshot(snapshot, suspendedSubmission) ||
      (homeSnapshot !== snapshot && hasUserTurnInSnapshot(homeSnapshot)),
    hasBackgroundWork:
      !!snapshot &&
      !!suspendedSubmission &&
      hasNewWork(getBackgroundWork(snapshot.chat), suspendedSubmission.preexistingWork),
    isChatDeleted: !snapshot,
    userMessageEpochMs: userMessage && Date.parse(userMessage.createdAt),
    requestCursor: snapshot ? createRequestCursor(snapshot.chat) : { messageId: null },
    homeCursor: getLastMessageId(homeSnapshot.chat),
  }
}
