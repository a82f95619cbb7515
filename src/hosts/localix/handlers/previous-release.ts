// An update loads beside the old release, whose runs would continue and write the same files.
import type { LocalixRegistry, LocalixRuntime } from '../runtime'

/**
 * The in-process state of release 0.1.0. It has no `retire` method, so it is cleared instead.
 */
interface LegacyRegistry {
  desks: Map<string, { state: object; runtime: { platform: object }; cancelTimer?: () => void }>
  guests: Map<string, unknown>
}

function retireLegacyRegistry(registry: LegacyRegistry): void {
  Object.defineProperty(registry, 'power', { get: () => 'off', set() {} })
  for (const legacyRunner of registry.desks.values()) {
    const inertRuntime = {
      ...legacyRunner.runtime,
      platform: { ...legacyRunner.runtime.platform, write() {} },
    }
    legacyRunner.cancelTimer?.()
    legacyRunner.state = {
      ...legacyRunner.state,
      chain: undefined,
      flight: undefined,
      stray: undefined,
      errands: [],
    }
    Object.defineProperty(legacyRunner, 'runtime', { get: () => inertRuntime, set() {} })
  }
  registry.desks.clear()
  registry.guests.clear()
}

/** Stops other releases' runners. Their runs are then loaded from disk and paused. */
export function retireOtherReleases({ platform: { shared }, ctx, registry }: LocalixRuntime): void {
  for (const [key, value] of shared) {
    if (value === registry || !key.endsWith(`/${ctx.stateDir}`)) continue
    const other = value as LocalixRegistry | LegacyRegistry
    if ('retire' in other) other.retire()
    else retireLegacyRegistry(other)
    shared.delete(key)
    registry.wasUpdated = true
  }
}
