// `npm run bench [-- name…]`: measures the built app on the fake Localix against baselines.
import { cpus } from 'node:os'
import { parseArgs } from 'node:util'
import { benchIdle, benchOutsideChain, benchStop, benchTools, benchTurns } from './entry-points'
import { benchGrowth, benchHandoff, benchMemory, benchScale, benchShell } from './handoff'
import { benchHistory, benchSmallHistory } from './history'
import { HEADER } from './measure'
import { benchNight } from './overnight'
import { benchParser } from './parser'
import { benchPicker, benchPrograms } from './processes'

/** Ordered by impact on the user. */
const BENCHMARKS = {
  turns: benchTurns,
  stop: benchStop,
  handoff: benchHandoff,
  growth: benchGrowth,
  shell: benchShell,
  picker: benchPicker,
  records: benchHistory,
  outside: benchOutsideChain,
  night: benchNight,
  idle: benchIdle,
  parser: benchParser,
  scale: benchScale,
  memory: benchMemory,
  tools: benchTools,
  'small-records': benchSmallHistory,
  programs: benchPrograms,
}

/** Runs each benchmark in its own process, to isolate heap and JIT state. */
function runBenchmarks(names) {
  console.log(`Bun ${Bun.version} on ${cpus().length} cores of ${cpus()[0].model}.\n\n${HEADER}`)
  for (const name of names) {
    const command = [process.execPath, import.meta.path, '--rows-of', name]
    const { success } = Bun.spawnSync(command, { stdio: ['ignore', 'inherit', 'inherit'] })
    if (!success) process.exitCode = 1
  }
}

const { values, positionals: requested } = parseArgs({
  options: { 'rows-of': { type: 'string' } },
  allowPositionals: true,
})
const unknown = requested.find((name) => !Object.hasOwn(BENCHMARKS, name))
if (unknown) {
  console.error(`Expected one of ${Object.keys(BENCHMARKS).join(', ')}, but got ${unknown}.`)
  process.exit(2)
}

if (values['rows-of']) await BENCHMARKS[values['rows-of']]()
else runBenchmarks(requested.length > 0 ? requested : Object.keys(BENCHMARKS))
