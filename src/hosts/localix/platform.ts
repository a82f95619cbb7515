// The runner's process dependencies. Tests inject their own clock, transport, disk and shell.
import { createCheckoutReader } from '../../git/checkout-reader'
import type { Clock } from '../../host'
import type { CheckoutReader } from '../../shared/checkout'
import type { Shell } from '../../shared/shell'
import { createShell } from '../../shell/shell'
import type { FileSystem } from '../../store/file-system'
import { nodeFileSystem } from '../node/file-system'
import { nodeGit } from '../node/git'
import { bunProcesses } from '../node/processes'
import { fetchTransport, type Transport } from './api/http'

export interface Platform extends Clock {
  files: FileSystem
  transport: Transport
  shell: Shell
  checkouts: CheckoutReader
  /** Process-wide state: Localix imports a changed backend as a second module instance. */
  shared: Map<string, unknown>
}

const SHARED_STATE_KEY = Symbol.for('localix-chain')
const process: typeof globalThis & { [SHARED_STATE_KEY]?: Map<string, unknown> } = globalThis

export const systemPlatform: Platform = {
  files: nodeFileSystem,
  now: () => Date.now(),
  getElapsedMs: () => performance.now(),
  setTimer(delayMs, callback) {
    const timer = setTimeout(callback, delayMs)
    return () => clearTimeout(timer)
  },
  transport: fetchTransport,
  // Localix writes this directory into every project.
  checkouts: createCheckoutReader(nodeGit, ['.localix/cache']),
  shell: createShell(bunProcesses, nodeFileSystem),
  shared: (process[SHARED_STATE_KEY] ??= new Map()),
}
