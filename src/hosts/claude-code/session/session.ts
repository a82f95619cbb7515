// The state of one Claude Code session, which is one chat to the runner.
import { isOpen, isRunning } from '../../../engine/model/run'
import type { State } from '../../../engine/model/state'
import type { ChatContext, Submission } from '../../../engine/model/task'
import { findSubmission, getActiveTask } from '../../../engine/model/task-table'
import { formatPosition, getCurrentStepLabel } from '../../../messages/run/position'
import { formatError } from '../../../messages/user/errors'
import type { Runner, RunnerRegistry } from '../../../runner/runtime'
import { buildSubmissionNote, startSubmissionPrompt } from '../../../service/prompts'
import type { FileSystem } from '../../../store/file-system'
import type { Bash } from '../api/bash'
import type { Api } from '../api/types'
import { messages } from '../messages'
import { Dispatcher } from './dispatcher'
import { HeadlessOutput, logText } from './output'
import { RouteState } from './route'
import { listOwnPendingReports, type SubmissionRecord } from './submission-record'
import { Submissions } from './submissions'
import type { ObservedSession, SessionObserver } from './task-observer'
import { TurnLog } from './turn-log'

/** Well below the 10 s that Claude Code gives the hook that waits. */
const SETTLE_TIMEOUT_MS = 7_000
const SETTLE_POLL_INTERVAL_MS = 2

export interface SessionOptions {
  api: Api
  bash: Bash
  files: FileSystem
  registry: RunnerRegistry
  isTerminal: boolean
  chatId: string
  /** Holds the chat's state and history. */
  directory: string
}

export class Session implements ObservedSession {
  readonly log = new TurnLog()
  readonly observers = new Set<SessionObserver>()
  readonly dispatcher: Dispatcher
  readonly submissions: Submissions
  readonly routes: RouteState
  /** Absent in the terminal, which has a log and a status line. */
  readonly output?: HeadlessOutput
  projectId = ''
  permissionMode = 'default'
  /** True from the user's Stop until their next input. */
  isStopped = false
  /** The unfinished commands that Chain runs for its own purposes. */
  readonly #utilityCommands = new Map<string, () => void>()
  /** The session's total cost when it was last read. */
  #costUsd = 0
  #runId?: string
  #isRouteResetDue = false
  #settling?: Promise<void>
  #wakeSettle?: () => void

  constructor(readonly options: SessionOptions) {
    const { bash, files, directory, isTerminal } = options
    this.dispatcher = new Dispatcher(options.api)
    this.output = isTerminal ? undefined : new HeadlessOutput(this.dispatcher, bash)
    this.routes = new RouteState(files, directory, () => this.runUtility('compact', ''))
    this.submissions = new Submissions(this.dispatcher, {
      onChanged: () => this.evaluateObservers(),
      onStartedOutsideHook: () => void this.startCommand(),
      onRefused: ({ id }) => void this.runner?.dispatch({ type: 'submission-cancelled', task: id }),
    })
  }

  /** Undefined unless a run, a command or a request is in progress. */
  get runner(): Runner | undefined {
    return this.options.registry.runners.get(this.options.chatId)
  }

  findRecord(submissionId: string): SubmissionRecord | undefined {
    return this.submissions.findRecord(submissionId)
  }

  getChatContext(): ChatContext {
    const { log, projectId, permissionMode, routes, options } = this
    const setup = { projectId, permissionMode, route: routes.route }
    return { chatId: options.chatId, cursor: log.cursor, work: log.work, setup }
  }

  isInTurnOf({ id }: Submission): boolean {
    return this.log.runningTurn?.submissionId === id || this.findRecord(id)?.phase === 'forked'
  }

  /** Returns the cost since the previous call, that of sub-agents included. */
  async takeCost(): Promise<number> {
    const previousUsd = this.#costUsd
    this.#costUsd = (await this.options.api.session.usage()).cost?.usd ?? 0
    return Math.max(0, this.#costUsd - previousUsd)
  }

  evaluateObservers(): void {
    for (const observer of this.observers) observer.evaluate()
    this.#wakeSettle?.()
  }

  showMessage(text: string): void {
    if (!this.output) return logText(this.options.api, text)
    this.output.addMessage(text)
    void this.waitUntilSettled()
  }

  /** Runs a command that is not a submission. */
  async runUtility(command: string, args: string): Promise<void> {
    const ended = new Promise<void>((resolve) => this.#utilityCommands.set(command, resolve))
    const answer = this.dispatcher.enqueueCall((api) => api.command.run({ command, args }))
    this.#wakeSettle?.()
    await Promise.race([ended, answer]).finally(() => this.#utilityCommands.delete(command))
  }

  /** If `command` is a running utility, returns the function that reports its end. */
  findUtility(command: string): (() => void) | undefined {
    return this.#utilityCommands.get(command)
  }

  /** Starts the oldest queued line, unless a stop or a user's message has cancelled it. */
  startCommand(): SubmissionRecord | undefined {
    const { runner } = this
    const record = this.submissions.startCommand()
    if (!record) return undefined
    const pending = runner && findSubmission(runner.state, record.submission.id)
    const started = pending && startSubmissionPrompt(runner, pending, pending.id)
    if (runner && started && started !== 'cancelled')
      record.note = buildSubmissionNote(runner.state, started)
    else record.phase = 'cancelled'
    return record
  }

  /** Queues what comes next. A hook waits for this, since `-p` exits once its queue is empty. */
  async dispatchNext(api: Api): Promise<void> {
    await this.waitUntilSettled()
    await this.dispatcher.flushCalls(api)
  }

  /** Ends the turn or the fork of `submission`, and the background work that it waits for. */
  async abortWork(submission: Submission): Promise<void> {
    const { log, options } = this
    const turn = log.runningTurn
    const record = this.findRecord(submission.id)
    if (!record) return
    const forkIds = record.phase === 'forked' && record.forkAgentId ? [record.forkAgentId] : []
    const taskIds = [...forkIds, ...listOwnPendingReports(log, record)]
    await Promise.all([
      turn?.submissionId === submission.id && options.api.turn.abort({ turnId: turn.turnId }),
      ...taskIds.map((id) => options.api.tool.call({ tool: 'TaskStop', task_id: id })),
    ])
  }

  handleStateChange(state: State, previousState: State): void {
    this.submissions.pruneRecords(state)
    this.#updateRoute(state, previousState)
    this.#updateProgress(state, previousState)
    this.#wakeSettle?.()
    void this.waitUntilSettled()
  }

  /** Resolves once the runner waits for Claude Code, a shell or a timer, or has nothing left to do. */
  waitUntilSettled(): Promise<void> {
    return (this.#settling ??= this.#settle())
  }

  async #settle(): Promise<void> {
    const deadlineMs = performance.now() + SETTLE_TIMEOUT_MS
    await Promise.resolve()
    while (!this.#isSettled() && performance.now() < deadlineMs) {
      if (!this.runner) this.#restoreContext()
      await new Promise<void>((resolve) => {
        this.#wakeSettle = resolve
        setTimeout(resolve, SETTLE_POLL_INTERVAL_MS)
      })
    }
    this.#settling = undefined
    this.output?.update(this.#isWaitingWithoutTurn())
  }

  #isWaitingWithoutTurn(): boolean {
    const task = this.runner && getActiveTask(this.runner.state)
    return task?.kind === 'shell' || (task?.kind === 'submit' && task.delay?.kind === 'provider')
  }

  #isSettled(): boolean {
    const { runner, log } = this
    if (this.#utilityCommands.size > 0 || log.runningTurn) return true
    if (!runner) return this.routes.isContextLoaded
    const task = getActiveTask(runner.state)
    if (task?.kind === 'submit') return this.#isSubmissionSettled(task)
    if (task?.kind === 'wait') return runner.wait !== undefined
    // An idle runner is unloaded once its notifications are sent.
    return task ? task.kind === 'shell' : runner.state.detachedTasks.length > 0
  }

  #isSubmissionSettled({ id, delay }: Submission): boolean {
    const record = this.findRecord(id)
    return delay !== undefined || (record !== undefined && !record.result)
  }

  /** A run that ends or pauses leaves the user in the conversation that it has returned to. */
  #restoreContext(): void {
    if (this.routes.isLoading) return
    this.routes.loadContext().catch((error: unknown) => {
      this.routes.resetRoute(this.routes.route)
      this.showMessage(formatError(error))
    })
  }

  /** `/model` and `/effort` last until their run ends. A run from the disk brings its own route. */
  #updateRoute({ run, cleanupTaskIds }: State, { run: previousRun }: State): void {
    if (isOpen(previousRun) && previousRun.id !== this.#runId)
      this.routes.resetRoute(previousRun.chatContext.setup?.route)
    this.#runId = run?.id
    this.#isRouteResetDue ||= !isOpen(run) || run.id !== previousRun?.id
    if (!this.#isRouteResetDue || cleanupTaskIds.length > 0) return
    this.#isRouteResetDue = false
    this.routes.setRoute({ contextId: this.routes.route.contextId })
  }

  #updateProgress({ run }: State, { run: previousRun }: State): void {
    const getAttemptCode = (candidate: State['run']): string | undefined =>
      isRunning(candidate) ? (candidate.attempt?.code ?? '') : undefined
    const code = getAttemptCode(run)
    if (code === '' || code === getAttemptCode(previousRun)) return
    const heading =
      run && code && messages.formatHeading(formatPosition(run), getCurrentStepLabel(run) ?? '')
    if (this.output) this.output.heading = heading
    this.options.api.ui.status(heading?.replaceAll('`', ''))
  }
}
