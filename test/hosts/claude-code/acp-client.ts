// Talks to Claude Code through its ACP adapter, with protocol version 2, as Localix Code does.
import { spawnJsonLines } from './json-lines'

/** Has the parameters of `connectStream`. Also calls `listener.onState(state)`. */
export async function connectAcp(environment, listener, resumedId) {
  const pendingRequests = new Map()
  const child = spawnJsonLines(['claude-agent-acp'], environment, (message) => {
    if (!message.method) pendingRequests.get(message.id)(message)
    else if (message.method === 'session/update') handleUpdate(message.params.update)
    else if (message.method === 'elicitation/create') void answerForm(message)
  })

  function handleUpdate({ sessionUpdate: kind, content, title, description, state }) {
    if (kind === 'agent_message_chunk') listener.onText(content.text)
    if (kind === 'notice') listener.onText(description ?? title)
    if (kind === 'state_update') listener.onState(state)
  }

  async function answerForm({ id, params: { message, requestedSchema } }) {
    const [field] = Object.keys(requestedSchema.properties)
    const content = { [field]: await listener.onQuestion(message) }
    child.send({ jsonrpc: '2.0', id, result: { action: 'accept', content } })
  }

  function sendRequest(method, params) {
    const { promise, resolve } = Promise.withResolvers()
    const id = pendingRequests.size + 1
    pendingRequests.set(id, resolve)
    child.send({ jsonrpc: '2.0', id, method, params })
    return promise
  }

  await sendRequest('initialize', {
    protocolVersion: 2,
    info: { name: 'chain-tests', version: '1' },
    capabilities: { elicitation: { form: {} } },
  })
  const params = { sessionId: resumedId, cwd: environment.directory, mcpServers: [] }
  const { result, error } = await sendRequest(resumedId ? 'session/resume' : 'session/new', params)
  if (error) throw new Error(`The ACP adapter opened no session: ${JSON.stringify(error)}`)
  const sessionId = resumedId ?? result.sessionId
  return {
    sessionId,
    sendLine: (text) =>
      void sendRequest('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
    pressStop: () =>
      child.send({ jsonrpc: '2.0', method: 'session/cancel', params: { sessionId } }),
    kill: child.kill,
  }
}
