import { expect, test } from 'bun:test'
import { renameSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import {
  startBareLocalix,
  runCli,
  CLI,
  registerHostCleanup,
  copyOldVersion,
  expectToContainAll,
  startInstalledLocalix,
  runProgram,
  writeTextFile,
} from './helpers'

registerHostCleanup()

const RUNTIME = '.localix/localix.db.api-runtime.json'
const ADDRESS = '.localix/mini-apps-data/chain/state/address.json'

async function runDoctor(localix, ...args) {
  const { host, home, chat } = localix
  const result = await runCli(home, 'doctor', ...args)
  await host.advanceTime()
  expect([...host.chats.values()]).toEqual([chat])
  expect([host.turns, host.problems, host.notifications]).toEqual([[], [], []])
  return result
}

test('passes on a working install, with no model turn and nothing left behind', async () => {
  const { code, text } = await runDoctor(await startInstalledLocalix())
  expect(
    text
      .trim()
      .split('\n')
      .filter((line) => !line.startsWith('ok    ')),
  ).toEqual([expect.stringContaining('Skipped Claude Code.'), '', '== Localix Studio'])
  expectToContainAll(text, 'The mod\n', 'Raise a notification\n', 'Move a Kanban card\n')
  expect(code).toBe(0)
})

test('finds a Localix in which the app has never run', async () => {
  const { code, text } = await runDoctor(await startBareLocalix())
  expectToContainAll(
    text,
    'FAIL  The app: It is not installed',
    'FAIL  The plugin: It is not installed',
  )
  expectToContainAll(text, 'Fix: Run localix-chain install', 'ok    Read a chat')
  expect(code).toBe(1)
})

test("checks a project's copy when given the project", async () => {
  const localix = await startInstalledLocalix('--project', 'project')
  expect((await runDoctor(localix, '--project', 'project')).code).toBe(0)
  const { text } = await runDoctor(localix)
  expectToContainAll(text, 'FAIL  The app: It is installed only for', '--project')
  expect(text.match(/^FAIL/gm)).toHaveLength(1)
  expectToContainAll(
    (await runDoctor(localix, '--project', '.localix')).text,
    'FAIL  Find the project',
  )
})

test.each([
  [
    'the app is disabled',
    ({ type }) => type('/mini-app disable chain'),
    ['FAIL  The app', 'type /mini-app enable chain'],
  ],
  [
    'the plugin is disabled',
    ({ installs }) => installs.setPlugin({ ...installs.plugin, enabled: false }),
    ['FAIL  The plugin', 'type /plugin enable chain'],
  ],
  [
    'the plugin is older',
    ({ home, installs }) => {
      copyOldVersion(join(home, 'old'))
      return installs.setPlugin({
        source: join(home, 'old/.localix/chain-commands'),
        enabled: true,
      })
    },
    ['FAIL  The plugin: Expected version', 'found 0.1.0'],
  ],
  [
    'the mod did not load',
    ({ host }) =>
      (host.routes['GET /rpc/mods'] = () => [
        200,
        { mods: [], failures: { chain: 'out of memory' } },
      ]),
    ['FAIL  The mod: It did not load: out of memory'],
  ],
  [
    'a proxy keeps the mod from the app',
    ({ host }) => (host.mods.env.HTTP_PROXY = 'set'),
    ['FAIL  The mod', 'NO_PROXY'],
  ],
])('gives the fix when %s', async (_name, injectFault, parts) => {
  const localix = await startInstalledLocalix()
  await injectFault(localix)
  const { code, text } = await runDoctor(localix)
  expectToContainAll(text, ...parts)
  expect(code).toBe(1)
})

test('only notes that mods are off and that Kanban is missing', async () => {
  const localix = await startInstalledLocalix()
  localix.host.mods.unload()
  localix.host.hasKanban = false
  const { code, text } = await runDoctor(localix)
  expectToContainAll(text, 'note  The mod', 'unavailable', 'note  Move a Kanban card')
  expect(code).toBe(0)
})

test.each([
  ['GET /rpc/sessions/', 'isRunning', 'expected boolean at isRunning'],
  ['GET /rpc/capabilities', 'skills', 'expected array at skills'],
  ['PATCH /rpc/sessions/', 'permissionMode', 'expected string at permissionMode'],
  ['GET /rpc/kanban/board', 'tasks', 'expected array at tasks'],
  ['GET /rpc/kanban/tasks', 'status', 'expected string at status'],
  ['GET /rpc/mods', 'mods', 'expected array at mods'],
  ['POST /rpc/mini-apps/ui-actions', 'result', 'expected object at result'],
])('names the call when %s lacks %s', async (start, field, expectedMessage) => {
  const localix = await startInstalledLocalix()
  localix.host.interceptRequest = async (route, pass) => {
    const [status, body] = await pass()
    return [status, route.startsWith(start) ? { ...body, [field]: undefined } : body]
  }
  const { code, text } = await runDoctor(localix)
  expectToContainAll(text, start, expectedMessage)
  expect(code).toBe(1)
})

test.each([
  ['POST /rpc/webhook/messages', 'Send output to the model'],
  ['POST /rpc/notifications/ops', 'Raise a notification'],
  ['GET /rpc/sessions', 'Find a forked skill'],
])('fails without %s', async (route, check) => {
  const localix = await startInstalledLocalix()
  localix.host.routes[route] = () => [404]
  expectToContainAll((await runDoctor(localix)).text, `FAIL  ${check}`)
})

test('finds Localix by LOCALIX_API_URL, by LOCALIX_DB_FILE, and by the address that the app recorded', async () => {
  const { home, host } = await startInstalledLocalix()
  const getExitCode = async (env) => (await runProgram(['node', CLI, 'doctor'], home, { env })).code
  writeTextFile(join(home, 'disk/real.db'), '')
  symlinkSync(join(home, 'disk/real.db'), join(home, 'linked.db'))
  renameSync(join(home, RUNTIME), join(home, 'disk/real.db.api-runtime.json'))
  expect(await getExitCode({})).toBe(0)
  rmSync(join(home, ADDRESS))
  expect(await getExitCode({})).toBe(1)
  host.mods.env.LOCALIX_DB_FILE = join(home, 'disk/real.db')
  expect(await getExitCode({ LOCALIX_DB_FILE: join(home, 'linked.db') })).toBe(0)
  expect(await getExitCode({ LOCALIX_API_URL: `${host.baseUrl}/` })).toBe(0)
})

test('tries no port when Localix has quit', async () => {
  const { home, host } = await startBareLocalix()
  const record = JSON.stringify({ pid: Bun.spawnSync(['true']).pid, baseUrl: host.baseUrl })
  for (const file of [RUNTIME, ADDRESS]) writeTextFile(join(home, file), record)
  const { code, text } = await runCli(home, 'doctor')
  expectToContainAll(text, 'Localix is not running', 'Fix: Start it')
  expect([code, host.requests]).toEqual([1, []])
})
