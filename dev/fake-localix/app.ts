// Loads a built mini app as Localix does: `register` is called several times per load, and the
// previous backend is shut down last.
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { runKanbanTool } from './kanban'

const HOOK_TIMEOUT_MS = 5_000
const MAX_UI_RESULT_BYTES = 256 * 1024
const MAX_WAKE_LENGTH = 2_000

export class App {
  config = {}
  isEnabled = false
  /** ID of the project that the app is installed in, or '' for a user-level install. */
  projectId = ''
  /** Returns how many times to deliver a hook event: 0 drops it, 2 duplicates it. */
  getDeliveryCount = (_hook, _event) => 1
  #host
  #revision = 0
  #register
  #backend
  #uiActions
  #runRegistration

  constructor(host, directory) {
    this.#host = host
    this.directory = directory
    this.manifest = JSON.parse(
      readFileSync(join(directory, '.localix-mini-app/mini-app.json'), 'utf8'),
    )
  }

  /** Returns the app's entry in `GET /rpc/mini-apps`. */
  getListing() {
    const { name, version } = this.manifest
    const { isEnabled: enabled, projectId } = this
    return { name, version, enabled, projectId, scope: projectId ? 'project' : 'global' }
  }

  listCommands() {
    const specs = this.isEnabled ? Object.entries(this.manifest.commands) : []
    return new Map(specs.map(([name, spec]) => [`${this.manifest.name}:${name}`, spec]))
  }

  /** Loads the backend. Called at startup, on a config change and when the app is enabled. */
  async load() {
    const entry = `${join(this.directory, this.manifest.backend)}?revision=${this.#revision}`
    const { register } = await this.#host.trackRealWork(import(entry))
    this.#register = (kind) => register(this.#createContext(kind), this.#host.platform)
    this.#register('settings')
    const previousBackend = this.#backend
    this.isEnabled = true
    this.#backend = this.reconcile()
    previousBackend?.onShutdown()
    this.#runRegistration = this.#register('run')
  }

  /** Simulates a changed backend file by importing a second instance of the module. */
  replaceBackend() {
    this.#revision = 1 - this.#revision
    return this.load()
  }

  /**
   * Simulates toggling another app: Localix calls `register` again, keeps the returned
   * `uiActions`, and discards the rest without calling `onShutdown`.
   */
  reconcile() {
    const { backend } = this.#register('boot')
    this.#uiActions = backend.uiActions
    return backend
  }

  disable() {
    const activeBackend = this.#backend
    this.unloadBackend()
    activeBackend?.onShutdown()
  }

  unloadBackend() {
    this.isEnabled = false
    this.#backend = this.#runRegistration = this.#uiActions = undefined
  }

  /** The hooks and tools registered for runs, without the delivery wrapper. */
  get registration() {
    return this.#runRegistration
  }

  deliverHook(name, event) {
    return this.getRunBindings().deliverHook(name, event)
  }

  /**
   * Returns `deliverHook` and `callTool` for `chat`. If the app is not enabled for the chat's
   * agent, it has no hooks or tools there.
   */
  getRunBindings(chat?) {
    const isDenied = chat && (!chat.hasApp || this.#host.agentsWithoutApp.has(chat.agent?.agentId))
    const { hooks = {}, tools = [] } = (!isDenied && this.#runRegistration) || {}
    const deliverHook = (name, event) => this.#callHook(hooks, name, event)
    return { deliverHook, callTool: (...call) => this.#callTool(deliverHook, tools, ...call) }
  }

  hasAction = (action) => Object.hasOwn(this.#uiActions ?? {}, action)

  async invokeAction(action, payload, chat) {
    const scope = {
      userId: 'local-user',
      projectId: this.projectId,
      sessionId: chat?.id,
      cwd: this.#host.projectDir,
    }
    const json = JSON.stringify((await this.#uiActions[action](payload, scope)) ?? null)
    if (Buffer.byteLength(json) > MAX_UI_RESULT_BYTES) throw new Error('The result is too large')
    return JSON.parse(json)
  }

  /** The rows of a command's picker, from a new process. `picker` names a command or an argument of `chain`. */
  async listOptions(picker, query, chat, env = {}) {
    const command = picker === 'self-command' ? picker : 'chain'
    const { optionsScript, name } = this.manifest.commands[command].args.find(
      (arg) => picker === command || arg.name === picker,
    )
    const input = {
      query,
      command,
      argName: name,
      sessionId: chat?.id,
      cwd: this.#host.projectDir,
      config: {},
    }
    const child = Bun.spawn([process.execPath, join(this.directory, optionsScript)], {
      cwd: this.#host.projectDir,
      env: { HOME: this.#host.home, ...env },
      stdin: new Blob([JSON.stringify(input)]),
    })
    return new Response(child.stdout).json()
  }

  async #callHook(hooks, name, event) {
    const { clock, appErrors } = this.#host
    const startedAt = clock.now()
    try {
      const calls = Array.from({ length: this.getDeliveryCount(name, event) }, () =>
        Promise.resolve(hooks[name]?.(event)),
      )
      return (await Promise.all(calls)).at(-1)
    } catch (error) {
      appErrors.push(`${name} threw ${error.stack}`)
    } finally {
      if (clock.now() - startedAt > HOOK_TIMEOUT_MS * 0.6)
        appErrors.push(`${name} came near its time limit`)
    }
  }

  async #callTool(deliverHook, tools, toolName, input, chat, signal) {
    const host = this.#host
    const tool = tools.find(({ name }) => name === toolName)
    if (!tool && toolName.startsWith('chain_')) return { content: 'No such tool', isError: true }
    if (tool && !tool.inputSchema.safeParse(input).success)
      return { content: 'Invalid input', isError: true }
    const decision = await deliverHook('onPreToolCall', { sessionId: chat.id, toolName, input })
    if (decision?.block) return { content: decision.block, isError: true }
    if (tool)
      return tool.execute(host.generateId(), input, signal, () => {}, this.#createToolContext(chat))
    if (toolName === 'kanban') return runKanbanTool(chat, input, deliverHook)
    const note = await deliverHook('onPostToolCall', { sessionId: chat.id, toolName, input })
    return {
      content: note ? `ran\n\n[mini-app:chain] ${note.appendContent.slice(0, 1024)}` : 'ran',
    }
  }

  #createToolContext(chat) {
    const host = this.#host
    const request = async (card) => {
      if (typeof card.createdAt !== 'number') host.appErrors.push('createdAt is not a number')
      if (!host.interactive) await new Promise(() => {})
      host.confirmations.push(card.payload)
      return { payload: { answers: { confirmed: await host.confirm(card.payload) } } }
    }
    return { session: { id: chat.id }, interactive: host.interactive, humanInLoop: { request } }
  }

  /** Creates `ctx.host`, which Localix provides only to registrations outside a run. */
  #createHostApi() {
    const { chats } = this.#host
    return {
      workspaceScope: {
        resolveSessionRoot: async (_user, id) => chats.get(id)?.cwd ?? null,
      },
      async wake({ sessionId, message }) {
        if (!chats.has(sessionId)) return { status: 'missed' }
        if (!message.trim() || message.length > MAX_WAKE_LENGTH) return { status: 'refused' }
        chats
          .get(sessionId)
          .admitPrompt({ content: `[Mini app: chain]\n\n${message}`, origin: 'mini-app' })
        return { status: 'delivered' }
      },
    }
  }

  #createContext(kind) {
    const host = this.#host
    const ensureDirectory = (directory) => (mkdirSync(directory, { recursive: true }), directory)
    const defaults = Object.entries(this.manifest.config).map(([key, spec]) => [key, spec.default])
    const resolveDataDir = async (_user, id) => {
      host.directoryLookupCount++
      if (!host.chats.has(id)) throw new Error('Session not found')
      return ensureDirectory(host.getChatDirectory(id))
    }
    const listDataDirs = async () =>
      readdirSync(ensureDirectory(join(host.home, '.localix/chats')))
        .map((sessionId) => ({ sessionId, dir: host.getChatDirectory(sessionId) }))
        .filter(({ dir }) => existsSync(dir))
    const reportProblem = (problem) => host.reportProblem({ ...problem, inChat: kind === 'run' })
    return {
      z,
      userId: 'local-user',
      cwd: kind === 'run' ? host.projectDir : host.home,
      config: { ...Object.fromEntries(defaults), ...this.config },
      dataDir: ensureDirectory(join(host.home, '.localix/mini-apps-data/chain/data')),
      stateDir: ensureDirectory(join(host.home, '.localix/mini-apps-data/chain/state')),
      runtime: { baseUrl: host.baseUrl },
      log: (line) =>
        host[line.startsWith('Delivery to ') ? 'deliveryErrors' : 'appErrors'].push(`log: ${line}`),
      sessionStorage: kind === 'boot' ? { resolveDataDir, listDataDirs } : { resolveDataDir },
      reportProblem: kind === 'settings' ? undefined : reportProblem,
      host: kind === 'run' ? undefined : this.#createHostApi(),
    }
  }
}
