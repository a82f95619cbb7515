// Registers and runs the model's fail and run tools, and guards the other tools.
import { listPendingSubmissions } from '../../../engine/model/task-table'
import { joinParagraphs } from '../../../messages/format/markdown'
import { denials, formatDenial, toolMessages } from '../../../messages/model/tools'
import { formatError } from '../../../messages/user/errors'
import { getHiddenPromptDenial } from '../../../service/prompts'
import { guardQuestionTool } from '../../../service/question-guard'
import { executeFailTool, executeRunTool, type RunToolOptions } from '../../../service/tools'
import { UserError } from '../../../shared/user-error'
import type { Api, Next, ToolEvent, ToolResult } from '../api/types'
import { FAIL_TOOL, messages, RUN_TOOL } from '../messages'
import type { HandlerContext } from './context'

const QUESTION_TOOL = 'AskUserQuestion'

const createSchema = (properties: Record<string, object>): object => ({
  type: 'object',
  properties,
  required: Object.keys(properties).slice(0, 1),
})

export async function registerTools(api: Api): Promise<void> {
  await Promise.all([
    api.tool.register({
      name: 'fail',
      description: toolMessages.failDescription,
      inputSchema: createSchema({ reason: { type: 'string' }, needsInput: { type: 'boolean' } }),
    }),
    api.tool.register({
      name: 'run',
      description: toolMessages.runDescription,
      inputSchema: createSchema({ command: { type: 'string' }, args: { type: 'string' } }),
    }),
  ])
}

/** A client that offers no forms has no question tool. Any answer but "Allow" declines. */
async function createConfirm(api: Api): Promise<RunToolOptions['confirm']> {
  if (!(await api.tool.list()).some(({ name }) => name === QUESTION_TOOL)) return undefined
  return async ({ line, isReload }) => {
    const question = joinParagraphs(
      toolMessages.confirmTitle,
      line,
      toolMessages.formatConfirmDescription(line, isReload),
    )
    const { allow, deny } = messages
    const answer = await api.ui.ask(question, [deny, allow]).catch(() => deny)
    return { confirmed: answer === allow, message: answer === deny ? undefined : answer }
  }
}

async function executeTool(
  { session, runtime }: HandlerContext,
  api: Api,
  event: ToolEvent,
  signal: AbortSignal,
): Promise<string> {
  const { chatId } = session.options
  if (event.tool === FAIL_TOOL) {
    if (event.agentId && !session.submissions.findFork(event.agentId))
      throw new UserError(denials.noStep)
    return executeFailTool(runtime, chatId, event)
  }
  if (event.agentId) throw new UserError(formatDenial({ kind: 'subagent' }))
  return executeRunTool(runtime, chatId, event, { confirm: await createConfirm(api), signal })
}

function findDenial({ session }: HandlerContext, { tool, agentId }: ToolEvent): string | undefined {
  const { runner } = session
  if (!runner || agentId || tool === FAIL_TOOL || tool === 'ToolSearch') return undefined
  const submission = listPendingSubmissions(runner.state).find((one) => session.isInTurnOf(one))
  return submission && getHiddenPromptDenial(runner.state, submission)
}

export async function handleToolCall(
  context: HandlerContext,
  api: Api,
  event: ToolEvent,
  next: Next<ToolEvent, ToolResult>,
): Promise<ToolResult> {
  const { runtime, session } = context
  const isQuestion = event.tool === QUESTION_TOOL
  const denial =
    findDenial(context, event) ??
    (isQuestion && (await guardQuestionTool(runtime, session.options.chatId, event)))
  if (denial) return { deny: denial }
  if (event.tool !== FAIL_TOOL && event.tool !== RUN_TOOL) return next(event)
  return executeTool(context, api, event, next.signal).then(
    (result) => ({ result }),
    (error: unknown) => ({ deny: formatError(error) }),
  )
}
