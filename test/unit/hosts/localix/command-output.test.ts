import { expect, test } from 'bun:test'
import { parseDirectOutcome } from '../../../../src/hosts/localix/observation/command-output'

const createMessage = (payload) => ({
  id: 'r',
  createdAt: '',
  payload: { role: 'assistant', ...payload },
})
const classifyOutput = (line, content, tone = 'neutral') =>
  parseDirectOutcome(line, createMessage({ content, commandOutput: { tone } }))?.kind

const FAILURES = [
  ['/add-dir x', '`/p/x` is not a folder.'],
  ['/add-dir x', '`/p/settings.json` is not valid JSON.'],
  ['/agents disable x', '**Agents** — Claude Code agent files, managed in the Store.'],
  ['/plugin remove x', '`x` was installed by Claude Code, so Localix did not delete it.'],
  ['/plugin marketplace update', 'No marketplace was refreshed. Not refreshed: b is gone'],
  ['/plugin validate /p --strict', '**Validating `/p`:**\n\nValidation failed (--strict'],
  ['/export x', '`/p/x.md` already exists.'],
  ['/export', 'Nothing to export yet.'],
  ['/mcp reconnect x', 'Could not reconnect `x`: timeout'],
  ['/mcp reconnect x', 'No MCP server named `x`.'],
  ['/memory x', 'Auto memory is off.'],
  ['/mini-app remove', 'Usage: `/mini-app remove <name>`'],
  ['/mini-app marketplace add x', 'The marketplace was not added: 404'],
  ['/mini-app marketplace remove x', 'No marketplace here is called `x`'],
  ['/output-style x', 'No output style "x".'],
  ['/plugin install x', 'Install failed: no manifest'],
  ['/PLUGIN  disable x', 'disable failed: no such plugin'],
  ['/plugin create x', 'Unknown sub-command `create`.'],
  ['/plugin details x', 'No plugin named `x`.'],
  ['/plugin validate', '**Plugin validation:**\n\n- `x` — 1 error(s)\n    - Error: no name'],
  ['/plugin validate /p', '**Validating `/p`:**\n\n- `x` — 1 error(s)\n    - Error: no name'],
  ['/plugin validate /p', 'Unexpected error during validation: gone'],
  ['/plugin marketplace update', 'Refreshed `a`. Not refreshed: b is gone'],
  ['/plugin marketplace update a', 'Updated marketplace `a` (2 plugins). Not updated: b'],
  ['/diff', 'This folder is not a git repository.'],
  ['/help x', 'No command `/x`.'],
  ['/loop list', 'Loop engine is not available.'],
  ['/models x', 'Multiple models match "x"'],
  ['/recap', 'Nothing to recap yet.'],
]

test.each(FAILURES)('%s failed when it outputs %j in a neutral tone', (line, text) => {
  expect(classifyOutput(line, text)).toBe('failed')
})

test.each([
  ['/add-dir x', '`/p/x` is already one of the added folders.'],
  ['/diff', 'No uncommitted changes.'],
  ['/mcp', 'No MCP servers configured.'],
  ['/mcp enable x', 'Nothing to do: `x` is already enabled.'],
  ['/memory', 'No memories yet in `/m`.'],
  ['/mini-app list', '**Mini apps**\n\n- error `x`'],
  ['/mini-app disable x', 'Disabled `x`. Start a new turn for it to take effect.'],
  ['/plugin enable x', 'Plugin "x" is already enabled.'],
  ['/plugin install x', 'Installed `error-lens` v1 for all chats.'],
  ['/plugin list', 'No plugins found. Install one in the Store.'],
  ['/plugin install /p', 'Plugin "kit" is already installed (scope: user).'],
  ['/plugin update x', '`x` is already at the latest version (1.0.0).'],
  ['/plugin update x', 'Updated `x` to v1.0.0. Run `/plugin reload` or start a new turn.'],
  ['/plugin marketplace update', 'No marketplace was refreshed.'],
  ['/agents', '**Agents** — Claude Code agent files, managed in the Store.'],
  ['/agents list', '**Agent registry (project)**'],
  ['/compact', 'The next message starts from a compacted view: old tool output is masked.'],
  ['/reload-plugins', 'Plugins reloaded. Changes to skills take effect on the next turn.'],
  ['/plugin validate', '**Plugin validation:**\n\n- `x` — 0 error(s)\n    - Warning: old'],
  ['/recap', 'Install failed: we then fixed it'],
  ['/usage', 'Usage: 10 tokens'],
])('%s succeeded when it says %j', (line, text) => {
  expect(classifyOutput(line, text)).toBe('succeeded')
})

test.each([
  ['unfinished', '/plugin install a@b', 'Installing `a@b` asks for your consent first:', 'neutral'],
  ['unfinished', '/plugin install a@b', 'Install of `a@b` started for all chats.', 'neutral'],
  ['unclear', '/plugin install a@b', 'The install is queued.', 'neutral'],
  ['no-status', '/janitor', 'janitor: Removed 3 files.', 'neutral'],
  ['no-status', '/janitor', 'janitor: Could not clean up.', 'neutral'],
  ['no-status', '/janitor', `${'janitor: Checked a file. '.repeat(40)}✖ 3 problems`, 'neutral'],
  ['unclear', '/export x', 'The disk isn’t writable.', 'neutral'],
  ['unclear', '/tally', 'kit registered /tally but no command.run hook answered it.', 'neutral'],
  ['unclear', '/tally', 'kit: /tally ran.', 'neutral'],
  ['unclear', '/diff', 'x', 'purple'],
  ['forked', '/audit', 'Skill `/audit` started in a fork (session `LOCALIX-…`).', 'neutral'],
  ['unknown-name', '/x', 'Unknown slash command `/x`.', 'error'],
  ['unknown-name', '/x', 'Skill `/x` is model-only.', 'error'],
  ['not-allowed', '/x', 'Skill `/x`: Shell command permission check failed for pattern', 'error'],
  ['not-allowed', '/a:x', '`/a:x`: Shell command permission check failed for pattern', 'error'],
  ['failed', '/x', 'Skill `/x`: exit 1\nShell command permission check failed', 'error'],
  ['not-allowed', '/x', 'Skill `/x`: No shell command in /x was run, because', 'error'],
  ['unknown-name', '/x', 'Skill `/x` is model-only.', 'neutral'],
  ['failed', '/theme', 'It needs the window.', 'warning'],
])('it is %s when %s says %j', (kind, line, text, tone) => {
  expect(classifyOutput(line, text, tone)).toBe(kind)
})

test.each(
  'add-dir compact export mcp memory mini-app output-style plugin reload-plugins'.split(' '),
)('an unknown answer of /%s is unclear, even in the success tone', (name) => {
  expect(classifyOutput(`/${name} x`, 'All set.', 'success')).toBe('unclear')
})

test('a notice is a success, with its text', () => {
  const row = createMessage({
    content: '',
    systemNotice: { kind: 'model_change', text: 'On large.' },
  })
  expect(parseDirectOutcome('/model large', row)).toEqual({ kind: 'succeeded', text: 'On large.' })
})

test('a model message is not command output', () => {
  expect(
    parseDirectOutcome('/review', createMessage({ content: 'Unknown slash command' })),
  ).toBeUndefined()
})
