// Blocks the host's question tool in a step of an unattended run, and fails that step.
import * as z from 'zod/mini'
import { createFailed } from '../engine/model/outcome'
import { isRunning } from '../engine/model/run'
import { getActiveSubmission } from '../engine/model/task-table'
import { MAX_REASON_LENGTH } from '../language/syntax/limits'
import { QUESTION_DENIAL } from '../messages/model/unattended'
import { listRunners } from '../runner/registry'
import type { Runner, Runtime } from '../runner/runtime'
import { withTimeout } from '../runner/timing'
import { truncateMiddle } from '../shared/text'
import { isSubmissionInChat } from './step-failure'

/** The input of `AskUserQuestion`, which is the same on both hosts. */
const questionsSchema = z.object({ questions: z.array(z.object({ question: z.string() })) })

const CHAT_READ_TIMEOUT_MS = 2_000

const hasUnattendedStep = ({ state }: Runner): boolean =>
  isRunning(state.run) &&
  state.run.options.unattended === true &&
  getActiveSubmission(state)?.belongsToStep === true

function getQuestionText(input: unknown): string {
  const { questions = [] } = questionsSchema.safeParse(input).data ?? {}
  return truncateMiddle(questions.map(({ question }) => question).join('\n'), MAX_REASON_LENGTH)
}

async function denyQuestion(
  { host }: Runtime,
  runner: Runner,
  chatId: string,
  input: unknown,
): Promise<string | undefined> {
  const chat = await withTimeout(host.clock, host.readChat(chatId), CHAT_READ_TIMEOUT_MS).catch(
    () => undefined,
  )
  const submission = hasUnattendedStep(runner) && getActiveSubmission(runner.state)
  // In the user's own turn, the user is there to answer.
  if (!submission || !isSubmissionInChat(submission, chatId, chat)) return undefined
  const outcome = createFailed('question', getQuestionText(input))
  runner.dispatch({ type: 'outcome-reported', task: submission.id, outcome })
  return QUESTION_DENIAL
}

/** Resolves to the denial text, if any. Returns synchronously outside an unattended step. */
export function guardQuestionTool(
  runtime: Runtime,
  chatId: string,
  input: unknown,
): Promise<string | undefined> | undefined {
  const runner = listRunners(runtime, chatId).find(hasUnattendedStep)
  return runner && denyQuestion(runtime, runner, chatId, input)
}
