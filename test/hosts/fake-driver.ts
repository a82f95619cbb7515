// Runs the cases on the fake in dev/fake-localix, on virtual time. Each case gets a new host.
import { expect } from 'bun:test'
import { FakeLocalix } from '../../dev/fake-localix'
import { endTurnWith, replyWith } from '../../dev/fake-localix/chat'
import { loadCommandFile } from '../../dev/fake-localix/commands'
import { Installs } from '../../dev/fake-localix/installs'
import { routeRequest } from '../../dev/fake-localix/routes'
import { runCli, createTempDirectory } from '../integration/cli/helpers'
import { LocalixSession } from './localix-session'

const TICK_MS = 50
const MAX_TICK_COUNT = 500
const MAX_TICK_WAIT_MS = 50
const SUBAGENT_DURATION_MS = 1_000

class FakeSession extends LocalixSession {
  #host
  #chat
  #confirmation
  #pendingTick

  constructor(host) {
    super(host.projectDir)
    this.#host = host
    this.#chat = host.openChat({ permissionMode: 'bypass' })
    this.chatId = this.#chat.id
    this.projectId = this.#chat.projectId
    for (const [name, path] of this.skillPaths) {
      const forks = /^context: fork$/m.test(this.readFile(path.slice(this.directory.length)))
      host.skills.set(name, { ...loadCommandFile(path, this.directory), forks })
    }
    host.turnCost = 0.000_02
    host.model = (turn) => this.#answerTurn(turn)
    host.confirm = ({ command }) => {
      this.#confirmation = { command, ...Promise.withResolvers() }
      return this.#confirmation.promise
    }
  }

  async #answerTurn({ chat, text, instruction, agent, call }) {
    const reply = await this.runTurn({
      prompt: [text, instruction].filter(Boolean).join('\n\n'),
      chatId: chat.id,
      modelId: agent.modelId,
      effort: agent.reasoningEffort,
      callTool: async (name, input) => (await call(name, input)).content,
      startSubagent: async ({ cost, isHung } = {}) =>
        void chat.startSubagent(isHung ? Infinity : SUBAGENT_DURATION_MS, { cost }),
    })
    return reply.error ? endTurnWith(reply.error) : replyWith(reply.text)
  }

  /** A running `/sh` holds virtual time, so a tick is awaited for `MAX_TICK_WAIT_MS` at most. */
  #tick() {
    this.#pendingTick ??= this.#host
      .advanceTime(TICK_MS)
      .then(() => (this.#pendingTick = undefined))
    return Promise.race([this.#pendingTick, Bun.sleep(MAX_TICK_WAIT_MS)])
  }

  async waitUntil(description, condition) {
    for (let tickCount = 0; tickCount < MAX_TICK_COUNT; tickCount++) {
      const value = await condition()
      if (value) return value
      await this.#tick()
    }
    throw new Error(`Timed out after ${MAX_TICK_COUNT} ticks waiting until ${description}`)
  }

  async request(path, body, method = body ? 'POST' : 'GET') {
    const response = routeRequest(this.#host, {
      method,
      url: new URL(`/rpc${path}`, this.#host.baseUrl),
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    })
    await new Promise(setImmediate)
    await this.waitUntil(`${path} answers`, () => Bun.peek.status(response) !== 'pending')
    const [status, json] = await response
    if (status >= 400)
      throw new Error(`${method} /rpc${path} gave ${status}: ${JSON.stringify(json)}`)
    return json && JSON.parse(JSON.stringify(json))
  }

  readNotifications = async () => [...this.#host.eventCenter.entries.values()]
  interruptTurn = async () => void this.#chat.stop()
  restartHost = () => this.#host.restart()

  /** Virtual time advances meanwhile, as `run --wait` waits for a chain. */
  async runCli(...args) {
    const result = runCli(this.#host.home, ...args)
    while (Bun.peek.status(result) === 'pending') await Promise.all([this.#tick(), Bun.sleep(10)])
    return result
  }

  async stopSubagent() {
    const [{ id }] = await this.listChildChats()
    this.#host.chats.get(id).stop()
  }

  async answerConfirmation(isConfirmed) {
    const { command, resolve } = await this.waitUntil('a card opens', () => this.#confirmation)
    this.#confirmation = undefined
    resolve(isConfirmed)
    return command
  }

  async close() {
    this.#host.close()
    expect(this.#host.appErrors).toEqual([])
  }
}

export const fakeDriver = {
  name: 'fake Localix',
  capabilities: ['localix', 'cli', 'board'],
  async start() {},
  async stop() {},
  async openSession(requires) {
    if (!requires.includes('cli')) return new FakeSession(await FakeLocalix.start())
    const host = await FakeLocalix.start({ home: createTempDirectory(), plugin: false })
    new Installs(host)
    const { code, text } = await runCli(host.home, 'install')
    expect(code, text).toBe(0)
    return new FakeSession(host)
  },
}
