// Starts a real Localix with an empty HOME, a free loopback port and a scripted provider.
import { closeSync, mkdirSync, mkdtempSync, openSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { replyWithSuccess, startProvider } from './provider'
import { waitUntil } from './wait'

const MODEL_IDS = ['small', 'large']
const CATALOG_SCHEMA = 5
const CATALOG_LIFETIME_MS = 24 * 60 * 60 * 1000
const START_TIMEOUT_MS = 120_000

/** Localix fetches models.dev only if `fetchedAt` is old. Each model costs $1 per million tokens. */
async function writeModelCatalog(home, baseURL) {
  const route = { family: 'openai-compatible', baseURL }
  const describeModel = (id) => ({
    id,
    name: id,
    route,
    input: ['text'],
    output: ['text'],
    attachment: false,
    tools: true,
    reasons: true,
    reasoning: ['low', 'medium', 'high'],
    temperature: true,
    contextWindow: 10_000_000,
    maxOutputTokens: 8_000,
    cost: { input: 1, output: 1 },
  })
  const chat = Object.fromEntries(MODEL_IDS.map((id) => [id, describeModel(id)]))
  const provider = { id: 'mock', name: 'Mock', env: ['MOCK_API_KEY'], settings: [], route }
  const entry = {
    schema: CATALOG_SCHEMA,
    fetchedAt: Date.now() + CATALOG_LIFETIME_MS,
    document: { mock: { ...provider, chat, decision: {} } },
  }
  await Bun.write(join(home, '.localix/model-catalog/models.dev.json'), JSON.stringify(entry))
}

async function findFreePort() {
  const server = Bun.serve({ hostname: '127.0.0.1', port: 0, fetch: () => new Response() })
  const { port } = server
  await server.stop(true)
  return port
}

/** Returns `request(path, body, method)` for the `/rpc` routes. It throws on an error status. */
function createRpcClient(getBaseUrl) {
  return async (path, body, method = body ? 'POST' : 'GET') => {
    const response = await fetch(`${getBaseUrl()}/rpc${path}`, {
      method,
      headers: { 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
      proxy: false,
    })
    const text = await response.text()
    // Where Localix serves its window, an unknown route answers 200 with HTML.
    if (!response.ok || text.startsWith('<'))
      throw new Error(`${method} /rpc${path} gave ${response.status}: ${text}`)
    return text ? JSON.parse(text) : undefined
  }
}

class LocalixProcess {
  home = realpathSync(mkdtempSync(join(tmpdir(), 'chain-localix-')))
  logPath = join(this.home, 'localix.log')
  request = createRpcClient(() => this.baseUrl)
  #command
  #provider
  #child
  #killOnExit = () => this.#signal('SIGKILL')

  constructor(command, respond) {
    this.#command = command
    this.#provider = startProvider(respond)
  }

  /** Starts the process on a new port. After `kill`, it starts on the same HOME. */
  async start() {
    const port = await findFreePort()
    await writeModelCatalog(this.home, this.#provider.url)
    this.baseUrl = `http://127.0.0.1:${port}`
    this.env = {
      PATH: process.env.PATH,
      HOME: this.home,
      SHELL: Bun.which('bash'),
      CHAIN_TEST_TOKEN: process.env.CHAIN_TEST_TOKEN,
      CLAUDE_CODE_EXECUTABLE: join(this.home, 'no-claude'),
    }
    const log = openSync(this.logPath, 'a')
    // `detached` makes a process group, so that a signal also reaches the children of a wrapper.
    this.#child = Bun.spawn(this.#command, {
      // At start, Localix downloads marketplaces and an embedding model. The provider refuses them.
      env: { ...this.env, PORT: String(port), HTTPS_PROXY: new URL(this.#provider.url).origin },
      cwd: this.home,
      stdio: ['ignore', log, log],
      detached: true,
    })
    closeSync(log)
    process.on('exit', this.#killOnExit)
    const description = `Localix answers GET /health (log: ${this.logPath})`
    await waitUntil(description, () => this.#isHealthy(), START_TIMEOUT_MS)
  }

  async #isHealthy() {
    if (this.#child.exitCode !== null)
      throw new Error(`Localix exited with code ${this.#child.exitCode} (log: ${this.logPath})`)
    const response = await fetch(`${this.baseUrl}/health`, { proxy: false }).catch(() => undefined)
    return response?.ok
  }

  #signal(name) {
    if (this.#child.exitCode === null && !this.#child.signalCode)
      process.kill(-this.#child.pid, name)
  }

  async kill() {
    process.off('exit', this.#killOnExit)
    this.#signal('SIGKILL')
    await this.#child.exited
  }

  /** Kills the process, stops the provider and deletes HOME. */
  async close() {
    await this.kill()
    await this.#provider.stop()
    rmSync(this.home, { recursive: true, force: true })
  }

  /** Creates `directory` if needed, and returns the id of its project. */
  async openProject(directory) {
    mkdirSync(directory, { recursive: true })
    return (await this.request('/projects/resolve-path', { path: directory })).project.id
  }

  /** Returns the id of a new chat in `projectId`, in permission mode `bypass`. */
  async openChat(projectId) {
    const route = { modelId: MODEL_IDS[0], providerConnectionId: this.connectionId }
    const { id } = await this.request('/sessions', { projectId, ...route })
    await this.request(`/sessions/${id}`, { permissionMode: 'bypass' }, 'PATCH')
    return id
  }

  /** Posts `prompt` as the window does. */
  send(chatId, prompt) {
    const toolSurface = { capabilities: ['workbench-ui'] }
    return this.request(`/sessions/${chatId}/messages`, { prompt, toolSurface })
  }
}

/** `command` is an argv that starts Localix on $PORT. `respond` scripts the provider. */
export async function launchLocalix(command, respond = replyWithSuccess) {
  const localix = new LocalixProcess(command, respond)
  await localix.start()
  const connection = await localix.request('/provider-connections', {
    providerId: 'mock',
    providerName: 'Mock',
    label: 'Mock',
    authType: 'api-key',
    apiKey: 'made-up',
  })
  localix.connectionId = connection.id
  return localix
}
