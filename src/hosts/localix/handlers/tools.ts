// `chain_run` and `chain_fail`. Each validates its call again when it runs: hooks can time out.
import { nanoid } from 'nanoid'
import * as z from 'zod/mini'
import { toolMessages } from '../../../messages/model/tools'
import { formatError } from '../../../messages/user/errors'
import { withTimeout } from '../../../runner/timing'
import { type AllowedDecision, checkCall, fetchCallContext } from '../../../service/model-commands'
import { checkFailCall } from '../../../service/step-failure'
import {
  executeFailTool,
  executeRunTool,
  parseFailInput,
  parseRunInput,
  type RunToolOptions,
} from '../../../service/tools'
import type { Tool, ToolContext, ToolEvent, ToolResult } from '../api/sdk'
import type { LocalixRuntime } from '../runtime'

const RUN_TOOL = 'chain_run'
const FAIL_TOOL = 'chain_fail'

const confirmationSchema = z.object({
  payload: z.object({
    answers: z.object({ confirmed: z.boolean(), message: z.nullish(z.string()) }),
  }),
})

async function checkTool(
  runtime: LocalixRuntime,
  { toolName, sessionId, input }: ToolEvent,
): Promise<void> {
  if (toolName === FAIL_TOOL) {
    parseFailInput(input)
    await checkFailCall(runtime, sessionId)
  } else {
    const call = parseRunInput(input)
    // Assumes `canAsk`: only the tool's own context says whether the session is interactive.
    await checkCall(runtime, call, await fetchCallContext(runtime, sessionId, call), true)
  }
}

/** Returns the denial text for a `chain_run` or `chain_fail` call, if it is denied. */
export async function guardChainTool(
  runtime: LocalixRuntime,
  event: ToolEvent,
): Promise<string | undefined> {
  if (event.toolName !== RUN_TOOL && event.toolName !== FAIL_TOOL) return undefined
  return withTimeout(
    runtime.platform,
    checkTool(runtime, event).then(() => undefined, formatError),
  )
}

/** Shows Localix's confirmation card. A dismissal declines. */
async function requestConfirmation(
  { platform }: LocalixRuntime,
  decision: Extract<AllowedDecision, { kind: 'ask' }>,
  context: ToolContext,
  signal?: AbortSignal,
): Promise<{ confirmed: boolean; message?: string }> {
  const { line, isReload } = decision
  const payload = {
    command: line,
    description: toolMessages.formatConfirmDescription(line, isReload),
  }
  const createdAt = platform.now()
  const answer = await context.humanInLoop
    ?.request(
      { id: nanoid(), kind: 'confirm', title: toolMessages.confirmTitle, createdAt, payload },
      signal,
    )
    .catch(() => undefined)
  const { confirmed = false, message } =
    confirmationSchema.safeParse(answer).data?.payload.answers ?? {}
  return { confirmed, message: message ?? undefined }
}

function createRunOptions(
  runtime: LocalixRuntime,
  context: ToolContext,
  signal?: AbortSignal,
): RunToolOptions {
  // In Autonomous mode, a confirmation request would never resolve.
  if (context.interactive !== true || !context.humanInLoop) return { signal }
  return { signal, confirm: (decision) => requestConfirmation(runtime, decision, context, signal) }
}

const toToolResult = (promise: Promise<string>): Promise<ToolResult> =>
  promise.then(
    (content) => ({ content }),
    (error: unknown) => ({ content: formatError(error), isError: true }),
  )

export function createTools(runtime: LocalixRuntime): Tool[] {
  const hostZod = runtime.ctx.z
  const classify: Tool['classify'] = () => ({ effect: 'session' })
  return [
    {
      name: RUN_TOOL,
      description: toolMessages.runDescription,
      activeVerb: toolMessages.runVerb,
      inputSchema: hostZod.object({ command: hostZod.string(), args: hostZod.string().optional() }),
      classify,
      execute: (_id, input, signal, _onUpdate, context) =>
        toToolResult(
          executeRunTool(
            runtime,
            context.session.id,
            input,
            createRunOptions(runtime, context, signal),
          ),
        ),
    },
    {
      name: FAIL_TOOL,
      description: toolMessages.failDescription,
      activeVerb: toolMessages.failVerb,
      inputSchema: hostZod.object({
        reason: hostZod.string(),
        needsInput: hostZod.boolean().optional(),
      }),
      classify,
      execute: (_id, input, _signal, _onUpdate, context) =>
        toToolResult(executeFailTool(runtime, context.session.id, input)),
    },
  ]
}
