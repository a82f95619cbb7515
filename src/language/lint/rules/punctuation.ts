// Lint rules for a comment, separator, parenthesis or option that has no effect where it stands.
import { isOption } from '../../parser/options'
import type { Diagnostic, LintContext } from '../context'

export function* lintComments({
  masked,
  separatorText,
  leafSpan,
}: LintContext): Generator<Diagnostic> {
  if (!/^[^\n]*[&|;]/.test(separatorText)) return
  const isShell = leafSpan.role === 'sh'
  const pattern = isShell ? /[ \n]#/g : /[ \n](?:#+|\/\/)(?: +(?![ \d])|$)/g
  pattern.lastIndex = masked.lastIndexOf('\n')
  const index = pattern.exec(masked)?.index
  if (index !== undefined) {
    const from = masked[index] === '\n' ? index + 1 : index
    return yield { rule: 'comment', index, edit: { from, to: Infinity, insert: '' } }
  }
  const blockCommentStart = Math.max(masked.lastIndexOf(' <!--'), `${masked} `.lastIndexOf(' /* '))
  if (!isShell && blockCommentStart >= 0 && !/-->|\*\//.test(masked.slice(blockCommentStart)))
    yield { rule: 'comment', index: blockCommentStart }
}

/** Flags `/ask … ;`, where the next step runs even if the user answers no. */
export function* lintIgnoredAnswers({
  masked,
  leafSpan,
  separatorText,
}: LintContext): Generator<Diagnostic> {
  if (leafSpan.role !== 'ask' || !separatorText.trimStart().startsWith(';')) return
  const from = masked.length + separatorText.indexOf(';')
  yield { rule: 'ignoredAnswer', index: masked.length, edit: { from, to: from + 1, insert: '&&' } }
}

/** Flags a trailing `)` that matches no `(` in the step and closes no group. */
export function* lintParentheses({ masked, leafSpan }: LintContext): Generator<Diagnostic> {
  if (leafSpan.role === 'sh' || masked.includes('\n') || !/[^:;-]\)$/.test(masked)) return
  const tail = masked.slice(masked.lastIndexOf(')', masked.length - 2) + 1)
  const isBalanced = masked.split(')').length <= masked.split('(').length
  if (!isBalanced && !tail.includes('('))
    yield { rule: 'unmatchedParenthesis', index: masked.length - 1 }
}

/** Flags an option of the run or of `/each` in a step's text, where only that step would receive it. */
export function* lintMisplacedOptions({
  masked,
  leafSpan,
  firstLineEnd,
}: LintContext): Generator<Diagnostic> {
  for (const { 0: word, index } of masked.slice(0, firstLineEnd).matchAll(/(?<= )[-–—][^ ]+/g)) {
    // Programs such as `curl`, `git` and `make` have these options too.
    const isProgramOption = leafSpan.role === 'sh' && /time|dry|going/i.test(word)
    if ((isOption(word) || isOption(word, 'each')) && !isProgramOption)
      yield { rule: 'misplacedOption', index }
  }
}
