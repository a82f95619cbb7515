// The store's file system port. Each host supplies an implementation.
import { getErrorCode } from '../shared/errors'

/** Every method rejects with an error whose `code` is `ENOENT` if `path` or its parent is missing. */
export interface FileSystem {
  readFile(path: string): Promise<Uint8Array>
  /** Reads a file that a project controls, without following a link or blocking on a pipe. */
  readRegularFile(path: string, maxBytes: number): Promise<Uint8Array | 'not-a-file' | 'too-large'>
  /** Atomic: leaves the old file or the whole new one. `flush` also waits for the disk. */
  writeFile(path: string, text: string, options?: { flush: boolean }): Promise<void>
  /**
   * Writes a new file in place, so a crash can truncate it. A host provides it only if `writeFile`
   * and `appendFile` are too slow to precede a submission, which is then saved to a journal.
   */
  createFile?(path: string, text: string): Promise<void>
  appendFile(path: string, text: string): Promise<void>
  getFileSize(path: string): Promise<number>
  renameFile(oldPath: string, newPath: string): Promise<void>
  removeFile(path: string): Promise<void>
  listDirectory(path: string): Promise<string[]>
  /** Creates missing parents too. */
  createDirectory(path: string): Promise<void>
}

export const isMissingFileError = (error: unknown): boolean => getErrorCode(error) === 'ENOENT'

/** Resolves to `fallback` if `operation` rejects with `ENOENT`. */
export function defaultIfMissing<T>(operation: Promise<T>, fallback: T): Promise<T> {
  return operation.catch((error: unknown) => {
    if (isMissingFileError(error)) return fallback
    throw error
  })
}
