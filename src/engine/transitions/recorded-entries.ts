// History entries that a cleanup task completes or corrects after they were recorded.
import type { HistoryEntry } from '../model/history'
import type { Frame, Run } from '../model/run'
import type { RecordedEntry } from '../model/task'
import type { TransitionContext } from './context'

/** Returns the entry that this transition recorded for `frame`. */
export function findRecordedEntry(
  { effects }: TransitionContext,
  { number }: Run,
  frame: Frame,
): RecordedEntry | undefined {
  const entries = effects.flatMap((effect) => (effect.kind === 'record' ? [effect.entry] : []))
  const entry = entries.findLast(({ id }) => id === frame.id)
  return entry && { runNumber: number, entry }
}

/** Also updates the other tasks that hold the entry, so that they keep this amendment. */
export function amendRecordedEntry(
  { state, effects }: TransitionContext,
  { recorded }: { recorded?: RecordedEntry },
  fields: Partial<HistoryEntry>,
): void {
  if (!recorded) return
  const amended = { ...recorded, entry: { ...recorded.entry, ...fields } }
  effects.push({ kind: 'record', ...amended })
  for (const task of state.tasks)
    if (
      'recorded' in task &&
      task.recorded?.runNumber === amended.runNumber &&
      task.recorded.entry.id === amended.entry.id
    )
      task.recorded = amended
}
