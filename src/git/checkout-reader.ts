// Takes snapshots of a checkout and compares them. It never writes to the repository.
import type {
  CheckoutChanges,
  CheckoutHead,
  CheckoutReader,
  CheckoutSnapshot,
  ListExcerpt,
} from '../shared/checkout'
import { truncateMiddle } from '../shared/text'
import { decodeBytes, GitError, type GitPort, splitRecords } from './git-port'
import { digestFiles, digestMetadata, readStatus } from './status'

const MAX_SNAPSHOT_FILES = 2_000
const MAX_LISTED_ENTRIES = 20
const MAX_ENTRY_LENGTH = 200
const FATAL_EXIT_CODE = 128
const NO_CHECKOUT_PATTERN = /not a git repository|must be run in a work tree|cannot change to/

const createExcerpt = (entries: readonly string[], count = entries.length): ListExcerpt => ({
  count,
  first: entries
    .slice(0, MAX_LISTED_ENTRIES)
    .map((entry) => truncateMiddle(decodeBytes(entry), MAX_ENTRY_LENGTH)),
})

/** Throws if git refuses an existing repository, such as one that another user owns. */
async function findRoot(git: GitPort, directory: string): Promise<string | undefined> {
  try {
    const output = await git.runGit(directory, ['rev-parse', '--show-toplevel'])
    return await git.resolveRealPath(decodeBytes(output).slice(0, -1))
  } catch (error) {
    if (!(error instanceof GitError)) throw error
    if (error.code === FATAL_EXIT_CODE && !NO_CHECKOUT_PATTERN.test(error.message)) throw error
    return undefined
  }
}

async function takeSnapshot(
  git: GitPort,
  root: string,
  pathspecs: readonly string[],
): Promise<CheckoutSnapshot> {
  const { head, paths } = await readStatus(git, root, pathspecs)
  const digests = await digestFiles(git, root, paths.slice(0, MAX_SNAPSHOT_FILES))
  const overflowPaths = paths.slice(MAX_SNAPSHOT_FILES)
  return {
    head,
    fileDigests: digests.flatMap((digest, index) => [paths[index], digest]).join('\0'),
    overflowDigest:
      overflowPaths.length > 0 ? await digestMetadata(git, root, overflowPaths) : undefined,
  }
}

async function readCommits(
  git: GitPort,
  root: string,
  { commit: oldCommit }: CheckoutHead,
  { commit: newCommit }: CheckoutHead,
): Promise<ListExcerpt> {
  if (!newCommit || newCommit === oldCommit) return createExcerpt([])
  const range = [oldCommit ? `${oldCommit}..${newCommit}` : newCommit, '--']
  const options = ['-z', '--format=%h %s', '--no-show-signature', '--encoding=UTF-8']
  const [log, count] = await Promise.all([
    git.runGit(root, ['log', ...options, `--max-count=${MAX_LISTED_ENTRIES}`, ...range]),
    git.runGit(root, ['rev-list', '--count', ...range]),
  ])
  return createExcerpt(splitRecords(log), Number(count))
}

async function listCommittedPaths(
  git: GitPort,
  root: string,
  heads: readonly [CheckoutHead, CheckoutHead],
  pathspecs: readonly string[],
): Promise<string[]> {
  if (heads[0].commit === heads[1].commit) return []
  const computeEmptyTree = async (): Promise<string> =>
    (await git.runGit(root, ['hash-object', '-t', 'tree', '/dev/null'])).trim()
  const trees = await Promise.all(heads.map(async ({ commit }) => commit ?? computeEmptyTree()))
  const options = ['-r', '-z', '--name-only', '--no-renames']
  return splitRecords(
    await git.runGit(root, ['diff-tree', ...options, ...trees, '--', ...pathspecs]),
  )
}

function parseFileDigests(fileDigests: string): Map<string, string | undefined> {
  const fields = splitRecords(fileDigests)
  return new Map(fields.flatMap((path, index) => (index % 2 ? [] : [[path, fields[index + 1]]])))
}

async function readChanges(
  git: GitPort,
  root: string,
  baseline: CheckoutSnapshot | undefined,
  pathspecs: readonly string[],
): Promise<CheckoutChanges> {
  const { head: newHead, paths } = await readStatus(git, root, pathspecs)
  const { head: oldHead = newHead, fileDigests = '', overflowDigest } = baseline ?? {}
  const oldDigests = parseFileDigests(fileDigests)
  const oldPaths = [...oldDigests.keys()]
  const newDigests = await digestFiles(git, root, oldPaths)
  const modifiedPaths = new Set(
    oldPaths.filter((path, index) => oldDigests.get(path) !== newDigests[index]),
  )
  const isOverflowPath = (path: string): boolean =>
    overflowDigest !== undefined && path > (oldPaths.at(-1) ?? '')
  const committedPaths = await listCommittedPaths(git, root, [oldHead, newHead], pathspecs)
  return {
    oldHead,
    newHead,
    commits: await readCommits(git, root, oldHead, newHead),
    committedFiles: createExcerpt(committedPaths),
    uncommittedFiles: createExcerpt(
      paths.filter(
        (path) => modifiedPaths.has(path) || !(oldDigests.has(path) || isOverflowPath(path)),
      ),
    ),
    revertedFiles: createExcerpt([
      ...modifiedPaths.difference(new Set([...paths, ...committedPaths])),
    ]),
    hasUnlistedChanges:
      overflowDigest !== undefined &&
      overflowDigest !== (await digestMetadata(git, root, paths.filter(isOverflowPath))),
  }
}

/** Files under one of `excludedDirectories`, at any depth, never count as changed. */
export function createCheckoutReader(
  git: GitPort,
  excludedDirectories: readonly string[],
): CheckoutReader {
  const pathspecs = excludedDirectories.map((directory) => `:(exclude,glob)**/${directory}/**`)
  return {
    findRoot: (directory) => findRoot(git, directory),
    takeSnapshot: (root) => takeSnapshot(git, root, pathspecs),
    readChanges: (root, baseline) => readChanges(git, root, baseline, pathspecs),
  }
}
