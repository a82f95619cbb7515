// Factories for the chats and messages that Localix's API returns.

export const createPrompt = (id, payload = {}, createdAt = new Date(0).toISOString()) => ({
  id,
  createdAt,
  payload: { role: 'user', content: 'hello', ...payload },
})

export const createReport = (id, origin = 'bg-job') =>
  createPrompt(id, { isInternal: true, origin })

/** A reply with no `content` belongs to a turn that has not started. */
export const createReply = (id, content = 'Done.', payload = {}) =>
  createPrompt(id, { role: 'assistant', content, ...payload })

export const createChat = (messages, fields = {}) => ({
  id: 'chat',
  isRunning: false,
  queuedMessages: [],
  pendingInteractions: [],
  work: [],
  messages,
  ...fields,
})
