// Follows the sub-agents of one observed chat across polls.
import { getMonotonicTime } from '../../../runner/runtime'
import type { Chat, ChatMessage } from '../api/schemas'
import type { LocalixRuntime } from '../runtime'
import type { IdleDetector } from './idle-detector'
import { attachSubagents, hasSubagentCall, listRunningSubagents } from './subagents'

export class SubagentTracker {
  /** The user has stopped a sub-agent that ran during this task. */
  isKnownSubagentStopped = false
  readonly #knownIds = new Set<string>()

  constructor(
    private readonly runtime: LocalixRuntime,
    private readonly idleDetector: IdleDetector,
  ) {}

  /** A run has ended in a chat that no runner watches, which may be a sub-agent of this one. */
  recordRunEnd(chatId: string): void {
    this.#knownIds.add(chatId)
  }

  /**
   * Returns `messages` with the totals of their sub-agents. Makes no request unless something points
   * to a sub-agent, nor during a turn unless `readsDuringTurn`.
   */
  async attachTotals(
    chat: Chat,
    messages: ChatMessage[],
    readsDuringTurn: boolean,
  ): Promise<ChatMessage[]> {
    const { runtime } = this
    for (const id of listRunningSubagents(chat)) this.#knownIds.add(id)
    const mayHaveAny = this.#knownIds.size > 0 || hasSubagentCall(messages)
    if (!mayHaveAny || (chat.isRunning && !readsDuringTurn)) return messages
    const subagents = await runtime.client.readSubagents(chat.id, messages, this.#knownIds)
    for (const { chat: child } of subagents.filter(({ sendsReport }) => sendsReport))
      this.idleDetector.recordSubagentEnd(child.id, getMonotonicTime(runtime))
    this.isKnownSubagentStopped = subagents.some(
      (subagent) => subagent.isStoppedByUser && this.#knownIds.has(subagent.chat.id),
    )
    return attachSubagents(messages, subagents)
  }
}
