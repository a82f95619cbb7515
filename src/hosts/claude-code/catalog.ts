// Claude Code's commands, as Chain classifies them. The API gives only a name and a source.
import type { DirectOutcome } from '../../engine/model/events'
import type { CatalogEntry, CommandCatalog } from '../../language/syntax/command'
import type { Api, CommandInfo } from './api/types'

const splitNames = (names: string): ReadonlySet<string> => new Set(names.split(/\s+/))

/** They leave the session, or wait for the user. Chain implements the first three itself. */
const WINDOW_COMMANDS = splitNames(
  `clear effort rename branch config copy exit fork login logout permissions plan quit resume
  rewind theme`,
)
/** They only report, so any answer is a success. In the terminal they open a dialog instead. */
const REPORT_COMMANDS = splitNames('context diff help hooks mcp skills status usage')
/** They start no turn, and succeed only with this answer. */
const SUCCESS_ANSWERS = new Map([
  ['reload-plugins', /^Reloaded\b(?![^]*\berrors? during load)/],
  ['reload-skills', /^Reloaded\b/],
])
/** They start no turn. Chain answers `/model` itself, and observes a compaction. */
const OBSERVED_COMMANDS = splitNames('compact model recap')

function createEntry({ name, source }: CommandInfo, kind: CatalogEntry['kind']): CatalogEntry {
  const entry = { name, kind, source, startsTurn: () => kind === 'prompt' }
  return entry
}

/** Any other command may be a skill. Only running it shows whether it starts a turn. */
function classifyCommand({ name, source }: CommandInfo, isTerminal: boolean): CatalogEntry['kind'] {
  if (source !== 'builtin') return 'prompt'
  if (WINDOW_COMMANDS.has(name)) return 'window'
  // Outside the terminal, Claude Code accepts it only from the user.
  if (name === 'reload-plugins' && !isTerminal) return 'window'
  if (REPORT_COMMANDS.has(name)) return isTerminal ? 'window' : 'core'
  return SUCCESS_ANSWERS.has(name) || OBSERVED_COMMANDS.has(name) ? 'core' : 'prompt'
}

function buildCatalog(commands: readonly CommandInfo[], isTerminal: boolean): CommandCatalog {
  const catalog = new Map<string, CatalogEntry>()
  for (const command of commands)
    catalog.set(
      command.name.toLowerCase(),
      createEntry(command, classifyCommand(command, isTerminal)),
    )
  const usage = catalog.get('usage')
  return usage && !catalog.has('cost') ? catalog.set('cost', usage) : catalog
}

export const BUILTIN_COMMANDS = buildCatalog(
  ['clear', 'compact', 'effort', 'model', 'rename'].map((name) => ({ name, source: 'builtin' })),
  false,
)

export const fetchCatalog = async (api: Api, isTerminal: boolean): Promise<CommandCatalog> =>
  buildCatalog(await api.command.list(), isTerminal)

/** True for every skill or command that Claude Code does not offer to the model itself. */
export async function isUserOnly(api: Api, { name, kind }: CatalogEntry): Promise<boolean> {
  if (kind !== 'prompt') return false
  const { context } = await api.session.usage({ breakdown: 'summary' })
  return !context.breakdown?.skills?.skillFrontmatter.some((skill) => skill.name === name)
}

const hasSource = (entry: CatalogEntry | undefined, source: CommandInfo['source']): boolean =>
  entry !== undefined && 'source' in entry && entry.source === source

/** False for a mod's command. Its name has no plugin prefix, unlike that of a plugin's skill. */
export const receivesNote = (entry: CatalogEntry): boolean =>
  !hasSource(entry, 'plugin') || entry.name.includes(':')

/** Classifies the answer of a command that started no turn. It has no exit status. */
export function classifyAnswer(
  entry: CatalogEntry | undefined,
  text: string,
  isCompacted = false,
): DirectOutcome {
  // In the terminal, a built-in command that opens a dialog has no answer, whatever the user did.
  if (entry?.kind !== 'core')
    return { kind: hasSource(entry, 'builtin') && !text ? 'unclear' : 'no-status', text }
  const isSuccess =
    entry.name === 'compact' ? isCompacted : (SUCCESS_ANSWERS.get(entry.name)?.test(text) ?? true)
  return { kind: isSuccess ? 'succeeded' : 'failed', text }
}
