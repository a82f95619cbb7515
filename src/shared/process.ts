// The port through which portable code starts programs. Each host supplies an implementation.

export type Environment = Record<string, string | undefined>
export type StreamName = 'stdout' | 'stderr'

export interface ProcessRequest {
  argv: string[]
  cwd?: string
  /** Added to the host's environment. */
  env?: Record<string, string>
  stdin?: string
  /** Aborting it kills the process and its descendants. */
  signal?: AbortSignal
  /** If true, descendants are also killed when the process or the host exits. */
  killsDescendants?: boolean
  /** Receives UTF-8 decoded text. It is not called after `spawn` settles. */
  onOutput(stream: StreamName, text: string): void
}

export interface ProcessExit {
  /** Null if the process was aborted, or ended by `signal`. */
  code: number | null
  signal: string | number | null
  /** Absent if the host cannot tell. U+FFFD in stdout then counts as an invalid byte. */
  isStdoutValidUtf8?: boolean
}

export interface ProcessPort {
  /** The process leads its own process group. Rejects if it cannot start. */
  spawn(request: ProcessRequest): Promise<ProcessExit>
  findBash(): Promise<string | undefined>
  readEnvironment(): Promise<Environment>
  pathExists(path: string): Promise<boolean>
}

/** Runs a program whose output is small enough to keep in memory. */
export async function collectOutput(
  processes: ProcessPort,
  request: Omit<ProcessRequest, 'onOutput'>,
): Promise<ProcessExit & Record<StreamName, string>> {
  const output = { stdout: '', stderr: '' }
  const exit = await processes.spawn({
    ...request,
    onOutput: (stream, text) => void (output[stream] += text),
  })
  return { ...exit, ...output }
}
