// A chat's file in format version 1: the fields that the migration reads.
import * as z from 'zod/mini'
import { operatorSchema } from '../../language/syntax/steps'

const optionalString = z.optional(z.string())
const optionalNumber = z.optional(z.number())
const ids = z.array(z.string())

const outcome = z.object({ kind: z.enum(['succeeded', 'failed', 'interrupted']), text: z.string() })

const chainSchema = z.object({
  id: z.string(),
  chatId: z.string(),
  startedAt: z.number(),
  steps: z
    .array(
      z.object({
        op: operatorSchema,
        line: z.string(),
        retry: z.optional(z.object({ limit: z.number(), repair: optionalString })),
      }),
    )
    .check(z.minLength(1)),
  /** One for each ended step. `skipped` means that its operator's condition was false. */
  results: z.array(
    z.object({
      kind: z.enum(['succeeded', 'failed', 'skipped', 'waived']),
      ms: optionalNumber,
      reason: optionalString,
    }),
  ),
  status: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('running'), hold: optionalString }),
    z.object({
      kind: z.literal('paused'),
      at: z.number(),
      reason: z.string(),
      cut: z.optional(z.object({ kind: z.enum(['failed', 'interrupted']) })),
    }),
    z.object({ kind: z.enum(['done', 'stopped']), at: z.number() }),
  ]),
  pauses: z.number(),
  carry: z.optional(z.extend(outcome, { line: z.string() })),
  stepStartedAt: optionalNumber,
  attempt: z.optional(z.object({ at: z.number(), outcome: z.optional(outcome) })),
  round: z.optional(z.object({ check: z.number(), failure: optionalString })),
  board: z.optional(
    z.object({
      untaken: ids,
      left: z.number(),
      done: ids,
      blocked: ids,
      changed: ids,
      blockedInARow: z.number(),
      card: z.optional(
        z.object({
          id: z.string(),
          title: z.string(),
          brief: z.string(),
          briefed: z.boolean(),
          phase: z.enum(['taking', 'working', 'blocking', 'blocked']),
        }),
      ),
    }),
  ),
})

const submissionShape = {
  chatId: z.string(),
  from: z.optional(z.nullable(z.string())),
  line: z.string(),
}

export const version1FileSchema = z.object({
  version: z.literal(1),
  chain: z.optional(chainSchema),
  errands: z.array(z.object({ chatId: z.string(), line: z.string(), ofStep: z.boolean() })),
  flight: z.optional(
    z.object({
      ...submissionShape,
      id: z.string(),
      purpose: z.enum(['step', 'command', 'report', 'wait']),
      rowId: optionalString,
      promptId: optionalString,
      fork: z.optional(z.object({ chatId: z.string() })),
    }),
  ),
  stray: z.optional(z.object(submissionShape)),
  unseen: optionalString,
  handled: ids,
  budget: z.object({ since: z.string(), used: z.number(), prompts: ids }),
  reloadsIn: optionalString,
  origin: z.optional(z.object({ chatId: z.string(), chainId: z.string() })),
})

export type Version1File = z.infer<typeof version1FileSchema>
export type Version1Chain = z.infer<typeof chainSchema>
