// Runs the lint rules on a parsed line. A new rule is a function in `rules/`, listed here.
import type { LeafSpan } from '../parser/leaf-steps'
import type { ParseResult } from '../parser/parser'
import type { LintRule } from '../syntax/confirmations'
import type { TextEdit } from '../syntax/parse-error'
import {
  createLintContext,
  type Diagnostic,
  type LintContext,
  type LintFunction,
  LOOKBEHIND_LENGTH,
} from './context'
import { lintMentions } from './rules/command-mentions'
import { lintItemPlaceholders } from './rules/item-placeholder'
import { lintMissingSlashes } from './rules/missing-slash'
import { lintSentences, lintStrayQuotes } from './rules/prose'
import {
  lintComments,
  lintIgnoredAnswers,
  lintMisplacedOptions,
  lintParentheses,
} from './rules/punctuation'
import { lintLostEnvironment } from './rules/shell-environment'
import {
  lintBackgroundJobs,
  lintBareWaits,
  lintEchoedFailures,
  lintIgnoredFailures,
  lintIgnoredNegations,
} from './rules/shell-failures'
import { lintEarlyExitPipes } from './rules/shell-pipes'
import {
  lintBackticks,
  lintShellMissingSlashes,
  lintTruncatedHeredocs,
  lintTypography,
} from './rules/shell-text'

const MIN_PASTE_LENGTH = 500
const MAX_DIAGNOSTICS = 200
/** The rules that guard against pasted text, which a chain file cannot contain by accident. */
const PASTE_RULES = new Set<LintRule>(['shellAfterPaste', 'multilineCommand'])
const COMMENT_START = /(?:^|[ \n])(?:#|\/\/|\/\*|<!--)/

/** If one of these reports a diagnostic, the step's boundaries are wrong and no other rule runs. */
const BOUNDARY_RULES: LintFunction[] = [lintComments, lintStrayQuotes]

/** Rules about text that may contain a step. A `/sh` in backticks or a code fence cannot. */
const STEP_TEXT_RULES: LintFunction[] = [
  lintMissingSlashes,
  lintMentions,
  lintSentences,
  lintParentheses,
  lintMisplacedOptions,
  lintIgnoredAnswers,
  lintShellMissingSlashes,
]

/** Rules about the meaning of a step's text. */
const CONTENT_RULES: LintFunction[] = [
  lintBackticks,
  lintTruncatedHeredocs,
  lintTypography,
  lintIgnoredFailures,
  lintIgnoredNegations,
  lintBackgroundJobs,
  lintBareWaits,
  lintEchoedFailures,
  lintEarlyExitPipes,
  lintLostEnvironment,
  lintItemPlaceholders,
]

const isPossiblePaste = (normalized: string, { start, to }: LeafSpan): boolean =>
  to - start > MIN_PASTE_LENGTH ||
  normalized
    .slice(start, to)
    .replace(/\\ *\n/g, '')
    .includes('\n')

function* lintStep(
  parsed: ParseResult,
  context: LintContext,
  previous?: LintContext,
): Generator<Diagnostic> {
  const { leafSpan } = context
  const earlierSpans = parsed.leafSpans.filter(({ start }) => start < leafSpan.start)
  if (
    leafSpan.role === 'sh' &&
    earlierSpans.some((span) => isPossiblePaste(parsed.normalized, span))
  )
    yield { rule: 'shellAfterPaste', index: 0 }
  for (const lint of leafSpan.isWrapped ? [] : BOUNDARY_RULES)
    for (const diagnostic of lint(context)) return yield diagnostic
  for (const lint of leafSpan.isWrapped ? CONTENT_RULES : [...STEP_TEXT_RULES, ...CONTENT_RULES])
    yield* lint(context, previous)
}

/** False if the edit inserts an operator inside a comment, or after `&`, `\` or `:`. */
function isSafeEdit({ from, insert }: TextEdit, { masked }: LintContext): boolean {
  if (!/^(?: ?(?:&&|[|;])|\n)/.test(insert)) return true
  const line = masked.slice(masked.lastIndexOf('\n', from) + 1, from)
  const precedingText = masked.slice(Math.max(0, from - LOOKBEHIND_LENGTH), from).trimEnd()
  return !COMMENT_START.test(line) && !/[&\\:]$/.test(precedingText)
}

/** Shifts the edit by `offset`. A `to` of `Infinity` means the end of the line. */
function toAbsoluteEdit(
  { from, to, insert }: TextEdit,
  normalized: string,
  offset: number,
): TextEdit {
  const end = to === Infinity ? `${normalized}\n`.indexOf('\n', offset + from) : offset + to
  return { from: offset + from, to: end, insert }
}

/** Returns the diagnostics in step order, with indexes relative to the start of the line. */
export function lintLine(
  parsed: ParseResult,
  isKnownName: LintContext['isKnownName'],
): (Diagnostic & { leafSpan: LeafSpan })[] {
  const diagnostics: (Diagnostic & { leafSpan: LeafSpan })[] = []
  const contexts = parsed.leafSpans.map((leafSpan) =>
    createLintContext(parsed, leafSpan, isKnownName),
  )
  for (const [stepIndex, context] of contexts.entries()) {
    const { leafSpan } = context
    for (const { rule, index, edit } of lintStep(parsed, context, contexts[stepIndex - 1])) {
      if (context.isFile && PASTE_RULES.has(rule)) continue
      diagnostics.push({
        rule,
        leafSpan,
        index: leafSpan.from + index,
        edit:
          edit && isSafeEdit(edit, context)
            ? toAbsoluteEdit(edit, parsed.normalized, leafSpan.from)
            : undefined,
      })
      if (diagnostics.length === MAX_DIAGNOSTICS) return diagnostics
    }
  }
  return diagnostics
}
