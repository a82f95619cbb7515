// Reads a checkout's HEAD and uncommitted files. Paths are byte strings, relative to the root.
import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import type { CheckoutHead } from '../shared/checkout'
import { decodeBytes, type GitPort, splitRecords } from './git-port'

const DIGEST_LENGTH = 16
/** A larger file is compared by its size and modification time. */
const MAX_HASHED_BYTES = 1_000_000
const CONCURRENT_READ_COUNT = 16
/** The number of fields before the path, by record type of `--porcelain=v2`. */
const FIELD_COUNTS: Record<string, number> = { '1': 8, u: 10, '?': 1 }

export interface CheckoutStatus {
  head: CheckoutHead
  /** Sorted. */
  paths: string[]
}

export async function readStatus(
  git: GitPort,
  root: string,
  pathspecs: readonly string[],
): Promise<CheckoutStatus> {
  const options = ['--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames', '-uall']
  const records = splitRecords(await git.runGit(root, ['status', ...options, '--', ...pathspecs]))
  const readHeader = (name: string, absentValue: string): string | undefined => {
    const prefix = `# branch.${name} `
    const value = records.find((record) => record.startsWith(prefix))?.slice(prefix.length)
    return value === undefined || value === absentValue ? undefined : decodeBytes(value)
  }
  const paths = records.flatMap((record) => {
    const fieldCount = FIELD_COUNTS[record.charAt(0)]
    return fieldCount ? record.split(' ').slice(fieldCount).join(' ') : []
  })
  return {
    head: { branch: readHeader('head', '(detached)'), commit: readHeader('oid', '(initial)') },
    paths: [...new Set(paths)].toSorted(),
  }
}

const computeDigest = (text: string): string =>
  bytesToHex(sha256(utf8ToBytes(text))).slice(0, DIGEST_LENGTH)

/** Git lists a submodule or a nested repository as one path, so its own status describes it. */
async function describePath(
  git: GitPort,
  root: string,
  path: string,
  maxHashedBytes: number,
): Promise<string> {
  const description = await git.describeFile(root, path, maxHashedBytes)
  if (description !== undefined) return description
  const directory = `${root}/${decodeBytes(path)}`
  const { head, paths } = await readStatus(git, directory, [])
  return `${head.commit} ${await digestMetadata(git, directory, paths)}`
}

/** Returns one digest per path. All files that are deleted or inaccessible have the same one. */
export async function digestFiles(
  git: GitPort,
  root: string,
  paths: readonly string[],
  maxHashedBytes = MAX_HASHED_BYTES,
): Promise<string[]> {
  const digests: string[] = []
  for (let index = 0; index < paths.length; index += CONCURRENT_READ_COUNT) {
    const descriptions = await Promise.all(
      paths
        .slice(index, index + CONCURRENT_READ_COUNT)
        .map((path) => describePath(git, root, path, maxHashedBytes).catch(() => '')),
    )
    digests.push(...descriptions.map(computeDigest))
  }
  return digests
}

/** Returns one digest of the names, sizes and modification times of all `paths`. */
export const digestMetadata = async (
  git: GitPort,
  root: string,
  paths: readonly string[],
): Promise<string> =>
  computeDigest([...paths, ...(await digestFiles(git, root, paths, -1))].join('\0'))
