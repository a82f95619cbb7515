// `ProcessPort` on Bun.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { customAlphabet } from 'nanoid'
import type { ProcessExit, ProcessPort, ProcessRequest } from '../../shared/process'
import {
  type PipedChild,
  readText,
  type SpawnOptions,
  spawnWithPipes,
  spawnWithSockets,
} from './output-streams'
import {
  hasNoDescendants,
  killProcessTree,
  type ProcessTree,
  unwatchProcessTree,
  watchProcessTree,
} from './process-tree'

/** How long a child such as `>(tee log)` may keep writing after the process has exited. */
const DRAIN_TIMEOUT_MS = 100

const generateJobId = customAlphabet('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ', 16)

function findBash(): string | undefined {
  const PATH = process.env.PATH ?? ''
  if (process.platform !== 'win32') return Bun.which('bash', { PATH }) ?? undefined
  // The bash on Windows' PATH is WSL's, which has other paths and tools.
  const git = Bun.which('git', { PATH })
  const installDirectories = git ? [join(git, '../..'), join(git, '../../..')] : []
  return [...installDirectories, join(process.env.ProgramFiles ?? 'C:\\Program Files', 'Git')]
    .map((installDirectory) => join(installDirectory, 'bin/bash.exe'))
    .find((path) => existsSync(path))
}

function waitWithTimeout(promise: Promise<unknown>, timeoutMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, timeoutMs, false)
    void promise.then(() => {
      clearTimeout(timer)
      resolve(true)
    })
  })
}

function startChild(request: ProcessRequest, processTree: ProcessTree): PipedChild {
  const options: SpawnOptions = {
    cwd: request.cwd,
    env: { ...process.env, ...request.env, [processTree.tag]: '1' },
    stdin: request.stdin ? Buffer.from(request.stdin) : 'ignore',
    // A new session: no controlling terminal, and one process group to signal.
    detached: process.platform !== 'win32',
    windowsHide: true,
  }
  if (!request.killsDescendants) return spawnWithSockets(request.argv, options)
  watchProcessTree(processTree)
  return spawnWithPipes(processTree.bash, request.argv, options)
}

/** False on Windows, which finds child processes only through a running parent. */
const mayHaveDescendants = (processTree: ProcessTree, isDrained: boolean): boolean =>
  process.platform !== 'win32' && !(isDrained && hasNoDescendants(processTree))

async function runProcess(request: ProcessRequest, processTree: ProcessTree): Promise<ProcessExit> {
  const { child, stdout, stderr } = startChild(request, processTree)
  processTree.pid = child.pid
  if (request.killsDescendants) watchProcessTree(processTree)
  const stdoutReader = readText(stdout, (text) => request.onOutput('stdout', text))
  const stderrReader = readText(stderr, (text) => request.onOutput('stderr', text))
  const drained = Promise.all([stdoutReader.done, stderrReader.done])

  const killed = Promise.withResolvers<void>()
  let cleanup: Promise<void> | undefined
  let isAborted = false
  function abortProcess(): void {
    cleanup = killProcessTree(processTree).then(killed.resolve)
    // A process that has already exited keeps its exit code.
    isAborted = child.exitCode === null
  }
  request.signal?.addEventListener('abort', abortProcess)
  await Promise.race([child.exited, killed.promise])
  const isDrained = await waitWithTimeout(drained, DRAIN_TIMEOUT_MS)
  request.signal?.removeEventListener('abort', abortProcess)

  if (request.killsDescendants && mayHaveDescendants(processTree, isDrained))
    cleanup ??= killProcessTree(processTree)
  await cleanup
  // A surviving process may keep the output open indefinitely.
  if (!isDrained && !(await waitWithTimeout(drained, DRAIN_TIMEOUT_MS))) {
    stdoutReader.stop()
    stderrReader.stop()
  }
  const [isStdoutValidUtf8] = await drained
  return { code: isAborted ? null : child.exitCode, signal: child.signalCode, isStdoutValidUtf8 }
}

async function spawnProcess(request: ProcessRequest): Promise<ProcessExit> {
  if (request.signal?.aborted) return { code: null, signal: null }
  const processTree = {
    pid: 0,
    tag: `CHAIN_JOB_${generateJobId()}`,
    // Without bash, `killProcessTree` kills only the process group.
    bash: findBash() ?? 'bash',
    startedAt: performance.now(),
  }
  return runProcess(request, processTree).finally(() => unwatchProcessTree(processTree))
}

export const bunProcesses: ProcessPort = {
  spawn: spawnProcess,
  findBash: async () => findBash(),
  readEnvironment: async () => process.env,
  pathExists: async (path) => existsSync(path),
}
