// Locates a submission that has no turn in its chat: in a fork, or in the chat's queue.
import type { TaskResult } from '../../../engine/model/events'
import { isCommandLine, type Submission } from '../../../engine/model/task'
import type { Client } from '../api/client'
import type { Chat } from '../api/schemas'
import { findFork } from './forks'
import { findQueuedItemId } from './transcript'

export async function resolveFork(client: Client, submission: Submission): Promise<TaskResult> {
  const { id } = submission
  const forkChatId = await findFork(client, submission)
  return forkChatId
    ? { type: 'forked', task: id, forkChatId }
    : { type: 'task-failed', task: id, cause: { kind: 'fork-missing' } }
}

/** Reports a queued submission, and removes it from the queue once it is cancelled. */
export async function dequeueSubmission(
  client: Client,
  submission: Submission,
  chat: Chat,
): Promise<TaskResult | undefined> {
  const itemId =
    isCommandLine(submission) &&
    submission.response.kind !== 'message' &&
    findQueuedItemId(chat, submission.line)
  if (!itemId) return undefined
  if (!submission.isCancelled)
    return { type: 'response-received', task: submission.id, response: { kind: 'queued' } }
  const isRemoved = await client.removeQueuedMessage(chat.id, itemId)
  return isRemoved ? { type: 'submission-cancelled', task: submission.id } : undefined
}
