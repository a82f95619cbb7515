// Converts a Localix chat to the host-neutral `ChatView`.
import type { Submission } from '../../../engine/model/task'
import type { ChatView } from '../../../host'
import type { Chat } from '../api/schemas'
import {
  containsUserTurn,
  createChatContext,
  createRequestCursor,
  isSubmissionTurn,
} from './submission-result'
import { findActiveTurn, getForkParentId, isPrompt, isVisible } from './transcript'

/** Steering messages and hidden prompts continue a submission's turn. A visible prompt ends it. */
export function isSubmissionTurnCurrent(submission: Submission, chat: Chat): boolean {
  const turn = findActiveTurn(chat)
  return (
    submission.chatId === chat.id &&
    (!turn || !isVisible(turn.prompt) || isSubmissionTurn(submission, turn))
  )
}

export function createChatView(chat: Chat): ChatView {
  const { messages } = chat
  return {
    context: createChatContext(chat),
    projectId: chat.projectId,
    requestCursor: createRequestCursor(chat),
    isSubagent: chat.sessionKind !== 'chat',
    forkParentId: getForkParentId(chat),
    visiblePromptIds: messages.filter(isVisible).map(({ id }) => id),
    lastPromptId: messages.findLast(isPrompt)?.id,
    isUserInactiveSince(cursor) {
      const index = messages.findIndex(({ id }) => id === cursor)
      return index >= 0 && !containsUserTurn(messages.slice(index + 1), undefined)
    },
    isInTurnOf: (submission) => isSubmissionTurnCurrent(submission, chat),
  }
}
