// The directories that every installer starts from, and the check that precedes a write.
import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, join, resolve } from 'node:path'
import * as z from 'zod/mini'
import { findWriteProblem, isDirectory, isSameDirectory } from './directories'
import { createPreconditionError } from './host'

export const PLUGIN_MANIFEST = '.claude-plugin/plugin.json'
/** Distinguishes Chain's manifests from those of other packages named chain. */
const MANIFEST_KEYWORD = 'localix-chain'

const manifestSchema = z.object({ keywords: z.array(z.string()) })

/** Returns undefined if the file is missing or does not match `schema`. */
export function readJsonFile<T>(path: string, schema: z.ZodMiniType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))))
  } catch {
    return undefined
  }
}

export const isChainManifest = (path: string): boolean =>
  readJsonFile(path, manifestSchema)?.keywords.includes(MANIFEST_KEYWORD) ?? false

export function getHomeDirectory(): string {
  const home = homedir()
  if (!isAbsolute(home) || !isDirectory(home))
    throw new Error(
      `HOME is ${home ? `"${home}", which is not the absolute path of a directory` : 'empty'}. Set it to the home directory of the user that runs Localix or Claude Code.`,
    )
  return home
}

/** Returns the absolute path for `--project`, or undefined for a user-level install. */
export function resolveProjectDirectory(projectDirectory: string | undefined): string | undefined {
  if (projectDirectory === undefined) return undefined
  if (!isDirectory(projectDirectory))
    throw new Error(`--project expects an existing directory, but got "${projectDirectory}".`)
  return isSameDirectory(projectDirectory, getHomeDirectory())
    ? undefined
    : resolve(projectDirectory)
}

/** Throws unless `directory` is writable, and is either absent or a copy of Chain. */
export function assertReplaceable(directory: string, manifest: string): void {
  const problem = findWriteProblem(directory)
  if (problem) throw createPreconditionError(problem)
  if (existsSync(directory) && !isChainManifest(join(directory, manifest)))
    throw createPreconditionError(
      `${directory} contains another app, or a damaged copy of Chain. Move it`,
    )
}
