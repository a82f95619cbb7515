// Lint rules for a step that lacks its slash and was parsed as the previous step's text.
import { isProgram } from '../../parser/name-resolution'
import { matchAt } from '../../parser/tokens'
import { parseCommandName, splitWords } from '../../syntax/command'
import type { TextEdit } from '../../syntax/parse-error'
import { type Diagnostic, isFreeText, type LintContext } from '../context'
import { AUXILIARY_VERB, BEHAVIOR_VERB } from './command-mentions'

const NEXT_WORD = /[ \n]*[^ \n;&|]*/y
const SEPARATOR = /(?<! );(?= )|(?<= )(?:&|-+>|=>|→|(?:and )?then|and)(?= )/g
const CLAUSE = /[^\n;]{0,80}?(?=$|[\n;]| (?:&|->|=>|→|then |and ))/y
/** Words which show that a preceding `make` or `go` is a verb and not a program. */
const PROSE_WORD =
  /^(?:a|an|the|it|them|this|that|sure|no|ahead|back|on|by|to|for|with|through|up|and|or)$/
const MAX_COMMAND_ARGUMENTS = 5

const getMatchLength = (pattern: RegExp, text: string, index: number): number =>
  matchAt(pattern, text, index)?.length ?? 0

/** Returns the edit that turns the words after `token` into a step. */
function createStepEdit(
  { masked, isKnownName }: LintContext,
  index: number,
  token: string,
  op = token,
): TextEdit | undefined {
  const lookahead = matchAt(NEXT_WORD, masked, index + token.length) ?? ''
  const word = lookahead.trimStart()
  const start = index + token.length + lookahead.length - word.length
  const createOperatorEdit = (insert: string): TextEdit => ({
    from: index,
    to: start,
    insert: `${masked[index - 1] === '\n' ? '' : ' '}${op} ${insert}`,
  })
  if (!word) return { from: index, to: start, insert: '' }
  if (isKnownName(word.toLowerCase())) return createOperatorEdit('/')
  return isProgram(word) ? createOperatorEdit('/chain:sh ') : undefined
}

/** Returns the distance from the end of the first line to the first word of the second. */
const getSecondLineOffset = ({ masked, firstLineEnd }: LintContext): number =>
  getMatchLength(/[ \n]{0,40}/y, masked, firstLineEnd)

/** True on the step's first line and, in a chain file, on any line that is not a table's row. */
const isOnOperatorLine = ({ masked, firstLineEnd, isFile }: LintContext, index: number): boolean =>
  index < firstLineEnd ||
  (isFile && !masked.slice(masked.lastIndexOf('\n')).trimStart().startsWith('|'))

function isDanglingOperator(context: LintContext, index: number, token: string): boolean {
  const { masked, firstLineEnd, separatorText } = context
  if (index + token.length === masked.length)
    return token.length === 2 || isOnOperatorLine(context, index)
  // Pasted code has many operators, but is usually indented where one starts a line.
  if (index > firstLineEnd)
    return (
      token.length === 2 &&
      (masked[index - 1] === '\n' || index - firstLineEnd === getSecondLineOffset(context))
    )
  if (token.length === 2) return true
  // Before a known command, `;` or `|` is a separator that `typed` mode does not support.
  if (context.isKnownName(parseCommandName(masked.slice(index + 2, index + 100)))) return false
  return (
    index <= 1 ||
    separatorText.trim() === token ||
    createStepEdit(context, index, token) !== undefined
  )
}

function* lintDanglingOperators(context: LintContext): Generator<Diagnostic> {
  let isPreviousShell = false
  for (const { 0: token, index } of context.masked.matchAll(/&&|\|\||(?<= )[;|](?=[ \n]|$)/g)) {
    if (!isDanglingOperator(context, index, token)) continue
    const edit = createStepEdit(context, index, token)
    // Consecutive shell commands stay in one step, so that a `cd` applies to the second.
    const isShell = edit?.insert.endsWith('sh ') === true
    yield { rule: 'danglingOperator', index, edit: isShell && isPreviousShell ? undefined : edit }
    isPreviousShell = isShell
  }
}

/** True for a lone known name, or a program with a few arguments that are not prose. */
function isLikelyCommand({ isKnownName }: LintContext, clause: string): boolean {
  const [first = '', ...rest] = splitWords(clause)
  if (rest.length === 0 && isKnownName(first.toLowerCase())) return true
  if (!isProgram(first) || rest.length >= MAX_COMMAND_ARGUMENTS) return false
  return !rest.some(
    (word) =>
      PROSE_WORD.test(word) ||
      (matchAt(AUXILIARY_VERB, ` ${word} `, 0) ?? matchAt(BEHAVIOR_VERB, ` ${word}`, 0)),
  )
}

/**
 * These separators also occur in prose, so most count only after the name or first argument.
 */
function* lintSeparatedCommands(context: LintContext): Generator<Diagnostic> {
  const { masked, firstLineEnd, separatorText } = context
  const line = masked.slice(0, firstLineEnd)
  const nameEnd = getMatchLength(/ */y, line, 0)
  const argumentEnd = getMatchLength(/ *[^ ]* */y, line, 0)
  for (const { 0: token, index } of line.matchAll(SEPARATOR)) {
    const isNearName = index <= (token === 'and' ? nameEnd : argumentEnd)
    if (!isNearName && (token !== ';' || !separatorText)) continue
    if (isLikelyCommand(context, matchAt(CLAUSE, line, index + token.length) ?? ''))
      yield {
        rule: 'missingSlash',
        index,
        edit: createStepEdit(context, index, token, token === ';' ? ';' : '&&'),
      }
  }
}

function* lintCommandLines(context: LintContext): Generator<Diagnostic> {
  const { masked, firstLineEnd } = context
  const first = masked.slice(0, firstLineEnd).trim()
  if (first.includes(' ') || first.endsWith(':')) return
  const lines = [...masked.matchAll(/\n *[^ \n].*/g)]
  // After an argument, a one-word line is more likely another argument than a command.
  if (first && !lines.some(([line]) => isProgram(splitWords(line)[0] ?? ''))) return
  if (!lines.every(([line]) => isLikelyCommand(context, line))) return
  for (const { index } of lines)
    yield { rule: 'missingSlash', index, edit: createStepEdit(context, index + 1, '', '&&') }
}

export function* lintMissingSlashes(context: LintContext): Generator<Diagnostic> {
  if (context.leafSpan.role === 'sh') return
  yield* lintDanglingOperators(context)
  if (isFreeText(context)) return
  yield* lintSeparatedCommands(context)
  yield* lintCommandLines(context)
}
