// Installing and uninstalling with Localix running, and by the printed lines without it.
import { expect, test } from 'bun:test'
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { files, version } from '../../../package.json'
import { DIST } from '../../../dev/fake-localix'
import {
  startBareLocalix,
  runCli,
  CLI,
  registerHostCleanup,
  copyOldVersion,
  expectToContainAll,
  readFiles,
  startInstalledLocalix,
  runProgram,
  startUnrelatedServer,
  writeTextFile,
} from './helpers'

registerHostCleanup()

const getAppDirectory = (root) => join(root, '.localix/mini-apps/chain')
const getPluginSource = (root) => join(root, '.localix/chain-commands')
const getLastLine = (text) => text.trim().split('\n').at(-1).trim()
const extractCommands = (text) => text.match(/(?<=^ {2})\/.*/gm)

async function expectChainRuns({ type, sent, host }, line = '/chain usage && /status') {
  await type(line)
  expect(sent()).toEqual(['/usage', '/status'])
  expect(host.turns).toHaveLength(0)
}

/** Runs the command while Localix seems not to be running. */
async function runOffline(home, ...args) {
  const runtime = join(home, '.localix/localix.db.api-runtime.json')
  const text = readFileSync(runtime, 'utf8')
  for (const path of [runtime, join(home, '.localix/mini-apps-data/chain/state/address.json')])
    rmSync(path, { force: true })
  const result = await runCli(home, ...args)
  writeTextFile(runtime, text)
  return result
}

async function startWithOldVersion(getRoot) {
  const localix = await startBareLocalix()
  copyOldVersion(getRoot(localix.host))
  await localix.type('/mini-app enable chain')
  await localix.type(`/plugin install ${getPluginSource(getRoot(localix.host))}`)
  expect(localix.host.app.manifest.version).toBe('0.1.0')
  return localix
}

test('the packed tarball installs, and its last line then runs with nothing else typed', async () => {
  const localix = await startBareLocalix()
  const { home, host, chat } = localix
  // A copy without scripts, since packing would build dist/ anew under the other tests.
  const [source, prefix] = [join(home, 'source'), join(home, 'npm')]
  for (const file of files) cpSync(join(DIST, '..', file), join(source, file), { recursive: true })
  const fields = JSON.parse(readFileSync(join(DIST, '../package.json'), 'utf8'))
  writeTextFile(join(source, 'package.json'), JSON.stringify({ ...fields, scripts: undefined }))
  const npm = (...args) =>
    runProgram(['npm', '--offline', '--no-update-notifier', ...args], home, { cwd: source })
  await npm('pack')
  await npm('install', '--global', '--prefix', prefix, `./localix-chain-${version}.tgz`)

  const { code, text } = await runProgram([join(prefix, 'bin/localix-chain'), 'install'], home)
  expect(code, text).toBe(0)
  expectToContainAll(text, 'ok    The app', 'ok    The plugin', 'ok    The mod')
  expect(host.requests).toContain('POST /rpc/mini-apps/install-local')
  expect([...host.chats.values()]).toEqual([chat])
  for (const directory of [source, prefix]) rmSync(directory, { recursive: true })
  await expectChainRuns(localix, getLastLine(text))
}, 60_000)

test('a second install updates in place, and enables what was disabled', async () => {
  const localix = await startInstalledLocalix()
  const { home, host, installs, type } = localix
  expect((await runCli(home, 'install')).code).toBe(0)
  expect(
    host.sentLines.map(({ line }) => line).filter((line) => line.startsWith('/plugin')),
  ).toEqual([`/plugin install ${getPluginSource(home)}`, '/plugin update chain --scope user'])

  await type('/mini-app disable chain')
  await installs.setPlugin({ ...installs.plugin, enabled: false })
  expect((await runCli(home, 'install')).code).toBe(0)
  await expectChainRuns(localix)
})

test('it updates version 0.1.0, which was copied by hand, and keeps the data', async () => {
  const localix = await startWithOldVersion((host) => host.home)
  const { home, installs } = localix
  const data = join(home, '.localix/mini-apps-data/chain/data')
  writeTextFile(join(data, 'mine'), 'x')
  const { code, text } = await runCli(home, 'install')
  expect(code, text).toBe(0)
  expect(readFiles(getAppDirectory(home))).toEqual(readFiles(join(DIST, 'chain')))
  expect(readFiles(installs.pluginDir)).toEqual(readFiles(join(DIST, 'chain-commands')))
  expect(readFiles(data)).toEqual({ mine: 'x' })
  await expectChainRuns(localix)
})

test("it updates a project's 0.1.0, whose plugin came from the project's directory", async () => {
  const localix = await startWithOldVersion((host) => host.projectDir)
  const { home, host, installs } = localix
  const { code, text } = await runCli(home, 'install', '--project', 'project')
  expect(code, text).toBe(0)
  expect([existsSync(getAppDirectory(home)), existsSync(getPluginSource(host.projectDir))]).toEqual(
    [false, false],
  )
  expect([host.app.projectId, installs.plugin.source]).toEqual(['shop', getPluginSource(home)])
  await expectChainRuns(localix)
})

test('uninstall removes the files after Localix was updated to an unsupported version', async () => {
  const { home, installs } = await startInstalledLocalix()
  installs.release = { version: '0.1.0-beta.31' }
  const { code, text } = await runCli(home, 'uninstall')
  expect([code, existsSync(getAppDirectory(home))]).toEqual([0, false])
  expect(extractCommands(text)).toContain('/plugin remove chain')
})

test('an uninstall that Localix rejects removes nothing', async () => {
  const localix = await startInstalledLocalix()
  const { home, host } = localix
  host.outputs.set('plugin', () => ({ tone: 'error', text: 'Remove failed: it is in use' }))
  const { code, text } = await runCli(home, 'uninstall')
  expect([code, text]).toEqual([1, expect.stringContaining('it is in use')])
  expect([existsSync(getAppDirectory(home)), existsSync(getPluginSource(home))]).toEqual([
    true,
    true,
  ])
  expect(host.chats.size).toBe(1)
  await expectChainRuns(localix)
})

test('uninstall restores the plugin if it cannot remove the app', async () => {
  const localix = await startInstalledLocalix()
  const preload = join(localix.home, 'preload.cjs')
  writeTextFile(preload, `require('node:fs').renameSync = () => { throw new Error('Device busy') }`)
  const { code, text } = await runProgram(
    ['node', '--require', preload, CLI, 'uninstall'],
    localix.home,
  )
  expect([code, text]).toEqual([1, expect.stringContaining('Device busy')])
  await expectChainRuns(localix)
})

test('it waits for a mod that loads a moment later', async () => {
  const { home, host } = await startBareLocalix()
  let misses = 2
  host.routes['GET /rpc/mods'] = () => [
    200,
    { ...host.mods.getListing(), ...(misses-- > 0 && { mods: [] }) },
  ]
  expect(getLastLine((await runCli(home, 'install')).text)).toBe('/chain usage && /status')
})

test.each([
  ['a first install', startBareLocalix, []],
  ['an update', () => startWithOldVersion((host) => host.home), []],
  [
    "a project's update",
    () => startWithOldVersion((host) => host.projectDir),
    ['--project', 'project'],
  ],
])('without Localix, the printed lines are all that %s needs', async (_name, start, args) => {
  const localix = await start()
  const { code, text } = await runOffline(localix.home, 'install', ...args)
  expect([code, localix.host.requests]).toEqual([0, []])
  const lines = extractCommands(text)
  for (const line of lines.slice(0, -1)) await localix.type(line)
  await expectChainRuns(localix, lines.at(-1))
})

test('a directory that is no project in Localix yet gets the files, and the commands to type', async () => {
  const { home } = await startBareLocalix()
  writeTextFile(join(home, 'new/README.md'), '')
  const { code, text } = await runCli(home, 'install', '--project', 'new')
  expectToContainAll(text, 'not a Localix project yet', '/mini-app enable chain')
  expect([code, existsSync(getAppDirectory(join(home, 'new')))]).toEqual([0, true])
})

test('another program at the recorded port is asked for /health, and no more', async () => {
  const { home } = await startBareLocalix()
  using other = startUnrelatedServer()
  const record = JSON.stringify({ pid: process.pid, baseUrl: other.baseUrl })
  writeTextFile(join(home, '.localix/localix.db.api-runtime.json'), record)
  expectToContainAll(
    (await runCli(home, 'install')).text,
    `No Localix answers at ${other.baseUrl}`,
    '/plugin install',
  )
  expect([...new Set(other.heard)]).toEqual(['GET /health'])
})

test('it leaves alone another plugin named chain, and a copy from the Store', async () => {
  const { home, installs } = await startBareLocalix()
  writeTextFile(join(home, 'other/.claude-plugin/plugin.json'), '{"name":"chain"}')
  await installs.setPlugin({ source: join(home, 'other'), enabled: false })
  expect(await runCli(home, 'install')).toEqual({
    code: 1,
    text: expect.stringContaining('another plugin'),
  })
  expect([existsSync(getAppDirectory(home)), existsSync(getPluginSource(home))]).toEqual([
    false,
    false,
  ])
  await runCli(home, 'uninstall')
  expect(installs.plugin).toBeDefined()

  copyOldVersion(home)
  writeTextFile(join(getAppDirectory(home), '.localix-install.json'), '{"sha256":"3fa1"}')
  expect(await runCli(home, 'install')).toEqual({ code: 1, text: expect.stringContaining('Store') })
  expect(readdirSync(getAppDirectory(home))).toContain('old.js')
})

test('an error from Localix is printed, and the exit code is 1', async () => {
  const { home, host } = await startBareLocalix()
  host.outputs.set('plugin', () => ({ tone: 'error', text: 'Install failed: plugin invalid' }))
  const { code, text } = await runCli(home, 'install')
  expectToContainAll(text, '/plugin install', 'plugin invalid')
  expect([code, host.chats.size]).toEqual([1, 1])
})

test('interrupted between the app and the plugin, it still installs both', async () => {
  const localix = await startBareLocalix()
  const onStart = (child) => {
    localix.host.interceptRequest = (route, pass) => {
      if (route.endsWith('install-local')) child.kill('SIGINT')
      return pass()
    }
  }
  const { code, text } = await runProgram(['node', CLI, 'install'], localix.home, { onStart })
  expect([code, text]).toEqual([0, expect.stringContaining('Finishing first')])
  expect(localix.host.chats.size).toBe(1)
  await expectChainRuns(localix)
})

test('a second interrupt ends it while Localix does not answer', async () => {
  const { home, host } = await startBareLocalix()
  const onStart = (child) => {
    child.stderr.once('data', () => child.kill('SIGINT'))
    host.routes['POST /rpc/mini-apps/install-local'] = () => (
      child.kill('SIGINT'),
      new Promise(() => {})
    )
  }
  expect((await runProgram(['node', CLI, 'install'], home, { onStart })).code).toBe(130)
})

test('uninstall takes both parts out of the running Localix, and keeps the data', async () => {
  const { home, host, installs, type, chat } = await startInstalledLocalix()
  const data = join(home, '.localix/mini-apps-data/chain/data')
  writeTextFile(join(data, 'mine'), 'x')
  const { code, text } = await runCli(home, 'uninstall')
  expect([code, extractCommands(text)]).toEqual([0, null])
  expect([host.app.isEnabled, installs.plugin, existsSync(getPluginSource(home))]).toEqual([
    false,
    undefined,
    false,
  ])
  expect([readdirSync(join(home, '.localix/mini-apps')), readFiles(data)]).toEqual([
    [],
    { mine: 'x' },
  ])
  expect([...host.chats.values()]).toEqual([chat])
  expectToContainAll(await type('/chain'), 'Unknown slash command')
  expectToContainAll((await runCli(home, 'uninstall')).text, 'not installed')
})

test('without Localix, the lines that uninstall prints finish it', async () => {
  const { home, host, installs, type } = await startInstalledLocalix()
  for (const line of extractCommands((await runOffline(home, 'uninstall')).text)) await type(line)
  expect([host.app.isEnabled, installs.plugin]).toEqual([false, undefined])
})

test('the plugin stays until the last copy of the app is gone', async () => {
  const localix = await startInstalledLocalix()
  const { home, installs } = localix
  expectToContainAll(
    (await runCli(home, 'install', '--project', 'project')).text,
    'Localix prefers',
  )
  expectToContainAll((await runCli(home, 'uninstall')).text, 'The plugin is kept')
  await expectChainRuns(localix)
  await runCli(home, 'uninstall', '--project', 'project')
  expect(installs.plugin).toBeUndefined()
})

test('an install does not start beside another, but does after one that was killed', async () => {
  const { home } = await startBareLocalix()
  const lock = '.localix/.chain-install.lock'
  writeTextFile(join(home, lock), String(process.pid))
  const refused = await runCli(home, 'install')
  expectToContainAll(refused.text, 'Another localix-chain', 'Nothing was changed')
  expect([refused.code, existsSync(join(home, '.localix/mini-apps/chain'))]).toEqual([1, false])
  writeTextFile(join(home, lock), String(Bun.spawnSync(['true']).pid))
  expect([(await runCli(home, 'install')).code, existsSync(join(home, lock))]).toEqual([0, false])
})
