// `npm run test:localix`: runs the conformance suite on a real Localix.
import { resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { browserPath } from '../browser/tab-driver'

const USAGE = 'Usage: npm run test:localix -- [--kanban DIR] [--only PATTERN] [--] <command> [args]'

const { values, positionals } = parseArgs({
  options: { kanban: { type: 'string' }, only: { type: 'string', default: '.' } },
  allowPositionals: true,
})
const [program, ...args] = positionals
const cwd = process.env.INIT_CWD ?? process.cwd()
const executable = program && Bun.which(program, { cwd })
if (!executable) {
  console.error(program ? `Cannot find the executable "${program}".\n${USAGE}` : USAGE)
  process.exit(2)
}

const kanban = values.kanban && resolve(cwd, values.kanban)
const options = JSON.stringify({ command: [executable, ...args], kanban })
const { exitCode } = Bun.spawnSync(
  [process.execPath, 'test', `${import.meta.dir}/conformance.test.ts`, '-t', values.only],
  { env: { ...process.env, CHAIN_TEST_LOCALIX: options }, stdio: ['ignore', 'inherit', 'inherit'] },
)
if (!kanban) console.log('Skipped the board cases: pass --kanban DIR to run them.')
if (!browserPath) console.log('Skipped the window cases: put chromium on PATH, or set CHROMIUM.')
process.exit(exitCode ?? 1)
