// A `Session` on one Claude Code process, in stream mode or over ACP.
import { Session } from '../session'
import { createTurnAdapter } from '../turn-adapter'
import { waitUntil } from '../wait'
import { connectAcp } from './acp-client'
import { getContentText } from './messages-api'
import { connectStream } from './stream-client'

const CLIENTS = { stream: connectStream, acp: connectAcp }
const TOOL_NAMES = { chain_fail: 'mcp__chain__fail', chain_run: 'mcp__chain__run' }
const SUBAGENT_PROMPT = 'Scripted sub-agent task'
const ANSWER_PREFIX = 'chain: '
/** One answer may carry several of Chain's messages. */
const MESSAGE_START = /\n\n(?=\*\*(?:Paused|Finished|Ended|Failed)|Running step)/

/** Converts a Messages API request to the shape that the turn adapter reads. */
function convertRequest({ messages, model, output_config: config }, chatId) {
  const converted = messages.map((message) => ({
    role: message.content[0]?.type === 'tool_result' ? 'tool' : message.role,
    content: getContentText(message),
  }))
  const system = { role: 'system', content: `Session ID: ${chatId}` }
  return { messages: [system, ...converted], model, reasoning_effort: config?.effort }
}

export class ClaudeCodeSession extends Session {
  /** The text of the whole conversation in each request of the main model. */
  requests = []
  /** Over ACP: the last state that the adapter reported. */
  state = 'idle'
  #rows = []
  #client
  #questions = []
  #pendingTurnCount = 0
  #subagent
  #adapt = createTurnAdapter((turn) => this.#answerTurn(turn))

  constructor(environment, mode) {
    super(environment.directory)
    this.environment = environment
    this.mode = mode
  }

  async connect() {
    const listener = {
      onText: (text) => this.#addText(text),
      onState: (state) => (this.state = state),
      onQuestion: (text) => new Promise((answer) => this.#questions.push({ text, answer })),
    }
    this.#client = await CLIENTS[this.mode](this.environment, listener, this.#client?.sessionId)
  }

  async respond(body) {
    if (getContentText(body.messages[0]).includes(SUBAGENT_PROMPT)) return this.#answerSubagent()
    this.requests.push(body.messages.map(getContentText).join('\n'))
    const reply = await this.#adapt(convertRequest(body, 'main'))
    const tools = reply.tools?.map(({ name, input }) => ({ name: TOOL_NAMES[name] ?? name, input }))
    return { ...reply, tools }
  }

  async #answerTurn(turn) {
    const startSubagent = async (options = {}) => {
      this.#subagent = options
      const input = { description: 'audit', prompt: SUBAGENT_PROMPT, run_in_background: true }
      await turn.callTool('Agent', input)
    }
    const command = /<command-name>(\/\w+)<\/command-name>(?![^]*(<command-name>|\[Chain \w+))/
    const text = command.exec(turn.prompt)?.[1]
    if (text) this.#rows.push({ role: 'user', text })
    this.#pendingTurnCount++
    return this.runTurn({ ...turn, startSubagent }).finally(() => this.#pendingTurnCount--)
  }

  /** The sub-agent outlasts its parent's turn, so that its report starts a new turn. */
  async #answerSubagent() {
    if (this.#subagent.isHung) await new Promise(() => {})
    await this.waitUntil('the parent replies', () =>
      this.#rows.some(({ text }) => /Delegated/.test(text)),
    )
    return { text: 'Audit complete.' }
  }

  #addText(text) {
    if (!text.startsWith(ANSWER_PREFIX)) return void this.#rows.push({ role: 'assistant', text })
    for (const message of text.slice(ANSWER_PREFIX.length).split(MESSAGE_START))
      this.#rows.push({ role: 'command', text: message })
  }

  waitUntil = waitUntil
  sendLine = (line) => this.#client.sendLine(line)
  readTranscript = () => this.#rows
  interruptTurn = () => this.#client.pressStop()

  /** Waits for a message of Chain's that matches `pattern`, and returns it. */
  waitForMessage = (pattern) =>
    this.waitUntil(
      `a message matches ${pattern}`,
      () => this.#rows.find(({ role, text }) => role === 'command' && pattern.test(text))?.text,
    )

  /** During a model turn Claude Code queues the line, so there is no immediate answer. */
  async submit(line) {
    const startIndex = this.#rows.length
    this.#client.sendLine(line)
    if (this.#pendingTurnCount > 0 || !/^\/(chain|self-command)\b/.test(line)) return undefined
    const isAnswer = ({ role, text }) => role === 'command' && !text.startsWith('Running step')
    return this.waitUntil(
      `${line} answers`,
      () => this.#rows.slice(startIndex).find(isAnswer)?.text,
    )
  }

  async answerConfirmation(isConfirmed) {
    const { text, answer } = await this.waitUntil('a question opens', () => this.#questions.shift())
    answer(isConfirmed ? 'Allow' : 'Deny')
    return /^\/.*/m.exec(text)[0]
  }

  /** A resumed headless session shows the pause with the answer to its first input. */
  async restartHost() {
    await this.#client.kill()
    this.#pendingTurnCount = 0
    await this.connect()
    await this.submit('/chain help')
  }

  close = () => this.#client.kill()
}
