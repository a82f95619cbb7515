// Blocks tool calls in turns that must do no work.
import type { Submission } from '../../../engine/model/task'
import { listPendingSubmissions } from '../../../engine/model/task-table'
import { listRunners } from '../../../runner/registry'
import { withTimeout } from '../../../runner/timing'
import { getHiddenPromptDenial } from '../../../service/prompts'
import { guardQuestionTool } from '../../../service/question-guard'
import type { ToolEvent } from '../api/sdk'
import { isSubmissionTurn } from '../observation/submission-result'
import { findActiveTurn } from '../observation/transcript'
import type { LocalixRuntime } from '../runtime'
import { guardCards } from './card-guard'
import { guardLaterSteps } from './skill-guard'

/** What a model needs to give a verdict: the tool, and the way to load it. */
const VERDICT_TOOLS = new Set(['chain_fail', 'ToolSearch'])

/** Returns true if the chat cannot be read. */
async function isSubmissionTurnActive(
  { client, platform }: LocalixRuntime,
  submission: Submission,
): Promise<boolean> {
  const chat = await withTimeout(platform, client.readChat(submission.chatId)).catch(
    () => undefined,
  )
  const turn = chat && findActiveTurn(chat)
  return !turn || isSubmissionTurn(submission, turn)
}

/** Resolves to the denial text, if any. Returns synchronously if no guard applies. */
export function guardToolCall(
  runtime: LocalixRuntime,
  event: ToolEvent,
): Promise<string | undefined> | undefined {
  const { sessionId: chatId, toolName } = event
  for (const runner of listRunners(runtime, chatId))
    for (const submission of listPendingSubmissions(runner.state)) {
      const denial =
        submission.chatId === chatId &&
        !VERDICT_TOOLS.has(toolName) &&
        getHiddenPromptDenial(runner.state, submission)
      if (denial)
        return isSubmissionTurnActive(runtime, submission).then((isMatch) =>
          isMatch ? denial : undefined,
        )
    }
  if (toolName === 'AskUserQuestion') return guardQuestionTool(runtime, chatId, event.input)
  return guardLaterSteps(runtime, event) ?? guardCards(runtime, event)
}
