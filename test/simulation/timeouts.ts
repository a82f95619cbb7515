// The duration of a step's work. A step inside `/timeout` sometimes hangs, and Chain must stop it.
import { TIMEOUT_MS } from './chain-generator'

const WORK_DURATIONS_MS = [0, 0, 0, 5, 40, 300, 7_000, 40_000]
/** Maximum time from the start of a timeout to the start of its step. */
const START_LATENCY_MS = 30_000

export async function simulateDuration({ host, prng, oracle, isFaultFree }, attempt, signal) {
  const { step } = attempt
  if (!step.hasTimeout) return host.sleep(prng.pick(WORK_DURATIONS_MS))
  signal.addEventListener('abort', () => {
    attempt.hasHitLimit = host.clock.now() - attempt.startedAt > TIMEOUT_MS - START_LATENCY_MS
    if (attempt.hasHitLimit)
      oracle.recordFeature(step.kind === 'sh' ? 'a command times out' : 'a turn times out')
    oracle.assertInvariant(attempt.hasHitLimit || !isFaultFree, `${step.tag} was stopped early`)
  })
  if (prng.nextBoolean(0.7)) return host.sleep(prng.pick(WORK_DURATIONS_MS))
  oracle.log(`${step.tag} hangs`)
  await host.sleep(TIMEOUT_MS + 1_000)
  attempt.hasOutlivedTimeout = !signal.aborted
  // After a fault, a stop or a pause may have ended the countdown.
  oracle.assertInvariant(signal.aborted || !isFaultFree, `${step.tag} outlived its timeout`)
}

/** Chain logs a failed call to the keep-awake switch or to stop a turn, and continues. */
export function listUnexpectedErrors({ host, isFaultFree }) {
  const isInjected = (error) =>
    !isFaultFree && /(toggles|keep-awake|\/stop) with status 50/.test(error)
  const isLeftOn = host.isKeptAwake && !host.appErrors.some(isInjected)
  const errors = host.appErrors.filter((error) => !isInjected(error))
  return isLeftOn ? [...errors, 'the keep-awake switch was left on'] : errors
}
