// Starts a directly typed chain, whose first turn Localix has already begun.
import { getActiveSubmission, getLastSubmission } from '../../../engine/model/task-table'
import { userErrors } from '../../../messages/user/user-errors'
import { acquireRunner, claimRequest } from '../../../runner/registry'
import type { Runner } from '../../../runner/runtime'
import { resolveNames } from '../../../service/planning'
import { planTypedChain } from '../../../service/prompts'
import { launchRun } from '../../../service/start'
import { UserError } from '../../../shared/user-error'
import type { MessageEvent } from '../api/sdk'
import { createChatView } from '../observation/chat-view'
import {
  appendInstructions,
  type PromptRequest,
  type StoredPrompt,
  suppressPrompt,
} from './prompt-routing'
import { lockLaterSteps } from './skill-guard'
import { consumeStopMarker } from './undelivered-chains'

/** Returns true for a new user prompt. Marks the request superseded if a stop followed it. */
function claimUserPrompt(
  pendingRequest: PromptRequest,
  ownRunner: Runner,
  { turn, line }: StoredPrompt,
): boolean {
  const { expectedLines } = ownRunner.state.memory
  const promptId = turn.prompt.id
  if (!claimRequest(ownRunner, promptId)) return false
  if (consumeStopMarker(ownRunner, turn.prompt)) pendingRequest.isSuperseded = true
  if (!expectedLines.includes(line)) return true
  ownRunner.dispatch({ type: 'own-prompt-started', promptId, line, isModelCommand: false })
  throw new UserError(userErrors.matchesSubmittedLine)
}

/** Retry on the first step of a paused chain reruns only that step, not the whole line. */
function handleRetriedPrompt(
  ownRunner: Runner,
  event: MessageEvent,
  line: string,
): string | undefined {
  const suspendedSubmission = getLastSubmission(ownRunner.state)
  return suspendedSubmission?.promptId === event.messageId
    ? appendInstructions(ownRunner, suspendedSubmission, event, line)
    : undefined
}

/** Starts an inline chain. Returns the model's prompt text for its first step. */
export async function startInlineChain(
  pendingRequest: PromptRequest,
  event: MessageEvent,
  stored: StoredPrompt,
): Promise<string | undefined> {
  const { runtime, chatId } = pendingRequest
  const { chat, turn, line } = stored
  const promptId = event.messageId
  const inlineTurn = { prompt: promptId, reply: turn.messages[0]?.id }
  pendingRequest.chat = createChatView(chat)
  // The prompt is itself the running turn, and acknowledges no later message.
  pendingRequest.requestCursor = { messageId: promptId, promptId }
  await using ownRunner = await acquireRunner(runtime, chatId)
  const isNew = claimUserPrompt(pendingRequest, ownRunner, stored)
  pendingRequest.startsWork = isNew
  const names = await resolveNames(pendingRequest)
  if (!isNew) {
    lockLaterSteps(runtime, ownRunner, promptId, line, names.catalog)
    return handleRetriedPrompt(ownRunner, event, line)
  }
  const plan = await planTypedChain(runtime, names, line)
  if (!plan || pendingRequest.isTimedOut) return undefined
  if (pendingRequest.isSuperseded) return suppressPrompt(runtime, event, inlineTurn.reply)
  await launchRun(pendingRequest, { plan, inlineTurn }, '/chain')
  lockLaterSteps(runtime, ownRunner, promptId, line, names.catalog)
  const submission = getActiveSubmission(ownRunner.state)
  return submission && appendInstructions(ownRunner, submission, event, line)
}
