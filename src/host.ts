// The Host interface: all that the runner and the services need from the program that Chain runs in.
// A method that fails rejects with a `HostError`, whose category decides whether it is retried.
import type { Card } from './engine/model/cards'
import type { Effect, EngineEvent, ResumeObservation, TaskResult } from './engine/model/events'
import type { RequestCursor, Run } from './engine/model/run'
import type { Settings } from './engine/model/settings'
import type { State } from './engine/model/state'
import type { ChatContext, ChatSetup, ModelRoute, Submission, Task } from './engine/model/task'
import type { CatalogEntry, CommandCatalog } from './language/syntax/command'
import type { Step } from './language/syntax/steps'
import type { WaitReason } from './messages/run/reasons'
import type { Notification } from './messages/user/notification'
import type { CheckoutReader } from './shared/checkout'
import type { Shell } from './shared/shell'
import type { FileSystem } from './store/file-system'

export interface Clock {
  /** Wall clock time. It is adjustable, so no timeout uses it. */
  now(): number
  /** Monotonic time in milliseconds. */
  getElapsedMs(): number
  /** Calls `callback` once after `delayMs`. Returns a function that cancels the timer. */
  setTimer(delayMs: number, callback: () => void): () => void
}

/** A chat at the time of `Host.readChat`. Message ids are opaque outside the host. */
export interface ChatView {
  /** Its `cursor` is the chat's last message. */
  context: ChatContext
  /** Approvals are stored by project. */
  projectId: string
  requestCursor: RequestCursor
  isSubagent: boolean
  /** For the chat of a forked skill, the chat that started it. */
  forkParentId?: string
  /** The ids of recent prompts that the user can see, oldest first. */
  visiblePromptIds: string[]
  lastPromptId?: string
  /** True if the user is known to have taken no turn after the message `cursor`. */
  isUserInactiveSince(cursor: ChatContext['cursor']): boolean
  /** True if the chat's current turn is that of `submission`, or continues it. */
  isInTurnOf(submission: Submission): boolean
}

/** What a host may use of a chat's runner. */
export interface RunnerPort {
  readonly chatId: string
  readonly state: State
  dispatch(event: EngineEvent): Effect[]
  /** Dispatches `result` once every promise given to `deferResults` has settled. */
  deliverResult(result: TaskResult): Promise<void>
  deferResults(until: Promise<void>): void
  /** Resolves once every dispatched event is saved and its effects have started. */
  flush(): Promise<void>
  /** Keeps the runner loaded until `callback` settles and its events are saved. */
  withReference<T>(callback: () => T | Promise<T>): Promise<T>
  /** True from the creation of the task until the host has responded to it. */
  isSubmitting(taskId: string): boolean
  /** Tells the user of a wait that has lasted `LONG_WAIT_MS`. */
  reportStall(wait: WaitReason): void
  /** Withdraws that report, unless it is about `currentWait`. */
  clearStall(currentWait?: WaitReason): void
}

/** A task that ends when its chat is idle. */
export type ObservedTask = Task & { kind: 'wait' | 'submit' }

/**
 * Follows one task, and delivers `idle-observed` once its chat is idle. If the task is still there
 * afterwards with a `delay`, it observes the chat again at `delay.untilMs` at the latest.
 */
export interface TaskObserver {
  /** What the task is waiting for, for the status. */
  readonly wait?: WaitReason
  /** Called after every transition, the first included. It must not dispatch synchronously. */
  update(task: ObservedTask): void
  close(): void
}

export interface ChatDirectory {
  chatId: string
  directory: string
}

export interface Board {
  /** Rejects with the category `not-found` if the chat has no board. */
  listCards(chatId: string): Promise<Card[]>
  /** Resolves to undefined for a deleted card. */
  fetchCard(chatId: string, cardId: string): Promise<Card | undefined>
  /** Rejects with the category `conflict` if the card has changed since it was read. */
  moveCard(chatId: string, card: Card, status: string, error?: string): Promise<unknown>
}

/** One switch for the whole host, which the user may also set. */
interface KeepAwakeSwitch {
  isEnabled(): Promise<boolean>
  setEnabled(isEnabled: boolean): Promise<void>
}

export interface Host {
  readonly clock: Clock
  readonly files: FileSystem
  readonly shell: Shell
  readonly settings: Settings
  /** Holds saved chains and approvals. */
  readonly dataDirectory: string
  /** The commands that exist even if `listCommands` fails. */
  readonly builtinCommands: CommandCatalog
  /** Absent on a host that has no board. */
  readonly board?: Board
  /** Absent on a host that cannot run git. */
  readonly checkouts?: CheckoutReader
  /** Absent on a host that cannot keep the machine from sleeping. */
  readonly keepAwake?: KeepAwakeSwitch

  logError(error: unknown): void
  /** Returns at once: no step waits for a delivery. */
  notify(notification: Notification): void
  /** Resolves once the chat's alerts so far are delivered. Absent if `notify` delivers at once. */
  flushNotifications?(chatId: string): Promise<void>

  /** An existing directory for the chat's state and history. Rejects for a deleted chat. */
  resolveChatDirectory(chatId: string): Promise<string>
  /** Every chat that has such a directory, in any project. */
  listChatDirectories(): Promise<ChatDirectory[]>
  resolveWorkingDirectory(chatId: string): Promise<string | undefined>
  readChat(chatId: string): Promise<ChatView>
  listCommands(projectId: string): Promise<CommandCatalog>
  /** True if the command's author forbids the model to run it. */
  isUserOnly(command: CatalogEntry): boolean | Promise<boolean>
  /** False if the command runs without Chain's step note, and so without its data blocks. */
  receivesNote(command: CatalogEntry): boolean

  /** Throws a `UserError` for a step that this host cannot run. */
  validateSteps?(steps: readonly Step[]): void

  /** `text` is the submission's line, or its hidden prompt. Never retried. */
  submit(submission: Submission, text: string): Promise<Submission['response']>
  observeTask(runner: RunnerPort, task: ObservedTask): TaskObserver
  /** Finds out what became of the step at which `run` paused. */
  observeForResume(runner: RunnerPort, run: Run): Promise<ResumeObservation>
  /**
   * Ends the turn, fork or sub-agents of `submission`, and never a turn of the user's. It is called
   * again at intervals until the submission's observation is delivered.
   */
  abortTurn(submission: Submission, runner: RunnerPort): Promise<void>

  /**
   * Opens an empty context with the model and permissions of `setup`. Never retried. A host that
   * empties the current chat returns its id, and gives the chat's route a new `contextId`.
   */
  openChat(setup: ChatSetup, title: string): Promise<{ id: string; hasMode: boolean }>
  renameChat(chatId: string, title: string): Promise<void>
  setModel(chatId: string, route: Partial<ModelRoute>): Promise<void>

  /** Called after every transition. It must not dispatch synchronously. */
  onStateChanged?(runner: RunnerPort, previousState: State): void
  /**
   * For a stop: cancels typed chains that the host has accepted and not yet delivered. Calls
   * `repeatStop` if one may have started meanwhile. Resolves to a text for the user.
   */
  cancelUndeliveredChains?(
    runner: RunnerPort,
    repeatStop: () => string | undefined,
  ): Promise<string | undefined>
}
