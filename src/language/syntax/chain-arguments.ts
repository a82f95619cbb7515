// The declared arguments of a named chain, and their binding to the values of a call.
import { isOneOf, SPACE_PATTERN } from './command'
import { MAX_PARAMETERS } from './limits'
import { ParseError } from './parse-error'
import {
  BUILTIN_VARIABLES,
  substitutePlaceholders,
  VARIABLE_NAME_PATTERN,
  type VariableScope,
} from './placeholders'
import type { Parameter, Step } from './steps'

type ChainCall = Step & { kind: 'saved' }

/** A value is a quoted string or a word. `name=` or `--name=` may precede it. */
const ARGUMENT = new RegExp(
  String.raw`(?:(?:--)?([A-Za-z_][\w-]*)=)?(?:(?:["“„]([^"“”]*)["“”]|['‘]([^'‘’]*)['’])(?=${SPACE_PATTERN}|$)|((?:(?!${SPACE_PATTERN})[^])*))`,
  'g',
)
const DECLARATION = new RegExp(
  String.raw`^(${VARIABLE_NAME_PATTERN})(?: *= *(?:["“']([^]*)["”']|([^]*)))?$`,
)
/** A value for one of these would change how bash runs every `/sh` of the chain. */
const SHELL_VARIABLES = /^(?:PATH|HOME|PWD|IFS|ENV|SHELL|SHELLOPTS|BASH\w*|LD_\w+|DYLD_\w+)$/

const findParameter = (parameters: readonly Parameter[], name: string): Parameter | undefined =>
  parameters.find((parameter) => parameter.name.toLowerCase() === name.toLowerCase())

/** Parses declarations such as `version` and `stage=staging`. */
export function parseParameters(declarations: readonly string[]): Parameter[] {
  if (declarations.length > MAX_PARAMETERS) throw new ParseError({ kind: 'invalidParameterList' })
  const parameters: Parameter[] = []
  for (const text of declarations) {
    const [, name, quotedDefault, defaultValue = quotedDefault] = DECLARATION.exec(text) ?? []
    const isReserved = !name || isOneOf(BUILTIN_VARIABLES, name) || SHELL_VARIABLES.test(name)
    if (isReserved || findParameter(parameters, name))
      throw new ParseError({ kind: 'invalidParameterName', text })
    parameters.push(defaultValue === undefined ? { name } : { name, defaultValue })
  }
  return parameters
}

const listArguments = (args: string): IteratorObject<{ key?: string; value: string }> =>
  args
    .matchAll(ARGUMENT)
    .filter(([match]) => match !== '')
    .map(([, key, doubleQuoted, singleQuoted, word]) => ({
      key,
      value: doubleQuoted ?? singleQuoted ?? word ?? '',
    }))

/** Maps parameter names to the values that `call` gives. Positional values fill the rest in order. */
function matchArguments({ name, args, parameters = [] }: ChainCall): Map<string, string> {
  const values = new Map<string, string>()
  const positionalValues: string[] = []
  for (const { key, value } of listArguments(args).take(parameters.length + 1)) {
    const parameter = key && findParameter(parameters, key)
    if (!key) positionalValues.push(value)
    else if (parameter && !values.has(parameter.name)) values.set(parameter.name, value)
    else {
      const kind = parameter ? 'repeatedArgument' : 'unknownArgument'
      throw new ParseError({ kind, name, text: key, parameters })
    }
  }
  const unnamedParameters = parameters.filter((parameter) => !values.has(parameter.name))
  for (const [i, text] of positionalValues.entries()) {
    const parameter = unnamedParameters[i]
    if (!parameter) throw new ParseError({ kind: 'extraArgument', name, text, parameters })
    values.set(parameter.name, text)
  }
  return values
}

/**
 * Returns the variables that `call` defines for the named chain's steps. They replace those of an
 * enclosing chain. `scope` is the caller's, and is substituted after the text is split into
 * values. Throws a `ParseError` if the values do not match the parameters.
 */
export function bindChainArguments(call: ChainCall, scope: VariableScope): VariableScope {
  const { name, args, parameters } = call
  const variables = new Map([['ARGUMENTS', substitutePlaceholders(args, scope)]])
  if (!parameters) return variables
  const values = matchArguments(call)
  for (const { name: text, defaultValue } of parameters) {
    const given = values.get(text)
    const value = given === undefined ? defaultValue : substitutePlaceholders(given, scope)
    if (value === undefined)
      throw new ParseError({ kind: 'missingArgument', name, text, parameters })
    variables.set(text, value)
  }
  return variables
}
