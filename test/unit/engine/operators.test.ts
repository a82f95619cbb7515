import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { createEndedEvent, EngineHarness } from '../helpers/engine-harness'

/** Runs a chain of `/sh` steps with the exit codes from `getExitCode`. */
function runChain(text, getExitCode) {
  const engine = new EngineHarness(text)
  const ran = []
  while (engine.activeTask) {
    const line = engine.state.run.attempt.text.replace(/^\S+ /, '')
    engine.dispatch(createEndedEvent(engine.activeTask, getExitCode(line, ran))).settleWaits()
    ran.push(line)
  }
  return { ran, isDone: engine.state.run.status.endReason === 'done' }
}

// Each step has a list of exit codes, one per execution, so that a retry can succeed.
const exits = fc.constantFrom('0', '0', '1', '1', '10', '110', '01')
const { list } = fc.letrec((tie) => ({
  step: fc.oneof(
    { maxDepth: 2, depthIdentifier: 'step' },
    { weight: 4, arbitrary: fc.record({ exits }) },
    { weight: 1, arbitrary: fc.record({ group: tie('list') }) },
  ),
  pipeline: fc.array(tie('step'), { minLength: 1, maxLength: 2 }),
  item: fc.record({
    op: fc.constantFrom('&&', '||', ';'),
    pipeline: tie('pipeline'),
    retry: fc.oneof(
      { weight: 4, arbitrary: fc.constant(undefined) },
      { weight: 1, arbitrary: fc.record({ limit: fc.integer({ min: 1, max: 3 }), repair: exits }) },
    ),
  }),
  list: fc.array(tie('item'), { minLength: 1, maxLength: 4 }),
}))

// Chain runs a pipeline sequentially, so a consumer does not run after its producer fails.
const SPELLINGS = {
  chain: {
    step: (text) => `/sh ${text}`,
    group: (text) => `(${text})`,
    pipeline: (parts) => parts.join(' | '),
    retry: (limit, check, repair) => `(/retry ${limit} ${check} || ${repair})`,
  },
  bash: {
    step: (text) => text,
    group: (text) => `{ ${text}; }`,
    pipeline: (parts) => `{ ${parts.join(' && ')}; }`,
    retry: (limit, check, repair) =>
      Array<string>(limit - 1)
        .fill('')
        .reduce((rest) => `{ ${check} || { ${repair} && ${rest}; }; }`, check),
  },
}

function formatSteps(items, words) {
  let steps = 0
  const leaf = (codes) => words.step(`s ${steps++} ${codes}`)
  const step = ({ group, exits: codes }) => (group ? words.group(all(group)) : leaf(codes))
  const item = ({ pipeline, retry }) => {
    const text = words.pipeline(pipeline.map(step))
    return retry ? words.retry(retry.limit, text, leaf(retry.repair)) : text
  }
  const all = (some) => some.map((one, i) => (i ? ` ${one.op} ` : '') + item(one)).join('')
  return all(items)
}

function getExitCode(line, ran) {
  const codes = line.split(' ')[2]
  return Number(codes[ran.filter((one) => one === line).length % codes.length])
}

const runBash = (lines) =>
  String(Bun.spawnSync(['bash'], { stdin: Buffer.from(lines.join('\n')) }).stdout)

test('operators, groups, pipes and retries choose the same steps as bash, and end as it does', async () => {
  const samples = (await fc.sample(list, { seed: 7, numRuns: 1_000 })).filter(
    (items) => formatSteps(items, SPELLINGS.chain).split('/sh').length <= 60,
  )
  const theirs = runBash([
    's() { printf "s $1 $2,"; at=$((runs[$1]++ % ${#2})); return ${2:at:1}; }',
    ...samples.map((items) => `runs=(); ${formatSteps(items, SPELLINGS.bash)}; echo "=$?"`),
  ])
  const ours = samples.map((items) => {
    const { ran, isDone } = runChain(formatSteps(items, SPELLINGS.chain), getExitCode)
    return `${ran.join(',')},=${isDone ? 0 : 1}`
  })
  expect(samples.length).toBeGreaterThan(900)
  expect(ours).toEqual(theirs.trim().split('\n'))
})

test("with bash's own pipes and pipefail, the same pipelines start and the line ends the same", async () => {
  const step = fc.record({ op: fc.constantFrom('&&', '||', ';', '|'), exit: fc.constantFrom(0, 1) })
  const samples = await fc.sample(fc.array(step, { minLength: 1, maxLength: 7 }), {
    seed: 7,
    numRuns: 300,
  })
  const join = (steps, name) =>
    steps
      .map(({ op, exit }, i) => `${i ? op : ''} ${name}${i && op === '|' ? 'r' : 's'} ${i} ${exit}`)
      .join(' ')
  const theirs = runBash([
    'set -o pipefail; exec 3>&1; s() { printf "s $1 $2," >&3; return $2; }; r() { return $2; }',
    ...samples.map((steps) => `${join(steps, '')}; echo "=$?"`),
  ])
  const ours = samples.map((steps) => {
    const { ran, isDone } = runChain(join(steps, '/sh '), getExitCode)
    return `${ran.filter((line) => line.startsWith('s')).join(',')},=${isDone ? 0 : 1}`
  })
  expect(ours).toEqual(theirs.trim().split('\n'))
})

test('a retry checks at most its count, repairs only between checks, and goes on only when green', async () => {
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 25 }), fc.nat(26), (limit, reds) => {
      const isRed = (line, before) => Number(line === 'check' && before.length / 2 < reds)
      const rounds = Array.from({ length: Math.min(reds, limit - 1) }, () => ['check', 'fix'])
      const { ran } = runChain(`retry ${limit} /sh check || /sh fix && /sh commit`, isRed)
      expect(ran).toEqual([...rounds.flat(), 'check', ...(reds < limit ? ['commit'] : [])])
    }),
    { seed: 7, numRuns: 300 },
  )
})
