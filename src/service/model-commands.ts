// Handles the model's requests to queue a command.
import { getCommandBudget } from '../engine/model/chat-memory'
import {
  type CommandCall,
  evaluatePolicy,
  type PolicyDecision,
} from '../engine/model/command-policy'
import { isRunning } from '../engine/model/run'
import type { ChatMemory, ModelCommand } from '../engine/model/state'
import type { ChatContext, Submission } from '../engine/model/task'
import {
  findSubmission,
  getActiveSubmission,
  getLastSubmission,
  listWaitingCommands,
} from '../engine/model/task-table'
import type { ChatView } from '../host'
import { type CommandCatalog, ensureLeadingSlash, parseCommand } from '../language/syntax/command'
import { denials, formatDenial } from '../messages/model/tools'
import { notices } from '../messages/user/notices'
import { userErrors } from '../messages/user/user-errors'
import { raiseAlert } from '../runner/notifications'
import { acquireChatRunners, type ChatRunners, listRunners } from '../runner/registry'
import type { Runner, Runtime } from '../runner/runtime'
import { UserError } from '../shared/user-error'

/** The chat that a tool call came from, and its command catalog. */
export interface CallContext {
  chat: ChatView
  catalog: CommandCatalog
}

export type AllowedDecision = Exclude<PolicyDecision, { kind: 'refuse' }>

/** The id of the latest prompt that no model command caused. */
const findUserPromptId = ({ budget }: ChatMemory, { visiblePromptIds }: ChatView): string =>
  visiblePromptIds.findLast((id) => !budget.promptIds.includes(id)) ?? budget.sincePromptId

const getChatBudget = (memory: ChatMemory, chat: ChatView): ChatMemory['budget'] =>
  getCommandBudget(memory, findUserPromptId(memory, chat))

export function queueCommand(
  submitter: Runner,
  command: ModelCommand,
  cursor: ChatContext['cursor'],
): void {
  const { run } = submitter.state
  if (isRunning(run) && run.chatContext.chatId !== command.chatId)
    throw new UserError(userErrors.formatBusyInOtherChat(run.chatContext.chatId))
  submitter.dispatch({ type: 'queue', command, cursor })
}

export async function fetchCallContext(
  { host }: Runtime,
  chatId: string,
  call: CommandCall,
): Promise<CallContext> {
  const chat = await host.readChat(chatId)
  const name = parseCommand(ensureLeadingSlash(call.command))?.name ?? ''
  if (host.builtinCommands.has(name)) return { chat, catalog: host.builtinCommands }
  const catalog = await host.listCommands(chat.projectId)
  const entry = catalog.get(name)
  if (!entry || !(await host.isUserOnly(entry))) return { chat, catalog }
  return { chat, catalog: new Map(catalog).set(name, { ...entry, userOnly: true }) }
}

function isStopped(runtime: Runtime, ownRunner: Runner, chat: ChatView): boolean {
  const isDetached = listRunners(runtime, chat.context.chatId)
    .flatMap(({ state }) =>
      state.detachedTasks.flatMap(({ taskId }) => findSubmission(state, taskId) ?? []),
    )
    .some((submission) => chat.isInTurnOf(submission))
  return isDetached || getChatBudget(ownRunner.state.memory, chat).isStopped === true
}

/** Applies the command policy. Throws if the call is denied. */
function authorizeCall(
  runtime: Runtime,
  { submitter, ownRunner }: ChatRunners,
  call: CommandCall,
  { chat, catalog }: CallContext,
  canAsk: boolean,
): AllowedDecision {
  const { settings } = runtime.host
  const { memory } = ownRunner.state
  const budget = getChatBudget(memory, chat)
  const decision = evaluatePolicy(call, {
    settings,
    catalog,
    canAsk,
    usedCount: budget.usedCount,
    queued: listWaitingCommands(submitter.state).map(({ line }) => line),
    fromSubagent: chat.isSubagent,
    reloadsAllowed: memory.reloadsAllowed === true,
  })
  if (
    decision.kind === 'refuse' &&
    decision.denial.kind === 'over-limit' &&
    !budget.isLimitNotified
  ) {
    ownRunner.dispatch({ type: 'command-limit-reported', userPromptId: budget.sincePromptId })
    raiseAlert(runtime, submitter.chatId, notices.formatLimitReached(settings.maxSelfCommands))
  }
  if (decision.kind === 'refuse') throw new UserError(formatDenial(decision.denial))
  if (isStopped(runtime, ownRunner, chat)) throw new UserError(denials.stopped)
  const suspendedSubmission = getUnresolvedSubmission(submitter)
  if (suspendedSubmission && chat.isInTurnOf(suspendedSubmission))
    throw new UserError(denials.paused)
  return decision
}

export async function checkCall(
  runtime: Runtime,
  call: CommandCall,
  callContext: CallContext,
  canAsk: boolean,
): Promise<AllowedDecision> {
  await using runners = await acquireChatRunners(runtime, callContext.chat.context.chatId)
  const { run } = runners.submitter.state
  const isUnattended = isRunning(run) && run.options.unattended
  return authorizeCall(runtime, runners, call, callContext, canAsk && !isUnattended)
}

/** Queues an allowed or confirmed call. Checks it again, since the state may have changed. */
export async function queueCall(
  runtime: Runtime,
  call: CommandCall,
  callContext: CallContext,
  isConfirmed: boolean,
): Promise<string> {
  const { chat } = callContext
  const { chatId, cursor = null } = chat.context
  await using runners = await acquireChatRunners(runtime, chatId)
  const { submitter, ownRunner } = runners
  const decision = authorizeCall(runtime, runners, call, callContext, isConfirmed)
  const { kind, line } = decision
  if (kind === 'queued') return line
  const submission = getActiveSubmission(submitter.state)
  const belongsToStep = submission?.belongsToStep === true && chat.isInTurnOf(submission)
  const command = { chatId, line, belongsToStep, cursor }
  queueCommand(submitter, command, chat.lastPromptId)
  ownRunner.dispatch({
    type: 'model-command-accepted',
    userPromptId: findUserPromptId(ownRunner.state.memory, chat),
    isReloadApproved: decision.kind === 'ask' && decision.isReload,
  })
  await submitter.flush()
  if (!submitter.hasSaveFailed) return line
  // A restart would lose the command, and its step could then succeed without it.
  submitter.dispatch({ type: 'dequeue', command })
  throw new UserError(denials.commandNotSaved)
}

/** A suspended submission may still be running, and a failure it reports applies on resume. */
export function getUnresolvedSubmission({ state }: Runner): Submission | undefined {
  const { run } = state
  return run?.status.kind === 'paused' && !run.attempt?.outcome
    ? getLastSubmission(state)
    : undefined
}
