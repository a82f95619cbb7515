// The localix-chain command: arguments, signals and exit code. It runs on Node, from dist/.
import { constants } from 'node:os'
import { parseArgs } from 'node:util'
import { version } from '../../mini-app.json'
import { getErrorMessage } from '../shared/errors'
import { checkChainFiles } from './check'
import { COMMAND_NAMES } from './host'
import { runInstallers } from './installers'
import { runChain } from './localix/run'

const HELP = `Usage: localix-chain <command>

  install                     Install or update Chain in Claude Code and Localix Studio, where present
  uninstall                   Remove it. Saved chains and settings are kept
  doctor                      Check the installation and the host APIs that Chain uses
    --project DIR               Apply one of those commands to one project, not to your user
    --host claude-code|localix  Apply it to one host

  run <line>                  Start a chain in a new chat of the running Localix Studio
    --cwd DIR                   The project's directory. Default: the current one
    --chat ID                   Use this chat instead, as a board needs
    --wait                      Print progress until the run ends or pauses. Exits with 0 if it succeeded,
                                1 if it failed or was stopped, and 2 if it was refused or needs you

  check <file>…               Check chain files without a host. Exits with 1 and prints file:line: message

  -h, --help                  Show this help
  -v, --version               Show the version`

const OPTIONS = {
  project: { type: 'string' },
  host: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const

/** Ignores the first signal, as exiting midway would leave the app and plugin at different versions. */
function deferFirstSignal(): void {
  let isInterrupted = false
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => {
      if (isInterrupted) process.exit(128 + constants.signals[signal])
      isInterrupted = true
      console.error('Finishing first. Interrupt again to quit at once.')
    })
  // A write to a closed terminal or pipe must not abort the command either.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})
}

async function runCommand(
  name: string,
  { project, host }: { project?: string; host?: string },
): Promise<void> {
  const command = COMMAND_NAMES.find((candidate) => candidate === name)
  if (!command)
    throw new Error(
      `Expected install, uninstall, doctor, run or check, but got "${name}". See --help.`,
    )
  deferFirstSignal()
  const options = {
    distDirectory: import.meta.dirname,
    projectDirectory: project,
    print: console.log,
  }
  if (!(await runInstallers(command, host, options))) process.exitCode = 1
}

async function runCli(args: string[]): Promise<void> {
  if (args[0] === 'run' && !args.includes('--help'))
    return void (process.exitCode = await runChain(args.slice(1)))
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true })
  if (values.version) console.log(version)
  else if (values.help || positionals.length === 0) console.log(HELP)
  else if (positionals[0] === 'check')
    process.exitCode = await checkChainFiles(positionals.slice(1))
  else await runCommand(positionals.join(' '), values)
}

try {
  await runCli(process.argv.slice(2))
} catch (error) {
  console.error(`localix-chain: ${getErrorMessage(error)}`)
  process.exitCode = 1
}
