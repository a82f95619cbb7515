import { afterAll, describe, expect, test } from 'bun:test'
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DIST } from '../../dev/fake-localix'
import { FEATURES } from './features'
import { applyMutation, MUTANTS } from './mutants'
import { simulateRun } from './simulate'

const DEFAULT_RUN_COUNT = 800
const MAX_SEEDS_PER_MUTANT = 3_000
const RUN_COUNT = Number(process.env.SIMULATION_RUNS ?? DEFAULT_RUN_COUNT)
const FIRST_SEED = Number(process.env.SIMULATION_SEED ?? 0)
const scratch = mkdtempSync(join(tmpdir(), 'chain-mutant-'))
afterAll(() => rmSync(scratch, { recursive: true }))

const baselineCache = new Map()

/** Returns the result of `seed` on the unmutated build. Caches the default seeds. */
async function getBaselineRun(seed) {
  const { violations, coverage, trace } = baselineCache.get(seed) ?? (await simulateRun(seed))
  const run = { violations, coverage, trace: violations.length > 0 ? trace : [] }
  if (seed < DEFAULT_RUN_COUNT) baselineCache.set(seed, run)
  return run
}

test(
  `no invariant is violated in ${RUN_COUNT} random runs`,
  async () => {
    const coverage = []
    const failures = []
    let trace = ''
    for (let seed = FIRST_SEED; seed < FIRST_SEED + RUN_COUNT; seed++) {
      const run = await getBaselineRun(seed)
      coverage.push(...run.coverage)
      if (run.violations.length === 0) continue
      failures.push(`seed ${seed}: ${run.violations[0]}`)
      trace ||= `seed ${seed}\n${run.trace.join('\n')}`
    }
    expect(failures, trace).toEqual([])
    if (RUN_COUNT < DEFAULT_RUN_COUNT) return
    // Coverage checks: an engine that does nothing would violate no invariant.
    const getFrequency = (feature) => coverage.filter((one) => one === feature).length / RUN_COUNT
    expect(FEATURES.filter((feature) => getFrequency(feature) === 0)).toEqual([])
    expect(getFrequency('ends finished')).toBeGreaterThan(0.4)
    expect(getFrequency('ends paused')).toBeGreaterThan(0.1)
    expect(getFrequency('ends stopped')).toBeGreaterThan(0.03)
  },
  30_000 + RUN_COUNT * 300,
)

describe('the simulation catches a mutant that', () => {
  test.each(Object.keys(MUTANTS))(
    '%s',
    async (mutant) => {
      const [rule, feature, name, change] = MUTANTS[mutant]
      const app = mkdtempSync(join(scratch, 'app-'))
      cpSync(join(DIST, 'chain'), app, { recursive: true })
      const path = join(app, 'backend.js')
      writeFileSync(path, applyMutation(readFileSync(path, 'utf8'), name, change))
      let isCaught = false
      for (let seed = 0; seed < MAX_SEEDS_PER_MUTANT && !isCaught; seed++) {
        const { coverage, violations: baselineViolations } = await getBaselineRun(seed)
        if (baselineViolations.length > 0 || !coverage.has(feature)) continue
        isCaught = (await simulateRun(seed, app)).violations.some((one) => rule.test(one))
      }
      expect(isCaught).toBe(true)
    },
    240_000,
  )
})
