// A chat's command catalog: Localix's built-in commands, and those in its capability snapshot.
import * as z from 'zod/mini'
import { CORE_CATALOG } from '../../../language/syntax/builtin-commands'
import type { Catalog, LocalixCommand } from './catalog-entry'
import type { ApiCall } from './http'

export { type Catalog, CORE_CATALOG }

export const APP_NAME = 'chain'

const optionalBoolean = z.nullish(z.boolean())
const optionalString = z.nullish(z.string())
const createListSchema = <T extends z.ZodMiniType>(item: T): z.ZodMiniDefault<z.ZodMiniArray<T>> =>
  z._default(z.array(item), [])

const commandSchema = z.object({ fullName: z.string(), description: optionalString })
const snapshotSchema = z.object({
  skills: z.array(
    z.object({
      name: z.string(),
      description: optionalString,
      path: optionalString,
      enabled: z.boolean(),
      userInvocable: optionalBoolean,
      disableModelInvocation: optionalBoolean,
    }),
  ),
  commands: z.array(z.extend(commandSchema, { pluginName: optionalString })),
  mcpPrompts: createListSchema(commandSchema),
  plugins: createListSchema(
    z.object({
      name: z.string(),
      enabled: z.boolean(),
      dir: optionalString,
      provides: z.object({ skills: createListSchema(z.string()) }),
    }),
  ),
})

type CapabilitySnapshot = z.infer<typeof snapshotSchema>

const createPromptEntry = (name: string, description?: string | null): LocalixCommand => ({
  name: name.toLowerCase(),
  description: description ?? '',
  kind: 'prompt',
  startsTurn: () => true,
})

function createPluginEntry(
  snapshot: CapabilitySnapshot,
  fullName: string,
  description?: string | null,
): LocalixCommand {
  const [owner, ...parts] = fullName.split(':')
  const directory = snapshot.plugins.find(({ name, enabled }) => enabled && name === owner)?.dir
  const source = directory ? { directory, name: parts.join(':') } : undefined
  return { ...createPromptEntry(fullName, description), source }
}

/** A bare name is a mod's if it belongs to a plugin: a saved workflow belongs to none. */
function listCommandEntries(snapshot: CapabilitySnapshot): LocalixCommand[] {
  const owners = new Set([APP_NAME, ...snapshot.plugins.map(({ name }) => name)])
  return snapshot.commands.map(({ fullName, description, pluginName }) => {
    if (fullName.includes(':')) return createPluginEntry(snapshot, fullName, description)
    const entry = createPromptEntry(fullName, description)
    return owners.has(pluginName ?? '')
      ? { ...entry, kind: 'mod', exactNames: [fullName], startsTurn: () => false }
      : entry
  })
}

/** Where `commands` has any skill of a plugin, it is trusted, as it omits the model-only ones. */
function listPluginSkillEntries(snapshot: CapabilitySnapshot): LocalixCommand[] {
  const listed = new Set(snapshot.commands.map(({ fullName }) => fullName))
  return snapshot.plugins
    .filter(({ enabled }) => enabled)
    .map(({ name, provides }) => provides.skills.map((skill) => `${name}:${skill}`))
    .filter((names) => !names.some((name) => listed.has(name)))
    .flatMap((names) => names.map((name) => createPluginEntry(snapshot, name)))
}

const listSkillEntries = ({ skills }: CapabilitySnapshot): LocalixCommand[] =>
  skills
    .filter((skill) => skill.enabled && skill.userInvocable !== false)
    .map(({ name, description, path, disableModelInvocation }) => ({
      ...createPromptEntry(name, description),
      userOnly: disableModelInvocation === true,
      exactNames: [name],
      path: path ?? undefined,
      directoryName: /([^\\/]+)[\\/]SKILL\.md$/i.exec(path ?? '')?.[1]?.toLowerCase(),
    }))

function buildCatalog(snapshot: CapabilitySnapshot): Catalog {
  const catalog = new Map(CORE_CATALOG)
  const entries = [
    ...listCommandEntries(snapshot),
    ...listSkillEntries(snapshot),
    ...listPluginSkillEntries(snapshot),
    ...snapshot.mcpPrompts.map((item) => createPromptEntry(item.fullName, item.description)),
  ]
  for (const entry of entries) {
    const existing = catalog.get(entry.name) ?? entry
    // If a workflow and a skill share a name, the skill's restriction applies to both.
    const isRestricted = existing.kind === 'prompt' && entry.userOnly
    const exactNames = existing.exactNames && [
      ...new Set([...existing.exactNames, ...(entry.exactNames ?? [])]),
    ]
    catalog.set(entry.name, {
      ...existing,
      ...(isRestricted && { userOnly: true }),
      ...(exactNames && { exactNames }),
    })
  }
  return catalog
}

const readSnapshot = (call: ApiCall, projectId: string): Promise<CapabilitySnapshot> =>
  call(`GET /rpc/capabilities/snapshot?projectId=${encodeURIComponent(projectId)}`, snapshotSchema)

/**
 * The snapshot also lists a mini app's commands. They do not run, so the catalog omits them.
 */
export const readCatalog = async (call: ApiCall, projectId: string): Promise<Catalog> =>
  buildCatalog(await readSnapshot(call, projectId))
