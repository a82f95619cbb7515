// Polls a chat once for a `wait` or `submit` task, and returns pending activity or a result.
import type { IdleObservation, SubmissionResult, TaskResult } from '../../../engine/model/events'
import { isRunning } from '../../../engine/model/run'
import type { Submission } from '../../../engine/model/task'
import { parseVerdict } from '../../../engine/model/verdict-line'
import type { ObservedTask, RunnerPort } from '../../../host'
import type { WaitReason } from '../../../messages/run/reasons'
import { getMonotonicTime } from '../../../runner/runtime'
import type { Chat, ChatMessage } from '../api/schemas'
import { clearRunFinished } from '../notifier'
import type { LocalixRuntime } from '../runtime'
import { BackgroundWorkTracker } from './background-work-tracker'
import { getExternalActivity } from './external-activity'
import { fetchForkResult } from './forks'
import { fetchHomeUserMessageIds } from './home-activity'
import { type BusyReason, IdleDetector } from './idle-detector'
import { FORK_START_TIMEOUT_MS, MISSING_GRACE_MS } from './poll-delays'
import { SubagentTracker } from './subagent-tracker'
import { dequeueSubmission, resolveFork } from './submission-lookup'
import {
  createChatContext,
  fetchSnapshot,
  findSubmissionTurns,
  getSubmissionResult,
  hasLaterTurn,
  isForked,
  isSubmissionTurn,
  readUntilFinal,
} from './submission-result'
import { detectWorkUpdate, getJobDeadline } from './submission-work'
import { groupTurns, isReply } from './transcript'

/** Activity that is still in progress, and the time at which it expires. */
export interface PendingActivity {
  kind: WaitReason
  until?: number
}

/** A chat that appears idle. */
interface IdleSnapshot {
  chat: Chat
  messages: ChatMessage[]
  submissionResult?: SubmissionResult
}

type PollResult = PendingActivity | TaskResult | IdleSnapshot

const isQueueStuck = ({ queuedMessages }: Chat): boolean =>
  queuedMessages.some(({ delivery }) => delivery === 'failed')

const getReplyIds = (
  submission: Submission,
  messages: readonly ChatMessage[],
  chat: Chat,
): string[] =>
  findSubmissionTurns(submission, groupTurns(messages), chat).flatMap((turn) =>
    turn.messages.filter(isReply).map(({ id }) => id),
  )

export class ChatObserver {
  readonly idleDetector = new IdleDetector()
  readonly workTracker = new BackgroundWorkTracker()
  /** Counts the `onUserMessage` and `onSessionEnd` calls for the chat. */
  hookCount = 0
  hasRunEnded = false
  readonly subagentTracker: SubagentTracker
  #messageLimit = 0
  #forkResult?: SubmissionResult
  #missingSinceMs?: number
  #unstartedSinceMs?: number

  constructor(
    private readonly runtime: LocalixRuntime,
    private readonly runner: RunnerPort,
    public task: ObservedTask,
  ) {
    this.subagentTracker = new SubagentTracker(runtime, this.idleDetector)
  }

  get isDetached(): boolean {
    return this.runner.state.activeTaskId !== this.task.id
  }

  /** The id of the chat to read next. */
  get chatId(): string {
    const { task } = this
    return (task.kind === 'submit' && !this.#forkResult && task.forkChatId) || task.chatId
  }

  async poll(): Promise<PendingActivity | TaskResult> {
    const { hookCount, hasRunEnded } = this
    const result = await readUntilFinal(
      () => this.#pollOnce(),
      (result) => {
        if (!('messages' in result)) return undefined
        const isAfterRunEnd = hasRunEnded && hookCount === this.hookCount
        return this.#isFinal(result, isAfterRunEnd) ? undefined : result.chat
      },
    )
    return 'messages' in result ? this.#buildObservation(result) : result
  }

  /**
   * Localix stores a run's messages before `onSessionEnd`. So a read that began after that hook, with no
   * hook during it, is final if it shows only the submission's turn, closed by a verdict.
   */
  #isFinal({ messages, submissionResult }: IdleSnapshot, isAfterRunEnd: boolean): boolean {
    const { task } = this
    const [turn, laterTurn] = groupTurns(messages)
    if (!turn || laterTurn || !isAfterRunEnd) return !turn
    return (
      task.kind === 'submit' &&
      isSubmissionTurn(task, turn) &&
      submissionResult?.kind === 'turn' &&
      !!parseVerdict(submissionResult.finalText, task.code)
    )
  }

  async #buildObservation({ chat, messages, submissionResult }: IdleSnapshot): Promise<TaskResult> {
    const { task } = this
    const homeMessageIds = await fetchHomeUserMessageIds(this.runtime, this.runner)
    const submission = task.kind === 'submit' ? task : undefined
    if (submission) clearRunFinished(this.runtime, chat.id, getReplyIds(submission, messages, chat))
    const isSubagentStopped = task.kind === 'wait' && this.subagentTracker.isKnownSubagentStopped
    const observation: IdleObservation = {
      ...getExternalActivity(chat, messages, submission, this.runner.state.run?.acknowledged),
      ...(homeMessageIds && { hasUserMessage: true, idsSinceUserMessage: homeMessageIds }),
      ...((isSubagentStopped || this.workTracker.isReportMissing(messages)) && {
        interruptReason: { kind: 'subagent-stopped' },
        isInterruptAutomatic: false,
      }),
      chatContext: createChatContext(chat),
      submissionResult,
    }
    return { type: 'idle-observed', task: task.id, observation }
  }

  async #pollOnce(): Promise<PollResult> {
    const { task } = this
    if (task.kind === 'wait') return this.#pollChat(task)
    if (task.response.kind === 'none') return { kind: 'answer' }
    if (task.promptId) this.idleDetector.recordPrompt(task.promptId)
    return (
      (task.forkChatId && !this.#forkResult && (await this.#pollFork(task.forkChatId))) ||
      this.#pollChat(task)
    )
  }

  async #pollFork(forkChatId: string): Promise<PollResult | undefined> {
    const { runtime } = this
    const submissionResult = await fetchForkResult(runtime.client, forkChatId)
    if (typeof submissionResult === 'object') {
      this.#forkResult = submissionResult
      return undefined
    }
    const now = getMonotonicTime(runtime)
    const isLost =
      submissionResult === 'unstarted' &&
      now - (this.#unstartedSinceMs ??= now) > FORK_START_TIMEOUT_MS
    return isLost
      ? { type: 'task-failed', task: this.task.id, cause: { kind: 'never-started' } }
      : { kind: 'fork' }
  }

  async #pollChat(task: ObservedTask): Promise<PollResult> {
    const { runtime } = this
    const { startedPromptIds } = this.idleDetector
    const {
      chat,
      messages: stored,
      messageLimit,
    } = await fetchSnapshot(runtime.client, task.chatId, task.cursor, this.#messageLimit)
    this.#messageLimit = messageLimit
    if (!stored || isQueueStuck(chat))
      return {
        type: 'task-failed',
        task: task.id,
        cause: { kind: stored ? 'queue-stuck' : 'rewound' },
      }
    const messages = await this.subagentTracker.attachTotals(chat, stored, this.isDetached)
    const now = getMonotonicTime(runtime)
    this.idleDetector.recordRead(chat, messages, now)
    const busyReason = this.idleDetector.getBusyReason(
      chat,
      groupTurns(messages).at(-1),
      startedPromptIds,
      now,
    )
    if (task.kind === 'wait')
      return this.#trackAwaitedWork(task, chat, now) ?? busyReason ?? { chat, messages }
    return this.#evaluateSnapshot(
      task,
      {
        chat,
        messages,
        submissionResult:
          this.#forkResult ?? getSubmissionResult(task, chat, messages, startedPromptIds),
      },
      busyReason,
    )
  }

  /** Tracks the awaited turn's pending reports. A `then` run also waits for its monitors. */
  #trackAwaitedWork(
    { cursor }: ObservedTask,
    chat: Chat,
    now: number,
  ): PendingActivity | undefined {
    const { run } = this.runner.state
    if (cursor !== undefined && !this.idleDetector.isModelStopPending(now))
      this.workTracker.trackWork(chat)
    const until =
      isRunning(run) &&
      run.acknowledged.isFollowUp &&
      this.workTracker.getMonitorDeadline(chat, now)
    return until ? { kind: 'monitor', until } : undefined
  }

  async #evaluateSnapshot(
    submission: Submission,
    snapshot: Required<IdleSnapshot>,
    busyReason: BusyReason | undefined,
  ): Promise<PollResult> {
    if (isForked(snapshot.submissionResult)) return resolveFork(this.runtime.client, submission)
    const work =
      snapshot.submissionResult.kind === 'turn' &&
      detectWorkUpdate(submission, snapshot, this.idleDetector, getMonotonicTime(this.runtime))
    if (work) return { type: 'work-updated', task: submission.id, work }
    if (snapshot.submissionResult.kind === 'missing')
      return this.#evaluateMissing(submission, snapshot, busyReason)
    return busyReason && !this.#isResultFinal(submission, snapshot, busyReason)
      ? busyReason
      : (this.#getPendingJob(submission, snapshot) ?? snapshot)
  }

  async #evaluateMissing(
    submission: Submission,
    snapshot: IdleSnapshot,
    busyReason: BusyReason | undefined,
  ): Promise<PollResult> {
    return (
      (await dequeueSubmission(this.runtime.client, submission, snapshot.chat)) ??
      busyReason ??
      this.#getGracePeriod(submission) ??
      snapshot
    )
  }

  #getPendingJob(
    submission: Submission,
    snapshot: Required<IdleSnapshot>,
  ): PendingActivity | undefined {
    const now = getMonotonicTime(this.runtime)
    const until = this.isDetached && getJobDeadline(submission, snapshot, now)
    return until ? { kind: 'job', until } : undefined
  }

  /** True if the submission's result is final although the chat is not idle. */
  #isResultFinal(
    submission: Submission,
    { chat, messages, submissionResult }: Required<IdleSnapshot>,
    { kind }: BusyReason,
  ): boolean {
    const isInterrupted =
      submissionResult.kind === 'turn' &&
      submissionResult.interruptReason &&
      submissionResult.interruptReason.kind !== 'provider-down'
    if (isInterrupted && (kind === 'background' || kind === 'report')) return true
    if (!this.isDetached) return false
    // No step follows a detached task, and the next run may keep the chat busy for hours.
    return (
      submissionResult.kind !== 'turn' ||
      (hasLaterTurn(submission, messages, chat) &&
        !this.idleDetector.canReceiveReport(chat, getMonotonicTime(this.runtime)))
    )
  }

  #getGracePeriod({ response }: Submission): PendingActivity | undefined {
    const now = getMonotonicTime(this.runtime)
    const until = (this.#missingSinceMs ??= now) + MISSING_GRACE_MS
    return response.kind !== 'message' && now < until ? { kind: 'answer', until } : undefined
  }
}
