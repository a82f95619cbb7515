// A chat's runner. `dispatch` applies an event at once, and queues the save and the effects.
import { customAlphabet } from 'nanoid'
import type { Effect, EngineEvent, RunNotification, TaskResult } from '../engine/model/events'
import type { InterruptReason } from '../engine/model/outcome'
import { getPendingPause, isOpen, isRunning } from '../engine/model/run'
import type { State } from '../engine/model/state'
import { startsAttempt, type Task } from '../engine/model/task'
import { isBusy } from '../engine/model/task-table'
import { transition } from '../engine/transition'
import type { WaitReason } from '../messages/run/reasons'
import { notices } from '../messages/user/notices'
import { SerialQueue } from '../shared/serial-queue'
import { defaultIfMissing } from '../store/file-system'
import type { History } from '../store/history'
import type { StateFile } from '../store/state-file'
import { updateBoardIndex, updateGuestIndex } from './chat-indexes'
import { DeadlineTimer } from './deadline-timer'
import { clearAlert, listObsoleteAlertKeys, raiseAlert, sendNotification } from './notifications'
import { ObserverSet } from './observer-set'
import {
  createErrorLogger,
  getApprovalStore,
  getMonotonicTime,
  type Runner,
  type Runtime,
} from './runtime'
import { StateSaver } from './state-saver'
import { TaskExecutor } from './task-executor'

/** A model must copy part of this id, so it has no lookalike or Markdown characters. */
const generateRandomId = customAlphabet('23456789abcdefghjkmnpqrstuvwxyz', 24)

interface RunnerOptions {
  chatId: string
  file: StateFile
  history: History
  dispatchToChat: Runner['dispatchToChat']
}

/** The effects of one transition, with the state that it returned. */
interface EffectBatch {
  state: State
  effects: readonly Effect[]
  obsoleteAlertKeys: readonly string[]
}

export class ChatRunner implements Runner {
  readonly chatId: string
  readonly history: History
  readonly dispatchToChat: Runner['dispatchToChat']
  runningShell: Runner['runningShell']
  readonly #file: StateFile
  readonly #saver: StateSaver
  readonly #tasks = new TaskExecutor(this)
  readonly #observers = new ObserverSet(this)
  readonly #timer = new DeadlineTimer(this)
  readonly #effectQueue: EffectBatch[] = []
  readonly #notificationQueue = new SerialQueue()
  #state: State
  #guestChatIds: string[] = []
  #referenceCount = 0
  /** Set while `#effectQueue` is being processed. */
  #flushing?: Promise<void>
  /** True if a caller waits for `#flushing`, so that no checkpoint is delayed. */
  #isFlushRequested = false
  /** Set while a pause's notice waits for the disk. No step starts meanwhile, or the notice would be false. */
  #pauseNotice?: Promise<void>
  readonly #resultBarriers = new Set<Promise<void>>()

  constructor(
    public runtime: Runtime,
    { chatId, file, history, dispatchToChat }: RunnerOptions,
    state: State,
  ) {
    this.chatId = chatId
    this.history = history
    this.dispatchToChat = dispatchToChat
    this.#file = file
    this.#saver = new StateSaver({
      chatId,
      file,
      history,
      getClock: () => this.runtime.host.clock,
      requestSave: () => this.enqueueEffects([]),
    })
    this.#state = state
  }

  get state(): State {
    return this.#state
  }

  get wait(): WaitReason | undefined {
    return this.#observers.wait
  }

  get hasSaveFailed(): boolean {
    return this.#saver.cancelRetry !== undefined
  }

  isSubmitting(taskId: string): boolean {
    return this.#tasks.isExecuting(taskId)
  }

  reportStall(wait: WaitReason): void {
    this.#observers.reportStall(wait)
  }

  clearStall(currentWait?: WaitReason): void {
    this.#observers.clearStall(currentWait)
  }

  /** No effect runs inside this call, so it is never re-entered. Returns the queued effects. */
  dispatch(event: EngineEvent): Effect[] {
    const { runtime } = this
    if (runtime.registry.isRetired) return []
    const previousState = this.#state
    const [state, effects] = transition(previousState, event, {
      wallClockMs: runtime.host.clock.now(),
      monotonicMs: getMonotonicTime(runtime),
      random: generateRandomId(),
    })
    this.#state = state
    this.enqueueEffects(effects, listObsoleteAlertKeys(previousState, state))
    if (previousState.activeTaskId !== state.activeTaskId) this.clearStall()
    this.#holdKeepAwake(isRunning(state.run) && state.run.options.unattended === true)
    runtime.host.onStateChanged?.(this, previousState)
    return effects
  }

  /** Queues a save of the current state, followed by `effects`. */
  enqueueEffects(effects: readonly Effect[], obsoleteAlertKeys: readonly string[] = []): void {
    for (const effect of effects) {
      this.#saver.endDelay()
      if (effect.kind === 'record') this.#recordEntry(effect)
      else if (effect.kind === 'close') this.history.addSummary(effect.summary)
      else if (effect.kind === 'execute') this.#tasks.registerTask(effect.task.id)
      // A kill does not wait for the disk.
      else if (effect.kind === 'kill') this.#tasks.kill(effect.task)
      else if (effect.kind === 'set-timer') this.#timer.setTimer(effect.delayMs)
      else if (effect.kind === 'cancel-timer') this.#timer.cancelTimer()
    }
    this.#effectQueue.push({ state: this.#state, effects, obsoleteAlertKeys })
    this.#flushing ??= Promise.resolve().then(() => this.#processQueue())
    this.#guestChatIds = updateGuestIndex(this, this.#guestChatIds)
    updateBoardIndex(this.runtime, this.chatId, this.#state.run)
    this.#observers.syncObservers()
  }

  async flush(): Promise<void> {
    this.#isFlushRequested = this.#flushing !== undefined
    this.#saver.endDelay()
    await this.#flushing
  }

  async deliverResult(result: TaskResult): Promise<void> {
    for (const barrier of this.#resultBarriers) await barrier
    this.dispatch(result)
  }

  deferResults(until: Promise<void>): void {
    const barrier = until.finally(() => this.#resultBarriers.delete(barrier))
    this.#resultBarriers.add(barrier)
  }

  retain(): this {
    this.#referenceCount++
    return this
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.flush()
    this.#releaseReference()
  }

  async withReference<T>(callback: () => T | Promise<T>): Promise<T> {
    this.retain()
    try {
      return await callback()
    } finally {
      await this.#flushing
      this.#releaseReference()
    }
  }

  retire(): void {
    this.#saver.cancelRetry?.()
    this.#timer.cancelTimer()
    this.#holdKeepAwake(false)
    this.#observers.closeObservers()
    if (this.#state.activeTaskId) this.#tasks.kill(this.#state.activeTaskId)
  }

  #releaseReference(): void {
    this.#referenceCount--
    this.#evictIfIdle()
  }

  #recordEntry({ runNumber, entry }: Effect & { kind: 'record' }): void {
    const { run } = this.#state
    this.history.addEntry(runNumber, entry)
    if (isOpen(run) && run.number === runNumber) this.history.addOpenRun(run)
  }

  #holdKeepAwake(isHolding: boolean): void {
    const { host, registry } = this.runtime
    registry.keepAwakeLock.setHolder(host, this.chatId, isHolding)
  }

  /** Events that arrive during a save share the next one. No step starts before it is saved. */
  async #processQueue(): Promise<void> {
    while (this.#effectQueue.length > 0 && !this.runtime.registry.isRetired) {
      const batches = this.#effectQueue.splice(0)
      const saveFailure = await this.#saver.saveState(
        this.#state,
        batches.flatMap(({ effects }) => effects),
      )
      for (const { state, effects, obsoleteAlertKeys } of batches) {
        for (const key of obsoleteAlertKeys)
          void this.#enqueueNotification(() => clearAlert(this.runtime, this.chatId, key))
        for (const effect of effects)
          await this.#executeEffect(effect, state, saveFailure)?.catch(
            createErrorLogger(this.runtime),
          )
      }
      const hasEffects = this.#effectQueue.some(({ effects }) => effects.length > 0)
      await this.#saver.scheduleCheckpoint(hasEffects || this.#isFlushRequested)
    }
    this.#flushing = undefined
    this.#isFlushRequested = false
    this.#evictIfIdle()
  }

  /** Returns a promise for an effect that writes files, which must not overlap with a save. */
  #executeEffect(
    effect: Effect,
    state: State,
    saveFailure?: InterruptReason,
  ): Promise<void> | undefined {
    const { runtime, chatId } = this
    if (effect.kind === 'approve') return this.#storeApprovals(state, effect.keys)
    if (effect.kind === 'prune') return this.#pruneFiles(effect.runNumber)
    if (effect.kind === 'execute') this.#startTask(effect.task, state, saveFailure)
    else if (effect.kind === 'abort') this.#tasks.abortTurn(effect.submission)
    else if (effect.kind === 'notify') this.#notify(effect.notification)
    else if (effect.kind === 'close' && saveFailure?.kind === 'not-saved')
      raiseAlert(runtime, chatId, notices.formatSaveFailed(this.#file.path, saveFailure.text ?? ''))
    return undefined
  }

  #notify(notification: RunNotification): void {
    const sending = this.#enqueueNotification(() => sendNotification(this, notification))
    if (notification.kind !== 'paused') return
    const pauseNotice = sending.finally(() => {
      if (this.#pauseNotice === pauseNotice) this.#pauseNotice = undefined
    })
    this.#pauseNotice = pauseNotice
  }

  #enqueueNotification(notify: () => void | Promise<void>): Promise<void> {
    return this.withReference(() => this.#notificationQueue.enqueue(notify)).catch(
      createErrorLogger(this.runtime),
    )
  }

  #startTask(task: Task, state: State, saveFailure?: InterruptReason): void {
    if (this.#pauseNotice && startsAttempt(task))
      return void this.#pauseNotice.then(() => this.#startTask(task, state, saveFailure))
    const { run, activeTaskId } = this.#state
    const cause = saveFailure ?? (run && startsAttempt(task) ? getPendingPause(run) : undefined)
    if (cause && task.id === activeTaskId) {
      this.#tasks.unregisterTask(task.id)
      this.dispatch({ type: 'start-withheld', task: task.id, cause })
    } else
      this.withReference(() => this.#tasks.executeTask(task, state)).catch(
        createErrorLogger(this.runtime),
      )
  }

  /** If an approval cannot be stored, the user is asked for it again. */
  #storeApprovals({ run }: State, keys: readonly string[]): Promise<void> {
    return getApprovalStore(this.runtime).approveKeys(run?.chatContext.setup?.projectId ?? '', keys)
  }

  async #pruneFiles(runNumber: number): Promise<void> {
    const pruning = this.#file.removeOrphanedTexts().then(() => this.history.pruneRuns(runNumber))
    await defaultIfMissing(pruning, undefined)
  }

  #evictIfIdle(): void {
    const hasUnsavedState = this.#flushing || this.hasSaveFailed
    if (this.#referenceCount === 0 && !hasUnsavedState && !isBusy(this.#state))
      this.runtime.registry.runners.delete(this.chatId)
  }
}
