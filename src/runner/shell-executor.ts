// Runs `/sh` as a step: builds its input, and converts its result into an outcome.
import { MAX_EXCERPT_LENGTH } from '../engine/model/limits'
import { findStep, getStepInput } from '../engine/model/next-action'
import { createFailed, createInterrupted, type Outcome } from '../engine/model/outcome'
import { createOutput, getOutputText } from '../engine/model/output'
import { getInnermostFrame, type Run } from '../engine/model/run'
import type { State } from '../engine/model/state'
import { getVariableSecrets, resolveEnvironment } from '../engine/model/variables'
import { MAX_REASON_LENGTH } from '../language/syntax/limits'
import { formatShellExcerpt, selectLastLines } from '../messages/run/shell-output'
import type { ShellJob, ShellResult } from '../shared/shell'
import { truncateMiddle } from '../shared/text'
import { createErrorLogger, type Runner } from './runtime'

/** The last lines of the command that is the runner's active task. Empty if there is none. */
export function getRunningShellOutput({ runningShell, state }: Runner): string {
  if (!runningShell || runningShell.taskId !== state.activeTaskId) return ''
  return selectLastLines(runningShell.shell.getRecentOutput())
}

function buildShellJob(
  { history }: Runner,
  run: Run | undefined,
): Omit<ShellJob, 'cwd'> | undefined {
  const step = run?.attempt && findStep(run, run.attempt.stepId)
  if (!run?.attempt || step?.kind !== 'shell') return undefined
  const variables = Object.fromEntries(resolveEnvironment(run))
  const input = getStepInput(getInnermostFrame(run), step).piped?.output
  return {
    text: step.text,
    env: { ITEM: undefined, ARGUMENTS: undefined, ...variables },
    envSecrets: getVariableSecrets(run, Object.keys(variables)),
    stdin: input && getOutputText(input),
    stdinSecrets: input?.secrets,
    logPath: history.getLogPath(run.number, run.attempt.id),
  }
}

function convertShellResult(result: ShellResult): Outcome {
  if (result.kind === 'no-bash') return createInterrupted(result.kind)
  if (result.kind === 'not-started') return createInterrupted(result.kind, result.reason)
  if (result.kind === 'not-found')
    return createInterrupted(result.kind, truncateMiddle(result.stderr.trim(), MAX_EXCERPT_LENGTH))
  if (result.kind === 'killed')
    return createInterrupted('killed', formatShellExcerpt(result, MAX_EXCERPT_LENGTH))
  const { code, secrets, hasInvalidUtf8 } = result
  const output = { ...createOutput(result.stdout, result.isTruncated), secrets, hasInvalidUtf8 }
  return code === 0
    ? { kind: 'succeeded', output }
    : { ...createFailed('exit', formatShellExcerpt(result, MAX_REASON_LENGTH), code), output }
}

export async function runShell(
  runner: Runner,
  state: State,
  chatId: string,
  signal: AbortSignal,
): Promise<Outcome> {
  const { host } = runner.runtime
  const job = buildShellJob(runner, state.run)
  if (!host.settings.shell) return createInterrupted('shell-disabled')
  const cwd = await host.resolveWorkingDirectory(chatId)
  if (!job || cwd === undefined) return createInterrupted('no-directory')
  if (signal.aborted) return { kind: 'stopped' }
  const shell = host.shell.start({ ...job, cwd })
  signal.addEventListener('abort', () => shell.kill())
  runner.runningShell = { taskId: state.activeTaskId, shell }
  const result = await shell.ended
  if (runner.runningShell?.shell === shell) runner.runningShell = undefined
  const outcome = convertShellResult(result)
  // A file system error must not change the command's result.
  if (job.logPath)
    await runner.history.logQuota
      .addLog(job.logPath, outcome.kind === 'succeeded')
      .catch(createErrorLogger(runner.runtime))
  return outcome
}
