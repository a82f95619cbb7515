// `FileSystem` on node:fs. The calls are synchronous: the files are small, and a round trip through
// the thread pool would cost a hand-off more than the write does.
import * as fs from 'node:fs'
import type { FileSystem } from '../../store/file-system'

const OWNER_ONLY_MODE = 0o600

export const nodeFileSystem: FileSystem = {
  readFile: async (path) => fs.readFileSync(path),
  async readRegularFile(path, maxBytes) {
    if (!fs.lstatSync(path).isFile()) return 'not-a-file'
    // The flags and the second check cover a file that is replaced after `lstatSync`.
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants
    const descriptor = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK)
    try {
      const stats = fs.fstatSync(descriptor)
      if (!stats.isFile()) return 'not-a-file'
      if (stats.size > maxBytes) return 'too-large'
      const bytes = new Uint8Array(stats.size)
      return bytes.subarray(0, fs.readSync(descriptor, bytes))
    } finally {
      fs.closeSync(descriptor)
    }
  },
  async writeFile(path, text, options) {
    // Atomic-write libraries ignore a short write count, which a nearly full disk returns.
    const temporaryPath = `${path}.${process.pid}.tmp`
    try {
      fs.writeFileSync(temporaryPath, text, { mode: OWNER_ONLY_MODE, ...options })
      fs.renameSync(temporaryPath, path)
    } catch (error) {
      fs.rmSync(temporaryPath, { force: true })
      throw error
    }
  },
  appendFile: async (path, text) => fs.appendFileSync(path, text, { mode: OWNER_ONLY_MODE }),
  getFileSize: async (path) => fs.statSync(path).size,
  renameFile: async (oldPath, newPath) => fs.renameSync(oldPath, newPath),
  removeFile: async (path) => fs.unlinkSync(path),
  listDirectory: async (path) => fs.readdirSync(path),
  createDirectory: async (path) => void fs.mkdirSync(path, { recursive: true }),
}
