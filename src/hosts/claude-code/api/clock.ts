import type { Clock } from '../../../host'

export const clock: Clock = {
  now: () => Date.now(),
  getElapsedMs: () => performance.now(),
  setTimer(delayMs, callback) {
    const timer = setTimeout(callback, delayMs)
    return () => clearTimeout(timer)
  },
}
