// Times Chain's calls that queue a command or a prompt. Claude Code rejects them inside a
// `command.run` hook, and shows them to Chain's own hooks only if they come from another hook.
import type { Api } from '../api/types'

interface QueuedCall {
  start(api: Api, isInHook: boolean): void
  /** True if it is useless unless Chain's `command.run` hook sees it. */
  needsHook: boolean
}

export class Dispatcher {
  #calls: QueuedCall[] = []
  #isHookExpected = false

  constructor(private readonly api: Api) {}

  /**
   * Makes `call` from the hook that ends the current turn or command, or at once if there is none.
   * A display command goes first, and always waits for a hook.
   */
  enqueueCall<T>(call: (api: Api, isInHook: boolean) => Promise<T>, kind?: 'display'): Promise<T> {
    return new Promise((resolve) => {
      const start: QueuedCall['start'] = (api, isInHook) => resolve(call(api, isInHook))
      if (kind === 'display') this.#calls.unshift({ start, needsHook: true })
      else this.#calls.push({ start, needsHook: false })
      if (!this.#isHookExpected) setTimeout(() => this.#flushOutsideHook(), 0)
    })
  }

  /** A turn or a command has started, and its end will call `flushCalls`. */
  expectHook(): void {
    this.#isHookExpected = true
  }

  /** Call this from a hook, with that hook's `api`. */
  async flushCalls(api: Api): Promise<void> {
    const calls = this.#calls.splice(0)
    this.#isHookExpected = false
    for (const call of calls) call.start(api, true)
    // A round trip keeps the hook running until Claude Code has received the calls.
    if (calls.length > 0) await api.session.id()
  }

  #flushOutsideHook(): void {
    if (this.#isHookExpected) return
    const calls = this.#calls
    this.#calls = calls.filter(({ needsHook }) => needsHook)
    for (const call of calls) if (!call.needsHook) call.start(this.api, false)
  }
}
