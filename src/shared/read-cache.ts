// Lets a synchronous function use async reads: it is run again once the values it asked for are loaded.

export class ReadCache {
  readonly #results = new Map<string, () => unknown>()
  readonly #pendingReads = new Map<string, () => Promise<unknown>>()

  /** Returns what `read` resolved to, or throws its error. Until then, returns `placeholder`. */
  getValue<T>(key: string, read: () => Promise<T>, placeholder: T): T {
    const getResult = this.#results.get(key)
    if (getResult) return getResult() as T
    this.#pendingReads.set(key, read)
    return placeholder
  }

  /** Calls the pure function `compute` until a call has used no placeholder, and returns its result. */
  async evaluate<T>(compute: () => T): Promise<T> {
    for (;;) {
      try {
        const result = compute()
        if (this.#pendingReads.size === 0) return result
      } catch (error) {
        if (this.#pendingReads.size === 0) throw error
      }
      await Promise.all([...this.#pendingReads].map(([key, read]) => this.#loadValue(key, read)))
    }
  }

  async #loadValue(key: string, read: () => Promise<unknown>): Promise<void> {
    const [result] = await Promise.allSettled([read()])
    this.#pendingReads.delete(key)
    this.#results.set(key, () => {
      if (result.status === 'rejected') throw result.reason
      return result.value
    })
  }
}
