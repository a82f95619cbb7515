import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'

/** Starts a program that reads and writes one JSON value per line, in a process group of its own. */
export function spawnJsonLines([program, ...args], { directory, env }, onMessage) {
  const stdio = ['pipe', 'pipe', 'ignore']
  const child = spawn(program, args, { cwd: directory, env, stdio, detached: true })
  const exited = once(child, 'close').then(([code]) => code)
  createInterface({ input: child.stdout }).on('line', (line) => onMessage(JSON.parse(line)))
  return {
    exited,
    send: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
    endInput: () => child.stdin.end(),
    kill: async () => {
      if (child.exitCode === null && !child.signalCode) process.kill(-child.pid, 'SIGKILL')
      await exited
    },
  }
}
