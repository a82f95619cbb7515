// Adapts the provider's requests to turns. A turn with tool calls spans several requests.
import { getMessageText } from './provider'

const HTTP_ERRORS = {
  'usage-limit': {
    status: 429,
    error: { code: 'insufficient_quota', message: 'You exceeded your current quota.' },
  },
  'bad-key': { status: 401, error: { code: 'invalid_api_key', message: 'Incorrect API key.' } },
}

/** Returns the provider's `respond`. `runTurn(turn)` gives `{ text, tokens }` or `{ error }`. */
export function createTurnAdapter(runTurn) {
  /** By chat id, the turn that awaits a tool result. */
  const suspendedTurns = new Map()

  return ({ messages, model: modelId, reasoning_effort: effort }) => {
    const texts = messages.map(getMessageText)
    const chatId = [...texts.join('\n').matchAll(/^Session ID: (\S+)/gm)].at(-1)?.[1]
    const inputIndex = messages.findLastIndex(({ role }) => role === 'assistant') + 1
    const input = texts.slice(Math.max(inputIndex, 1)).join('\n\n')
    const { promise, resolve, reject } = Promise.withResolvers()
    const suspended = suspendedTurns.get(chatId)
    suspendedTurns.delete(chatId)
    if (suspended && messages[inputIndex].role === 'tool') {
      Object.assign(suspended, { resolve, reject }).resume(input)
      return promise
    }
    const pending = { resolve, reject }
    const callTool = (name, toolInput) =>
      new Promise((resume) => {
        suspendedTurns.set(chatId, Object.assign(pending, { resume }))
        pending.resolve({ tools: [{ name, input: toolInput }] })
      })
    runTurn({ prompt: input, chatId, modelId, effort, callTool }).then(
      (reply) => pending.resolve(HTTP_ERRORS[reply.error] ?? reply),
      (error) => pending.reject(error),
    )
    return promise
  }
}
