import type { Environment } from './process'

/**
 * The sequence editor is configuration and not a variable, so that `git -c sequence.editor=…`
 * still overrides it.
 */
const GIT_CONFIG = { 'core.quotePath': 'false', 'sequence.editor': 'true' }

/**
 * Returns the variables that keep git from opening an editor, a pager or a prompt, and from
 * escaping non-ASCII paths. The `GIT_CONFIG_*` entries of `environment` stay in effect.
 */
export function buildGitEnvironment(environment: Environment): Record<string, string> {
  const firstIndex = Number(environment.GIT_CONFIG_COUNT) || 0
  const configEntries = Object.entries(GIT_CONFIG)
  const overlay: Record<string, string> = {
    // `true` accepts a prepared message, as in `rebase --continue`. Git rejects an empty one.
    GIT_EDITOR: 'true',
    ...(environment.GIT_SEQUENCE_EDITOR !== undefined && { GIT_SEQUENCE_EDITOR: 'true' }),
    GIT_PAGER: 'cat',
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    GCM_INTERACTIVE: 'never',
    GIT_CONFIG_COUNT: `${firstIndex + configEntries.length}`,
  }
  for (const [index, [key, value]] of configEntries.entries()) {
    overlay[`GIT_CONFIG_KEY_${firstIndex + index}`] = key
    overlay[`GIT_CONFIG_VALUE_${firstIndex + index}`] = value
  }
  return overlay
}
