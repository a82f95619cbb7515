// A scripted OpenAI-compatible provider on loopback.

const PROMPT_TOKENS = 10

/** Returns the text of an OpenAI chat message, whose `content` is a string or a list of parts. */
export function getMessageText({ content }) {
  return typeof content === 'string' ? content : (content ?? []).map((part) => part.text).join('')
}

/** The default model: replies "Done." and the last success line that `body.messages` asks for. */
export function replyWithSuccess(body) {
  const prompt = body.messages.map(getMessageText).join('\n')
  return { text: `Done.\n\n${prompt.match(/Chain step succeeded: \w+/g)?.at(-1) ?? ''}`.trim() }
}

function encodeCompletion({ text = '', tools, tokens = 10 }, isStream) {
  const toolCalls = tools?.map(({ name, input }, index) => ({
    index,
    id: `call_${crypto.randomUUID()}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }))
  const message = { role: 'assistant', content: text, tool_calls: toolCalls }
  const ending = { index: 0, finish_reason: toolCalls ? 'tool_calls' : 'stop' }
  const usage = {
    prompt_tokens: PROMPT_TOKENS,
    completion_tokens: tokens,
    total_tokens: PROMPT_TOKENS + tokens,
  }
  if (!isStream) return Response.json({ id: 'mock', choices: [{ ...ending, message }], usage })
  const events = [
    JSON.stringify({ id: 'mock', choices: [{ index: 0, delta: message }] }),
    JSON.stringify({ id: 'mock', choices: [{ ...ending, delta: {} }], usage }),
    '[DONE]',
  ]
  return new Response(events.map((event) => `data: ${event}\n\n`).join(''), {
    headers: { 'content-type': 'text/event-stream' },
  })
}

/**
 * Serves `respond(body, signal)`, which returns `{ text, tools: [{ name, input }], tokens }`, or
 * `{ status, error, headers }` for an HTTP error. A request without tools, such as the host's
 * request for a chat title, does not reach `respond`.
 */
export function startProvider(respond) {
  const server = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (request.method !== 'POST') return new Response(null, { status: 404 })
      const body = await request.json()
      const reply = body.tools?.length ? await respond(body, request.signal) : { text: 'Title' }
      if (!reply.status) return encodeCompletion(reply, body.stream)
      const { status, headers, error = { message: 'Scripted error' } } = reply
      return Response.json({ error }, { status, headers })
    },
  })
  return { url: `http://127.0.0.1:${server.port}/v1`, stop: () => server.stop(true) }
}
