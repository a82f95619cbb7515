// One seeded run: a random chain on the fake Localix, with random faults and user actions.
import { existsSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { FakeLocalix } from '../../dev/fake-localix'
import { addCard } from '../../dev/fake-localix/kanban'
import { appendStep } from './append-step'
import { auditRun, checkStatus } from './audit'
import { generateChain } from './chain-generator'
import { SimulatedCheckout } from './checkout'
import { FAULT_INJECTORS, slowDownDisk } from './fault-injection'
import { instrumentHost } from './instrumentation'
import { Invariants } from './invariants'
import { Oracle } from './oracle'
import { createPrng } from './prng'
import { installScriptedModel } from './scripted-model'
import { listUnexpectedErrors } from './timeouts'
import {
  onPrompt,
  resumeChain,
  startChain,
  submitViaMod,
  USER_ACTIONS,
  writeMessage,
} from './user-actions'

const EVENTS = { ...FAULT_INJECTORS, ...USER_ACTIONS, 'adds a step': appendStep }
/** Longer than any step and any provider back-off. */
const SETTLE_MS = 10 * 3_600_000
/** The app retries a failed write within this time. */
const SAVE_RETRY_MS = 5_600
const MAX_FAULT_FREE_RESUMES = 200
/** Prefers tmpfs: on a disk, file renames take half of the run time. */
const TEMP_DIRECTORY = existsSync('/dev/shm') ? '/dev/shm' : tmpdir()

function createRun(host, prng) {
  const run = {
    host,
    prng,
    chat: host.openChat(),
    startedAt: host.clock.now(),
    chain: generateChain(prng),
    isFaultFree: prng.nextBoolean(0.2),
    /** Maps the text of each background report to the attempt that started the work. */
    reportOwners: new Map(),
    commandsSent: new Set(),
    /** Unsent commands that the model queued after the chain was lost, so they belong to no step. */
    standaloneCommands: new Set(),
    /** The number of standalone commands whose output has not been submitted. */
    standaloneReportCount: 0,
    /** The user's lines that Chain has not sent again. */
    typedLines: [],
    /** IDs of the prompts whose hook has returned. */
    prompts: new Set(),
    /** Messages that the user has sent since the last resume. */
    messagesSinceResume: new Set(),
    failedWriteAt: -Infinity,
    /** The time at which the last slow file operation completes. */
    diskBusyUntil: -Infinity,
    hasUnsavedState: () =>
      host.clock.now() - run.failedWriteAt < SAVE_RETRY_MS || host.clock.now() <= run.diskBusyUntil,
    onPrompt: (chat, event, text, isDelivered) => onPrompt(run, chat, event, text, isDelivered),
    onRace: () => (run.oracle.recordFeature('a message races a send'), writeMessage(run)),
    oracle: undefined,
    invariants: undefined,
    checkout: undefined,
  }
  run.oracle = new Oracle(run)
  run.invariants = new Invariants(run)
  return run
}

async function prepareRun(run) {
  const { host, prng, chat, chain, oracle } = run
  oracle.log(`${chain.entryPoint}: ${[chain.text, ...chain.generator.saved].join('\n  with ')}`)
  oracle.recordFeature(`${chain.entryPoint} entry point`)
  if (run.isFaultFree) oracle.recordFeature('fault-free')
  if (chain.options.unattended) oracle.coverage.add('unattended')
  for (const saved of chain.generator.saved) {
    oracle.coverage.add('a saved chain')
    submitViaMod(run, `save ${saved}`)
    await host.advanceTime(1)
  }
  for (let remaining = chain.isBoard ? 1 + prng.nextInteger(3) : 0; remaining > 0; remaining--) {
    const dependsOn = prng.nextBoolean(0.3) ? chat.cards.slice(-1).map(({ id }) => id) : []
    addCard(chat, { dependsOn, priority: prng.nextInteger(2) })
  }
  host.delays = {
    start: prng.pick([1, 3, 30, 600]),
    think: 5,
    teardown: prng.pick([0, 1, 20]),
    read: 0,
  }
  if (!run.isFaultFree && prng.nextBoolean(0.25)) slowDownDisk(run)
  if (prng.nextBoolean(0.15)) {
    oracle.recordFeature("another app's rewrite")
    host.applyOtherAppRewrite = (text) =>
      `[Memory] The user likes tea.\n\n${text}\n\n[End of memory]`
  }
}

/** If the chain is paused, resumes it with a random answer and returns true. */
async function answerPause(run) {
  const { prng, oracle, host, chat } = run
  if (!host.chats.has(chat.id) || oracle.isLost) return false
  if ((await checkStatus(run)) !== 'paused') return false
  const answers = oracle.pause?.isQuestion ? ['yes', 'yes', 'no'] : ['', 'again', 'again', 'skip']
  if (!run.isFaultFree && prng.nextBoolean(0.1)) USER_ACTIONS['resumes twice'](run)
  else resumeChain(run, prng.pick(run.chain.isBoard ? [...answers, 'next'] : answers))
  return true
}

/** Advances time until the trace grows by `lineCount`, so faults land close to other events. */
async function advanceByTraceLines({ host, oracle }, lineCount) {
  const targetLength = oracle.trace.length + lineCount
  const deadline = host.clock.now() + 60_000
  do await host.advanceTime(0)
  while (oracle.trace.length < targetLength && host.clock.fireNextTimer(deadline))
}

function pickEvent({ prng, chain, openedChat }) {
  if (chain.isBoard && prng.nextBoolean(0.15)) return 'changes a card'
  if (openedChat && prng.nextBoolean(0.15)) return 'a chat is deleted'
  return prng.pick([...Object.keys(EVENTS), 'presses Stop', 'resumes blindly'])
}

async function injectEvents(run) {
  const { host, prng, oracle } = run
  for (let remaining = prng.nextInteger(6); remaining > 0; remaining--) {
    await advanceByTraceLines(run, prng.nextInteger(8))
    await host.advanceTime(prng.pick([0, 0, 1, 4, 20, 70, 500, 6_000]))
    const name = pickEvent(run)
    oracle.recordFeature(name)
    await EVENTS[name](run)
    if (prng.nextBoolean(0.5)) await host.advanceTime(prng.pick([0, 30, 1_000]))
    if (prng.nextBoolean(0.6)) await answerPause(run)
  }
}

async function executeRun(run) {
  const { host, prng, isFaultFree } = run
  startChain(run)
  if (!isFaultFree) await injectEvents(run)
  for (
    let remaining = isFaultFree ? MAX_FAULT_FREE_RESUMES : prng.nextInteger(5);
    remaining > 0;
    remaining--
  ) {
    await host.advanceTime(isFaultFree ? SETTLE_MS : prng.pick([3_000, 200_000]))
    if (!(await answerPause(run)) && isFaultFree) break
  }
  await host.advanceTime(SETTLE_MS)
}

/** Runs the simulation for `seed`. Returns `{ violations, coverage, trace }`. */
export async function simulateRun(seed, app?) {
  const home = mkdtempSync(join(TEMP_DIRECTORY, 'chain-home-'))
  const host = await FakeLocalix.start({ transportKind: 'direct', mods: false, app, home })
  try {
    const run = createRun(host, createPrng(seed))
    host.checkouts = run.checkout = new SimulatedCheckout(run, createPrng(-1 - seed))
    const { oracle } = run
    await prepareRun(run)
    installScriptedModel(run)
    instrumentHost(run)
    await executeRun(run)
    oracle.recordFeature(`ends ${await auditRun(run)}`)
    const { violations, coverage, trace } = oracle
    return { violations: [...violations, ...listUnexpectedErrors(run)], coverage, trace }
  } finally {
    host.close()
  }
}
