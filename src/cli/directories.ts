// Replaces or removes a directory by renames, so that the host never reads a partial copy.
import {
  accessSync,
  constants,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs'
import { dirname, join } from 'node:path'

/** Localix ignores a directory whose name starts with a dot. */
const STAGING_PREFIX = '.chain-'
const STAGING_NAME = /^\.chain-[a-z\d]{6}$/i

function runsWithoutError(operation: () => unknown): boolean {
  try {
    operation()
    return true
  } catch {
    return false
  }
}

export const isDirectory = (path: string): boolean =>
  existsSync(path) && statSync(path).isDirectory()

export const isSameDirectory = (first: string, second: string): boolean =>
  isDirectory(first) && isDirectory(second) && realpathSync(first) === realpathSync(second)

/** Returns `path` or its nearest ancestor for which `lstat` succeeds. */
const findExistingAncestor = (path: string): string =>
  runsWithoutError(() => lstatSync(path)) ? path : findExistingAncestor(dirname(path))

function describeUnwritablePath(path: string): string | undefined {
  if (!existsSync(path))
    return `${path} is a link to ${readlinkSync(path)}, which does not exist. Repair or remove the link`
  if (!isDirectory(path)) return `${path} is a file, but must be a directory. Move it`
  if (runsWithoutError(() => accessSync(path, constants.W_OK | constants.X_OK))) return undefined
  return `${path} is read-only. Make it writable`
}

/** Lists `root` and its subdirectories recursively, without following symbolic links. */
function listDirectories(root: string): string[] {
  if (!lstatSync(root, { throwIfNoEntry: false })?.isDirectory()) return []
  return [root, ...readdirSync(root).flatMap((name) => listDirectories(join(root, name)))]
}

/** Returns why `target` cannot be replaced or deleted, with the fix, or undefined if it can. */
export const findWriteProblem = (target: string): string | undefined =>
  describeUnwritablePath(findExistingAncestor(dirname(target))) ??
  describeUnwritablePath(findExistingAncestor(target)) ??
  listDirectories(target).map(describeUnwritablePath).find(Boolean)

/** Also removes the staging directories of earlier processes that were killed. */
function removeStagingDirectories(parent: string): void {
  const paths = readdirSync(parent)
    .filter((name) => STAGING_NAME.test(name))
    .map((name) => join(parent, name))
  for (const path of paths.filter(isDirectory))
    if (readdirSync(path).every((name) => name === 'new' || name === 'old'))
      rmSync(path, { recursive: true, force: true })
}

/**
 * Replaces `target` with a copy of `source`, or removes it if `source` is undefined.
 * Synchronous, so that no signal handler runs between the two renames.
 */
export function replaceDirectory(target: string, source: string | undefined): void {
  const parent = dirname(target)
  mkdirSync(parent, { recursive: true })
  const staging = mkdtempSync(join(parent, STAGING_PREFIX))
  const [replacement, backup] = [join(staging, 'new'), join(staging, 'old')]
  try {
    if (source) cpSync(source, replacement, { recursive: true })
    if (existsSync(target)) renameSync(target, backup)
    if (source) renameSync(replacement, target)
  } catch (error) {
    if (existsSync(backup)) renameSync(backup, target)
    throw error
  } finally {
    removeStagingDirectories(parent)
  }
}

export const removeDirectory = (target: string): void => replaceDirectory(target, undefined)
