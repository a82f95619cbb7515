// Handles task results. This is the only place that discards results of unknown tasks.
import type { TaskResult } from '../model/events'
import { createInterrupted, type InterruptReason, type Outcome } from '../model/outcome'
import { getHomeChatId, getPendingPause, isRunning, type Run } from '../model/run'
import type { DetachedTask } from '../model/state'
import {
  type CardMove,
  hasLostQueueRace,
  isCommandLine,
  NO_BACKGROUND_WORK,
  startsAttempt,
  type Submission,
  type Task,
} from '../model/task'
import { findSubmission, findTask } from '../model/task-table'
import { evaluateSubmission, finalizeOutcome } from '../model/verdict'
import { markCardRead } from './advance'
import { annotateOutcome, completeAttempt, recordOutcome } from './attempt-outcome'
import { handleCardMoved, handleCardsListed } from './board'
import { handleCheckoutRead, handleFrameChanges } from './checkout'
import {
  dropCommands,
  emitNotification,
  pauseRun,
  recordAttempt,
  requestPause,
  type TransitionContext,
} from './context'
import { interruptRun } from './interrupt'
import { applyLateSuccess } from './loop-restart'
import { amendRecordedEntry } from './recorded-entries'
import { handleIdleObservation } from './submissions'

type ProgressResult = TaskResult & {
  type: 'response-received' | 'prompt-started' | 'forked' | 'outcome-reported' | 'work-updated'
}
type FinalResult = Exclude<TaskResult, ProgressResult>

const isProgressResult = (result: TaskResult): result is ProgressResult =>
  ['response-received', 'prompt-started', 'forked', 'outcome-reported', 'work-updated'].includes(
    result.type,
  )

function applyResponse(submission: Submission, response: Submission['response']): void {
  submission.response = response
  if (hasLostQueueRace(submission)) submission.isCancelled = true
}

function applyProgress(submission: Submission, result: ProgressResult): void {
  if (result.type === 'prompt-started')
    submission.promptId = result.prompt ?? submission.promptId ?? null
  else if (result.type === 'forked') submission.forkChatId = result.forkChatId
  else if (result.type === 'outcome-reported')
    submission.reportedOutcome = mergeOutcomes(submission.reportedOutcome, result.outcome)
  else if (result.type === 'work-updated') Object.assign(submission, result.work)
  else if (result.type === 'response-received') applyResponse(submission, result.response)
}

/** Keeps the first outcome, except that an interruption replaces a failure. */
const mergeOutcomes = (knownOutcome: Outcome | undefined, next: Outcome): Outcome =>
  !knownOutcome || (knownOutcome.kind === 'failed' && next.kind === 'interrupted')
    ? next
    : knownOutcome

/** Turns are sequential, so a user message that is already known preceded this prompt. */
function shouldSuppressPrompt(
  { state: { run, activeTaskId } }: TransitionContext,
  submission: Submission,
): boolean {
  const isSuperseded =
    activeTaskId === submission.id &&
    submission.purpose === 'step' &&
    run &&
    getPendingPause(run)?.kind === 'user-message'
  return (
    !submission.promptId &&
    isCommandLine(submission) &&
    Boolean(submission.isCancelled || isSuperseded)
  )
}

function switchChat(context: TransitionContext, run: Run, chatId: string): void {
  if (!run.hasMoved) emitNotification(context, { kind: 'moved', chatId })
  const previousChatId = run.chatContext.chatId
  const chatContext = { ...run.chatContext, chatId, cursor: null, work: NO_BACKGROUND_WORK }
  run.hasMoved = true
  run.chatContext = chatContext
  if (run.attempt) run.attempt.chatId = chatId
  else
    for (const frame of run.frames)
      if (frame.chatContext.chatId === previousChatId && previousChatId !== getHomeChatId(run))
        frame.chatContext = { ...frame.chatContext, chatId }
}

function handleTaskEnded(
  context: TransitionContext,
  run: Run,
  { outcome, openedChatId }: TaskResult & { type: 'ended' },
): void {
  if (openedChatId) switchChat(context, run, openedChatId)
  if (run.attempt) completeAttempt(context, run, outcome)
  else if (outcome.kind === 'interrupted') pauseRun(context, outcome.cause)
}

function handleWithheldStart(context: TransitionContext, task: Task, cause: InterruptReason): void {
  const { run } = context.state
  if (run && startsAttempt(task)) run.attempt = undefined
  interruptRun(context, cause)
}

/** Does not resubmit the line, because its embedded shell commands have already run. */
function handleCancellation(context: TransitionContext, task: Task): void {
  const { run } = context.state
  const cause: InterruptReason = { kind: 'cancelled' }
  dropCommands(context, cause)
  if (run && task.kind === 'submit' && task.belongsToStep)
    completeAttempt(context, run, { kind: 'interrupted', cause })
}

function endTask(context: TransitionContext, task: Task, result: FinalResult): void {
  const { state } = context
  const { run } = state
  if (result.type === 'task-failed') return interruptRun(context, result.cause)
  if (result.type === 'idle-observed')
    return handleIdleObservation(context, task, result.observation)
  state.activeTaskId = undefined
  if (result.type === 'start-withheld') return handleWithheldStart(context, task, result.cause)
  if (result.type === 'submission-cancelled') return handleCancellation(context, task)
  if (isRunning(run)) completeRunTask(context, run, task, result)
}

function completeRunTask(
  context: TransitionContext,
  run: Run,
  task: Task,
  result: FinalResult,
): void {
  if (result.type === 'ended') return handleTaskEnded(context, run, result)
  if (result.type === 'snapshot-taken' || result.type === 'changes-read')
    return handleCheckoutRead(context, run, result)
  // The chat was observed idle just before this board call, unless the call finished a card.
  context.idleChat = task.kind === 'move' && task.to !== 'in_progress' ? undefined : run.chatContext
  if (result.type === 'cards-listed') handleCardsListed(context, run, result.cards)
  else if (result.type === 'moved' && task.kind === 'move')
    handleCardMoved(context, run, task, result.card)
}

function getDetachedOutcome(
  task: Task,
  { owner }: DetachedTask,
  result: FinalResult,
): Outcome | undefined {
  if (result.type === 'ended') return result.outcome
  if (result.type === 'submission-cancelled') return createInterrupted('cancelled')
  // Tracking failed, so a submission's actual outcome is unknown.
  if (result.type === 'task-failed')
    return task.kind === 'submit'
      ? createInterrupted('unknown')
      : { kind: 'interrupted', cause: result.cause }
  const submissionResult =
    result.type === 'idle-observed' ? result.observation.submissionResult : undefined
  return owner && submissionResult && task.kind === 'submit'
    ? finalizeOutcome(evaluateSubmission(owner.attempt, task, submissionResult))
    : undefined
}

function getUncountedCost(task: Task, result: FinalResult): number {
  const submissionResult =
    result.type === 'idle-observed' ? result.observation.submissionResult : undefined
  return task.kind === 'submit' && submissionResult && 'costUsd' in submissionResult
    ? Math.max(0, submissionResult.costUsd - task.costUsd)
    : 0
}

function endDetachedTask(
  context: TransitionContext,
  task: Task,
  detachedTask: DetachedTask,
  result: FinalResult,
): void {
  const { state } = context
  const { owner } = detachedTask
  const { run } = state
  const outcome = getDetachedOutcome(task, detachedTask, result)
  state.detachedTasks = state.detachedTasks.filter((candidate) => candidate !== detachedTask)
  if (owner && outcome) {
    const attempt = {
      ...owner.attempt,
      costUsd: owner.attempt.costUsd + getUncountedCost(task, result),
    }
    recordAttempt(
      context,
      owner.runNumber,
      attempt,
      annotateOutcome(attempt, outcome),
      attempt.text,
    )
    applyLateSuccess(context, owner, annotateOutcome(attempt, outcome))
  }
  if (result.type !== 'submission-cancelled' || run?.lastSubmissionId !== task.id || !run.attempt)
    return
  recordOutcome(context, run, run.attempt, createInterrupted('cancelled'))
  run.lastSubmissionId = undefined
}

/** Corrects the card's history entry if the move that it recorded did not happen. */
function amendCardEntry(context: TransitionContext, move: CardMove, result: FinalResult): void {
  if (result.type === 'moved' && result.isOwned) return
  const outcome: Outcome =
    result.type === 'moved'
      ? { kind: 'changed', text: result.card?.status ?? '' }
      : { kind: 'unmoved', text: move.to }
  amendRecordedEntry(context, move, { outcome })
}

function endCleanupTask(context: TransitionContext, cleanupTask: Task, result: FinalResult): void {
  const { state } = context
  state.cleanupTaskIds = state.cleanupTaskIds.filter((id) => id !== cleanupTask.id)
  if (cleanupTask.kind === 'changes') return handleFrameChanges(context, cleanupTask, result)
  if (cleanupTask.kind === 'move') amendCardEntry(context, cleanupTask, result)
  if (result.type !== 'task-failed') return
  emitNotification(context, { kind: 'cleanup-failed', cleanupTask, cause: result.cause })
  if (cleanupTask.kind === 'restore') requestPause(context, { kind: 'not-restored' })
}

function handleFinalResult(context: TransitionContext, result: FinalResult): void {
  const { activeTaskId, cleanupTaskIds, detachedTasks } = context.state
  const task = findTask(context.state, result.task)
  if (!task) return
  const detachedTask = detachedTasks.find(({ taskId }) => taskId === task.id)
  if (activeTaskId === task.id) endTask(context, task, result)
  else if (cleanupTaskIds.includes(task.id)) endCleanupTask(context, task, result)
  else if (detachedTask) endDetachedTask(context, task, detachedTask, result)
}

function handlePromptStarted(context: TransitionContext, submission: Submission): void {
  const { run, activeTaskId } = context.state
  if (shouldSuppressPrompt(context, submission)) {
    context.effects.push({ kind: 'suppress-prompt' })
    handleFinalResult(context, { type: 'submission-cancelled', task: submission.id })
  } else if (run && activeTaskId === submission.id && submission.purpose === 'step')
    markCardRead(run)
}

function handleProgressResult(context: TransitionContext, result: ProgressResult): void {
  const submission = findSubmission(context.state, result.task)
  if (submission && result.type === 'prompt-started' && result.prompt !== null)
    handlePromptStarted(context, submission)
  if (submission) applyProgress(submission, result)
}

export function handleTaskResult(context: TransitionContext, result: TaskResult): void {
  if (isProgressResult(result)) handleProgressResult(context, result)
  else handleFinalResult(context, result)
}
