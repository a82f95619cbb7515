// Shows Chain's messages. The model reads none of them.
import { joinParagraphs } from '../../../messages/format/markdown'
import type { Bash } from '../api/bash'
import type { Api, CommandAnswer } from '../api/types'
import type { Dispatcher } from './dispatcher'
import { createInputProbe } from './input-probe'

/** The terminal draws this many characters of one log entry. */
const MAX_LOG_LENGTH = 2_000
const INPUT_POLL_INTERVAL_MS = 250

/** The command whose answer carries messages in a headless session. */
const DISPLAY_COMMAND = { command: 'chain', args: 'status' }

export const createAnswer = (text: string): CommandAnswer =>
  text ? { text, isTextDisplayOnly: true } : {}

/** Logs each line of `markdown` as its own entry, since the terminal draws a line feed as U+FFFD. */
export function logText(api: Api, markdown: string): void {
  for (const line of markdown.replaceAll(/^\*\*(.+?)\*\*/gm, '$1').split('\n'))
    for (let offset = 0; offset < line.length; offset += MAX_LOG_LENGTH)
      api.ui.log(line.slice(offset, offset + MAX_LOG_LENGTH))
}

/**
 * Outside the terminal, clients show only turns and the answers of commands, and a session with
 * neither counts as idle or exits. So Chain queues a command of its own to carry its messages, and
 * leaves that command running during a `/sh` or a provider wait.
 */
export class HeadlessOutput {
  /** Names the step that has just started. */
  heading?: string
  /** A program reads the status line, so a heading alone is not worth delaying a step for. */
  isProgramClient = false
  #texts: string[] = []
  #isKeepAliveNeeded = false
  #isDisplayQueued = false
  /** The number of running hooks whose result will carry the messages. */
  #collectorCount = 0
  #wakeDisplay?: () => void

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly bash: Bash,
  ) {}

  get #hasMessages(): boolean {
    return this.#texts.length > 0
  }

  addMessage(text: string): void {
    this.#texts.push(text)
  }

  /** Call this once the runner has settled. */
  update(isKeepAliveNeeded: boolean): void {
    this.#isKeepAliveNeeded = isKeepAliveNeeded
    this.#wakeDisplay?.()
    const hasHeading = this.heading !== undefined && !this.isProgramClient
    if (this.#collectorCount === 0 && (this.#hasMessages || hasHeading || isKeepAliveNeeded))
      this.#queueDisplay()
  }

  /** Removes and returns the messages, followed by the heading. */
  takeText(): string {
    const text = joinParagraphs(...this.#texts.splice(0), this.heading)
    this.heading = undefined
    return text
  }

  /** Until the result is disposed, messages wait for `takeText` instead of a display command. */
  collectMessages(): Disposable {
    this.#collectorCount++
    return {
      [Symbol.dispose]: () => {
        this.#collectorCount--
        this.update(this.#isKeepAliveNeeded)
      },
    }
  }

  #queueDisplay(): void {
    if (this.#isDisplayQueued) return
    this.#isDisplayQueued = true
    // After the user's Stop the call rejects, and the messages wait for the next command.
    this.dispatcher
      .enqueueCall((api) => api.command.run(DISPLAY_COMMAND), 'display')
      .catch(() => (this.#isDisplayQueued = false))
  }

  startDisplay(): void {
    this.#isDisplayQueued = false
  }

  /** Resolves once there is text to show, the keep-alive ends, or the user has queued input. */
  async waitInDisplay(api: Api): Promise<void> {
    const isWaiting = (): boolean => this.#isKeepAliveNeeded && !this.#hasMessages && !this.heading
    if (!isWaiting()) return
    const hasQueuedInput = createInputProbe(api)
    await using _child = await this.bash.waitOnChild(api)
    while (isWaiting()) {
      const wake = Promise.withResolvers<boolean>()
      this.#wakeDisplay = () => wake.resolve(false)
      const timer = setTimeout(() => wake.resolve(true), INPUT_POLL_INTERVAL_MS)
      const isPollDue = await wake.promise
      clearTimeout(timer)
      if (isPollDue && (await hasQueuedInput().catch(() => false))) return
    }
  }
}
