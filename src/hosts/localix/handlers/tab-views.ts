// Services for an entry point that displays a chain continuously and previews lines.
import { isOpen } from '../../../engine/model/run'
import type { Plan } from '../../../language/compiler/compile'
import type { RunHistory } from '../../../messages/run/run-tree'
import { userErrors } from '../../../messages/user/user-errors'
import { acquireChatRunners, acquireRunner, claimRequest } from '../../../runner/registry'
import { getCurrentWait, loadRunRecord } from '../../../runner/run-history'
import { getApprovalStore, type PendingRequest, type Runner } from '../../../runner/runtime'
import { getRunningShellOutput } from '../../../runner/shell-executor'
import { getRequestChat } from '../../../service/pending-requests'
import { fetchBoardCards } from '../../../service/planning'
import { launchRun } from '../../../service/start'
import { UserError } from '../../../shared/user-error'

/** A longer string is never edited in place, so only its length is hashed. */
const MAX_HASHED_LENGTH = 200

/** Returns a hash that changes whenever a run record of this chat may have. Reads no file. */
export function computeRevision(owner: Runner): string {
  const { run, detachedTasks, cleanupTaskIds } = owner.state
  const inputs = [
    run,
    cleanupTaskIds,
    detachedTasks.map(({ owner }) => owner),
    getCurrentWait(owner),
    Bun.hash.crc32(getRunningShellOutput(owner)),
  ]
  const json = JSON.stringify(inputs, (_key, value: unknown) =>
    typeof value === 'string' && value.length > MAX_HASHED_LENGTH ? value.length : value,
  )
  return Bun.hash(json).toString(36)
}

/**
 * Loads enough of a run to describe its result. Only a board run needs its entries for that.
 */
export async function loadRunOverview(
  owner: Runner,
  number: number,
): Promise<RunHistory | undefined> {
  const stored = await owner.history.readSummary(number)
  if (stored.kind !== 'read') return undefined
  const summary = stored.value
  return summary.steps.some((step) => step.kind === 'each' && step.over === 'cards')
    ? loadRunRecord(owner, number)
    : { summary, entries: [], isComplete: false, detachedTasks: [], now: 0 }
}

/** Returns undefined if request `id` was already handled. A failed request can be retried. */
export async function runOnce<T>(
  { runtime, chatId }: PendingRequest,
  id: string,
  callback: () => Promise<T>,
): Promise<T | undefined> {
  await using ownRunner = await acquireRunner(runtime, chatId)
  if (!claimRequest(ownRunner, id)) return undefined
  await ownRunner.flush()
  try {
    return await callback()
  } catch (error) {
    ownRunner.dispatch({ type: 'request-released', requestId: id })
    throw error
  }
}

/** Starts a plan whose confirmations, if any, the user has accepted. */
export async function startConfirmedPlan(
  pendingRequest: PendingRequest,
  plan: Plan,
  isBoard: boolean,
): Promise<void> {
  const { runtime } = pendingRequest
  const cards = isBoard ? await fetchBoardCards(pendingRequest, plan) : undefined
  const chat = await getRequestChat(pendingRequest)
  await using runners = await acquireChatRunners(runtime, pendingRequest.chatId)
  const { run } = runners.owner.state
  // Replaces only the run that the user saw.
  if (isOpen(run) && run.id !== pendingRequest.observedRun?.run)
    throw new UserError(userErrors.staleView)
  await launchRun(pendingRequest, { plan: { ...plan, confirmations: [] }, cards }, '/chain')
  await getApprovalStore(runtime).approveKeys(chat.projectId, plan.approvals)
}
