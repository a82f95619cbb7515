// Parses the steps that contain other steps, from the index after their name.
//
//   "/timeout" duration step
//   "/retry" count options pipeline [ "||" pipeline ]
//   "/each" step
import { MAX_CHECKS } from '../syntax/limits'
import { ParseError } from '../syntax/parse-error'
import type { Operator, Step, StepFields } from '../syntax/steps'
import type { NameRole } from './name-resolution'
import { parseLeadingDuration, parseOptions } from './options'

/** The operations of the line's parser that a compound step uses. */
export interface StepParser {
  /** Consumes the next operator if it is in `expected`. */
  consumeOperator(...expected: Operator[]): Operator | undefined
  consumeWord(): string
  /** Consumes the prefix that `parsePrefix` takes from the remaining text. */
  consumeWith<T>(parsePrefix: (text: string) => [T, rest: string]): T
  /** True if no step can start here. */
  isAtEnd(): boolean
  parseStep(op: Operator): Step
  parseSequence(...operators: Operator[]): Step[]
}

function parseRetry(parser: StepParser): StepFields {
  const word = parser.consumeWord()
  const digits = word.normalize('NFKC')
  const limit = /^\d+$/.test(digits) ? Number(digits) : 0
  if (limit < 1 || limit > MAX_CHECKS) throw new ParseError({ kind: 'invalidCount', text: word })
  const options = parser.consumeWith((text) => parseOptions('retry', text))
  if (parser.isAtEnd()) throw new ParseError({ kind: 'noCheck' })
  const check = parser.parseSequence('|')
  const repair = parser.consumeOperator('||') ? parser.parseSequence('|') : []
  return { kind: 'retry', limit, ...options, check, repair }
}

function parseEach(parser: StepParser): StepFields {
  const options = parser.consumeWith((text) => parseOptions('each', text))
  if (parser.isAtEnd()) throw new ParseError({ kind: 'noBody' })
  return { kind: 'each', over: 'lines', ...options, steps: [parser.parseStep('&&')] }
}

function parseTimeout(parser: StepParser): StepFields {
  const durationMs = parser.consumeWith((text) =>
    parseLeadingDuration(parseOptions('timeout', text)[1], '/timeout'),
  )
  parser.consumeWith((text) => parseOptions('timeout', text))
  if (parser.isAtEnd()) throw new ParseError({ kind: 'noTimeoutBody' })
  const body = parser.parseStep('&&')
  if (body.kind === 'ask') throw new ParseError({ kind: 'timeoutOnQuestion' })
  return { kind: 'timeout', durationMs, steps: [body] }
}

export const COMPOUND_PARSERS: Partial<Record<NameRole, (parser: StepParser) => StepFields>> = {
  timeout: parseTimeout,
  retry: parseRetry,
  each: parseEach,
}
