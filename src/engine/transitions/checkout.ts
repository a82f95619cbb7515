// Keeps one card's work apart from another's in a shared git checkout, and records what each changed.
import { hasChanges } from '../../shared/checkout'
import type { TaskResult } from '../model/events'
import type { InterruptReason } from '../model/outcome'
import { type Frame, getHomeChatId, getInnermostFrame, isOpen, type Run } from '../model/run'
import type { State } from '../model/state'
import type { ChangesTask } from '../model/task'
import { findTask } from '../model/task-table'
import {
  addCleanupTask,
  createTaskId,
  pauseRun,
  startTask,
  type TransitionContext,
} from './context'
import { amendRecordedEntry, findRecordedEntry } from './recorded-entries'

const needsBaseline = ({ iteration, baseline }: Frame): boolean =>
  !baseline && (iteration?.kind === 'card' || iteration?.kind === 'repair')

/**
 * Starts a task that reads the checkout, if the run has not inspected it yet, or if a card or a
 * repair is about to begin. Returns true if the caller must wait for that task.
 */
export function readCheckoutFirst(context: TransitionContext, run: Run): boolean {
  if (!run.checkout) return false
  const { root, isInspected } = run.checkout
  if (isInspected && !needsBaseline(getInnermostFrame(run))) return false
  const fields = { id: createTaskId(context), chatId: getHomeChatId(run), root }
  startTask(context, { ...fields, kind: isInspected ? 'snapshot' : 'changes' })
  return true
}

/** Handles the result of the task that `readCheckoutFirst` started. */
export function handleCheckoutRead(
  context: TransitionContext,
  run: Run,
  result: TaskResult & { type: 'snapshot-taken' | 'changes-read' },
): void {
  if (result.type === 'snapshot-taken') {
    getInnermostFrame(run).baseline = result.snapshot
    return
  }
  run.checkout &&= { ...run.checkout, isInspected: true }
  const files = result.changes.uncommittedFiles
  if (files.count > 0) pauseRun(context, { kind: 'uncommitted-changes', files })
}

/** Reads the changes of a frame whose outcome this transition recorded, if it has a baseline. */
export function scheduleChangesRead(context: TransitionContext, run: Run, frame: Frame): void {
  const { baseline } = frame
  if (!run.checkout || !baseline) return
  addCleanupTask(context, {
    id: createTaskId(context),
    chatId: getHomeChatId(run),
    kind: 'changes',
    root: run.checkout.root,
    baseline,
    recorded: findRecordedEntry(context, run, frame),
  })
}

const isForOpenRun = ({ run }: State, { recorded }: ChangesTask): boolean =>
  isOpen(run) && run.number === recorded?.runNumber

/** The changes of a stopped card are read when its turn ends. Later work does not wait for that. */
export const hasBlockingCleanup = (state: State): boolean =>
  state.cleanupTaskIds.some((taskId) => {
    const task = findTask(state, taskId)
    return task?.kind !== 'changes' || isForOpenRun(state, task)
  })

function getBlockedCardId({ recorded }: ChangesTask): string | undefined {
  const kind = recorded?.entry.outcome.kind
  return kind === 'failed' || kind === 'interrupted' ? recorded?.entry.iteration?.cardId : undefined
}

/** If git failed, the card may have left changes, so that is a reason to pause too. */
function getLeftoverReason(cardId: string, result: TaskResult): InterruptReason | undefined {
  if (result.type === 'task-failed') return result.cause
  return result.type === 'changes-read' && hasChanges(result.changes)
    ? { kind: 'card-left-changes', cardId, changes: result.changes }
    : undefined
}

/** Handles the result of the task that `scheduleChangesRead` added. */
export function handleFrameChanges(
  context: TransitionContext,
  task: ChangesTask,
  result: TaskResult,
): void {
  const { run } = context.state
  const changes = result.type === 'changes-read' ? result.changes : 'unknown'
  const cardId = getBlockedCardId(task)
  amendRecordedEntry(context, task, { changes })
  if (cardId && run?.checkout && isForOpenRun(context.state, task))
    run.checkout = { ...run.checkout, pendingPause: getLeftoverReason(cardId, result) }
}

/** Returns and clears the reason to pause before the next card. */
export function takeCheckoutPause(run: Run): InterruptReason | undefined {
  const cause = run.checkout?.pendingPause
  run.checkout &&= { ...run.checkout, pendingPause: undefined }
  return cause
}
