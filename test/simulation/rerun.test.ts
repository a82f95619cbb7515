// Simulates loops under random failures, stops, restarts, resumes and reruns. The oracle knows only
// which turns the scripted model received, and how it ended them.
import { expect, test } from 'bun:test'
import { createFixture, failWith, registerFixtureCleanup } from '../integration/fixture'
import { createPrng } from './prng'

registerFixtureCleanup()

const SEED_COUNT = 40
const MAX_ROUNDS = 40
const WRAPPERS = ['#', '(#)', '/timeout 9h (#)', '(/clear && #)']
const BODIES = ['/review $ITEM', '(/clear && /review $ITEM)', '/retry 2 /review $ITEM']

function generateLine(prng) {
  const body = prng.pick(BODIES).replace(/^\/retry.*/, '($&)')
  const loop = `/sh list | /each ${prng.nextBoolean(0.7) ? '--keep-going ' : ''}${body}`
  return `/chain /build | /set NAME && ${prng.pick(WRAPPERS).replace('#', loop)} | /note && /commit $NAME`
}

function installModel({ host, onVisiblePrompt }, prng, items) {
  const succeededLines: string[] = []
  host.shell = () => ({ kind: 'exited', code: 0, stdout: items.join('\n'), stderr: '' })
  onVisiblePrompt('/', async (turn) => {
    const isReview = turn.typed.startsWith('/review')
    if (isReview) await host.sleep(prng.pick([0, 0, 5_000]))
    if (turn.signal.aborted) return undefined
    if (isReview && prng.nextBoolean(0.35)) return failWith('a bug')(turn)
    succeededLines.push(turn.typed)
    return `result-${turn.typed.split(/[ /]/).at(-1)}`
  })
  return succeededLines
}

async function simulateRun(seed) {
  const prng = createPrng(seed)
  const fixture = await createFixture({ transportKind: 'direct' })
  const { host, typeLine, findTurn, getStatus } = fixture
  const items = ['a', 'b', 'c', 'd'].slice(0, 1 + prng.nextInteger(4))
  const succeededLines = installModel(fixture, prng, items)
  await typeLine(generateLine(prng))
  for (let round = 0; round < MAX_ROUNDS && !findTurn('/commit'); round++) {
    // A stop after the last item leaves no failed item, and so nothing for a rerun to continue.
    const hasUnfinishedItems = succeededLines.length < items.length
    const isStopped = hasUnfinishedItems && prng.nextBoolean(0.3)
    if (isStopped) await typeLine('/chain stop')
    await host.advanceTime(60_000)
    if (prng.nextBoolean(0.3)) await host.restart()
    const canResume = (await getStatus()).startsWith('**Paused')
    await typeLine(canResume && prng.nextBoolean(0.5) ? '/chain resume' : '/chain rerun --failed')
  }
  await host.advanceTime(60_000)
  expect(succeededLines.filter((line) => line !== '/note').toSorted()).toEqual([
    '/build',
    '/commit result-build',
    ...items.map((item) => `/review ${item}`),
  ])
  expect(succeededLines.slice(-2)).toEqual(['/note', '/commit result-build'])
  expect(findTurn('/note').text.match(/result-\w+/g)).toEqual(items.map((item) => `result-${item}`))
  expect(host.shells).toHaveLength(1)
}

test.each(Array.from({ length: SEED_COUNT }, (_, seed) => seed))(
  'seed %d: every item succeeds exactly once, before the later steps',
  simulateRun,
)
