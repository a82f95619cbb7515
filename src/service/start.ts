// Requests that start work: a chain, `then` and `/self-command`.
import type { StartEvent } from '../engine/model/events'
import {
  getStartCursor,
  isAwaitingConfirmation,
  isOpen,
  isRunning,
  type Run,
} from '../engine/model/run'
import type { State } from '../engine/model/state'
import type { ChatView } from '../host'
import type { Plan } from '../language/compiler/compile'
import { extractSingleCommand } from '../language/compiler/single-command'
import { describeUnlistedName } from '../language/parser/name-resolution'
import { parseCommandName } from '../language/syntax/command'
import { MAX_STEPS } from '../language/syntax/limits'
import { listAssignedNames } from '../language/syntax/step-variables'
import { embedInBoard, getLeaves, type Step } from '../language/syntax/steps'
import { formatConfirmations } from '../messages/diagnostics/confirmations'
import { editMessages, formatDryRun, rerunMessages } from '../messages/user/controls'
import { type Launch, replies } from '../messages/user/replies'
import { userErrors } from '../messages/user/user-errors'
import { acquireChatRunners } from '../runner/registry'
import type { PendingRequest, Runner } from '../runner/runtime'
import { UserError } from '../shared/user-error'
import { assertCheckoutUnclaimed, resolveCheckoutRoot } from './checkout-claims'
import { queueCommand } from './model-commands'
import { assertNotSuperseded, getRequestChat, supersedeRequests } from './pending-requests'
import {
  convertParseError,
  fetchBoardCards,
  type LineInput,
  planRequest,
  requireCompleteNames,
} from './planning'

const hasStarted = (run: Run | undefined): boolean => isOpen(run) && !isAwaitingConfirmation(run)

const isUnchanged = (
  { previousRun, run = previousRun }: State,
  { id, attemptCount }: Run,
): boolean => run?.id === id && run.attemptCount === attemptCount && !isRunning(run)

/** Starts a run, replacing any run that is active in this chat. */
export async function launchRun(
  pendingRequest: PendingRequest,
  event: Pick<StartEvent, 'plan' | 'cards' | 'inlineTurn' | 'rerun'>,
  entryPoint: string,
): Promise<Launch> {
  const { runtime, chatId } = pendingRequest
  const { confirmations, steps } = event.plan
  const chat = await getRequestChat(pendingRequest)
  const checkoutRoot = event.cards && (await resolveCheckoutRoot(runtime, chatId))
  await using runners = await acquireChatRunners(runtime, chatId)
  const lastRunNumber = await runners.ownRunner.history.findLastRunNumber()
  const { submitter, ownRunner } = runners
  assertNotSuperseded(pendingRequest)
  if (confirmations.length > 0 && [submitter, ownRunner].some(({ state }) => hasStarted(state.run)))
    throw new UserError(
      userErrors.formatUnconfirmedWhileOpen(formatConfirmations(confirmations, steps, entryPoint)),
    )
  assertCheckoutUnclaimed(runtime, checkoutRoot, [submitter, ownRunner])
  if (event.rerun && !isUnchanged(runners.owner.state, event.rerun.previousRun))
    throw new UserError(rerunMessages.stillRunning)
  const { requestCursor = chat.requestCursor } = pendingRequest
  const chatContext = { ...chat.context, cursor: getStartCursor(requestCursor) }
  supersedeRequests(pendingRequest, [chatId])
  const replacedRun = [submitter, ownRunner].map(({ state }) => state.run).find(hasStarted)
  if (submitter !== ownRunner) submitter.dispatch({ type: 'stop', endReason: 'replaced' })
  ownRunner.dispatch({
    type: 'start',
    ...event,
    checkoutRoot,
    lastRunNumber,
    requestCursor,
    chatContext,
  })
  return { run: ownRunner.state.run, replacedRun }
}

async function startPlan(
  pendingRequest: PendingRequest,
  plan: Plan,
  entryPoint: string,
  isBoard = false,
): Promise<string> {
  const cards = isBoard || plan.isBoard ? await fetchBoardCards(pendingRequest, plan) : undefined
  if (plan.isDryRun) return formatDryRun(plan, entryPoint, cards)
  const launch = await launchRun(pendingRequest, { plan, cards }, entryPoint)
  return replies.formatStarted(launch, plan, cards, entryPoint)
}

export async function startChain(
  pendingRequest: PendingRequest,
  line: LineInput,
  isBoard = false,
): Promise<string> {
  pendingRequest.startsWork = true
  return startPlan(
    pendingRequest,
    await planRequest(pendingRequest, isBoard ? { ...line, embedSteps: embedInBoard } : line),
    line.entryPoint,
    isBoard,
  )
}

/** Throws if `plan` cannot become part of an open run, which would then have `allSteps`. */
export function assertInsertable(
  { steps, confirmations, options, isBoard }: Plan,
  allSteps: readonly Step[],
  entryPoint: string,
): void {
  if (confirmations.length > 0)
    throw new UserError(
      userErrors.formatUnconfirmedWhileOpen(formatConfirmations(confirmations, steps, entryPoint)),
    )
  if (isBoard || Object.keys(options).length > 0) throw new UserError(userErrors.optionsOnAppend)
  if (getLeaves(allSteps).length > MAX_STEPS) throw new UserError(userErrors.tooManyAppendedSteps)
}

function appendToRun(owner: Runner, run: Run, plan: Plan, entryPoint: string): string {
  const { steps } = plan
  assertInsertable(plan, [...run.steps, ...steps], entryPoint)
  owner.dispatch({ type: 'add', steps })
  return replies.formatAppended(run, steps)
}

/**
 * True if the last run did not succeed, and there is no later user turn for `then` to follow.
 */
function isAfterUnsuccessfulRun(
  pendingRequest: PendingRequest,
  { run, detachedTasks }: State,
  chat: ChatView,
): boolean {
  if (run?.status.kind !== 'ended' || run.status.endReason === 'done') return false
  if (pendingRequest.observedRun || detachedTasks.some(({ owner }) => owner)) return true
  const isUserInitiated = run.status.endReason === 'stopped' || run.status.endReason === 'replaced'
  return !isUserInitiated && chat.isUserInactiveSince(run.homeCursor)
}

/** Appends `plan` to the open run. With no open run, starts it after the chat's current turn. */
export async function appendPlan(
  pendingRequest: PendingRequest,
  plan: Plan,
  entryPoint: string,
): Promise<string> {
  if (plan.isDryRun) return formatDryRun(plan, entryPoint)
  const chat = await getRequestChat(pendingRequest)
  await using runners = await acquireChatRunners(pendingRequest.runtime, pendingRequest.chatId)
  const { owner } = runners
  const { run } = owner.state
  assertNotSuperseded(pendingRequest)
  if (isAfterUnsuccessfulRun(pendingRequest, owner.state, chat))
    throw new UserError(userErrors.appendAfterFailure)
  if (isOpen(run)) return appendToRun(owner, run, plan, entryPoint)
  pendingRequest.requestCursor = { ...chat.requestCursor, isFollowUp: true }
  return await startPlan(pendingRequest, plan, entryPoint)
}

export async function addSteps(pendingRequest: PendingRequest, line: LineInput): Promise<string> {
  pendingRequest.startsWork = true
  await using runners = await acquireChatRunners(pendingRequest.runtime, pendingRequest.chatId)
  const plan = await planAppendedSteps(pendingRequest, runners.owner, line)
  return await appendPlan(pendingRequest, plan, line.entryPoint)
}

/** Appended steps may use the variables of the open run, unless it ends during planning. */
async function planAppendedSteps(
  pendingRequest: PendingRequest,
  owner: Runner,
  line: LineInput,
): Promise<Plan> {
  const { run } = owner.state
  const hasVariables = isOpen(run) && listAssignedNames(run.steps).size > 0
  if (!hasVariables) return planRequest(pendingRequest, line)
  const embedSteps = (steps: readonly Step[]): Step[] => [...run.steps, ...steps]
  const plan = await planRequest(pendingRequest, { ...line, embedSteps })
  if (isOpen(owner.state.run) && owner.state.run.id === run.id) return plan
  throw new UserError(editMessages.runChanged)
}

export async function queueSelfCommand(
  pendingRequest: PendingRequest,
  text: string,
): Promise<string> {
  const line = convertParseError(() => extractSingleCommand(text))
  const name = parseCommandName(line)
  pendingRequest.startsWork = true
  const names = await requireCompleteNames(pendingRequest)
  const kind = names.catalog.get(name)?.kind
  if (!kind)
    throw new UserError(userErrors.formatUnlistedCommand(describeUnlistedName(name, names)))
  if (kind === 'window') throw new UserError(userErrors.formatWindowOnly(name))
  const { runtime, chatId } = pendingRequest
  const { requestCursor } = await getRequestChat(pendingRequest)
  await using runners = await acquireChatRunners(runtime, chatId)
  assertNotSuperseded(pendingRequest)
  const command = { chatId, line, belongsToStep: false, cursor: requestCursor.messageId }
  queueCommand(runners.submitter, command, getStartCursor(requestCursor))
  runners.ownRunner.dispatch({ type: 'user-command-queued' })
  return replies.formatCommandStarted(line)
}
