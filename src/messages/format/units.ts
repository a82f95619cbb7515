// Formats times and prices.

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000))
  const minutes = Math.floor(seconds / 60)
  const [major, minor] =
    minutes >= 60
      ? [`${Math.floor(minutes / 60)}h`, minutes % 60 && `${minutes % 60}m`]
      : [minutes && `${minutes}m`, seconds % 60 && `${seconds % 60}s`]
  return [major, minor].filter(Boolean).join(' ') || '0s'
}

export const formatDollars = (costUsd: number): string =>
  costUsd > 0 && costUsd < 0.005 ? 'under $0.01' : `$${costUsd.toFixed(2)}`

/** Local time, to the second. */
export const formatTime = (epochMs: number): string => new Date(epochMs).toTimeString().slice(0, 8)

export const formatDateTime = (epochMs: number): string =>
  `${new Date(epochMs).toDateString().slice(4, 10)}, ${formatTime(epochMs).slice(0, 5)}`

export const formatUsage = (ms: number | undefined, cost: number): string =>
  [ms !== undefined && formatDuration(ms), cost > 0 && formatDollars(cost)]
    .filter(Boolean)
    .join(', ')
