// Benchmarks `report` and the tab in a chat with the maximum number of stored runs.
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { FakeLocalix } from '../fake-localix'
import { addCard } from '../fake-localix/kanban'
import { createPerCallSampler, measureInterleaved, printRatioRow } from './measure'

const RUN_COUNT = 20

/** Executes the first and last run. The others are file copies of the first. */
async function createChatWithRuns(cards) {
  const host = await FakeLocalix.start({ transportKind: 'direct' })
  const chat = host.openChat()
  const getPath = (name) => join(host.getChatDirectory(chat.id), name)
  host.model = () => 'word '.repeat(100)
  const runBoard = async () => {
    chat.cards.length = 0
    for (let i = 0; i < cards; i++) addCard(chat)
    void host.typeLine(chat, '/chain board build && /test && /commit')
    await host.advanceTime(3_600_000)
  }
  await runBoard()
  const summary = JSON.parse(readFileSync(getPath('run-1.json'), 'utf8'))
  for (let number = 2; number < RUN_COUNT; number++) {
    cpSync(getPath('run-1.jsonl'), getPath(`run-${number}.jsonl`))
    writeFileSync(getPath(`run-${number}.json`), JSON.stringify({ ...summary, number }))
  }
  await runBoard()
  return { host, chat, getPath }
}

async function benchRunHistory(cards, limit) {
  const { host, chat, getPath } = await createChatWithRuns(cards)
  const parseFile = (name) =>
    readFileSync(getPath(name), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  const parseRunFiles = (run) => [`run-${run}.json`, `run-${run}.jsonl`].map(parseFile)
  const parseCurrentFiles = () => [parseFile('chain.json'), parseRunFiles(RUN_COUNT)]
  const entryPoints = {
    '`report`': () => host.app.invokeAction('command', { command: 'chain', args: 'report' }, chat),
    'The tab': () => host.app.invokeAction('state', {}, chat),
  }
  for (const [entryPoint, query] of Object.entries(entryPoints)) {
    const shown = JSON.stringify(await query())
    if (!shown.includes(`Card ${cards + 1}`))
      throw new Error(`${entryPoint} shows no card: ${shown}`)
    const label = `${entryPoint} on ${RUN_COUNT} runs of ${cards} cards, against parsing the shown run's files`
    printRatioRow(
      label,
      await measureInterleaved(
        15,
        createPerCallSampler(5, query),
        createPerCallSampler(5, parseCurrentFiles),
      ),
      limit,
    )
  }
  const listRuns = () => host.app.invokeAction('runs', {}, chat)
  const parseEarlierFiles = () =>
    Array.from({ length: RUN_COUNT - 1 }, (_, i) => parseRunFiles(i + 1))
  if ((await listRuns()).runs.length !== RUN_COUNT - 1)
    throw new Error('The tab lacks an earlier run.')
  const label = `The tab's list of the earlier runs of ${cards} cards, against parsing their files`
  printRatioRow(
    label,
    await measureInterleaved(
      7,
      createPerCallSampler(1, listRuns),
      createPerCallSampler(1, parseEarlierFiles),
    ),
    limit,
  )
  host.close()
}

export const benchHistory = () => benchRunHistory(200, 3)

export const benchSmallHistory = () => benchRunHistory(3)
