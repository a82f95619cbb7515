// Runs the text of a `/sh` step in bash, through a host's process port.
import { customAlphabet } from 'nanoid'
import { getErrorCode, getErrorMessage } from '../shared/errors'
import { buildGitEnvironment } from '../shared/git-environment'
import {
  collectOutput,
  type Environment,
  type ProcessExit,
  type ProcessPort,
} from '../shared/process'
import type { Shell, ShellHandle, ShellJob, ShellOutput, ShellResult } from '../shared/shell'
import { cleanTerminalText } from '../shared/terminal-text'
import { takeTail, truncateMiddle } from '../shared/text'
import { OutputCollector } from './output-collector'
import { type LogFileSystem, OutputLog } from './output-log'
import { buildBashArgv } from './script'
import { findSecrets, restoreSecrets, SecretMasker } from './secrets'

const generateNotFoundTag = customAlphabet('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ', 24)

/** The handler misses paths, nested shells and bash 3. Exit code 127 must then match this. */
const NOT_FOUND = /(?:not found|: No such file or directory)$/m
const NOT_FOUND_SEARCH_LENGTH = 2000
const MAX_SYNTAX_ERROR_LENGTH = 8000
const ABSOLUTE_PATH = /^(?:[A-Za-z]:)?[/\\]/

function classifyExit(exit: ProcessExit, output: ShellOutput): ShellResult {
  const { code } = exit
  if (code === null) return { kind: 'killed', signal: `${exit.signal ?? 'SIGTERM'}`, ...output }
  if (code === 127) {
    // After `2>&1`, the error message is in stdout.
    const errorText = [output.stderr, output.stdout]
      .map((text) => cleanTerminalText(takeTail(text, NOT_FOUND_SEARCH_LENGTH)))
      .find((tail) => NOT_FOUND.test(tail))
    if (errorText) return { kind: 'not-found', stderr: errorText }
  }
  const isValidUtf8 = exit.isStdoutValidUtf8 ?? !output.stdout.includes('\uFFFD')
  return { kind: 'exited', code, ...output, hasInvalidUtf8: !isValidUtf8 || undefined }
}

/** Names the actual cause. The system's message blames bash in each of these cases. */
async function describeSpawnError(
  processes: ProcessPort,
  error: unknown,
  job: ShellJob,
): Promise<string> {
  const inputs = [
    { label: 'the command', text: job.text },
    ...Object.entries(job.env).map(([name, text = '']) => ({ label: `$${name}`, text })),
  ]
  const inputWithNul = inputs.find(({ text }) => text.includes('\0'))
  if (inputWithNul)
    return `${inputWithNul.label} contains a NUL character, which bash does not accept`
  const code = getErrorCode(error)
  if (code === 'E2BIG' || code === 'ENAMETOOLONG') {
    const countBytes = (text: string): number => new TextEncoder().encode(text).length
    const longest = inputs.reduce((a, b) => (countBytes(b.text) > countBytes(a.text) ? b : a))
    return `${longest.label} is longer than the operating system's limit for an argument or variable`
  }
  if (await processes.pathExists(`${job.cwd}/.`)) return getErrorMessage(error)
  return 'the working directory is missing or inaccessible'
}

/** Returns the job's defined variables, with the secrets in them restored. */
function resolveVariables(
  { env, envSecrets }: ShellJob,
  hostEnvironment: Environment,
): Record<string, string> {
  const environment = { ...hostEnvironment, ...env }
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, restoreSecrets(value, envSecrets?.[name], environment)]],
    ),
  )
}

function startJob(processes: ProcessPort, files: LogFileSystem, job: ShellJob): ShellHandle {
  const { cwd, stdin, logPath } = job
  const abortController = new AbortController()
  let collector: OutputCollector | undefined

  async function runJob(): Promise<ShellResult> {
    const bash = await processes.findBash()
    if (!bash) return { kind: 'no-bash' }
    const hostEnvironment = await processes.readEnvironment()
    const variables = resolveVariables(job, hostEnvironment)
    const environment = { ...hostEnvironment, ...variables }
    const secrets = await findSecrets(environment, (path) =>
      processes.pathExists(ABSOLUTE_PATH.test(path) ? path : `${cwd}/${path}`),
    )
    const notFoundTag = generateNotFoundTag()
    const log = logPath === undefined ? undefined : new OutputLog(files, logPath)
    collector = new OutputCollector(new SecretMasker(secrets), notFoundTag, log)
    const exit = await processes.spawn({
      argv: buildBashArgv(bash, job, notFoundTag),
      cwd,
      env: { ...variables, ...buildGitEnvironment(environment), PWD: cwd },
      stdin: stdin && restoreSecrets(stdin, job.stdinSecrets, environment),
      signal: abortController.signal,
      killsDescendants: true,
      onOutput: collector.append.bind(collector),
    })
    const output = await collector.close()
    return collector.hasMissingCommand
      ? { kind: 'not-found', stderr: output.stderr }
      : classifyExit(exit, output)
  }

  return {
    ended: runJob().catch(async (error: unknown) => ({
      kind: 'not-started',
      reason: await describeSpawnError(processes, error, job),
    })),
    kill: () => abortController.abort(),
    getRecentOutput: () => collector?.getRecentOutput() ?? '',
  }
}

/** Runs `bash -n`. If bash fails to spawn, starting the job reports that later. */
async function checkSyntax(processes: ProcessPort, text: string): ReturnType<Shell['checkSyntax']> {
  const bash = await processes.findBash()
  if (!bash) return { kind: 'no-bash' }
  const result = await collectOutput(processes, {
    argv: [bash, '--norc', '-n', '-c', '--', text, 'bash'],
    env: { BASH_ENV: '', LC_ALL: 'C' },
  }).catch(() => undefined)
  // For an error inside `[[ ]]`, `bash -n` prints a message but exits with 0.
  if (!result || (!result.code && !/^bash: -c: line \d+: (?!warning)/m.test(result.stderr)))
    return undefined
  const message = result.stderr.replace(/^bash: (?:-c: )?/gm, '').trim()
  return { kind: 'syntax', message: truncateMiddle(message, MAX_SYNTAX_ERROR_LENGTH) }
}

export const createShell = (processes: ProcessPort, files: LogFileSystem): Shell => ({
  hasVariable: async (name) => Object.hasOwn(await processes.readEnvironment(), name),
  start: (job) => startJob(processes, files, job),
  checkSyntax: (text) => checkSyntax(processes, text),
})
