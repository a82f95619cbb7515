// Runs the cases on one real Localix process, with Chain installed from the packed tarball.
import { expect } from 'bun:test'
import { join } from 'node:path'
import { browserPath, launchBrowser } from '../browser/tab-driver'
import { runProgram } from '../integration/cli/helpers'
import { installTarball } from './install-tarball'
import { launchLocalix } from './launcher'
import { LocalixSession } from './localix-session'
import { createTurnAdapter } from './turn-adapter'
import { waitUntil } from './wait'

const SUBAGENT_PROMPT = 'Scripted sub-agent task'
const TOKENS_PER_DOLLAR = 1_000_000
const WINDOW_TIMEOUT_MS = 60_000

class RealSession extends LocalixSession {
  #driver
  #localix
  #subagent
  #page

  constructor(driver, directory) {
    super(directory)
    this.#driver = driver
    this.#localix = driver.localix
    this.request = driver.localix.request
    this.runCli = driver.runCli
  }

  async answerTurn(turn) {
    if (turn.chatId !== this.chatId && turn.prompt.includes(SUBAGENT_PROMPT))
      return this.#answerSubagent()
    const startSubagent = async (options = {}) => {
      this.#subagent = options
      const input = { description: 'audit', prompt: SUBAGENT_PROMPT, run_in_background: true }
      await turn.callTool('Agent', input)
    }
    return this.runTurn({ ...turn, startSubagent })
  }

  /** The sub-agent outlasts its parent's turn, so that its report starts a new turn. */
  async #answerSubagent() {
    const { cost = 0, isHung } = this.#subagent
    if (isHung) await new Promise(() => {})
    await this.waitForIdle(1)
    return { text: 'Audit complete.', tokens: cost * TOKENS_PER_DOLLAR }
  }

  waitUntil = waitUntil
  interruptTurn = (chatId = this.chatId) => this.request(`/sessions/${chatId}/stop`, {})

  async stopSubagent() {
    const [{ id }] = await this.listChildChats()
    await this.waitUntil('the sub-agent runs', async () => (await this.readChat(id)).isRunning)
    await this.interruptTurn(id)
  }

  async restartHost() {
    await this.#localix.kill()
    await this.#localix.start()
  }

  async readNotifications() {
    const { changes } = await this.request('/notifications')
    return changes
      .map(({ entry }) => entry)
      .filter((entry) => entry?.origin?.sessionId === this.chatId)
  }

  async answerConfirmation(isConfirmed) {
    const card = await this.waitUntil(
      'a card opens',
      async () => (await this.readChat()).pendingInteractions[0],
    )
    const payload = { answers: { confirmed: isConfirmed } }
    await this.request('/tools/interact', {
      toolCallId: card.requestId,
      action: 'respond',
      payload,
    })
    return card.payload.command
  }

  /** Returns a Playwright page that shows this chat in Localix's window. */
  async openWindow() {
    this.#driver.browser ??= await launchBrowser()
    // Without this key, the window opens its modal setup dialog.
    const localStorage = [{ name: 'localix.setup.done', value: '1' }]
    const storageState = { cookies: [], origins: [{ origin: this.#localix.baseUrl, localStorage }] }
    this.#page = await this.#driver.browser.newPage({ storageState })
    this.#page.setDefaultTimeout(WINDOW_TIMEOUT_MS)
    await this.#page.goto(`${this.#localix.baseUrl}/#/project/${this.projectId}/${this.chatId}`)
    return this.#page
  }

  async close() {
    await this.#page?.close()
    await this.postMessage('/chain stop')
    await this.interruptTurn()
    await this.request(`/projects/${this.projectId}`, undefined, 'DELETE')
  }
}

export class RealDriver {
  name = 'real Localix'
  #options
  #session
  #sessionCount = 0

  /** `options.command` starts Localix. `options.kanban` is the directory of the built Kanban app. */
  constructor(options) {
    this.#options = options
    this.capabilities = [
      'localix',
      'real-clock',
      'cli',
      options.kanban && 'board',
      browserPath && 'window',
    ]
  }

  runCli = (...args) => {
    const { home } = this.localix
    return runProgram([join(home, 'npm/bin/localix-chain'), ...args], home)
  }

  async start() {
    const { command, kanban } = this.#options
    const respond = createTurnAdapter((turn) => this.#session.answerTurn(turn))
    this.localix = await launchLocalix(command, respond)
    const { home, request } = this.localix
    await installTarball(home)
    if (kanban) await request('/mini-apps/install-local', { dir: kanban, source: kanban })
    const { code, text } = await this.runCli('install')
    expect(code, text).toBe(0)
  }

  async openSession() {
    const directory = join(this.localix.home, `project-${++this.#sessionCount}`)
    const session = (this.#session = new RealSession(this, directory))
    session.projectId = await this.localix.openProject(directory)
    session.chatId = await this.localix.openChat(session.projectId)
    return session
  }

  async stop() {
    await this.browser?.close()
    await this.localix?.close()
  }
}
