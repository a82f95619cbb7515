// File system errors, signals and invalid arguments, without a running Localix.
import { afterEach, beforeEach, expect, test } from 'bun:test'
import { chmodSync, cpSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { version } from '../../../package.json'
import { DIST } from '../../../dev/fake-localix'
import {
  CLI,
  runCli,
  copyOldVersion,
  expectToContainAll,
  readFiles,
  runProgram,
  createTempDirectory,
  writeTextFile,
} from './helpers'

/** Root may write anywhere, so under root the command runs as this user. */
const NOBODY = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {}

let scratch
let home
beforeEach(() => {
  scratch = createTempDirectory()
  home = join(scratch, 'home')
  mkdirSync(home)
})
afterEach(() => {
  Bun.spawnSync(['chmod', '-R', 'u+w', scratch])
  rmSync(scratch, { recursive: true })
})

const getLocalixPath = (path) => join(home, '.localix', path)
const listEntries = () => readdirSync(home, { recursive: true })

function expectOnlyNewVersion() {
  expect(readFiles(getLocalixPath('mini-apps/chain'))).toEqual(readFiles(join(DIST, 'chain')))
  expect(readFiles(getLocalixPath('chain-commands'))).toEqual(
    readFiles(join(DIST, 'chain-commands')),
  )
  expect(new Set(readdirSync(getLocalixPath('')))).toEqual(new Set(['chain-commands', 'mini-apps']))
  expect(readdirSync(getLocalixPath('mini-apps'))).toEqual(['chain'])
}

/** Runs `code` in the command's own process, just before its nth rename. */
function installWith(code, nth) {
  const preload = join(scratch, 'preload.cjs')
  writeTextFile(
    preload,
    `const fs = require('node:fs'), { renameSync } = fs
    let count = 0
    fs.renameSync = (...paths) => { if (++count === ${nth}) { ${code} } renameSync(...paths) }`,
  )
  return runProgram(['node', '--require', preload, CLI, 'install'], home)
}

const formatKillCall = (name) => `process.kill(process.pid, '${name}');`

test.each([
  ...[1, 2, 3, 4].map((nth) => [['SIGINT'], nth]),
  [['SIGTERM'], 4],
  [['SIGHUP'], 4],
  [['SIGINT', 'SIGTERM'], 4],
])(
  '%j before rename %d of an update leaves a complete app and plugin, and no staging directory',
  async (names, nth) => {
    copyOldVersion(home)
    const { text } = await installWith(
      `${names.map(formatKillCall).join('')} console.log('Signalled')`,
      nth,
    )
    expectToContainAll(text, 'Signalled')
    expectOnlyNewVersion()
  },
)

test.each([2, 4])('after a kill before rename %d, the next install cleans up', async (nth) => {
  copyOldVersion(home)
  expect((await installWith(formatKillCall('SIGKILL'), nth)).code).toBe('SIGKILL')
  expect((await runCli(home, 'install')).code).toBe(0)
  expectOnlyNewVersion()
})

test('a rename that fails restores the old app', async () => {
  copyOldVersion(home)
  const old = readFiles(getLocalixPath('mini-apps'))
  const { code, text } = await installWith(`throw new Error('No space left')`, 4)
  expect([code, text]).toEqual([1, expect.stringContaining('No space left')])
  expect([
    readdirSync(getLocalixPath('mini-apps')),
    readFiles(getLocalixPath('mini-apps')),
  ]).toEqual([['chain'], old])
})

test.each([
  ['install', ''],
  ['install', 'mini-apps'],
  ['install', 'mini-apps/chain'],
  ['install', 'mini-apps/chain/.localix-mini-app'],
  ['uninstall', 'mini-apps'],
])('%s names a read-only .localix/%s, and changes nothing', async (command, directory) => {
  copyOldVersion(home)
  // Copies, as the other user may not be able to read the checkout or reach this Node.
  cpSync(DIST, join(scratch, 'dist'), { recursive: true })
  writeTextFile(join(scratch, 'package.json'), '{"type":"module"}')
  const node = join(scratch, 'node')
  cpSync((await runProgram(['node', '-p', 'process.execPath'], home)).text.trim(), node)
  if (NOBODY.uid) Bun.spawnSync(['chown', '-R', `${NOBODY.uid}`, scratch])
  chmodSync(getLocalixPath(directory), 0o555)
  const before = [listEntries(), readFiles(home)]
  const result = await runProgram(
    [node, join(scratch, 'dist/localix-chain.js'), command],
    home,
    NOBODY,
  )
  expect(result).toEqual({
    code: 1,
    text: expect.stringContaining(`${getLocalixPath(directory)} is read-only`),
  })
  expect([listEntries(), readFiles(home)]).toEqual(before)
})

test.each(['', 'mini-apps', 'mini-apps/chain', 'chain-commands'])(
  'a dangling link at .localix/%s is named, and nothing is changed',
  async (path) => {
    mkdirSync(dirname(getLocalixPath(path)), { recursive: true })
    symlinkSync(join(scratch, 'unmounted'), getLocalixPath(path))
    const before = listEntries()
    const { code, text } = await runCli(home, 'install')
    expectToContainAll(text, `${getLocalixPath(path)} is a link to ${join(scratch, 'unmounted')}`)
    expect([code, listEntries(), readdirSync(scratch)]).toEqual([1, before, ['home']])
  },
)

test('a linked .localix is followed, and a linked app is replaced without touching its source', async () => {
  copyOldVersion(scratch)
  const source = readFiles(join(scratch, '.localix'))
  mkdirSync(join(scratch, 'disk/mini-apps'), { recursive: true })
  symlinkSync(join(scratch, 'disk'), getLocalixPath(''))
  symlinkSync(join(scratch, '.localix/mini-apps/chain'), getLocalixPath('mini-apps/chain'))
  await runCli(home, 'install')
  expectOnlyNewVersion()
  expect(readFiles(join(scratch, '.localix'))).toEqual(source)
})

test('a file in the place of a directory is named', async () => {
  writeTextFile(getLocalixPath('mini-apps'), '')
  expectToContainAll(
    (await runCli(home, 'install')).text,
    `${getLocalixPath('mini-apps')} is a file`,
  )
})

test.each([
  ['', 'HOME is empty'],
  ['.', 'HOME is "."'],
  ['/no/such/home', 'HOME is "/no/such/home"'],
])('HOME=%j is refused, and the current directory is left alone', async (HOME, cause) => {
  const result = await runProgram(['node', CLI, 'install'], home, { env: { HOME } })
  expect([result, listEntries()]).toEqual([{ code: 1, text: expect.stringContaining(cause) }, []])
})

test.each(['install', 'uninstall'])('%s leaves another app of that name alone', async (command) => {
  writeTextFile(
    getLocalixPath('mini-apps/chain/.localix-mini-app/mini-app.json'),
    '{"name":"chain"}',
  )
  const before = listEntries()
  expect(await runCli(home, command)).toEqual({
    code: 1,
    text: expect.stringContaining('another app'),
  })
  expect(listEntries()).toEqual(before)
})

test.each([
  [['--version'], 0, version],
  [['--help'], 0, '--project DIR'],
  [['instal'], 1, 'but got "instal"'],
  [['install', '--force'], 1, '--force'],
  [['install', '--project', 'nowhere'], 1, 'an existing directory'],
  [['install', '--project', ''], 1, 'an existing directory'],
  [['uninstall'], 0, 'not installed'],
])('%j exits %d', async (args, code, part) => {
  expect(await runCli(home, ...args)).toEqual({ code, text: expect.stringContaining(part) })
  expect(listEntries()).toEqual([])
})
