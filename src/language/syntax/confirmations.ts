// Reasons for which a line needs the user's confirmation. They are stored with a paused run.
import * as z from 'zod/mini'

const lintRuleSchema = z.enum([
  'danglingOperator',
  'unsupportedSeparator',
  'trailingCommand',
  'multilineCommand',
  'comment',
  'commandInProse',
  'unmatchedParenthesis',
  'misplacedOption',
  'shellAfterPaste',
  'unquotedItem',
  'shellTypography',
  'missingSlash',
  'strayQuote',
  'ignoredAnswer',
  'invalidItemPlaceholder',
  'shellMissingSlash',
  'shellBackticks',
  'shellIgnoredFailure',
  'shellBackground',
  'shellLostEnvironment',
  'shellTruncatedHeredoc',
  'shellIgnoredNegation',
  'shellBareWait',
  'shellEchoedFailure',
  'shellEarlyExitPipe',
  'midLineOperator',
  'commandInList',
])
export type LintRule = z.infer<typeof lintRuleSchema>

/** The corrected line, without the leading `/chain`. Set on the first confirmation only. */
const suggestedFix = z.optional(z.string())

export const confirmationSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('unlisted'),
    name: z.string(),
    suggestion: z.optional(z.string()),
    suggestedFix,
  }),
  /** The host returned no command catalog, so `name` could not be checked. */
  z.object({
    kind: z.literal('unchecked'),
    name: z.string(),
    errorMessage: z.optional(z.string()),
    suggestedFix,
  }),
  /**
   * `excerpt` is the flagged part of `step`.
   */
  z.object({
    kind: z.literal('lint'),
    rule: lintRuleSchema,
    step: z.string(),
    excerpt: z.string(),
    isShell: z.optional(z.boolean()),
    suggestedFix,
  }),
  /** A project chain whose current steps are not approved. `header` is its `board` and options. */
  z.object({
    kind: z.literal('project'),
    name: z.string(),
    header: z.optional(z.string()),
    suggestedFix,
  }),
  /** A chat command shadows the short name of a step that Chain defines. */
  z.object({ kind: z.literal('shortName'), name: z.string(), suggestedFix }),
])
export type Confirmation = z.infer<typeof confirmationSchema>
