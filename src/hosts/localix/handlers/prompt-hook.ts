// The prompt hook: one of Chain's submissions, or a directly typed chain.
import { isPossibleTypedChain } from '../../../language/compiler/single-command'
import { NAME_PATTERN } from '../../../language/syntax/command'
import { CANCELLED_PROMPT } from '../../../messages/model/prompts'
import { formatError } from '../../../messages/user/errors'
import { notices } from '../../../messages/user/notices'
import { userErrors } from '../../../messages/user/user-errors'
import { raiseAlert } from '../../../runner/notifications'
import { listRunners } from '../../../runner/registry'
import { withTimeout } from '../../../runner/timing'
import { withPendingRequest } from '../../../service/pending-requests'
import { UserError } from '../../../shared/user-error'
import type { MessageEvent } from '../api/sdk'
import type { LocalixRuntime } from '../runtime'
import { handlePromptSignal } from './hook-events'
import { startInlineChain } from './inline-chain'
import {
  fetchStoredPrompt,
  handleExpectedPrompt,
  handleStoredPrompt,
  handleUnreadablePrompt,
  type PromptRequest,
  type StoredPrompt,
} from './prompt-routing'
import { releaseLaterSteps } from './skill-guard'
import { releaseSuppressedTurn } from './suppressed-turns'

const WORD_START = String.raw`(?<![\w/.~:-])`
const ANY_COMMAND = new RegExp(String.raw`${WORD_START}/${NAME_PATTERN}(?![^\s&|])`)
const LATER_STEP = /[&|＆｜]{2}\s*\(?\/\w/

/** Searches all of `text`, because another app may have added text around the line. */
function mayContainChain({ host }: LocalixRuntime, text: string): boolean {
  const index = host.settings.inlineChains && text.includes('/') ? text.search(ANY_COMMAND) : -1
  if (index < 0) return false
  const line = text.slice(index)
  return (index > 0 && LATER_STEP.test(line)) || isPossibleTypedChain(line)
}

/** The hook's partial results, used if it times out. */
interface HookProgress {
  stored?: StoredPrompt
}

/**
 * Returns the model's prompt text. After a timeout it continues, but starts no inline chain.
 */
async function processPrompt(
  pendingRequest: PromptRequest,
  event: MessageEvent,
  progress: HookProgress,
): Promise<string | undefined> {
  const stored = await fetchStoredPrompt(pendingRequest, event.messageId)
  if (pendingRequest.isTimedOut) return undefined
  progress.stored = stored
  const ownPromptText = handleStoredPrompt(pendingRequest, event, stored)
  if (ownPromptText !== undefined || stored.name === undefined) return ownPromptText
  const isChain =
    pendingRequest.runtime.host.settings.inlineChains && isPossibleTypedChain(stored.line)
  return isChain ? startInlineChain(pendingRequest, event, stored) : undefined
}

/**
 * After a timeout the model gets the whole line, so also starting a chain would repeat steps.
 */
function handleHookFailure(
  pendingRequest: PromptRequest,
  event: MessageEvent,
  { stored }: HookProgress,
  error: unknown,
): string | undefined {
  const { runtime, chatId } = pendingRequest
  pendingRequest.isTimedOut = true
  const ownPromptText = stored ? undefined : handleUnreadablePrompt(runtime, event)
  if (ownPromptText === undefined && (stored || mayContainChain(runtime, event.text)))
    raiseAlert(
      runtime,
      chatId,
      notices.formatNotSplit(stored?.line ?? event.text, formatError(error)),
    )
  return ownPromptText
}

function processPromptWithTimeout(
  runtime: LocalixRuntime,
  event: MessageEvent,
): Promise<string | undefined> {
  return withPendingRequest(runtime, event.sessionId, async (request) => {
    const pendingRequest: PromptRequest = Object.assign(request, { runtime })
    const progress: HookProgress = {}
    try {
      const result = await withTimeout(
        runtime.platform,
        processPrompt(pendingRequest, event, progress).then((text) => ({ text })),
      )
      if (!result) throw new UserError(userErrors.timedOut)
      return result.text
    } catch (error) {
      return handleHookFailure(pendingRequest, event, progress, error)
    }
  })
}

/** Holds the turn until its start is saved, so that a resume after a crash can find it. */
async function flushRunners(
  runtime: LocalixRuntime,
  chatId: string,
  text: string | undefined,
): Promise<{ text: string } | undefined> {
  await Promise.all(listRunners(runtime, chatId).map((runner) => runner.flush()))
  return text === undefined ? undefined : { text }
}

/** Makes no HTTP request for an unrelated prompt in a chat with no runner. */
export function handleUserMessage(
  runtime: LocalixRuntime,
  event: MessageEvent,
): Promise<{ text: string } | undefined> | undefined {
  const { sessionId: chatId, messageId } = event
  const { prompts, suppressedTurns } = runtime.registry
  releaseLaterSteps(runtime, event)
  if (suppressedTurns.get(chatId)?.promptId === messageId)
    return Promise.resolve({ text: CANCELLED_PROMPT })
  releaseSuppressedTurn(runtime, chatId)
  if (listRunners(runtime, chatId).length === 0 && !mayContainChain(runtime, event.text))
    return undefined
  const ownPromptText = handleExpectedPrompt(runtime, event)
  if (ownPromptText !== undefined) return flushRunners(runtime, chatId, ownPromptText)
  handlePromptSignal(runtime, chatId, messageId)
  const resultPromise =
    prompts.get(messageId) ??
    processPromptWithTimeout(runtime, event).finally(() => prompts.delete(messageId))
  prompts.set(messageId, resultPromise)
  return resultPromise.then((text) => flushRunners(runtime, chatId, text))
}
