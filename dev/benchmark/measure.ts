// Timing helpers and the Markdown result table.

export const getMedian = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]

export async function measureDuration(work) {
  const startedAt = performance.now()
  await work()
  return performance.now() - startedAt
}

/** Returns a sampler for the mean duration of `work` over `calls` calls. */
export const createPerCallSampler = (calls, work) => async () =>
  (await measureDuration(async () => {
    for (let i = 0; i < calls; i++) await work(i)
  })) / calls

/**
 * Returns each sampler's median. Samplers are interleaved to cancel drift. Round 0 is warm-up.
 */
export async function measureInterleaved(rounds, ...samplers) {
  const samples = samplers.map(() => [])
  for (let round = 0; round <= rounds; round++)
    for (const [i, sample] of samplers.entries()) {
      const values = [await sample()].flat()
      if (round > 0) samples[i].push(...values)
    }
  return samples.map(getMedian)
}

export const roundValue = (value) => Number(value.toPrecision(Math.abs(value) < 100 ? 2 : 3))

function formatDuration(ms) {
  if (ms < 0.001) return `${roundValue(ms * 1e6)} ns`
  return ms < 1 ? `${roundValue(ms * 1e3)} µs` : `${roundValue(ms)} ms`
}

const formatRatio = (ratio) => `${Number(ratio.toPrecision(3))}x`
const formatRange = (durations) => durations.map(formatDuration).join(' → ')

export const HEADER = '| What | Chain | Floor | Ratio | Target |\n| --- | --- | --- | --- | --- |'

export function printRow(label, { measured, baseline = '', ratio = '', target, isMet }) {
  const verdict = target ? `${target}: ${isMet ? 'met' : '**missed**'}` : ''
  console.log(`| ${[label, measured, baseline, ratio, verdict].join(' | ')} |`)
}

export function printRatioRow(label, [measured, baseline], limit?) {
  printRow(label, {
    measured: formatDuration(measured),
    baseline: formatDuration(baseline),
    ratio: formatRatio(measured / baseline),
    target: limit && `≤ ${limit}x`,
    isMet: measured / baseline <= limit,
  })
}

/** Prints the ratio `large / small` and compares it with `allowed`. */
export function printGrowthRow(label, [small, large], allowed, baseline = []) {
  printRow(label, {
    measured: formatRange([small, large]),
    baseline: formatRange(baseline),
    ratio: `grows ${formatRatio(large / small)}`,
    target: `≤ ${formatRatio(allowed)}`,
    isMet: large / small <= allowed,
  })
}

export function printCountRow(label, count, limit) {
  const target = limit === 0 ? 'none' : `≤ ${limit}`
  printRow(label, { measured: roundValue(count), target, isMet: count <= limit })
}
