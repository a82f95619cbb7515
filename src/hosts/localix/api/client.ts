// Every call that the app makes to Localix.
import { nanoid } from 'nanoid'
import type { Card } from '../../../engine/model/cards'
import type { ChatSetup, ModelRoute } from '../../../engine/model/task'
import { takeHead } from '../../../shared/text'
import { readSubagents, type Subagent } from '../observation/subagents'
import { APP_NAME, type Catalog, readCatalog } from './catalog'
import { type ApiCall, buildChatPath, buildReadRoute, getHttpFailure } from './http'
import {
  appsSchema,
  boardSchema,
  cardSchema,
  type Chat,
  chatListSchema,
  type ChatMessage,
  chatSchema,
  modeSchema,
  modsSchema,
  notificationChangesSchema,
  removedSchema,
  type ReturnedMessage,
  stoppedSchema,
  type SubmitResponse,
  submitResponseSchema,
  toggleSchema,
  togglesSchema,
} from './schemas'

/** A skill's embedded shell commands run within the request, for up to 10 minutes in total. */
const SEND_TIMEOUT_MS = 15 * 60_000
/** The value that the Localix window sends. Without it, a turn has no UI tools. */
const TOOL_SURFACE = { capabilities: ['workbench-ui'] }

/** Enough messages for one or two turns. */
const DEFAULT_MESSAGE_LIMIT = 12
/** The most messages that one read returns. */
export const MAX_MESSAGE_LIMIT = 5_000
/** Localix rejects longer strings. */
const MAX_TITLE_LENGTH = 200
const MAX_BODY_LENGTH = 4_000
const MAX_OP_COUNT = 200

export interface NotificationFact {
  key: string
  category: 'human-input' | 'agent'
  severity: 'success' | 'warning'
  title: string
  body: string
  chatId: string
  projectId: string | null
}

interface CreatedChat {
  id: string
  hasMode: boolean
}

export interface Client {
  readChat(chatId: string, messageLimit?: number): Promise<Chat>
  fetchCatalog(projectId: string): Promise<Catalog>
  /** True if Chain is enabled for the project's default agent. */
  hasApp(projectId: string): Promise<boolean>
  hasMod(): Promise<boolean>
  /** The only route that runs a slash command. */
  submitLine(chatId: string, line: string, bindings?: unknown[]): Promise<SubmitResponse>
  /** Starts a hidden turn that is not attributed to the user. It never runs a command. */
  submitHiddenPrompt(chatId: string, text: string): Promise<SubmitResponse>
  removeQueuedMessage(chatId: string, itemId: string): Promise<boolean>
  /** Ends the chat's running turn. Returns the user's queued messages, which it also removes. */
  stopTurn(chatId: string): Promise<ReturnedMessage[]>
  isKeptAwake(): Promise<boolean>
  /** Does nothing on a system that Localix cannot keep awake. */
  setKeptAwake(isEnabled: boolean): Promise<void>
  renameChat(chatId: string, title: string): Promise<void>
  fetchSetup(chatId: string): Promise<ChatSetup>
  /** Localix clamps the effort to what the model offers. */
  setRoute(chatId: string, route: Partial<ModelRoute>): Promise<void>
  /** Calls `onCreated` with the new chat's id before its permission mode is set. */
  createChat(
    setup: ChatSetup,
    title: string,
    onCreated?: (id: string) => void,
  ): Promise<CreatedChat>
  /** Returns the chat ids of this chat's forked skills, newest first. */
  listForks(chatId: string): Promise<string[]>
  readSubagents(
    chatId: string,
    messages: readonly ChatMessage[],
    knownIds?: ReadonlySet<string>,
  ): Promise<Subagent[]>
  /** Adds a row to the Event Center, in place of any with the same key. */
  raiseNotification(fact: NotificationFact): Promise<void>
  removeNotifications(keys: readonly string[]): Promise<void>
  listCards(chatId: string): Promise<Card[]>
  /** Undefined once the card is deleted. */
  fetchCard(chatId: string, id: string): Promise<Card | undefined>
  /** Returns the updated card. Fails with status 409 if the card changed since it was read. */
  moveCard(
    chatId: string,
    card: Pick<Card, 'id' | 'updatedAt'>,
    status: string,
    error?: string,
  ): Promise<Card>
}

export const buildKanbanPath = (chatId: string, path: string): `/${string}` =>
  `/rpc/kanban/${path}?sessionId=${encodeURIComponent(chatId)}`

const buildCardPath = (chatId: string, id: string): `/${string}` =>
  buildKanbanPath(chatId, `tasks/${encodeURIComponent(id)}`)

export function getChatSetup({ projectId, permissionMode, agent }: Chat): ChatSetup {
  if (!agent) return { projectId, permissionMode }
  const { agentId, modelId, providerConnectionId = null, reasoningEffort } = agent
  const route = { modelId, providerConnectionId, reasoningEffort: reasoningEffort ?? undefined }
  return { projectId, permissionMode, agentId, route }
}

/** A chat with no model has an empty `modelId`, which Localix rejects in a write. */
const buildRouteBody = (route?: Partial<ModelRoute>): object => ({
  ...route,
  modelId: route?.modelId || undefined,
})

async function createChat(
  call: ApiCall,
  { projectId, permissionMode, agentId, route }: ChatSetup,
  title: string,
  onCreated?: (id: string) => void,
): Promise<CreatedChat> {
  const body = {
    projectId,
    title: takeHead(title.trim(), MAX_TITLE_LENGTH) || undefined,
    ...buildRouteBody(route),
  }
  const { id } = await call('POST /rpc/sessions', modeSchema, { ...body, agentId })
  onCreated?.(id)
  const patched = await call(`PATCH ${buildChatPath(id)}`, modeSchema, { permissionMode })
  return { id, hasMode: patched.permissionMode === permissionMode }
}

async function listForks(call: ApiCall, chatId: string): Promise<string[]> {
  const { sessions } = await call('GET /rpc/sessions', chatListSchema)
  return sessions
    .filter((candidate) => candidate.sourceToolCallId?.startsWith(`skill-fork:${chatId}:`))
    .toSorted((a, b) => b.seq - a.seq)
    .map(({ id }) => id)
}

async function hasMod(call: ApiCall): Promise<boolean> {
  const { mods } = await call('GET /rpc/mods', modsSchema)
  return mods.some(({ plugin, status }) => plugin === APP_NAME && status === 'running')
}

async function applyNotificationOps(call: ApiCall, ops: object[]): Promise<void> {
  for (let index = 0; index < ops.length; index += MAX_OP_COUNT) {
    const batch = ops.slice(index, index + MAX_OP_COUNT).map((op) => ({ id: nanoid(), ...op }))
    await call('POST /rpc/notifications/ops', notificationChangesSchema, { ops: batch })
  }
}

function raiseNotification(
  call: ApiCall,
  { chatId, projectId, ...fields }: NotificationFact,
): Promise<void> {
  const fact = {
    ...fields,
    topic: 'application.notification',
    title: takeHead(fields.title.trim(), MAX_TITLE_LENGTH),
    body: takeHead(fields.body.trim(), MAX_BODY_LENGTH),
    origin: { kind: 'session', sessionId: chatId, projectId },
  }
  // Localix ignores a raise whose key it already has.
  return applyNotificationOps(call, [
    { op: 'remove', key: fact.key },
    { op: 'raise', fact },
  ])
}

async function isKeptAwake(call: ApiCall): Promise<boolean> {
  const { toggles } = await call('GET /rpc/system/toggles', togglesSchema)
  return toggles.some(({ id, enabled }) => id === 'keep-awake' && enabled)
}

async function setKeptAwake(call: ApiCall, enabled: boolean): Promise<void> {
  try {
    await call('POST /rpc/system/toggles/keep-awake', toggleSchema, { enabled })
  } catch (error) {
    if (getHttpFailure(error)?.code !== 'toggle_unavailable') throw error
  }
}

export function createClient(call: ApiCall): Client {
  const readChat: Client['readChat'] = (chatId, messageLimit = DEFAULT_MESSAGE_LIMIT) =>
    call(buildReadRoute(chatId, messageLimit), chatSchema)
  const patchChat = async (chatId: string, fields: object): Promise<void> => {
    await call(`PATCH ${buildChatPath(chatId)}`, modeSchema, fields)
  }
  const submitHiddenPrompt: Client['submitHiddenPrompt'] = (sessionId, text) =>
    call('POST /rpc/webhook/messages', submitResponseSchema, {
      sessionId,
      prompt: text,
      source: APP_NAME,
    })
  return {
    readChat,
    fetchCatalog: (projectId) => readCatalog(call, projectId),
    async hasApp(projectId) {
      const query = `projectId=${encodeURIComponent(projectId)}`
      const { miniApps } = await call(`GET /rpc/mini-apps?${query}`, appsSchema)
      return miniApps.some(({ name, enabled }) => name === APP_NAME && enabled)
    },
    hasMod: () => hasMod(call),
    submitLine(chatId, line, bindings) {
      const body = { prompt: line, bindings, toolSurface: TOOL_SURFACE }
      return call(
        `POST ${buildChatPath(chatId)}/messages`,
        submitResponseSchema,
        body,
        SEND_TIMEOUT_MS,
      )
    },
    submitHiddenPrompt,
    async removeQueuedMessage(chatId, itemId) {
      const response = await call(`POST ${buildChatPath(chatId)}/queue/remove`, removedSchema, {
        itemId,
      })
      return response.removed
    },
    async stopTurn(chatId) {
      return (await call(`POST ${buildChatPath(chatId)}/stop`, stoppedSchema, {})).returned
    },
    isKeptAwake: () => isKeptAwake(call),
    setKeptAwake: (isEnabled) => setKeptAwake(call, isEnabled),
    renameChat: (chatId, title) =>
      patchChat(chatId, { title: takeHead(title.trim(), MAX_TITLE_LENGTH) }),
    fetchSetup: async (chatId) => getChatSetup(await readChat(chatId, 1)),
    setRoute: (chatId, route) => patchChat(chatId, { route: buildRouteBody(route) }),
    createChat: (setup, title, onCreated) => createChat(call, setup, title, onCreated),
    readSubagents: (chatId, messages, knownIds) => readSubagents(call, chatId, messages, knownIds),
    listForks: (chatId) => listForks(call, chatId),
    raiseNotification: (fact) => raiseNotification(call, fact),
    removeNotifications: (keys) =>
      applyNotificationOps(
        call,
        keys.map((key) => ({ op: 'remove', key })),
      ),
    listCards: async (chatId) =>
      (await call(`GET ${buildKanbanPath(chatId, 'board')}`, boardSchema)).tasks,
    fetchCard: (chatId, id) =>
      call(`GET ${buildCardPath(chatId, id)}`, cardSchema).catch((error: unknown) => {
        // A disabled Kanban or a deleted chat also returns 404.
        if (getHttpFailure(error)?.code === 'task_not_found') return undefined
        throw error
      }),
    moveCard(chatId, { id, updatedAt }, status, error) {
      const fields = { status, error: error ?? null, expectedUpdatedAt: updatedAt }
      return call(`PATCH ${buildCardPath(chatId, id)}`, cardSchema, fields)
    },
  }
}
