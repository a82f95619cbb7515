// Converts a lint diagnostic to the warning that is shown and stored.
import { markLineBreaks, truncateLine } from '../../shared/text'
import type { Diagnostic } from '../lint/context'
import type { LeafSpan } from '../parser/leaf-steps'
import type { ParseResult } from '../parser/parser'
import type { Confirmation } from '../syntax/confirmations'

const MAX_EXCERPT_LENGTH = 120
const EXCERPT_RADIUS = 20

const formatExcerpt = (text: string): string =>
  truncateLine(markLineBreaks(text.toWellFormed()), MAX_EXCERPT_LENGTH)

export function createLintWarning(
  { text }: ParseResult,
  { rule, index, leafSpan: { start, to, role } }: Diagnostic & { leafSpan: LeafSpan },
): Confirmation & { kind: 'lint' } {
  const step = text.slice(start, Math.min(to, start + MAX_EXCERPT_LENGTH * 5))
  const excerpt = text.slice(
    Math.max(start, index - EXCERPT_RADIUS),
    Math.min(to, index + EXCERPT_RADIUS),
  )
  return {
    kind: 'lint',
    rule,
    step: formatExcerpt(step),
    excerpt: formatExcerpt(excerpt),
    isShell: role === 'sh',
  }
}
