// Derives a submission's result from the chat's stored messages, never from a hook's text.
import * as transcript from './transcript'
import type { ModelResult, SubmissionResult } from '../../../engine/model/events'
import { getStartCursor, type RequestCursor } from '../../../engine/model/run'
import { type ChatContext, isCommandLine, type Submission } from '../../../engine/model/task'
import { parseCommand, parseCommandName } from '../../../language/syntax/command'
import { type Client, getChatSetup, MAX_MESSAGE_LIMIT } from '../api/client'
import type { Chat, ChatMessage } from '../api/schemas'
import { isForkMessage, parseDirectOutcome } from './command-output'
import { getBackgroundWork } from './idle-detector'
import { isReportMissing } from './pending-reports'
import {
  findReportInterruption,
  findVerdictReports,
  hasVerdict,
  isPossiblyPreexisting,
  isSubmissionReport,
} from './report-ownership'
import type { Turn } from './transcript'

/** A typical step needs three messages: the preceding one, its prompt and its reply. */
const MESSAGE_LIMITS = [4, 20, 200, MAX_MESSAGE_LIMIT]

export interface ChatSnapshot {
  chat: Chat
  /** The messages from the cursor onward. Absent if that message is no longer in the chat. */
  messages?: ChatMessage[]
  /** The message limit that was needed to reach the cursor. */
  messageLimit: number
}

export function createRequestCursor(chat: Chat): RequestCursor {
  const last = transcript.groupTurns(chat.messages).at(-1)
  const isInProgress = chat.isRunning || (last && !transcript.hasTurnStarted(last))
  const turn = isInProgress ? (last?.prompt ?? chat.messages[0])?.id : undefined
  return { messageId: transcript.getLastMessageId(chat), promptId: turn }
}

export const createChatContext = (
  chat: Chat,
  cursor = transcript.getLastMessageId(chat),
): ChatContext => ({
  chatId: chat.id,
  cursor,
  work: getBackgroundWork(chat),
  setup: getChatSetup(chat),
})

/** Reads the chat with the smallest message limit that includes `cursor`. */
export async function fetchSnapshot(
  client: Client,
  id: string,
  cursor: ChatContext['cursor'],
  minLimit = 0,
): Promise<ChatSnapshot> {
  const messageLimit = MESSAGE_LIMITS.find((size) => size >= minLimit) ?? MAX_MESSAGE_LIMIT
  const chat = await client.readChat(id, messageLimit)
  const first = cursor === undefined ? getStartCursor(createRequestCursor(chat)) : cursor
  const isComplete = chat.messages.length < messageLimit
  const start =
    first === null
      ? Number(isComplete) - 1
      : chat.messages.findIndex((message) => message.id === first)
  if (start >= 0) return { chat, messages: chat.messages.slice(start), messageLimit }
  return isComplete || messageLimit === MAX_MESSAGE_LIMIT
    ? { chat, messageLimit }
    : fetchSnapshot(client, id, cursor, messageLimit + 1)
}

/**
 * Localix reads the rows first and `isRunning` last, so one idle answer may carry a turn's stale rows.
 * Repeats `read` until two results in a row have the same rows, or `getUnprovenChat` gives no chat.
 */
export async function readUntilFinal<T>(
  read: () => Promise<T>,
  getUnprovenChat: (result: T) => Chat | undefined,
): Promise<T> {
  for (let previous: string | undefined; ;) {
    const result = await read()
    const chat = getUnprovenChat(result)
    const current = chat && transcript.computeFingerprint(chat)
    if (current === undefined || current === previous) return result
    previous = current
  }
}

/**
 * Returns the name that Localix resolved for a `chain:*` command, and otherwise the typed name.
 */
export function getCommandName(message: ChatMessage): string | undefined {
  const invoked = transcript.getInvokedName(message)
  if (invoked === undefined) return undefined
  const typed = parseCommand(message.payload.content)?.name
  return invoked.startsWith('chain:') ? invoked : typed
}

export function isSubmissionTurn(submission: Submission, { prompt, messages }: Turn): boolean {
  const { content, isInternal } = prompt.payload
  if (!isCommandLine(submission))
    return Boolean(isInternal) && content.includes(`[Chain ${submission.id}]`)
  if (submission.promptId) return prompt.id === submission.promptId
  const { response } = submission
  if (response.kind === 'message')
    return messages.some(
      (message) => message.id === response.messageId && transcript.isReply(message),
    )
  return content === submission.line && transcript.getInvokedName(prompt) !== undefined
}

/** Returns the submission's turn, and the hidden turns that continue its work. */
export function findSubmissionTurns(
  submission: Submission,
  turns: readonly Turn[],
  chat: Chat,
): Turn[] {
  const index = turns.findIndex((turn) => isSubmissionTurn(submission, turn))
  if (index < 0) return findVerdictReports(submission, turns)
  const ownTurns = findVerdictReports(submission, turns.slice(0, index))
  ownTurns.push(turns[index] as Turn)
  let hasWorkEnded = false
  for (let i = index + 1; i < turns.length; i++) {
    const turn = turns[i] as Turn
    const continues = transcript.isContinuation(turn.prompt) && turns[i - 1] === ownTurns.at(-1)
    hasWorkEnded ||= turn.prompt.id === submission.workEndCursor
    if (continues || isSubmissionReport(submission, turn, chat, hasWorkEnded)) ownTurns.push(turn)
  }
  return ownTurns
}

/** True if an external turn follows the submission's last turn. */
export function hasLaterTurn(
  submission: Submission,
  messages: readonly ChatMessage[],
  chat: Chat,
): boolean {
  const turns = transcript.groupTurns(messages)
  return findSubmissionTurns(submission, turns, chat).at(-1) !== turns.at(-1)
}

/** A monitor event is rarely the step's result, and a report of preexisting work never is. */
const isOutputAddition = (submission: Submission, prompt: ChatMessage, chat: Chat): boolean =>
  transcript.isContinuation(prompt) ||
  prompt.payload.origin === 'bg-monitor' ||
  isPossiblyPreexisting(submission, prompt, chat)

/**
 * Each turn's reply replaces the previous output, unless `isAddition` is true for its prompt.
 */
export function summarizeTurns(
  turns: readonly Turn[],
  isAddition = transcript.isContinuation,
): ModelResult {
  const replies: string[][] = []
  for (const turn of turns) {
    const added = isAddition(turn.prompt) ? replies.pop() : undefined
    replies.push([...(added ?? []), transcript.getLastReply(turn)])
  }
  const endings = turns.flatMap((turn) => transcript.getTurnInterruption(turn) ?? [])
  const last = turns.at(-1)
  return {
    interruptReason: endings.find(({ kind }) => kind !== 'provider-down') ?? endings[0],
    finalText: last ? transcript.getFinalText(last) : '',
    replies,
    hasFailCall: turns.some(transcript.hasFailCall),
    costUsd: turns.reduce((sum, turn) => sum + transcript.getTurnCost(turn), 0),
  }
}

/** If the response was lost, a forked skill is still found by its fork message. */
export function findResponseMessage(
  { response, line }: Submission,
  messages: readonly ChatMessage[],
): ChatMessage | undefined {
  if (response.kind === 'message') return messages.find(({ id }) => id === response.messageId)
  const isMatch = (message: ChatMessage): boolean =>
    isForkMessage(message) &&
    message.payload.content.toLowerCase().includes(`/${parseCommandName(line)}\``)
  return response.kind === 'lost' ? messages.slice(1).find(isMatch) : undefined
}

/** True if a later turn finished the work that a provider error interrupted. */
const isRecovered = (
  submission: Submission,
  { interruptReason }: ModelResult,
  last: Turn,
): boolean =>
  interruptReason?.kind === 'provider-down' &&
  !transcript.getTurnInterruption(last) &&
  hasVerdict(submission, last)

/**
 * The first replies of a verdict request's result are the request's own, which are not output. An
 * earlier report's verdict stands unless the request's turn gives another.
 */
function summarizeOwnTurns(submission: Submission, turns: Turn[], chat: Chat): ModelResult {
  const isAddition = (prompt: ChatMessage): boolean => isOutputAddition(submission, prompt, chat)
  const ownIndex = turns.findIndex((turn) => isSubmissionTurn(submission, turn))
  const result = summarizeTurns(turns, isAddition)
  const last = turns.at(-1) as Turn
  if (ownIndex === 0)
    return isRecovered(submission, result, last)
      ? { ...result, interruptReason: undefined }
      : result
  const reports = summarizeTurns(ownIndex < 0 ? turns : turns.slice(0, ownIndex), isAddition)
  const [ownReplies = [], ...laterReplies] =
    ownIndex < 0 ? [] : summarizeTurns(turns.slice(ownIndex), isAddition).replies
  const replies = [ownReplies, ...reports.replies, ...laterReplies]
  const isSuperseded =
    ownIndex >= 0 && turns.slice(ownIndex).some((turn) => hasVerdict(submission, turn))
  if (isSuperseded) return { ...result, replies }
  const isProviderDown = result.interruptReason?.kind === 'provider-down'
  const { interruptReason } = isProviderDown ? reports : result
  return { ...result, replies, finalText: reports.finalText, interruptReason }
}

/** The result is final only if the chat is idle. */
export function getSubmissionResult(
  submission: Submission,
  chat: Chat,
  messages: readonly ChatMessage[],
  startedPromptIds?: ReadonlySet<string>,
): SubmissionResult {
  const message = isCommandLine(submission) && findResponseMessage(submission, messages)
  const direct = message && parseDirectOutcome(submission.line, message)
  if (direct) return { kind: 'answer', response: direct }
  const turns = transcript.groupTurns(messages)
  const ownTurns = findSubmissionTurns(submission, turns, chat)
  const [first] = ownTurns
  if (!first) return { kind: 'missing' }
  const result = summarizeOwnTurns(submission, ownTurns, chat)
  const ownIndex = turns.findIndex((turn) => isSubmissionTurn(submission, turn))
  const earlierTurns = ownIndex < 0 ? turns : turns.slice(0, ownIndex)
  return {
    ...result,
    interruptReason:
      findReportInterruption(submission, earlierTurns, chat) ?? result.interruptReason,
    kind: 'turn',
    hasRun:
      transcript.hasTurnStarted(first) ||
      Boolean(submission.promptId || startedPromptIds?.has(first.prompt.id)),
    hasOutput: ownTurns.some(transcript.hasModelOutput),
    lostInstructions: transcript.wasRetriedLate(first),
    isReportMissing: isReportMissing(submission.pendingReports, messages),
  }
}

export const isForked = (submissionResult: SubmissionResult): boolean =>
  submissionResult.kind === 'answer' && submissionResult.response.kind === 'forked'

/** True if the user took a turn, or regenerated the submission's reply. */
export function containsUserTurn(
  messages: readonly ChatMessage[],
  submission: Submission | undefined,
): boolean {
  const ownTurn =
    submission && transcript.groupTurns(messages).find((turn) => isSubmissionTurn(submission, turn))
  const reply = submission?.response.kind === 'message' && submission.response.messageId
  const isRegenerated = ownTurn && reply && !ownTurn.messages.some(({ id }) => id === reply)
  const isUserTurnPrompt = (row: ChatMessage): boolean =>
    row !== ownTurn?.prompt && transcript.isFromUser(row)
  return Boolean(isRegenerated) || messages.some(isUserTurnPrompt)
}
