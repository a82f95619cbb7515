// `localix-chain check`: compiles chain files without a host.
import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { LOCALIX_TERMS } from '../hosts/localix/host-terms'
import { nodeFileSystem } from '../hosts/node/file-system'
import { type ChainFile, parseChainFile } from '../language/compiler/chain-file'
import { compilePlan } from '../language/compiler/compile'
import {
  isAvailableProjectName,
  isProgram,
  type KnownNames,
  type NameResolver,
} from '../language/parser/name-resolution'
import { CORE_CATALOG } from '../language/syntax/builtin-commands'
import type { CommandCatalog } from '../language/syntax/command'
import { ParseError } from '../language/syntax/parse-error'
import { usesArguments } from '../language/syntax/placeholders'
import { serializeSteps } from '../language/syntax/serialize'
import { getLeaves, type Step } from '../language/syntax/steps'
import { formatErrorReason } from '../messages/diagnostics/parse-errors'
import { pluralize } from '../messages/format/markdown'
import { setHostTerms } from '../messages/host-terms'
import { UserError } from '../shared/user-error'
import { readChainFile } from '../store/project-chains'
import { isSavedName } from '../store/saved-chain-format'

const BUILTIN_NAMES: KnownNames = {
  catalog: CORE_CATALOG,
  isCatalogComplete: false,
  saved: [],
  project: [],
}

const getChainName = (path: string): string =>
  basename(path)
    .toLowerCase()
    .replace(/\.chain$/, '')

/** Reads the other chain files of the directory. An unreadable one is reported when it is checked. */
async function readSiblingFiles(path: string): Promise<[name: string, text: string][]> {
  const fileNames = readdirSync(dirname(path)).filter((fileName) => /\.chain$/i.test(fileName))
  const readEntry = async (fileName: string): Promise<[string, string]> => [
    getChainName(fileName),
    await readChainFile(nodeFileSystem, join(dirname(path), fileName), fileName),
  ]
  const results = await Promise.allSettled(fileNames.map(readEntry))
  return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []))
}

/** Lists the names that `text` uses as steps, other than Chain's and a program without `/sh`. */
function listCommandNames(text: string): string[] {
  try {
    const { parsed } = parseChainFile(text, BUILTIN_NAMES)
    return parsed.nameTokens
      .filter(
        ({ name, role, start }) =>
          role === 'unlisted' && (parsed.text[start] === '/' || !isProgram(name)),
      )
      .map(({ name }) => name)
  } catch (error) {
    if (error instanceof ParseError) return []
    throw error
  }
}

/** Only a host knows a chat's commands, so every name that a step uses is assumed to be a skill. */
function createResolver(files: ReadonlyMap<string, string>): NameResolver {
  const catalog: Map<string, NonNullable<ReturnType<CommandCatalog['get']>>> = new Map(CORE_CATALOG)
  for (const name of [...files.values()].flatMap(listCommandNames))
    if (!files.has(name)) catalog.set(name, { name, kind: 'prompt', startsTurn: () => true })
  return {
    catalog,
    isCatalogComplete: true,
    saved: [],
    project: [...files.keys()],
    loadSaved: () => ({ steps: [] }),
    loadProject: (name) => files.get(name) ?? '',
    isApproved: () => true,
  }
}

function* listShellErrors(
  steps: readonly Step[],
): Generator<[lineNumber: number, message: string]> {
  for (const leaf of getLeaves(steps)) {
    if (leaf.kind !== 'shell') continue
    const { status, stderr, error } = spawnSync('bash', ['-n', '-c', '--', leaf.text], {
      encoding: 'utf8',
    })
    if (error) yield [leaf.id, `Could not run bash to check this step: ${error.message}`]
    else if (status !== 0) yield [leaf.id, `Invalid shell command: ${stderr.split('\n')[0]}`]
  }
}

/** Compiles a call of the chain `name` as `/chain save` would, which leaves its values unknown. */
function compileCall(name: string, names: NameResolver): ChainFile {
  const file = parseChainFile(names.loadProject(name), names)
  const defaultCount = Number(usesArguments(serializeSteps(file.parsed.steps, 'short')))
  const values = ' $ARGUMENTS'.repeat(file.parameters?.length ?? defaultCount)
  compilePlan(`/${name}${values}`, names, 'saving')
  return file
}

/** Returns the problems of the file at `path`, each as `file:line: message`. */
async function checkChainFile(path: string): Promise<string[]> {
  const name = getChainName(path)
  try {
    const text = await readChainFile(nodeFileSystem, path, basename(path))
    if (
      !/\.chain$/i.test(path) ||
      !isSavedName(name) ||
      !isAvailableProjectName(name, BUILTIN_NAMES)
    )
      return [
        `${path}:1: Chain ignores this file. Name it <name>.chain, with letters, digits, - and _, and not like a built-in command or step.`,
      ]
    const names = createResolver(new Map([...(await readSiblingFiles(path)), [name, text]]))
    const { steps } = compileCall(name, names).parsed
    return [...listShellErrors(steps)].map(([line, message]) => `${path}:${line}: ${message}`)
  } catch (error) {
    if (error instanceof UserError) return [`${path}:1: ${error.message}`]
    if (!(error instanceof ParseError)) throw error
    const { chainName, lineNumber = 1 } = error.details
    const isOtherFile = chainName && chainName.name !== name
    const errorPath = isOtherFile ? join(dirname(path), `${chainName.name}.chain`) : path
    return [`${errorPath}:${lineNumber}: ${formatErrorReason(error.details)}`]
  }
}

/** Prints the problems of the files, and returns the exit code. */
export async function checkChainFiles(paths: readonly string[]): Promise<number> {
  if (paths.length === 0) throw new Error('Expected one or more chain files after "check".')
  setHostTerms(LOCALIX_TERMS)
  const problems = new Set<string>()
  for (const path of paths) for (const problem of await checkChainFile(path)) problems.add(problem)
  for (const problem of problems) console.error(problem)
  if (problems.size === 0)
    console.log(`${pluralize(paths.length, 'chain file')} checked, no problems.`)
  return Number(problems.size > 0)
}
