/** Runs async operations one at a time, in the order of the `enqueue` calls. */
export class SerialQueue {
  #tail: Promise<unknown> = Promise.resolve()

  /** A rejected `operation` does not affect later ones. */
  enqueue<T>(operation: () => T | Promise<T>): Promise<T> {
    const result = this.#tail.then(operation)
    this.#tail = result.catch(() => {})
    return result
  }
}
