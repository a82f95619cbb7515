// The built mod in QuickJS: its requests, address discovery and error messages.
import { expect, test } from 'bun:test'
import { renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { version } from '../../../mini-app.json'
import { DIST } from '../../../dev/fake-localix'
import {
  startBareLocalix,
  registerHostCleanup,
  copyOldVersion,
  expectToContainAll,
  startInstalledLocalix,
  runProgram,
  startUnrelatedServer,
  writeTextFile,
} from '../cli/helpers'

registerHostCleanup()

const INVOKE = 'POST /rpc/mini-apps/ui-actions/invoke'
const RUNTIME = '.localix/localix.db.api-runtime.json'
const ADDRESS = '.localix/mini-apps-data/chain/state/address.json'

/** Runs the mod against a stub app that records its requests. */
async function createEchoFixture(env = {}) {
  const localix = await startBareLocalix()
  const { host } = localix
  await host.installPlugin(join(DIST, 'chain-commands'))
  const bodies = []
  host.routes[INVOKE] = ({ body }) => (bodies.push(body), [200, { result: { text: 'Heard' } }])
  host.mods.env = env
  return { ...localix, bodies }
}

function recordAddress(home, baseUrl) {
  rmSync(join(home, RUNTIME))
  writeTextFile(
    join(home, ADDRESS),
    JSON.stringify({ version: 1, baseUrl, userId: 'me', pid: process.pid }),
  )
}

test.each(['chain', 'self-command'])(
  '/%s makes one request, with the arguments as typed',
  async (command) => {
    const { host, chat, type, bodies } = await createEchoFixture()
    const args = 'say "é" 😀 \\ `x`\n  && /b $ARGUMENTS'
    expect(await type(`/${command} ${args}`)).toBe('chain: Heard')
    const payload = { version, command, args }
    expect(bodies).toEqual([
      { app: 'chain', viewId: 'chain', action: 'command', sessionId: chat.id, payload },
    ])
    expect([host.requests, host.turns]).toEqual([[INVOKE], []])
  },
)

test('/chain --print can only print', async () => {
  const { host, type } = await createEchoFixture()
  expect(await type('/chain --print stop && /deploy')).toBe('chain: stop && /deploy')
  expect(host.mods.requests).toEqual([])
})

test("it reaches a project's install, and only in that project", async () => {
  const { host, type, sent } = await startInstalledLocalix('--project', 'project')
  await type('/chain diff && /usage')
  expect(sent()).toEqual(['/diff', '/usage'])
  expectToContainAll(
    await type('/chain diff', host.openChat({ projectId: 'other' })),
    'not installed for this project',
  )
})

test('it finds Localix again after a restart', async () => {
  const { host, type, bodies } = await createEchoFixture()
  await type('/chain')
  await host.restart()
  await type('/chain')
  expect(bodies).toHaveLength(2)
})

test('with the app off or too old, it says what to do', async () => {
  const { home, host, type } = await startBareLocalix()
  await host.installPlugin(join(DIST, 'chain-commands'))
  expectToContainAll(await type('/chain diff'), 'Nothing was run', '/mini-app enable chain')
  copyOldVersion(home)
  await type('/mini-app enable chain')
  expectToContainAll(
    await type('/chain diff'),
    'Nothing was run',
    'localix-chain install',
    'Chain tab',
  )
})

test('an app of another version runs nothing, and says what to do', async () => {
  const { home, host, type, sent } = await startInstalledLocalix()
  const mod = join(home, '.localix/chain-commands/hooks/register.js')
  writeTextFile(mod, (await Bun.file(mod).text()).replace(`"${version}"`, '"9.9.9"'))
  await host.installPlugin(join(home, '.localix/chain-commands'))
  expectToContainAll(await type('/chain diff'), 'localix-chain install')
  expect(sent()).toEqual([])
})

test.each([
  [
    'a timeout',
    ({ createErrorResponse }) => createErrorResponse(503, 'mini_app_ui_action_timeout'),
  ],
  ['an error in the app', ({ createErrorResponse }) => createErrorResponse(500, 'internal_error')],
  ['an answer of another shape', () => [200, { result: null }]],
  ['a lost connection', () => Promise.reject(new Error('The socket closed'))],
])(
  'after %s it does not claim that nothing ran, and sends nothing twice',
  async (_name, answer) => {
    const { host, type } = await createEchoFixture()
    host.transportKind = 'direct'
    host.routes[INVOKE] = answer
    expectToContainAll(await type('/chain diff'), 'may or may not', '/chain status')
    expect(host.requests).toEqual([INVOKE])
  },
)

test('a line is refused just when it passes 256 KiB as JSON in UTF-8', async () => {
  const { type, bodies } = await createEchoFixture()
  const room = 256 * 1024 - JSON.stringify({ version, command: 'chain', args: 'é😀"' }).length - 3
  const args = `é😀"${'a'.repeat(room)}`
  expect(await type(`/chain ${args}`)).toBe('chain: Heard')
  expect(Buffer.byteLength(JSON.stringify(bodies[0].payload))).toBe(256 * 1024)
  for (const longer of [`${args}a`, args.repeat(8)])
    expectToContainAll(await type(`/chain ${longer}`), 'Nothing was run', '256 KiB')
  expect(bodies).toHaveLength(1)
})

test("Localix's own address takes precedence over a stale address stored by the app", async () => {
  using other = startUnrelatedServer()
  const { home, type } = await createEchoFixture()
  writeTextFile(join(home, ADDRESS), JSON.stringify({ baseUrl: other.baseUrl }))
  expect([await type('/chain secret'), other.heard]).toEqual(['chain: Heard', []])
})

test.each(['LOCALIX_DB_FILE', 'USERPROFILE'])('it follows %s', async (name) => {
  const { home, host, type } = await createEchoFixture()
  if (name === 'LOCALIX_DB_FILE')
    renameSync(join(home, RUNTIME), join(home, 'my.db.api-runtime.json'))
  host.mods.env = {
    LOCALIX_DB_FILE: { LOCALIX_DB_FILE: join(home, 'my.db') },
    USERPROFILE: { HOME: undefined, USERPROFILE: home },
  }[name]
  expect(await type('/chain')).toBe('chain: Heard')
})

test("the app's address is used once Localix answers there", async () => {
  const { home, host, type } = await createEchoFixture()
  recordAddress(home, host.baseUrl)
  expect([await type('/chain'), host.requests]).toEqual(['chain: Heard', ['GET /rpc/mods', INVOKE]])
})

test('another program at a stale address never gets the line', async () => {
  using other = startUnrelatedServer()
  const { home, type } = await createEchoFixture()
  recordAddress(home, other.baseUrl)
  expectToContainAll(
    await type('/chain secret'),
    'Nothing was run',
    '/mini-app enable chain',
    'Chain tab',
  )
  expect(other.heard).toEqual(['GET /rpc/mods'])
})

test.each([undefined, 42, 'nonsense', 'file:///x'])(
  'an address of %j is not tried',
  async (baseUrl) => {
    const { home, host, type } = await createEchoFixture()
    recordAddress(home, baseUrl)
    expectToContainAll(await type('/chain'), 'Nothing was run')
    expect(host.mods.requests).toEqual([])
  },
)

test.each([
  [false, 'HTTP_PROXY', {}],
  [false, 'http_proxy', {}],
  [false, 'ALL_PROXY', {}],
  [false, 'all_proxy', {}],
  [false, 'HTTP_PROXY', { NO_PROXY: '127.0.0.1:1,127.*' }],
  [false, 'HTTP_PROXY', { no_proxy: 'intranet', NO_PROXY: '127.0.0.1' }],
  [true, 'HTTPS_PROXY', {}],
  [true, 'HTTP_PROXY', { NO_PROXY: '*' }],
  [true, 'HTTP_PROXY', { NO_PROXY: 'intranet, 127.0.0.1 ' }],
  [true, 'HTTP_PROXY', { NO_PROXY: '127.0.0.0/8' }],
  [true, 'HTTP_PROXY', { NO_PROXY: '127.0.0.1/8' }],
  [true, 'HTTP_PROXY', { NO_PROXY: '127.0.0.1/32' }],
  [true, 'HTTP_PROXY', { NO_PROXY: 'LocalHost' }],
  [true, 'HTTP_PROXY', { no_proxy: '', NO_PROXY: '127.0.0.1' }],
])(
  "served: %p, with %s and %j, matching Bun's proxy bypass rules",
  async (isServed, name, exempt) => {
    using proxy = startUnrelatedServer()
    const env = { [name]: proxy.baseUrl, ...exempt }
    const { home, host, type } = await createEchoFixture(env)
    expectToContainAll(
      await type('/chain secret'),
      ...(isServed ? ['Heard'] : ['NO_PROXY', 'Chain tab']),
    )
    expect(host.mods.requests.length > 0).toBe(isServed)

    const { origin } = new URL(host.mods.requests.at(-1)?.url ?? host.baseUrl)
    await runProgram([process.execPath, '-e', `await fetch('${origin}/health')`], home, { env })
    expect([host.requests.includes('GET /health'), proxy.heard.length]).toEqual([
      isServed,
      isServed ? 0 : 1,
    ])
  },
)
