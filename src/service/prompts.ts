// What a host does when the turn of one of Chain's submissions starts, or the user types a chain.
import { getPendingPause } from '../engine/model/run'
import type { State } from '../engine/model/state'
import { isCommandLine, type Submission } from '../engine/model/task'
import { getActiveSubmission } from '../engine/model/task-table'
import type { Plan } from '../language/compiler/compile'
import { isPossibleTypedChain } from '../language/compiler/single-command'
import { formatConfirmations } from '../messages/diagnostics/confirmations'
import { buildCommandNote, buildStepNote } from '../messages/model/prompts'
import { denials } from '../messages/model/tools'
import { userErrors } from '../messages/user/user-errors'
import { createErrorLogger, type Runner, type Runtime } from '../runner/runtime'
import { UserError } from '../shared/user-error'
import { planLine, type ResolvedNames } from './planning'

/** Returns the instructions that the model reads with the submission's line. */
export function buildSubmissionNote({ run }: State, submission: Submission): string | undefined {
  return run && submission.purpose === 'step'
    ? buildStepNote(run, submission)
    : buildCommandNote(run, submission)
}

/** Records the prompt as Chain's own, so that a retry of it is not taken for user input. */
function recordOwnPrompt(runner: Runner, submission: Submission, promptId: string): void {
  const { chatId, purpose, line } = submission
  const isModelCommand = purpose === 'command'
  if (!isModelCommand && !isPossibleTypedChain(line)) return
  runner
    .dispatchToChat(chatId, { type: 'own-prompt-started', promptId, line, isModelCommand })
    .catch(createErrorLogger(runner.runtime))
}

/**
 * Records that the turn of `submission` has started with the prompt `promptId`. Returns `cancelled`
 * if the model must do nothing in it, and otherwise the submission if it is still the active task.
 */
export function startSubmissionPrompt(
  runner: Runner,
  submission: Submission,
  promptId: string,
): Submission | 'cancelled' | undefined {
  const effects = runner.dispatch({ type: 'prompt-started', task: submission.id, prompt: promptId })
  recordOwnPrompt(runner, submission, promptId)
  if (effects.some(({ kind }) => kind === 'suppress-prompt')) return 'cancelled'
  const activeSubmission = getActiveSubmission(runner.state)
  return activeSubmission?.id === submission.id ? activeSubmission : undefined
}

/** Plans a line typed without `/chain`. Returns undefined if it is a single command. */
export async function planTypedChain(
  runtime: Runtime,
  names: ResolvedNames,
  line: string,
): Promise<Plan | undefined> {
  const plan = await planLine(runtime, names, {
    text: line,
    parseMode: 'typed',
    entryPoint: '/chain',
  })
  const { steps, confirmations } = plan
  if (confirmations.length > 0)
    throw new UserError(
      names.catalogError
        ? userErrors.formatUnreachable(names.catalogError)
        : userErrors.formatUnconfirmedTypedLine(formatConfirmations(confirmations, steps)),
    )
  return steps.length === 1 && steps[0]?.kind === 'command' ? undefined : plan
}

/** A hidden prompt cannot be suppressed, so one that must do no work is denied tools instead. */
export function getHiddenPromptDenial({ run }: State, submission: Submission): string | undefined {
  if (isCommandLine(submission)) return undefined
  if (submission.purpose === 'question') return denials.question
  const isSuperseded =
    submission.purpose === 'continue' &&
    submission.response.kind === 'queued' &&
    run &&
    getPendingPause(run)
  return submission.isCancelled || isSuperseded ? denials.cancelled : undefined
}
