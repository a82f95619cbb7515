// Messages for each lint rule.
import type { Confirmation, LintRule } from '../../language/syntax/confirmations'
import { formatCode, joinSentences } from '../format/markdown'

const QUOTING_ADVICE = 'If it is text, put it in quotes or backticks.'
/** Does not suggest backticks, whose contents bash would execute. */
const SHELL_QUOTING_ADVICE = 'If it is part of the command, put it in straight quotes.'

const LINT_MESSAGES: Record<LintRule, (excerpt: string, quotingAdvice: string) => string> = {
  danglingOperator: (excerpt, quotingAdvice) =>
    `has an operator with no step after it, in ${excerpt}, so it was read as text. A step starts with a slash: \`/sh\` for a shell command, \`/say\` for a prompt. ${quotingAdvice}`,
  unsupportedSeparator: (excerpt, quotingAdvice) =>
    `contains what may be another step, in ${excerpt}. Steps are joined by \`&&\` or \`||\`, and after \`/chain\` also by \`;\` or \`|\` with a space on each side. ${quotingAdvice}`,
  trailingCommand: (excerpt, quotingAdvice) =>
    `names what may be another step, in ${excerpt}. If it is one, put \`&&\` before it. ${quotingAdvice}`,
  multilineCommand: (excerpt, quotingAdvice) =>
    `has several lines, and ${excerpt} may be pasted text or the start of another step. For a step, start its line with \`&&\`. ${quotingAdvice === QUOTING_ADVICE ? 'If it is text, put it in quotes or a code fence.' : quotingAdvice}`,
  midLineOperator: (excerpt, quotingAdvice) =>
    `has an operator in the middle of a later line, in ${excerpt}, so it was read as text. For a step, start a new line with the operator. ${quotingAdvice}`,
  commandInList: (excerpt, quotingAdvice) =>
    `has a list item that starts with a command, in ${excerpt}, so it was read as text. For a step, remove the list marker, so that the line starts with its slash. ${quotingAdvice}`,
  comment: (excerpt, quotingAdvice) =>
    `has what looks like a comment, in ${excerpt}, and the steps after it would run. Remove the comment. ${quotingAdvice}`,
  commandInProse: (excerpt, quotingAdvice) =>
    `reads like part of a sentence, in ${excerpt}, and a command in that sentence would run. ${quotingAdvice}`,
  unmatchedParenthesis: (excerpt, quotingAdvice) =>
    `ends with an unmatched \`)\`, in ${excerpt}. A group's \`(\` goes after an operator, right before a \`/command\`. ${quotingAdvice}`,
  misplacedOption: (excerpt, quotingAdvice) =>
    `would get one of Chain's options as its text, in ${excerpt}. Options go before the first step, and \`--keep-going\` directly after \`/each\`. ${quotingAdvice}`,
  shellAfterPaste: () =>
    'comes after a long text, and may have been pasted with it. It would run in your shell.',
  unquotedItem: () =>
    'has `$ITEM` without quotes, so bash would split and expand each item. Write `"$ITEM"`.',
  missingSlash: (excerpt, quotingAdvice) =>
    `contains what may be another step, in ${excerpt}. A step starts with \`&&\` and a slash, and a shell command with \`&& /sh\`. ${quotingAdvice}`,
  strayQuote: (excerpt) =>
    `has an unclosed quote or backtick, in ${excerpt}, so the steps after it were read as its text. Close it or remove it.`,
  ignoredAnswer: () =>
    'is followed by `;`, so the next step would also run if you answer no. Write `&&` to run it only after a yes.',
  invalidItemPlaceholder: (excerpt) =>
    `would not get the item in ${excerpt}. Write \`$ITEM\` in capitals, or \`\${ITEM}\` before more letters. In \`/sh\` it needs double quotes, and only there do forms such as \`\${ITEM%.ts}\` work.`,
  shellMissingSlash: (excerpt) =>
    `has what may be a step without its slash, in ${excerpt}. Bash would run it, and \`test\` with one argument always succeeds.`,
  shellBackticks: (excerpt) =>
    `has a command in backticks, in ${excerpt}, so bash would run what it prints. Remove them, or put one pair or one \`bash\` code fence around all of the step's text.`,
  shellIgnoredFailure: (excerpt) =>
    `would continue after a failure, in ${excerpt}: bash ignores a failure before the last \`&&\` of a line, or before a \`;\`. End that part with \`|| exit\` to fail there, or \`|| true\` to continue.`,
  shellBackground: () =>
    'ends with `&`, so it would succeed at once, and the background job would be killed. Remove the `&`, or put the commands that need the job in the same `/sh`.',
  shellTruncatedHeredoc: () =>
    'has a here-document without its closing delimiter. Put the delimiter alone on a line, with no indentation, and the next step after that line.',
  shellIgnoredNegation: (excerpt) =>
    `would continue after a failure, in ${excerpt}: bash ignores the result of a \`!\` command that is not the last. End that command with \`|| exit\`.`,
  shellBareWait: () =>
    'has a `wait` without a job, which succeeds even if a job failed. Wait for each job, as in `a & pid=$!; b; wait "$pid"`.',
  shellEchoedFailure: (excerpt) =>
    `would succeed even if its check fails, because \`echo\` succeeds, in ${excerpt}. Add \`exit 1\` after the message, or use \`if\` to only print the result.`,
  shellEarlyExitPipe: (excerpt) =>
    `pipes into a command that exits early, in ${excerpt}. That ends the command before the pipe with no failure, even if it had not finished. Use \`tail\` or \`grep -c\`, or write the output to a file first.`,
  shellLostEnvironment: () =>
    "changes the directory or sets a variable, which no later step inherits: each `/sh` starts a new shell in the chat's directory. Put the commands that need it in the same `/sh`. If none does, put this one in parentheses, as in `/sh (cd web && make)`.",
  shellTypography: (excerpt) =>
    `has a curly quote, a non-ASCII space or a full-width operator, in ${excerpt}. Bash treats those as ordinary text. Type the ASCII character instead.`,
}

export const formatLintWarning = ({
  rule,
  step,
  excerpt,
  isShell,
}: Confirmation & { kind: 'lint' }): string =>
  joinSentences(
    formatCode(step),
    LINT_MESSAGES[rule](formatCode(excerpt), isShell ? SHELL_QUOTING_ADVICE : QUOTING_ADVICE),
  )
