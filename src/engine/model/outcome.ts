// Attempt outcomes and pause reasons. Their `text` fields hold untrusted external text.
import * as z from 'zod/mini'
import { confirmationSchema } from '../../language/syntax/confirmations'
import { isOneOf } from '../../language/syntax/command'
import { serializeDuration } from '../../language/syntax/option-table'
import { checkoutChangesSchema, listExcerptSchema } from '../../shared/checkout'
import { outputSchema } from './output'

export const failureSchema = z.object({
  /** The printed form of the failed step. */
  step: z.string(),
  /**
   * The model's verdict, a command's response, an exit code, a user's no, cards, items, or a deadline. In
   * an unattended run also a question, the turn limit, or a missing verdict.
   */
  source: z.enum([
    'model',
    'command',
    'exit',
    'no',
    'cards',
    'items',
    'timeout',
    'question',
    'turn-limit',
    'no-verdict',
  ]),
  text: z.string(),
  /** The model's last reply in the failed step, without its verdict. */
  reply: z.optional(z.string()),
  code: z.optional(z.number()),
  /** The number of checks that ran, if this failure exhausted a retry. */
  checkCount: z.optional(z.number()),
  /** The `--keep-going` loop that failed. Until its pipeline ends, a step after `|` still runs. */
  loopStepId: z.optional(z.number()),
  /** The duration of the timeout that expired. */
  timeoutMs: z.optional(z.number()),
  /** True if that timeout expired before the step started. */
  isUnstarted: z.optional(z.boolean()),
})

/** The step cannot start with its input, so a resume would only repeat the pause. */
const INPUT_REASON_KINDS = [
  'too-much-input',
  'too-many-items',
  'several-fences',
  'ambiguous-list',
  'not-text',
  'too-long',
  'would-stack',
  'value-too-long',
  'unset-variable',
  'undeliverable-variable',
  'undeliverable-input',
] as const

const SIMPLE_REASON_KINDS = [
  // Interrupted turns
  'turn-stopped',
  'subagent-stopped',
  'turn-limit',
  'prompt-blocked',
  'provider-error',
  'provider-down',
  'wait-ended',
  // Missing or unusable step results
  'needs-input',
  'no-verdict',
  'no-output',
  'no-hook',
  'data-unread',
  'full-line-exposed',
  'fork-unfinished',
  'unknown-name',
  'not-allowed',
  'unfinished',
  'commands-dropped',
  // Undeterminable outcomes
  'unknown',
  'never-started',
  'response-lost',
  'fork-missing',
  'rewound',
  'cancelled',
  // The host
  'restarted',
  'session-ended',
  'updated',
  'disabled',
  'queue-stuck',
  'call-failed',
  'not-saved',
  'state-outdated',
  'chat-deleted',
  'mode-not-set',
  'no-route',
  // The user
  'user-message',
  'pause-requested',
  'step-edited',
  'question',
  'plan-mode',
  // The shell
  'shell-disabled',
  'no-directory',
  'no-bash',
  'not-found',
  'not-started',
  'killed',
  'timed-out',
  ...INPUT_REASON_KINDS,
  // Budgets
  'cost',
  'time',
  'unpriced',
  // The board
  'card-assigned',
  'card-changed',
  'card-deleted',
  'card-reassigned',
  'card-edited',
  'card-unread',
  'card-skipped',
  'checkout-unreadable',
  'consecutive-blocked',
  'board-failed',
  'not-restored',
  // Migrated from format version 1, which stored only the message text
  'legacy',
] as const

export const interruptReasonSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(SIMPLE_REASON_KINDS), text: z.optional(z.string()) }),
  z.object({
    kind: z.literal('awaiting-confirmation'),
    confirmations: z.array(confirmationSchema),
    approvals: z.array(z.string()),
  }),
  z.object({ kind: z.literal('failed'), failure: failureSchema }),
  z.object({ kind: z.literal('uncommitted-changes'), files: listExcerptSchema }),
  z.object({
    kind: z.literal('card-left-changes'),
    cardId: z.string(),
    changes: checkoutChangesSchema,
  }),
])

/** A step that failed or that the user skipped, with the reason. */
export const stepProblemSchema = z.object({
  step: z.string(),
  cause: interruptReasonSchema,
  isSkipped: z.optional(z.boolean()),
})

const output = z.optional(outputSchema)

export const outcomeSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('succeeded'), output }),
  /** A loop has `remainingCount`: the items that it did not start. */
  z.object({
    kind: z.literal('failed'),
    failure: failureSchema,
    output,
    remainingCount: z.optional(z.number()),
  }),
  z.object({ kind: z.literal('interrupted'), cause: interruptReasonSchema }),
  /** The user skipped the step, which counts as success. For a card: one of its steps. */
  z.object({ kind: z.literal('skipped') }),
  /**
   * The run ended first. A loop has `remainingCount`; a card has the `step` it was blocked at.
   */
  z.object({
    kind: z.literal('stopped'),
    remainingCount: z.optional(z.number()),
    step: z.optional(z.string()),
  }),
  /**
   * A card that changed externally, waits for the cards in `text`, or whose final move failed.
   */
  z.object({ kind: z.enum(['changed', 'waiting', 'cycle', 'unmoved']), text: z.string() }),
])

export type Failure = z.infer<typeof failureSchema>
export type InterruptReason = z.infer<typeof interruptReasonSchema>
export type SimpleReasonKind = (typeof SIMPLE_REASON_KINDS)[number]
export type StepProblem = z.infer<typeof stepProblemSchema>
export type Outcome = z.infer<typeof outcomeSchema>

export const createInterrupted = (kind: SimpleReasonKind, text?: string): Outcome => ({
  kind: 'interrupted',
  cause: { kind, text },
})

/** `failure.step` is left empty: `annotateOutcome` sets it when the attempt ends. */
export const createFailed = (
  source: Failure['source'],
  text: string,
  code?: number,
): Outcome & { kind: 'failed' } => ({
  kind: 'failed',
  failure: { step: '', source, text, code },
})

/** The reason as plain text, as `$ERROR` holds it. It is never empty. */
export function getFailureText({ text, source, code, timeoutMs = 0 }: Failure): string {
  // For these sources, `text` is only the last output or reply.
  const causes: Partial<Record<Failure['source'], string>> = {
    timeout: `Timed out after ${serializeDuration(timeoutMs)}`,
    'turn-limit': 'The model reached its turn limit',
    'no-verdict': 'The model gave no verdict',
  }
  const reason = [causes[source], text.trim()].filter(Boolean).join(': ')
  return reason || (source === 'exit' ? `Exit code ${code}` : 'No reason was given')
}

export const isCancelledOutcome = (outcome: Outcome | undefined): boolean =>
  outcome?.kind === 'interrupted' && outcome.cause.kind === 'cancelled'

export const isInputReason = ({ kind }: InterruptReason): boolean =>
  isOneOf(INPUT_REASON_KINDS, kind)
