// Executes the engine's timer effects, and dispatches `deadline` when the timer fires.
import { createErrorLogger, type Runner } from './runtime'

/** A longer delay overflows `setTimeout`, which then fires at once. The engine sets the rest. */
const MAX_TIMER_DELAY_MS = 2 ** 31 - 1

export class DeadlineTimer {
  #cancel?: () => void

  constructor(private readonly runner: Runner) {}

  /** Replaces the previous timer. */
  setTimer(delayMs: number): void {
    const { runner } = this
    this.cancelTimer()
    this.#cancel = runner.runtime.host.clock.setTimer(Math.min(delayMs, MAX_TIMER_DELAY_MS), () => {
      runner
        .withReference(() => runner.dispatch({ type: 'deadline' }))
        .catch(createErrorLogger(runner.runtime))
    })
  }

  cancelTimer(): void {
    this.#cancel?.()
    this.#cancel = undefined
  }
}
