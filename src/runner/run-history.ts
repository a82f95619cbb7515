// Builds run records from a chat's state and history.
import { type RunSummary, summarizeRun } from '../engine/model/history'
import { isOpen, isRunning, type Run } from '../engine/model/run'
import { getActiveTask } from '../engine/model/task-table'
import { getRemainingDelayMs } from '../engine/model/timeouts'
import { inferUnrecordedAttempt } from '../engine/model/unrecorded-attempt'
import type { RunHistory } from '../messages/run/run-tree'
import { unwrapStored } from '../store/format'
import { hasStoppedStep } from './checkout-executor'
import { getMonotonicTime, type Runner } from './runtime'

export function getCurrentWait({ state, wait, runtime }: Runner): RunHistory['wait'] {
  if (isRunning(state.run) && getRemainingDelayMs(state.run) > 0) return 'delay'
  const task = getActiveTask(state)
  if (task?.kind === 'changes' && hasStoppedStep(runtime, task.root)) return 'checkout'
  const delay = task?.kind === 'submit' ? task.delay : undefined
  return delay && wait === 'provider' ? { nextTry: delay.untilEpochMs } : wait
}

async function buildRunRecord(runner: Runner, summary: RunSummary, run?: Run): Promise<RunHistory> {
  const { number } = summary
  const detachedAttempts = runner.state.detachedTasks.flatMap(({ owner }) =>
    owner?.runNumber === number ? [owner.attempt] : [],
  )
  const wait = run && getCurrentWait(runner)
  const { entries, openFrames, isComplete } = await runner.history.readEntries(number)
  return {
    entries: run ? entries : [...entries, ...openFrames],
    isComplete,
    summary,
    run,
    detachedTasks: detachedAttempts,
    wait,
    now: getMonotonicTime(runner.runtime),
  }
}

export const buildCurrentRunRecord = (runner: Runner, run: Run): Promise<RunHistory> =>
  buildRunRecord(runner, summarizeRun(run), isOpen(run) ? run : undefined)

/** Returns the numbers of the chat's recorded runs, newest first. */
export async function listRunNumbers({ state: { run }, history }: Runner): Promise<number[]> {
  return [...new Set([...(run ? [run.number] : []), ...(await history.listRunNumbers())])]
}

/** For a run whose state was lost while it was open. It ended with its last recorded step. */
function markAsStopped(record: RunHistory): RunHistory {
  const { summary, entries } = record
  const endEpochMs = entries.reduce(
    (latest, { startEpochMs, durationMs = 0 }) => Math.max(latest, startEpochMs + durationMs),
    summary.startEpochMs,
  )
  const parentIds = new Set(entries.map(({ parentId }) => parentId))
  const costUsd = [...new Map(entries.map((entry) => [entry.id, entry])).values()]
    .filter(({ id }) => !parentIds.has(id))
    .reduce((sum, entry) => sum + entry.costUsd, 0)
  const durationMs = endEpochMs - summary.startEpochMs
  const status = { kind: 'ended', endReason: 'stopped', durationMs } as const
  const unrecorded = inferUnrecordedAttempt(summary, entries, summary)
  return {
    ...record,
    entries: unrecorded ? [...entries, unrecorded] : entries,
    summary: { ...summary, status, costUsd },
  }
}

export async function loadRunRecord(
  owner: Runner,
  number: number,
): Promise<RunHistory | undefined> {
  const { run } = owner.state
  if (run?.number === number) return buildCurrentRunRecord(owner, run)
  const summary = unwrapStored(await owner.history.readSummary(number), `run-${number}.json`)
  const record = summary && (await buildRunRecord(owner, summary))
  return record && record.summary.status.kind !== 'ended' ? markAsStopped(record) : record
}
