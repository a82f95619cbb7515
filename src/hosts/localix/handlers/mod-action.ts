// The entry point for the companion mod, which forwards `/chain` and `/self-command`.
import * as z from 'zod/mini'
import { joinParagraphs } from '../../../messages/format/markdown'
import { formatError } from '../../../messages/user/errors'
import { notices } from '../../../messages/user/notices'
import { replies } from '../../../messages/user/replies'
import { userErrors } from '../../../messages/user/user-errors'
import { raiseAlert } from '../../../runner/notifications'
import { withTimeout } from '../../../runner/timing'
import { executeCommand, parseCommandRequest } from '../../../service/commands'
import { withPendingRequest } from '../../../service/pending-requests'
import { describeMismatch } from '../../../shared/errors'
import type { UiAction } from '../api/sdk'
import { type LocalixRuntime, VERSION } from '../runtime'

/** A mod's hook times out after ten seconds. */
const MOD_DEADLINE_MS = 7_000

const versionSchema = z.object({ version: z.string() })
const payloadSchema = z.object({ command: z.enum(['chain', 'self-command']), args: z.string() })

async function handleModCommand(
  runtime: LocalixRuntime,
  chatId: string,
  { command, args }: z.infer<typeof payloadSchema>,
): Promise<string> {
  let isTimedOut = false
  const answerPromise = withPendingRequest(runtime, chatId, (pendingRequest) =>
    executeCommand(pendingRequest, parseCommandRequest(command, args)),
  ).catch((error: unknown) => {
    if (isTimedOut)
      raiseAlert(runtime, chatId, notices.formatRejected(`/${command} ${args}`, formatError(error)))
    // Localix stores no message for a mod's command, so the reply repeats the line.
    return joinParagraphs(
      replies.formatRejected(formatError(error)),
      /\s/.test(args) && userErrors.formatTypedLine(`/${command} ${args}`),
    )
  })
  const text = await withTimeout(runtime.platform, answerPromise, MOD_DEADLINE_MS)
  isTimedOut = text === undefined
  return text ?? replies.slowResponse
}

export const createModAction =
  (runtime: LocalixRuntime): UiAction =>
  async (payload, { sessionId: chatId }): Promise<{ text: string }> => {
    const version = versionSchema.safeParse(payload).data?.version ?? VERSION
    const request = payloadSchema.safeParse(payload)
    if (version !== VERSION) return { text: userErrors.formatVersionMismatch(version, VERSION) }
    if (!request.success)
      return { text: userErrors.formatInvalidPayload(describeMismatch(request.error)) }
    if (!chatId) return { text: userErrors.noChat }
    return { text: await handleModCommand(runtime, chatId, request.data) }
  }
