// Handles a started prompt. Its stored message identifies it, as other apps may rewrite its
// text.
import type { Effect } from '../../../engine/model/events'
import { isRunning } from '../../../engine/model/run'
import {
  isCancellable,
  isCommandLine,
  isInlineChainStart,
  type Submission,
  type Task,
} from '../../../engine/model/task'
import { listPendingSubmissions } from '../../../engine/model/task-table'
import { parseCommand } from '../../../language/syntax/command'
import { joinParagraphs } from '../../../messages/format/markdown'
import { CANCELLED_PROMPT } from '../../../messages/model/prompts'
import { userErrors } from '../../../messages/user/user-errors'
import { listRunners } from '../../../runner/registry'
import type { PendingRequest, Runner } from '../../../runner/runtime'
import { retryTransient } from '../../../runner/timing'
import { buildSubmissionNote, startSubmissionPrompt } from '../../../service/prompts'
import { UserError } from '../../../shared/user-error'
import type { Chat } from '../api/schemas'
import type { MessageEvent } from '../api/sdk'
import { getCommandName, isSubmissionTurn } from '../observation/submission-result'
import { groupTurns, isPlainMessage, type Turn } from '../observation/transcript'
import { getPollingState, type LocalixRuntime } from '../runtime'
import { handlePromptSignal } from './hook-events'
import { suppressTurn } from './suppressed-turns'

export interface PromptRequest extends PendingRequest {
  runtime: LocalixRuntime
  /** True if the hook returned before the request finished. */
  isTimedOut?: boolean
}

/** A prompt as Localix stored it. `name` is set if Localix ran it as a command. */
export interface StoredPrompt {
  chat: Chat
  turn: Turn
  line: string
  name?: string
}

export async function fetchStoredPrompt(
  { runtime, chatId }: PromptRequest,
  promptId: string,
): Promise<StoredPrompt> {
  const chat = await retryTransient(runtime.platform, () => runtime.client.readChat(chatId))
  const turn = groupTurns(chat.messages).find(({ prompt }) => prompt.id === promptId)
  if (!turn) throw new UserError(userErrors.promptMissing)
  return { chat, turn, line: turn.prompt.payload.content, name: getCommandName(turn.prompt) }
}

/**
 * Appends Chain's instructions. Keeps other apps' rewrites, and trims an inline chain to step
 * 1.
 */
export function appendInstructions(
  { state }: Runner,
  submission: Submission,
  { text }: MessageEvent,
  line: string,
): string {
  const promptText = isInlineChainStart(submission)
    ? text.replace(line, () => submission.line)
    : text
  return joinParagraphs(promptText, buildSubmissionNote(state, submission))
}

/** Replaces a started prompt with one in which the model can do nothing. */
export function suppressPrompt(
  runtime: LocalixRuntime,
  { sessionId, messageId }: MessageEvent,
  reply?: string,
): string {
  suppressTurn(runtime, sessionId, { promptId: messageId, replyId: reply })
  return CANCELLED_PROMPT
}

const isSuppressed = (effects: readonly Effect[]): boolean =>
  effects.some(({ kind }) => kind === 'suppress-prompt')

function handleOwnPrompt(
  runtime: LocalixRuntime,
  runner: Runner,
  submission: Submission,
  event: MessageEvent,
  line: string,
  reply: string | undefined,
): string {
  const started = startSubmissionPrompt(runner, submission, event.messageId)
  if (started === 'cancelled') return suppressPrompt(runtime, event, reply)
  return started ? appendInstructions(runner, started, event, line) : event.text
}

/**
 * Returns the model's prompt text without reading the chat, if the prompt must be a submission's:
 * Localix started its turn at once, no hook has fired since, and `event.text` equals its line.
 */
export function handleExpectedPrompt(
  runtime: LocalixRuntime,
  event: MessageEvent,
): string | undefined {
  const [runner, ...others] = listRunners(runtime, event.sessionId).filter(
    (candidate) => listPendingSubmissions(candidate.state).length > 0,
  )
  const [poller, ...otherPollers] = runner ? getPollingState(runtime, runner).pollers : []
  if (!runner || !poller?.awaitsFirstHook || others.length + otherPollers.length > 0)
    return undefined
  const { task: submission } = poller
  if (!isUnhookedLine(submission, event) || submission.response.kind !== 'message') return undefined
  handlePromptSignal(runtime, event.sessionId, event.messageId)
  return handleOwnPrompt(
    runtime,
    runner,
    submission,
    event,
    submission.line,
    submission.response.messageId,
  )
}

const isUnhookedLine = (task: Task, { sessionId, text }: MessageEvent): task is Submission =>
  task.kind === 'submit' && isCancellable(task) && task.chatId === sessionId && task.line === text

const isAcknowledged = ({ state: { run } }: Runner, { messages }: Chat, id: string): boolean =>
  messages.findIndex(
    (message) =>
      message.id === (run?.acknowledged.acknowledgedMessageId ?? run?.acknowledged.messageId),
  ) >= messages.findIndex((message) => message.id === id)

/**
 * Returns the model's prompt text if a runner submitted it. A plain message requests a pause.
 */
export function handleStoredPrompt(
  { runtime }: PromptRequest,
  event: MessageEvent,
  stored: StoredPrompt,
): string | undefined {
  const { sessionId: chatId, messageId } = event
  for (const runner of listRunners(runtime, chatId)) {
    const submissions = listPendingSubmissions(runner.state).filter(
      (submission) => submission.chatId === chatId && isCommandLine(submission),
    )
    // Matches the oldest first: a detached submission precedes an identical later one.
    const submission = submissions.findLast((candidate) => isSubmissionTurn(candidate, stored.turn))
    if (submission)
      return handleOwnPrompt(
        runtime,
        runner,
        submission,
        event,
        stored.line,
        stored.turn.messages[0]?.id,
      )
    const isUnacknowledged =
      stored.chat.sessionKind === 'chat' && !isAcknowledged(runner, stored.chat, messageId)
    if (
      isUnacknowledged &&
      isPlainMessage(stored.turn.prompt) &&
      isRunning(runner.state.run) &&
      isRunChat(runner, chatId)
    )
      runner.dispatch({ type: 'request-pause', cause: { kind: 'user-message' } })
  }
  return undefined
}

const isRunChat = (runner: Runner, chatId: string): boolean =>
  runner.chatId === chatId || runner.state.run?.chatContext.chatId === chatId

/**
 * Handles a prompt whose chat could not be read. Adds no instructions, and requests a pause if
 * it may be a user message. Returns the model's prompt text if it appears to be a submission.
 */
export function handleUnreadablePrompt(
  runtime: LocalixRuntime,
  event: MessageEvent,
): string | undefined {
  const { sessionId: chatId, messageId, text } = event
  for (const runner of listRunners(runtime, chatId)) {
    const submission = listPendingSubmissions(runner.state).findLast(
      (candidate) =>
        candidate.chatId === chatId && isCommandLine(candidate) && text.includes(candidate.line),
    )
    const prompt = submission?.isCancelled && !submission.promptId ? messageId : null
    if (submission)
      return isSuppressed(runner.dispatch({ type: 'prompt-started', task: submission.id, prompt }))
        ? suppressPrompt(runtime, event)
        : text
    if (!parseCommand(text) && isRunChat(runner, chatId))
      runner.dispatch({ type: 'request-pause', cause: { kind: 'user-message' } })
  }
  return undefined
}
