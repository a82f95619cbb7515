// Benchmarks each entry point of the app against a minimal baseline.
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DIST, FakeLocalix } from '../fake-localix'
import { ChatStepper, readAndWrite } from './chat-stepper'
import {
  createPerCallSampler,
  measureDuration,
  measureInterleaved,
  printCountRow,
  printRatioRow,
  printRow,
} from './measure'

function assertCondition(condition, label) {
  if (!condition) throw new Error(`The benchmark expected ${label}.`)
}

export async function benchTurns() {
  const host = await FakeLocalix.start()
  const chat = host.openChat()
  const lines = [
    'save ship review && /commit',
    'usage && /sh true && /ask Go on? && /build && /ask Ship it? && /ship && /ask Again?',
    '',
    'status',
    'yes',
    'then test',
    'resume yes',
    'stop',
    'report',
    'forget ship',
    'help',
  ]
  for (const line of lines) {
    void host.typeLine(chat, `/chain ${line}`)
    await host.advanceTime()
  }
  const sent = host.sentLines.map(({ line }) => line).join(' ')
  assertCondition(sent === '/usage /build /review /commit', `other steps than ${sent}`)
  printRow('Model turns for 3 model steps with `/sh`, `/ask` and 10 controls', {
    measured: host.turns.length,
    baseline: 3,
    target: 'no extra one',
    isMet: host.turns.length === 3,
  })
  host.close()
}

/** Baseline: a mod whose command makes one request to a no-op route. */
const EMPTY_MOD = `export function register(on) {
  on('session.start', async ($, event, next) => (await $.command.register({ name: 'chain' }), next(event)))
  on('command.run', { command: 'chain' }, async ($, { args }) => {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' }
    return { text: (await $.http.fetch(args, init)).text }
  })
}`

export async function benchStop() {
  const plugin = mkdtempSync(join(tmpdir(), 'chain-empty-mod-'))
  cpSync(join(DIST, 'chain-commands'), plugin, { recursive: true })
  writeFileSync(join(plugin, 'hooks/register.js'), EMPTY_MOD)
  const [measured, baseline] = [await ChatStepper.start(), await ChatStepper.start({ plugin })]
  baseline.host.routes['POST /rpc/empty'] = () => [200, 'Stopped']
  const createStopSampler = async (stepper, line, stop) => {
    const { chat, typeLine, finishTurn } = await stepper.openChat({ line })
    return async () => {
      const ms = await measureDuration(() => stepper.host.typeLine(chat, stop))
      const { content } = chat.messages.at(-1).payload
      assertCondition(/stopped/i.test(content), `a stop, but got ${content}`)
      finishTurn()
      await Bun.sleep(5)
      await typeLine(line)
      return ms
    }
  }
  const times = await measureInterleaved(
    100,
    await createStopSampler(measured, '/build && /commit', '/chain stop'),
    await createStopSampler(baseline, '/build', `/chain ${baseline.host.baseUrl}/rpc/empty`),
  )
  printRatioRow('`/chain stop` mid-turn, against a mod command that makes one empty call', times, 3)
  for (const stepper of [measured, baseline]) stepper.close()
  rmSync(plugin, { recursive: true })
}

const EVENTS = [
  ['A message', 'onUserMessage', (i) => ({ text: `Please look at failing test ${i}` })],
  ['A 20 KB message', 'onUserMessage', (i) => ({ text: `${'a && b; '.repeat(2_500)}${i}` })],
  ['A single skill', 'onUserMessage', (i) => ({ text: `/review src/app for race ${i}` })],
  ['A tool call', 'onPreToolCall', (i) => ({ toolName: ['Bash', 'Read'][i], input: {} })],
] as const

/** Counts overhead outside a chain over complete turns, so that every hook is included. */
export async function benchOutsideChain() {
  const host = await FakeLocalix.start()
  const chat = host.openChat()
  let readCount = 0
  host.getReadFault = () => {
    readCount++
  }
  host.model = async (turn) => {
    await turn.call('Bash', { command: 'ls' })
  }
  const countAccesses = () =>
    host.requests.length +
    host.mods.requests.length +
    host.directoryLookupCount +
    host.appWriteCount +
    readCount
  await host.advanceTime()
  const before = countAccesses()
  for (const line of ['Please look at the failing test', '/review src', 'Run make && make test']) {
    void host.typeLine(chat, line)
    await host.advanceTime(60_000)
  }
  assertCondition(host.turns.length === 3, 'three turns')
  printCountRow(
    'Requests, disk accesses and mod calls outside a chain',
    countAccesses() - before,
    0,
  )

  const { description, promptSections } = host.app.manifest
  const added = [description, ...promptSections.flatMap(({ title, content }) => [title, content])]
  printCountRow('Characters added to every prompt', added.join('').length, 350)
  host.close()
}

export async function benchIdle() {
  const host = await FakeLocalix.start()
  const { id: sessionId } = host.openChat()
  const empty = { async onUserMessage() {}, async onPreToolCall() {} }
  for (const [label, name, fields] of EVENTS) {
    const events = [0, 1].map((i) => ({ sessionId, messageId: `m${i}`, ...fields(i) }))
    const samplers = [host.app.registration.hooks, empty].map((hooks) =>
      createPerCallSampler(50_000, (i) => hooks[name](events[i & 1])),
    )
    printRatioRow(
      `${label} outside a chain, against an empty hook`,
      await measureInterleaved(9, ...samplers),
      3,
    )
  }

  host.model = () => host.sleep(3_600_000)
  void host.typeLine(host.openChat(), '/build && /commit')
  await host.advanceTime()
  host.requests.length = 0
  await host.advanceTime(600_000)
  printCountRow('Reads in 5 s of a long step', host.requests.length / 120, 1)
  host.close()
}

export async function benchTools() {
  const stepper = await ChatStepper.start({ config: { maxSelfCommands: 100 } })
  const { host } = stepper
  const inputs = {
    chain_run: () => ({ command: 'help', args: host.generateId() }),
    chain_fail: () => ({ reason: 'red' }),
  }
  for (const [tool, input] of Object.entries(inputs)) {
    const { chat, turn } = await stepper.openChat({ line: '/build && /commit' })
    const callTool = async () => {
      const { isError, content } = await turn.call(tool, input())
      assertCondition(!isError, `no refusal, but got ${content}`)
    }
    const samplers = [callTool, () => readAndWrite(host, chat)].map((work) =>
      createPerCallSampler(10, work),
    )
    printRatioRow(
      `\`${tool}\`, against one read and one write`,
      await measureInterleaved(8, ...samplers),
    )
  }
  stepper.close()
}
