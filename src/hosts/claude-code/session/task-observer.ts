// Delivers `idle-observed` for one task, once no turn runs and the task's submission has a result.
import type { IdleObservation, SubmissionResult } from '../../../engine/model/events'
import { LONG_WAIT_MS } from '../../../engine/model/limits'
import { getPendingPause, isRunning } from '../../../engine/model/run'
import type { ChatContext } from '../../../engine/model/task'
import type { Clock, ObservedTask, RunnerPort, TaskObserver } from '../../../host'
import type { WaitReason } from '../../../messages/run/reasons'
import { getSubmissionResult, type SubmissionRecord, sumCosts } from './submission-record'
import type { TurnLog } from './turn-log'

/** What an observer reads of its session. */
export interface ObservedSession {
  readonly log: TurnLog
  readonly observers: Set<SessionObserver>
  getChatContext(): ChatContext
  findRecord(submissionId: string): SubmissionRecord | undefined
}

const PHASE_WAITS = {
  queued: 'queue',
  executing: 'answer',
  prompted: 'start',
  forked: 'fork',
  started: 'report',
  cancelled: undefined,
} as const

export class SessionObserver implements TaskObserver {
  /** Identifies the facts of the last observation. A delayed task is observed again if they change. */
  #deliveredKey?: string
  #cancelDelayTimer?: () => void
  readonly #cancelStallTimer: () => void

  constructor(
    private readonly session: ObservedSession,
    private readonly clock: Clock,
    private readonly runner: RunnerPort,
    private task: ObservedTask,
  ) {
    session.observers.add(this)
    this.#cancelStallTimer = clock.setTimer(LONG_WAIT_MS, () => {
      const { wait } = this
      if (wait && wait !== 'run' && wait !== 'provider') runner.reportStall(wait)
    })
  }

  get wait(): WaitReason | undefined {
    const { task, session } = this
    if (session.log.runningTurn) return 'run'
    if (task.kind === 'wait') return this.#awaitsReports() ? 'background' : undefined
    const phase = session.findRecord(task.id)?.phase
    return task.delay?.kind ?? (phase && PHASE_WAITS[phase])
  }

  update(task: ObservedTask): void {
    this.task = task
    this.#cancelDelayTimer?.()
    if (task.kind === 'submit' && task.delay) {
      // The engine rounds its clock, so the timer has a margin.
      const delayMs = Math.max(0, task.delay.untilEpochMs - this.clock.now()) + 2
      this.#cancelDelayTimer = this.clock.setTimer(delayMs, () => {
        this.#deliveredKey = undefined
        this.evaluate()
      })
    }
    void Promise.resolve().then(() => this.evaluate())
  }

  close(): void {
    this.session.observers.delete(this)
    this.#cancelDelayTimer?.()
    this.#cancelStallTimer()
  }

  /** Call this after every change of the session. */
  evaluate(): void {
    const { task, session, runner } = this
    if (!session.observers.has(this) || session.log.runningTurn || this.#awaitsReports()) return
    const submissionResult = this.#getResult()
    if (task.kind === 'submit' && !submissionResult) return
    const { run } = runner.state
    const key = `${session.log.cursor} ${isRunning(run) && getPendingPause(run)?.kind}`
    if (key === this.#deliveredKey) return
    this.#deliveredKey = key
    const observation = this.#buildObservation(submissionResult)
    runner.dispatch({ type: 'idle-observed', task: task.id, observation })
  }

  /** `/chain then` with no open run also follows the background work of the user's turn. */
  #awaitsReports(): boolean {
    const isFollowUp = this.task.kind === 'wait' && this.runner.state.run?.acknowledged.isFollowUp
    return isFollowUp === true && this.session.log.listPendingReportIds([]).length > 0
  }

  #getResult(): SubmissionResult | undefined {
    const { task, session, runner } = this
    if (task.kind === 'wait') return undefined
    const record = session.findRecord(task.id)
    if (record) return getSubmissionResult(session.log, record)
    // With no record, an earlier process submitted it.
    return runner.isSubmitting(task.id) ? undefined : { kind: 'missing' }
  }

  #buildObservation(submissionResult: SubmissionResult | undefined): IdleObservation {
    const { task, session, runner } = this
    const { log } = session
    const otherTurns = log
      .listTurnsSince(task.cursor)
      .filter(({ submissionId }) => submissionId !== task.id)
    const interruptedTurn = otherTurns.findLast(
      ({ interruptReason, source }) => interruptReason && source !== 'chain',
    )
    const interruptReason = interruptedTurn?.interruptReason
    return {
      chatContext: session.getChatContext(),
      submissionResult,
      // The prompt hook has already requested the pause.
      hasUserMessage: false,
      hasUserTurn: otherTurns.some(({ source }) => source === 'user'),
      idsSinceUserMessage: runner.state.commands.flatMap(({ cursor }) =>
        log.parseCursor(cursor) >= log.userMessageIndex ? [cursor ?? ''] : [],
      ),
      interruptReason,
      isInterruptAutomatic:
        interruptedTurn?.source === 'automatic' && interruptReason?.kind !== 'turn-stopped',
      otherCostUsd: sumCosts(otherTurns),
    }
  }
}
