// Substitution of variables, such as `$ITEM`, in a step's text.
import { isBuiltinCommand } from './builtin-commands'
import { parseCommand, parseCommandName } from './command'

/** Variable values by name, without the `$`. Names are case-sensitive. */
export type VariableScope = ReadonlyMap<string, string>

export const EMPTY_SCOPE: VariableScope = new Map()

/** The variables that Chain defines. `/set` and declared arguments cannot use these names. */
export const BUILTIN_VARIABLES = ['ARGUMENTS', 'ITEM', 'CARD_ID', 'CARD_TITLE', 'ERROR'] as const

export const VARIABLE_NAME_PATTERN = String.raw`[A-Za-z_]\w*`

/**
 * A name extends as far as in bash, except that a built-in variable may have a lower-case suffix:
 * `$ITEM_test.ts` uses `$ITEM`, while `$ITEMS` and `$ITEM_ID` are other variables.
 */
const PLACEHOLDER = new RegExp(
  String.raw`\$(?:\{(${VARIABLE_NAME_PATTERN})\}|(ARGUMENTS|(?:${BUILTIN_VARIABLES.join('|')})(?!_?[A-Z])|${VARIABLE_NAME_PATTERN}))`,
  'g',
)

export const findPlaceholders = (text: string): IteratorObject<{ name: string; length: number }> =>
  text
    .matchAll(PLACEHOLDER)
    .map(([match, bracedName, name]) => ({ name: bracedName ?? name ?? '', length: match.length }))

/** Substitutes in one pass, so values are never expanded. Leaves names that are not in `scope`. */
export const substitutePlaceholders = (text: string, scope: VariableScope): string =>
  text
    .replace(
      PLACEHOLDER,
      (match, bracedName?: string, name?: string) => scope.get(bracedName ?? name ?? '') ?? match,
    )
    .trimEnd()

/** Returns the untrimmed length after substitution, without building the string. */
export const getSubstitutedLength = (text: string, scope: VariableScope): number =>
  findPlaceholders(text).reduce(
    (sum, { name, length }) => sum + (scope.get(name)?.length ?? length) - length,
    text.length,
  )

const usesVariable = (text: string, name: string): boolean =>
  findPlaceholders(text).some((placeholder) => placeholder.name === name)

export const usesItem = (text: string): boolean => usesVariable(text, 'ITEM')

export const usesArguments = (text: string): boolean => /\$\{?ARGUMENTS/.test(text)

/**
 * True if substitution puts a `/name` at the start of the arguments, which Localix would run.
 */
export function wouldStackSkills(template: string, substituted: string): boolean {
  if (isBuiltinCommand(parseCommandName(substituted))) return false
  let templateCommand = parseCommand(template)
  for (let command = parseCommand(substituted); command; command = parseCommand(command.args)) {
    if (command.name !== templateCommand?.name) return true
    templateCommand = parseCommand(templateCommand.args)
  }
  return false
}
