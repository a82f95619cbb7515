// Saves a runner's state and history, and retries a failed save.
import type { Effect } from '../engine/model/events'
import type { InterruptReason } from '../engine/model/outcome'
import type { State } from '../engine/model/state'
import type { Clock } from '../host'
import { getErrorMessage } from '../shared/errors'
import { isMissingFileError } from '../store/file-system'
import type { History } from '../store/history'
import type { StateFile } from '../store/state-file'

const SAVE_RETRY_DELAY_MS = 5_500
/** Longer than a host takes from a submission to its model request. */
const CHECKPOINT_DELAY_MS = 50

interface SaverOptions {
  chatId: string
  file: StateFile
  history: History
  getClock: () => Clock
  /** Queues another call of `saveState`. */
  requestSave: () => void
}

const isSubmitEffect = (effect: Effect): boolean =>
  effect.kind === 'execute' && effect.task.kind === 'submit'

/**
 * A checkpoint writes the history and then the state file, so that the state never claims more than
 * the history has. If the host supports it, only a journal write precedes a submission.
 */
export class StateSaver {
  /** Set after a failed save. Cancels the timer that retries it. */
  cancelRetry?: () => void
  #isCheckpointDue = false
  #endDelay?: () => void

  constructor(private readonly options: SaverOptions) {}

  /** Saves `state` before `effects` are executed. Resolves to the reason if that fails. */
  async saveState(state: State, effects: readonly Effect[]): Promise<InterruptReason | undefined> {
    const { chatId, file, history, getClock, requestSave } = this.options
    this.cancelRetry?.()
    this.cancelRetry = undefined
    try {
      if (file.journal.isWritable && !history.hasUnsavedSummary && effects.some(isSubmitEffect)) {
        await file.writeJournal(state, history.listUnsavedEntries())
        this.#isCheckpointDue = true
      } else {
        await history.flush()
        await file.writeState(state)
      }
      return undefined
    } catch (error) {
      if (isMissingFileError(error)) return { kind: 'chat-deleted', text: chatId }
      this.cancelRetry = getClock().setTimer(SAVE_RETRY_DELAY_MS, requestSave)
      return { kind: 'not-saved', text: getErrorMessage(error) }
    }
  }

  /**
   * After a journal write, requests a checkpoint. Unless it `isUrgent`, returns a promise for the
   * delay that keeps its I/O from competing with the start of the turn.
   */
  scheduleCheckpoint(isUrgent: boolean): Promise<void> | undefined {
    if (!this.#isCheckpointDue) return undefined
    this.#isCheckpointDue = false
    this.options.requestSave()
    if (isUrgent) return undefined
    const { promise, resolve } = Promise.withResolvers<void>()
    this.#endDelay = resolve
    return promise.finally(this.options.getClock().setTimer(CHECKPOINT_DELAY_MS, resolve))
  }

  endDelay(): void {
    this.#endDelay?.()
  }
}
