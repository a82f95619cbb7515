// A step's output. It is stored in chunks, so that appending does not rewrite all of it.
import * as z from 'zod/mini'
import { MAX_OUTPUT_LENGTH } from '../../language/syntax/limits'
import { cleanTerminalText } from '../../shared/terminal-text'
import { OMISSION_MARKER, takeHead, takeTail, truncateMiddle } from '../../shared/text'
import { MAX_PIPED_LENGTH } from './limits'

/** The secrets that are masked in a text, which the shell restores for a program. */
export const secretChecksumsSchema = z.record(z.string(), z.number())

export const outputSchema = z.object({
  chunks: z.array(z.string()),
  /** The middle is missing: a model may read the output, but a program may not. */
  isTruncated: z.boolean(),
  /** Bytes were replaced by U+FFFD, so a program may not read the output. */
  hasInvalidUtf8: z.optional(z.literal(true)),
  secrets: z.optional(secretChecksumsSchema),
  /** All of the text was written by a model. */
  isModelReply: z.optional(z.boolean()),
  /** The same text by item or step, as chunked JSON lines. See `readOutputBlocks`. */
  blocks: z.optional(z.array(z.string())),
})
export type Output = z.infer<typeof outputSchema>

const CHUNK_LENGTH = 8_000

export const EMPTY_OUTPUT: Output = { chunks: [], isTruncated: false }

/** The text as a program receives it. */
export const getOutputText = ({ chunks }: Output): string => chunks.join('')

/** The text for display, for a model, or as items. */
export const getPlainText = (output: Output): string => cleanTerminalText(getOutputText(output))

export function createOutput(text: string, isTruncated = false): Output {
  if (text.length <= (isTruncated ? 2 * MAX_OUTPUT_LENGTH : MAX_PIPED_LENGTH))
    return { chunks: text ? [text] : [], isTruncated }
  return {
    chunks: [takeHead(text, MAX_OUTPUT_LENGTH), OMISSION_MARKER, takeTail(text, MAX_OUTPUT_LENGTH)],
    isTruncated: true,
  }
}

const ensureTrailingNewline = (text: string): string =>
  text && !text.endsWith('\n') ? `${text}\n` : text

/** Adds a trailing newline, as program output has. Without it, `read` drops the last line. */
export const createTextOutput = (text: string, isTruncated = false): Output =>
  createOutput(ensureTrailingNewline(text), isTruncated)

/** Leaves full chunks unchanged, so that the state file does not rewrite them. */
export function appendChunk(chunks: readonly string[], text: string): string[] {
  const last = chunks.at(-1) ?? ''
  return last.length < CHUNK_LENGTH ? [...chunks.slice(0, -1), last + text] : [...chunks, text]
}

function appendText(output: Output, addition: Output): Output {
  const text = ensureTrailingNewline(getOutputText(addition))
  const length = output.chunks.reduce((sum, chunk) => sum + chunk.length, text.length)
  if (output.isTruncated || addition.isTruncated || length > MAX_PIPED_LENGTH)
    return createOutput(getOutputText(output) + text, true)
  const chunks = appendChunk(output.chunks, text)
  const secrets = addition.secrets ? { ...output.secrets, ...addition.secrets } : output.secrets
  const hasInvalidUtf8 = output.hasInvalidUtf8 ?? addition.hasInvalidUtf8
  return { chunks, isTruncated: false, secrets, hasInvalidUtf8 }
}

const hasText = ({ chunks }: Output): boolean => chunks.some(Boolean)

export function appendOutput(output: Output, addition: Output): Output {
  const parts = [output, addition].filter(hasText)
  const isModelReply = parts.length > 0 && parts.every((part) => part.isModelReply)
  return { ...appendText(output, addition), isModelReply: isModelReply || undefined }
}

const getBlocks = (output: Output): string[] =>
  output.blocks ?? (hasText(output) ? [`${JSON.stringify({ output })}\n`] : [])

/** Like `appendOutput`, and keeps the boundaries of items and of model replies as blocks. */
export function appendOutputBlocks(output: Output, addition: Output): Output {
  const parts = [output, addition]
  const hasBlocks =
    parts.some(({ blocks }) => blocks) ||
    (parts.every(hasText) && parts.some(({ isModelReply }) => isModelReply))
  const blocks = hasBlocks ? parts.flatMap(getBlocks) : undefined
  return { ...appendOutput(output, addition), blocks }
}

/** Returns at most `limit` UTF-16 code units of the plain text, from its start and its end. */
export const truncateOutput = (output: Output, limit: number): string =>
  truncateMiddle(getPlainText(output).trimEnd(), limit)
