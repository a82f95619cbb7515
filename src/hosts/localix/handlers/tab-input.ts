// The tab's input box: completes names, previews a line, and starts it.
import * as z from 'zod/mini'
import { isAwaitingConfirmation, isOpen, type Run } from '../../../engine/model/run'
import type { Plan } from '../../../language/compiler/compile'
import { type Completion, normalizeQuery } from '../../../language/compiler/completion'
import { parseCommand, trimSpaces } from '../../../language/syntax/command'
import { joinParagraphs } from '../../../messages/format/markdown'
import { formatPlanPreview, MAX_TAB_MESSAGE_LENGTH } from '../../../messages/tab/run-view'
import { tabStrings } from '../../../messages/tab/strings'
import { userErrors } from '../../../messages/user/user-errors'
import { acquireChatRunners } from '../../../runner/registry'
import type { PendingRequest } from '../../../runner/runtime'
import { type CommandRequest, executeCommand, parseCommandRequest } from '../../../service/commands'
import { type LineInput, planRequest } from '../../../service/planning'
import { appendPlan } from '../../../service/start'
import { UserError } from '../../../shared/user-error'
import type { LocalixRuntime } from '../runtime'
import { createPickerAction } from './picker-action'
import { runOnce, startConfirmedPlan } from './tab-views'

const MAX_COMPLETIONS = 30

export const observedRunSchema = z.object({ run: z.string(), pauses: z.number() })
export const requestIdSchema = z.string().check(z.minLength(1), z.maxLength(64))
export const namesSchema = z.object({ typed: z.string(), isFirst: z.boolean() })
export const lineSchema = z.object({ text: z.string() })
export const startSchema = z.object({
  requestId: requestIdSchema,
  text: z.string(),
  /** The open run that the user saw. The steps are appended to it, unless `replaces` is set. */
  seen: z.optional(observedRunSchema),
  replaces: z.optional(z.boolean()),
  /** True if that run was awaiting confirmation, so this line corrects and replaces it. */
  isHeld: z.optional(z.boolean()),
  /** The `reading` of an earlier reply, which the user has confirmed. */
  asRead: z.optional(z.string()),
})

/** A `refusal` means that nothing was done. Both texts are Markdown. */
export interface TabReply {
  refusal?: string
  message?: string
  /** The hash of a plan that needs confirmation. */
  reading?: string
}

/** `text` is the argument of `/chain`, or a whole `/chain` or `/self-command` line. */
function parseTabRequest(text: string): CommandRequest {
  const { name = '', args = '' } = parseCommand(trimSpaces(text)) ?? {}
  const bareName = name.replace(/^chain:/, '')
  return bareName === 'chain' || bareName === 'self-command'
    ? parseCommandRequest(bareName, args)
    : parseCommandRequest('chain', text)
}

const hasSteps = ({ word }: CommandRequest): boolean => ['chain', 'board', 'then'].includes(word)

const toLineInput = ({ args: text, entryPoint }: CommandRequest): LineInput => ({
  text,
  entryPoint,
  parseMode: entryPoint === '/chain' ? 'chain' : 'command',
})

/** Returns the picker's rows. Omits the `chain:` prefix unless a command has the short name. */
export async function listCompletions(
  runtime: LocalixRuntime,
  chatId: string,
  { typed, isFirst }: z.infer<typeof namesSchema>,
  cwd: string | undefined,
): Promise<{ names: Completion[] }> {
  // The picker for `save` lists the names that are valid anywhere in a line.
  const argName = isFirst && !typed.startsWith('/') ? 'then' : 'save'
  const request = { query: typed, argName, sessionId: chatId, cwd }
  const rows = await createPickerAction(runtime)(request)
  const names = rows.slice(0, MAX_COMPLETIONS).map(({ value, description }) => {
    const shortName = value.replace(/^chain:/, '')
    const isUnambiguous =
      shortName.startsWith(normalizeQuery(typed)) && rows.every((row) => row.value !== shortName)
    return { value: isUnambiguous ? shortName : value, description }
  })
  return { names }
}

export async function previewLine(pendingRequest: PendingRequest, text: string): Promise<TabReply> {
  const request = parseTabRequest(text)
  if (!hasSteps(request)) return { message: tabStrings.noStep }
  const plan = await planRequest(pendingRequest, toLineInput(request))
  const previewText = formatPlanPreview(plan, request.entryPoint, request.word === 'board')
  return plan.confirmations.length > 0 ? { refusal: previewText } : { message: previewText }
}

const hashPlan = (plan: Plan): string => Bun.hash(JSON.stringify(plan)).toString(36)

/** A plan can be confirmed only if its text fits in full and no run is open. */
function buildConfirmationReply(plan: Plan, entryPoint: string, hasOpenRun: boolean): TabReply {
  const reason = formatPlanPreview(plan, entryPoint, false)
  if (hasOpenRun) return { refusal: joinParagraphs(reason, tabStrings.openChain) }
  return reason.length > MAX_TAB_MESSAGE_LENGTH
    ? { refusal: joinParagraphs(reason, tabStrings.tooLongToConfirm) }
    : { refusal: reason, reading: hashPlan(plan) }
}

/** Thrown for a line that needs confirmation, so that its request id is not marked handled. */
class ConfirmationRequiredError extends Error {
  constructor(readonly reply: TabReply) {
    super(reply.refusal)
  }
}

async function executeStart(
  pendingRequest: PendingRequest,
  payload: z.infer<typeof startSchema>,
): Promise<TabReply> {
  const request = parseTabRequest(payload.text)
  if (!hasSteps(request)) return { message: await executeCommand(pendingRequest, request) }
  pendingRequest.startsWork = true
  const plan = await planRequest(pendingRequest, toLineInput(request))
  await using runners = await acquireChatRunners(pendingRequest.runtime, pendingRequest.chatId)
  const { run } = runners.owner.state
  if (plan.confirmations.length > 0 && (isOpen(run) || payload.asRead !== hashPlan(plan)))
    throw new ConfirmationRequiredError(
      buildConfirmationReply(plan, request.entryPoint, isOpen(run)),
    )
  if (!shouldAppend(request, payload, run))
    await startConfirmedPlan(pendingRequest, plan, request.word === 'board')
  else if (run?.id === payload.seen?.run) await appendPlan(pendingRequest, plan, request.entryPoint)
  else throw new UserError(userErrors.staleView)
  return {}
}

function shouldAppend(
  { word }: CommandRequest,
  payload: z.infer<typeof startSchema>,
  run: Run | undefined,
): boolean {
  if (!payload.seen || payload.replaces) return false
  if (payload.isHeld && word !== 'then') {
    if (isOpen(run) && !isAwaitingConfirmation(run)) throw new UserError(userErrors.staleView)
    return false
  }
  if (word === 'board') throw new UserError(tabStrings.cannotAppendBoard)
  return true
}

export async function handleStart(
  pendingRequest: PendingRequest,
  payload: z.infer<typeof startSchema>,
): Promise<TabReply> {
  pendingRequest.observedRun = payload.seen
  try {
    const reply = await runOnce(pendingRequest, getClaimId(payload.requestId), () =>
      executeStart(pendingRequest, payload),
    )
    return reply ?? { refusal: tabStrings.duplicateRequest }
  } catch (error) {
    if (error instanceof ConfirmationRequiredError) return error.reply
    throw error
  }
}

export const getClaimId = (requestId: string): string => `tab:${requestId}`
