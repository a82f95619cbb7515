// The queue of model commands. They run in order, and a failure drops the remaining ones.
import { MAX_OUTPUT_LENGTH } from '../../language/syntax/limits'
import { truncateMiddle } from '../../shared/text'
import type { DirectOutcome, EngineEvent, SubmissionResult } from '../model/events'
import type { InterruptReason } from '../model/outcome'
import type { ModelCommand, State } from '../model/state'
import { getKnownOutcome, type Submission } from '../model/task'
import { setActiveTask } from '../model/task-table'
import { extractOutput, findVerdictOutcome, getMissingOutcome } from '../model/verdict'
import { createTaskId, dropCommands, type TransitionContext } from './context'

type CommandResult = Omit<NonNullable<ModelCommand['result']>, 'dropped'>

export function enqueueCommand(
  context: TransitionContext,
  { command, cursor }: EngineEvent & { type: 'queue' },
): void {
  const { state } = context
  state.commands = [...state.commands, command]
  if (!state.activeTaskId)
    setActiveTask(state, {
      id: createTaskId(context),
      kind: 'wait',
      chatId: command.chatId,
      cursor,
    })
}

/** Counts the queued commands that need a verdict: on a command's turn, or on an answer without a status. */
export function countDependentCommands(
  { commands }: State,
  purpose: Submission['purpose'],
): number {
  const evaluatesAnswer = purpose === 'report' && commands[0]?.result?.kind === 'no-status'
  return purpose === 'command' || evaluatesAnswer ? commands.length - 1 : 0
}

/** Returns the reason why no further model command may run after `submission`, if any. */
export function getHaltReason(
  submission: Submission,
  submissionResult: SubmissionResult,
): InterruptReason | undefined {
  if (submissionResult.kind === 'answer') return undefined
  if (submissionResult.kind === 'turn' && submissionResult.isReportMissing)
    return { kind: 'subagent-stopped' }
  const outcome =
    submissionResult.kind === 'turn' || submissionResult.kind === 'fork'
      ? getKnownOutcome(submission)
      : getMissingOutcome(submission)
  return (
    ('interruptReason' in submissionResult ? submissionResult.interruptReason : undefined) ??
    (outcome?.kind === 'interrupted' ? outcome.cause : undefined)
  )
}

function getAnswerResult({ kind, text }: DirectOutcome): CommandResult {
  if (kind === 'no-status') return { kind: text.trim() ? kind : 'succeeded', text }
  return { kind: kind === 'succeeded' ? kind : 'failed', text }
}

/**
 * Returns undefined if no report is needed: the turn succeeded, or no command depends on it.
 */
function getCommandResult(
  submission: Submission,
  submissionResult: SubmissionResult,
): CommandResult | undefined {
  if (submissionResult.kind === 'answer') return getAnswerResult(submissionResult.response)
  if (submissionResult.kind === 'missing') return undefined
  const reportedOutcome =
    submission.reportedOutcome ?? findVerdictOutcome(submissionResult, submission)
  if (reportedOutcome?.kind === 'failed')
    return { kind: 'failed', text: reportedOutcome.failure.text }
  if (submissionResult.kind === 'fork')
    return { kind: 'succeeded', text: extractOutput(submissionResult, submission, '') }
  return reportedOutcome || submission.dependentCount === 0
    ? undefined
    : { kind: 'missing-verdict', text: '' }
}

const isUnsuccessful = (result: CommandResult | undefined): boolean =>
  result?.kind === 'failed' || result?.kind === 'missing-verdict'

/** Updates the queue after the first command, or its report, has finished. */
export function completeCommand(
  context: TransitionContext,
  submission: Submission,
  submissionResult: SubmissionResult,
): void {
  const { state } = context
  const [command, ...remainingCommands] = state.commands
  if (!command) return
  const result = getCommandResult(submission, submissionResult)
  const hasFailed = isUnsuccessful(result)
  const isReported =
    submission.purpose === 'command' &&
    (submissionResult.kind !== 'turn' || remainingCommands.length > 0)
  state.commands = remainingCommands
  if (!result || !isReported) return hasFailed ? dropCommands(context) : undefined
  const dropped = hasFailed ? remainingCommands.map(({ line }) => line) : []
  const completedCommand = {
    ...command,
    result: { ...result, text: truncateMiddle(result.text, MAX_OUTPUT_LENGTH), dropped },
  }
  state.commands = hasFailed ? [completedCommand] : [completedCommand, ...remainingCommands]
}
