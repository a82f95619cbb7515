// One run of the scripted model: the hooks that it fires and the messages that it writes.

const RETRY = ['retry']
/** The system notice for each ending, as `[kind, text, recovery]`. */
const NOTICES = {
  overloaded: ['run_failed', 'The provider had a temporary error.', RETRY],
  'usage-limit': [
    'run_failed',
    'This connection has reached its usage limit.',
    ['open-settings:providers'],
  ],
  'no-model': ['run_failed', 'That model is not available.', ['open-settings:providers']],
  'bad-key': ['run_failed', 'The provider refused the API key or sign-in.', ['sign-in:c1']],
  'provider-error': ['run_failed', 'The run stopped on an unexpected error.'],
  blocked: ['run_failed', 'A hook blocked the prompt.'],
  empty: ['run_failed', 'The agent ended its turn without a reply.', RETRY],
  'turn-limit': ['turn_limit', 'Turn limit reached.', RETRY],
}
const FAILURES = ['overloaded', 'usage-limit', 'no-model', 'bad-key', 'provider-error', 'blocked']
const FAILED_FLAG_ENDINGS = new Set(['stop', ...FAILURES])
const TEXT_ENDINGS = new Set(['reply', 'continue', 'turn-limit'])
/** Endings whose last item is a tool call. They have no `failed` flag and no notice. */
const TOOL_CALL_ENDINGS = new Set(['cut', 'tools-only'])
const OTHER_ENDINGS = new Set(['retry', 'late-retry', 'empty'])
const TOKENS_PER_TURN = 1_000

/** Returns the last success line in `text`, ignoring those inside data blocks. */
const findSuccessLine = (text) =>
  text
    .replace(/<((?:data|task)-[\w-]+)>[^]*?<\/\1>/g, '')
    .match(/Chain step succeeded: [\w-]+/g)
    ?.at(-1)

/** Normalizes a scripted model's return value to `{ endingKind, replyText }`. */
function parseEnding(modelResult, line) {
  const {
    endingKind = 'reply',
    text,
    isVerbatim,
  } = typeof modelResult === 'string' ? { text: modelResult } : { ...modelResult }
  if (
    ![TEXT_ENDINGS, FAILED_FLAG_ENDINGS, TOOL_CALL_ENDINGS, OTHER_ENDINGS].some((known) =>
      known.has(endingKind),
    )
  )
    throw new Error(`No run ends as "${String(endingKind)}"`)
  if (isVerbatim || !TEXT_ENDINGS.has(endingKind)) return { endingKind, replyText: text }
  return { endingKind, replyText: [text ?? 'Done.', line].filter(Boolean).join('\n\n') }
}

/**
 * Returns the messages before `prompt`, with command instructions but without hook rewrites.
 */
function getHistory(chat, prompt) {
  return chat.messages
    .slice(0, chat.messages.indexOf(prompt))
    .filter(({ payload }) => !payload.uiOnly && !payload.promptBlocked)
    .map(({ payload: { role, content, bindings } }) => ({
      role,
      text: [content, bindings?.[0].instruction].filter(Boolean).join('\n\n'),
    }))
}

export class Run {
  isThinking = false
  #host
  #chat
  #app
  #toolSurface
  #abort = new AbortController()
  #reply

  constructor(host, chat, toolSurface) {
    this.#host = host
    this.#chat = chat
    this.#toolSurface = toolSurface
    this.startReply()
  }

  get replyId() {
    return this.#reply.id
  }

  startReply(fields = {}) {
    this.#reply = this.#chat.addMessage({ role: 'assistant', content: '', ...fields })
  }

  stop() {
    if (this.isThinking) this.#abort.abort()
  }

  /** Runs all segments of the turn. Returns the final `runtimeStatus` for a child chat. */
  async answerPrompt(prompt) {
    // Hooks and tools are bound at the start of the run, and survive an app reload.
    this.#app = this.#host.app.getRunBindings(this.#chat)
    let segment = { prompt, number: 0, runsPromptHook: true }
    let endingKind
    while (segment) {
      endingKind = await this.#runSegment(segment)
      this.#host.onRunEnd(this.#chat)
      void this.#app.deliverHook('onSessionEnd', { sessionId: this.#chat.id })
      segment = this.#getNextSegment(endingKind, segment)
    }
    if (endingKind === 'stop') return 'stopped'
    if (FAILURES.includes(endingKind)) return 'failed'
    this.#host.eventCenter.recordRunFinished(this.#chat, this.replyId)
    return 'completed'
  }

  #getNextSegment(endingKind, { prompt, number }) {
    if (endingKind === 'retry') return { prompt, number: number + 1, runsPromptHook: true }
    if (endingKind !== 'late-retry' && endingKind !== 'continue') return undefined
    const origin = this.#chat.continuationOrigin
    const continuationPrompt = { role: 'user', content: 'Keep going.', isInternal: true, origin }
    const next = endingKind === 'continue' ? this.#chat.addMessage(continuationPrompt) : prompt
    this.startReply()
    return { prompt: next, number: number + 1, runsPromptHook: false }
  }

  async #applyPromptHook({ id: messageId, payload }) {
    const text = this.#host.applyOtherAppRewrite(payload.content)
    const event = { sessionId: this.#chat.id, messageId, text }
    return (await this.#app.deliverHook('onUserMessage', event))?.text ?? text
  }

  async #runSegment({ prompt, number, runsPromptHook }) {
    const chat = this.#chat
    const { content: typed, isInternal: hidden = false, bindings } = prompt.payload
    const text = hidden || !runsPromptHook ? typed : await this.#applyPromptHook(prompt)
    const { signal } = this.#abort
    let hasFailed = false
    const turn = {
      chat,
      typed,
      text,
      instruction: bindings?.[0].instruction,
      hidden,
      signal,
      segment: number,
      agent: chat.agent,
      toolSurface: this.#toolSurface,
      history: () => getHistory(chat, prompt),
      write: (replyText) => (this.#reply.payload.content += replyText),
      call: async (tool, input, from = chat) => {
        if (from === chat)
          this.addItem({ type: 'tool_call', name: tool, status: 'completed', input: input ?? {} })
        const result = await this.#app.callTool(tool, input, from, signal)
        hasFailed ||= tool === 'chain_fail' && !result.isError
        if (tool === 'Skill' && !result.isError) await this.#loadSkill(input, typed)
        return result
      },
    }
    this.#host.turns.push(turn)
    const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve))
    this.isThinking = true
    const modelResult = await Promise.race([stopped, this.#host.callModel(turn)])
    this.isThinking = false
    const ending = parseEnding(
      signal.aborted ? { endingKind: 'stop' } : modelResult,
      !hasFailed && findSuccessLine(text),
    )
    await this.#finishSegment(prompt, ending)
    return ending.endingKind
  }

  /** Loading runs the skill's shell embeds. `/name` in `message` unlocks a user-only skill. */
  async #loadSkill({ name }, message) {
    const skill = this.#host.skills.get(name)
    if (!skill?.disableModelInvocation || message.split(/\s+/).includes(`/${name}`))
      await skill?.expand?.('')
  }

  addItem(item) {
    const { payload } = this.#reply
    payload.items = [...(payload.items ?? []), item]
  }

  async #finishSegment(prompt, { endingKind, replyText }) {
    const { id: messageId, payload } = this.#reply
    if (FAILED_FLAG_ENDINGS.has(endingKind)) payload.failed = true
    else this.#chat.addUsage(payload, TOKENS_PER_TURN, this.#host.turnCost)
    if (endingKind === 'blocked') prompt.payload.promptBlocked = true
    if (NOTICES[endingKind]) this.#chat.addNotice(...NOTICES[endingKind])
    if (replyText) this.addItem({ type: 'text' })
    if (TOOL_CALL_ENDINGS.has(endingKind)) this.addItem({ type: 'tool_call', name: 'Bash' })
    if (!replyText) return
    const event = { sessionId: this.#chat.id, messageId, content: replyText }
    const rewrite = payload.failed
      ? undefined
      : await this.#app.deliverHook('onAssistantMessage', event)
    payload.content = rewrite?.content ?? replyText
  }
}
