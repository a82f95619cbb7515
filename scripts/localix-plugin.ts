// The companion plugin: the mod, and a command file for `say`. The other commands have no file,
// because one would hide the manifest's picker and the mod's command of the same name.
import { DEFAULT_OWNER } from '../src/cli/marketplace'

interface Command {
  description: string
  prompt: string
  argumentHint?: string
}

interface Manifest {
  name: string
  version: string
  license: string
  keywords: string[]
  commands: { say: Command }
}

export function formatCommandFile({ description, prompt, argumentHint }: Command): string {
  // A JSON string is a YAML string too.
  const hint = argumentHint ? [`argument-hint: ${JSON.stringify(argumentHint)}`] : []
  const header = [
    `description: ${JSON.stringify(description)}`,
    ...hint,
    'disable-model-invocation: true',
  ]
  return ['---', ...header, '---', '', prompt, ''].join('\n')
}

export const formatJsonFile = (value: object): string => `${JSON.stringify(value, null, 2)}\n`

/** The plugin's files, by path. */
export function buildPluginFiles(manifest: Manifest, mod: string): Record<string, string> {
  const { name, version, license, keywords, commands } = manifest
  const description = "The Chain mini app's commands. It does nothing without that app."
  return {
    '.claude-plugin/plugin.json': formatJsonFile({
      name,
      version,
      description,
      author: { name: DEFAULT_OWNER },
      license,
      keywords,
    }),
    'hooks/hooks.json': formatJsonFile({ modules: ['./register.js'] }),
    'hooks/register.js': mod,
    'commands/say.md': formatCommandFile(commands.say),
  }
}
