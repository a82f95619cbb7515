// Builds the bash command line for a job.
import type { ShellJob } from '../shared/shell'
import { tolerateSigpipe } from './sigpipe'

/**
 * Prepended to the text on the same line, so that bash's line numbers stay correct.
 * - A missing command ends the job. Otherwise `! lint` would pass and `lint || repair` would
 *   repair. It is reported on a copy of stderr, which the text's redirections do not affect.
 * - With a trap set, bash does not exec the last command, so a crash of that command yields an
 *   exit code instead of a killed shell.
 * - The options are set after BASH_ENV runs, which could unset them.
 */
const buildPreamble = (notFoundTag: string): string =>
  'exec 217>&2; command_not_found_handle() { ' +
  `printf '%sbash: %s: command not found\\n' ${notFoundTag} "$1" >&217; kill -- -$$ $$ || :; return 127; ` +
  '}; trap : ERR; set -e -o pipefail; '

/** The script prints `notFoundTag` on stderr before the name of a missing command. */
export function buildBashArgv(
  bash: string,
  { text, env }: ShellJob,
  notFoundTag: string,
): string[] {
  // The process port cannot remove a variable.
  const unsetCommands = Object.keys(env)
    .filter((name) => env[name] === undefined)
    .map((name) => `unset -v '${name.replaceAll("'", `'\\''`)}'; `)
  const script = unsetCommands.join('') + buildPreamble(notFoundTag) + tolerateSigpipe(text)
  return [bash, '--norc', '-c', script, 'bash']
}

/** The relays ignore SIGTERM and exit at end of file, so a killed job loses no output. */
const RELAY_SCRIPT = `exec "$@" > >(trap '' TERM; exec cat 2>&-) 2> >(trap '' TERM; exec cat >&2)`

/**
 * For a host that can only give a child sockets. Linux cannot open a socket by path, so
 * `echo > /dev/stderr` would fail. `-p` keeps the outer bash from reading BASH_ENV.
 */
export const relayThroughPipes = (bash: string, argv: string[]): string[] => [
  bash,
  '--norc',
  '-p',
  '-c',
  RELAY_SCRIPT,
  'bash',
  ...argv,
]
