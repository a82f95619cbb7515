// Where Chain is installed in Claude Code, and whether that Claude Code is supported.
import { realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { isSameDirectory } from '../directories'
import type { HostDetection } from '../host'
import { getHomeDirectory, resolveProjectDirectory } from '../install-paths'
import { MARKETPLACE_NAME, PLUGIN_NAME } from '../marketplace'
import { findClaudeVersion, getExecutable, type InstalledPlugin, listPlugins } from './program'

export const MINIMUM_VERSION = '2.1.361'
export const PLUGIN_ID = `${PLUGIN_NAME}@${MARKETPLACE_NAME}`

export interface InstallTarget {
  /** `local` is the user's own, uncommitted settings of one project. */
  scope: 'user' | 'local'
  /** The working directory of `claude`, which selects the project. */
  cwd: string
  /** Claude Code loads the plugin from here. Outside node_modules, which npm replaces. */
  marketplaceDirectory: string
}

export function resolveTarget(projectDirectory: string | undefined): InstallTarget {
  const home = getHomeDirectory()
  const project = resolveProjectDirectory(projectDirectory)
  const configDirectory = resolve(process.env.CLAUDE_CONFIG_DIR || join(home, '.claude'))
  return {
    scope: project ? 'local' : 'user',
    cwd: realpathSync(project ?? home),
    marketplaceDirectory: join(configDirectory, 'chain-marketplace'),
  }
}

export const isTargetInstall = (plugin: InstalledPlugin, { scope, cwd }: InstallTarget): boolean =>
  plugin.scope === scope && (scope === 'user' || isSameDirectory(plugin.projectPath ?? '', cwd))

/** Lists Chain's installs in all scopes and projects. */
export const listChainInstalls = async ({ cwd }: InstallTarget): Promise<InstalledPlugin[]> =>
  (await listPlugins(cwd)).filter(({ id }) => id === PLUGIN_ID)

export async function detectClaudeCode(): Promise<HostDetection> {
  const version = await findClaudeVersion(getHomeDirectory())
  if (version === undefined)
    return {
      status: 'absent',
      reason: `The program ${getExecutable()} was not found. If Claude Code is not on PATH, set CLAUDE_CODE_EXECUTABLE to its path.`,
    }
  if (version.localeCompare(MINIMUM_VERSION, 'en', { numeric: true }) >= 0)
    return { status: 'present' }
  return {
    status: 'unsupported',
    reason: `Claude Code ${version} is too old: Chain needs ${MINIMUM_VERSION} or later. Run claude update.`,
  }
}
