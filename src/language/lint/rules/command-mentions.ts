// Lint rules for a command name inside a step's text.
import { matchAt } from '../../parser/tokens'
import { NAME_PATTERN } from '../../syntax/command'
import {
  createInsertion,
  type Diagnostic,
  isFreeText,
  type LintContext,
  LOOKBEHIND_LENGTH,
} from '../context'

const MENTION = new RegExp(
  String.raw`(?<=^|[ \n;,|&>→⇒(])/(${NAME_PATTERN})(?=[.,;]?(?:[ \n]|$)|[)&|])`,
  'g',
)
const SEPARATOR = /(?:&amp;&amp;|;|(?<![|&])[|&]|-+>|=>|[→⇒]| >>?|(?:[,;.] *| |^)(?:and )?then,?)$/i
/** Separators that also join list items in prose. */
const WEAK_SEPARATOR = /(?:(?:, *| )(?:and|or)|,| \+)$/i
const LIST_MARKER = String.raw`[-*+•–—]|\(?(?:\d{1,9}|[a-z])[.)]|\[[ x]?\]|(?:and )?then`
/** Captures the text from the line break to `lastIndex`, then its list markers and its `(`s. */
const LINE_PREFIX = new RegExp(
  String.raw`(?<=(\n *((?:(?:${LIST_MARKER}) *){0,4})((?:\( *)*)))`,
  'iy',
)
const NOUN_PREFIX = /(?:^| )(?:the|in|of|to|for|from|at|under|into|about|with|like)$/i
/** A verb that makes the preceding name the subject of a sentence. */
export const AUXILIARY_VERB =
  / +(?:is|are|was|has|does|did|should|still|keeps|seems|now returns)(?:n['’]t)? /iy
export const BEHAVIOR_VERB =
  / +(?:fails|works|hangs|crashes|breaks|returns|gives|throws|doesn['’]t)\b/iy
/** Words after which a name may be a reference to a command and not a step. */
const REFERENCE_WORD =
  /(?:^| )(?:run|use|call|type|skip|not|never|no|\w+n['’]t|without|before|after|if|unless)(?: |$)/i
const COMMANDS_WITH_COMMAND_ARGUMENT = new Set(['help', 'loop'])

interface Mention {
  index: number
  end: number
  /** Up to `LOOKBEHIND_LENGTH` characters that end at `whitespaceStart`. */
  precedingText: string
  whitespaceStart: number
}

function getSeparatorOperator(separator: string): string {
  if (/^[;|]$/.test(separator)) return separator
  return /\bor$/i.test(separator) ? '||' : '&&'
}

const isSubject = ({ masked }: LintContext, { end }: Mention): boolean =>
  (matchAt(AUXILIARY_VERB, masked, end) ?? matchAt(BEHAVIOR_VERB, masked, end)) !== undefined

function lintSeparatedMention(
  context: LintContext,
  mention: Mention,
  isInList: boolean,
): Diagnostic | undefined {
  const { precedingText, whitespaceStart, index } = mention
  const isProse = isInList || context.leafSpan.role === 'sh'
  const separator = (
    SEPARATOR.exec(precedingText) ?? (isProse ? null : WEAK_SEPARATOR.exec(precedingText))
  )?.[0]
  if (!separator) return undefined
  if (isSubject(context, mention) && whitespaceStart > separator.length) return undefined
  // In bash, `>` redirects to a file, so no edit is suggested.
  if (context.leafSpan.role === 'sh' && separator.startsWith(' >'))
    return { rule: 'unsupportedSeparator', index }
  const insert = ` ${getSeparatorOperator(separator)} `
  return {
    rule: 'unsupportedSeparator',
    index,
    edit: { from: whitespaceStart - separator.length, to: index, insert },
  }
}

function lintLineStartMention(
  { masked, isCommandPerLine, isFile, isKnownName }: LintContext,
  { index, end }: Mention,
): Diagnostic | undefined {
  LINE_PREFIX.lastIndex = index
  const [, linePrefix, listMarkers, groupOpeners] = LINE_PREFIX.exec(masked) ?? []
  if (!linePrefix) return undefined
  if (isFile && listMarkers && isKnownName(masked.slice(index + 1, end).toLowerCase()))
    return { rule: 'commandInList', index }
  // Other lines may be intended as steps too, so no edit is suggested that would skip them.
  const edit = isCommandPerLine
    ? { from: index - linePrefix.length, to: index, insert: `\n&& ${groupOpeners}` }
    : undefined
  return { rule: 'multilineCommand', index, edit }
}

function lintMidLineMention(
  { masked }: LintContext,
  { precedingText, whitespaceStart, index, end }: Mention,
): Diagnostic | undefined {
  const token = /(?:&&|\|\||(?<=[ \n])[;|])$/.exec(precedingText)?.[0]
  const isTableCell = token === '|' && matchAt(/[^\n|]{0,200}\|/y, masked, end) !== undefined
  if (!token || isTableCell) return undefined
  return {
    rule: 'midLineOperator',
    index,
    edit: createInsertion(whitespaceStart - token.length, '\n'),
  }
}

function createTrailingDiagnostic(
  { leafSpan }: LintContext,
  { index, precedingText }: Mention,
): Diagnostic {
  // In `/sh` the name may be a path, and in `/ask` it may be part of the question.
  const isStep = leafSpan.role === 'ask' ? precedingText.endsWith('?') : leafSpan.role !== 'sh'
  const edit =
    isStep && !REFERENCE_WORD.test(precedingText) ? createInsertion(index, '&& ') : undefined
  return { rule: 'trailingCommand', index, edit }
}

/** True for `/test` in `/build /test the api && /deploy`. */
const isLeadingMention = (context: LintContext, mention: Mention): boolean =>
  mention.whitespaceStart === 0 &&
  context.separatorText !== '' &&
  !isFreeText(context) &&
  !isSubject(context, mention)

function lintTrailingMention(context: LintContext, mention: Mention): Diagnostic | undefined {
  const { masked, leafSpan, separatorText } = context
  const { index, end, precedingText } = mention
  const isLast = matchAt(/(?: +[^ \n]+)?$/y, masked, end) !== undefined
  if (
    COMMANDS_WITH_COMMAND_ARGUMENT.has(leafSpan.name) ||
    !(isLast || isLeadingMention(context, mention))
  )
    return undefined
  // In the last step, a name used as a noun is harmless: no part of the sentence can run.
  if (!separatorText && NOUN_PREFIX.test(precedingText)) return undefined
  const isSentence =
    separatorText !== '' && end === masked.length && precedingText.trim().split(' ').length > 1
  return isSentence ? { rule: 'commandInProse', index } : createTrailingDiagnostic(context, mention)
}

function createMention(masked: string, index: number, length: number): Mention {
  let whitespaceStart = index
  while (masked[whitespaceStart - 1] === ' ') whitespaceStart--
  return {
    index,
    end: index + length,
    whitespaceStart,
    precedingText: masked.slice(Math.max(0, whitespaceStart - LOOKBEHIND_LENGTH), whitespaceStart),
  }
}

/**
 * On the first line, `&&` before a valid name ends the step unless a multiline quote precedes
 * it.
 */
const isAfterMultilineQuote = ({ masked }: LintContext, { precedingText, end }: Mention): boolean =>
  /(?:&&|\|\|)$/.test(precedingText) && /^ ?$/.test(masked.charAt(end))

export function* lintMentions(context: LintContext): Generator<Diagnostic> {
  const { masked, firstLineEnd } = context
  // If every later line starts with a name, an unknown name is treated as a mistyped step.
  const isKnownName = context.isCommandPerLine ? () => true : context.isKnownName
  let isInList = false
  for (const { 0: match, 1: name = '', index } of masked.matchAll(MENTION)) {
    const mention = createMention(masked, index, match.length)
    // In `/build; /tset`, the unknown name can only be a step.
    const isStep =
      isKnownName(name.toLowerCase()) || /^ ?(?:[,;|&→]|->)$/.test(mention.precedingText)
    const lintEmbeddedMention = (): Diagnostic | undefined =>
      index > firstLineEnd || isAfterMultilineQuote(context, mention)
        ? (lintLineStartMention(context, mention) ?? lintMidLineMention(context, mention))
        : lintSeparatedMention(context, mention, isInList)
    const diagnostic: Diagnostic | undefined = isStep
      ? (lintEmbeddedMention() ?? lintTrailingMention(context, mention))
      : undefined
    if (diagnostic) yield diagnostic
    else isInList = true
  }
}
