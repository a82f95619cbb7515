// The result of each item of an `/each`, from which a model that reads the loop gets its input.
import * as z from 'zod/mini'
import { MAX_OUTPUT_LENGTH } from '../../language/syntax/limits'
import { stepProblemSchema, type InterruptReason, type Outcome } from './outcome'
import {
  appendChunk,
  createOutput,
  getPlainText,
  type Output,
  outputSchema,
  truncateOutput,
} from './output'
import type { Frame } from './run'

/** The output that is kept of each further item, once the loop's output is truncated. */
const MAX_ITEM_EXCERPT_LENGTH = 8_000
/** Upper bounds for Chain's own text in a block: its heading, and the label of each problem. */
const HEADING_OVERHEAD_LENGTH = 24
export const PROBLEM_OVERHEAD_LENGTH = 400

const itemResultSchema = z.object({
  item: z.string(),
  /** `skipped` means that the user skipped one of the item's steps. */
  status: z.enum(['succeeded', 'failed', 'skipped']),
  problems: z.array(stepProblemSchema),
  /** Present if the loop's output is piped. */
  output: z.optional(outputSchema),
})

/** A block without `item` is the output of one step of a group. */
const blockSchema = z.partial(itemResultSchema)

export type ItemResult = z.infer<typeof itemResultSchema>
export type OutputBlock = z.infer<typeof blockSchema>

const parseJsonLines = (chunks: readonly string[] = []): unknown[] =>
  chunks
    .flatMap((chunk) => chunk.split('\n').filter(Boolean))
    .map((line): unknown => JSON.parse(line))

export const readItemResults = (results: readonly string[] | undefined): ItemResult[] =>
  z.array(itemResultSchema).parse(parseJsonLines(results))

export const readOutputBlocks = ({ blocks }: Output): OutputBlock[] =>
  z.array(blockSchema).parse(parseJsonLines(blocks))

function createItemResult(itemFrame: Frame, outcome: Outcome): ItemResult {
  const { iteration, handledFailures, skippedStep } = itemFrame
  const failures = outcome.kind === 'failed' ? [outcome.failure] : handledFailures.first
  const problems = failures.map((failure) => ({
    step: failure.step,
    cause: { kind: 'failed' as const, failure },
  }))
  return {
    item: iteration?.text ?? '',
    status: outcome.kind === 'failed' ? 'failed' : skippedStep ? 'skipped' : 'succeeded',
    problems: skippedStep ? [skippedStep, ...problems] : problems,
    output: 'output' in outcome ? outcome.output : undefined,
  }
}

function createExcerpt(output: Output): Output {
  const isLong = getPlainText(output).length > MAX_ITEM_EXCERPT_LENGTH
  return isLong
    ? { ...output, ...createOutput(truncateOutput(output, MAX_ITEM_EXCERPT_LENGTH), true) }
    : output
}

/** Appends the result of `itemFrame` to the results of `loopFrame`. */
export function recordItemResult(loopFrame: Frame, itemFrame: Frame, outcome: Outcome): void {
  const { loop } = loopFrame
  if (loop?.kind !== 'lines') return
  const result = createItemResult(itemFrame, outcome)
  if (result.output && loopFrame.output?.isTruncated) result.output = createExcerpt(result.output)
  const results = appendChunk(loop.results ?? [], `${JSON.stringify(result)}\n`)
  loopFrame.loop = { ...loop, results }
}

/** Returns the output of `frame`. That of an `/each` has one block per item. */
export const getFrameOutput = ({ output, loop }: Frame): Output | undefined =>
  output && loop?.kind === 'lines' ? { ...output, blocks: loop.results ?? [] } : output

function measureCause(cause: InterruptReason): number {
  if (cause.kind === 'failed') return cause.failure.text.length + (cause.failure.reply?.length ?? 0)
  return 'text' in cause ? (cause.text?.length ?? 0) : 0
}

const sumLengths = (lengths: readonly number[]): number =>
  lengths.reduce((sum, length) => sum + length, 0)

/** The length of a block's reasons and output. */
function measureContent({ output, problems = [] }: OutputBlock): number {
  const problemLengths = problems.map(({ cause }) => measureCause(cause))
  if (!output) return sumLengths(problemLengths)
  const outputLengths = output.blocks
    ? readOutputBlocks(output).map((block) => measureOverhead(block) + measureContent(block))
    : [getPlainText(output).length]
  return sumLengths([...problemLengths, ...outputLengths])
}

const measureOverhead = ({ item = '', problems = [] }: OutputBlock): number =>
  item.length + HEADING_OVERHEAD_LENGTH + problems.length * PROBLEM_OVERHEAD_LENGTH

/** Returns the highest limit for each of `lengths` at which their sum is at most `maxTotal`. */
export function findCommonLimit(lengths: readonly number[], maxTotal: number): number | undefined {
  let available = Math.max(0, maxTotal)
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(available / (lengths.length - index))
    if (length > share) return share
    available -= length
  }
  return undefined
}

/**
 * Returns the length to which each block's content is shortened so that all fit in `maxLength`,
 * or undefined if none is shortened.
 */
export function findItemLimit(
  blocks: readonly OutputBlock[],
  maxLength = MAX_OUTPUT_LENGTH,
): number | undefined {
  if (!blocks.some(({ item }) => item !== undefined)) return undefined
  const available = maxLength - sumLengths(blocks.map(measureOverhead))
  const limit = findCommonLimit(blocks.map(measureContent), available)
  const hasExcerpt = blocks.some(({ output }) => output?.isTruncated && !output.blocks)
  return hasExcerpt ? Math.min(limit ?? Infinity, MAX_ITEM_EXCERPT_LENGTH) : limit
}
