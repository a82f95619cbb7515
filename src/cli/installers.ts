// Runs install, uninstall or doctor for each host that is present.
import { getErrorMessage } from '../shared/errors'
import { claudeCodeInstaller } from './claude-code/installer'
import type { CommandName, CommandOptions, HostInstaller } from './host'
import { localixInstaller } from './localix/installer'

const INSTALLERS = new Map([
  ['localix', localixInstaller],
  ['claude-code', claudeCodeInstaller],
])

function getInstaller(hostName: string): HostInstaller {
  const installer = INSTALLERS.get(hostName.toLowerCase())
  if (installer) return installer
  throw new Error(`--host expects ${[...INSTALLERS.keys()].join(' or ')}, but got "${hostName}".`)
}

/** Prints why each other host is skipped. */
async function selectInstallers(
  command: CommandName,
  options: CommandOptions,
): Promise<HostInstaller[]> {
  const hosts = await Promise.all(
    INSTALLERS.values().map(async (installer) => ({
      installer,
      ...(await installer.detect(options)),
    })),
  )
  const filterByStatus = (...statuses: string[]): HostInstaller[] =>
    hosts.filter(({ status }) => statuses.includes(status)).map(({ installer }) => installer)
  // An unsupported host can still hold a copy to remove. If no host is usable, the command itself
  // reports the cause, and Localix gets files that it loads when it first starts.
  const selected = [
    command === 'uninstall' ? [] : filterByStatus('present'),
    filterByStatus('present', 'unsupported'),
  ].find(({ length }) => length > 0) ?? [localixInstaller]
  for (const host of hosts)
    if (host.status !== 'present' && !selected.includes(host.installer))
      options.print(`Skipped ${host.installer.displayName}. ${host.reason}`)
  return selected
}

/** Returns whether the command succeeded for every host. A failure for one does not skip the next. */
export async function runInstallers(
  command: CommandName,
  hostName: string | undefined,
  options: CommandOptions,
): Promise<boolean> {
  const installers =
    hostName === undefined ? await selectInstallers(command, options) : [getInstaller(hostName)]
  let hasSucceeded = true
  for (const installer of installers) {
    options.print(`\n== ${installer.displayName}`)
    try {
      if (!(await installer[command](options))) hasSucceeded = false
    } catch (error) {
      console.error(`localix-chain: ${getErrorMessage(error)}`)
      hasSucceeded = false
    }
  }
  return hasSucceeded
}
