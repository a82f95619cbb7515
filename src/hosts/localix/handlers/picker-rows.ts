// The rows of the pickers of `/chain:chain` and `/chain:self-command`.
import * as z from 'zod/mini'
import { type Completion, getCompletions } from '../../../language/compiler/completion'
import { isAvailableProjectName } from '../../../language/parser/name-resolution'
import { CORE_CATALOG } from '../../../language/syntax/builtin-commands'
import {
  createProjectCompletion,
  createSavedCompletion,
  RESUME_COMPLETIONS,
  STEP_COMPLETIONS,
  SUBCOMMAND_COMPLETIONS,
} from '../../../messages/user/completions'
import type { FileSystem } from '../../../store/file-system'
import { ProjectChainIndex } from '../../../store/project-chains'
import { SavedChainStore } from '../../../store/saved-chains'
import { readCatalog } from '../api/catalog'
import type { Catalog } from '../api/catalog-entry'
import { type ApiCall, buildReadRoute } from '../api/http'

/** In these arguments, a name is a saved chain before it is a command. */
const LINE_START_COMMANDS = ['first', 'board', 'then']

const requestSchema = z.object({
  query: z.string(),
  /** In the manifest, the picker that follows a subcommand has that subcommand's name. */
  argName: z.string(),
  sessionId: z.nullish(z.string()),
  cwd: z.nullish(z.string()),
})
type PickerRequest = z.infer<typeof requestSchema>

const projectSchema = z.object({ projectId: z.string() })

interface PickerSources {
  files: FileSystem
  dataDir: string
  /** Absent while Localix is not running. */
  call?: ApiCall
}

async function fetchLiveCatalog(
  { sessionId }: PickerRequest,
  { call }: PickerSources,
): Promise<Catalog> {
  if (!call) return CORE_CATALOG
  const chat = sessionId ? await call(buildReadRoute(sessionId, 1), projectSchema) : undefined
  return readCatalog(call, chat?.projectId ?? '')
}

async function loadSavedRows({ dataDir, files }: PickerSources): Promise<Completion[]> {
  const store = new SavedChainStore(files, dataDir)
  const loadRow = async (name: string): Promise<Completion[]> => [
    createSavedCompletion(name, await store.readChain(name)),
  ]
  const names = await store.listNames()
  return (await Promise.all(names.map((name) => loadRow(name).catch(() => [])))).flat()
}

/** A project can have any number of chains, so only those that match `query` are read. */
async function loadProjectRows(
  { cwd, query }: PickerRequest,
  { files }: PickerSources,
): Promise<Completion[]> {
  const index = await ProjectChainIndex.loadIndex(files, cwd || undefined)
  const loadRow = async ({ value: name }: Completion): Promise<Completion[]> => {
    const text = await index.readChain(name)
    return text ? [createProjectCompletion(name, text)] : []
  }
  const chains = index.names.map((value) => ({ value, description: '' }))
  const visibleRows = getCompletions(query, {
    catalog: new Map(),
    steps: [],
    chains,
    prefersChains: true,
  })
  return (await Promise.all(visibleRows.map((row) => loadRow(row).catch(() => [])))).flat()
}

/** Enter picks a row while a menu is open, so an empty `query` has none: a plain resume can be sent. */
function getResumeRows(query: string): Completion[] {
  const prefix = query.trim().toLowerCase()
  return prefix ? RESUME_COMPLETIONS.filter(({ value }) => value.startsWith(prefix)) : []
}

/** `input` is the payload that Localix passes to an options script. */
export async function getPickerRows(input: unknown, sources: PickerSources): Promise<Completion[]> {
  const request = requestSchema.parse(input)
  const { argName } = request
  if (argName === 'resume') return getResumeRows(request.query)
  const takesSteps = argName !== 'forget' && argName !== 'self-command'
  const [catalog, saved, project] = await Promise.all([
    argName === 'forget' ? new Map() : fetchLiveCatalog(request, sources).catch(() => CORE_CATALOG),
    argName === 'self-command' ? [] : loadSavedRows(sources).catch(() => []),
    takesSteps ? loadProjectRows(request, sources) : [],
  ])
  const names = { catalog, saved: saved.map(({ value }) => value) }
  // A line's first step has no piped input, but a saved chain may later be used after `|`.
  const steps = STEP_COMPLETIONS.filter(
    ({ value }) => !['chain:each', 'chain:set'].includes(value) || argName === 'save',
  )
  return getCompletions(request.query, {
    catalog,
    steps: takesSteps ? steps : [],
    chains: [...saved, ...project.filter(({ value }) => isAvailableProjectName(value, names))],
    prefersChains: LINE_START_COMMANDS.includes(argName),
    subcommands: argName === 'first' ? SUBCOMMAND_COMPLETIONS : undefined,
  })
}
