// Schemas for an attempt's header and for its history entry.
import * as z from 'zod/mini'
import { checkoutChangesSchema } from '../../shared/checkout'
import { outcomeSchema } from './outcome'

/** One iteration of a retry or each loop. `text` is the item, or the card's title. */
export const iterationSchema = z.object({
  kind: z.enum(['check', 'repair', 'item', 'card']),
  number: z.number(),
  text: z.optional(z.string()),
  cardId: z.optional(z.string()),
  /** True for an item that succeeded in an earlier attempt or run, and did not run again. */
  isReused: z.optional(z.literal(true)),
})

/** The fields common to all attempts. The root attempt has `id` and `stepId` 0. */
export const attemptHeaderSchema = z.object({
  id: z.number(),
  parentId: z.number(),
  stepId: z.number(),
  iteration: z.optional(iterationSchema),
  chatId: z.string(),
  /** Wall clock time, for display. */
  startEpochMs: z.number(),
  /** Monotonic time, for durations. */
  startMs: z.number(),
  costUsd: z.number(),
  /** The length to which each item of a piped loop was shortened for this step's model. */
  itemLimit: z.optional(z.number()),
  /** True if this attempt was the first to give the active card's description to a model. */
  hasReadCard: z.optional(z.literal(true)),
})

/** A later entry with the same id replaces an earlier one. */
export const historyEntrySchema = z.extend(z.omit(attemptHeaderSchema, { startMs: true }), {
  /** The step as submitted, if that differs from its source text. */
  text: z.optional(z.string()),
  durationMs: z.optional(z.number()),
  outcome: outcomeSchema,
  /** What a card or a repair changed in the run's git checkout. */
  changes: z.optional(z.union([checkoutChangesSchema, z.literal('unknown')])),
  /** True for a frame that is still open. It counts only if the run's state is lost. */
  isOpen: z.optional(z.literal(true)),
})

export type Iteration = z.infer<typeof iterationSchema>
export type AttemptHeader = z.infer<typeof attemptHeaderSchema>
export type HistoryEntry = z.infer<typeof historyEntrySchema>
