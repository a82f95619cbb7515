// The model's run and fail tools. A host registers them, and passes their raw input here.
import * as z from 'zod/mini'
import type { CommandCall } from '../engine/model/command-policy'
import { createFailed, createInterrupted, type Outcome } from '../engine/model/outcome'
import { trimSpaces } from '../language/syntax/command'
import { MAX_REASON_LENGTH } from '../language/syntax/limits'
import { denials, toolMessages } from '../messages/model/tools'
import type { Runtime } from '../runner/runtime'
import { truncateMiddle } from '../shared/text'
import { UserError } from '../shared/user-error'
import { type AllowedDecision, checkCall, fetchCallContext, queueCall } from './model-commands'
import { failStep } from './step-failure'

const runSchema = z.object({ command: z.string(), args: z.optional(z.string()) })
const failSchema = z.object({ reason: z.string(), needsInput: z.optional(z.boolean()) })

export function parseRunInput(input: unknown): CommandCall {
  const call = runSchema.safeParse(input).data
  if (!call) throw new UserError(denials.formatInvalidInput('{command, args?}'))
  return call
}

export function parseFailInput(input: unknown): Outcome {
  const call = failSchema.safeParse(input).data
  if (!call) throw new UserError(denials.formatInvalidInput('{reason, needsInput?}'))
  if (!trimSpaces(call.reason)) throw new UserError(denials.blankReason)
  const reason = truncateMiddle(trimSpaces(call.reason), MAX_REASON_LENGTH)
  return call.needsInput ? createInterrupted('needs-input', reason) : createFailed('model', reason)
}

export interface RunToolOptions {
  /** Asks the user to confirm the command. Absent if nobody can be asked. */
  confirm?: (
    decision: AllowedDecision & { kind: 'ask' },
  ) => Promise<{ confirmed: boolean; message?: string }>
  /** Aborted when the model's turn is stopped. */
  signal?: AbortSignal
}

/** Returns the tool's result text. Throws a `UserError` if the call is denied. */
export async function executeRunTool(
  runtime: Runtime,
  chatId: string,
  input: unknown,
  { confirm, signal }: RunToolOptions,
): Promise<string> {
  const call = parseRunInput(input)
  const callContext = await fetchCallContext(runtime, chatId, call)
  const decision = await checkCall(runtime, call, callContext, confirm !== undefined)
  if (decision.kind === 'ask') {
    const answer = await confirm?.(decision)
    if (!answer?.confirmed)
      throw new UserError(denials.formatDeclined(decision.line, answer?.message))
  }
  if (signal?.aborted) throw new UserError(denials.stopped)
  return toolMessages.formatQueued(
    await queueCall(runtime, call, callContext, decision.kind === 'ask'),
  )
}

export async function executeFailTool(
  runtime: Runtime,
  chatId: string,
  input: unknown,
): Promise<string> {
  await failStep(runtime, chatId, parseFailInput(input))
  return toolMessages.failed
}
