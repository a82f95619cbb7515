// The contract between the runner and whatever runs a shell command.

/** In UTF-16 code units. Of a longer stdout, only the start and the end are kept. */
export const MAX_STDOUT_LENGTH = 1_000_000

/** The secrets that were masked in a text: a checksum of each value, by variable name. */
export type SecretChecksums = Record<string, number>

export interface ShellJob {
  text: string
  cwd: string
  /** Added to the host's environment. An undefined value removes the variable. */
  env: Record<string, string | undefined>
  /** The secrets to restore in each variable of `env`. */
  envSecrets?: Record<string, SecretChecksums | undefined>
  stdin?: string
  /** The secrets to restore in `stdin`. */
  stdinSecrets?: SecretChecksums
  logPath?: string
}

/** Secrets are masked in every field. */
export interface ShellOutput {
  /** Otherwise unchanged, for a later program. */
  stdout: string
  /** True if `stdout` exceeded `MAX_STDOUT_LENGTH`. */
  isTruncated?: boolean
  /** The secrets that were masked in `stdout`. */
  secrets?: SecretChecksums
  /** The start and the end, without ANSI sequences or redrawn lines. */
  stderr: string
  /** Absent if there was no output, or the log could not be written. */
  logPath?: string
}

export type ShellResult =
  | ({ kind: 'exited'; code: number; hasInvalidUtf8?: true } & ShellOutput)
  | ({ kind: 'killed'; signal: string } & ShellOutput)
  | { kind: 'not-found'; stderr: string }
  | { kind: 'no-bash' }
  | { kind: 'not-started'; reason: string }

export interface ShellHandle {
  /** Resolves once every process of the job has exited. Never rejects. */
  ended: Promise<ShellResult>
  kill(): void
  /** The end of both streams so far, masked and without ANSI sequences or redrawn lines. */
  getRecentOutput(): string
}

export interface Shell {
  /** True if commands inherit the variable `name` from the host. */
  hasVariable(name: string): Promise<boolean>
  start(job: ShellJob): ShellHandle
  /** Runs nothing. Resolves to undefined if `text` is valid. */
  checkSyntax(
    text: string,
  ): Promise<{ kind: 'syntax'; message: string } | { kind: 'no-bash' } | undefined>
}
