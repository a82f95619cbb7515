// Keeps the host's keep-awake switch on while any unattended run is running.
import type { Host } from '../host'
import { SerialQueue } from '../shared/serial-queue'
import { RETRY_DELAYS_MS, retryTransient } from './timing'

export class KeepAwakeLock {
  /** The home chats of the unattended runs that are running. */
  readonly #holderIds = new Set<string>()
  readonly #queue = new SerialQueue()
  /** True if Chain turned the switch on. A switch that the user turned on stays on. */
  #isOwned = false

  setHolder(host: Host, chatId: string, isHolding: boolean): void {
    if (isHolding === this.#holderIds.has(chatId)) return
    if (isHolding) this.#holderIds.add(chatId)
    else this.#holderIds.delete(chatId)
    this.#queue
      .enqueue(() => retryTransient(host.clock, () => this.#syncSwitch(host), RETRY_DELAYS_MS))
      .catch((error: unknown) => host.logError(error))
  }

  async #syncSwitch({ keepAwake }: Host): Promise<void> {
    if (!keepAwake) return
    if (this.#holderIds.size > 0) {
      if (await keepAwake.isEnabled()) return
      // Set first: a call whose response is lost may still have taken effect.
      this.#isOwned = true
      await keepAwake.setEnabled(true)
    } else if (this.#isOwned) {
      await keepAwake.setEnabled(false)
      this.#isOwned = false
    }
  }
}
