// An in-process fake of Localix with a scripted model, based on docs/localix.md.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { systemPlatform } from '../../src/hosts/localix/platform'
import { App } from './app'
import { loadPluginCommands } from './capability-snapshot'
import { Chat } from './chat'
import { realClock, VirtualClock } from './clock'
import { dispatchLine } from './commands'
import { EventCenter } from './event-center'
import { Mods } from './mods'
import { createVirtualPlatform } from './platform'
import { routeRequest } from './routes'

export const DIST = join(import.meta.dir, '../../dist')
const SKILLS = [
  'review',
  'commit',
  'build',
  'test',
  'fix',
  'deploy',
  'implement',
  'note',
  'team:lint',
]
const PLUGIN = join(DIST, 'chain-commands')
const MOD_LOAD_MS = 100
const WINDOW_SURFACE = { capabilities: ['workbench-ui'] }

/** Cached because the simulation starts thousands of hosts. */
let cachedPluginCommands

export class FakeLocalix {
  // Configuration that tests set.
  model = (_turn) => undefined
  confirm = (_card) => false
  /** Middleware for every API request. Returns the response as `[status, body]`. */
  interceptRequest = (_route, forwardRequest) => forwardRequest()
  onSend = (_chat, _line) => {}
  onRunEnd = (_chat) => {}
  onAlert = (_alert) => {}
  /** Return an error message to make the write or append to that path fail. */
  getWriteFault = (_path) => undefined
  getReadFault = (_path) => undefined
  /** How long each of the app's file operations takes. */
  diskDelayMs = (_path) => 0
  /** Replaces bash if set: `(job, signal) => result`, synchronous or asynchronous. */
  shell = undefined
  /** If true, the virtual clock does not advance while a real bash process runs. */
  shellBlocksClock = true
  /** A scripted `CheckoutReader`. If undefined, the real git runs. */
  checkouts = undefined
  /** Another mini app's prompt rewrite, applied before Chain's hook. */
  applyOtherAppRewrite = (text) => text
  /** Cost of each turn in USD, or undefined for an unpriced model. */
  turnCost = 0.25
  models = ['small', 'large']
  /** Skills by name. A name with a colon belongs to a plugin. */
  skills = new Map(SKILLS.map((name) => [name, {}]))
  /** Output of other plugins' mod commands, by unqualified name. */
  modCommands = new Map()
  /** Output of built-in commands, by name: `(args) => ({ text, tone })`. */
  outputs = new Map()
  /** Extra route handlers by `METHOD /path`. They override the default handlers. */
  routes = {}
  agentsWithoutApp = new Set()
  delays = { start: 3, think: 20, teardown: 1, read: 0 }
  interactive = true
  hasKanban = true
  isKeptAwake = false
  loadsWholeTranscript = false

  /** False for a snapshot that lags. */
  listsModCommands = true

  // Recorded activity that tests assert on.
  chats = new Map()
  /** Lines that the app submitted, excluding those for its own mod. */
  sentLines = []
  sentToMod = []
  shells = []
  eventCenter = new EventCenter(this)
  /** All that asked for the user's attention: pauses, warnings and problems. */
  alerts = []
  /** The app's log lines about notifications that it could not deliver. */
  deliveryErrors = []
  turns = []
  requests = []
  problems = []
  confirmations = []
  appErrors = []
  appTimerCount = 0
  appWriteCount = 0
  directoryLookupCount = 0

  #idCount = 0
  #chatCount = 0
  #wallClockOffsetMs = 0
  #process = { isAlive: true }
  #server
  /** Number of pending real-time operations. `advanceTime` waits until it is 0. */
  #pendingRealWorkCount = 0

  /**
   * Starts a host. `transportKind: 'direct'` bypasses the HTTP socket. `time: 'real'` uses the
   * system platform, unless `restarts` is true: only an app on the virtual platform can be
   * killed. `mods: false` disables mods, and `plugin: false` omits the companion plugin.
   */
  static async start({ config = {}, plugin = PLUGIN, ...options } = {}) {
    const host = new FakeLocalix(options)
    host.app.config = config
    await host.#bootProcess()
    if (plugin) await host.installPlugin(plugin)
    return host
  }

  constructor({
    app = join(DIST, 'chain'),
    home,
    transportKind = 'http',
    time = 'virtual',
    mods = true,
    restarts = false,
  }) {
    this.home = home ?? mkdtempSync(join(tmpdir(), 'chain-home-'))
    this.projectDir = join(this.home, 'project')
    for (const directory of [this.projectDir, join(this.home, '.localix')])
      mkdirSync(directory, { recursive: true })
    this.transportKind = transportKind
    this.runsMods = mods
    this.restarts = restarts
    this.clock = time === 'real' ? realClock : new VirtualClock()
    this.app = new App(this, app)
    this.mods = new Mods(this, (url, request) => this.#sendRequest(url, request))
  }

  /** Returns the wall clock time. `shiftWallClock` changes it without affecting timers. */
  now = () => this.clock.now() + this.#wallClockOffsetMs
  shiftWallClock = (ms) => void (this.#wallClockOffsetMs += ms)
  generateId = () => `id${++this.#idCount}`
  getChatDirectory = (chatId) => join(this.home, '.localix/chats', chatId, 'chain')
  sleep = (ms) => new Promise((resolve) => this.schedule(ms, resolve))

  schedule(ms, task) {
    const process = this.#process
    return this.clock.schedule(ms, () => process.isAlive && task())
  }

  openChat(fields = {}) {
    const chat = new Chat(this, ++this.#chatCount, fields)
    this.chats.set(chat.id, chat)
    return chat
  }

  deleteChat(chat) {
    this.chats.delete(chat.id)
    chat.queue.length = 0
    chat.stop()
    chat.isBusy = false
    rmSync(join(this.getChatDirectory(chat.id), '..'), { recursive: true, force: true })
  }

  /** Submits `line` as the user does from the composer. */
  typeLine = (chat, line) => dispatchLine(this, chat, line.trim(), WINDOW_SURFACE)

  async callModel(turn) {
    if (this.delays.think) await this.sleep(this.delays.think)
    return this.model(turn)
  }

  /** Like Localix, truncates `message` to 120 characters of line 1 and drops duplicates. */
  reportProblem({ message, ...problem }) {
    const storedProblem = { ...problem, message: message.split('\n')[0].slice(0, 120) }
    const last = this.problems.findLast(({ source }) => source === storedProblem.source)
    if (last?.message === storedProblem.message && last.detail === storedProblem.detail) return
    this.problems.push(storedProblem)
    this.recordAlert(storedProblem)
  }

  /** The notifications that the app raised and has not removed. */
  get notifications() {
    return [...this.eventCenter.entries.values()].filter(
      ({ topic }) => topic === 'application.notification',
    )
  }

  recordAlert(alert) {
    this.alerts.push(alert)
    this.onAlert(alert)
  }

  async installPlugin(directory = PLUGIN) {
    this.removePlugin()
    const commands =
      directory === PLUGIN
        ? (cachedPluginCommands ??= loadPluginCommands(directory))
        : loadPluginCommands(directory)
    for (const [name, command] of commands) this.skills.set(name, { ...command })
    if (this.runsMods) await this.mods.load(directory)
  }

  removePlugin() {
    for (const name of this.skills.keys()) if (name.startsWith('chain:')) this.skills.delete(name)
    this.mods.unload()
  }

  async trackRealWork(work) {
    this.#pendingRealWorkCount++
    try {
      return await work
    } finally {
      this.#pendingRealWorkCount--
    }
  }

  /** Advances the virtual clock by `ms`, firing the timers that become due. */
  async advanceTime(ms = 1_000) {
    const deadline = this.clock.now() + ms
    do {
      do await new Promise(setImmediate)
      while (this.#pendingRealWorkCount > 0)
    } while (this.clock.fireNextTimer(deadline))
  }

  /**
   * Kills the process without shutdown hooks, calls `whileStopped`, and boots a new process on
   * the same disk. Pending timers and responses are lost.
   */
  async restart(whileStopped = () => {}) {
    this.#killProcess()
    whileStopped()
    this.isKeptAwake = false
    this.#process = { isAlive: true }
    for (const chat of this.chats.values()) chat.recoverAfterRestart()
    this.mods.isLoading = true
    this.schedule(MOD_LOAD_MS, () => (this.mods.isLoading = false))
    await this.#bootProcess()
  }

  close() {
    this.#killProcess()
    rmSync(this.home, { recursive: true, force: true })
  }

  #killProcess() {
    this.#process.isAlive = false
    this.appTimerCount = 0
    this.#process.onKill?.()
    this.app.unloadBackend()
    this.mods.stopInstances()
    void this.#server?.stop(true)
  }

  async #bootProcess() {
    const fetch = (request) => this.#serveHttpRequest(request)
    if (this.transportKind === 'http')
      this.#server = Bun.serve({ hostname: '127.0.0.1', port: 0, idleTimeout: 0, fetch })
    this.baseUrl = `http://127.0.0.1:${this.#server?.port ?? 0}`
    const endpoint = JSON.stringify({ pid: process.pid, baseUrl: this.baseUrl })
    writeFileSync(join(this.home, '.localix/localix.db.api-runtime.json'), endpoint)
    const sendRequest = (url, request) => this.#sendRequest(url, request)
    this.platform =
      this.clock === realClock && !this.restarts
        ? undefined
        : createVirtualPlatform(this, this.#process, sendRequest)
    await this.app.load()
  }

  async #handleRequest(url, request) {
    const route = `${request.method} ${url.pathname}`
    this.requests.push(route)
    const [status, json] = await this.interceptRequest(route, () =>
      routeRequest(this, { ...request, url }),
    )
    return { status, body: json === undefined ? '' : JSON.stringify(json) }
  }

  async #serveHttpRequest(request) {
    const headers = request.headers.toJSON()
    const body = await request.text()
    // Virtual time may advance while the host handles the app's request.
    const inTransitCount = 'x-in-transit' in headers ? 1 : 0
    this.#pendingRealWorkCount -= inTransitCount
    const reply = await this.#handleRequest(new URL(request.url), {
      method: request.method,
      headers,
      body,
    })
    this.#pendingRealWorkCount += inTransitCount
    return new Response(reply.body, { status: reply.status })
  }

  #sendRequest(url, request) {
    if (this.transportKind === 'direct') return this.#handleRequest(new URL(url), request)
    const headers = { ...request.headers, 'x-in-transit': '1' }
    return this.trackRealWork(systemPlatform.transport(url, { ...request, headers }))
  }
}
