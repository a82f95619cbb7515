// Requests that control a chain or report on it.
import type { Effect, ReplyCode, ResumeAction, ResumeObservation } from '../engine/model/events'
import { isOpen, isRunning } from '../engine/model/run'
import { MAX_REASON_LENGTH } from '../language/syntax/limits'
import { joinParagraphs } from '../messages/format/markdown'
import { getCurrentStepLabel } from '../messages/run/position'
import { formatRunningOutput } from '../messages/run/shell-output'
import { replies } from '../messages/user/replies'
import { formatReport, formatStatus } from '../messages/user/report'
import {
  formatControlRejection,
  RETRYING_NOW_MESSAGE,
  userErrors,
} from '../messages/user/user-errors'
import { acquireChatRunners } from '../runner/registry'
import { listRunNumbers, loadRunRecord } from '../runner/run-history'
import {
  getSavedChainStore,
  type PendingRequest,
  type Runner,
  type Runtime,
} from '../runner/runtime'
import { getRunningShellOutput } from '../runner/shell-executor'
import { retryTransient } from '../runner/timing'
import { truncateMiddle } from '../shared/text'
import { UserError } from '../shared/user-error'
import { ProjectChainIndex } from '../store/project-chains'
import { assertNotSuperseded } from './pending-requests'

/** The engine rejected the request. For some reply codes, the tab offers a choice. */
export class RejectedRequestError extends UserError {
  constructor(
    readonly reply: ReplyCode,
    message: string,
  ) {
    super(message)
  }
}

/** Returns the engine's reply code. Throws `RejectedRequestError` if it is a rejection. */
function extractReply(effects: readonly Effect[], step?: string): ReplyCode | undefined {
  const reply = effects.find((effect) => effect.kind === 'reply')?.reply
  const reason = reply && formatControlRejection(reply, step)
  if (reply && reason) throw new RejectedRequestError(reply, reason)
  return reply
}

export function describeOtherRuns({ registry }: Runtime): string | undefined {
  const running = [...registry.runners.values()].filter(({ state }) => isRunning(state.run))
  return replies.formatRunningElsewhere(running.map(({ chatId }) => chatId))
}

/** A resume acknowledges only earlier messages. The upper bound covers a clock that was set back. */
function pauseForLaterMessage(
  owner: Runner,
  { userMessageEpochMs = 0 }: ResumeObservation,
  requestEpochMs: number,
): void {
  if (userMessageEpochMs > requestEpochMs && userMessageEpochMs <= owner.runtime.host.clock.now())
    owner.dispatch({ type: 'request-pause', cause: { kind: 'user-message' } })
}

/** An entry point that displays the chain passes `observedRun`, to identify the pause. */
export async function resumeChain(
  pendingRequest: PendingRequest,
  action: ResumeAction | undefined,
  observedRun = pendingRequest.observedRun,
  reason?: string,
): Promise<string> {
  const { runtime, chatId } = pendingRequest
  const { host } = runtime
  const requestEpochMs = host.clock.now()
  await using runners = await acquireChatRunners(runtime, chatId)
  const { owner } = runners
  const { run } = owner.state
  if (!isOpen(run))
    throw new RejectedRequestError('no-chain', formatControlRejection('no-chain', undefined) ?? '')
  const observation = await retryTransient(host.clock, () => host.observeForResume(owner, run))
  assertNotSuperseded(pendingRequest)
  const wasPaused = owner.state.run?.status.kind === 'paused'
  const step = getCurrentStepLabel(run)
  const effects = owner.dispatch({
    type: 'resume',
    action,
    reason: reason && truncateMiddle(reason, MAX_REASON_LENGTH),
    observedRun: observedRun ?? { run: run.id, pauses: run.pauseCount },
    observation,
  })
  const reply = extractReply(effects, step)
  pauseForLaterMessage(owner, observation, requestEpochMs)
  await owner.flush()
  if (reply === 'retrying-now') return RETRYING_NOW_MESSAGE
  return wasPaused ? replies.formatResumed(owner.state.run ?? run, reply, step) : replies.notPaused
}

/** Pauses the run before its next step. */
export function pauseChain(owner: Runner): void {
  owner.dispatch({ type: 'request-pause', cause: { kind: 'pause-requested' } })
}

export function removeStep(owner: Runner, step: number): void {
  extractReply(owner.dispatch({ type: 'remove', step }))
}

export const getHelpText = async (pendingRequest: PendingRequest): Promise<string> =>
  replies.formatHelp(await describeNamedChains(pendingRequest))

export async function describeNamedChains({ runtime, chatId }: PendingRequest): Promise<string> {
  const { host } = runtime
  const workingDirectory = await host.resolveWorkingDirectory(chatId)
  const projectChains = await ProjectChainIndex.loadIndex(host.files, workingDirectory)
  return replies.formatNamedChains(
    await getSavedChainStore(runtime).listNames(),
    projectChains.names,
  )
}

export async function getStatusText(pendingRequest: PendingRequest): Promise<string> {
  const { runtime, chatId } = pendingRequest
  await using runners = await acquireChatRunners(runtime, chatId)
  const { owner } = runners
  const { run } = owner.state
  const otherRunsText = isOpen(run) ? undefined : describeOtherRuns(runtime)
  const record = await loadRunRecord(owner, run?.number ?? (await listRunNumbers(owner))[0] ?? 0)
  return record
    ? joinParagraphs(
        formatStatus(record),
        formatRunningOutput(getRunningShellOutput(owner)),
        otherRunsText,
      )
    : joinParagraphs(otherRunsText, await getHelpText(pendingRequest))
}

/** `ordinal` is 1 for the most recent run. */
export async function getReportText(
  { runtime, chatId }: PendingRequest,
  ordinal: number,
): Promise<string> {
  await using runners = await acquireChatRunners(runtime, chatId)
  const runNumbers = await listRunNumbers(runners.owner)
  const record = await loadRunRecord(runners.owner, runNumbers[ordinal - 1] ?? 0)
  if (!record) throw new UserError(userErrors.formatRunNotFound(runNumbers.length))
  return formatReport(record)
}
