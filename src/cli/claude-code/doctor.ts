// Checks Chain's plugin in Claude Code, without a model turn.
import { version } from '../../../mini-app.json'
import { CheckFailure, createCheckReporter, INSTALL_FIX } from '../check-report'
import type { CommandOptions, Print } from '../host'
import {
  detectClaudeCode,
  type InstallTarget,
  isTargetInstall,
  listChainInstalls,
  MINIMUM_VERSION,
  PLUGIN_ID,
  resolveTarget,
} from './installation'
import { listSessionCommands } from './program'

async function checkVersion(): Promise<void> {
  const detection = await detectClaudeCode()
  if (detection.status !== 'present')
    throw new CheckFailure(detection.reason, `Install Claude Code ${MINIMUM_VERSION} or later.`)
}

async function checkPlugin(target: InstallTarget): Promise<string> {
  const installs = await listChainInstalls(target)
  const plugin =
    installs.find((install) => isTargetInstall(install, target)) ??
    installs.find(({ scope }) => scope === 'user')
  if (!plugin)
    throw new CheckFailure(
      'It is not installed.',
      `${INSTALL_FIX} For a project's copy, pass --project to both commands.`,
    )
  const installedVersion = plugin.folderVersion ?? plugin.version
  if (installedVersion !== version)
    throw new CheckFailure(`Expected version ${version}, found ${installedVersion}.`, INSTALL_FIX)
  if (!plugin.enabled)
    throw new CheckFailure('It is disabled.', `Run claude plugin enable ${PLUGIN_ID}`)
  return version
}

async function checkMod({ cwd }: InstallTarget): Promise<void> {
  const commandNames = await listSessionCommands(cwd)
  if (!['chain', 'self-command'].every((name) => commandNames.includes(name)))
    throw new CheckFailure(
      'It did not load: a new session has no /chain or /self-command.',
      'Allow hooks: see disableAllHooks and allowManagedHooksOnly in the settings of Claude Code.',
    )
}

const suggestFix = (): string => 'Run that command to see the cause.'

/** Stops at the first failure, as each check depends on the previous one. */
export async function runDiagnostics(target: InstallTarget, print: Print): Promise<boolean> {
  const reportCheck = createCheckReporter(print, suggestFix)
  return (
    (await reportCheck('The plugin', checkPlugin(target))) === 'ok' &&
    (await reportCheck('The mod', checkMod(target))) === 'ok'
  )
}

export async function runDoctor({ projectDirectory, print }: CommandOptions): Promise<boolean> {
  const target = resolveTarget(projectDirectory)
  const reportCheck = createCheckReporter(print, suggestFix)
  if ((await reportCheck("Claude Code's version", checkVersion())) !== 'ok') return false
  return runDiagnostics(target, print)
}
