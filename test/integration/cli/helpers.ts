// Runs programs on Node with a temporary HOME. They do not inherit the test process's
// environment, so they cannot find a host that the test did not provide.
import { afterEach, expect, setDefaultTimeout } from 'bun:test'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { DIST, FakeLocalix } from '../../../dev/fake-localix'
import { Installs } from '../../../dev/fake-localix/installs'

export const CLI = join(DIST, 'localix-chain.js')

export const createTempDirectory = () => realpathSync(mkdtempSync(join(tmpdir(), 'chain cli ')))

/** Runs in `home`. The options are those of `spawn`, and `onStart`, which gets the process. */
export async function runProgram([program, ...args], home, options = {}) {
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    CLAUDE_CODE_EXECUTABLE: join(home, 'no-claude'),
    ...options.env,
  }
  const child = spawn(program, args, { cwd: home, ...options, env })
  options.onStart?.(child)
  let text = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (part) => (text += part))
  const [code, signal] = await once(child, 'close')
  return { code: code ?? signal, text }
}

export const runCli = (home, ...args) => runProgram(['node', CLI, ...args], home)

/** The text of each file under the directory, by path. */
export function readFiles(directory) {
  const paths = readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
  return Object.fromEntries(
    paths.map((path) => [relative(directory, path), readFileSync(path, 'utf8')]),
  )
}

const hosts = []

/** Call once in each test file that uses `bareLocalix`. */
export function registerHostCleanup() {
  // A test may start Node several times.
  setDefaultTimeout(30_000)
  afterEach(() => {
    const closed = hosts.splice(0)
    for (const host of closed) host.close()
    expect(closed.flatMap((host) => host.appErrors)).toEqual([])
  })
}

/** A running Localix that has never had Chain, and one chat in it. */
export async function startBareLocalix(options = {}) {
  const host = await FakeLocalix.start({ home: createTempDirectory(), plugin: false, ...options })
  hosts.push(host)
  const installs = new Installs(host)
  const chat = host.openChat({ projectId: 'shop' })
  /** Returns the text of the first new message. */
  const type = async (line, into = chat) => {
    const before = into.messages.length
    void host.typeLine(into, line)
    await host.advanceTime()
    return into.messages[before]?.payload.content
  }
  return {
    host,
    home: host.home,
    installs,
    chat,
    type,
    sent: () => host.sentLines.filter((one) => one.chat === chat).map(({ line }) => line),
  }
}

/** One in which `localix-chain install` has been run. */
export async function startInstalledLocalix(...args) {
  const localix = await startBareLocalix()
  const { code, text } = await runCli(localix.home, 'install', ...args)
  expect(code, text).toBe(0)
  return localix
}

/** Writes what version 0.1.0 installed under `root`: no `command` action, and no mod. */
export function copyOldVersion(root) {
  const fields = { name: 'chain', version: '0.1.0', keywords: ['localix-chain'] }
  const manifest = { ...fields, backend: './old.js', commands: {}, config: {} }
  const files = {
    'mini-apps/chain/.localix-mini-app/mini-app.json': JSON.stringify(manifest),
    'mini-apps/chain/old.js':
      'export const register = () => ({ backend: { uiActions: {}, onShutdown() {} } })',
    'chain-commands/.claude-plugin/plugin.json': JSON.stringify(fields),
    'chain-commands/commands/chain.md': '---\ndescription: Old\n---\n',
  }
  for (const [path, text] of Object.entries(files))
    writeTextFile(join(root, '.localix', path), text)
}

export function writeTextFile(path, text) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, text)
}

/** A program that is not Localix. It answers all with 200, and keeps what it was sent. */
export function startUnrelatedServer() {
  const requests = []
  const server = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    async fetch(request) {
      requests.push(
        `${request.method} ${new URL(request.url).pathname} ${await request.text()}`.trim(),
      )
      return Response.json({ status: 'ok' })
    },
  })
  return {
    heard: requests,
    baseUrl: server.url.origin,
    [Symbol.dispose]: () => void server.stop(true),
  }
}

export { expectToContainAll } from '../fixture'
