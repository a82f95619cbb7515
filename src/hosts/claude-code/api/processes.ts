// `ProcessPort` on `$.process`.
import { customAlphabet } from 'nanoid'
import type { Environment, ProcessExit, ProcessPort, ProcessRequest } from '../../../shared/process'
import { KILL_TREE_SCRIPT } from '../../../shell/kill-script'
import type { Bash } from './bash'
import type { Api } from './types'

const generateJobId = customAlphabet('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ', 16)

/** Longer than `kill_tree` takes to escalate to SIGKILL and give up. */
const KILL_TIMEOUT_MS = 8_000
const KILLED: ProcessExit = { code: null, signal: 'SIGTERM' }

/**
 * Runs `"$@"` in a process group of its own, and kills its descendants when it exits, at SIGTERM, or
 * once Claude Code is gone. The output goes through pipes, since Linux cannot open Claude Code's
 * sockets as `/dev/stderr`. The script outlives those relays, since reading ends at its exit.
 */
const SUPERVISOR_SCRIPT = `${KILL_TREE_SCRIPT}
supervise() {
  set -m
  (export "$job_tag=1"; exec "$@") <&0 &
  job_pid=$!
  exec >/dev/null 2>&1
  (while kill -0 $PPID; do sleep 1; done; kill_tree $job_pid $job_tag) </dev/null &
  watchdog_pid=$!
  set +m
  trap : TERM
  wait $job_pid
  status=$?
  trap '' TERM
  (kill_tree $job_pid $job_tag)
  kill -- -$watchdog_pid
  return $status
}
relay() { trap '' TERM; exec cat; }
job_tag=$1; shift
set -o pipefail
trap : TERM
{ trap : TERM; supervise "$@" 2>&1 >&3 3>&- | relay >&2; } 3>&1 | relay
`

async function readUntilExit(
  api: Api,
  token: unknown,
  request: ProcessRequest,
): Promise<ProcessExit> {
  for (;;) {
    const piece = await api.process.read({ token })
    if ('exit' in piece) return piece.exit
    request.onOutput(piece.stream, piece.text)
  }
}

async function spawnProcess(api: Api, bash: Bash, request: ProcessRequest): Promise<ProcessExit> {
  const { cwd, env, stdin, signal = new AbortController().signal } = request
  const tag = `CHAIN_JOB_${generateJobId()}`
  const supervisor = [bash.path, '--norc', '-p', '-c', SUPERVISOR_SCRIPT, 'chain-job', tag]
  const argv = request.killsDescendants ? [...supervisor, ...request.argv] : request.argv
  if (signal.aborted) return KILLED
  const { token } = await api.process.open({ argv, cwd, env })
  // These calls reject once the process has exited, which the read loop reports.
  const closeChild = (): void => void api.process.close({ token }).catch(() => {})
  const writeInput = async (): Promise<void> => {
    if (stdin) await api.process.send({ token, text: stdin })
    await api.process.end({ token })
  }
  let killTimer: Timer | undefined
  const killChild = (): void => {
    api.process.signal({ token, signal: 'SIGTERM', to: 'group' }).catch(() => {})
    killTimer = setTimeout(closeChild, KILL_TIMEOUT_MS)
  }
  writeInput().catch(() => {})
  if (signal.aborted) killChild()
  signal.addEventListener('abort', killChild)
  // A read rejects if Claude Code has ended the process.
  const exit = await readUntilExit(api, token, request).catch(() => KILLED)
  signal.removeEventListener('abort', killChild)
  clearTimeout(killTimer)
  closeChild()
  return signal.aborted ? KILLED : exit
}

/** The API reads only variables whose names are literals in the hooks module. */
async function readEnvironment(api: Api, bash: Bash): Promise<Environment> {
  const script = `for name in $(compgen -e); do printf '%s\\0%s\\0' "$name" "\${!name}"; done`
  const fields = (await bash.runScript(api, script)).matchAll(/([^\0]*)\0([^\0]*)\0/g)
  return Object.fromEntries(fields.map(([, name, value]) => [name, value]))
}

export function createProcesses(api: Api, bash: Bash): ProcessPort {
  let environment: Environment | undefined
  const getEnvironment = async (): Promise<Environment> =>
    (environment ??= await readEnvironment(api, bash))
  return {
    spawn: (request) => spawnProcess(api, bash, request),
    findBash: () =>
      getEnvironment().then(
        () => bash.path,
        () => undefined,
      ),
    readEnvironment: getEnvironment,
    pathExists: (path) => api.fs.exists(path).catch(() => false),
  }
}
