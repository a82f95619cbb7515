// The built-in commands that are assumed wherever no chat's catalog is at hand. They are Localix's,
// which no API route lists. Claude Code has most of them too.
import { type CatalogEntry, mayStartTurn, parseCommandName } from './command'

type BuiltinCommand = CatalogEntry & { description: string }

const CORE_DESCRIPTIONS = {
  'add-dir': 'Add a directory to the chat',
  agents: 'List the agents',
  compact: 'Compact the context before the next turn',
  diff: 'Show the uncommitted changes',
  export: 'Export the chat',
  help: 'List the commands',
  hooks: 'List the hooks',
  init: "Write the project's instructions file",
  loop: 'Repeat a task on a schedule',
  mcp: 'List or switch MCP servers',
  memory: "Show or add to the project's memory",
  'mini-app': 'List, switch or reload mini apps',
  model: 'Switch the model',
  'output-style': 'Switch the style of replies',
  plugin: 'Manage plugins',
  recap: 'Sum up the chat',
  'reload-plugins': 'Reload plugins and skills',
  skills: 'List the skills',
  status: "Show the chat's status",
  usage: 'Show tokens and cost',
}
const ALIASES = {
  cost: 'usage',
  models: 'model',
  skill: 'skills',
  'reload-skills': 'reload-plugins',
}
const WINDOW_COMMANDS =
  'clear config context copy effort fork open permissions plan rename resume rewind theme'

const returnFalse = (): boolean => false
const STARTS_TURN: Record<string, CatalogEntry['startsTurn']> = {
  init: () => true,
  loop: (args) => !/^list(\s|$)/i.test(args),
}

function buildCoreCatalog(): ReadonlyMap<string, BuiltinCommand> {
  const catalog = new Map<string, BuiltinCommand>()
  for (const [name, description] of Object.entries(CORE_DESCRIPTIONS))
    catalog.set(name, {
      name,
      description,
      kind: 'core',
      startsTurn: STARTS_TURN[name] ?? returnFalse,
    })
  for (const [alias, name] of Object.entries(ALIASES)) {
    const entry = catalog.get(name)
    if (entry) catalog.set(alias, entry)
  }
  for (const name of WINDOW_COMMANDS.split(' '))
    catalog.set(name, { name, description: '', kind: 'window', startsTurn: returnFalse })
  return catalog
}

export const CORE_CATALOG = buildCoreCatalog()

export const isBuiltinCommand = (name: string): boolean => CORE_CATALOG.has(name)

/** Assumes that every command that is not built in starts a model turn. */
export const startsModelTurn = (line: string): boolean => mayStartTurn(CORE_CATALOG, line)

export const isModelCommand = (line: string): boolean => /^models?$/.test(parseCommandName(line))
