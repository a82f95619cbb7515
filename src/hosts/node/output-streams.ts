// Connects a child's stdout and stderr, and decodes them.
import { closeSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { relayThroughPipes } from '../../shell/script'

const O_CLOEXEC = 0o2_000_000

/** A stream, or the file descriptor of a pipe's read end. */
type OutputSource = ReadableStream<Uint8Array> | number
export type SpawnOptions = Omit<Bun.Spawn.SpawnOptions<Bun.Spawn.Writable, never, never>, 'stdio'>

export interface PipedChild {
  child: Bun.Subprocess
  stdout: OutputSource
  stderr: OutputSource
}

type PipeDescriptors = [number, number, number, number]
type Pipe2 = (descriptors: Int32Array, flags: number) => number
let pipe2: Pipe2 | null | undefined

/** Returns null if Bun was built without FFI, or the C library cannot be loaded. */
function loadPipe2(): Pipe2 | null {
  try {
    const { dlopen } = process.getBuiltinModule('bun:ffi') as typeof import('bun:ffi')
    // Alpine's C library also resolves under this name.
    return dlopen('libc.so.6', { pipe2: { args: ['ptr', 'i32'], returns: 'i32' } }).symbols.pipe2
  } catch {
    return null
  }
}

function closeAll(...descriptors: number[]): void {
  for (const descriptor of descriptors) if (descriptor >= 0) closeSync(descriptor)
}

export function spawnWithSockets(argv: string[], options: SpawnOptions): PipedChild {
  const child = Bun.spawn(argv, { ...options, stdout: 'pipe', stderr: 'pipe' })
  return { child, stdout: child.stdout, stderr: child.stderr }
}

/**
 * Bun's `pipe` is a socket, which Linux cannot open by path. On Linux the child therefore gets
 * real pipes: from the C library if possible, because a relay costs three more processes.
 */
export function spawnWithPipes(bash: string, argv: string[], options: SpawnOptions): PipedChild {
  if (process.platform !== 'linux') return spawnWithSockets(argv, options)
  if (pipe2 === undefined) pipe2 = loadPipe2()
  if (!pipe2) return spawnWithSockets(relayThroughPipes(bash, argv), options)
  const descriptors = new Int32Array(4).fill(-1)
  try {
    if (pipe2(descriptors, O_CLOEXEC) !== 0 || pipe2(descriptors.subarray(2), O_CLOEXEC) !== 0)
      throw new Error('too many files are open')
    const [stdout, stdoutWriter, stderr, stderrWriter] = [...descriptors] as PipeDescriptors
    const child = Bun.spawn(argv, { ...options, stdout: stdoutWriter, stderr: stderrWriter })
    closeAll(stdoutWriter, stderrWriter)
    return { child, stdout, stderr }
  } catch (error) {
    closeAll(...descriptors)
    throw error
  }
}

export interface StreamReader {
  /** Resolves at end of file or after `stop`, to true if the bytes were valid UTF-8. */
  done: Promise<boolean>
  stop(): void
}

export function readText(source: OutputSource, onChunk: (chunk: string) => void): StreamReader {
  const reader = (typeof source === 'number' ? Bun.file(source).stream() : source).getReader()
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
  const validator = new TextDecoder('utf-8', { fatal: true })
  let isValidUtf8 = true
  function decodeChunk(bytes?: Uint8Array): void {
    const options = { stream: bytes !== undefined }
    onChunk(decoder.decode(bytes, options))
    try {
      if (isValidUtf8) validator.decode(bytes, options)
    } catch {
      isValidUtf8 = false
    }
  }
  async function readAll(): Promise<void> {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      decodeChunk(next.value)
      // With continuous output a read never waits, so this yields to the host's event loop.
      await setImmediate()
    }
    decodeChunk()
  }
  const closeSource = (): boolean => {
    if (typeof source === 'number') closeSync(source)
    return isValidUtf8
  }
  return {
    done: readAll().then(closeSource, closeSource),
    stop: () => void reader.cancel().catch(() => {}),
  }
}
