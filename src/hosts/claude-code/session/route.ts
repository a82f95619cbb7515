// Implements `/model`, `/effort` and `/clear` for a run. Claude Code's own commands would rewrite the
// user's settings, or start a session that an ACP client cannot resume.
import { nanoid } from 'nanoid'
import * as z from 'zod/mini'
import type { ModelRoute } from '../../../engine/model/task'
import { UserError } from '../../../shared/user-error'
import type { FileSystem } from '../../../store/file-system'
import { unwrapStored, type FileFormat, readStored } from '../../../store/format'
import type { CompactEvent, CompactResult, ConversationMessage } from '../api/types'
import { messages } from '../messages'

const CONTEXT_FORMAT: FileFormat<{ messages: ConversationMessage[] }> = {
  version: 1,
  schema: z.object({ version: z.literal(1), messages: z.array(z.custom<ConversationMessage>()) }),
}

/** An empty `modelId` is the session's own model. */
const DEFAULT_ROUTE = { modelId: '', providerConnectionId: null, contextId: 'session' }

interface Replacement {
  messages: readonly ConversationMessage[]
  /** Where to save the conversation that is replaced, if a group will return to it. */
  savePath?: string
  isApplied?: boolean
}

export class RouteState {
  /** Its `contextId` names the conversation that the next submission needs. */
  route: ModelRoute = DEFAULT_ROUTE
  #loadedContextId = this.route.contextId
  #replacement?: Replacement
  #loading?: Promise<void>

  constructor(
    private readonly files: FileSystem,
    private readonly directory: string,
    private readonly runCompact: () => Promise<unknown>,
  ) {}

  get isContextLoaded(): boolean {
    return this.#loadedContextId === this.route.contextId
  }

  /** Adopts the current conversation as that of `route`, for a run that starts or is recovered. */
  resetRoute(route: ModelRoute = DEFAULT_ROUTE): void {
    this.route = route
    this.#loadedContextId = route.contextId
  }

  /** A whole route replaces the current one. Its conversation is loaded only when it is needed. */
  setRoute(route: Partial<ModelRoute>): void {
    this.route = 'contextId' in route ? { ...DEFAULT_ROUTE, ...route } : { ...this.route, ...route }
  }

  /** Empties the conversation. It is saved first if `retainedContextIds` has its id. */
  async clearContext(retainedContextIds: readonly (string | undefined)[]): Promise<void> {
    const isRetained = retainedContextIds.includes(this.#loadedContextId)
    await this.#replaceConversation(nanoid(), {
      messages: [{ role: 'user', text: messages.clearedContext, toolUses: [] }],
      savePath: isRetained ? this.#getContextPath(this.#loadedContextId) : undefined,
    })
    this.route = { ...this.route, contextId: this.#loadedContextId }
  }

  /** Brings back the conversation that a `/clear` inside a group replaced. */
  loadContext(): Promise<void> {
    return (this.#loading ??= this.#readContext().finally(() => (this.#loading = undefined)))
  }

  get isLoading(): boolean {
    return this.#loading !== undefined
  }

  async #readContext(): Promise<void> {
    const { contextId } = this.route
    const path = this.#getContextPath(contextId)
    const stored = unwrapStored(await readStored(this.files, path, CONTEXT_FORMAT), path)
    if (!stored) throw new UserError(messages.formatContextMissing(path))
    await this.#replaceConversation(contextId, stored)
    await this.files.removeFile(path)
  }

  /** Answers the compaction that Chain started, without a model request. */
  async answerCompaction(event: CompactEvent): Promise<CompactResult | undefined> {
    const replacement = this.#replacement
    if (!replacement || event.agentId) return undefined
    try {
      const saved = event.messages.map(({ handle: _handle, ...message }) => message)
      const json = JSON.stringify({ version: CONTEXT_FORMAT.version, messages: saved })
      if (replacement.savePath) await this.files.writeFile(replacement.savePath, json)
    } catch (error) {
      return { skip: String(error) }
    }
    replacement.isApplied = true
    return { messages: replacement.messages }
  }

  async #replaceConversation(contextId: string | undefined, next: Replacement): Promise<void> {
    this.#replacement = next
    await this.runCompact().finally(() => (this.#replacement = undefined))
    if (!next.isApplied) throw new UserError(messages.contextNotReplaced)
    this.#loadedContextId = contextId
  }

  #getContextPath(contextId: string | undefined): string {
    return `${this.directory}/context-${contextId}.json`
  }
}
