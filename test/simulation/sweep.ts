// Runs a range of seeds and prints only the violations. For a single seed, prints its trace.
// Usage: npm run simulate -- <first seed> [<last seed>]
import * as z from 'zod/mini'
import { simulateRun } from './simulate'

const seedSchema = z.coerce.number().check(z.int(), z.nonnegative())
const range = z.tuple([seedSchema, z.optional(seedSchema)]).safeParse(process.argv.slice(2)).data
if (!range) {
  console.error('Usage: npm run simulate -- <first seed> [<last seed>]')
  process.exit(2)
}

const [firstSeed, lastSeed = firstSeed] = range
let failedSeedCount = 0
for (let seed = firstSeed; seed <= lastSeed; seed++) {
  const { violations, trace } = await simulateRun(seed)
  if (firstSeed === lastSeed) console.log(trace.join('\n'))
  if (violations.length === 0) continue
  failedSeedCount++
  console.log(`seed ${seed}: ${violations[0]}`)
}
console.log(`${failedSeedCount} of ${lastSeed - firstSeed + 1} seeds violate an invariant.`)
process.exitCode = failedSeedCount > 0 ? 1 : 0
