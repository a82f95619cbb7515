// Advances the displayed durations between responses while the page is connected.
import { formatUsage } from '../../../messages/format/units'
import { setText } from './dom'

const activeTimers = new Map<HTMLElement, { startMs: number; cost: number }>()

export function setUsage(
  target: HTMLElement,
  usage: { ms?: number; cost: number },
  isLive: boolean,
): void {
  const { ms, cost } = usage
  if (isLive && ms !== undefined)
    activeTimers.set(target, { startMs: performance.now() - ms, cost })
  else activeTimers.delete(target)
  setText(target, formatUsage(ms, cost))
}

export function setStaticText(target: HTMLElement, text?: string): void {
  activeTimers.delete(target)
  setText(target, text)
}

export function updateTimers(): void {
  for (const [target, { startMs, cost }] of activeTimers) {
    if (target.isConnected) setText(target, formatUsage(performance.now() - startMs, cost))
    else activeTimers.delete(target)
  }
}
