// Schedules polls until a submission ends or the chat is idle. Hooks only make a poll earlier.
import { LONG_WAIT_MS } from '../../../engine/model/limits'
import { getPendingPause } from '../../../engine/model/run'
import { isCommandLine, type Submission } from '../../../engine/model/task'
import type { ObservedTask, RunnerPort } from '../../../host'
import { startsModelTurn } from '../../../language/syntax/builtin-commands'
import type { WaitReason } from '../../../messages/run/reasons'
import { createErrorLogger, getMonotonicTime } from '../../../runner/runtime'
import { classifyCallError } from '../../../runner/task-executor'
import { RETRY_DELAYS_MS } from '../../../runner/timing'
import { isTransientError } from '../../../shared/errors'
import type { ToolEvent } from '../api/sdk'
import { getPollingState, type LocalixRuntime, type Poller } from '../runtime'
import { ChatObserver, type PendingActivity } from './chat-observer'
import { FAST_POLL_DELAYS_MS, getHookGraceMs, SLOW_POLL_MS } from './poll-delays'

/** A submission that is older than its poller by more than this was reattached by a resume. */
const MAX_NEW_SUBMISSION_AGE_MS = 25

export class ChatPoller implements Poller {
  wait?: WaitReason
  readonly #runtime: LocalixRuntime
  readonly #runner: RunnerPort
  readonly #observer: ChatObserver
  /** False for a submission that a resume reattached. */
  readonly #isNew: boolean
  #phase = ''
  #state: 'idle' | 'polling' | 'poll-again' | 'closed' = 'idle'
  #cancelTimer?: () => void
  #fastPollDelays: number[] = []
  #failureCount = 0
  #stall?: { wait: WaitReason; startMs: number } | 'notified'

  constructor(runtime: LocalixRuntime, runner: RunnerPort, task: ObservedTask) {
    getPollingState(runtime, runner).pollers.add(this)
    this.#runtime = runtime
    this.#runner = runner
    this.#observer = new ChatObserver(runtime, runner, task)
    this.#isNew =
      task.kind === 'submit' &&
      (task.response.kind === 'none' || this.#getTime() - task.startMs <= MAX_NEW_SUBMISSION_AGE_MS)
  }

  get task(): ObservedTask {
    return this.#observer.task
  }

  /** Stores the latest `task`, and reschedules the poll if its phase changed. */
  update(task: ObservedTask): void {
    this.#observer.task = task
    const phase = task.kind === 'wait' ? task.kind : this.#getPhaseKey(task)
    if (phase === this.#phase) return
    this.#phase = phase
    this.#schedulePoll(task.kind === 'wait' ? 0 : this.#getInitialDelay(task))
  }

  get awaitsFirstHook(): boolean {
    return this.#isNew && this.#observer.hookCount === 0
  }

  recordPrompt(id: string): void {
    this.#observer.hookCount++
    this.#observer.idleDetector.recordPrompt(id)
    if (this.wait === 'provider') this.#schedulePoll(0)
  }

  /** Polls immediately, then at `FAST_POLL_DELAYS_MS` until the chat is idle. */
  recordRunEnd(): void {
    this.#observer.hookCount++
    this.#observer.hasRunEnded = true
    this.#fastPollDelays = [...FAST_POLL_DELAYS_MS]
    this.#schedulePoll(0)
  }

  recordOtherRunEnd(chatId: string): void {
    this.#observer.subagentTracker.recordRunEnd(chatId)
    if (this.wait === 'background') this.#schedulePoll(0)
  }

  recordModelStop(call: ToolEvent): void {
    this.#observer.workTracker.recordModelStop(call)
    this.#observer.idleDetector.recordModelStop(this.#getTime())
  }

  close(): void {
    getPollingState(this.#runtime, this.#runner).pollers.delete(this)
    this.#state = 'closed'
    this.#cancelTimer?.()
  }

  #getTime(): number {
    return getMonotonicTime(this.#runtime)
  }

  #getPhaseKey({ response, promptId, isCancelled, delay }: Submission): string {
    const { run } = this.#runner.state
    const pendingPauseKind = delay && run && getPendingPause(run)?.kind
    return [
      response.kind,
      promptId,
      isCancelled,
      delay?.untilMs,
      pendingPauseKind,
      this.#observer.isDetached,
    ].join()
  }

  /** Once a turn has started, polling is slow until its end hook fires. */
  #getInitialDelay(submission: Submission): number {
    this.wait = submission.response.kind === 'none' ? 'answer' : 'run'
    if (submission.response.kind === 'none') return SLOW_POLL_MS
    if (this.#isPossiblyFinished(submission)) return 0
    if (submission.promptId || !isCommandLine(submission)) return SLOW_POLL_MS
    const { lastPollMs } = getPollingState(this.#runtime, this.#runner)
    return startsModelTurn(submission.line) ? getHookGraceMs(lastPollMs) : 0
  }

  #isPossiblyFinished({ response, isCancelled, delay }: Submission): boolean {
    const isUnusual =
      response.kind !== 'message' || isCancelled || delay || this.#observer.isDetached
    return Boolean(isUnusual) || this.#fastPollDelays.length > 0 || !this.#isNew
  }

  #schedulePoll(delayMs: number): void {
    const runtime = this.#runtime
    if (this.#state === 'polling' && delayMs === 0) this.#state = 'poll-again'
    if (this.#state !== 'idle') return
    this.#cancelTimer?.()
    if (delayMs > 0)
      this.#cancelTimer = runtime.platform.setTimer(delayMs, () => this.#schedulePoll(0))
    // Holds a reference: an unloaded runner would overwrite a newer runner's saved state.
    else this.#runner.withReference(() => this.#runPollCycle()).catch(createErrorLogger(runtime))
  }

  async #runPollCycle(): Promise<void> {
    this.#state = 'polling'
    const delayMs = await this.#pollAndDeliver().catch((error: unknown) =>
      this.#handlePollError(error),
    )
    const state = this.#state as 'polling' | 'poll-again' | 'closed'
    if (state === 'closed') return
    this.#state = 'idle'
    this.#notifyIfStalled()
    this.#schedulePoll(state === 'poll-again' ? 0 : delayMs)
  }

  /** Returns the delay until the next poll, in milliseconds. */
  async #pollAndDeliver(): Promise<number> {
    const startMs = this.#getTime()
    const result = await this.#observer.poll()
    getPollingState(this.#runtime, this.#runner).lastPollMs = this.#getTime() - startMs
    this.#failureCount = 0
    if ('kind' in result) return this.#getPollDelay(result)
    await this.#runner.deliverResult(result)
    const { task } = this
    if (task.kind !== 'submit' || !task.delay) return 0
    const { kind, untilMs } = task.delay
    this.wait = kind
    return kind === 'job'
      ? this.#getPollDelay({ kind, until: untilMs })
      : Math.max(1, untilMs - this.#getTime())
  }

  #getPollDelay({ kind, until = Infinity }: PendingActivity): number {
    this.wait = kind
    return Math.max(
      1,
      Math.min(this.#fastPollDelays.shift() ?? SLOW_POLL_MS, until - this.#getTime()),
    )
  }

  async #handlePollError(error: unknown): Promise<number> {
    const delayMs = isTransientError(error) ? RETRY_DELAYS_MS[this.#failureCount++] : undefined
    this.wait = 'host'
    if (delayMs !== undefined) return delayMs
    const cause = classifyCallError(error, this.#observer.chatId)
    await this.#runner.deliverResult({ type: 'task-failed', task: this.task.id, cause })
    return SLOW_POLL_MS
  }

  /** Times each kind of wait separately. `provider` and `job` waits have their own timeouts. */
  #notifyIfStalled(): void {
    const wait = this.wait ?? 'run'
    if (wait === 'host' || this.#observer.isDetached) return
    if (this.#stall === 'notified') return this.#runner.clearStall(wait)
    const stall = (this.#stall =
      this.#stall?.wait === wait ? this.#stall : { wait, startMs: this.#getTime() })
    if (['provider', 'job'].includes(wait) || this.#getTime() - stall.startMs < LONG_WAIT_MS) return
    this.#stall = 'notified'
    this.#runner.reportStall(wait)
  }
}
