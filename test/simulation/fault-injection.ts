// Fault injection for Localix, the app and the disk.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isModelStep } from './chain-generator'

/** A restart marks a turn as interrupted at any time until its teardown has finished. */
function interruptByRestart(attempt) {
  if (attempt.isRunning) attempt.interrupt()
  if (!isModelStep(attempt.step) || attempt.chat.isBusy) attempt.isUnobservable = true
  // The restart also killed the attempt's sub-agents.
  if (attempt.pendingReportCount > 0) attempt.isUnobservable = true
  attempt.pendingReportCount = 0
}

function interruptByDeletion(attempt, chat) {
  attempt.isUnobservable = true
  if (attempt.chat === chat && (attempt.isRunning || attempt.result === 'unstarted'))
    attempt.interrupt()
  attempt.pendingReportCount = 0
}

async function killAndRestart(run, meanwhile?) {
  const { host, oracle } = run
  if (oracle.lastAttempt) interruptByRestart(oracle.lastAttempt)
  oracle.onKill(run.hasUnsavedState())
  await host.restart(meanwhile)
  // The app yields to the event loop between the chats that it recovers.
  for (let remaining = host.chats.size; remaining >= 0; remaining--) await host.advanceTime(0)
  // With a slow disk it yields later too, and the clock must not skip ahead meanwhile.
  if (!oracle.coverage.has('the disk is slow')) return
  for (let ms = 0; ms < 500 * host.chats.size; ms += 100) host.clock.schedule(ms, () => {})
}

const getStatePath = ({ host, chat }) => join(host.getChatDirectory(chat.id), 'chain.json')

/** Keeps the state file of the time at which `attempt` started, for a power loss to restore. */
export function recordSavedState(run, attempt) {
  if (existsSync(getStatePath(run))) attempt.savedState = readFileSync(getStatePath(run))
}

/** Gives each file operation a random latency, so that events arrive during saves and loads. */
export function slowDownDisk(run) {
  const { host, prng, oracle } = run
  oracle.recordFeature('the disk is slow')
  host.diskDelayMs = () => {
    const delayMs = prng.pick([0, 1, 1, 5, 40, 150])
    run.diskBusyUntil = Math.max(run.diskBusyUntil, host.clock.now() + delayMs)
    return delayMs
  }
}

export const FAULT_INJECTORS = {
  'another app is switched': ({ host }) => host.app.reconcile(),
  'the settings change': ({ host }) => host.app.load(),
  'the app is replaced': ({ host }) => host.app.replaceBackend(),
  async 'the app is disabled'({ host, oracle }) {
    if (oracle.lastAttempt && !isModelStep(oracle.lastAttempt.step))
      oracle.lastAttempt.isUnobservable = true
    host.app.disable()
    await host.advanceTime(2_000)
    if (!oracle.pause && oracle.lastAttempt) oracle.addBarrier('the app was disabled')
    await host.app.load()
  },
  async 'Localix is killed'(run) {
    await killAndRestart(run)
  },
  /** Restores the state from the start of an earlier step, whose result is in the history. */
  async 'the power fails'(run) {
    const { oracle, prng } = run
    const { attempts, lastAttempt } = oracle
    const candidates = attempts
      .slice(0, attempts.indexOf(lastAttempt))
      .filter(
        (one) =>
          one.savedState && ['succeeded', 'unread'].includes(one.outcome) && !one.isUnobservable,
      )
    if (candidates.length === 0 || run.hasAppended || oracle.isLost) return
    const { savedState } = prng.pick(candidates)
    oracle.onPowerLoss()
    await killAndRestart(run, () => writeFileSync(getStatePath(run), savedState))
  },
  async 'the file is damaged'(run) {
    const { host, oracle, prng } = run
    const path = getStatePath(run)
    if (!oracle.lastAttempt || !existsSync(path) || prng.nextBoolean(0.5)) return
    await killAndRestart(run, () => writeFileSync(path, '{"version":2,"mem'))
    oracle.isLost = true
    await host.advanceTime(1_000 * host.chats.size)
    const wasNotified = oracle.notices.some(({ message }) => message.includes('cannot read'))
    oracle.assertInvariant(wasNotified, 'the user was not notified of a damaged file')
  },
  'the disk is full'(run) {
    const { host, prng } = run
    run.isDiskFull = true
    host.getWriteFault = (path) => {
      if (!path.includes('/chats/')) return undefined
      run.failedWriteAt = host.clock.now()
      return 'no space left'
    }
    host.clock.schedule(prng.pick([20, 300, 12_000]), () => {
      run.isDiskFull = false
      host.getWriteFault = () => undefined
    })
  },
  'Localix does not respond'(run) {
    const { host, prng, oracle } = run
    run.isDown = true
    host.clock.schedule(prng.pick([500, 3_000, 20_000]), () => {
      run.isDown = false
      // After a stop, no resume can observe the outcome of the step that was still running.
      if (oracle.isStopped && oracle.lastAttempt) oracle.lastAttempt.isUnobservable = true
    })
  },
  'the clock is set back': ({ host, prng }) => host.shiftWallClock(-prng.pick([5_000, 3_600_000])),
  async 'a chat is deleted'(run) {
    const { host, oracle, prng } = run
    const chat = run.openedChat ?? (prng.nextBoolean(0.3) ? run.chat : undefined)
    if (!chat || !host.chats.has(chat.id)) return
    oracle.recordFeature(chat === run.chat ? 'the first chat is deleted' : 'a new chat is deleted')
    if (oracle.lastAttempt) interruptByDeletion(oracle.lastAttempt, chat)
    host.deleteChat(chat)
    if (chat !== run.chat) return
    // The state file was deleted with the chat, so only this process can notify the user.
    await host.advanceTime(60_000)
    oracle.isLost = true
  },
}
