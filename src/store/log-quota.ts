// Limits the total size of a chat's shell logs.
import { SerialQueue } from '../shared/serial-queue'
import { defaultIfMissing, type FileSystem } from './file-system'

export const MAX_CHAT_LOG_BYTES = 100_000_000
const LOG_FILE = /^run-(\d+)-(\d+)\.log$/

export class LogQuota {
  /** Each log's size in bytes by path, oldest first. The directory is listed only once. */
  #sizes?: Map<string, number>
  #totalBytes = 0
  /** No message names these, so they are deleted first. Oldest first. */
  readonly #successLogPaths = new Set<string>()
  readonly #queue = new SerialQueue()

  constructor(
    private readonly files: FileSystem,
    private readonly directory: string,
  ) {}

  /** Counts the finished log at `path`, and deletes others until the total is within the limit. */
  addLog(path: string, isSuccess: boolean): Promise<void> {
    return this.#queue.enqueue(async () => {
      const sizes = (this.#sizes ??= await this.#readSizes())
      const size = await this.#getSize(path)
      this.#totalBytes += size - (sizes.get(path) ?? 0)
      if (size === 0) return
      sizes.set(path, size)
      for (const candidates of [this.#successLogPaths, sizes.keys()])
        for (const candidate of candidates) {
          if (this.#totalBytes <= MAX_CHAT_LOG_BYTES) break
          if (candidate !== path) await this.removeFile(candidate)
        }
      if (isSuccess) this.#successLogPaths.add(path)
    })
  }

  /** Deletes `path` if it exists. If it is a log, it no longer counts toward the limit. */
  async removeFile(path: string): Promise<void> {
    await defaultIfMissing(this.files.removeFile(path), undefined)
    this.#totalBytes -= this.#sizes?.get(path) ?? 0
    this.#sizes?.delete(path)
    this.#successLogPaths.delete(path)
  }

  async #readSizes(): Promise<Map<string, number>> {
    // The directory is missing if the chat was deleted while its command ran.
    const matches = (await defaultIfMissing(this.files.listDirectory(this.directory), []))
      .map((name) => LOG_FILE.exec(name))
      .filter((match) => match !== null)
      .toSorted((a, b) => Number(a[1]) - Number(b[1]) || Number(a[2]) - Number(b[2]))
    const sizes = new Map<string, number>()
    for (const [name] of matches) {
      const path = `${this.directory}/${name}`
      sizes.set(path, await this.#getSize(path))
    }
    this.#totalBytes = sizes.values().reduce((sum, size) => sum + size, 0)
    return sizes
  }

  #getSize(path: string): Promise<number> {
    return defaultIfMissing(this.files.getFileSize(path), 0)
  }
}
