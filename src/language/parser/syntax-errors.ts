// Creates the `ParseError`, with a suggested edit, for text that should start a step and does
// not.
import { isChainCommand, splitFirstWord, SUBCOMMANDS, trimSpaces } from '../syntax/command'
import { ParseError, type ParseErrorReason } from '../syntax/parse-error'
import { describeUnlistedName, isProgram, type KnownNames } from './name-resolution'
import { findMalformedListItem, matchAt } from './tokens'

export const WORD_PATTERN = /[^ \n]*/y
const LEADING_OPERATOR = /(?:&&|\|\|?|;)[ \n]*/y
/** Maps words that users type after `/chain` to the intended subcommand. */
export const CONTROL_ALIASES = new Map([
  ['skip', 'resume skip'],
  ['next', 'resume next'],
  ['again', 'resume again'],
  ['continue', 'resume'],
  ['cancel', 'stop'],
  ['abort', 'stop'],
  ['y', 'yes'],
  ['n', 'no'],
])

const createFixableError = (
  reason: ParseErrorReason,
  from: number,
  length: number,
  insert: string,
): ParseError => new ParseError(reason, { from, to: from + length, insert })

/** An unknown name without a slash is always an error, never a confirmation. */
export function createUnknownNameError(
  name: string,
  names: KnownNames,
  normalized: string,
  index: number,
): ParseError {
  const control = normalized.length === name.length && CONTROL_ALIASES.get(name)
  if (control) return new ParseError({ kind: 'controlAlias', name: control })
  if (isProgram(name))
    return createFixableError({ kind: 'bareShellCommand', name }, index, 0, '/chain:sh ')
  if (SUBCOMMANDS.includes(name) || isChainCommand(name))
    return new ParseError({ kind: 'notAStep', name })
  const unlisted = describeUnlistedName(name, names)
  const insert = `/${unlisted.suggestion ?? name}`
  return createFixableError({ kind: 'unknownName', ...unlisted }, index, name.length, insert)
}

export function createNotACommandError(normalized: string, index: number): ParseError {
  const operator = matchAt(LEADING_OPERATOR, normalized, index)
  if (operator) {
    const reason = { kind: 'leadingOperator', text: operator.trim() } as const
    // Suggests no edit for `||`: without it, a failure handler would run unconditionally.
    return reason.text === '||'
      ? new ParseError(reason)
      : createFixableError(reason, index, operator.length, '')
  }
  const invalidLine = index === 0 && findMalformedListItem(normalized)
  if (invalidLine) return new ParseError({ kind: 'invalidListLine', text: invalidLine })
  const word = matchAt(WORD_PATTERN, normalized, index) ?? ''
  if (isProgram(word))
    return createFixableError({ kind: 'bareShellCommand', name: word }, index, 0, '/chain:sh ')
  if (/^["'`“‘]+\//.test(word)) return new ParseError({ kind: 'quotedName', text: word })
  const reason = { kind: 'notACommand', text: word } as const
  if (word.startsWith('(')) return createFixableError(reason, index, 1, '(/')
  return createFixableError(reason, index, word.length, word.replace(/&&|\|\||[;|]/g, ' $& '))
}

export function createUnclosedGroupError(normalized: string): ParseError {
  const unspacedOperator = /(?<=\))(?:[;|] *| +[;|])(?=\(?\/[a-z])/i.exec(normalized)
  if (!unspacedOperator) return new ParseError({ kind: 'unclosedGroup' })
  const text = unspacedOperator[0].trim()
  return createFixableError(
    { kind: 'unspacedOperator', text },
    unspacedOperator.index,
    unspacedOperator[0].length,
    ` ${text} `,
  )
}

/**
 * Returns an error if the `/chain` between `start` and `from` precedes steps, not a subcommand.
 */
export function checkNestedChain(
  normalized: string,
  start: number,
  from: number,
): ParseError | undefined {
  const rest = trimSpaces(normalized.slice(from))
  const [word] = splitFirstWord(rest)
  if (!/^[\w/(]/.test(word) || SUBCOMMANDS.includes(word.toLowerCase())) return undefined
  const insert = start > 0 && /^\w/.test(word) ? '/' : ''
  return createFixableError(
    { kind: 'nestedChain' },
    start,
    normalized.length - rest.length - start,
    insert,
  )
}
