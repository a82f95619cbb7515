// The Claude Code plugin's files, other than its modules. Its settings are those of the mini app.
import type manifest from '../mini-app.json'
import { MINIMUM_VERSION } from '../src/cli/claude-code/installation'
import { DEFAULT_OWNER } from '../src/cli/marketplace'
import { formatCommandFile, formatJsonFile } from './localix-plugin'

export function buildClaudeCodeFiles(app: typeof manifest): Record<string, string> {
  const { name, version, license, keywords, config, commands } = app
  const shell = {
    ...config.shell,
    description: config.shell.description.replace('Localix', 'Claude Code'),
  }
  return {
    '.claude-plugin/plugin.json': formatJsonFile({
      name,
      version,
      description:
        'Run slash commands one after another, and let the model run one and read its output.',
      author: { name: DEFAULT_OWNER },
      license,
      keywords,
      engines: { 'claude-code': `>=${MINIMUM_VERSION}` },
      userConfig: { ...config, shell },
    }),
    'hooks/hooks.json': formatJsonFile({ modules: ['./register.js'] }),
    'commands/say.md': formatCommandFile(commands.say),
  }
}
