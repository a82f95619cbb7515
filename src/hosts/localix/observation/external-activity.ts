// Summarizes chat activity outside a submission, excluding what the user has acknowledged.
import type { IdleObservation } from '../../../engine/model/events'
import type { RequestCursor } from '../../../engine/model/run'
import type { Submission } from '../../../engine/model/task'
import type { Chat, ChatMessage } from '../api/schemas'
import { containsUserTurn, findSubmissionTurns } from './submission-result'
import {
  getMessagesAfter,
  getTurnCost,
  getTurnInterruption,
  groupTurns,
  isAutomaticPrompt,
  isPlainMessage,
  isWorkReport,
  type Turn,
} from './transcript'

const isModelError = (turn: Turn): boolean =>
  ['provider-down', 'provider-error', 'turn-limit'].includes(getTurnInterruption(turn)?.kind ?? '')

const isInterruptedTurn = (turn: Turn): boolean => getTurnInterruption(turn) !== undefined

export function listIdsSinceUserMessage(messages: readonly ChatMessage[]): string[] | undefined {
  const index = messages.findLastIndex(isPlainMessage)
  return index < 0 ? undefined : messages.slice(index).map(({ id }) => id)
}

export function getExternalActivity(
  chat: Chat,
  messages: readonly ChatMessage[],
  submission: Submission | undefined,
  acknowledged: RequestCursor = { messageId: null },
): Omit<IdleObservation, 'chatContext' | 'submissionResult'> {
  const newMessages = new Set(getMessagesAfter(messages, acknowledged.messageId))
  const turns = groupTurns(messages)
  const ownTurns = submission ? findSubmissionTurns(submission, turns, chat) : []
  const externalTurns = turns.filter(
    (turn) => !ownTurns.includes(turn) && newMessages.has(turn.prompt),
  )
  const awaitedTurns = turns.filter(
    (turn) => !ownTurns.includes(turn) && turn.prompt.id === acknowledged.promptId,
  )
  const isAutomatic = (turn: Turn): boolean =>
    isAutomaticPrompt(turn.prompt) &&
    isModelError(turn) &&
    !awaitedTurns.includes(turn) &&
    !(acknowledged.isFollowUp && isWorkReport(turn.prompt))
  const interruptedTurns = [...awaitedTurns, ...externalTurns].filter(isInterruptedTurn)
  const interruptedTurn = interruptedTurns.find((turn) => !isAutomatic(turn)) ?? interruptedTurns[0]
  return {
    hasUserMessage: getMessagesAfter(
      messages,
      acknowledged.acknowledgedMessageId ?? acknowledged.messageId,
    ).some(isPlainMessage),
    hasUserTurn: containsUserTurn(messages, submission),
    idsSinceUserMessage: listIdsSinceUserMessage(messages),
    interruptReason: interruptedTurn && getTurnInterruption(interruptedTurn),
    isInterruptAutomatic: interruptedTurn && isAutomatic(interruptedTurn),
    otherCostUsd: externalTurns.reduce((sum, turn) => sum + getTurnCost(turn), 0),
  }
}
