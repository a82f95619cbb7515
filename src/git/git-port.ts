// What a host supplies for git. Since a path need not be UTF-8, git's output is a byte string:
// one character per byte.

export class GitError extends Error {
  /** `code` is git's exit code, or a system error code such as `ENOENT`. */
  constructor(
    message: string,
    readonly code: number | string | undefined,
  ) {
    super(message)
  }
}

export interface GitPort {
  /** Runs `git` without a shell, and returns its stdout. Rejects with a `GitError`. */
  runGit(directory: string, args: readonly string[]): Promise<string>
  resolveRealPath(path: string): Promise<string>
  /**
   * Returns a text that changes whenever the file does, or undefined for a nested repository.
   * `path` is a byte string. A file over `maxHashedBytes` is described by its size and time.
   */
  describeFile(root: string, path: string, maxHashedBytes: number): Promise<string | undefined>
}

export const decodeBytes = (byteString: string): string =>
  new TextDecoder().decode(Uint8Array.from(byteString, (character) => character.charCodeAt(0)))

/** Splits the output of a `-z` option. */
export const splitRecords = (output: string): string[] => output.split('\0').filter(Boolean)
