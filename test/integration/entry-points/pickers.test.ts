import { expect, test } from 'bun:test'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { getAddressPath } from '../../../src/hosts/localix/api/address-file'
import { SUBCOMMANDS } from '../../../src/language/syntax/command'
import { getSavedPath, serializeSavedChain } from '../../../src/store/saved-chain-format'
import { compileLine } from '../../unit/helpers/compile'
import { createFixture, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const getValues = async (rows) => (await rows).map(({ value }) => value)

test("lists the chat's live commands and saved chains, and none that cannot run", async () => {
  const { host, chat } = await createFixture()
  const dataDir = join(host.home, '.localix/mini-apps-data/chain/data')
  await Bun.write(
    getSavedPath(dataDir, 'ship'),
    serializeSavedChain(compileLine('review && /commit')),
  )
  host.skills.set('retired', { enabled: false }).set('inner', { userInvocable: false })
  host.skills
    .set('elsewhere', { projectId: 'other' })
    .set('here', { projectId: 'shop' })
    .set('odd name', {})
  const rows = await host.app.listOptions('chain', '', chat)
  const values = rows.map(({ value }) => value)
  expect(rows[0]).toEqual({ value: 'ship', description: 'Saved: /review && /commit' })
  expect(values).toEqual(
    expect.arrayContaining(['here', 'team:lint', 'usage', 'clear', 'chain:say']),
  )
  expect(
    values.filter((value) => /retired|inner|elsewhere|odd|theme|chain:(stop|chain)/.test(value)),
  ).toEqual([])
  expect(await getValues(host.app.listOptions('forget', '', chat))).toEqual(['ship'])
  expect(await getValues(host.app.listOptions('self-command', '', chat))).not.toContainAnyValues([
    'ship',
    'clear',
    'chain:sh',
  ])
  for (const command of ['chain', 'board', 'then', 'save', 'retry'])
    expect(await getValues(host.app.listOptions(command, 'sh', chat))).toEqual(
      expect.arrayContaining(['chain:sh', 'ship']),
    )
})

test("lists a project's chains that can run, each with its first comment", async () => {
  const { host, chat } = await createFixture()
  const directory = join(host.projectDir, '.localix/chains')
  const files = {
    'Ship.CHAIN': '\uFEFF# Review and commit\r\n/review\r\n',
    'shine.chain': '/review',
    'shiver.chain': Buffer.from('\uFEFF/review', 'utf16le'),
    'review.chain': '# Not the skill\n/commit',
    '../secret': '# A secret',
  }
  for (const [name, text] of Object.entries(files)) await Bun.write(join(directory, name), text)
  symlinkSync('../secret', join(directory, 'shim.chain'))
  Bun.spawnSync(['mkfifo', join(directory, 'shift.chain')])
  const rows = await host.app.listOptions('chain', '', chat)
  expect(rows.filter(({ description }) => description.startsWith('Project'))).toEqual([
    { value: 'ship', description: 'Project: Review and commit' },
    { value: 'shine', description: 'Project: /review' },
  ])
})

test("lists Chain's subcommands first, and a command of the same name with its slash", async () => {
  const { host, chat } = await createFixture()
  host.skills.set('sh', {}).set('stop.tools:run', {})
  const listValues = (picker, query) => getValues(host.app.listOptions(picker, query, chat))
  expect(await listValues('chain', '')).toEqual(expect.arrayContaining([...SUBCOMMANDS]))
  expect((await listValues('chain', 'status')).slice(0, 2)).toEqual(['status', '/status'])
  expect((await listValues('chain', '/status'))[0]).toBe('/status')
  expect((await listValues('chain', 'sh')).slice(0, 2)).toEqual(['/sh', 'chain:sh'])
  expect(await listValues('chain', 'stop')).toContain('/stop.tools:run')
  expect(await listValues('then', 'status')).not.toContain('/status')
})

test('offers nothing after a plain resume, so that Enter sends it', async () => {
  const { host, chat } = await createFixture()
  expect(await host.app.listOptions('resume', '', chat)).toEqual([])
  expect(await getValues(host.app.listOptions('resume', 'S', chat))).toEqual(['skip'])
})

test('ranks the best match first, and returns at most 200 options', async () => {
  const { host, chat } = await createFixture()
  for (let i = 0; i < 1_000; i++) host.skills.set(`splint${i}`, {})
  host.skills.set('lint-all', {}).set('lint', {})
  const values = await getValues(host.app.listOptions('chain', ' /LINT', chat))
  expect(await getValues(host.app.listOptions('chain', '', chat))).toContain('chain:sh')
  expect([values.slice(0, 4), values.length]).toEqual([
    ['lint', 'lint-all', 'team:lint', 'splint0'],
    200,
  ])
})

const INVOKE = 'POST /rpc/mini-apps/ui-actions/invoke'

async function createPickerFixture() {
  const { host, chat, typeLine } = await createFixture()
  await typeLine('/chain save usage-check usage')
  await typeLine('/chain save here usage')
  await Bun.write(join(host.projectDir, '.localix/chains/ship.chain'), '# Ship it\n/commit')
  host.skills.set('here', { projectId: 'shop' }).set('local', { projectId: 'shop' })
  return { host, chat }
}

test('`then` starts a line, and `retry` takes a step, so they differ on a name that a command has', async () => {
  const { host, chat } = await createPickerFixture()
  const first = async (command, query) => (await host.app.listOptions(command, query, chat))[0]
  expect(await first('then', 'here')).toEqual({ value: 'here', description: 'Saved: /usage' })
  expect((await first('retry', 'here')).description).not.toContain('Saved')
  for (const command of ['then', 'retry']) {
    const values = await getValues(host.app.listOptions(command, '', chat))
    expect(values).toEqual(expect.arrayContaining(['usage-check', 'ship', 'local', 'chain:sh']))
    expect(values).not.toContain('chain:each')
  }
})

test('gets its options from the running app, in one request', async () => {
  const { host, chat } = await createFixture()
  const rows = [{ value: 'from-the-app', description: '' }]
  host.routes[INVOKE] = () => [200, { result: rows }]
  host.requests.length = 0
  expect(await host.app.listOptions('chain', '', chat)).toEqual(rows)
  expect(host.requests).toEqual([INVOKE])
})

test.each([
  ['is installed in the project', (host) => (host.app.projectId = 'shop')],
  ['is not loaded', (host) => host.app.disable()],
  ['answers with no rows', (host) => (host.routes[INVOKE] = () => [200, {}])],
])('computes the same options itself when the app %s', async (_, change) => {
  const { host, chat } = await createPickerFixture()
  const ask = () => host.app.listOptions('chain', '', chat)
  host.requests.length = 0
  const rows = await ask()
  // One request from the script and two from the app. More would mean the fallback ran.
  expect(host.requests).toHaveLength(3)
  expect(await getValues(rows)).toEqual(expect.arrayContaining(['usage-check', 'ship', 'local']))
  change(host)
  expect(await ask()).toEqual(rows)
})

test('does not contact a Localix that has exited, and still lists the chains', async () => {
  const { host, chat } = await createPickerFixture()
  const file = Bun.file(getAddressPath(join(host.home, '.localix/mini-apps-data/chain/state')))
  const { pid } = Bun.spawnSync(['true'])
  await Bun.write(file, JSON.stringify({ ...(await file.json()), pid }))
  host.requests.length = 0
  const values = await getValues(host.app.listOptions('chain', '', chat))
  expect(values).toEqual(expect.arrayContaining(['usage-check', 'ship', 'usage']))
  expect(host.requests).toEqual([])
})

test("finds the best match among more of a project's chains than it shows", async () => {
  const { host, chat } = await createFixture()
  const names = [...Array.from({ length: 300 }, (_, i) => `a-zip${i}`), 'zip']
  for (const name of names)
    await Bun.write(join(host.projectDir, `.localix/chains/${name}.chain`), '/commit')
  const values = await getValues(host.app.listOptions('chain', 'zip', chat))
  expect([values[0], values.length]).toEqual(['zip', 200])
})

test('lists the core commands when Localix does not answer', async () => {
  const { host, chat } = await createFixture()
  host.interceptRequest = () => [500]
  expect(await getValues(host.app.listOptions('chain', 'usa', chat))).toEqual(['usage'])
})

test('neither the picker nor the app goes through a proxy', async () => {
  let seen = 0
  using proxy = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: () => (seen++, new Response('')),
  })
  const env = { HTTP_PROXY: proxy.url.origin, NO_PROXY: '', no_proxy: '' }
  const { host, chat } = await createFixture()
  expect(await getValues(host.app.listOptions('chain', 'review', chat, env))).toEqual(['review'])
  const demo = Bun.spawn(
    [process.execPath, `${import.meta.dir}/../../../dev/demo/main.ts`, '/chain:chain usage'],
    { env },
  )
  expect(await new Response(demo.stdout).text()).toContain('output of /usage')
  expect(seen).toBe(0)
})
