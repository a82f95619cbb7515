// The part of Localix's mini app SDK that the app uses. The SDK is in no package registry.
import type { z } from 'zod'

interface Problem {
  message: string
  detail?: string
  source?: string
  sessionId?: string
}

interface SdkHost {
  workspaceScope: {
    /** Returns the chat's working directory, or null if the chat does not exist. */
    resolveSessionRoot(userId: string, sessionId: string): Promise<string | null>
  }
}

export interface Context {
  userId: string
  /** When loaded for a model run, that chat's directory. One context serves many chats. */
  cwd: string
  config: Record<string, unknown>
  dataDir: string
  stateDir: string
  runtime: { baseUrl: string }
  /** Localix's own zod, which a tool's schema must come from. */
  z: typeof z
  log(message: string): void
  /** Absent when Settings only inspects the app. */
  reportProblem?: (problem: Problem) => void
  /** Absent when loaded for a model run. */
  host?: SdkHost
  sessionStorage?: {
    resolveDataDir(userId: string, sessionId: string): Promise<string>
    listDataDirs?(): Promise<readonly { sessionId: string; dir: string }[]>
  }
}

interface ChatEvent {
  sessionId: string
}

export interface MessageEvent extends ChatEvent {
  messageId: string
  text: string
}

export interface ReplyEvent extends ChatEvent {
  messageId: string
  /** The message's final text. Excludes text that the model wrote before a tool call. */
  content: string
}

export interface ToolEvent extends ChatEvent {
  toolName: string
  input: unknown
}

type HookResult<T> = T | undefined | Promise<T | undefined>

export interface Hooks {
  onUserMessage(event: MessageEvent): HookResult<{ text: string }>
  onPreToolCall(event: ToolEvent): HookResult<{ block: string }>
  onAssistantMessage(event: ReplyEvent): HookResult<{ content: string }>
  onSessionEnd(event: ChatEvent): void
  onPostToolCall(event: ToolEvent): HookResult<{ appendContent: string }>
  onHumanAssigned(event: MessageEvent): void
}

interface ConfirmRequest {
  id: string
  kind: 'confirm'
  title: string
  createdAt: number
  payload: { command: string; description: string }
}

export interface ToolContext {
  session: { id: string }
  interactive?: boolean
  humanInLoop?: { request(confirm: ConfirmRequest, signal?: AbortSignal): Promise<unknown> }
}

export interface ToolResult {
  content: string
  isError?: boolean
}

export interface Tool {
  name: string
  description: string
  activeVerb: string
  inputSchema: z.ZodType
  classify(): { effect: 'session' }
  execute(
    id: string,
    input: unknown,
    signal: AbortSignal | undefined,
    onUpdate: unknown,
    context: ToolContext,
  ): Promise<ToolResult>
}

export type UiAction = (
  payload: unknown,
  scope: { sessionId?: string; projectId?: string | null; cwd?: string },
) => Promise<unknown>

export interface Registration {
  tools: Tool[]
  hooks: Hooks
  backend: { id: string; uiActions: Record<string, UiAction>; onShutdown(): void }
}
