// Detects Localix Studio, and groups its commands.
import { existsSync } from 'node:fs'
import { findLocalix, getDatabasePath } from '../../hosts/localix/api/discovery'
import type { CommandOptions, HostDetection, HostInstaller } from '../host'
import { runDoctor } from './doctor'
import { install } from './install'
import { resolveInstallPaths } from './paths'
import { uninstall } from './uninstall'

/** A Localix that is not running counts as present if it left a database or holds a copy of Chain. */
async function detectLocalix({ projectDirectory }: CommandOptions): Promise<HostDetection> {
  const { addressFile, app, pluginSource } = resolveInstallPaths(projectDirectory)
  const discovery = await findLocalix(addressFile)
  if (discovery.status === 'unsupported') return { status: 'unsupported', reason: discovery.reason }
  const isPresent =
    discovery.status === 'connected' ||
    Boolean(process.env.LOCALIX_API_URL) ||
    [getDatabasePath(), app, pluginSource].some(existsSync)
  return isPresent ? { status: 'present' } : { status: 'absent', reason: 'It was not found.' }
}

export const localixInstaller: HostInstaller = {
  displayName: 'Localix Studio',
  detect: detectLocalix,
  install,
  uninstall,
  doctor: runDoctor,
}
