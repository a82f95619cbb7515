// `npm run test:claude-code`: runs the conformance suite and the terminal test on Claude Code.
import { join } from 'node:path'
import { parseArgs } from 'node:util'

/** A process starts slowly over ACP, so that mode runs the cases in which the client matters. */
const ACP_CASES = 'any client|over ACP|stop kills|a restart pauses|confirmation'
/** Stream mode runs these groups in a second process. */
const SECOND_SHARD = '\\) (timeouts|Claude Code) '

const { values, positionals } = parseArgs({
  options: { only: { type: 'string' } },
  allowPositionals: true,
})
if (!Bun.which('claude') || !Bun.which('claude-agent-acp')) {
  console.error('Expected `claude` and `claude-agent-acp` on PATH.')
  process.exit(2)
}

const CONFORMANCE_PATH = join(import.meta.dir, '../conformance.test.ts')
/** Each mode's test file, and the title pattern of each of its processes. */
const RUNS = {
  stream: [CONFORMANCE_PATH, [SECOND_SHARD, `^(?!.*(${SECOND_SHARD}))`]],
  acp: [CONFORMANCE_PATH, [ACP_CASES]],
  terminal: [join(import.meta.dir, 'terminal.test.ts'), ['.']],
  install: [join(import.meta.dir, 'install.test.ts'), ['.']],
}

/** The processes run concurrently, so each one's output is printed when it ends. */
async function runTests(mode, path, pattern) {
  const { exitCode, stderr } = await Bun.$`${process.execPath} test ${path} -t ${pattern}`
    .env({ ...process.env, CHAIN_TEST_CLAUDE_MODE: mode })
    .quiet()
    .nothrow()
  console.error(String(stderr))
  return exitCode
}

const runs = (positionals.length > 0 ? positionals : Object.keys(RUNS)).flatMap((mode) => {
  const [path, patterns] = RUNS[mode]
  return (values.only ? [values.only] : patterns).map((pattern) => runTests(mode, path, pattern))
})
process.exit((await Promise.all(runs)).some(Boolean) ? 1 : 0)
