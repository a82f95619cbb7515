// Reconciles a run with its history, which is written first. After a crash or a power loss the
// history can be newer than the state file, and no step that it has as ended may run again.
import { isModelCommand } from '../../language/syntax/builtin-commands'
import { isPassThroughStep } from '../../language/syntax/pipes'
import { flattenSteps, getLeaves, isLeaf, type Step } from '../../language/syntax/steps'
import type { HistoryEntry } from '../model/attempt'
import type { Effect, RecordedRun } from '../model/events'
import { summarizeRun } from '../model/history'
import { MAX_EXCERPT_LENGTH } from '../model/limits'
import { findStep, getNextStep } from '../model/next-action'
import { getOutputText } from '../model/output'
import {
  type EndedStatus,
  findCardFrame,
  getInnermostFrame,
  isAwaitingConfirmation,
  isOpen,
  isRunning,
  type Run,
} from '../model/run'
import { inferUnrecordedAttempt } from '../model/unrecorded-attempt'
import { classifyFailure } from './attempt-outcome'
import { addCost, copyRun, emitNotification, type TransitionContext } from './context'
import { stopRun } from './control'
import { applyStepOutcome, isPipeProducer } from './frames'
import { excludeDowntime, interruptRun } from './interrupt'

/** True if the history has all that `step` changes in a run. `/clear` and `/model` change more. */
const isReplayable = (step: Step): boolean =>
  step.kind === 'command'
    ? !isModelCommand(step.line)
    : step.kind === 'shell' || step.kind === 'ask'

const changesModelOrCard = (step: Step): boolean =>
  (step.kind === 'each' && step.over === 'cards') ||
  (step.kind === 'command' && isModelCommand(step.line)) ||
  (step.kind === 'window' && step.name === 'effort')

/** True for the result of a leaf step that `run` does not know of. */
function isUnknownResult(run: Run, { id, stepId, iteration, outcome }: HistoryEntry): boolean {
  const { attempt } = run
  const step = findStep(run, stepId)
  if (iteration || (step && !isLeaf(step))) return false
  if (id !== attempt?.id) return id > run.attemptCount
  const isFinal = outcome.kind === 'succeeded' || outcome.kind === 'failed'
  return isFinal && outcome.kind !== attempt.outcome?.kind
}

function listUnknownResults(run: Run, { entries }: RecordedRun): HistoryEntry[] {
  const latestEntries = new Map(entries.map((entry) => [entry.id, entry]))
  return [...latestEntries.values()]
    .filter((entry) => isUnknownResult(run, entry))
    .toSorted((a, b) => a.id - b.id)
}

const hasEnded = ({ summary }: RecordedRun): boolean => summary?.status.kind === 'ended'

export const isRunOutdated = (run: Run, recorded: RecordedRun): boolean =>
  hasEnded(recorded) || listUnknownResults(run, recorded).length > 0

/** The history keeps only an excerpt of a long output, and masks secrets in it. */
function hasWholeOutput({ outcome }: HistoryEntry, step: Step): boolean {
  const output = 'output' in outcome ? outcome.output : undefined
  return !output || (step.kind !== 'shell' && getOutputText(output).length < MAX_EXCERPT_LENGTH / 2)
}

function canReplay(run: Run, step: Step, entry: HistoryEntry): boolean {
  const frame = getInnermostFrame(run)
  return (
    step.id === entry.stepId &&
    frame.id === entry.parentId &&
    (entry.outcome.kind === 'skipped' || isReplayable(step)) &&
    (!isPipeProducer(run, frame, step.id) || hasWholeOutput(entry, step))
  )
}

/** Restores the flags of the active card, which decide its final status. */
function replayCardFlags(run: Run, step: Step, { outcome, hasReadCard }: HistoryEntry): void {
  const frame = findCardFrame(run)
  if (!frame?.card) return
  const { isRead, hasRun, hasSkippedStep } = frame.card
  const isSkipped = outcome.kind === 'skipped'
  frame.card = {
    ...frame.card,
    isRead: isRead || hasReadCard === true,
    hasRun: hasRun || (!isSkipped && !isPassThroughStep(step)),
    hasSkippedStep: hasSkippedStep === true || isSkipped,
  }
}

/** Applies `entry` to the innermost frame. Returns false if that is not enough to continue. */
function replayEntry(run: Run, entry: HistoryEntry): boolean {
  const step = getNextStep(run)
  const { outcome } = entry
  if (!step || !canReplay(run, step, entry)) return false
  const countedUsd = run.attempt?.id === entry.id ? run.attempt.costUsd : 0
  run.attempt = run.lastSubmissionId = undefined
  addCost(run, Math.max(0, entry.costUsd - countedUsd))
  run.attemptCount = Math.max(run.attemptCount, entry.id)
  run.startedStepIds = [...new Set([...run.startedStepIds, step.id])]
  replayCardFlags(run, step, entry)
  const isHandled = outcome.kind === 'failed' && classifyFailure(run, step.id) === 'handled'
  const advances = outcome.kind === 'succeeded' || outcome.kind === 'skipped' || isHandled
  if (advances) applyStepOutcome(run, step, outcome)
  // A failure may have moved its card.
  return advances || !findCardFrame(run)
}

/** An outdated state does not know how many items or cards are left. */
const omitRemainingCount = (effect: Effect): Effect =>
  effect.kind === 'record' && effect.entry.outcome.kind === 'stopped'
    ? {
        ...effect,
        entry: { ...effect.entry, outcome: { ...effect.entry.outcome, remainingCount: undefined } },
      }
    : effect

/** Stops `run`, which restores its model and its card, and overwrites none of `entries`. */
function stopWithoutOverwriting(
  context: TransitionContext,
  run: Run,
  entries: readonly HistoryEntry[],
): void {
  const { state, effects } = context
  const recordedIds = new Set(entries.map(({ id }) => id))
  if (run.attempt && recordedIds.has(run.attempt.id)) run.attempt = undefined
  stopRun(context, 'stopped')
  for (const task of state.tasks)
    if ('recorded' in task && task.recorded && recordedIds.has(task.recorded.entry.id))
      task.recorded = undefined
  // `recoverAfterRestart` starts the cleanup tasks.
  const records = effects.filter((one) => one.kind === 'record' && !recordedIds.has(one.entry.id))
  effects.splice(0, effects.length, ...records.map(omitRemainingCount))
}

/** Records an unknown result for the step that may have started after the last recorded one. */
function recordUnknownResult(
  { effects }: TransitionContext,
  run: Run,
  { entries, openFrames }: RecordedRun,
): void {
  const entry = inferUnrecordedAttempt(run, [...entries, ...openFrames], run.frames[0])
  // An attempt that the state knows of gets its own entry.
  if (!entry || entry.id <= run.attemptCount) return
  run.attemptCount = entry.id
  effects.push({ kind: 'record', runNumber: run.number, entry })
}

/**
 * A run that ends early restores its model and its card after its end is recorded. An outdated state
 * does not have those tasks.
 */
const mayHaveLostCleanup = (steps: readonly Step[], { endReason }: EndedStatus): boolean =>
  endReason !== 'done' && endReason !== 'failed' && flattenSteps(steps).some(changesModelOrCard)

function endOutdatedRun(context: TransitionContext, run: Run, recorded: RecordedRun): void {
  const { steps, costUsd, status } = recorded.summary ?? summarizeRun(run)
  stopWithoutOverwriting(context, run, recorded.entries)
  if (!context.state.run) return
  run.steps = steps
  run.frames[0].costUsd = Math.max(run.frames[0].costUsd, costUsd)
  if (status.kind === 'ended') {
    run.status = status
    if (mayHaveLostCleanup(steps, status))
      emitNotification(context, { kind: 'cleanup-lost', run: copyRun(run) })
    return
  }
  recordUnknownResult(context, run, recorded)
  context.effects.push({ kind: 'close', summary: summarizeRun(run) })
  emitNotification(context, { kind: 'outdated', run: copyRun(run) })
}

/** Replays the unknown results. Returns true if the one step that may have started is the next. */
function replayResults(run: Run, recorded: RecordedRun): boolean {
  const hasClosedFrame = run.frames.some((frame) =>
    recorded.entries.some(({ id }) => id === frame.id),
  )
  if (hasClosedFrame || !listUnknownResults(run, recorded).every((one) => replayEntry(run, one)))
    return false
  const step = getNextStep(run)
  return !step || getLeaves([step]).slice(0, 1).every(isReplayable)
}

/** Pauses the run after its last recorded step or, if it cannot continue from there, ends it. */
export function reconcileRun(context: TransitionContext, recorded: RecordedRun): void {
  const { run } = context.state
  if (!isOpen(run)) return
  if (isRunning(run)) excludeDowntime(context, run)
  // The history may be that of a later line, which reused the number of an unconfirmed one.
  if (hasEnded(recorded) || isAwaitingConfirmation(run) || !replayResults(run, recorded))
    return endOutdatedRun(context, run, recorded)
  recordUnknownResult(context, run, recorded)
  run.status = { kind: 'running' }
  interruptRun(context, { kind: 'state-outdated' })
}
