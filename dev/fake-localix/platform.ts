// The app's clock, transport, file system and shell on virtual time. After the process is
// killed, no timer fires and no promise settles.
import { systemPlatform } from '../../src/hosts/localix/platform'

const NEVER_SETTLES = new Promise(() => {})
const KILLED = { kind: 'killed', signal: 'SIGTERM', stdout: '', stderr: '' }

/** Results of `checkSyntax` by script text, cached because each check spawns bash. */
const syntaxCheckCache = new Map()

function startScriptedShell(script, job) {
  const abort = new AbortController()
  const killed = new Promise((resolve) =>
    abort.signal.addEventListener('abort', () => resolve(KILLED)),
  )
  const ended = Promise.race([killed, Promise.try(script, job, abort.signal)])
  return { ended, kill: () => abort.abort(), getRecentOutput: () => '' }
}

function startRealShell(host, job) {
  const shell = systemPlatform.shell.start(job)
  return { ...shell, ended: host.shellBlocksClock ? host.trackRealWork(shell.ended) : shell.ended }
}

export function createVirtualPlatform(host, process, sendRequest) {
  const bootedAt = host.clock.now()
  const running = new Set()
  process.onKill = () => running.forEach((shell) => shell.kill())

  const settleIfAlive = (work) =>
    work.then(
      (value) => (process.isAlive ? value : NEVER_SETTLES),
      (error) => (process.isAlive ? Promise.reject(error) : NEVER_SETTLES),
    )
  const throwIfFault = (fault) => {
    if (fault) throw new Error(fault)
  }
  const files = Object.fromEntries(
    Object.entries(systemPlatform.files).map(([method, operation]) => [
      method,
      async (path, ...rest) => {
        const delayMs = host.diskDelayMs(path)
        if (delayMs > 0) await host.sleep(delayMs)
        if (!process.isAlive) return NEVER_SETTLES
        if (method === 'readFile') throwIfFault(host.getReadFault(path))
        if (method === 'writeFile' || method === 'appendFile') {
          throwIfFault(host.getWriteFault(path))
          host.appWriteCount++
        }
        return operation(path, ...rest)
      },
    ]),
  )

  return {
    ...systemPlatform,
    shared: new Map(),
    now: host.now,
    getElapsedMs: () => host.clock.now() - bootedAt,
    setTimer(ms, task) {
      let isPending = true
      const releaseTimer = () => {
        if (isPending && process.isAlive) host.appTimerCount--
        isPending = false
      }
      host.appTimerCount++
      const cancel = host.clock.schedule(ms, () => (releaseTimer(), process.isAlive && task()))
      return () => (releaseTimer(), cancel())
    },
    transport: (url, request) =>
      settleIfAlive(Promise.resolve()).then(() => settleIfAlive(sendRequest(url, request))),
    files,
    checkouts: Object.fromEntries(
      Object.entries(systemPlatform.checkouts).map(([method, operation]) => [
        method,
        (...args) =>
          settleIfAlive(
            host.checkouts?.[method](...args) ?? host.trackRealWork(operation(...args)),
          ),
      ]),
    ),
    shell: {
      hasVariable: (name) => systemPlatform.shell.hasVariable(name),
      start(job) {
        host.shells.push(job)
        const shell = host.shell ? startScriptedShell(host.shell, job) : startRealShell(host, job)
        running.add(shell)
        return { ...shell, ended: settleIfAlive(shell.ended.finally(() => running.delete(shell))) }
      },
      checkSyntax(text) {
        if (!syntaxCheckCache.has(text))
          syntaxCheckCache.set(text, systemPlatform.shell.checkSyntax(text))
        return settleIfAlive(host.trackRealWork(syntaxCheckCache.get(text)))
      },
    },
  }
}
