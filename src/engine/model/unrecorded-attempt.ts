// Derives from a run's history alone which step may have been running when its state was lost.
import { isLeaf, type Step } from '../../language/syntax/steps'
import type { HistoryEntry } from './attempt'
import { findNextStep, getFrameSteps } from './next-action'
import { createInterrupted } from './outcome'
import type { Run } from './run'

/** Returns the step that follows the attempt `last` in `steps`, or else the first step. */
function findSuccessor(steps: readonly Step[], last: HistoryEntry | undefined): Step | undefined {
  if (!last) return steps[0]
  const { kind } = last.outcome
  const isFinal = kind === 'succeeded' || kind === 'skipped' || kind === 'failed'
  return isFinal ? findNextStep(steps, last.stepId, kind === 'failed') : undefined
}

/** Returns the `newest` entry, the innermost open `frame` at it, and that frame's `last` attempt. */
function findLastPosition(
  entries: readonly HistoryEntry[],
): Record<'newest' | 'frame' | 'last', HistoryEntry | undefined> {
  const entriesById = new Map(entries.map((entry) => [entry.id, entry]))
  const newest = entriesById.get(entries.reduce((maxId, { id }) => Math.max(maxId, id), 0))
  let frame = newest
  let last: HistoryEntry | undefined
  while (frame && !frame.isOpen) [last, frame] = [frame, entriesById.get(frame.parentId)]
  return { newest, frame, last }
}

/**
 * Returns an entry with an unknown result for the leaf step that follows `entries`, which include
 * the open frames. A frame is recorded before its steps start, so no step in a later frame started.
 */
export function inferUnrecordedAttempt(
  run: Pick<Run, 'steps'>,
  entries: readonly HistoryEntry[],
  defaults: Pick<HistoryEntry, 'chatId' | 'startEpochMs'>,
): HistoryEntry | undefined {
  const { newest, frame, last } = findLastPosition(entries)
  const root: Omit<HistoryEntry, 'outcome'> = {
    ...defaults,
    id: 0,
    parentId: 0,
    stepId: 0,
    costUsd: 0,
  }
  const parent = frame ?? root
  const step = findSuccessor(getFrameSteps(run, parent) ?? [], last)
  if (!step || !isLeaf(step)) return undefined
  const { id, startEpochMs, durationMs = 0 } = newest ?? root
  return {
    id: id + 1,
    parentId: parent.id,
    stepId: step.id,
    chatId: (last ?? parent).chatId,
    startEpochMs: startEpochMs + durationMs,
    costUsd: 0,
    outcome: createInterrupted('unknown'),
  }
}
