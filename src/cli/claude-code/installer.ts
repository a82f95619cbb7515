// Installs and removes Chain's plugin through Claude Code's own commands, from a local marketplace.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { version } from '../../../mini-app.json'
import { isSameDirectory, removeDirectory, replaceDirectory } from '../directories'
import {
  type CommandOptions,
  createPreconditionError,
  formatCommands,
  type HostInstaller,
} from '../host'
import { assertReplaceable, PLUGIN_MANIFEST } from '../install-paths'
import { acquireLock } from '../lock'
import {
  buildMarketplaceManifest,
  DEFAULT_OWNER,
  MARKETPLACE_MANIFEST,
  MARKETPLACE_NAME,
  PLUGIN_NAME,
} from '../marketplace'
import { runDiagnostics, runDoctor } from './doctor'
import {
  detectClaudeCode,
  type InstallTarget,
  isTargetInstall,
  listChainInstalls,
  PLUGIN_ID,
  resolveTarget,
} from './installation'
import { listMarketplaces, runClaude } from './program'

/** Read-only, needs no model, and works in any directory. */
const EXAMPLE_CHAIN = '/chain /sh pwd && /sh date'

/** `foreign` is a marketplace of Chain's name that this program did not add, such as a published one. */
type MarketplaceState = 'absent' | 'local' | 'foreign'

async function getMarketplaceState(target: InstallTarget): Promise<MarketplaceState> {
  const found = (await listMarketplaces(target.cwd)).find(({ name }) => name === MARKETPLACE_NAME)
  if (!found) return 'absent'
  const { path = '' } = found
  // The first comparison covers a directory that the user deleted.
  return path === target.marketplaceDirectory || isSameDirectory(path, target.marketplaceDirectory)
    ? 'local'
    : 'foreign'
}

function writeMarketplace({ marketplaceDirectory }: InstallTarget, builtPlugin: string): void {
  replaceDirectory(join(marketplaceDirectory, PLUGIN_NAME), builtPlugin)
  const manifestPath = join(marketplaceDirectory, MARKETPLACE_MANIFEST)
  mkdirSync(dirname(manifestPath), { recursive: true })
  writeFileSync(manifestPath, JSON.stringify(buildMarketplaceManifest(DEFAULT_OWNER), null, 2))
}

function prepareWrite({ marketplaceDirectory }: InstallTarget): void {
  assertReplaceable(join(marketplaceDirectory, PLUGIN_NAME), PLUGIN_MANIFEST)
  acquireLock(dirname(marketplaceDirectory))
}

async function install(options: CommandOptions): Promise<boolean> {
  const { distDirectory, projectDirectory, print } = options
  const target = resolveTarget(projectDirectory)
  const { scope, cwd, marketplaceDirectory } = target
  const detection = await detectClaudeCode()
  if (detection.status !== 'present') throw new Error(`${detection.reason} Nothing was changed.`)
  prepareWrite(target)
  const marketplaceState = await getMarketplaceState(target)
  if (marketplaceState === 'foreign')
    throw createPreconditionError(
      `Claude Code has another marketplace named ${MARKETPLACE_NAME}. Update Chain from it with claude plugin update ${PLUGIN_ID}, or run claude plugin marketplace remove ${MARKETPLACE_NAME}`,
    )
  writeMarketplace(target, join(distDirectory, 'claude-code'))
  if (marketplaceState === 'absent')
    await runClaude(['plugin', 'marketplace', 'add', marketplaceDirectory], cwd)
  const previous = (await listChainInstalls(target)).find((plugin) =>
    isTargetInstall(plugin, target),
  )
  await runClaude(['plugin', previous ? 'update' : 'install', PLUGIN_ID, '--scope', scope], cwd)
  if (previous && !previous.enabled)
    await runClaude(['plugin', 'enable', PLUGIN_ID, '--scope', scope], cwd)
  print(`Installed Chain ${version} in ${marketplaceDirectory}\n`)
  if (!(await runDiagnostics(target, print))) return false
  print(`\nChain is enabled. Try this in a new session:${formatCommands(EXAMPLE_CHAIN)}`)
  return true
}

async function uninstall({ projectDirectory, print }: CommandOptions): Promise<true> {
  const target = resolveTarget(projectDirectory)
  const { scope, cwd, marketplaceDirectory } = target
  const detection = await detectClaudeCode()
  if (detection.status === 'absent') throw new Error(`${detection.reason} Nothing was changed.`)
  prepareWrite(target)
  const installs = await listChainInstalls(target)
  const otherInstall = installs.find((plugin) => !isTargetInstall(plugin, target))
  if (installs.some((plugin) => isTargetInstall(plugin, target))) {
    await runClaude(['plugin', 'uninstall', PLUGIN_ID, '--scope', scope, '--keep-data'], cwd)
    print('Removed the plugin from Claude Code. Saved chains are kept.')
  } else print("Chain is not installed in Claude Code. For a project's copy, pass --project.")
  if (otherInstall) {
    print(`The files are kept for the copy in ${otherInstall.projectPath ?? 'your user settings'}`)
    return true
  }
  if ((await getMarketplaceState(target)) === 'local')
    await runClaude(['plugin', 'marketplace', 'remove', MARKETPLACE_NAME], cwd)
  if (existsSync(marketplaceDirectory)) {
    removeDirectory(marketplaceDirectory)
    print(`Removed ${marketplaceDirectory}`)
  }
  return true
}

export const claudeCodeInstaller: HostInstaller = {
  displayName: 'Claude Code',
  detect: detectClaudeCode,
  install,
  uninstall,
  doctor: runDoctor,
}
