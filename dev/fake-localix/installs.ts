// Adds the install routes and commands to the fake Localix, which then loads only what they install.
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { z } from 'zod'
import { App } from './app'
import { getCapabilitySnapshot } from './capability-snapshot'

const APP_MANIFEST = '.localix-mini-app/mini-app.json'
const PLUGIN_MANIFEST = '.claude-plugin/plugin.json'
const RECORD = '.localix-install.json'
const LOCAL = 'localix-local-install'

const path = z.string().refine(isAbsolute)
const appRequestSchema = z.object({ name: z.literal('chain'), projectId: z.string().nullish() })
const readJson = (directory, file) =>
  existsSync(join(directory, file))
    ? JSON.parse(readFileSync(join(directory, file), 'utf8'))
    : undefined

function copyDirectory(from, to) {
  rmSync(to, { recursive: true, force: true })
  cpSync(from, to, { recursive: true })
}

const withTone = (tone, text) => ({ tone, text })

export class Installs {
  /** The `version` and `miniAppContract` fields of `GET /health`. */
  release = { version: '0.1.0-beta.30' }
  /** Localix enables an app by name, so this applies to every copy. */
  isAppEnabled = false
  /** `{ source, enabled }` once a plugin named chain is installed. */
  plugin = undefined
  #host
  #loadCount = 0

  constructor(host) {
    this.#host = host
    this.pluginDir = join(host.home, '.localix/plugins/chain')
    this.projects = [{ id: 'shop', workingDir: host.projectDir }]
    host.app.disable()
    host.platform?.shared.clear()
    host.removePlugin()
    rmSync(join(host.home, '.localix/mini-apps-data'), { recursive: true, force: true })
    Object.assign(host.routes, this.#createAppRoutes(), this.#createPluginRoutes(), {
      'GET /health': () => [200, { status: 'ok', productId: 'localix-api', ...this.release }],
      'GET /rpc/projects': () => [200, { projects: this.projects }],
    })
    host.outputs.set('mini-app', (args) => this.#runAppCommand(args))
    host.outputs.set('plugin', (args) => this.#runPluginCommand(args))
  }

  /** The user-level copy takes precedence. */
  #findApp(projectId) {
    const project = this.projects.find(({ id }) => id === projectId)
    return [{ id: '', workingDir: this.#host.home }, ...(project ? [project] : [])]
      .map(({ id, workingDir }) => ({ id, dir: join(workingDir, '.localix/mini-apps/chain') }))
      .find(({ dir }) => readJson(dir, APP_MANIFEST))
  }

  /** Rescans the app directories. The old backend is shut down last. */
  async #reload() {
    const host = this.#host
    const [old, found] = [host.app, this.#findApp(this.projects[0]?.id)]
    if (found && this.isAppEnabled) {
      // Copied to a unique path, since a module is imported only once.
      const loaded = join(host.home, `.localix/loaded/${++this.#loadCount}`)
      copyDirectory(found.dir, loaded)
      host.app = Object.assign(new App(host, loaded), { config: old.config, projectId: found.id })
      await host.app.load()
    }
    old.disable()
  }

  async #setAppEnabled(enabled) {
    if (this.isAppEnabled === enabled) return
    this.isAppEnabled = enabled
    await this.#reload()
  }

  #createAppRoutes() {
    return {
      'GET /rpc/mini-apps': ({ query }) => {
        const { dir } = this.#findApp(query.get('projectId')) ?? {}
        const record = dir && { ...readJson(dir, APP_MANIFEST), dir, enabled: this.isAppEnabled }
        const kanban = this.#host.hasKanban && { name: 'kanban', dir: '/kanban', enabled: true }
        return [200, { miniApps: [record, kanban].filter(Boolean) }]
      },
      'POST /rpc/mini-apps/install-local': async ({ body, createErrorResponse }) => {
        const { dir } = z.object({ dir: path, source: path }).parse(body)
        const { name, version } = readJson(dir, APP_MANIFEST)
        const target = join(this.#host.home, '.localix/mini-apps', name)
        if (existsSync(target) && readJson(target, RECORD)?.kind !== LOCAL)
          return createErrorResponse(409, 'mini_app_name_taken')
        copyDirectory(dir, target)
        writeFileSync(join(target, RECORD), JSON.stringify({ kind: LOCAL, version }))
        this.isAppEnabled = true
        await this.#reload()
        return [200, { name, version, warnings: [] }]
      },
      'POST /rpc/mini-apps/enable': async ({ body, createErrorResponse }) => {
        const { projectId, enabled } = appRequestSchema.extend({ enabled: z.boolean() }).parse(body)
        if (!this.#findApp(projectId)) return createErrorResponse(404, 'mini_app_not_found')
        await this.#setAppEnabled(enabled)
        return [204]
      },
    }
  }

  /** With `undefined`, removes it. */
  async setPlugin(plugin) {
    this.plugin = plugin
    this.#host.removePlugin()
    if (!plugin) return rmSync(this.pluginDir, { recursive: true, force: true })
    copyDirectory(plugin.source, this.pluginDir)
    if (plugin.enabled) await this.#host.installPlugin(this.pluginDir)
  }

  #getPluginRecord() {
    const { name, version } = readJson(this.pluginDir, PLUGIN_MANIFEST)
    return { name, version, dir: this.pluginDir, provides: { skills: [] }, ...this.plugin }
  }

  #createPluginRoutes() {
    return {
      'GET /rpc/capabilities/snapshot': ({ host, query }) => {
        const listed = getCapabilitySnapshot(host, query.get('projectId'))
        const others = listed.plugins
          .filter(({ name }) => name !== 'chain')
          .map((other) => ({ ...other, version: '1.0.0', source: 'local' }))
        const plugins = this.plugin ? [this.#getPluginRecord(), ...others] : others
        return [200, { ...listed, plugins }]
      },
    }
  }

  async #runAppCommand(args) {
    if (args === 'reload') await this.#reload()
    else if (/^(en|dis)able chain$/.test(args)) await this.#setAppEnabled(args.startsWith('en'))
  }

  /** A subcommand's arguments are split at whitespace and joined with single spaces. */
  async #runPluginCommand(args) {
    const [subcommand, ...words] = args.replace(' --scope user', '').split(/\s+/)
    const argument = words.join(' ')
    if (subcommand === 'install') {
      if (this.plugin)
        return withTone('neutral', 'Plugin "chain" is already installed (scope: user).')
      if (!readJson(argument, PLUGIN_MANIFEST))
        return withTone('error', 'Install failed: no plugin')
      await this.setPlugin({ source: argument, enabled: true })
      return withTone('success', 'Installed `chain` for all chats and enabled it.')
    }
    if (argument !== 'chain' || !this.plugin)
      return withTone('error', `${subcommand} failed: No plugin named "${argument}"`)
    if (subcommand === 'update') {
      await this.setPlugin(this.plugin)
      return withTone('success', `Updated \`chain\` to v${this.#getPluginRecord().version}.`)
    }
    if (subcommand !== 'remove') throw new Error(`The fake has no /plugin ${subcommand}.`)
    await this.setPlugin(undefined)
    return withTone('success', 'Removed `chain`.')
  }
}
