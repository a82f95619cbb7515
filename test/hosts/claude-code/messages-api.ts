// A scripted Anthropic Messages API on loopback.

const INPUT_TOKENS = 10

/** Returns the text of a message or of a tool result, whose `content` is a string or a list of blocks. */
export function getContentText({ content }) {
  if (typeof content === 'string') return content
  return (content ?? []).map((block) => block.text ?? getContentText(block)).join('\n')
}

function encodeBlocks({ text, tools = [] }) {
  const textBlock = [
    { type: 'text', text: '' },
    { type: 'text_delta', text },
  ]
  const toolBlocks = tools.map(({ name, input }) => [
    { type: 'tool_use', id: `toolu_${crypto.randomUUID()}`, name, input: {} },
    { type: 'input_json_delta', partial_json: JSON.stringify(input) },
  ])
  return [...(text ? [textBlock] : []), ...toolBlocks].flatMap(([block, delta], index) => [
    { type: 'content_block_start', index, content_block: block },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ])
}

function encodeResponse(reply, { model, stream }) {
  const usage = { input_tokens: INPUT_TOKENS, output_tokens: 0 }
  const id = `msg_${crypto.randomUUID()}`
  const message = { id, type: 'message', role: 'assistant', model, content: [], usage }
  const delta = { stop_reason: reply.stopReason ?? (reply.tools ? 'tool_use' : 'end_turn') }
  if (!stream)
    return Response.json({ ...message, ...delta, content: [{ type: 'text', text: reply.text }] })
  const events = [
    { type: 'message_start', message },
    ...encodeBlocks(reply),
    { type: 'message_delta', delta, usage: { output_tokens: reply.tokens ?? 10 } },
    { type: 'message_stop' },
  ]
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
  const headers = { 'content-type': 'text/event-stream', ...reply.headers }
  return new Response(body.join(''), { headers })
}

const answerSideCall = ({ model }) =>
  model.startsWith('claude-')
    ? { text: 'Title' }
    : { status: 404, error: { type: 'not_found_error', message: `model: ${model}` } }

/**
 * Serves `respond(body)`, which returns `{ text, tools: [{ name, input }], tokens }`, or
 * `{ status, error, headers }` for an HTTP error. A request without tools, such as the request for a
 * session title, does not reach `respond`.
 */
export function startMessagesApi(respond) {
  const server = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (new URL(request.url).pathname !== '/v1/messages')
        return new Response(null, { status: 404 })
      const body = await request.json()
      const reply = body.tools?.length ? await respond(body) : answerSideCall(body)
      if (!reply.status) return encodeResponse(reply, body)
      const { status, headers, error } = reply
      return Response.json({ type: 'error', error }, { status, headers })
    },
  })
  return { url: `http://127.0.0.1:${server.port}`, stop: () => server.stop(true) }
}
