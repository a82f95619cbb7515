// Handles the model's request to fail its step.
import type { Outcome } from '../engine/model/outcome'
import type { Submission } from '../engine/model/task'
import { listPendingSubmissions } from '../engine/model/task-table'
import type { ChatView } from '../host'
import { denials } from '../messages/model/tools'
import { acquireChatRunners, listRunners } from '../runner/registry'
import type { Runner, Runtime } from '../runner/runtime'
import { retryTransient } from '../runner/timing'
import { UserError } from '../shared/user-error'
import { getUnresolvedSubmission } from './model-commands'

const listOpenSubmissions = (runner: Runner): Submission[] =>
  [...listPendingSubmissions(runner.state), getUnresolvedSubmission(runner)].filter(
    (submission) => submission !== undefined,
  )

/** True if the turn or the fork of `submission` runs in `chatId`. */
export function isSubmissionInChat(
  submission: Submission,
  chatId: string,
  chat: ChatView | undefined,
): boolean {
  if (!chat) return submission.chatId === chatId || submission.forkChatId === chatId
  if (!chat.forkParentId) return chat.isInTurnOf(submission)
  return submission.forkChatId
    ? submission.forkChatId === chatId
    : submission.chatId === chat.forkParentId && submission.promptId === undefined
}

/** Passes the submission whose turn or fork runs in `chatId`. A sub-agent's chat has none. */
async function withSubmission(
  runtime: Runtime,
  chatId: string,
  callback: (runner: Runner, submission: Submission) => void,
): Promise<void> {
  const { host } = runtime
  // If the chat cannot be read, the failure is accepted: ignoring it would let later steps run.
  const chat = await retryTransient(host.clock, () => host.readChat(chatId)).catch(() => undefined)
  const targetChatId = chat?.forkParentId ?? chatId
  const findSubmissionOf = (runner: Runner): Submission | undefined =>
    listOpenSubmissions(runner).find((submission) => isSubmissionInChat(submission, chatId, chat))
  const findRunner = (...pausedRunners: Runner[]): Runner | undefined =>
    [...listRunners(runtime, targetChatId), ...pausedRunners].find(findSubmissionOf)
  // A paused run is not in memory.
  await using loaded = findRunner() ? undefined : await acquireChatRunners(runtime, targetChatId)
  await using runner = findRunner(...(loaded ? [loaded.submitter] : []))?.retain()
  const submission = runner && findSubmissionOf(runner)
  if (!runner || !submission) throw new UserError(chat ? denials.noStep : denials.chatUnreadable)
  callback(runner, submission)
}

export const failStep = (runtime: Runtime, chatId: string, outcome: Outcome): Promise<void> =>
  withSubmission(runtime, chatId, (runner, submission) => {
    runner.dispatch({ type: 'outcome-reported', task: submission.id, outcome })
  })

export const checkFailCall = (runtime: Runtime, chatId: string): Promise<void> =>
  withSubmission(runtime, chatId, () => {})
