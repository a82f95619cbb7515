// Slash command syntax as the host parses it, and the types of the command catalog.

/** Unicode whitespace, including the invisible characters that `\s` omits. */
export const SPACE_PATTERN = String.raw`[\s\u0085\u180E\u200B\u2060]`
const SEGMENT_PATTERN = String.raw`[a-zA-Z0-9][\w-]*`
/** Only the plugin name, before the first colon, may contain dots. */
export const NAME_PATTERN = String.raw`(?:[a-zA-Z0-9][\w.-]*:)?${SEGMENT_PATTERN}(?::${SEGMENT_PATTERN})*`

const SPACE_CHARACTER = new RegExp(SPACE_PATTERN)
const SPACES = new RegExp(`${SPACE_PATTERN}+`)
const LEADING_NAME = new RegExp(`^/(${NAME_PATTERN})(?=${SPACE_PATTERN}|$)`)

export const SAY_COMMAND = 'chain:say'
export const RETRY_COMMAND = 'chain:retry'

/** The subcommands of `/chain`. They take precedence over step names. */
export const SUBCOMMANDS: readonly string[] =
  'status stop resume yes no then report save forget board help'.split(' ')

/** Subcommands unless a command or a named chain has the name. `--<name>` is always Chain's. */
export const SHADOWABLE_SUBCOMMANDS: readonly string[] = ['edit', 'rerun', 'list']

/** The steps that Chain defines. Each is `/chain:<name>`; in a chain, `chain:` is optional. */
export const CHAIN_STEP_NAMES = ['say', 'sh', 'ask', 'retry', 'each'] as const
/** Steps that Chain defines unless a command, saved chain or project chain has the name. */
export const SHADOWABLE_STEP_NAMES = ['timeout', 'set'] as const
/** Commands of the host's window that Chain implements itself. */
export const WINDOW_STEP_NAMES = ['clear', 'rename', 'effort'] as const

export const isOneOf = <T extends string>(names: readonly T[], name: string): name is T =>
  names.some((candidate) => candidate === name)

export interface Command {
  /** In lower case, without the slash. */
  name: string
  args: string
}

export interface CatalogEntry {
  /** The canonical name. It differs from the catalog key for an alias. */
  name: string
  /** `prompt` is a skill, or a command from a plugin, mini app or MCP server. */
  kind: 'core' | 'window' | 'prompt' | 'mod'
  userOnly?: boolean
  directoryName?: string
  /** Set if the host matches the name case-sensitively: each letter case that it accepts. */
  exactNames?: readonly string[]
  startsTurn(args: string): boolean
}

export type CommandCatalog = ReadonlyMap<string, CatalogEntry>

const isSpace = (char: string): boolean => SPACE_CHARACTER.test(char)

export function trimSpaces(text: string): string {
  let start = 0
  let end = text.length
  while (isSpace(text.charAt(start))) start++
  while (end > start && isSpace(text.charAt(end - 1))) end--
  return text.slice(start, end)
}

export const splitWords = (text: string): string[] => text.split(SPACES).filter(Boolean)

/** Splits `text` into its first word and the trimmed remainder. */
export function splitFirstWord(text: string): [word: string, rest: string] {
  const line = trimSpaces(text)
  const end = line.search(SPACE_CHARACTER)
  return end < 0 ? [line, ''] : [line.slice(0, end), trimSpaces(line.slice(end))]
}

export function parseCommand(line: string): Command | undefined {
  const match = LEADING_NAME.exec(line)
  if (!match?.[1]) return undefined
  return { name: match[1].toLowerCase(), args: trimSpaces(line.slice(match[0].length)) }
}

export const parseCommandName = (line: string): string => parseCommand(line)?.name ?? ''

/** Puts an ASCII space after the name. Otherwise Localix sends `line` to the model as text. */
export function normalizeNameSeparator(line: string): string {
  const end = LEADING_NAME.exec(line)?.[0].length
  if (end === undefined || !/\S/.test(line.charAt(end))) return line
  return `${line.slice(0, end)} ${trimSpaces(line.slice(end))}`
}

/** Returns `name` in a letter case that the host accepts. */
export function resolveExactName(catalog: CommandCatalog, name: string): string {
  const exactNames = catalog.get(name.toLowerCase())?.exactNames ?? []
  return exactNames.includes(name) ? name : (exactNames[0] ?? name)
}

export function ensureLeadingSlash(text: string): string {
  const line = trimSpaces(text)
  return line.startsWith('/') ? line : `/${line}`
}

/** One of the app's own commands. */
export const isChainCommand = (name: string): boolean =>
  name.startsWith('chain:') || ['chain', 'self-command'].includes(name)

/** A command that is not in `builtinCommands` is assumed to start a model turn. */
export function mayStartTurn(builtinCommands: CommandCatalog, line: string): boolean {
  const { name = '', args = '' } = parseCommand(line) ?? {}
  return builtinCommands.get(name)?.startsTurn(args) ?? true
}
