// Kills a shell's process tree. A separate bash process does it, because it must continue when
// the host exits or is killed.
import { existsSync, readFileSync } from 'node:fs'
import { KILL_TREE_SCRIPT } from '../../shell/kill-script'

export interface ProcessTree {
  /** The shell's pid, which is also its session and process group id. 0 until it has started. */
  pid: number
  /** The name of an environment variable that all of the shell's descendants inherit. */
  tag: string
  bash: string
  startedAt: number
}

const WATCHDOG_IDLE_MS = 1000
/** Short enough that pids cannot wrap around. */
const PID_SCAN_MAX_AGE_MS = 1000
const MAX_SCANNED_PIDS = 64
/** Too short for a program to load and then detach a child. */
const MIN_DETACH_MS = 20

/** Each input line lists the running jobs. Input ends when the host exits, for any reason. */
const WATCHDOG_SCRIPT = `${KILL_TREE_SCRIPT}
while read -r line; do running=$line; done
set -- $running
while (($#)); do kill_tree "$1" "$2" & shift 2; done
`

function startHelper(bash: string, args: string[]): Bun.Subprocess<'pipe', 'ignore', 'ignore'> {
  return Bun.spawn([bash, '--norc', '-c', ...args], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}`, LC_ALL: 'C' },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  })
}

function signalGroup(pid: number, signal: 'SIGKILL' | 0): boolean {
  try {
    return process.kill(-pid, signal)
  } catch {
    return false
  }
}

/**
 * Resolves when the tree has exited. The kill starts at once and survives this process's exit.
 */
export async function killProcessTree({ pid, tag, bash }: ProcessTree): Promise<void> {
  try {
    const killer =
      process.platform === 'win32'
        ? Bun.spawn(['taskkill', '/pid', `${pid}`, '/t', '/f'], {
            env: process.env,
            stdio: ['ignore', 'ignore', 'ignore'],
            windowsHide: true,
            detached: true,
          })
        : startHelper(bash, [`${KILL_TREE_SCRIPT}kill_tree "$@"`, 'chain-kill-tree', `${pid}`, tag])
    if ((await killer.exited) !== 0) signalGroup(pid, 'SIGKILL')
  } catch {
    // Spawning can fail if the job exhausted the user's process limit.
    signalGroup(pid, 'SIGKILL')
  }
}

const readNewestPid = (): number => Number(readFileSync('/proc/loadavg', 'latin1').split(' ')[4])

/**
 * Linux allocates pids sequentially, so a short job's descendants have pids just above `pid`.
 */
function haveLaterPidsExited(pid: number): boolean {
  try {
    const newest = readNewestPid()
    if (newest === pid) return true
    if (!(newest > pid && newest <= pid + MAX_SCANNED_PIDS)) return false
    for (let laterPid = pid + 1; laterPid <= newest; laterPid++) {
      if (existsSync(`/proc/${laterPid}`)) return false
    }
    return readNewestPid() === newest
  } catch {
    return false
  }
}

/**
 * Lets a short job skip `killProcessTree`. Call it after the shell exits and its output closes.
 */
export function hasNoDescendants({ pid, startedAt }: ProcessTree): boolean {
  const elapsedMs = performance.now() - startedAt
  if (process.platform === 'linux')
    return elapsedMs < PID_SCAN_MAX_AGE_MS && haveLaterPidsExited(pid)
  return elapsedMs < MIN_DETACH_MS && !signalGroup(pid, 0)
}

// All jobs share one watchdog: one per job would double the cost of a short step.
const watchedTrees = new Set<ProcessTree>()
let watchdog: ReturnType<typeof startHelper> | undefined
let idleTimer: Timer | undefined

function startWatchdog(bash: string): ReturnType<typeof startHelper> {
  const started = startHelper(bash, [WATCHDOG_SCRIPT, 'chain-watchdog'])
  started.unref()
  void started.exited.then(() => {
    if (watchdog === started) watchdog = undefined
  })
  return started
}

async function updateWatchdog(): Promise<void> {
  const line = [...watchedTrees].map(({ pid, tag }) => `${pid} ${tag}`).join(' ')
  try {
    await Promise.all([watchdog?.stdin.write(`${line}\n`), watchdog?.stdin.flush()])
  } catch {
    // A killed watchdog must not fail the job.
  }
}

/**
 * Kills the tree if the host dies. Call it before the shell starts, and again once `pid` is set.
 */
export function watchProcessTree(processTree: ProcessTree): void {
  if (process.platform === 'win32') return
  clearTimeout(idleTimer)
  watchdog ??= startWatchdog(processTree.bash)
  watchedTrees.add(processTree)
  void updateWatchdog()
}

export function unwatchProcessTree(processTree: ProcessTree): void {
  if (!watchedTrees.delete(processTree)) return
  void updateWatchdog()
  if (watchedTrees.size > 0) return
  idleTimer = setTimeout(() => {
    watchdog?.kill()
    watchdog = undefined
  }, WATCHDOG_IDLE_MS).unref()
}
