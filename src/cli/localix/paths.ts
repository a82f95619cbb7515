// The install paths of the app and the plugin in Localix, and the checks that precede a write to them.
import { join } from 'node:path'
import * as z from 'zod/mini'
import { getAddressPath } from '../../hosts/localix/api/address-file'
import { getDataDirectory } from '../../hosts/localix/api/data-directory'
import type { InstallClient } from '../../hosts/localix/api/installs'
import { isSameDirectory } from '../directories'
import {
  assertReplaceable,
  getHomeDirectory,
  isChainManifest,
  PLUGIN_MANIFEST,
  readJsonFile,
  resolveProjectDirectory,
} from '../install-paths'

const APP_MANIFEST = '.localix-mini-app/mini-app.json'
/** Localix writes this file into an app directory that it installed. */
const INSTALL_RECORD = '.localix-install.json'

/** Only the install record of a Store download has a hash. */
const storeRecordSchema = z.object({ sha256: z.string() })

export interface InstallPaths {
  home: string
  /** The project's directory, or undefined for a user-level install. */
  project: string | undefined
  app: string
  /** The directory that Localix copies the plugin from. Outside node_modules, which npm replaces. */
  pluginSource: string
  /** Where the app records Localix's address. */
  addressFile: string
  /** The plugin source that 0.1.0 wrote into the project, if it exists. */
  legacyPluginSource: string | undefined
}

export const getAppDirectory = (root: string): string =>
  join(root, '.localix', 'mini-apps', 'chain')

const getPluginSource = (root: string): string => join(root, '.localix', 'chain-commands')

export const hasChainApp = (root: string): boolean =>
  isChainManifest(join(getAppDirectory(root), APP_MANIFEST))

export const isChainPlugin = (directory: string): boolean =>
  isChainManifest(join(directory, PLUGIN_MANIFEST))

export const isStoreInstall = (appDirectory: string): boolean =>
  readJsonFile(join(appDirectory, INSTALL_RECORD), storeRecordSchema) !== undefined

export function resolveInstallPaths(projectDirectory: string | undefined): InstallPaths {
  const home = getHomeDirectory()
  const project = resolveProjectDirectory(projectDirectory)
  const legacySource = project && getPluginSource(project)
  return {
    home,
    project,
    app: getAppDirectory(project ?? home),
    pluginSource: getPluginSource(home),
    addressFile: getAddressPath(getDataDirectory('state')),
    legacyPluginSource: legacySource && isChainPlugin(legacySource) ? legacySource : undefined,
  }
}

/** Throws unless each install directory is writable, and is either absent or a copy of Chain. */
export function assertPathsReplaceable(paths: InstallPaths): void {
  assertReplaceable(paths.app, APP_MANIFEST)
  assertReplaceable(paths.pluginSource, PLUGIN_MANIFEST)
  if (paths.legacyPluginSource) assertReplaceable(paths.legacyPluginSource, PLUGIN_MANIFEST)
}

/** Returns undefined for a user-level install, and for a directory that Localix has not opened. */
export async function findProjectId(
  client: InstallClient,
  { project }: InstallPaths,
): Promise<string | undefined> {
  if (!project) return undefined
  const projects = await client.listProjects()
  return projects.find(({ workingDir }) => isSameDirectory(workingDir, project))?.id
}
