// Builds the response of `GET /rpc/capabilities/snapshot`.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { loadCommandFile } from './commands'

/** Loads the command files of the plugin in `dir` as `host.skills` entries. */
export function loadPluginCommands(dir) {
  const { name } = JSON.parse(readFileSync(join(dir, '.claude-plugin/plugin.json'), 'utf8'))
  return readdirSync(join(dir, 'commands')).map((file) => [
    `${name}:${basename(file, '.md')}`,
    { ...loadCommandFile(join(dir, 'commands', file)), dir },
  ])
}

const getPluginName = ({ name }) => name.split(':')[0]
const getShortName = ({ name }) => name.slice(name.indexOf(':') + 1)

/** Writes the front matter fields that the snapshot omits to the command's file, and returns its path. */
function writeCommandFile(dir, skill) {
  const shortName = getShortName(skill)
  const path = join(
    dir,
    skill.isSkill ? `skills/${shortName}/SKILL.md` : `commands/${shortName}.md`,
  )
  mkdirSync(dirname(path), { recursive: true })
  const fields = [
    skill.disableModelInvocation && 'disable-model-invocation: true',
    skill.forks && 'context: fork',
  ]
  writeFileSync(path, ['---', ...fields.filter(Boolean), '---', ''].join('\n'))
  return path
}

function createPluginEntry(host, name, own) {
  const dir = own[0]?.dir ?? join(host.home, '.localix/plugins', name)
  for (const skill of own)
    if ((skill.disableModelInvocation || skill.forks) && !skill.dir) writeCommandFile(dir, skill)
  const provides = {
    skills: own.filter(({ isSkill }) => isSkill).map(getShortName),
    commands: own.filter(({ isSkill }) => !isSkill).map(getShortName),
  }
  return { name, enabled: true, dir, provides }
}

/** Lists mod commands by unqualified name. Each `host.modCommands` key is its own plugin. */
function listModCommands(host) {
  const own = [...host.mods.commands.values()].map((one) => ({ ...one, pluginName: 'chain' }))
  const others = [...host.modCommands.keys()].map((name) => ({ name, pluginName: name }))
  return host.listsModCommands ? [...own, ...others] : []
}

export function getCapabilitySnapshot(host, projectId) {
  const all = [...host.skills]
    .filter(([, skill]) => (skill.projectId ?? projectId) === projectId)
    .map(([name, skill]) => ({ enabled: true, description: `The ${name} skill`, ...skill, name }))
  const pluginSkills = all.filter(({ name, enabled }) => enabled && name.includes(':'))
  const menuSkills = pluginSkills.filter((one) => one.userInvocable !== false)
  const commands = [
    ...menuSkills.map((one) => ({ ...one, pluginName: getPluginName(one) })),
    ...listModCommands(host),
  ]
  return {
    skills: all
      .filter(({ name }) => !name.includes(':'))
      .map(
        ({ name, enabled, description, path, forks, userInvocable, disableModelInvocation }) => ({
          name,
          path:
            path ??
            (forks
              ? writeCommandFile(join(host.home, '.claude'), { name, forks, isSkill: true })
              : undefined),
          enabled,
          description,
          userInvocable,
          disableModelInvocation,
        }),
      ),
    commands: commands.map(({ pluginName, name, description = '' }) => ({
      pluginName,
      fullName: name,
      description,
    })),
    plugins: [
      ...[...Map.groupBy(pluginSkills, getPluginName)].map(([name, own]) =>
        createPluginEntry(host, name, own),
      ),
      ...[...host.modCommands.keys()].map((name) => createPluginEntry(host, name, [])),
    ],
    miniApps: [host.app.getListing()],
    miniAppCommands: [...host.app.listCommands()].map(([fullName, { description }]) => ({
      fullName,
      description,
    })),
  }
}
