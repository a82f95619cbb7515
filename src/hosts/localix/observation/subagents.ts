// The cost and outcome of sub-agents. No hook reports them, and a chat's own usage leaves them out.
import * as z from 'zod/mini'
import { type ApiCall, buildChatPath, buildReadRoute, hasStatus } from '../api/http'
import {
  type Chat,
  chatListSchema,
  type ChatMessage,
  chatSchema,
  type ToolCall,
  toolCallSchema,
} from '../api/schemas'
import { groupTurns, isPrompt, isReply, type Turn } from './transcript'

const SUBAGENT_TOOLS = new Set(['Agent', 'SendMessage', 'Workflow', 'TaskStop'])
/** A sub-agent has a few messages for each prompt that it got. */
const MAX_SUBAGENT_MESSAGES = 500
/** The id under which `work` and the `Jobs` tool list a sub-agent. No chat records it. */
const WORK_ID = /^sub-\d+$/

const detailsSchema = z.object({ items: z.array(toolCallSchema) })
const inputSchema = z.catch(
  z.partial(z.object({ task_id: z.string(), to: z.string(), run_in_background: z.boolean() })),
  {},
)

type ChatSummary = z.infer<typeof chatListSchema>['sessions'][number]

export interface Subagent {
  chat: Chat
  isStoppedByUser: boolean
  /** It has ended in the background, so its report is queued or about to be. */
  sendsReport: boolean
  /** A poll or an end hook showed that it ran during the same task. */
  wasSeenRunning: boolean
}

const listToolCalls = ({ payload }: ChatMessage): ToolCall[] =>
  payload.items?.filter(({ name }) => SUBAGENT_TOOLS.has(name ?? '')) ?? []

export const hasSubagentCall = (messages: readonly ChatMessage[]): boolean =>
  messages.some((message) => listToolCalls(message).length > 0)

/** The chat ids of the sub-agents that are running for `chat`. */
export const listRunningSubagents = ({ work }: Chat): string[] =>
  work.flatMap(({ toolCallId }) => /^subagent:(.+)/.exec(toolCallId ?? '')?.[1] ?? [])

/** `toolDetails=deferred` omits the input and result of consecutive calls, so those are fetched. */
async function readToolCalls(
  call: ApiCall,
  chatId: string,
  messages: readonly ChatMessage[],
): Promise<ToolCall[]> {
  const callsByMessage = messages.map(async (message) => {
    const calls = listToolCalls(message)
    if (calls.every(({ input }) => input !== undefined)) return calls
    const path = `${buildChatPath(chatId)}/messages/${encodeURIComponent(message.id)}` as const
    const { items } = await call(`GET ${path}/tool-details`, detailsSchema)
    return items.filter(({ name }) => SUBAGENT_TOOLS.has(name ?? ''))
  })
  return (await Promise.all(callsByMessage)).flat()
}

const findSourceCall = (chat: Chat, calls: readonly ToolCall[]): ToolCall | undefined =>
  calls.find(({ id }) => id === chat.sourceToolCallId)

/** Whether the last call that addressed `chat`, or the workflow that started it, is a `TaskStop`. */
function isStoppedByModel(chat: Chat, calls: readonly ToolCall[]): boolean {
  const sourceResult = findSourceCall(chat, calls)?.resultText ?? ''
  const lastCall = calls.findLast(({ status, input, resultText }) => {
    const { task_id: taskId, to = taskId } = inputSchema.parse(input)
    if (status !== 'completed' || !to) return false
    const hasName = Boolean(chat.taskName && resultText?.includes(`\`${chat.taskName}\``))
    return to === chat.id || hasName || sourceResult.includes(`task_id="${to}"`)
  })
  return lastCall?.name === 'TaskStop'
}

const isStopByWorkId = ({ name, status, input }: ToolCall): boolean =>
  name === 'TaskStop' &&
  status === 'completed' &&
  WORK_ID.test(inputSchema.parse(input).task_id ?? '')

function listStoppedByUser(chats: readonly Chat[], calls: readonly ToolCall[]): Chat[] {
  const unexplained = chats.filter(
    (chat) => chat.runtimeStatus === 'stopped' && !isStoppedByModel(chat, calls),
  )
  return unexplained.length > calls.filter(isStopByWorkId).length ? unexplained : []
}

function sendsReport(chat: Chat, calls: readonly ToolCall[]): boolean {
  const { name = 'Agent', input } = findSourceCall(chat, calls) ?? {}
  const isBackground = name === 'Agent' && inputSchema.parse(input).run_in_background !== false
  return isBackground && chat.runtimeStatus !== 'stopped'
}

export function ignoreDeleted(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error
  return undefined
}

/**
 * Reads the ended sub-agents of `chatId` that were started by a call in `messages`, wrote
 * after the first prompt in `messages`, or are among `knownIds`. A sub-agent cannot start another.
 */
export async function readSubagents(
  call: ApiCall,
  chatId: string,
  messages: readonly ChatMessage[],
  knownIds: ReadonlySet<string> = new Set(),
): Promise<Subagent[]> {
  const startTime = messages.find(isPrompt)?.createdAt
  const callIds = new Set(messages.flatMap(listToolCalls).map(({ id }) => id))
  const isRelevant = ({ id, sourceToolCallId }: ChatSummary, time?: string | null): boolean =>
    knownIds.has(id) ||
    callIds.has(sourceToolCallId ?? '') ||
    (startTime !== undefined && (time ?? startTime) >= startTime)
  const { sessions } = await call('GET /rpc/sessions', chatListSchema)
  const reads = sessions
    .filter((summary) => summary.parentSessionId === chatId && summary.sessionKind === 'subagent')
    .filter(
      (summary) =>
        summary.runtimeStatus !== 'running' && isRelevant(summary, summary.lastMessageAt),
    )
    .map(async (summary) => {
      const chat = await call(buildReadRoute(summary.id, MAX_SUBAGENT_MESSAGES), chatSchema).catch(
        ignoreDeleted,
      )
      return chat && isRelevant(summary, chat.messages.at(-1)?.createdAt) ? [chat] : []
    })
  const chats = (await Promise.all(reads)).flat()
  if (chats.length === 0) return []
  const calls = await readToolCalls(call, chatId, messages)
  const stoppedByUser = listStoppedByUser(chats, calls)
  return chats.map((chat) => ({
    chat,
    isStoppedByUser: stoppedByUser.includes(chat),
    sendsReport: sendsReport(chat, calls),
    wasSeenRunning: knownIds.has(chat.id),
  }))
}

/**
 * The turns during which `subagent` can have run. Timestamps alone do not show that: after the clock
 * is set back, a sub-agent of an earlier turn has later ones.
 */
function listCandidateTurns(
  turns: readonly Turn[],
  { chat, wasSeenRunning }: Subagent,
): readonly Turn[] {
  if (wasSeenRunning) return turns
  const startIndex = turns.findIndex(({ messages }) =>
    messages
      .flatMap(listToolCalls)
      .some(({ id, name }) => id === chat.sourceToolCallId || name === 'SendMessage'),
  )
  return startIndex < 0 ? [] : turns.slice(startIndex)
}

/** The turn during which `message` of `subagent` was created, or else the turn that started it. */
function findOwnerTurn(
  turns: readonly Turn[],
  subagent: Chat,
  message?: ChatMessage,
): Turn | undefined {
  return (
    turns.findLast(({ prompt }) => message && prompt.createdAt <= message.createdAt) ??
    turns.find(({ messages }) => findSourceCall(subagent, messages.flatMap(listToolCalls)))
  )
}

/** Returns `messages`, with the sub-agents of each turn summed up in `subagents` of its prompt. */
export function attachSubagents(
  messages: readonly ChatMessage[],
  subagents: readonly Subagent[],
): ChatMessage[] {
  const turns = groupTurns(messages)
  const totals = new Map<ChatMessage | undefined, ChatMessage['subagents']>()
  const addToTurn = (turn: Turn | undefined, cost: number, isStopped: boolean): void => {
    const total = totals.get(turn?.prompt) ?? { cost: 0, isStopped }
    totals.set(turn?.prompt, { cost: total.cost + cost, isStopped: total.isStopped || isStopped })
  }
  for (const subagent of subagents) {
    const { chat, isStoppedByUser } = subagent
    const candidateTurns = listCandidateTurns(turns, subagent)
    for (const message of chat.messages.filter(isReply))
      addToTurn(
        findOwnerTurn(candidateTurns, chat, message),
        message.payload.usage?.totalCost ?? 0,
        false,
      )
    addToTurn(findOwnerTurn(candidateTurns, chat, chat.messages.at(-1)), 0, isStoppedByUser)
  }
  return messages.map((message) =>
    totals.has(message) ? { ...message, subagents: totals.get(message) } : message,
  )
}
