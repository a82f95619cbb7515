// The entry point for `localix-chain run`: starts a line, and reports the state of its run.
import { isOpen, type Run } from '../../../engine/model/run'
import { joinSentences } from '../../../messages/format/markdown'
import { buildOverview, getCardNodes } from '../../../messages/run/overview'
import { formatReasonPlain } from '../../../messages/run/reasons'
import { buildRunTree, type RunHistory } from '../../../messages/run/run-tree'
import { formatError } from '../../../messages/user/errors'
import { formatReport } from '../../../messages/user/report'
import { userErrors } from '../../../messages/user/user-errors'
import { acquireRunner } from '../../../runner/registry'
import { loadRunRecord } from '../../../runner/run-history'
import { executeCommand, parseCommandRequest } from '../../../service/commands'
import { withPendingRequest } from '../../../service/pending-requests'
import { describeMismatch } from '../../../shared/errors'
import { UserError } from '../../../shared/user-error'
import type { UiAction } from '../api/sdk'
import { type TerminalReply, terminalRequestSchema } from '../api/terminal-protocol'
import { type LocalixRuntime, VERSION } from '../runtime'

const OPEN_RUN_ERROR =
  'This chat has a chain that is running or paused, and a terminal never replaces one. Resume it, or end it with `/chain stop`.'

function getRunStatus(history: RunHistory): TerminalReply['status'] {
  const { status } = history.summary
  if (status.kind === 'running') return 'running'
  if (status.kind === 'paused') return status.cause.kind === 'failed' ? 'failed' : 'needs-user'
  const cards = getCardNodes(buildRunTree(history)) ?? []
  const hasSucceeded =
    status.endReason === 'done' && cards.every(({ state }) => state === 'succeeded')
  return hasSucceeded ? 'succeeded' : 'failed'
}

function formatProgress(history: RunHistory): string {
  const { headline, step, notes } = buildOverview(history, buildRunTree(history))
  return joinSentences(
    step ? `${headline}: ${step}` : headline,
    ...notes.map((note) => `(${formatReasonPlain(note)})`),
  )
}

async function pollRun(
  runtime: LocalixRuntime,
  chatId: string,
  runNumber: number,
): Promise<TerminalReply> {
  await using runner = await acquireRunner(runtime, chatId)
  const history = await loadRunRecord(runner, runNumber)
  if (!history) throw new UserError(userErrors.formatRunNotFound(0))
  const status = getRunStatus(history)
  const text = status === 'running' ? formatProgress(history) : formatReport(history)
  return { status, text, runNumber }
}

/** False for a line that only reads, such as `status`. */
const hasRunChanged = (before: Run | undefined, after: Run): boolean =>
  before?.id !== after.id || before.status.kind !== after.status.kind

async function startLine(
  runtime: LocalixRuntime,
  chatId: string,
  line: string,
): Promise<TerminalReply> {
  await using runner = await acquireRunner(runtime, chatId)
  const previousRun = runner.state.run
  const request = parseCommandRequest('chain', line.replace(/^\s*\/chain(?=\s|$)/i, ''))
  if (isOpen(previousRun) && ['chain', 'board', 'rerun'].includes(request.word))
    throw new UserError(OPEN_RUN_ERROR)
  const text = await withPendingRequest(runtime, chatId, (pendingRequest) =>
    executeCommand(pendingRequest, request),
  )
  const { run } = runner.state
  if (!run || !hasRunChanged(previousRun, run)) return { status: 'answered', text }
  return { ...(await pollRun(runtime, chatId, run.number)), text }
}

async function handleRequest(
  runtime: LocalixRuntime,
  chatId: string | undefined,
  payload: unknown,
): Promise<TerminalReply> {
  const { data: request, error } = terminalRequestSchema.safeParse(payload)
  if (error) throw new UserError(userErrors.formatInvalidPayload(describeMismatch(error)))
  if (request.version !== VERSION)
    throw new UserError(
      `localix-chain is version ${request.version}, but Localix has Chain ${VERSION}. Run \`localix-chain install\`.`,
    )
  if (!chatId) throw new UserError(userErrors.noChat)
  return request.kind === 'start'
    ? startLine(runtime, chatId, request.line)
    : pollRun(runtime, chatId, request.runNumber)
}

export const createTerminalAction =
  (runtime: LocalixRuntime): UiAction =>
  (payload, { sessionId }): Promise<TerminalReply> =>
    handleRequest(runtime, sessionId, payload).catch((error: unknown) => ({
      status: 'refused',
      text: formatError(error),
    }))
