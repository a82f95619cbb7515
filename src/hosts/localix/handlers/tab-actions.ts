// The entry point for the Chain tab. Displaying a chain reads only the app's own state.
import * as z from 'zod/mini'
import * as box from './tab-input'
import type { ReplyCode } from '../../../engine/model/events'
import { isAwaitingConfirmation, isOpen, type Run } from '../../../engine/model/run'
import type { Completion } from '../../../language/compiler/completion'
import { buildRunTree } from '../../../messages/run/run-tree'
import { buildRowDetail, type RowDetail } from '../../../messages/tab/rows'
import {
  buildRunLink,
  buildRunView,
  CONTROL_ACTIONS,
  MAX_TAB_MESSAGE_LENGTH,
  type RunLink,
  type RunView,
} from '../../../messages/tab/run-view'
import { tabStrings } from '../../../messages/tab/strings'
import { formatError } from '../../../messages/user/errors'
import { userErrors } from '../../../messages/user/user-errors'
import { printProgress } from '../../../runner/notifications'
import { acquireChatRunners, claimRequest } from '../../../runner/registry'
import { listRunNumbers, loadRunRecord } from '../../../runner/run-history'
import type { PendingRequest } from '../../../runner/runtime'
import { getRunningShellOutput } from '../../../runner/shell-executor'
import { pauseChain, RejectedRequestError, removeStep, resumeChain } from '../../../service/control'
import { withPendingRequest } from '../../../service/pending-requests'
import { stopChain } from '../../../service/stop'
import { describeMismatch } from '../../../shared/errors'
import { truncateMiddle } from '../../../shared/text'
import { UserError } from '../../../shared/user-error'
import type { UiAction } from '../api/sdk'
import type { LocalixRuntime } from '../runtime'
import { computeRevision, loadRunOverview } from './tab-views'

const indexSchema = z.number().check(z.int(), z.gte(0))
const stateSchema = z.object({
  /** The run to show. Defaults to the chat's latest. */
  number: z.optional(indexSchema),
  /** The last response's revision, if the other parameters have not changed since. */
  revision: z.optional(z.string()),
  opened: z._default(z.record(z.string(), z.boolean()), {}),
  pages: z._default(z.record(z.string(), indexSchema), {}),
  hidesDone: z._default(z.boolean(), false),
})
const detailSchema = z.object({
  number: indexSchema,
  key: z.string(),
  from: z._default(indexSchema, 0),
})
const controlSchema = z.object({
  action: z.enum(CONTROL_ACTIONS),
  seen: z.optional(box.observedRunSchema),
  /** The id of an unanswered start request, which may not have arrived yet. */
  requestId: z.optional(box.requestIdSchema),
})
const removeSchema = z.object({ step: indexSchema, seen: box.observedRunSchema })

export interface TabState {
  revision: string
  isUnchanged?: true
  run?: RunView
  /** The open run, regardless of which run is shown. */
  seen?: RunView['seen']
  /** The open run's status. */
  open?: 'held' | RunView['kind']
  /** The numbers of the recorded runs, newest first. */
  runs?: number[]
  /** The last lines of the shown run's running command. */
  shellOutput?: string
}

/** Each action's input, and its output in addition to `TabReply`. */
export interface TabActions {
  state: [z.input<typeof stateSchema>, Partial<TabState>]
  detail: [z.input<typeof detailSchema>, { detail?: RowDetail }]
  runs: [object, { runs?: RunLink[] }]
  control: [z.input<typeof controlSchema>, { mustChoose?: true }]
  remove: [z.input<typeof removeSchema>, object]
  names: [z.input<typeof box.namesSchema>, { names?: Completion[] }]
  preview: [z.input<typeof box.lineSchema>, object]
  start: [z.input<typeof box.startSchema>, object]
}

export type Answer<Name extends keyof TabActions> = TabActions[Name][1] & box.TabReply

function describeOpenRun(run: Run | undefined): Pick<TabState, 'seen' | 'open'> {
  if (!isOpen(run)) return {}
  return {
    seen: { run: run.id, pauses: run.pauseCount },
    open: isAwaitingConfirmation(run) ? 'held' : run.status.kind,
  }
}

async function getTabState(
  { runtime, chatId }: PendingRequest,
  params: z.infer<typeof stateSchema>,
): Promise<TabState> {
  await using runners = await acquireChatRunners(runtime, chatId)
  const { owner } = runners
  const revision = computeRevision(owner)
  if (revision === params.revision) return { revision, isUnchanged: true }
  const numbers = await listRunNumbers(owner)
  const number = numbers.find((candidate) => candidate === params.number) ?? numbers[0]
  const record = number === undefined ? undefined : await loadRunRecord(owner, number)
  return {
    revision,
    run: record && buildRunView(record, params),
    runs: numbers,
    shellOutput: record?.run && getRunningShellOutput(owner),
    ...describeOpenRun(owner.state.run),
  }
}

async function getDetail(
  { runtime, chatId }: PendingRequest,
  { number, key, from }: z.infer<typeof detailSchema>,
): Promise<Answer<'detail'>> {
  await using runners = await acquireChatRunners(runtime, chatId)
  const record = await loadRunRecord(runners.owner, number)
  const rowDetail = record && buildRowDetail(buildRunTree(record), key, from)
  return rowDetail ? { detail: rowDetail } : { refusal: tabStrings.rowNotFound }
}

async function listRunLinks({ runtime, chatId }: PendingRequest): Promise<Answer<'runs'>> {
  await using runners = await acquireChatRunners(runtime, chatId)
  const { owner } = runners
  const links: RunLink[] = []
  for (const number of (await listRunNumbers(owner)).slice(1)) {
    // Yields between runs: reading a board run's history blocks for milliseconds.
    await new Promise(setImmediate)
    const record = await loadRunOverview(owner, number)
    if (record) links.push(buildRunLink(record))
  }
  return { runs: links }
}

/** A stop has no preconditions. A start with `requestId` that arrives later is a duplicate. */
async function handleStop(
  pendingRequest: PendingRequest,
  requestId: string | undefined,
): Promise<box.TabReply> {
  const { runtime, chatId } = pendingRequest
  await using runners = await acquireChatRunners(runtime, chatId)
  const { owner, ownRunner } = runners
  const wasOpen = isOpen(owner.state.run)
  if (requestId) claimRequest(ownRunner, box.getClaimId(requestId))
  const text = await stopChain(pendingRequest)
  if (wasOpen) printProgress(runtime, owner.chatId, text)
  return {}
}

/** Throws unless the run, and its pause if `kind` is given, are the ones that the user saw. */
function assertRunUnchanged(
  run: Run | undefined,
  seen: RunView['seen'],
  kind?: RunView['kind'],
): void {
  const isSame = isOpen(run) && run.id === seen?.run
  const isSamePause = !kind || (run?.status.kind === kind && run.pauseCount === seen?.pauses)
  if (!isSame || !isSamePause) throw new UserError(userErrors.staleView)
}

const CHOICE_MESSAGES: Partial<Record<ReplyCode, string>> = {
  'again-or-skip': tabStrings.againOrSkip,
  'again-required': tabStrings.rerunRequired,
}

async function handleControl(
  pendingRequest: PendingRequest,
  { action, seen, requestId }: z.infer<typeof controlSchema>,
): Promise<Answer<'control'>> {
  if (action === 'stop') return handleStop(pendingRequest, requestId)
  const answersPause = action !== 'pause' && action !== 'go-on'
  await using runners = await acquireChatRunners(pendingRequest.runtime, pendingRequest.chatId)
  assertRunUnchanged(runners.owner.state.run, seen, answersPause ? 'paused' : 'running')
  if (action === 'pause') {
    pauseChain(runners.owner)
    return {}
  }
  try {
    await resumeChain(
      pendingRequest,
      answersPause && action !== 'resume' ? action : undefined,
      seen,
    )
    return {}
  } catch (error) {
    const refusal = error instanceof RejectedRequestError && CHOICE_MESSAGES[error.reply]
    if (!refusal) throw error
    return { refusal, mustChoose: true }
  }
}

async function handleRemove(
  { runtime, chatId }: PendingRequest,
  { step, seen }: z.infer<typeof removeSchema>,
): Promise<object> {
  await using runners = await acquireChatRunners(runtime, chatId)
  assertRunUnchanged(runners.owner.state.run, seen)
  removeStep(runners.owner, step)
  return {}
}

export function createTabActions(runtime: LocalixRuntime): Record<keyof TabActions, UiAction> {
  const formatReplyText = (text?: string): string | undefined =>
    text && truncateMiddle(text, 2 * MAX_TAB_MESSAGE_LENGTH)
  const createAction =
    <T>(
      schema: z.ZodMiniType<T>,
      callback: (pendingRequest: PendingRequest, params: T, cwd?: string) => Promise<object>,
    ): UiAction =>
    async (payload, { sessionId: chatId, cwd }): Promise<box.TabReply> => {
      const params = schema.safeParse(payload)
      if (!chatId) return { refusal: userErrors.noChat }
      if (!params.success)
        return {
          refusal: formatReplyText(userErrors.formatInvalidPayload(describeMismatch(params.error))),
        }
      const reply: box.TabReply = await withPendingRequest(runtime, chatId, (pendingRequest) =>
        callback(pendingRequest, params.data, cwd),
      ).catch((error: unknown) => ({ refusal: formatError(error) }))
      return {
        ...reply,
        refusal: formatReplyText(reply.refusal),
        message: formatReplyText(reply.message),
      }
    }
  return {
    state: createAction(stateSchema, getTabState),
    detail: createAction(detailSchema, getDetail),
    runs: createAction(z.unknown(), listRunLinks),
    control: createAction(controlSchema, handleControl),
    remove: createAction(removeSchema, handleRemove),
    names: createAction(box.namesSchema, ({ chatId }, params, cwd) =>
      box.listCompletions(runtime, chatId, params, cwd),
    ),
    preview: createAction(box.lineSchema, (pendingRequest, { text }) =>
      box.previewLine(pendingRequest, text),
    ),
    start: createAction(box.startSchema, box.handleStart),
  }
}
