// Groups a chat's messages into turns, and determines each turn's origin and ending.
import type { Chat, ChatMessage } from '../api/schemas'
import { LOCALIX_TERMS } from '../host-terms'

export interface Turn {
  prompt: ChatMessage
  /** All messages up to the next prompt, including steering messages and notices. */
  messages: ChatMessage[]
}

export interface TurnInterruption {
  /** `provider-down` is transient. `provider-error` would recur on retry. */
  kind:
    | 'turn-stopped'
    | 'turn-limit'
    | 'prompt-blocked'
    | 'provider-down'
    | 'provider-error'
    | 'restarted'
    | 'subagent-stopped'
  text?: string
}

type Notice = NonNullable<ChatMessage['payload']['systemNotice']>

const CONTINUATION_ORIGINS = new Set(['hook', 'configuration'])
const REPORT_ORIGINS = new Set(['subagent', 'bg-job', 'bg-monitor'])
const AUTOMATIC_ORIGINS = new Set(['loop', 'bg-monitor', 'bg-job', 'external', 'mini-app'])
/** The origins of hidden prompts that the user creates with a button. */
const USER_ACTION_ORIGINS = new Set(['plan-review', 'plan-approved', 'resume'])
const INTERRUPT_NOTICE_KINDS = new Set(['run_failed', 'turn_limit', 'run_interrupted'])
const TEXT_ITEM_TYPES = new Set(['text', 'reasoning'])
/** Matched by text, because an unavailable model has the same `recovery` value. */
const USAGE_LIMIT = 'This connection has reached its usage limit'
const QUEUE_PREVIEW_LENGTH = 140

export const getLastMessageId = ({ messages }: Chat): string | null => messages.at(-1)?.id ?? null

const hasUserRole = ({ payload }: ChatMessage): boolean =>
  payload.role === 'user' && !payload.uiOnly
const isSteeringMessage = ({ payload }: ChatMessage): boolean => payload.origin === 'user-steer'
export const isPrompt = (message: ChatMessage): boolean =>
  hasUserRole(message) && !isSteeringMessage(message)
export const isVisible = (message: ChatMessage): boolean =>
  hasUserRole(message) && !message.payload.isInternal
export const wasQueued = ({ payload }: ChatMessage): boolean => payload.origin === 'user-busy'

export const isFromUser = (message: ChatMessage): boolean =>
  isVisible(message) ||
  (hasUserRole(message) && USER_ACTION_ORIGINS.has(message.payload.origin ?? ''))

/** Returns the command name that Localix ran this message as. Channel messages have none. */
export function getInvokedName({ payload }: ChatMessage): string | undefined {
  const binding = payload.bindings?.find(({ kind }) => kind === 'invocation')
  return binding && (binding.invocation?.name.toLowerCase() ?? '')
}

export const isPlainMessage = (message: ChatMessage): boolean =>
  isFromUser(message) && getInvokedName(message) === undefined

/** True for a hidden prompt that continues the previous turn. */
export const isContinuation = ({ payload }: ChatMessage): boolean =>
  Boolean(payload.isInternal) && CONTINUATION_ORIGINS.has(payload.origin ?? 'hook')

export const isWorkReport = (message: ChatMessage): boolean =>
  isPrompt(message) && REPORT_ORIGINS.has(message.payload.origin ?? '')

/** True for a prompt that neither the user nor a chain requested. */
export const isAutomaticPrompt = ({ payload }: ChatMessage): boolean =>
  AUTOMATIC_ORIGINS.has(payload.origin ?? '')

export const getMessagesAfter = (
  messages: readonly ChatMessage[],
  id: string | null | undefined,
): ChatMessage[] => messages.slice(messages.findIndex((message) => message.id === id) + 1)

export function groupTurns(messages: readonly ChatMessage[]): Turn[] {
  const turns: Turn[] = []
  for (const message of messages) {
    if (isPrompt(message)) turns.push({ prompt: message, messages: [] })
    else turns.at(-1)?.messages.push(message)
  }
  return turns
}

/** Returns the message that the model is currently answering. */
export const findActivePrompt = (messages: readonly ChatMessage[]): ChatMessage | undefined =>
  messages.findLast((message) => hasUserRole(message) && !isContinuation(message))

/** Returns the last turn that is not a continuation. */
export const findActiveTurn = ({ messages }: Chat): Turn | undefined =>
  groupTurns(messages).findLast(({ prompt }) => !isContinuation(prompt))

/** Excludes command output, which can appear among another turn's messages. */
export const isReply = ({ payload }: ChatMessage): boolean =>
  payload.role === 'assistant' && !payload.commandOutput && !payload.uiOnly

const listReplies = ({ messages }: Turn): ChatMessage[] => messages.filter(isReply)

export const getLastReply = (turn: Turn): string =>
  listReplies(turn).findLast(({ payload }) => payload.content.trim())?.payload.content ?? ''

/**
 * Empty if a tool call came last, as in an interrupted turn: `content` then holds older text.
 */
export function getFinalText(turn: Turn): string {
  const { content = '', items } = listReplies(turn).at(-1)?.payload ?? {}
  return TEXT_ITEM_TYPES.has(items?.at(-1)?.type ?? 'text') ? content : ''
}

export const getTurnCost = (turn: Turn): number =>
  listReplies(turn).reduce(
    (sum, { payload }) => sum + (payload.usage?.totalCost ?? 0),
    turn.prompt.subagents?.cost ?? 0,
  )

function parseInterruptNotice(
  { kind, text, recovery }: Notice,
  { prompt }: Turn,
): TurnInterruption {
  if (kind === 'turn_limit') return { kind: 'turn-limit' }
  if (kind === 'run_interrupted') return { kind: 'restarted' }
  if (prompt.payload.promptBlocked) return { kind: 'prompt-blocked', text }
  const isTransient = recovery?.includes('retry') || text.startsWith(USAGE_LIMIT)
  return { kind: isTransient ? 'provider-down' : 'provider-error', text }
}

function getOwnEnding(turn: Turn): TurnInterruption | undefined {
  const notices = turn.messages.map(({ payload }) => payload.systemNotice)
  const notice = notices.find((candidate) => INTERRUPT_NOTICE_KINDS.has(candidate?.kind ?? ''))
  if (notice) return parseInterruptNotice(notice, turn)
  return turn.messages.some(({ payload }) => payload.failed) ? { kind: 'turn-stopped' } : undefined
}

/** A stopped sub-agent outweighs `provider-down`, after which the step would continue by itself. */
export function getTurnInterruption(turn: Turn): TurnInterruption | undefined {
  const ending = getOwnEnding(turn)
  const mayContinue = !ending || ending.kind === 'provider-down'
  return mayContinue && turn.prompt.subagents?.isStopped ? { kind: 'subagent-stopped' } : ending
}

export const hasFailCall = ({ messages }: Turn): boolean =>
  messages.some(({ payload }) => payload.items?.some(({ name }) => name === LOCALIX_TERMS.failTool))

export const hasModelOutput = (turn: Turn): boolean =>
  listReplies(turn).some(({ payload }) => payload.content || payload.items?.length)

/** False if the turn has no output and no interruption: it may not have started yet. */
export const hasTurnStarted = (turn: Turn): boolean =>
  hasModelOutput(turn) || getTurnInterruption(turn) !== undefined

/** After a late retry, the model reads the stored line without the text that a hook added. */
export const wasRetriedLate = (turn: Turn): boolean =>
  listReplies(turn).filter(({ payload }) => !payload.continuedFromMessageId).length > 1

/** A queue item shows the first QUEUE_PREVIEW_LENGTH code units of its message. */
export const findQueuedItemId = ({ queuedMessages }: Chat, line: string): string | undefined =>
  queuedMessages.findLast(({ preview }) => preview === line.trim().slice(0, QUEUE_PREVIEW_LENGTH))
    ?.id

/** Returns the id of the chat that forked this one for a skill. */
export const getForkParentId = ({ sourceToolCallId }: Chat): string | undefined =>
  /^skill-fork:([^:]+):/.exec(sourceToolCallId ?? '')?.[1]

/** Equal for two reads if the chat did not change between them. */
export function computeFingerprint({ messages, runtimeStatus }: Chat): string {
  const digests = messages.map(({ id, payload: { content, items, failed } }) => [
    id,
    content.length,
    items?.length,
    failed,
  ])
  return JSON.stringify([runtimeStatus, digests])
}
