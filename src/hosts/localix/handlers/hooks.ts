// The hooks. Outside a chain, each returns synchronously with no I/O.
import { denials } from '../../../messages/model/tools'
import { replies } from '../../../messages/user/replies'
import { withTimeout } from '../../../runner/timing'
import type { Hooks, ReplyEvent, ToolEvent } from '../api/sdk'
import type { LocalixRuntime, SuppressedTurn } from '../runtime'
import { getBackgroundNote } from './background-note'
import { handleCardAssignedSignal, handleRunEndSignal, handleToolCallSignal } from './hook-events'
import { handleUserMessage } from './prompt-hook'
import { isSuppressedTurnRunning } from './suppressed-turns'
import { guardToolCall } from './tool-guards'
import { guardChainTool } from './tools'

async function guardSuppressedTurn(
  runtime: LocalixRuntime,
  event: ToolEvent,
  suppressedTurn: SuppressedTurn,
): Promise<string | undefined> {
  const isActive = await withTimeout(
    runtime.platform,
    isSuppressedTurnRunning(runtime, event.sessionId, suppressedTurn),
    1_000,
  )
  // Chain's tools validate their calls again when they run, so no second check is awaited.
  return isActive === false ? guardToolCall(runtime, event) : denials.cancelled
}

async function resolveToolBlock(
  runtime: LocalixRuntime,
  event: ToolEvent,
  pendingDenial: Promise<string | undefined> | undefined,
): Promise<{ block: string } | undefined> {
  const block = await (pendingDenial ?? guardChainTool(runtime, event))
  return block === undefined ? undefined : { block }
}

async function replaceReply(
  runtime: LocalixRuntime,
  event: ReplyEvent,
  suppressedTurn: SuppressedTurn,
): Promise<{ content: string } | undefined> {
  const isSuppressed =
    suppressedTurn.replyId === event.messageId ||
    (await withTimeout(
      runtime.platform,
      isSuppressedTurnRunning(runtime, event.sessionId, suppressedTurn),
    )) !== false
  return isSuppressed ? { content: replies.cancelled } : undefined
}

export function createHooks(runtime: LocalixRuntime): Hooks {
  const { suppressedTurns } = runtime.registry
  return {
    onUserMessage: (event) => handleUserMessage(runtime, event),
    onPreToolCall(event) {
      handleToolCallSignal(runtime, event)
      const suppressedTurn = suppressedTurns.get(event.sessionId)
      const pendingDenial = suppressedTurn
        ? guardSuppressedTurn(runtime, event, suppressedTurn)
        : guardToolCall(runtime, event)
      return pendingDenial || event.toolName.startsWith('chain_')
        ? resolveToolBlock(runtime, event, pendingDenial)
        : undefined
    },
    onAssistantMessage(event) {
      const suppressedTurn = suppressedTurns.get(event.sessionId)
      return suppressedTurn && replaceReply(runtime, event, suppressedTurn)
    },
    onSessionEnd: ({ sessionId }) => handleRunEndSignal(runtime, sessionId),
    onPostToolCall: (event) => getBackgroundNote(runtime, event),
    onHumanAssigned: ({ sessionId, messageId, text }) =>
      handleCardAssignedSignal(runtime, sessionId, messageId.replace(/^kanban:/, ''), text),
  }
}
