// Hand-off on Claude Code: the time from one model response to the next step's model request.
// The floor is a mod that only submits the next step. Needs `claude` and `claude-agent-acp` on PATH.
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { connectAcp } from '../../test/hosts/claude-code/acp-client'
import { createEnvironment } from '../../test/hosts/claude-code/environment'
import { getContentText } from '../../test/hosts/claude-code/messages-api'
import { connectStream } from '../../test/hosts/claude-code/stream-client'
import { waitUntil } from '../../test/hosts/wait'
import { HEADER, measureInterleaved, printRatioRow } from './measure'

const MAX_RATIO = 1.3
/** A run's samples are its last hand-offs, at most this many. */
const MAX_SAMPLE_COUNT = 30
const SHORT_CHAIN = { stepCount: 16, replyLength: 5, roundCount: 4 }
const LONG_CHAIN = { stepCount: 100, replyLength: 4_000, roundCount: 1 }
const SCENARIOS = [
  { label: 'stream', connect: connectStream, ...SHORT_CHAIN },
  { label: 'ACP', connect: connectAcp, ...SHORT_CHAIN },
  { label: 'stream, end of 100 steps with 4 kB replies', connect: connectStream, ...LONG_CHAIN },
]
/** A real response takes seconds, in which the work that follows a request is done. */
const RESPONSE_DELAY_MS = 100
const PLUGIN_DIRECTORY = join(import.meta.dir, '../../dist/claude-code')

const buildFloorMod = (stepCount) => `
let remainingCount = ${stepCount - 1}
export function register(on) {
  on('turn.complete', ($, event, next) => {
    if (remainingCount-- > 0) void $.command.run({ command: 'step' })
    return next(event)
  })
}`

async function installFloor(directory, stepCount) {
  await Bun.write(join(directory, '.claude-plugin/plugin.json'), '{"name":"chain"}')
  await Bun.write(join(directory, 'hooks/hooks.json'), '{"modules":["./register.js"]}')
  await Bun.write(join(directory, 'hooks/register.js'), buildFloorMod(stepCount))
}

const installChain = (directory) => cpSync(PLUGIN_DIRECTORY, directory, { recursive: true })

/** Returns the hand-off times of one run of `line` in a new process. */
async function sampleHandoffs({ connect, stepCount, replyLength }, install, line) {
  const handoffs = []
  let responseTime
  const environment = createEnvironment(async ({ messages }) => {
    if (responseTime !== undefined) handoffs.push(performance.now() - responseTime)
    await Bun.sleep(RESPONSE_DELAY_MS)
    const prompt = messages.slice(-2).map(getContentText).join('\n')
    const successLine = prompt.match(/Chain step succeeded: \w+/g)?.at(-1) ?? ''
    responseTime = performance.now()
    return { text: `${''.padEnd(replyLength, 'Done. ')}\n\n${successLine}` }
  })
  await install(join(environment.home, '.claude/skills/chain'), stepCount)
  await Bun.write(join(environment.directory, '.claude/commands/step.md'), 'Do the step.')
  const client = await connect(environment, { onText() {}, onState() {} })
  client.sendLine(line)
  for (let count = 1; count < stepCount; count++)
    await waitUntil(`step ${count + 1} has started`, () => handoffs.length >= count)
  await client.kill()
  await environment.close()
  return handoffs.slice(-MAX_SAMPLE_COUNT)
}

console.log(HEADER)
for (const scenario of SCENARIOS) {
  const chainLine = `/chain ${Array(scenario.stepCount).fill('/step').join(' && ')}`
  const medians = await measureInterleaved(
    scenario.roundCount,
    () => sampleHandoffs(scenario, installChain, chainLine),
    () => sampleHandoffs(scenario, installFloor, '/step'),
  )
  printRatioRow(`Hand-off on Claude Code, ${scenario.label}`, medians, MAX_RATIO)
}
