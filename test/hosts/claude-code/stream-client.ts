// Talks to `claude -p` over stream-json, as the Agent SDK does.
import { spawnJsonLines } from './json-lines'
import { getContentText } from './messages-api'

const ARGUMENTS = [
  '--print',
  '--verbose',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--permission-prompt-tool=stdio',
]

/**
 * Calls `listener.onText(text)` for all that Claude Code shows, and `listener.onQuestion(text)` for
 * a question, which returns the label to answer with. Resumes the session `sessionId`, if given.
 */
export async function connectStream(environment, listener, sessionId) {
  const initialized = Promise.withResolvers()
  const id = sessionId ?? crypto.randomUUID()
  const argv = ['claude', ...ARGUMENTS, sessionId ? '--resume' : '--session-id', id]
  const child = spawnJsonLines(argv, environment, (message) => {
    if (message.type === 'control_response') initialized.resolve()
    if (message.type === 'control_request') void answerPermissionRequest(message)
    if (message.type === 'assistant' && !message.parent_tool_use_id)
      listener.onText(getContentText(message.message))
    if (message.subtype === 'informational') listener.onText(message.content)
  })
  const sendRequest = (subtype) =>
    child.send({ type: 'control_request', request_id: crypto.randomUUID(), request: { subtype } })

  async function answerPermissionRequest({ request_id, request: { input } }) {
    const question = input.questions?.[0].question
    const answers = question && { [question]: await listener.onQuestion(question) }
    const response = { behavior: 'allow', updatedInput: { ...input, answers } }
    child.send({ type: 'control_response', response: { subtype: 'success', request_id, response } })
  }

  sendRequest('initialize')
  await initialized.promise
  return {
    sessionId: id,
    sendLine: (content) => child.send({ type: 'user', message: { role: 'user', content } }),
    pressStop: () => sendRequest('interrupt'),
    kill: child.kill,
  }
}
