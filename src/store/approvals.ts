// The user's approvals in a project. Each is a file, named by the hash of the project id and a key.
import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import { defaultIfMissing, type FileSystem } from './file-system'

const APPROVAL_VERSION = 1

export class ApprovalStore {
  readonly #directory: string

  constructor(
    private readonly files: FileSystem,
    dataDirectory: string,
  ) {
    this.#directory = `${dataDirectory}/approved`
  }

  async isApproved(projectId: string, key: string): Promise<boolean> {
    const size = this.files.getFileSize(this.#getPath(projectId, key))
    return (await defaultIfMissing<number | undefined>(size, undefined)) !== undefined
  }

  async approveKeys(projectId: string, keys: readonly string[]): Promise<void> {
    const text = JSON.stringify({ version: APPROVAL_VERSION, projectId })
    for (const key of keys) {
      await this.files.createDirectory(this.#directory)
      await this.files.writeFile(this.#getPath(projectId, key), text)
    }
  }

  #getPath(projectId: string, key: string): string {
    const hash = sha256(utf8ToBytes(JSON.stringify([projectId, key])))
    return `${this.#directory}/${bytesToHex(hash)}.json`
  }
}
