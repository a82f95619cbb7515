// A fake of the Kanban app's routes and model tool. The board never starts work itself.

let writeCount = 0
const nextTimestamp = () => new Date(++writeCount).toISOString()

export function addCard(chat, fields = {}) {
  const seq = ++chat.createdCardCount
  const card = {
    id: `LX-${seq}`,
    title: `Card ${seq}`,
    description: '',
    subtasks: [],
    kind: 'task',
    status: 'ready',
    dependsOn: [],
    priority: 0,
    sortOrder: seq,
    agentId: null,
    error: null,
    updatedAt: nextTimestamp(),
    ...fields,
  }
  chat.cards.push(card)
  return card
}

export const editCard = (card, fields) =>
  Object.assign(card, fields, { updatedAt: nextTimestamp() })

export function deleteCard(chat, card) {
  chat.cards.splice(chat.cards.indexOf(card), 1)
  for (const other of chat.cards.filter(({ dependsOn }) => dependsOn.includes(card.id)))
    editCard(other, { dependsOn: other.dependsOn.filter((id) => id !== card.id) })
}

function patchCard(card, { expectedUpdatedAt, ...patch }, createErrorResponse) {
  if (expectedUpdatedAt && expectedUpdatedAt !== card.updatedAt)
    return createErrorResponse(409, 'task_changed')
  if ([card.status, patch.status].includes('cancelled'))
    return createErrorResponse(409, 'invalid_transition')
  return [200, editCard(card, patch)]
}

export function handleKanbanRequest(method, path, { host, query, body, createErrorResponse }) {
  const chat = host.chats.get(query.get('sessionId'))
  if (!host.hasKanban || !chat)
    return createErrorResponse(404, host.hasKanban ? 'no_board' : 'not_found')
  if (path.endsWith('/board')) return [200, { tasks: chat.cards }]
  if (method === 'POST') return [201, addCard(chat, { status: 'backlog', ...body })]
  const card = chat.cards.find(({ id }) => path.endsWith(`/tasks/${id}`))
  if (!card) return createErrorResponse(404, 'task_not_found')
  return method === 'GET' ? [200, card] : patchCard(card, body, createErrorResponse)
}

function findCard(cards, name) {
  const lower = name.toLowerCase()
  return [
    cards.filter(({ id }) => id === name),
    cards.filter(({ id }) => id.startsWith(name)),
    cards.filter(({ id }) => name.startsWith(`${id}-`)),
    cards.filter(({ title }) => title.toLowerCase() === lower),
    cards.filter(({ title }) => name.length > 3 && title.toLowerCase().includes(lower)),
  ].find((found) => found.length === 1)?.[0]
}

const ACTIONS = {
  detail() {},
  take: (card, _input, chat) =>
    editCard(card, { status: 'in_progress', agentId: chat.agent.agentId }),
  complete: (card) => editCard(card, { status: 'done' }),
  block: (card, { note }) => editCard(card, { status: 'blocked', error: note }),
  delete: (card, _input, chat) => deleteCard(chat, card),
  update: (card, { status = card.status, agent = card.agentId, items = card.subtasks }) =>
    editCard(card, { status, agentId: agent, subtasks: items }),
}

/** Runs the `kanban` tool on the board of `chat`. */
export function runKanbanTool(chat, input, deliverHook) {
  if (input.action === 'list') return { content: JSON.stringify(chat.cards) }
  const card = input.task_id && findCard(chat.cards, input.task_id.trim())
  if (!card) return { content: 'No such card', isError: true }
  ACTIONS[input.action](card, input, chat)
  if (input.agent === 'user')
    void deliverHook('onHumanAssigned', {
      sessionId: chat.id,
      messageId: `kanban:${card.id}`,
      text: card.title,
    })
  return { content: `${card.id} is ${card.status}` }
}
