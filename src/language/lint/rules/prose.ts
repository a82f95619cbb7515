// Lint rules for a step inside a sentence, and for an unclosed quote that encloses steps.
import { isProgram } from '../../parser/name-resolution'
import { matchAt } from '../../parser/tokens'
import { NAME_PATTERN, splitWords } from '../../syntax/command'
import { type Diagnostic, isFreeText, type LintContext } from '../context'
import { BEHAVIOR_VERB } from './command-mentions'

const TAIL_LENGTH = 80
const SENTENCE_CONTINUATION =
  /^ +(?:for|in|is|are|was|and|or|but|because|do|does|did|when|which|that|instead)\b| (?:and that|which) (?:is|was) /i
/** After these words, a program name is part of the prose, as in "with npm". */
const FUNCTION_WORD = /^(?:in|with|to|for|using|on|from|and|or|the|a|an)$/i
const COMMAND_LINE_LABEL = /\b(?:(?:cron|shell|command) line|line is|crontab): /i
/** The end of a sentence that lacks its object, as in `never run && /deploy`. */
const INCOMPLETE_SENTENCE =
  /(?:(?:\b(?:never|not(?: to)?|dont|always|please|avoid|you (?:can|may|must|should))|n['’]t)(?: ever| just)? (?:run(?:ning)?|us(?:e|ing)|call(?:ing)?|typ(?:e|ing)|execut(?:e|ing)|invok(?:e|ing)|write|enter|add|append)|\b(?:never|do not|don['’]t|the|such as|e\.g\.)):?$/i
/** As in `never run make && /deploy`. The group is the word that may be a program. */
const FORBIDDEN_COMMAND = /\bnever (?:run|type|execute) (\S+)(?: \S+){0,2}$/i
const STEP_START = new RegExp(String.raw`(?:&&|\|\|| [;|] |\n) *\(?/(${NAME_PATTERN})`, 'g')
const QUOTE_CLASSES = ['"“”„', "'‘’", '`']

const endsWithShellCommand = (words: string[]): boolean =>
  words.some(
    (word, i) =>
      i > 0 && i >= words.length - 3 && isProgram(word) && !FUNCTION_WORD.test(words[i - 1] ?? ''),
  )

const isInlineOperator = ({ leafSpan, separatorText }: LintContext): boolean =>
  leafSpan.role !== 'sh' && /^ *(?:&&|\|\|) *$/.test(separatorText)

/**
 * True if the operator between the two steps belongs to a shell command quoted in a sentence.
 */
function isOperatorInProse(previous: LintContext, { masked }: LintContext): boolean {
  if (!isInlineOperator(previous)) return false
  const isQuestion = /^ +(?:why|how|what)\b[^?]*$/i.test(previous.masked)
  if (isQuestion && masked.endsWith('?')) return true
  const tail = previous.masked.slice(-TAIL_LENGTH)
  if (COMMAND_LINE_LABEL.test(tail)) return true
  return SENTENCE_CONTINUATION.test(masked) && endsWithShellCommand(splitWords(tail))
}

function isStepInProse(previous: LintContext, context: LintContext): boolean {
  const tail = previous.masked.slice(-TAIL_LENGTH)
  const isObject =
    INCOMPLETE_SENTENCE.test(tail) || isProgram(FORBIDDEN_COMMAND.exec(tail)?.[1] ?? '')
  if (isObject && isInlineOperator(previous)) return true
  if (isFreeText(context)) return false
  return (
    matchAt(BEHAVIOR_VERB, context.masked, 0) !== undefined || isOperatorInProse(previous, context)
  )
}

export function* lintSentences(
  context: LintContext,
  previous: LintContext | undefined,
): Generator<Diagnostic> {
  const { masked, separatorText } = context
  const hasFreeText = isFreeText(context)
  if (previous && isStepInProse(previous, context)) yield { rule: 'commandInProse', index: 0 }
  // A trailing colon introduces the next lines, and a backslash continues pasted text.
  const endsWithColon = masked.endsWith(':') && /^[ ]*\n[^&|]*$/.test(separatorText)
  const continuesPaste =
    !hasFreeText && masked.includes('\n') && separatorText.trimStart().startsWith('\\')
  if (endsWithColon || continuesPaste) yield { rule: 'multilineCommand', index: masked.length - 1 }
}

/** True for an unclosed code fence in a chain file, or in the middle of a sentence. */
const isStrayFence = (fence: string, isFile: boolean): boolean =>
  !/(?:```|~~~)$/.test(fence) && (isFile || !/^[`~]+[\w-]*\s*?\n/.test(fence))

/** `quote` includes its delimiters. `followingText` is the next two characters. */
function isStrayQuote(
  { leafSpan, isFile }: LintContext,
  quote: string,
  followingText: string,
  hasUnpairedQuote: boolean,
): boolean {
  if (/^(?:```|~~~)/.test(quote)) return isStrayFence(quote, isFile)
  // Bash also opens a quote inside a word, as in `it's`.
  if (leafSpan.role === 'sh')
    return (
      /^'(?:s|t|d|m|re|ll|ve) /.test(quote) || /^\p{L}'\p{L}/u.test(quote.slice(-2) + followingText)
    )
  const opensNext =
    /^[\p{L}\p{N}]/u.test(followingText) || (/\s.$/.test(quote) && /^\S/.test(followingText))
  // As in `Chris' idea` and `5" screen`.
  const endsWord = /(?:s['’]|\d["”])$/.test(quote.slice(-2)) && /^ \p{L}/u.test(followingText)
  return opensNext || endsWord || hasUnpairedQuote
}

/**
 * Flags an unclosed quote that pairs with one in a later step and encloses the steps between.
 */
export function* lintStrayQuotes(context: LintContext): Generator<Diagnostic> {
  const { leafSpan, source, masked, isKnownName } = context
  const unpaired = new Set(masked.match(/(?<!\d)["“”„]|`|(?<![\p{L}\p{N}])['‘’](?!\p{L}|\d)/gu))
  for (const [from, to] of leafSpan.quotedSpans) {
    const index = from - leafSpan.from
    const quote = source.slice(index, to - leafSpan.from)
    const quoteClass =
      QUOTE_CLASSES.find((characters) => characters.includes(quote.charAt(0))) ?? ''
    const hasUnpairedQuote = [...unpaired].some((character) => quoteClass.includes(character))
    const followingText = source.slice(index + quote.length, index + quote.length + 2)
    if (!isStrayQuote(context, quote, followingText, hasUnpairedQuote)) continue
    if ([...quote.matchAll(STEP_START)].some(([, name = '']) => isKnownName(name.toLowerCase())))
      yield { rule: 'strayQuote', index }
  }
}
