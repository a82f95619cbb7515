// Handles an idle observation: the step either gets an outcome or continues.
import type { IdleObservation, SubmissionResult } from '../model/events'
import type { InterruptReason } from '../model/outcome'
import { getHomeChatId, isRunning, type Run } from '../model/run'
import type { Submission, Task } from '../model/task'
import { listWaitingCommands } from '../model/task-table'
import { dropCommands, requestPause, type TransitionContext } from './context'
import { completeCommand, getHaltReason } from './model-commands'
import { addSubmissionCost, applyStepResult } from './step-result'

/**
 * False for a model command's direct response: the model evaluates that, so it is no verdict.
 */
const isStepResult = (submission: Submission, submissionResult: SubmissionResult): boolean =>
  submission.belongsToStep &&
  (submission.purpose !== 'command' ||
    submissionResult.kind === 'turn' ||
    !!getHaltReason(submission, submissionResult))

function applySubmissionResult(
  context: TransitionContext,
  submission: Submission,
  submissionResult: SubmissionResult,
): void {
  const { run } = context.state
  if (isRunning(run) && submission.chatId === run.chatContext.chatId)
    addSubmissionCost(run, submission, submissionResult)
  if (isRunning(run) && run.attempt && isStepResult(submission, submissionResult))
    return applyStepResult({ context, run, attempt: run.attempt, submission, submissionResult })
  const haltReason = getHaltReason(submission, submissionResult)
  if (!haltReason) return completeCommand(context, submission, submissionResult)
  dropCommands(context, haltReason)
  requestPause(context, haltReason)
}

function updateChatContext(run: Run, { chatContext, hasUserTurn }: IdleObservation): void {
  run.chatContext = chatContext
  if (chatContext.chatId === getHomeChatId(run)) run.homeCursor = chatContext.cursor
  if (run.attempt && hasUserTurn) run.attempt.hasUserTurn = true
}

/** Adds the cost of external turns to the run's total, but not to any step. */
function addExternalCost(run: Run, task: Task, { otherCostUsd }: IdleObservation): void {
  const countedUsd = (task.kind === 'submit' && task.otherCostUsd) || 0
  run.frames[0].costUsd += Math.max(0, otherCostUsd - countedUsd)
  if (task.kind === 'submit') task.otherCostUsd = Math.max(otherCostUsd, countedUsd)
}

/** Drops the commands queued before the user's last message, which may contradict them. */
function dropSupersededCommands(
  context: TransitionContext,
  idsSinceUserMessage: readonly string[],
): void {
  const superseded = listWaitingCommands(context.state).filter(
    ({ cursor }) => !idsSinceUserMessage.includes(cursor ?? ''),
  )
  dropCommands(context, { kind: 'user-message' }, superseded)
}

function handleExternalInterrupt(
  context: TransitionContext,
  cause: InterruptReason,
  isAutomatic: boolean | undefined,
): void {
  const waiting = listWaitingCommands(context.state)
  if (!isAutomatic) requestPause(context, cause)
  dropCommands(
    context,
    cause,
    isAutomatic ? waiting.filter(({ belongsToStep }) => !belongsToStep) : waiting,
  )
}

export function handleIdleObservation(
  context: TransitionContext,
  task: Task,
  observation: IdleObservation,
): void {
  const { state } = context
  context.idleChat = observation.chatContext
  if (isRunning(state.run) && observation.chatContext.chatId === state.run.chatContext.chatId) {
    updateChatContext(state.run, observation)
    addExternalCost(state.run, task, observation)
  }
  if (observation.interruptReason)
    handleExternalInterrupt(context, observation.interruptReason, observation.isInterruptAutomatic)
  if (observation.hasUserMessage) requestPause(context, { kind: 'user-message' })
  if (observation.idsSinceUserMessage)
    dropSupersededCommands(context, observation.idsSinceUserMessage)
  state.activeTaskId = undefined
  if (task.kind === 'submit' && observation.submissionResult)
    applySubmissionResult(context, task, observation.submissionResult)
}
