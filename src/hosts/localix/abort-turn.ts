// Stops a step's turn, fork and sub-agents at its deadline.
import { nanoid } from 'nanoid'
import type { Submission } from '../../engine/model/task'
import type { RunnerPort } from '../../host'
import { formatLostMessage } from '../../messages/user/timeouts'
import { raiseAlert } from '../../runner/notifications'
import { retryTransient } from '../../runner/timing'
import { getErrorMessage } from '../../shared/errors'
import type { Chat, ReturnedMessage } from './api/schemas'
import { listRunningSubagents } from './observation/subagents'
import { fetchSnapshot, findSubmissionTurns } from './observation/submission-result'
import { groupTurns } from './observation/transcript'
import type { LocalixRuntime } from './runtime'

/** A stop removes the user's queued messages, so they are sent again, in order. */
async function stopChat(
  runtime: LocalixRuntime,
  runner: RunnerPort,
  chatId: string,
): Promise<void> {
  const messages = await runtime.client.stopTurn(chatId)
  // A read between the stop and the resend shows an idle chat, in which no step may start.
  if (messages.length > 0)
    runner.dispatch({ type: 'request-pause', cause: { kind: 'user-message' } })
  for (const message of messages) await resendMessage(runtime, chatId, message)
}

/** Never retried, since the message could then run twice. A notification keeps its text. */
async function resendMessage(
  runtime: LocalixRuntime,
  chatId: string,
  { content, bindings }: ReturnedMessage,
): Promise<void> {
  try {
    await runtime.client.submitLine(chatId, content, bindings)
  } catch (error) {
    raiseAlert(runtime, chatId, formatLostMessage(content, getErrorMessage(error), nanoid()))
  }
}

/** If the response to a stop is lost, only the previews of the messages that it removed remain. */
async function reportRemovedMessages(
  runtime: LocalixRuntime,
  chatBeforeStop: Chat,
  error: unknown,
): Promise<void> {
  const { id: chatId, queuedMessages } = chatBeforeStop
  const chat = await runtime.client.readChat(chatId, 1).catch(() => undefined)
  for (const { id, preview } of queuedMessages)
    if (!chat?.queuedMessages.some((message) => message.id === id))
      raiseAlert(runtime, chatId, formatLostMessage(preview, getErrorMessage(error), id))
}

async function stopSubmission(
  runtime: LocalixRuntime,
  runner: RunnerPort,
  submission: Submission,
): Promise<void> {
  const { client } = runtime
  if (submission.forkChatId) return stopChat(runtime, runner, submission.forkChatId)
  const { chat, messages = [] } = await retryTransient(runtime.host.clock, () =>
    fetchSnapshot(client, submission.chatId, submission.cursor),
  )
  const turns = groupTurns(messages)
  const lastOwnTurn = findSubmissionTurns(submission, turns, chat).at(-1)
  if (!lastOwnTurn) return
  if (chat.isRunning && lastOwnTurn === turns.at(-1))
    return stopChat(runtime, runner, chat.id).catch(async (error: unknown) => {
      await reportRemovedMessages(runtime, chat, error)
      throw error
    })
  // The stop of an idle chat leaves its sub-agents running. After a later turn they may be the user's.
  if (lastOwnTurn === turns.at(-1))
    for (const subagentId of listRunningSubagents(chat)) await client.stopTurn(subagentId)
}

export function abortTurn(
  runtime: LocalixRuntime,
  runner: RunnerPort,
  submission: Submission,
): Promise<void> {
  const stopping = stopSubmission(runtime, runner, submission)
  // The caller handles the rejection.
  runner.deferResults(stopping.catch(() => undefined))
  return stopping
}
