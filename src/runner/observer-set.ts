// Keeps exactly one host observer for each `wait` and `submit` task of a runner.
import { isRunning } from '../engine/model/run'
import type { Task } from '../engine/model/task'
import { listPendingTasks } from '../engine/model/task-table'
import type { ObservedTask, TaskObserver } from '../host'
import type { WaitReason } from '../messages/run/reasons'
import { ALERT_KEYS, notices } from '../messages/user/notices'
import { clearAlert, raiseAlert } from './notifications'
import type { Runner } from './runtime'

const isObservedTask = (task: Task): task is ObservedTask =>
  task.kind === 'wait' || task.kind === 'submit'

export class ObserverSet {
  readonly #observers = new Map<string, TaskObserver>()
  /** The wait that the open stall alert is about. */
  #stalledWait?: WaitReason

  constructor(private readonly runner: Runner) {}

  get wait(): WaitReason | undefined {
    return this.#observers.get(this.runner.state.activeTaskId ?? '')?.wait
  }

  syncObservers(): void {
    const { runner } = this
    const tasks = listPendingTasks(runner.state).filter(isObservedTask)
    for (const [taskId, observer] of this.#observers) {
      if (tasks.some(({ id }) => id === taskId)) continue
      observer.close()
      this.#observers.delete(taskId)
    }
    for (const task of tasks) {
      const observer = this.#observers.get(task.id) ?? runner.runtime.host.observeTask(runner, task)
      this.#observers.set(task.id, observer)
      observer.update(task)
    }
  }

  closeObservers(): void {
    for (const observer of this.#observers.values()) observer.close()
  }

  reportStall(wait: WaitReason): void {
    const { runtime, chatId, state } = this.runner
    this.#stalledWait = wait
    raiseAlert(
      runtime,
      chatId,
      notices.formatStalled(isRunning(state.run) ? state.run : undefined, wait),
    )
  }

  clearStall(currentWait?: WaitReason): void {
    if (this.#stalledWait === undefined || this.#stalledWait === currentWait) return
    this.#stalledWait = undefined
    clearAlert(this.runner.runtime, this.runner.chatId, ALERT_KEYS.stall)
  }
}
