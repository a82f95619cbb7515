// Installs or updates the app and the plugin in Localix. If it is running, also enables and checks them.
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { version } from '../../../mini-app.json'
import {
  findLocalix,
  type LocalixConnection,
  SUPPORTED_VERSION,
} from '../../hosts/localix/api/discovery'
import { createInstallClient, type InstalledPlugin } from '../../hosts/localix/api/installs'
import { removeDirectory, replaceDirectory } from '../directories'
import { runDiagnostics } from './doctor'
import { type CommandOptions, createPreconditionError, formatCommands, type Print } from '../host'
import { acquireLock } from '../lock'
import {
  assertPathsReplaceable,
  findProjectId,
  getAppDirectory,
  type InstallPaths,
  isChainPlugin,
  isStoreInstall,
  resolveInstallPaths,
} from './paths'
import { createScratchChat, type ScratchChat } from './scratch'
import { REMOVE_PLUGIN_COMMAND } from './uninstall'

/** Localix loads an app and a mod asynchronously, after it has responded. */
const LOAD_TIMEOUT_MS = 10_000
/** Read-only, needs no model, and works in any directory. */
const EXAMPLE_CHAIN = '/chain usage && /status'

interface InstallContext {
  builtApp: string
  builtPlugin: string
  paths: InstallPaths
  print: Print
}

function printInstallLocation({ paths: { home, project, app }, print }: InstallContext): void {
  print(`Installed Chain ${version} in ${app}`)
  if (project && existsSync(getAppDirectory(home)))
    print(`Localix prefers the copy in ${getAppDirectory(home)}. Uninstall it to use this one.`)
}

function copyPluginSource({ builtPlugin, paths }: InstallContext): void {
  replaceDirectory(paths.pluginSource, builtPlugin)
  if (paths.legacyPluginSource) removeDirectory(paths.legacyPluginSource)
}

/** Copies the files and prints the remaining commands. `prerequisite` is what the user must do first. */
function installManually(context: InstallContext, prerequisite: string): true {
  const { builtApp, paths, print } = context
  const isUpdate = existsSync(paths.pluginSource) || existsSync(paths.app)
  copyPluginSource(context)
  replaceDirectory(paths.app, builtApp)
  printInstallLocation(context)
  const chat = paths.project ? 'a chat of that project' : 'a chat'
  const commands = formatCommands(
    '/mini-app reload',
    '/mini-app enable chain',
    // `/plugin update` would read the previous source directory, which may be another one.
    ...(isUpdate ? ['/plugin remove chain'] : []),
    `/plugin install ${paths.pluginSource}`,
  )
  print(`\n${prerequisite}, then run this command again or type in ${chat}:${commands}`)
  print(`\nThen try:${formatCommands(EXAMPLE_CHAIN)}`)
  return true
}

async function installPlugin(
  chat: ScratchChat,
  previous: InstalledPlugin | undefined,
  source: string,
): Promise<void> {
  // An update keeps the plugin's source directory and its enabled state.
  if (previous?.enabled && previous.source === source) {
    await chat.runCommand('/plugin update chain --scope user')
    return
  }
  if (previous) await chat.runCommand(REMOVE_PLUGIN_COMMAND)
  await chat.runCommand(`/plugin install ${source}`)
}

async function installOnline(
  context: InstallContext,
  localix: LocalixConnection,
): Promise<boolean> {
  const { builtApp, paths, print } = context
  const client = createInstallClient(localix.call)
  const [plugin, projectId] = [await client.findPlugin(), await findProjectId(client, paths)]
  if (plugin && !isChainPlugin(plugin.dir))
    throw createPreconditionError(
      `Localix has another plugin named chain, in ${plugin.dir}. Type /plugin remove chain in Localix`,
    )
  if (paths.project && !projectId)
    return installManually(context, `${paths.project} is not a Localix project yet. Open it there`)
  {
    await using chat = await createScratchChat(localix.call, print)
    copyPluginSource(context)
    // The plugin is replaced first: on load, the app prints each run's pause through the plugin's
    // mod, and `/chain` is an unknown command while that mod reloads.
    await installPlugin(chat, plugin, paths.pluginSource)
    if (paths.project || !(await client.installApp(builtApp))) {
      // `/mini-app remove` would also delete the app's settings, so the directory is replaced here.
      replaceDirectory(paths.app, builtApp)
      await chat.reloadApps()
      await client.enableApp(projectId)
    }
  }
  printInstallLocation(context)
  print('')
  const { isHealthy, isModRunning } = await runDiagnostics(
    localix,
    { projectId, loadTimeoutMs: LOAD_TIMEOUT_MS },
    print,
  )
  if (isHealthy && isModRunning)
    print(`\nChain is enabled. Try this in Localix:${formatCommands(EXAMPLE_CHAIN)}`)
  return isHealthy
}

export async function install(options: CommandOptions): Promise<boolean> {
  const { distDirectory, projectDirectory, print } = options
  const paths = resolveInstallPaths(projectDirectory)
  const discovery = await findLocalix(paths.addressFile)
  if (discovery.status === 'unsupported')
    throw createPreconditionError(`${discovery.reason} ${discovery.fix} and start it`)
  assertPathsReplaceable(paths)
  if (isStoreInstall(paths.app))
    throw createPreconditionError(
      `${paths.app} was installed by Localix's Store, which updates it. To use this copy instead, type /mini-app remove chain in Localix`,
    )
  acquireLock(dirname(paths.pluginSource))
  const builtApp = join(distDirectory, 'chain')
  const context = { builtApp, builtPlugin: join(distDirectory, 'chain-commands'), paths, print }
  if (discovery.localix) return installOnline(context, discovery.localix)
  return installManually(context, `${discovery.reason} Start Localix Studio ${SUPPORTED_VERSION}`)
}
