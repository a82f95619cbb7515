// The HTTP API of the fake Localix. Each handler returns `[status, body]`.
import { z } from 'zod'
import { getCapabilitySnapshot } from './capability-snapshot'
import { dispatchLine } from './commands'
import { handleKanbanRequest } from './kanban'

const UI_ACTION_TIMEOUT_MS = 15_000

const createErrorResponse = (status, code) => [
  status,
  { error: { code, message: code.replaceAll('_', ' ') } },
]

const textSchema = z.string().trim().min(1)
const title = textSchema.max(200)
const routeSchema = z
  .object({
    modelId: textSchema,
    providerConnectionId: textSchema.nullable(),
    reasoningEffort: z.enum(['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']),
  })
  .partial()
const permissionMode = z.enum(['default', 'plan', 'bypass', 'autonomous'])
const createSessionSchema = z
  .strictObject({ title, projectId: textSchema, agentId: textSchema, ...routeSchema.shape })
  .partial()
const patchSessionSchema = z.strictObject({ title, permissionMode, route: routeSchema }).partial()
const messageLimitSchema = z.coerce.number().int().min(1).max(5000)
const messageSchema = z.object({
  prompt: textSchema,
  toolSurface: z.object({ capabilities: z.array(textSchema) }).optional(),
})
const webhookSchema = z.object({
  sessionId: textSchema,
  prompt: z.string().min(1).max(65_536),
  source: textSchema,
})
const invokeActionSchema = z.object({
  app: textSchema,
  viewId: textSchema,
  action: textSchema,
  sessionId: textSchema.optional(),
  projectId: z.string().nullish(),
  payload: z.unknown().optional(),
})

function getChatSummary(chat) {
  const { id, seq, title, projectId, sessionKind, permissionMode, runtimeStatus, agent } = chat
  const fields = { id, seq, title, projectId, sessionKind, permissionMode, runtimeStatus }
  return {
    ...fields,
    agent,
    lastMessageAt: chat.messages.at(-1)?.createdAt,
    parentSessionId: chat.parentSessionId,
    sourceToolCallId: chat.sourceToolCallId,
    messageCount: chat.messages.length,
  }
}

/** Like Localix, snapshots the messages before reading `isRunning`, so they can be stale. */
async function getChatDetail(host, chat, limit) {
  const loaded = host.loadsWholeTranscript ? chat.messages : chat.messages.slice(-limit)
  const initialSnapshot = {
    ...getChatSummary(chat),
    sessionUsage: chat.usage && { ...chat.usage },
    messages: JSON.parse(JSON.stringify(loaded)).slice(-limit),
  }
  if (host.delays.read) await host.sleep(host.delays.read)
  const queuedMessages = chat.queue.map(({ id, content, origin, delivery }) => ({
    id,
    kind: origin ? 'wake' : 'user',
    source: origin ?? 'user-busy',
    delivery,
    preview: content.slice(0, 140),
  }))
  const { work, questions: pendingInteractions, isRunning } = chat
  return { ...initialSnapshot, queuedMessages, work, pendingInteractions, isRunning }
}

function removeQueuedMessage(chat, itemId) {
  const index = chat.queue.findIndex(({ id }) => id === itemId)
  if (index < 0) return { removed: false, reason: 'not_found' }
  if (index === 0 && !chat.isRunning) return { removed: false, reason: 'leased' }
  chat.queue.splice(index, 1)
  return { removed: true }
}

/** Applies a PATCH, adding a notice for each change of permission mode, model or effort. */
function patchChat(chat, { route: changes = {}, ...fields }) {
  const notices = [
    ['permission_mode_change', fields.permissionMode, chat.permissionMode],
    ['model_change', changes.modelId, chat.agent?.modelId],
    ['reasoning_change', changes.reasoningEffort, chat.agent?.reasoningEffort],
  ]
  for (const [kind, next, current] of notices)
    if (next && next !== current) chat.addNotice(kind, next)
  return Object.assign(chat, fields, { agent: chat.agent && { ...chat.agent, ...changes } })
}

async function invokeUiAction({ host, body }) {
  const { app } = host
  const { app: name, action, sessionId, projectId, payload = null } = invokeActionSchema.parse(body)
  // A user-level install matches only a request without a project.
  const isFound = app.isEnabled && name === app.manifest.name && app.projectId === (projectId ?? '')
  if (!isFound) return createErrorResponse(404, 'mini_app_not_enabled')
  if (!app.hasAction(action)) return createErrorResponse(404, 'mini_app_ui_action_not_found')
  const { promise, resolve } = Promise.withResolvers()
  const cancel = host.schedule(UI_ACTION_TIMEOUT_MS, () =>
    resolve(createErrorResponse(503, 'mini_app_ui_action_timeout')),
  )
  app.invokeAction(action, payload, sessionId && { id: sessionId }).then(
    (result) => resolve([200, { result }]),
    (error) => {
      host.appErrors.push(`the action ${action} threw ${error.stack}`)
      resolve(createErrorResponse(500, 'internal_error'))
    },
  )
  return promise.finally(cancel)
}

const getKeepAwakeToggle = (host) => ({
  id: 'keep-awake',
  available: true,
  enabled: host.isKeptAwake,
})

const CHAT_ROUTES = {
  async 'GET '({ host, chat, query }) {
    return [
      200,
      await getChatDetail(host, chat, messageLimitSchema.parse(query.get('messageLimit') ?? 5000)),
    ]
  },
  async 'POST /messages'({ host, chat, body }) {
    const { prompt: line, toolSurface } = messageSchema.parse(body)
    const isModCommand = host.mods.commands.has(line.split(/\s/, 1)[0].slice(1))
    host[isModCommand ? 'sentToMod' : 'sentLines'].push({ chat, line })
    if (!isModCommand) host.onSend(chat, line)
    return [202, await dispatchLine(host, chat, line, toolSurface)]
  },
  'POST /stop'({ chat }) {
    const returned = chat.queue.filter(({ origin }) => !origin).map(({ content }) => ({ content }))
    chat.queue = chat.queue.filter(({ origin }) => origin)
    return [200, { stopped: Boolean(chat.stop()), returned }]
  },
  'POST /queue/remove': ({ chat, body }) => [200, removeQueuedMessage(chat, body.itemId)],
  'PATCH ': ({ chat, body }) => [
    200,
    getChatSummary(patchChat(chat, patchSessionSchema.parse(body))),
  ],
  'DELETE '({ host, chat }) {
    host.deleteChat(chat)
    return [204]
  },
}

const ROUTES = {
  'GET /rpc/capabilities/snapshot': ({ host, query }) => [
    200,
    getCapabilitySnapshot(host, query.get('projectId')),
  ],
  'GET /rpc/sessions': ({ host }) => [
    200,
    { sessions: [...host.chats.values()].map((chat) => getChatSummary(chat)) },
  ],
  'POST /rpc/sessions'({ host, body }) {
    const parsed = createSessionSchema.parse(body)
    const { title: requestedTitle, projectId = 'default', ...agent } = parsed
    // The default permission mode is a user setting, so a new chat may start in any mode.
    const chat = host.openChat({
      projectId,
      permissionMode: 'autonomous',
      ...(requestedTitle && { title: requestedTitle }),
    })
    chat.agent = { ...chat.agent, ...agent }
    return [201, getChatSummary(chat)]
  },
  async 'POST /rpc/webhook/messages'({ host, body }) {
    const { sessionId, prompt, source } = webhookSchema.parse(body)
    const chat = host.chats.get(sessionId)
    if (!chat) return createErrorResponse(409, 'webhook_send_failed')
    const content = `[External: ${source}]\n\n${prompt}`
    const sent = await chat.withSendLock(() => chat.admitPrompt({ content, origin: 'external' }))
    return [200, { queued: false, ...sent }]
  },
  'GET /rpc/system/toggles': ({ host }) => [200, { toggles: [getKeepAwakeToggle(host)] }],
  'POST /rpc/system/toggles/keep-awake'({ host, body }) {
    host.isKeptAwake = z.boolean().parse(body.enabled)
    return [200, getKeepAwakeToggle(host)]
  },
  // A project's id is its path.
  'POST /rpc/projects/resolve-path': ({ body }) => [
    200,
    { project: { id: textSchema.parse(body.path) } },
  ],
  'GET /rpc/mini-apps': ({ host }) => [200, { miniApps: [host.app.getListing()] }],
  'POST /rpc/mini-apps/ui-actions/invoke': invokeUiAction,
  'GET /rpc/mods': ({ host }) => [200, host.mods.getListing()],
  'POST /rpc/notifications/ops': ({ host, body }) => host.eventCenter.applyOps(body),
}

function handleChatRequest(method, path, request) {
  const [, id, rest] = /^\/rpc\/sessions\/([^/]+)(.*)$/.exec(path) ?? []
  const handler = CHAT_ROUTES[`${method} ${rest}`]
  if (!handler) return createErrorResponse(404, 'not_found')
  const chat = request.host.chats.get(decodeURIComponent(id))
  return chat ? handler({ ...request, chat }) : createErrorResponse(404, 'session_not_found')
}

export async function routeRequest(host, { method, url, headers, body }) {
  if (method !== 'GET' && headers['content-type'] !== 'application/json')
    return createErrorResponse(403, 'client_header_required')
  const request = {
    host,
    query: url.searchParams,
    body: body ? JSON.parse(body) : {},
    createErrorResponse,
  }
  try {
    if (url.pathname.startsWith('/rpc/kanban/'))
      return handleKanbanRequest(method, url.pathname, request)
    const name = `${method} ${url.pathname}`
    const handler = host.routes[name] ?? ROUTES[name]
    return await (handler ? handler(request) : handleChatRequest(method, url.pathname, request))
  } catch (error) {
    if (error instanceof z.ZodError) return createErrorResponse(400, 'validation_error')
    throw error
  }
}
