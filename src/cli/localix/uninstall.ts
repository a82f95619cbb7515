// Removes the app from Localix, and the plugin unless another copy of the app uses it.
// Data and settings are kept.
import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { getDataDirectory } from '../../hosts/localix/api/data-directory'
import { findLocalix, type LocalixConnection } from '../../hosts/localix/api/discovery'
import { createInstallClient, type InstallClient } from '../../hosts/localix/api/installs'
import { getErrorMessage } from '../../shared/errors'
import { isSameDirectory, removeDirectory } from '../directories'
import { type CommandOptions, formatCommands, type Print } from '../host'
import { acquireLock } from '../lock'
import {
  assertPathsReplaceable,
  getAppDirectory,
  hasChainApp,
  type InstallPaths,
  isChainPlugin,
  resolveInstallPaths,
} from './paths'
import { createScratchChat } from './scratch'

export const REMOVE_PLUGIN_COMMAND = '/plugin remove chain --scope user'

interface RemovalPlan {
  /** The directories to remove. All of them exist. */
  directories: string[]
  /** Another copy of the app, for which the plugin is kept. */
  otherCopy: string | undefined
}

function planRemoval(paths: InstallPaths, projectDirectories: string[]): RemovalPlan {
  const otherCopy = [paths.home, ...projectDirectories]
    .filter((root) => hasChainApp(root) && !isSameDirectory(root, paths.project ?? paths.home))
    .map(getAppDirectory)[0]
  const candidates = [paths.app, paths.legacyPluginSource, !otherCopy && paths.pluginSource]
  const directories = candidates.filter((path) => typeof path === 'string').filter(existsSync)
  return { directories, otherCopy }
}

function printSummary({ directories, otherCopy }: RemovalPlan, print: Print): void {
  for (const directory of directories) print(`Removed ${directory}`)
  if (otherCopy) print(`The plugin is kept for the copy in ${otherCopy}`)
  print(`Saved chains are kept in ${getDataDirectory('data')}`)
}

/** Returns false if there is nothing to remove. */
function uninstallOffline(paths: InstallPaths, reason: string, print: Print): boolean {
  const plan = planRemoval(paths, [])
  if (plan.directories.length === 0) return false
  plan.directories.forEach(removeDirectory)
  printSummary(plan, print)
  print(`\n${reason} If it has Chain loaded, type there:${formatCommands('/mini-app reload')}`)
  if (!plan.otherCopy)
    print(
      `Unless a project has its own copy of Chain, also type:${formatCommands('/plugin remove chain')}`,
    )
  return true
}

/** Returns undefined if Chain's plugin is not installed, or if another copy of the app uses it. */
async function findRemovablePluginSource(
  client: InstallClient,
  plan: RemovalPlan,
  paths: InstallPaths,
): Promise<string | undefined> {
  const plugin = plan.otherCopy ? undefined : await client.findPlugin()
  return plugin && isChainPlugin(plugin.dir) ? (plugin.source ?? paths.pluginSource) : undefined
}

/** Removes the plugin before any directory, as Localix may reject that. Returns as `uninstallOffline`. */
async function uninstallOnline(
  paths: InstallPaths,
  { call }: LocalixConnection,
  print: Print,
): Promise<boolean> {
  const client = createInstallClient(call)
  const projectDirectories = (await client.listProjects()).map(({ workingDir }) => workingDir)
  const plan = planRemoval(paths, projectDirectories)
  const pluginSource = await findRemovablePluginSource(client, plan, paths)
  const removesPlugin = pluginSource !== undefined
  if (plan.directories.length === 0 && !removesPlugin) return false
  await using chat = await createScratchChat(call, print)
  if (removesPlugin) await chat.runCommand(REMOVE_PLUGIN_COMMAND)
  try {
    plan.directories.forEach(removeDirectory)
  } catch (error) {
    // The app is still installed, and does not work without the plugin.
    if (removesPlugin && existsSync(paths.app))
      await chat.runCommand(`/plugin install ${pluginSource}`)
    throw error
  }
  if (removesPlugin) print('Removed the plugin from Localix')
  printSummary(plan, print)
  await chat
    .reloadApps()
    .catch((error: unknown) =>
      print(
        `${getErrorMessage(error)} To unload the app, type:${formatCommands('/mini-app reload')}`,
      ),
    )
  return true
}

export async function uninstall({ projectDirectory, print }: CommandOptions): Promise<true> {
  const paths = resolveInstallPaths(projectDirectory)
  assertPathsReplaceable(paths)
  if (existsSync(dirname(paths.pluginSource))) acquireLock(dirname(paths.pluginSource))
  const discovery = await findLocalix(paths.addressFile)
  const wasInstalled = discovery.localix
    ? await uninstallOnline(paths, discovery.localix, print)
    : uninstallOffline(paths, discovery.reason, print)
  if (!wasInstalled)
    print(`Chain is not installed in ${paths.app}. For a project's copy, pass --project.`)
  return true
}
