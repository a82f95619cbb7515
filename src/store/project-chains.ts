// A project's chain files: `.localix/chains/<name>.chain`, in any letter case.
import { MAX_PROJECT_CHAIN_BYTES } from '../language/syntax/limits'
import { projectFileErrors as faults } from '../messages/diagnostics/project-file-errors'
import { UserError } from '../shared/user-error'
import type { FileSystem } from './file-system'
import { isSavedName } from './saved-chain-format'

const CHAINS_DIRECTORY = '.localix/chains'

/** The chain files of one project directory, as listed by `loadIndex`. */
export class ProjectChainIndex {
  private constructor(
    private readonly files: FileSystem,
    private readonly projectDirectory: string | undefined,
    /** A name has several paths if they differ only in letter case. */
    private readonly pathsByName: ReadonlyMap<string, string[]>,
  ) {}

  /** A directory that cannot be listed has no chains, so that lines that use none still run. */
  static async loadIndex(
    files: FileSystem,
    projectDirectory: string | undefined,
  ): Promise<ProjectChainIndex> {
    const fileNames =
      projectDirectory === undefined
        ? []
        : await files.listDirectory(`${projectDirectory}/${CHAINS_DIRECTORY}`).catch(() => [])
    const pathsByName = new Map<string, string[]>()
    for (const fileName of fileNames.toSorted()) {
      const name = /^(.*)\.chain$/.exec(fileName.toLowerCase())?.[1] ?? ''
      if (isSavedName(name))
        pathsByName.set(name, [...(pathsByName.get(name) ?? []), `${CHAINS_DIRECTORY}/${fileName}`])
    }
    return new ProjectChainIndex(files, projectDirectory, pathsByName)
  }

  get names(): string[] {
    return [...this.pathsByName.keys()]
  }

  async readChain(name: string): Promise<string> {
    const [path, duplicatePath] = this.pathsByName.get(name) ?? []
    if (!path) throw new UserError(faults.formatMissing(`${CHAINS_DIRECTORY}/${name}.chain`))
    if (duplicatePath) throw new UserError(faults.formatCaseConflict(path, duplicatePath))
    return readChainFile(this.files, `${this.projectDirectory}/${path}`, path)
  }
}

function decodeUtf8(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    return undefined
  }
}

/** Returns the file's whole text, or throws a user error that names `label` and the cause. */
export async function readChainFile(
  files: FileSystem,
  path: string,
  label: string,
): Promise<string> {
  const bytes = await files
    .readRegularFile(path, MAX_PROJECT_CHAIN_BYTES)
    .catch((error: unknown) => {
      if (!(error instanceof Error && 'code' in error)) throw error
      throw new UserError(faults.formatUnreadable(label, String(error.code)))
    })
  if (bytes === 'not-a-file') throw new UserError(faults.formatNotAFile(label))
  if (bytes === 'too-large') throw new UserError(faults.formatTooLarge(label))
  const text = decodeUtf8(bytes)
  if (text === undefined || text.includes('\0')) throw new UserError(faults.formatNotUtf8(label))
  return text
}
