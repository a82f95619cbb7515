// The inputs (events) and outputs (effects) of `transition`.
import type { Plan } from '../../language/compiler/compile'
import type { Step } from '../../language/syntax/steps'
import type { CheckoutChanges, CheckoutSnapshot } from '../../shared/checkout'
import type { Card } from './cards'
import type { ChatMemoryEvent } from './chat-memory'
import type { HistoryEntry, RunSummary } from './history'
import type { InterruptReason, Outcome } from './outcome'
import type { RequestCursor, Run } from './run'
import type { ModelCommand } from './state'
import type { ChatContext, Submission, Task } from './task'

/**
 * The clocks and randomness of one event. `random` is new for each event, and seeds new ids.
 */
export interface TransitionEnv {
  wallClockMs: number
  monotonicMs: number
  random: string
}

/** The model's response to a submission, over one or more turns. */
export interface ModelResult {
  /** Why a turn was interrupted. `provider-down` is transient. */
  interruptReason?: InterruptReason
  /** With `provider-down`: the wall clock time at which the provider's usage limit resets. */
  limitResetEpochMs?: number
  /** The last reply's final text, where a verdict is expected. Empty if a tool call followed. */
  finalText: string
  /** For each turn, its last reply and any replies that a stop hook added. */
  replies: string[][]
  /** True if the transcript has a call of the fail tool, whether or not Chain accepted it. */
  hasFailCall?: boolean
  costUsd: number
}

export type SubmissionResult =
  | { kind: 'missing' }
  | { kind: 'answer'; response: DirectOutcome }
  | ({ kind: 'fork' } & ModelResult)
  | ({
      kind: 'turn'
      hasRun: boolean
      hasOutput: boolean
      /**
       * True after a late retry, in which the model reads the line without Chain's instructions.
       */
      lostInstructions: boolean
      /** True if background work ended without its expected report. */
      isReportMissing: boolean
    } & ModelResult)

/** An idle chat, and its activity since the task started. */
export interface IdleObservation {
  chatContext: ChatContext
  submissionResult?: SubmissionResult
  hasUserMessage: boolean
  hasUserTurn: boolean
  /** The message ids from the user's last plain message onward, if there is one. */
  idsSinceUserMessage?: string[]
  /** Why a turn outside the submission was interrupted. */
  interruptReason?: InterruptReason
  /** True if that turn was automatic, such as a `/loop` tick, and an error interrupted it. */
  isInterruptAutomatic?: boolean
  otherCostUsd: number
}

/** The chat state read before a resume is dispatched. */
export interface ResumeObservation {
  submissionResult?: SubmissionResult | 'running'
  hasUserTurn: boolean
  /** True if a job or monitor started by the suspended step is still running. */
  hasBackgroundWork: boolean
  isChatDeleted: boolean
  /** The wall clock time of the user's last message in the chat where steps run. */
  userMessageEpochMs?: number
  requestCursor: RequestCursor
  homeCursor: string | null
}

export type ResumeAction = 'again' | 'skip' | 'next' | 'yes' | 'no'

/** A result of the task whose id is `task`. */
export type TaskResult = { task: string } & (
  | { type: 'response-received'; response: Submission['response'] }
  | { type: 'prompt-started'; prompt: string | null }
  | { type: 'forked'; forkChatId: string }
  | { type: 'outcome-reported'; outcome: Outcome }
  | {
      type: 'work-updated'
      work: Pick<Submission, 'hasBackgroundWork' | 'pendingReports' | 'workEndCursor'>
    }
  | { type: 'idle-observed'; observation: IdleObservation }
  | { type: 'ended'; outcome: Outcome; openedChatId?: string }
  | { type: 'cards-listed'; cards: readonly Card[] }
  | { type: 'snapshot-taken'; snapshot: CheckoutSnapshot }
  | { type: 'changes-read'; changes: CheckoutChanges }
  /** `card` is the card as read from the board. It was moved only if `isOwned`. */
  | { type: 'moved'; card?: Card; isOwned: boolean }
  /** The submission will never start. */
  | { type: 'submission-cancelled' }
  | { type: 'task-failed'; cause: InterruptReason }
  /** The task was not started: its state is unsaved, a pause came, or it would lack its input. */
  | { type: 'start-withheld'; cause: InterruptReason }
)

export interface StartEvent {
  type: 'start'
  plan: Plan
  /** The highest run number in the chat's history. */
  lastRunNumber: number
  chatContext: ChatContext
  requestCursor: RequestCursor
  /** The board's cards, for a board run. */
  cards?: readonly Card[]
  /** The root of the git checkout in which a board run works. */
  checkoutRoot?: string
  /** The ended run whose steps run again. */
  rerun?: { previousRun: Run; isFailedOnly: boolean }
  /** The message ids of the turn that the host already started for the first step. */
  inlineTurn?: { prompt: string; reply?: string }
}

export interface ResumeEvent {
  type: 'resume'
  action?: ResumeAction
  /** The user's reason for a `no`. */
  reason?: string
  /** The run's id and `pauseCount` when the user sent the resume. */
  observedRun: { run: string; pauses: number }
  observation: ResumeObservation
}

/** What the history has of a run. */
export interface RecordedRun {
  entries: readonly HistoryEntry[]
  /** The frames that have no final entry. */
  openFrames: readonly HistoryEntry[]
  summary?: RunSummary
}

export type EngineEvent =
  | TaskResult
  | StartEvent
  | ResumeEvent
  | { type: 'add'; steps: Step[] }
  | { type: 'remove'; step: number }
  | { type: 'edit'; stepId: number; steps: Step[] }
  | { type: 'stop'; endReason: 'stopped' | 'replaced' }
  | { type: 'request-pause'; cause: InterruptReason }
  | { type: 'queue'; command: ModelCommand; cursor: ChatContext['cursor'] }
  | ChatMemoryEvent
  /** `recorded` is given if the history is newer than the state. */
  | { type: 'restarted'; cause: InterruptReason; recorded?: RecordedRun }
  /** The host has delivered the notification of the pause that began at `startMs`. */
  | { type: 'pause-announced'; startMs: number }
  /** The queued `command` could not be saved. */
  | { type: 'dequeue'; command: ModelCommand }
  | { type: 'disabled' }
  /** The timer of the last `set-timer` effect has fired. */
  | { type: 'deadline' }

/** A notification for the user. `run` is a snapshot from the time of the event. */
export type RunNotification =
  | {
      kind: 'paused' | 'ended' | 'replaced' | 'provider-down' | 'outdated' | 'cleanup-lost'
      run: Run
    }
  | { kind: 'moved'; chatId: string }
  | { kind: 'dropped'; commands: ModelCommand[]; cause?: InterruptReason }
  | { kind: 'cleanup-failed'; cleanupTask: Task; cause: InterruptReason }

/** Why a request was rejected, or what was done instead. */
export type ReplyCode =
  | 'no-chain'
  | 'not-paused'
  | 'stale-resume'
  | 'again-or-skip'
  | 'again-required'
  | 'outcome-unknown'
  | 'awaiting-confirmation'
  | 'retrying-now'
  | 'yes-or-no'
  | 'no-question'
  | 'cannot-skip'
  | 'no-card'
  | 'card-busy'
  | 'cannot-remove'
  | 'busy'
  | 'still-running'
  | 'already-succeeded'
  | 'already-failed'

export type Effect =
  | { kind: 'execute'; task: Task }
  | { kind: 'kill'; task: string }
  /** Stops the submission's turn. Its observation follows as usual. */
  | { kind: 'abort'; submission: Submission }
  /** Replaces the runner's one timer. */
  | { kind: 'set-timer'; delayMs: number }
  | { kind: 'cancel-timer' }
  /** The submission's prompt has already started, and the model must not act on it. */
  | { kind: 'suppress-prompt' }
  | { kind: 'record'; runNumber: number; entry: HistoryEntry }
  | { kind: 'close'; summary: RunSummary }
  | { kind: 'approve'; keys: string[] }
  /** The run `runNumber` has started, so the oldest run's files can go. */
  | { kind: 'prune'; runNumber: number }
  | { kind: 'notify'; notification: RunNotification }
  | { kind: 'reply'; reply: ReplyCode }

export interface DirectOutcome {
  /**
   * `no-status`: the host does not say whether the command succeeded, so the model decides.
   * `not-allowed`: a skill's embedded shell command was denied, so its check did not run.
   * `unfinished`: the command awaits consent, or continues in the background.
   */
  kind:
    | 'succeeded'
    | 'failed'
    | 'no-status'
    | 'unknown-name'
    | 'not-allowed'
    | 'unfinished'
    | 'forked'
    | 'unclear'
  text: string
  /** True if Localix truncated the output. */
  isTruncated?: boolean
}
