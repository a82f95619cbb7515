// Ranks the name completions for the picker and the tab's input box.
import { truncateLine } from '../../shared/text'
import {
  CHAIN_STEP_NAMES,
  isChainCommand,
  isOneOf,
  parseCommand,
  SHADOWABLE_SUBCOMMANDS,
  SUBCOMMANDS,
} from '../syntax/command'

export interface Completion {
  value: string
  description: string
}

export interface CompletionSources {
  catalog: ReadonlyMap<string, { name: string; kind: string; description: string }>
  /** The steps that Chain defines, and the window commands that it implements. */
  steps: readonly Completion[]
  /** The user's saved chains, then the project chains whose names are available. */
  chains: readonly Completion[]
  /** True at the start of a line, where a name without a slash resolves to a chain first. */
  prefersChains: boolean
  /** Set for the first word after `/chain`, where any other row with a reserved name needs a slash. */
  subcommands?: readonly Completion[]
}

const MAX_COMPLETIONS = 200
const MAX_NAME_LENGTH = 100
const MAX_DESCRIPTION_LENGTH = 120

/** Lists skills and plugin commands before built-in commands, since most chains use them. */
function listCommandCompletions(
  catalog: CompletionSources['catalog'],
  query: string,
): Completion[] {
  const extensions: Completion[] = []
  const builtins: Completion[] = []
  for (const [value, { name, kind, description }] of catalog) {
    const isVisibleName = value === name || (query !== '' && value.startsWith(query))
    if (kind === 'window' || !isVisibleName || isChainCommand(value)) continue
    const group = kind === 'core' ? builtins : extensions
    group.push({ value, description })
  }
  return [...extensions, ...builtins]
}

function rankCompletion({ value, description }: Completion, query: string): number {
  const name = query.startsWith('chain') ? value : value.replace('chain:', '')
  const index = name.indexOf(query)
  if (index === 0) return name === query ? 0 : 1
  if (index > 0) return ':-_.'.includes(name.charAt(index - 1)) ? 2 : 3
  return value.startsWith(query) || description.toLowerCase().includes(query) ? 4 : -1
}

const isValidName = ({ value }: Completion): boolean =>
  value.length <= MAX_NAME_LENGTH && parseCommand(`/${value}`)?.name === value

export const normalizeQuery = (input: string): string =>
  input.trim().replace(/^\//, '').toLowerCase()

/** Whether `/chain` reads `name` as its own word. A full stop ends that word, as in `stop.tools:run`. */
const isReserved = (name: string): boolean =>
  isOneOf(CHAIN_STEP_NAMES, name) || SUBCOMMANDS.includes(name.replace(/\..*/, ''))

export function getCompletions(input: string, offer: CompletionSources): Completion[] {
  const { catalog, steps, chains, prefersChains, subcommands } = offer
  const query = normalizeQuery(input)
  const isShadowed = (name: string): boolean =>
    SHADOWABLE_SUBCOMMANDS.includes(name) &&
    (catalog.has(name) || chains.some(({ value }) => value === name))
  const words = (input.trim().startsWith('/') ? [] : (subcommands ?? [])).map((row) =>
    isShadowed(row.value) ? { ...row, value: `--${row.value}` } : row,
  )
  const visibleChains = chains.filter(({ value }) => prefersChains || !catalog.has(value))
  const chainNames = new Set(visibleChains.map(({ value }) => value))
  const commands = [...listCommandCompletions(catalog, query), ...steps].filter(
    ({ value }) => !chainNames.has(value),
  )
  const buckets: Completion[][] = [[], [], [], [], []]
  for (const completion of [...visibleChains, ...words, ...commands])
    buckets[rankCompletion(completion, query)]?.push(completion)
  const ranked = buckets.flat().filter((row) => words.includes(row) || isValidName(row))
  // A long list must not push out the few rows that only Chain has.
  const ownRows = [...words, ...steps]
  const reservedSteps = ranked
    .slice(MAX_COMPLETIONS - ownRows.length)
    .filter((completion) => ownRows.includes(completion))
  const rest = ranked
    .filter((completion) => !reservedSteps.includes(completion))
    .slice(0, MAX_COMPLETIONS - reservedSteps.length)
  const needsSlash = (completion: Completion): boolean =>
    subcommands !== undefined && !words.includes(completion) && isReserved(completion.value)
  return (ranked.length > MAX_COMPLETIONS ? [...rest, ...reservedSteps] : ranked).map(
    (completion) => ({
      value: needsSlash(completion) ? `/${completion.value}` : completion.value,
      description: truncateLine(completion.description, MAX_DESCRIPTION_LENGTH),
    }),
  )
}
