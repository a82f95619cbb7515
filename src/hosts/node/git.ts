// The GitPort of Node and Bun.
import { execFile } from 'node:child_process'
import { hash } from 'node:crypto'
import { lstat, readFile, readlink, realpath } from 'node:fs/promises'
import { promisify } from 'node:util'
import { decodeBytes, GitError, type GitPort } from '../../git/git-port'

const TIMEOUT_MS = 120_000
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024

/** `--no-optional-locks` keeps `git status` from writing the index while the user runs git. */
async function runGit(directory: string, args: readonly string[]): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)(
      'git',
      ['--no-optional-locks', '-C', directory, ...args],
      {
        encoding: 'latin1',
        env: { ...process.env, LC_ALL: 'C' },
        maxBuffer: MAX_OUTPUT_BYTES,
        timeout: TIMEOUT_MS,
      },
    )
    return stdout
  } catch (error) {
    const { code, stderr, message } = error as Error & { code?: number | string; stderr?: string }
    throw new GitError(decodeBytes(stderr ?? '').trim() || message, code)
  }
}

async function describeFile(
  root: string,
  path: string,
  maxHashedBytes: number,
): Promise<string | undefined> {
  const absolutePath = Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')])
  const stats = await lstat(absolutePath)
  if (stats.isSymbolicLink()) return readlink(absolutePath, 'latin1')
  if (stats.isDirectory())
    return lstat(`${absolutePath.toString()}/.git`).then(
      () => undefined,
      () => 'directory',
    )
  const metadata = `${stats.size} ${stats.mtimeMs}`
  const content =
    stats.isFile() && stats.size <= maxHashedBytes
      ? await readFile(absolutePath).then(
          (bytes) => hash('sha256', bytes),
          () => metadata,
        )
      : metadata
  return `${stats.mode} ${content}`
}

export const nodeGit: GitPort = { runGit, resolveRealPath: (path) => realpath(path), describeFile }
