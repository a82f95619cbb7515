// The entry point of the bundle that the hooks module imports. It routes each hook to its handler.
import { isRunning } from '../../engine/model/run'
import { parseSettings } from '../../engine/model/settings'
import { setHostTerms } from '../../messages/host-terms'
import { acquireRunner } from '../../runner/registry'
import { createRunnerRegistry } from '../../runner/runtime'
import { Bash, getBashPath } from './api/bash'
import { clock } from './api/clock'
import { createFileSystem } from './api/file-system'
import type {
  Api,
  CommandAnswer,
  CommandEvent,
  CompactEvent,
  CompactResult,
  Next,
  PromptEvent,
  SkillEvent,
  StopEvent,
  ToolEvent,
  ToolResult,
  TurnCompleteEvent,
  TurnStartEvent,
  TurnStepEvent,
} from './api/types'
import { createHost } from './claude-code-host'
import { handleCommand } from './handlers/commands'
import type { HandlerContext } from './handlers/context'
import { handleToolCall, registerTools } from './handlers/tools'
import {
  addForkNote,
  applyRoute,
  handleAgentComplete,
  handleIdle,
  handlePrompt,
  handleStopFailure,
  handleTurnComplete,
  handleTurnStart,
  handleUserStop,
  interruptRun,
} from './handlers/turns'
import { CLAUDE_CODE_TERMS, messages } from './messages'
import { Session } from './session/session'
import { parseTaskIds } from './session/turn-log'

const COMMANDS = [
  {
    name: 'chain',
    description: 'Run commands one after another, or see, stop or resume the chain',
    argumentHint: 'review src && /commit',
    immediate: true,
  },
  {
    name: 'self-command',
    description: 'Run one command and hand its output to the model',
    argumentHint: 'usage',
  },
]

export class Plugin {
  #context?: Promise<HandlerContext>
  #session?: Session
  /** The session whose run was paused by its end. The next session tells the user. */
  #interruptedChatId?: string

  /** `api` is that of the `session.start` hook. `options` has the plugin's settings. */
  constructor(
    private readonly api: Api,
    private readonly options: Record<string, unknown>,
    private readonly isTerminal: boolean,
  ) {
    setHostTerms(CLAUDE_CODE_TERMS)
  }

  async start(): Promise<void> {
    const { api } = this
    const registrations = COMMANDS.map((command) => api.command.register(command))
    await Promise.all([...registrations, registerTools(api), this.#getContext()])
  }

  async runCommand(
    api: Api,
    event: CommandEvent,
    next: Next<CommandEvent, CommandAnswer>,
  ): Promise<CommandAnswer> {
    const context = await this.#getContext()
    context.session.isStopped = false
    context.session.dispatcher.expectHook()
    return handleCommand(context, api, event, next)
  }

  async submitPrompt(
    event: PromptEvent,
    next: Next<PromptEvent, { drop?: string }>,
  ): Promise<{ drop?: string }> {
    const { session } = await this.#getContext()
    session.isStopped = false
    return handlePrompt(session, event, next)
  }

  async callTool(
    api: Api,
    event: ToolEvent,
    next: Next<ToolEvent, ToolResult>,
  ): Promise<ToolResult> {
    return handleToolCall(await this.#getContext(), api, event, next)
  }

  renderSkill(event: SkillEvent, text: string): string {
    return this.#session ? addForkNote(this.#session, event, text) : text
  }

  startTurn(event: TurnStartEvent): void {
    if (this.#session) handleTurnStart(this.#session, event)
  }

  /** True while a run's `/model` or `/effort` applies. */
  get hasRouteOverride(): boolean {
    const route = this.#session?.routes.route
    return Boolean(route?.modelId || route?.reasoningEffort)
  }

  routeRequest(event: TurnStepEvent): TurnStepEvent {
    return this.#session ? applyRoute(this.#session, event) : event
  }

  recordStop(event: StopEvent): void {
    if (!this.#session || event.agent_id) return
    this.#session.log.recordStop(event)
    this.#session.permissionMode = event.permission_mode ?? this.#session.permissionMode
  }

  async recordFailure(event: StopEvent): Promise<void> {
    if (this.#session) await handleStopFailure(this.#session, event)
  }

  /** Resolves to a notice for the user, if there is one. */
  async completeTurn(api: Api, event: TurnCompleteEvent): Promise<string | undefined> {
    if (!this.#session) return undefined
    if (!event.agentId) return handleTurnComplete(this.#session, api, event)
    await handleAgentComplete(this.#session, event)
    return undefined
  }

  async compactSession(
    event: CompactEvent,
    next: Next<CompactEvent, CompactResult>,
  ): Promise<CompactResult> {
    const answer = await this.#session?.routes.answerCompaction(event)
    if (answer) return answer
    const result = await next(event)
    const record = event.agentId ? undefined : this.#session?.submissions.findInPhase('executing')
    if (record) record.isCompacted = result.skip === undefined
    return result
  }

  recordQueuedPrompt(text: string): void {
    for (const id of parseTaskIds(text)) this.#session?.log.queuedReportIds.add(id)
  }

  /** A command's row is being stored, which Claude Code waits for before it continues or exits. */
  async endCommand(api: Api): Promise<void> {
    await this.#session?.dispatchNext(api)
  }

  async changeState(api: Api, status: string): Promise<void> {
    if (this.#session && status === 'idle') await handleIdle(this.#session, api)
  }

  stopSession(): void {
    if (this.#session) handleUserStop(this.#session)
  }

  /** After `/clear` or `/resume`, the process continues with another session id. */
  async endSession(): Promise<void> {
    const session = this.#session
    this.#session = this.#context = undefined
    if (!session) return
    if (isRunning(session.runner?.state.run)) this.#interruptedChatId = session.options.chatId
    interruptRun(session, { kind: 'session-ended' })
    await session.runner?.flush()
  }

  #getContext(): Promise<HandlerContext> {
    return (this.#context ??= this.#createContext())
  }

  async #createContext(): Promise<HandlerContext> {
    const { api, isTerminal } = this
    const [chatId, { platform }, { CLAUDE_PLUGIN_DATA: dataDirectory }] = await Promise.all([
      api.session.id(),
      api.session.info(),
      api.process.hookEnv(),
    ])
    const bash = new Bash(getBashPath(platform))
    const files = createFileSystem(api, bash)
    const registry = createRunnerRegistry(clock)
    const directory = `${dataDirectory}/chats/${chatId}`
    const session = new Session({ api, bash, files, registry, isTerminal, chatId, directory })
    const host = createHost(session, parseSettings(this.options), dataDirectory)
    const runtime = { host, registry }
    this.#session = session
    if (this.#interruptedChatId && this.#interruptedChatId !== chatId)
      session.showMessage(messages.formatSessionLeft(this.#interruptedChatId))
    this.#interruptedChatId = undefined
    // Loading the runner pauses a run that an earlier process or load left running.
    if (await api.fs.exists(directory))
      await acquireRunner(runtime, chatId, directory).then(
        (runner) => runner[Symbol.asyncDispose](),
        (error: unknown) => host.logError(error),
      )
    return { session, runtime }
  }
}
