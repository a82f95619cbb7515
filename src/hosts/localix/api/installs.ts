// The HTTP calls that list, install and enable mini apps, and list plugins and mods.
// Plugins have no install route: they are changed by `/plugin` commands in a chat.
import * as z from 'zod/mini'
import { APP_NAME } from './catalog'
import { type ApiCall, getHttpFailure } from './http'

/** Localix copies and validates the directory before it responds. */
const WRITE_TIMEOUT_MS = 60_000

const packageSchema = z.object({
  name: z.string(),
  version: z.optional(z.string()),
  enabled: z.boolean(),
  dir: z.string(),
  error: z.optional(z.string()),
})
const pluginSchema = z.extend(packageSchema, { source: z.optional(z.string()) })
const projectSchema = z.object({ id: z.string(), workingDir: z.string() })
const modListSchema = z.object({
  mods: z.array(z.object({ plugin: z.string(), status: z.string() })),
  failures: z.record(z.string(), z.string()),
})
const actionResultSchema = z.object({ result: z.object({ text: z.string() }) })

export type InstalledPackage = z.infer<typeof packageSchema>
export type InstalledPlugin = z.infer<typeof pluginSchema>
type Project = z.infer<typeof projectSchema>

export interface InstallClient {
  listProjects(): Promise<Project[]>
  /** The copy that the project's chats use. Without `projectId`, the user-level copy. */
  findApp(name: string, projectId?: string): Promise<InstalledPackage | undefined>
  /** Installs and enables the app. False if the target holds a copy that Localix did not install. */
  installApp(directory: string): Promise<boolean>
  enableApp(projectId?: string): Promise<void>
  /** The user-level plugin named chain. Localix loads no mod from a project's plugin. */
  findPlugin(): Promise<InstalledPlugin | undefined>
  /** `status` is undefined if Localix has not loaded Chain's mod. */
  getModState(): Promise<{ status: string | undefined; error: string | undefined }>
  /** Invokes the app's `command` action, as the mod does, and returns the reply's text. */
  invokeCommand(chatId: string, projectId: string | undefined, payload: object): Promise<string>
}

export function createInstallClient(call: ApiCall): InstallClient {
  const postRequest = async (path: `/${string}`, body: object): Promise<void> => {
    await call(`POST /rpc${path}`, z.unknown(), body, WRITE_TIMEOUT_MS)
  }
  return {
    listProjects: async () =>
      (await call('GET /rpc/projects', z.object({ projects: z.array(projectSchema) }))).projects,
    async findApp(name, projectId = '') {
      const schema = z.object({ miniApps: z.array(packageSchema) })
      const query = `projectId=${encodeURIComponent(projectId)}`
      const { miniApps } = await call(`GET /rpc/mini-apps?${query}`, schema)
      return miniApps.find((app) => app.name === name)
    },
    async installApp(directory) {
      try {
        await postRequest('/mini-apps/install-local', { dir: directory, source: directory })
        return true
      } catch (error) {
        if (getHttpFailure(error)?.code === 'mini_app_name_taken') return false
        throw error
      }
    },
    enableApp: (projectId) =>
      postRequest('/mini-apps/enable', { name: APP_NAME, enabled: true, projectId }),
    async findPlugin() {
      const schema = z.object({ plugins: z.array(pluginSchema) })
      const { plugins } = await call('GET /rpc/capabilities/snapshot', schema)
      return plugins.find(({ name }) => name === APP_NAME)
    },
    async getModState() {
      const { mods, failures } = await call('GET /rpc/mods', modListSchema)
      const status = mods.find(({ plugin }) => plugin === APP_NAME)?.status
      return { status, error: failures[APP_NAME] }
    },
    async invokeCommand(sessionId, projectId, payload) {
      const action = { app: APP_NAME, viewId: APP_NAME, action: 'command' }
      const body = { ...action, sessionId, projectId, payload }
      const route = 'POST /rpc/mini-apps/ui-actions/invoke'
      return (await call(route, actionResultSchema, body)).result.text
    },
  }
}
