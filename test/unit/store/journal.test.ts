import { expect, test } from 'bun:test'
import { getActiveTask } from '../../../src/engine/model/task-table'
import { CLAUDE_CODE_TERMS } from '../../../src/hosts/claude-code/messages'
import { setHostTerms } from '../../../src/messages/host-terms'
import { acquireRunner } from '../../../src/runner/registry'
import { createRunnerRegistry } from '../../../src/runner/runtime'
import {
  createHookEvent,
  createIdleEvent,
  createStartEvent,
  createTurnResult,
} from '../helpers/engine-harness'

const STEP_COUNT = 5
// The arguments exceed the state file's inline limit, so the state refers to text files.
const LINE = Array.from(
  { length: STEP_COUNT },
  (_, index) => `/review ${String(index).repeat(4_100)}`,
).join(' && ')

const drainMicrotasks = () => new Promise((resolve) => setImmediate(resolve))

/** Write number `crashIndex` and all later ones never finish. A non-atomic one is truncated. */
function createFiles(contents, operations, crashIndex) {
  const readText = (path) => {
    if (!contents.has(path)) throw Object.assign(new Error(path), { code: 'ENOENT' })
    return contents.get(path)
  }
  const wrapWrite = (name, apply, isAtomic?) => async (path, text) => {
    const index = operations.push(`${name} ${path}`) - 1
    if (index < crashIndex) return void apply(path, text)
    if (index === crashIndex && !isAtomic) apply(path, text.slice(0, text.length / 2))
    await new Promise(() => {})
  }
  const setText = (path, text) => contents.set(path, text)
  const removeText = (path) => (readText(path), contents.delete(path))
  return {
    readFile: async (path) => new TextEncoder().encode(readText(path)),
    getFileSize: async (path) => readText(path).length,
    listDirectory: async () => [...contents.keys()].map((path) => path.slice(1)),
    createFile: wrapWrite('create', setText),
    writeFile: wrapWrite('write', setText, true),
    appendFile: wrapWrite('append', (path, text) =>
      setText(path, (contents.get(path) ?? '') + text),
    ),
    removeFile: wrapWrite('remove', removeText, true),
    renameFile: wrapWrite(
      'rename',
      (path, newPath) => (setText(newPath, readText(path)), removeText(path)),
      true,
    ),
  }
}

async function loadRunner(contents, crashIndex = Infinity) {
  setHostTerms(CLAUDE_CODE_TERMS)
  const operations = []
  const submissions = []
  const timers = new Set()
  const clock = {
    now: () => 0,
    getElapsedMs: () => 0,
    setTimer: (_delayMs, callback) => (timers.add(callback), () => timers.delete(callback)),
  }
  const host = {
    clock,
    files: createFiles(contents, operations, crashIndex),
    builtinCommands: new Map(),
    resolveChatDirectory: async () => '',
    notify() {},
    logError(error) {
      throw error
    },
    observeTask: () => ({ update() {}, close() {} }),
    async submit(submission) {
      submissions.push({ submission, operationCount: operations.length })
      return { kind: 'message', messageId: submission.id }
    },
  }
  const runner = await acquireRunner({ host, registry: createRunnerRegistry(clock) }, 'home')
  await drainMicrotasks()
  return { runner, operations, submissions, timers }
}

/** Runs `LINE` until it ends or crashes. A slow turn outlasts the checkpoint delay. */
async function runChain(contents, isTurnSlow, crashIndex?) {
  const loaded = await loadRunner(contents, crashIndex)
  const { runner, operations, submissions, timers } = loaded
  const handoffWrites = []
  runner.dispatch(createStartEvent(LINE))
  runner.dispatch(createIdleEvent(getActiveTask(runner.state)))
  await drainMicrotasks()
  for (const [index, { submission }] of submissions.entries()) {
    runner.dispatch(createHookEvent(submission))
    if (isTurnSlow) for (const callback of timers) callback()
    await drainMicrotasks()
    const startIndex = operations.length
    const reply = `Chain step succeeded: ${submission.code}`
    runner.dispatch(createIdleEvent(submission, createTurnResult(reply)))
    await drainMicrotasks()
    if (submissions[index + 1]) handoffWrites.push(operations.slice(startIndex))
  }
  return { ...loaded, handoffWrites }
}

test('one write precedes a submission, and the checkpoint waits for its timer', async () => {
  const contents = new Map()
  const { runner, handoffWrites } = await runChain(contents, true)
  expect(runner.state.run.status.kind).toBe('ended')
  // The first hand-off also stores the run's summary, which needs a checkpoint.
  expect(
    handoffWrites.slice(1).map((writes) => writes.filter((write) => !write.includes('/text-'))),
  ).toEqual(Array.from({ length: STEP_COUNT - 2 }, () => ['create /journal.json']))
  expect(contents.has('/journal.json')).toBe(false)
})

test.each([true, false])(
  'a crash at any write loses no submission and no history entry (slow turns: %p)',
  async (isTurnSlow) => {
    const writeCount = (await runChain(new Map(), isTurnSlow)).operations.length
    expect(writeCount).toBeGreaterThan(2 * STEP_COUNT)
    for (let crashIndex = 0; crashIndex < writeCount; crashIndex++) {
      const contents = new Map()
      const { submissions } = await runChain(contents, isTurnSlow, crashIndex)
      if (submissions.length === 0) continue
      const { runner } = await loadRunner(contents)
      const { run } = runner.state
      const { entries } = await runner.history.readEntries(run.number)
      const stepIds = entries
        .filter(({ outcome }) => outcome.kind === 'succeeded')
        .map(({ id }) => id)
      expect(run.status.kind).not.toBe('running')
      expect(stepIds.length).toBeGreaterThanOrEqual(submissions.length - 1)
      expect(new Set(stepIds).size).toBe(stepIds.length)
      // Either the last submission is still the current attempt, or its success is recorded.
      if (stepIds.length < submissions.length)
        expect(run.attempt.code).toBe(submissions.at(-1).submission.code)
      expect([...contents.keys()].filter((path) => /journal|damaged/.test(path))).toEqual([])
    }
  },
)

test('a journal with an invalid state is quarantined with the state file it supersedes', async () => {
  const contents = new Map()
  await runChain(contents, true)
  contents.set('/journal.json', '{"version":1,"entries":[],"state":{"version":3}}')
  const { runner } = await loadRunner(contents)
  expect(runner.state.run).toBeUndefined()
  expect([...contents.keys()].filter((path) => /^\/(chain|journal)\.json/.test(path))).toEqual([
    expect.stringMatching(/^\/chain\.json\.damaged-[\w-]+$/),
    expect.stringMatching(/^\/chain\.json\.damaged-[\w-]+\.journal$/),
  ])
})
