// `FileSystem` on `$.fs`. Bash does what that lacks: appends, modes, and writes above 4 MiB.
import { nanoid } from 'nanoid'
import type { FileSystem } from '../../../store/file-system'
import type { Bash } from './bash'
import type { Api } from './types'

const MAX_CALL_BYTES = 4 * 1024 * 1024
/** UTF-8 needs at most 3 bytes for each UTF-16 code unit. */
const MAX_WRITE_LENGTH = Math.floor(MAX_CALL_BYTES / 3)

/** The API's errors have the system's error code only at the end of their message. */
function addErrorCode<T>(operation: Promise<T>): Promise<T> {
  return operation.catch((error: Error) => {
    const code = /\bE[A-Z]+$/.exec(error.message)?.[0]
    throw Object.assign(new Error(error.message, { cause: error }), { code })
  })
}

/** Reads `path` from the byte `offset` to its end. */
export async function readFrom(api: Api, path: string, offset: number): Promise<Uint8Array> {
  const options = { as: 'bytes', offset, length: MAX_CALL_BYTES }
  const head = Uint8Array.fromBase64((await addErrorCode(api.fs.read(path, options))).base64)
  if (head.length < MAX_CALL_BYTES) return head
  const tail = await readFrom(api, path, offset + head.length)
  const bytes = new Uint8Array(head.length + tail.length)
  bytes.set(head)
  bytes.set(tail, head.length)
  return bytes
}

export function createFileSystem(api: Api, bash: Bash): FileSystem {
  const temporarySuffix = `.${nanoid(8)}.tmp`
  async function createFile(path: string, text: string): Promise<void> {
    if (text.length <= MAX_WRITE_LENGTH) await addErrorCode(api.fs.write(path, text))
    else await bash.runScript(api, 'exec cat > "$1"', [path], text)
  }
  return {
    createFile,
    readFile: (path) => readFrom(api, path, 0),
    async readRegularFile(path, maxBytes) {
      const { kind, isLink, size } = await addErrorCode(api.fs.stat(path))
      if (kind !== 'file' || isLink) return 'not-a-file'
      return size > maxBytes ? 'too-large' : readFrom(api, path, 0)
    },
    async writeFile(path, text) {
      const temporaryPath = path + temporarySuffix
      await createFile(temporaryPath, text)
      await addErrorCode(api.fs.rename(temporaryPath, path))
    },
    async appendFile(path, text) {
      await bash.runScript(api, 'umask 077; exec cat >> "$1"', [path], text)
    },
    getFileSize: async (path) => (await addErrorCode(api.fs.stat(path))).size,
    renameFile: (oldPath, newPath) => addErrorCode(api.fs.rename(oldPath, newPath)),
    removeFile: (path) => addErrorCode(api.fs.remove(path)),
    listDirectory: async (path) => (await addErrorCode(api.fs.list(path))).map(({ name }) => name),
    async createDirectory(path) {
      await bash.runScript(api, 'mkdir -p "$1" && chmod 700 "$1"', [path])
    },
  }
}
