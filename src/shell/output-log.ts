// Writes a command's output to a file of bounded size.
import { OMISSION_MARKER, takeTail } from '../shared/text'

export interface LogFileSystem {
  /** Creates a missing file, readable only by its owner. */
  appendFile(path: string, text: string): Promise<void>
}

const MAX_LOG_BYTES = 10_000_000
/** In UTF-16 code units, each of which encodes to at most 3 bytes. */
const TAIL_LENGTH = 300_000
const MAX_HEAD_BYTES = MAX_LOG_BYTES - 3 * (TAIL_LENGTH + OMISSION_MARKER.length)

/** Appends the head as it arrives, and the tail at `close`. Without output, creates no file. */
export class OutputLog {
  #headByteCount = 0
  #unwrittenText = ''
  #tail = ''
  #isTruncated = false
  #hasFailed = false
  #writes = Promise.resolve()

  constructor(
    private readonly files: LogFileSystem,
    private readonly path: string,
  ) {}

  append(text: string): void {
    if (this.#headByteCount <= MAX_HEAD_BYTES)
      this.#headByteCount += new TextEncoder().encode(text).length
    if (this.#headByteCount <= MAX_HEAD_BYTES) return this.#enqueueWrite(text)
    this.#tail += text
    if (this.#tail.length > 2 * TAIL_LENGTH) this.#truncateTail()
  }

  /** Resolves to the path, or to undefined if there was no output or a write failed. */
  async close(): Promise<string | undefined> {
    this.#truncateTail()
    this.#enqueueWrite((this.#isTruncated ? OMISSION_MARKER : '') + this.#tail)
    await this.#writes
    return this.#headByteCount > 0 && !this.#hasFailed ? this.path : undefined
  }

  #truncateTail(): void {
    this.#isTruncated ||= this.#tail.length > TAIL_LENGTH
    this.#tail = takeTail(this.#tail, TAIL_LENGTH)
  }

  /** Text that arrives during a write is combined into the next one. */
  #enqueueWrite(text: string): void {
    if (!text || this.#hasFailed) return
    if (!this.#unwrittenText) this.#writes = this.#writes.then(() => this.#writeText())
    this.#unwrittenText += text
  }

  async #writeText(): Promise<void> {
    const text = this.#unwrittenText
    this.#unwrittenText = ''
    // A full disk must not change the command's result.
    await this.files.appendFile(this.path, text).catch(() => (this.#hasFailed = true))
  }
}
