// The messages between `localix-chain run` and the app's `terminal` action.
import * as z from 'zod/mini'

export const terminalRequestSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('start'), version: z.string(), line: z.string() }),
  z.object({ kind: z.literal('poll'), version: z.string(), runNumber: z.number() }),
])

export const terminalReplySchema = z.object({
  /** `answered` is for a line that concerns no run, such as `help`. */
  status: z.enum(['refused', 'answered', 'running', 'succeeded', 'failed', 'needs-user']),
  /** The reply to the line, one line of progress, or the run's final report. */
  text: z.string(),
  runNumber: z.optional(z.number()),
})

export type TerminalReply = z.infer<typeof terminalReplySchema>
