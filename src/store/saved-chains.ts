// Reads and writes the user's saved chains.
import { MAX_SAVED_CHAINS } from '../language/syntax/limits'
import type { SavedChain } from '../language/syntax/steps'
import { userErrors } from '../messages/user/user-errors'
import { UserError } from '../shared/user-error'
import { defaultIfMissing, type FileSystem } from './file-system'
import { readStored, unwrapStored } from './format'
import {
  extractSavedNames,
  getSavedDirectory,
  getSavedPath,
  isSavedName,
  SAVED_FORMAT,
  serializeSavedChain,
} from './saved-chain-format'

/** Callers serialize `writeChain` and `removeChain`, since each reads before it writes. */
export class SavedChainStore {
  constructor(
    private readonly files: FileSystem,
    private readonly dataDirectory: string,
  ) {}

  async listNames(): Promise<string[]> {
    const listing = this.files.listDirectory(getSavedDirectory(this.dataDirectory))
    return extractSavedNames(await defaultIfMissing(listing, []))
  }

  /** Throws a user error if no chain has this `name`, or its file is damaged. */
  async readChain(name: string): Promise<SavedChain> {
    const chain = isSavedName(name) ? await this.#findChain(name) : undefined
    if (!chain)
      throw new UserError(userErrors.formatSavedChainNotFound(name, await this.listNames()))
    return chain
  }

  /** Returns the chain that was replaced, if any. */
  async writeChain(name: string, chain: SavedChain): Promise<SavedChain | undefined> {
    const { files, dataDirectory } = this
    const oldChain = await this.#findChain(name)
    if (!oldChain && (await this.listNames()).length >= MAX_SAVED_CHAINS)
      throw new UserError(userErrors.tooManySaved)
    await files.createDirectory(getSavedDirectory(dataDirectory))
    await files.writeFile(getSavedPath(dataDirectory, name), serializeSavedChain(chain), {
      flush: true,
    })
    return oldChain
  }

  /** Returns the removed chain. */
  async removeChain(name: string): Promise<SavedChain> {
    const oldChain = await this.readChain(name)
    await this.files.removeFile(getSavedPath(this.dataDirectory, name))
    return oldChain
  }

  async #findChain(name: string): Promise<SavedChain | undefined> {
    const path = getSavedPath(this.dataDirectory, name)
    return unwrapStored(await readStored(this.files, path, SAVED_FORMAT), path)
  }
}
