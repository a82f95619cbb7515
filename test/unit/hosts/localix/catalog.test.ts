import { afterAll, expect, test } from 'bun:test'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { createClient } from '../../../../src/hosts/localix/api/client'
import { isUserOnly } from '../../../../src/hosts/localix/api/front-matter'

const createStubClient = (lists) =>
  createClient(async (_route, schema) => schema.parse({ skills: [], commands: [], ...lists }))
const createPlugin = (name, provides = {}, overrides = {}) => ({
  name,
  enabled: true,
  provides,
  ...overrides,
})
const createCommand = (fullName, pluginName = fullName.split(':')[0]) => ({ fullName, pluginName })

async function listAddedCommands(lists) {
  const catalog = await createStubClient(lists).fetchCatalog('p')
  const added = [...catalog].filter(([, { kind }]) => kind === 'prompt' || kind === 'mod')
  return Object.fromEntries(added.map(([name, { kind }]) => [name, kind]))
}

test("a plugin's skills are known however they are listed, with dots in its name", async () => {
  const plugins = [
    createPlugin('acme.tools', { skills: ['run', 'model-only'] }),
    createPlugin('kit', { skills: ['Verify'] }),
    createPlugin('off', { skills: ['x'] }, { enabled: false }),
  ]
  expect(await listAddedCommands({ plugins, commands: [createCommand('acme.tools:run')] })).toEqual(
    {
      'acme.tools:run': 'prompt',
      'kit:verify': 'prompt',
    },
  )
})

test("a mod's command is distinguished from a workflow, and from a command named after its plugin", async () => {
  const plugins = [createPlugin('kit', { commands: ['kit'] })]
  const commands = [
    createCommand('tally', 'kit'),
    ...['kit', 'kit:kit', 'ship'].map((name) => createCommand(name)),
  ]
  expect(await listAddedCommands({ plugins, commands })).toEqual({
    tally: 'mod',
    kit: 'mod',
    'kit:kit': 'prompt',
    ship: 'prompt',
  })
})

test('what cannot run is left out, and a core command keeps its name', async () => {
  const skills = [
    { name: 'off', enabled: false },
    { name: 'hidden', enabled: true, userInvocable: false },
    { name: 'diff', enabled: true },
  ]
  expect(
    await listAddedCommands({ skills, miniAppCommands: [createCommand('game:play')] }),
  ).toEqual({})
})

test.each([
  ['init', '', true],
  ['loop', 'every hour', true],
  ['loop', 'list', false],
  ['plugin', 'create x', false],
  ['tally', '', false],
])('/%s %s starts a turn: %p', async (name, args, startsTurn) => {
  const lists = { plugins: [createPlugin('kit')], commands: [createCommand('tally', 'kit')] }
  expect((await createStubClient(lists).fetchCatalog('p')).get(name).startsTurn(args)).toBe(
    startsTurn,
  )
})

const dir = mkdtempSync(join(tmpdir(), 'chain-plugin-'))
afterAll(() => rmSync(dir, { recursive: true }))
const MARKED = '---\nargument-hint: [a] [b]\ndisable-model-invocation: true\n---\nGo.'
const FILES = {
  '.claude-plugin/plugin.json': '{"commands": ["./more", "./one/solo.md"], "skills": "./one/lone"}',
  'commands/Deploy.md': MARKED,
  'commands/db/drop.md': `\uFEFF${MARKED.replaceAll('\n', '\r\n')}`,
  'commands/open.md': '---\ndisable-model-invocation: false\n---\ndisable-model-invocation: true',
  'skills/ship/SKILL.md': MARKED,
  'map/.claude-plugin/plugin.json': JSON.stringify({
    commands: {
      ship: { source: './x/other.md' },
      inline: { content: MARKED },
      open: { content: 'Go.' },
    },
  }),
  'map/x/other.md': MARKED,
  'more/extra.md': MARKED,
  'one/solo.md': MARKED,
  'one/lone/SKILL.md': MARKED,
}
for (const [path, text] of Object.entries(FILES)) {
  mkdirSync(dirname(join(dir, path)), { recursive: true })
  writeFileSync(join(dir, path), text)
}

test.each([
  ...['deploy', 'db:drop', 'ship', 'extra', 'solo', 'lone'].map((name) => [`ops:${name}`, true]),
  ['mine', true],
  ['map:ship', true],
  ['map:inline', true],
  ['map:open', false],
  ['ops:open', false],
  ['ops:absent', false],
  ['other:deploy', false],
  ['diff', false],
])('/%s is user-only: %p', async (name, expected) => {
  const client = createStubClient({
    skills: [{ name: 'Mine', enabled: true, disableModelInvocation: true }],
    commands: [createCommand(name.replace('ops:deploy', 'ops:Deploy'))].filter(() =>
      name.includes(':'),
    ),
    plugins: [createPlugin('ops', {}, { dir }), createPlugin('map', {}, { dir: join(dir, 'map') })],
  })
  expect(isUserOnly((await client.fetchCatalog('p')).get(name))).toBe(expected)
})
