// Runs a plugin's built mod as Localix does: one QuickJS instance per chat, with `$` as its
// only API. Calls are serialized as JSON, and real-time work is tracked for the virtual clock.
import { existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'

/** Evaluated inside the VM. `toHost` is the only function that the host injects. */
const GUEST_SOURCE = `(toHost) => {
  const [hooks, waiting] = [[], []]
  const call = (name) => (...args) =>
    new Promise((yes, no) => toHost('call', JSON.stringify([waiting.push({ yes, no }) - 1, name, args])))
  const $ = {
    command: { register: call('command.register') },
    session: { id: call('session.id') },
    env: { get: call('env.get') },
    fs: { read: call('fs.read') },
    http: { fetch: call('http.fetch') },
  }
  const raise = async (name, event, from = 0) => {
    const at = hooks.findIndex((hook, i) =>
      i >= from && hook.name === name && (hook.command ?? event.command) === event.command)
    return at < 0 ? {} : hooks[at].run($, event, (next) => raise(name, next, at + 1))
  }
  const finish = (id, outcome) => toHost('finish', JSON.stringify([id, outcome]))
  const messages = {
    raise: (id, name, event) =>
      raise(name, event).then((value) => finish(id, { value }), (error) => finish(id, { error: String(error) })),
    settle(id, { value, error }) {
      const { yes, no } = waiting[id]
      delete waiting[id]
      error ? no(new Error(error)) : yes(value)
    },
  }
  return {
    on: (name, ...rest) => void hooks.push({ name, run: rest.pop(), ...rest[0] }),
    toGuest: (kind, json) => void messages[kind](...JSON.parse(json)),
  }
}`

class ModInstance {
  #vm
  #toGuest
  #pendingResolvers = []

  constructor(quickJs, code, api) {
    const vm = (this.#vm = quickJs.newContext())
    const messages = {
      finish: (id, outcome) => this.#pendingResolvers[id](outcome),
      call: (id, name, args) =>
        Promise.try(api[name], ...args)
          .then(
            (value) => ({ value }),
            (error) => ({ error: error.message }),
          )
          .then((outcome) => this.#sendToGuest('settle', id, outcome)),
    }
    using toHost = vm.newFunction('toHost', (kind, json) => {
      // Deferred to a microtask because the VM is still on the call stack.
      const [name, args] = [vm.getString(kind), JSON.parse(vm.getString(json))]
      queueMicrotask(() => void messages[name](...args))
    })
    using setUp = vm.evalCode(GUEST_SOURCE).unwrap()
    using guest = vm.callFunction(setUp, vm.undefined, toHost).unwrap()
    using exports = vm.evalCode(code, 'register.js', { type: 'module' }).unwrap()
    using on = vm.getProp(guest, 'on')
    vm.callMethod(exports, 'register', [on]).unwrap().dispose()
    this.#toGuest = vm.getProp(guest, 'toGuest')
  }

  /** Raises an event in the mod. Resolves to `{ value }` or `{ error }`. */
  raiseEvent(name, event) {
    return new Promise((resolveEvent) =>
      this.#sendToGuest('raise', this.#pendingResolvers.push(resolveEvent) - 1, name, event),
    )
  }

  stop() {
    this.#toGuest.dispose()
    this.#vm.dispose()
  }

  #sendToGuest(kind, ...args) {
    const vm = this.#vm
    if (!vm.alive) return
    using name = vm.newString(kind)
    using json = vm.newString(JSON.stringify(args))
    vm.callFunction(this.#toGuest, vm.undefined, name, json).unwrap().dispose()
    vm.runtime.executePendingJobs().unwrap()
  }
}

export class Mods {
  /** Environment variables of Localix, in addition to `HOME`. */
  env = {}
  /** HTTP requests made by the mod, as `{ url, body }`. */
  requests = []
  /** Registered commands by unqualified name: `{ name, description, argumentHint }`. */
  commands = new Map()
  /** The list is empty for a moment after a restart, although the mod's commands work. */
  isLoading = false
  #host
  #sendRequest
  #mod
  #instances = new Map()

  /** The second argument sends a request to this host and resolves to `{ status, body }`. */
  constructor(host, carry) {
    this.#host = host
    this.#sendRequest = carry
  }

  /** Returns the response body of `GET /rpc/mods`. */
  getListing = () => ({
    mods:
      this.#mod && !this.isLoading
        ? [{ plugin: this.#mod.plugin, version: this.#mod.version, status: 'running' }]
        : [],
    panes: [],
    failures: {},
  })

  /** Unloads the current mod, then loads that of the plugin in `directory`, if any. */
  async load(directory) {
    this.unload()
    const readPluginFile = (path) => readFileSync(join(directory, path), 'utf8')
    if (!existsSync(join(directory, 'hooks/hooks.json'))) return
    const { getQuickJS } = await this.#host.trackRealWork(import('quickjs-emscripten'))
    const { name: plugin, version } = JSON.parse(readPluginFile('.claude-plugin/plugin.json'))
    this.#mod = {
      plugin,
      version,
      code: readPluginFile(
        join('hooks', JSON.parse(readPluginFile('hooks/hooks.json')).modules[0]),
      ),
      quickJs: await this.#host.trackRealWork(getQuickJS()),
    }
    await this.#getInstance(undefined)
  }

  unload() {
    this.stopInstances()
    this.commands.clear()
    this.#mod = undefined
  }

  /** Disposes all instances, as on restart or close. Pending commands never resolve. */
  stopInstances() {
    for (const { instance } of this.#instances.values()) instance.stop()
    this.#instances.clear()
  }

  /** Runs a registered command and returns the text of its output message. */
  async run(chat, command, args) {
    const { plugin } = this.#mod
    const instance = await this.#getInstance(chat)
    const { value, error } = await instance.raiseEvent('command.run', {
      command,
      args: args.trim(),
    })
    if (error) this.#host.appErrors.push(`the mod threw ${error}`)
    return `${plugin}: ${value?.text?.trim() || `/${command} ran.`}`
  }

  async #getInstance(chat) {
    if (!this.#instances.has(chat)) {
      const instance = new ModInstance(this.#mod.quickJs, this.#mod.code, this.#createApi(chat))
      this.#instances.set(chat, { instance, started: instance.raiseEvent('session.start', {}) })
    }
    const { instance, started } = this.#instances.get(chat)
    const { error } = await started
    if (error) this.#host.appErrors.push(`the mod threw ${error}`)
    return instance
  }

  #createApi(chat) {
    const { home } = this.#host
    return {
      'command.register': (spec) => void this.commands.set(spec.name, spec),
      'session.id': () => chat?.id ?? Promise.reject(new Error('No conversation')),
      'env.get': (name) => ({ HOME: home, ...this.env })[name],
      'fs.read': (path) => readFileSync(resolve(home, path), 'utf8'),
      'http.fetch': (url, init) => this.#fetch(url, init),
    }
  }

  async #fetch(url, init) {
    const { method = 'GET', headers = {}, body } = init ?? {}
    this.requests.push({ url, body })
    const isLocalix = new URL(url).port === new URL(this.#host.baseUrl).port
    const fetchDirectly = async () => {
      const response = await fetch(url, { method, headers, body, proxy: false })
      return { status: response.status, body: await response.text() }
    }
    const { status, body: text } = await (isLocalix
      ? this.#sendRequest(url, { method, headers, body, timeoutMs: 30_000 })
      : this.#host.trackRealWork(fetchDirectly()))
    return { status, ok: status < 300, text }
  }
}
