// The part of Claude Code's mod API that Chain uses.

export interface CommandInfo {
  name: string
  source: 'builtin' | 'plugin' | 'user' | 'mcp'
}

export interface CommandAnswer {
  text?: string
  isTextDisplayOnly?: true
  exitCode?: number
}

interface ProcessRequest {
  argv: readonly string[]
  cwd?: string
  env?: Record<string, string>
}

interface ProcessExit {
  code: number | null
  signal: string | null
}

type ProcessPiece = { stream: 'stdout' | 'stderr'; text: string } | { exit: ProcessExit }

interface SessionUsage {
  cost?: { usd: number }
  rateLimits: Array<{ percentUsed: number; resetsAt?: string }>
  context: { breakdown?: { skills?: { skillFrontmatter: Array<{ name: string }> } } }
}

/** A hook's `$`. Every call crosses to Claude Code, and other mods can intercept it. */
export interface Api {
  command: {
    list(): Promise<CommandInfo[]>
    register(spec: object): Promise<unknown>
    run(call: { command: string; args: string }): Promise<CommandAnswer>
  }
  config: { list(): Promise<Array<{ key: string; options?: readonly string[] }>> }
  fs: {
    read(path: string, options: object): Promise<{ base64: string }>
    write(path: string, text: string): Promise<void>
    rename(oldPath: string, newPath: string): Promise<void>
    remove(path: string): Promise<void>
    list(path: string): Promise<Array<{ name: string }>>
    exists(path: string): Promise<boolean>
    stat(path: string): Promise<{ kind: string; size: number; isLink: boolean }>
  }
  model: {
    complete(request: object): Promise<{ isAnswered: boolean; error?: string; status?: number }>
  }
  process: {
    hookEnv(): Promise<{ CLAUDE_PLUGIN_DATA: string }>
    run(
      argv: readonly string[],
      options?: { stdin?: string; env?: Record<string, string> },
    ): Promise<{ exitCode: number; stdout: string; stderr: string }>
    open(request: ProcessRequest): Promise<{ token: unknown; pid?: number }>
    send(request: { token: unknown; text: string }): Promise<void>
    end(request: { token: unknown }): Promise<void>
    read(request: { token: unknown }): Promise<ProcessPiece>
    signal(request: { token: unknown; signal: string; to: 'child' | 'group' }): Promise<void>
    close(request: { token: unknown }): Promise<void>
  }
  prompt: { submit(prompt: { text: string }): Promise<{ drop?: string }> }
  session: {
    id(): Promise<string>
    messages(): Promise<ConversationMessage[]>
    root(): Promise<string>
    info(): Promise<{ transcriptPath: string; platform?: string }>
    usage(options?: { breakdown: 'summary' }): Promise<SessionUsage>
  }
  tool: {
    register(spec: object): Promise<unknown>
    list(): Promise<Array<{ name: string }>>
    call(call: ToolEvent): Promise<unknown>
    check(call: { tool: string; input: object }): Promise<{ decision: string; reason?: string }>
  }
  turn: { abort(request: { turnId: string }): Promise<void> }
  ui: {
    ask(question: string, options: readonly string[]): Promise<string>
    log(text: string, options?: { to: 'debug' }): void
    notify(text: string): Promise<unknown>
    status(text: string | undefined): void
  }
}

export interface Origin {
  kind: string
  /** The plugin's name, if `kind` is `plugin`. */
  name?: string
}

export interface CommandEvent {
  command: string
  args: string
  origin: Origin
}

export interface PromptEvent {
  text: string
  command?: { name: string }
  context?: readonly string[]
  /** The turn that was running when the prompt was submitted. */
  turnId?: string
  origin: Origin
}

export interface SkillEvent {
  skill: string
  frontmatter: Record<string, unknown>
}

export interface TurnStartEvent {
  turnId: string
  text: string
  /** Absent in the main conversation. */
  agentId?: string
}

export interface TurnCompleteEvent {
  turnId: string
  agentId?: string
  reason: 'answer' | 'error' | 'aborted' | 'refusal'
  answer: string
  /** Absent if no request of the turn was answered. */
  usage?: object
}

export interface BackgroundTask {
  id: string
  type: string
}

/** The input of the classic hooks `Stop` and `StopFailure`. */
export interface StopEvent {
  agent_id?: string
  permission_mode?: string
  last_assistant_message?: string
  background_tasks?: BackgroundTask[]
  error?: string
}

/** The tool's arguments are fields of the event too. */
export interface ToolEvent extends Record<string, unknown> {
  tool: string
  agentId?: string
}

export interface TurnStepEvent {
  agentId?: string
  model: string
  effort?: string | number
}

export interface ConversationMessage {
  role: 'user' | 'assistant'
  text: string
  toolUses: unknown[]
  toolResults?: unknown[]
  handle?: string
}

export interface CompactEvent {
  agentId?: string
  messages: readonly ConversationMessage[]
}

export interface CompactResult {
  messages?: readonly ConversationMessage[]
  skip?: string
}

export type Next<Event, Result> = ((event: Event) => Promise<Result>) & { signal: AbortSignal }

export type ToolResult = { result: unknown } | { deny: string }

/** The event and the result of each hook that Chain registers. */
interface Hooks {
  'classic.Stop': [StopEvent, unknown]
  'classic.StopFailure': [StopEvent, unknown]
  'command.run': [CommandEvent, CommandAnswer]
  'prompt.submit': [PromptEvent, { drop?: string }]
  'session.append': [{ message: { content: Array<{ text?: string }> } }, unknown]
  'session.compact': [CompactEvent, CompactResult]
  'session.end': [object, unknown]
  'session.start': [{ isInteractive: boolean }, unknown]
  'session.state': [{ status: 'busy' | 'waiting' | 'idle' }, unknown]
  'session.stop': [object, unknown]
  'skill.prompt': [SkillEvent, { text: string }]
  'tool.call': [ToolEvent, ToolResult]
  'turn.complete': [TurnCompleteEvent, { text: string }]
  'turn.start': [TurnStartEvent, unknown]
}

type Hook<Name extends keyof Hooks> = (
  $: Api,
  event: Hooks[Name][0],
  next: Next<Hooks[Name][0], Hooks[Name][1]>,
) => Promise<Hooks[Name][1]>

type StepHook = (
  $: Api,
  event: TurnStepEvent,
  next: (event: TurnStepEvent) => AsyncGenerator,
) => AsyncGenerator

export interface On {
  <Name extends keyof Hooks>(name: Name, hook: Hook<Name>): void
  <Name extends keyof Hooks>(name: Name, matcher: object, hook: Hook<Name>): void
  (name: 'turn.step', hook: StepHook): void
}

const PLUGIN_NAME = 'chain'

export const isFromChain = ({ kind, name }: Origin): boolean =>
  kind === 'plugin' && name === PLUGIN_NAME
