// A run's history: one entry per finished attempt, and a summary when the run ends.
import * as z from 'zod/mini'
import { optionsSchema } from '../../language/parser/options'
import { stepSchema } from '../../language/syntax/steps'
import { truncateMiddle } from '../../shared/text'
import type { AttemptHeader, HistoryEntry } from './attempt'
import { MAX_EXCERPT_LENGTH } from './limits'
import type { Failure, Outcome } from './outcome'
import { createOutput, truncateOutput } from './output'
import { type Run, runStatusSchema } from './run'

export const runSummarySchema = z.object({
  number: z.number(),
  steps: z.array(stepSchema),
  options: optionsSchema,
  status: runStatusSchema,
  chatId: z.string(),
  startEpochMs: z.number(),
  costUsd: z.number(),
  reusedStepIds: z.optional(z.array(z.number())),
})

export type { HistoryEntry }
export type RunSummary = z.infer<typeof runSummarySchema>

export const truncateFailure = (failure: Failure): Failure => ({
  ...failure,
  text: truncateMiddle(failure.text, MAX_EXCERPT_LENGTH),
  reply: failure.reply && truncateMiddle(failure.reply, MAX_EXCERPT_LENGTH),
})

function truncateOutcome(outcome: Outcome): Outcome {
  if (outcome.kind === 'failed')
    return { ...outcome, failure: truncateFailure(outcome.failure), output: undefined }
  if (outcome.kind !== 'succeeded' || !outcome.output) return outcome
  return {
    kind: 'succeeded',
    output: createOutput(truncateOutput(outcome.output, MAX_EXCERPT_LENGTH)),
  }
}

export function createHistoryEntry(
  header: AttemptHeader,
  outcome: Outcome,
  durationMs?: number,
  text?: string,
): HistoryEntry {
  const { id, parentId, stepId, chatId, startEpochMs, costUsd, itemLimit, hasReadCard } = header
  const iteration = header.iteration?.text
    ? { ...header.iteration, text: truncateMiddle(header.iteration.text, MAX_EXCERPT_LENGTH) }
    : header.iteration
  const submittedText = text && truncateMiddle(text, MAX_EXCERPT_LENGTH)
  return {
    id,
    parentId,
    stepId,
    iteration,
    chatId,
    startEpochMs,
    costUsd,
    itemLimit,
    hasReadCard,
    durationMs,
    text: submittedText,
    outcome: truncateOutcome(outcome),
  }
}

export function summarizeRun({
  number,
  steps,
  options,
  status,
  reusedStepIds,
  frames: [rootFrame],
}: Run): RunSummary {
  return {
    number,
    steps,
    options,
    status,
    chatId: rootFrame.chatId,
    startEpochMs: rootFrame.startEpochMs,
    costUsd: rootFrame.costUsd,
    reusedStepIds,
  }
}
