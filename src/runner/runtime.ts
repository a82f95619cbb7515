// The state that all runners of a process share, and the handle through which services reach it.
import type { EngineEvent, RecordedRun, ResumeEvent } from '../engine/model/events'
import type { RequestCursor } from '../engine/model/run'
import type { ChatView, Clock, Host, RunnerPort } from '../host'
import type { WaitReason } from '../messages/run/reasons'
import { SerialQueue } from '../shared/serial-queue'
import type { ShellHandle } from '../shared/shell'
import { ApprovalStore } from '../store/approvals'
import type { History } from '../store/history'
import type { MigratedState } from '../store/migrations/version-1'
import { SavedChainStore } from '../store/saved-chains'
import type { StateFile } from '../store/state-file'
import { KeepAwakeLock } from './keep-awake'

export interface Runner extends RunnerPort, AsyncDisposable {
  /** Replaced on each use, since a host may load Chain again with other settings. */
  runtime: Runtime
  readonly history: History
  /** The latest `/sh` command and its task, until the command ends. */
  runningShell?: { taskId?: string; shell: ShellHandle }
  /** What the active task is waiting for. */
  readonly wait: WaitReason | undefined
  /** After `flush`: true if the state is not on disk. */
  readonly hasSaveFailed: boolean
  /** Dispatches `event` to the runner of any chat, and resolves once its state is saved. */
  dispatchToChat(chatId: string, event: EngineEvent): Promise<void>
  /** Keeps the runner loaded until the result is disposed. Disposal also waits for `flush`. */
  retain(): this
  /** Stops all activity. The release that takes over loads the chat from its state file. */
  retire(): void
}

export type LoadedChat = MigratedState & {
  file: StateFile
  history: History
  /** Set if the history is newer than the state. */
  recorded?: RecordedRun
}

/** A user request that is still being planned. A later stop or start supersedes it. */
export interface PendingRequest {
  runtime: Runtime
  chatId: string
  /** The chat, once it has been read for this request. */
  chat?: ChatView
  /** The run that was running in the chat when the request arrived. */
  observedRun?: ResumeEvent['observedRun']
  /** The chat position that the request follows, if that is not `chat.requestCursor`. */
  requestCursor?: RequestCursor
  /** True once the request is known to start a run or a command. */
  startsWork?: boolean
  isSuperseded?: boolean
}

export interface RunnerRegistry {
  /** The runners that are busy or referenced by a call, by chat id. */
  runners: Map<string, Runner>
  /** The chats whose files are being read. */
  loadingChats: Map<string, Promise<LoadedChat>>
  /** The runners active in a chat other than their own, by that chat's id. */
  guestRunners: Map<string, Set<Runner>>
  /** Maps the home chat of each open board run to the chat where its steps run. */
  boards: Map<string, string>
  /** Maps the home chat of each open board run to the root of its git checkout. */
  checkoutClaims: Map<string, string>
  /** Resolves once these indexes include the runs that an earlier process left open. */
  recovery?: Promise<void>
  /** Oldest first. */
  pendingRequests: Set<PendingRequest>
  /** Serializes changes to saved chains. */
  savedChainQueue: SerialQueue
  keepAwakeLock: KeepAwakeLock
  /** The wall clock time at which the monotonic clock was zero. */
  clockOriginMs: number
  /** True if this release replaced another in the same process. */
  wasUpdated?: boolean
  /** True once another release has replaced this one. */
  isRetired?: boolean
}

export interface Runtime {
  host: Host
  registry: RunnerRegistry
}

export const createRunnerRegistry = (clock: Clock): RunnerRegistry => ({
  runners: new Map(),
  loadingChats: new Map(),
  guestRunners: new Map(),
  boards: new Map(),
  checkoutClaims: new Map(),
  pendingRequests: new Set(),
  savedChainQueue: new SerialQueue(),
  keepAwakeLock: new KeepAwakeLock(),
  clockOriginMs: clock.now() - clock.getElapsedMs(),
})

/** Monotonic within a process, and approximately continuous across restarts. */
export const getMonotonicTime = ({ registry, host }: Runtime): number =>
  Math.round(registry.clockOriginMs + host.clock.getElapsedMs())

export const createErrorLogger =
  ({ host }: Runtime) =>
  (error: unknown): void =>
    host.logError(error)

export const getSavedChainStore = ({ host }: Runtime): SavedChainStore =>
  new SavedChainStore(host.files, host.dataDirectory)

export const getApprovalStore = ({ host }: Runtime): ApprovalStore =>
  new ApprovalStore(host.files, host.dataDirectory)
