// Benchmarks the latency from the end of a turn to the next submission, at several scales.
import { BASELINE, BOARD_BASELINE, ChatStepper, repeatStep } from './chat-stepper'
import {
  getMedian,
  measureDuration,
  measureInterleaved,
  printCountRow,
  printGrowthRow,
  printRatioRow,
  printRow,
} from './measure'

const CHAIN = { line: repeatStep('/build', 100) }
/** Exceeds both the history's output limit and the state file's inline text limit. */
const FULL_OUTPUT = 'word '.repeat(2_000)
/** Allowed measurement error for a ratio of two medians. */
const NOISE_TOLERANCE = 1.1

const getStepFunctions = (stepper) => stepper.map(({ advanceStep }) => advanceStep)

export async function benchHandoff() {
  const stepper = await ChatStepper.start()
  stepper.host.loadsWholeTranscript = true
  const pairs = []
  for (let i = 0; i < 9; i++)
    pairs.push(
      await measureInterleaved(
        40,
        ...getStepFunctions([await stepper.openChat(CHAIN), await stepper.openChat(BASELINE)]),
      ),
    )
  const medians = [0, 1].map((side) => getMedian(pairs.map((pair) => pair[side])))
  printRatioRow(
    "A run's end to the next send, against one read, one write and one send",
    medians,
    3,
  )

  const { advanceStep } = await stepper.openChat(CHAIN)
  await advanceStep()
  stepper.host.requests.length = 0
  for (let i = 0; i < 20; i++) await advanceStep()
  printRow('Requests for each step', { measured: stepper.host.requests.length / 20, baseline: 2 })
  stepper.close()
}

/**
 * Measures `[small, large, small baseline, large baseline]` interleaved. Chain may grow as much
 * as the baseline, whose growth comes from the host's responses.
 */
async function measureGrowth(label, rounds, samplers) {
  const [small, large, ...baseline] = await measureInterleaved(rounds, ...samplers)
  printGrowthRow(
    label,
    [small, large],
    Math.max(1, baseline[1] / baseline[0]) * NOISE_TOLERANCE,
    baseline,
  )
}

async function openAtStep(stepper, steps, options) {
  const steppedChat = await stepper.openChat({ reply: FULL_OUTPUT, ...options })
  for (let i = 0; i < steps; i++) await steppedChat.advanceStep()
  return steppedChat.advanceStep
}

export async function benchGrowth() {
  const stepper = await ChatStepper.start()
  const createEachOptions = (items) => ({ line: `/chain sh seq ${items} | /each /note $ITEM` })
  const lateItems = await openAtStep(stepper, 968, createEachOptions(1_000))
  await measureGrowth('The same from item 10 → item 1,000 of an `/each`, with full outputs', 30, [
    await openAtStep(stepper, 0, createEachOptions(32)),
    lateItems,
    await openAtStep(stepper, 0, BASELINE),
    await openAtStep(stepper, 968, BASELINE),
  ])

  const createBoardOptions = (cards) => ({ line: '/chain board build', cards })
  const lateCards = await openAtStep(stepper, 1_980, createBoardOptions(2_000))
  await measureGrowth('The same from card 20 → card 2,000 of a board, with full outputs', 18, [
    await openAtStep(stepper, 0, createBoardOptions(20)),
    lateCards,
    await openAtStep(stepper, 0, { ...BOARD_BASELINE, cards: 20 }),
    await openAtStep(stepper, 0, { ...BOARD_BASELINE, cards: 2_000 }),
  ])
  stepper.close()
}

export async function benchShell() {
  const stepper = await ChatStepper.start()
  const line = `/chain build && ${repeatStep('/sh true', 40)} && /commit`
  const measureSteps = async () => (await (await stepper.openChat({ line })).advanceStep()) / 40
  const measureSpawns = async () =>
    (await measureDuration(async () => {
      for (let i = 0; i < 40; i++) await Bun.spawn(['bash', '-c', 'true']).exited
    })) / 40
  printRatioRow(
    '`/sh true` as a step, against a bare spawn of `bash`',
    await measureInterleaved(9, measureSteps, measureSpawns),
    2,
  )
  stepper.close()
}

const runConcurrently = (count, work) => Promise.all(Array.from({ length: count }, work))

async function createConcurrentSampler(stepper, count, options) {
  const opened = await runConcurrently(count, () => stepper.openChat(options))
  return async () => {
    // Wait for the previous sampler's sockets to close.
    await Bun.sleep(100)
    return Promise.all(opened.map(({ advanceStep }) => advanceStep()))
  }
}

export async function benchScale() {
  const stepper = await ChatStepper.start()
  stepper.host.loadsWholeTranscript = true
  const [long, concurrent] = [[], []]
  for (const options of [CHAIN, BASELINE])
    for (const rows of [500, 5_000])
      long.push((await stepper.openChat({ ...options, rows })).advanceStep)
  await measureGrowth('Hand-off in a chat of 500 → 5,000 rows', 25, long)
  for (const options of [CHAIN, BASELINE])
    for (const chats of [20, 200])
      concurrent.push(await createConcurrentSampler(stepper, chats, options))
  await measureGrowth('Hand-off in 20 → 200 chats whose runs end at once', 8, concurrent)
  stepper.close()
}

async function measureHeapAfter(stepper, chains) {
  const { host } = stepper
  const runChain = async () => {
    const steppedChat = await stepper.openChat({ line: '/build && /commit' })
    await steppedChat.advanceStep()
    steppedChat.finishTurn()
    while (!(await Bun.file(`${host.getChatDirectory(steppedChat.chat.id)}/run-1.json`).exists()))
      await Bun.sleep(20)
    await stepper.deleteChat(steppedChat)
  }
  for (let done = 0; done < chains; done += 100) await runConcurrently(100, runChain)
  for (const list of [host.sentLines, host.sentToMod, host.turns, host.requests]) list.length = 0
  Bun.gc(true)
  return process.memoryUsage().heapUsed
}

export async function benchMemory() {
  const stepper = await ChatStepper.start()
  // Warm-up: JIT compilation grows the heap during the first chains.
  const before = await measureHeapAfter(stepper, 1_500)
  const retainedBytes = (await measureHeapAfter(stepper, 2_000)) - before
  printCountRow(
    'Bytes of heap kept for each of 2,000 finished chains',
    Math.round(retainedBytes / 2_000),
    500,
  )
  stepper.close()
}
