// Parses what precedes a chain's first step: options, and in a named chain also `board`.
import { splitFirstWord, trimSpaces } from '../syntax/command'
import { type OptionValues, serializeOptions } from '../syntax/option-table'
import { ParseError } from '../syntax/parse-error'
import { parseOptions } from './options'
import { stripOuterQuotes } from './quoting'

export interface ChainHeader {
  options: OptionValues<'chain'>
  isBoard: boolean
}

export const EMPTY_HEADER: ChainHeader = { options: {}, isBoard: false }

const LEADING_COMMENTS = /^(?:#.*\s*)+/

/** Consumes options, and with `isNamed` also `board` and comments, in any order. */
export function parseHeader(
  source: string,
  isNamed: boolean,
  header = EMPTY_HEADER,
): [ChainHeader, rest: string] {
  const text = isNamed ? trimSpaces(source).replace(LEADING_COMMENTS, '') : trimSpaces(source)
  const [options, rest] = parseOptions('chain', text, header.options)
  if (isNamed && options.dryRun) throw new ParseError({ kind: 'storedDryRun' })
  const [word, afterWord] = splitFirstWord(rest)
  if (isNamed && !header.isBoard && word.toLowerCase() === 'board')
    return parseHeader(afterWord, isNamed, { options, isBoard: true })
  const parsed = { ...header, options }
  return isNamed && rest.startsWith('#') ? parseHeader(rest, isNamed, parsed) : [parsed, rest]
}

/** Splits `source` into its header and step text. Quotes may enclose both, or only the steps. */
export function splitHeaderAndSteps(source: string, isNamed: boolean): [ChainHeader, text: string] {
  const [outerHeader, rest] = parseHeader(source, isNamed)
  const [header, text] = parseHeader(stripOuterQuotes(rest), isNamed, outerHeader)
  if (!text) throw new ParseError({ kind: 'noSteps' })
  return [header, text]
}

/** The caller's options override those of the named chain that it runs. */
export const mergeHeaders = (caller: ChainHeader, callee: ChainHeader): ChainHeader => ({
  options: { ...callee.options, ...caller.options },
  isBoard: caller.isBoard || callee.isBoard,
})

/** Returns `undefined` for an empty header. */
export const serializeHeader = ({ options, isBoard }: ChainHeader): string | undefined =>
  `${isBoard ? 'board ' : ''}${serializeOptions('chain', options)}`.trimEnd() || undefined
