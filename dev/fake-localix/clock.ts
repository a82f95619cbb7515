// Real and virtual clocks for the fake Localix and the app that it loads.

export const realClock = {
  now: () => Date.now(),
  tick() {},
  schedule(ms, task) {
    const timer = setTimeout(() => task(), ms)
    return () => clearTimeout(timer)
  },
}

/** A clock that advances only through `tick` and `fireNextTimer`. */
export class VirtualClock {
  #now = Date.UTC(2030, 0, 1, 12)
  #timers = new Set<{ dueAt: number; task: () => void }>()

  now = () => this.#now

  /** Advances by 1 ms, so that consecutive events have distinct timestamps. */
  tick = () => ++this.#now

  schedule = (ms, task) => {
    const timer = { dueAt: this.#now + ms, task }
    this.#timers.add(timer)
    return () => this.#timers.delete(timer)
  }

  /**
   * Fires the earliest timer due by `deadline`. If none is due, advances to `deadline` and
   * returns false.
   */
  fireNextTimer(deadline) {
    let earliest
    for (const timer of this.#timers)
      if (timer.dueAt < (earliest?.dueAt ?? deadline + 1)) earliest = timer
    this.#now = Math.max(this.#now, earliest?.dueAt ?? deadline)
    this.#timers.delete(earliest)
    earliest?.task()
    return earliest !== undefined
  }
}
