// Resolves a name to a command, a chain, or a step that Chain defines.
import { distance } from 'fastest-levenshtein'
import {
  CHAIN_STEP_NAMES,
  type CommandCatalog,
  isChainCommand,
  isOneOf,
  SHADOWABLE_STEP_NAMES,
  SUBCOMMANDS,
  WINDOW_STEP_NAMES,
} from '../syntax/command'
import type { UnlistedName } from '../syntax/parse-error'
import type { SavedChain } from '../syntax/steps'

export interface NameResolver {
  catalog: CommandCatalog
  /** False if the host could not list the chat's commands, so only built-in ones are known. */
  isCatalogComplete: boolean
  /** True if the settings disable `/sh`, so no suggested fix may contain it. */
  isShellDisabled?: boolean
  saved: readonly string[]
  loadSaved(name: string): SavedChain
  project: readonly string[]
  /** Returns the contents of the chain's file. */
  loadProject(name: string): string
  isApproved(key: string): boolean
}

export type KnownNames = Pick<NameResolver, 'catalog' | 'isCatalogComplete' | 'saved' | 'project'>

/** After `/chain`, after `board` or `then`, a whole directly typed line, or after `save <name>`. */
export type ParseMode = 'chain' | 'command' | 'typed' | 'saving'

export const STEP_NAMES = [...CHAIN_STEP_NAMES, ...SHADOWABLE_STEP_NAMES] as const

export type NameRole = (typeof STEP_NAMES)[number] | 'command' | 'saved' | 'unlisted'

const MAX_TYPO_LENGTH = 64
const PROGRAMS = new Set(
  `npm npx pnpm yarn bun bunx node deno git gh make cmake cargo go python python3 pip uv poetry pytest
  ruff mypy tsc eslint prettier jest vitest docker kubectl terraform mvn gradle dotnet swift ruby rake
  bundle php composer bash cd ls cat echo grep rg sed awk jq head tail wc sort uniq xargs tee curl
  rm cp mv mkdir sleep`.split(/\s+/),
)

/** True if `word` likely starts a shell command. Affects only suggestions and lint warnings. */
export const isProgram = (word: string): boolean =>
  PROGRAMS.has(word) || /^(?:\.{1,2}|~|\/[\w.-]+)\/\w/.test(word)

/** A project chain cannot shadow a command, saved chain, subcommand or step name. */
export const isAvailableProjectName = (
  name: string,
  { catalog, saved }: Pick<KnownNames, 'catalog' | 'saved'>,
): boolean =>
  !catalog.has(name) &&
  !saved.includes(name) &&
  !isChainCommand(name) &&
  !SUBCOMMANDS.includes(name) &&
  !isOneOf(CHAIN_STEP_NAMES, name)

export const isProjectChain = (name: string, names: KnownNames): boolean =>
  names.project.includes(name) && isAvailableProjectName(name, names)

/** Resolves a name that is written with a slash. */
export function resolveRole(name: string, names: KnownNames): NameRole {
  const shortName = name.replace(/^chain:/, '')
  if (isOneOf(STEP_NAMES, shortName) && isChainCommand(name)) return shortName
  if (names.catalog.has(name)) return 'command'
  if (isOneOf(CHAIN_STEP_NAMES, name)) return name
  // With an incomplete catalog, a command of the same name may exist.
  const isChain = names.saved.includes(name) || isProjectChain(name, names)
  if (!isChain && isOneOf(SHADOWABLE_STEP_NAMES, shortName)) return shortName
  return isChain && names.isCatalogComplete ? 'saved' : 'unlisted'
}

/** Resolves the first name of a line when it is written without a slash. */
export function resolveBareRole(name: string, names: KnownNames, mode: ParseMode): NameRole {
  if (mode === 'chain' && isOneOf(CHAIN_STEP_NAMES, name)) return name
  return mode !== 'saving' && names.saved.includes(name) ? 'saved' : resolveRole(name, names)
}

export const isKnownName = (name: string, names: KnownNames): boolean =>
  resolveRole(name, names) !== 'unlisted'

const sortCharacters = (name: string): string => name.split('').toSorted().join('')

/** Levenshtein distance, with a transposition counted as one edit. */
function getEditDistance(input: string, name: string): number {
  const editCount = distance(input, name)
  return editCount === 2 && sortCharacters(input) === sortCharacters(name) ? 1 : editCount
}

function findClosestName(input: string, names: readonly string[]): string | undefined {
  const maxDistance = Math.min(3, Math.floor(input.length / 3))
  const getDistanceTo = (name: string): number =>
    name.endsWith(`:${input}`) ? 0 : getEditDistance(input, name)
  const matches = names.filter((name) => getDistanceTo(name) <= maxDistance)
  return matches.toSorted((a, b) => getDistanceTo(a) - getDistanceTo(b))[0]
}

export function describeUnlistedName(name: string, names: KnownNames): UnlistedName {
  if (name.length > MAX_TYPO_LENGTH) return { name: `${name.slice(0, MAX_TYPO_LENGTH)}…` }
  if (name.startsWith('chain:')) {
    const step = findClosestName(name.slice('chain:'.length), STEP_NAMES)
    return { name, suggestion: step && `chain:${step}` }
  }
  const commands = [...names.catalog]
    .filter(
      ([key, { kind }]) =>
        !isChainCommand(key) && (kind !== 'window' || isOneOf(WINDOW_STEP_NAMES, key)),
    )
    .map(([key]) => key)
  const project = names.project.filter((candidate) => isAvailableProjectName(candidate, names))
  const candidates = [...commands, ...names.saved, ...project, ...STEP_NAMES]
  return {
    name,
    suggestion: findClosestName(
      name,
      candidates.filter((candidate) => candidate !== name),
    ),
  }
}
