// Masks, cleans and stores a job's output as it arrives, in bounded memory.
import type { StreamName } from '../shared/process'
import { MAX_STDOUT_LENGTH, type SecretChecksums, type ShellOutput } from '../shared/shell'
import { cleanTerminalText } from '../shared/terminal-text'
import { OMISSION_MARKER, takeHead, takeTail } from '../shared/text'
import type { OutputLog } from './output-log'
import type { SecretMasker } from './secrets'

/** A longer line is processed in parts. */
const MAX_BUFFERED_LINE_LENGTH = 65_536
/** The allowance for control sequences in a secret that the end of a part splits. */
const CONTROL_SEQUENCE_RESERVE = 4096
// oxlint-disable-next-line no-control-regex
const INCOMPLETE_SEQUENCE = /\u001B(?:\[[\d;:?]*)?$/
const RECENT_OUTPUT_LENGTH = 4000
const MAX_STDERR_LENGTH = 16_000

/** Keeps up to `limit` UTF-16 code units. Beyond that, keeps only the head and the tail. */
class HeadTailBuffer {
  #head?: string
  #tail = ''

  constructor(private readonly limit: number) {}

  get isTruncated(): boolean {
    return this.#head !== undefined
  }

  get text(): string {
    return this.#head === undefined
      ? this.#tail
      : this.#head + takeTail(this.#tail, this.limit - this.#head.length)
  }

  append(chunk: string): void {
    this.#tail += chunk
    if (this.#tail.length <= this.limit) return
    this.#head ??= takeHead(this.#tail, this.limit / 2) + OMISSION_MARKER
    this.#tail = takeTail(this.#tail, this.limit - this.#head.length)
  }
}

export class OutputCollector {
  hasMissingCommand = false
  readonly #stdout = new HeadTailBuffer(MAX_STDOUT_LENGTH)
  readonly #stderr = new HeadTailBuffer(MAX_STDERR_LENGTH)
  readonly #stdoutSecrets: SecretChecksums = {}
  /** Each stream's incomplete line, unmasked. Secrets and ANSI sequences end within a line. */
  readonly #pendingText = { stdout: '', stderr: '' }
  /** The last frame of a line that is being redrawn, until the line ends. */
  readonly #pendingFrame = { stdout: '', stderr: '' }
  #recentOutput = ''

  constructor(
    private readonly masker: SecretMasker,
    private readonly notFoundTag: string,
    private readonly log?: OutputLog,
  ) {}

  append(stream: StreamName, chunk: string): void {
    const text = this.#pendingText[stream] + chunk
    const offset = this.#findCompleteLength(text, chunk)
    this.#pendingText[stream] = text.slice(offset)
    if (offset > 0) this.#processText(stream, text.slice(0, offset))
  }

  /** The end of both streams, masked and cleaned. */
  getRecentOutput(): string {
    const incompleteLines = (['stdout', 'stderr'] as const).map((stream) => {
      const text = this.#pendingFrame[stream] + this.masker.maskText(this.#pendingText[stream])
      const plainText = cleanTerminalText(text.replace(INCOMPLETE_SEQUENCE, ''))
      return this.masker.removePartialSecret(plainText)
    })
    return takeTail(
      this.#recentOutput + incompleteLines.filter(Boolean).join('\n'),
      RECENT_OUTPUT_LENGTH,
    )
  }

  async close(): Promise<ShellOutput> {
    for (const stream of ['stdout', 'stderr'] as const) {
      this.#processText(stream, this.#pendingText[stream])
      this.#appendCleanText(stream, cleanTerminalText(this.#pendingFrame[stream]))
      this.#pendingText[stream] = this.#pendingFrame[stream] = ''
    }
    return {
      stdout: this.#stdout.text,
      isTruncated: this.#stdout.isTruncated,
      secrets: Object.keys(this.#stdoutSecrets).length > 0 ? this.#stdoutSecrets : undefined,
      stderr: this.#stderr.text,
      logPath: await this.log?.close(),
    }
  }

  /** Returns the length of the prefix of `text` that splits no secret. `text` ends with `chunk`. */
  #findCompleteLength(text: string, chunk: string): number {
    const lineEnd = Math.max(chunk.lastIndexOf('\n'), chunk.lastIndexOf('\r')) + 1
    if (lineEnd > 0) return text.length - chunk.length + lineEnd
    const offset = text.length - this.masker.maxSecretLength - CONTROL_SEQUENCE_RESERVE
    if (offset < MAX_BUFFERED_LINE_LENGTH) return 0
    const escapeOffset = text.lastIndexOf('\u001B', offset)
    const isNearEscape = offset - escapeOffset < CONTROL_SEQUENCE_RESERVE
    return this.masker.findSplitOffset(
      text,
      isNearEscape ? escapeOffset : takeHead(text, offset).length,
    )
  }

  #processText(stream: StreamName, text: string): void {
    let maskedText = this.masker.maskText(text, stream === 'stdout' ? this.#stdoutSecrets : {})
    if (stream === 'stdout') this.#stdout.append(maskedText)
    else if (maskedText.includes(this.notFoundTag)) {
      this.hasMissingCommand = true
      maskedText = maskedText.replaceAll(this.notFoundTag, '')
    }
    const cleanText = cleanTerminalText(this.#pendingFrame[stream] + maskedText)
    const frameOffset = text.endsWith('\r') ? cleanText.lastIndexOf('\n') + 1 : cleanText.length
    this.#pendingFrame[stream] = text.endsWith('\r') ? `${cleanText.slice(frameOffset)}\r` : ''
    this.#appendCleanText(stream, cleanText.slice(0, frameOffset))
  }

  #appendCleanText(stream: StreamName, text: string): void {
    if (stream === 'stderr') this.#stderr.append(text)
    this.#recentOutput = takeTail(
      this.#recentOutput + takeTail(text, RECENT_OUTPUT_LENGTH),
      RECENT_OUTPUT_LENGTH,
    )
    this.log?.append(text)
  }
}
