// A later release is loaded into a running Localix, in which this one has a chain under way.
import { expect, test } from 'bun:test'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { version } from '../../../package.json'
import { DIST } from '../../../dev/fake-localix'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

/** The same app, under another version. */
async function update(host) {
  const { app } = host
  const directory = join(host.home, 'next')
  cpSync(app.directory, directory, { recursive: true })
  const backend = join(directory, app.manifest.backend)
  writeFileSync(backend, readFileSync(backend, 'utf8').replaceAll(`"${version}"`, '"99.0.0"'))
  app.directory = directory
  const plugin = join(host.home, 'next-plugin')
  cpSync(join(DIST, 'chain-commands'), plugin, { recursive: true })
  const mod = join(plugin, 'hooks/register.js')
  writeFileSync(mod, readFileSync(mod, 'utf8').replaceAll(`"${version}"`, '"99.0.0"'))
  await host.mods.load(plugin)
  await app.replaceBackend()
  await host.advanceTime()
}

test.each([
  [undefined, []],
  ['/chain stop', []],
  ['/chain resume', ['/test', '/deploy']],
  ['/chain:chain note', ['/note']],
])('only the new release goes on: %p leads to %j', async (line, expected) => {
  const { host, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
  // After a second boot load, the old release takes its shutdown for a reload.
  host.app.reconcile()
  const finish = blockTurn('/build')
  await typeLine('/chain:chain build && /test && /deploy')
  await update(host)
  expect(getNotices()).toEqual([expect.stringContaining('updated')])
  await finish()
  if (line) await typeLine(line)
  await host.advanceTime(60_000)
  expect([getSentLines(), host.appTimerCount]).toEqual([['/build', ...expected], 0])
})

test('the old release does not go on when its slow send is answered', async () => {
  const { host, typeLine, getSentLines, getNotices } = await createFixture()
  host.app.reconcile()
  host.skills.set('build', { expand: () => host.sleep(20_000) })
  await typeLine('/chain:chain build && /deploy')
  await update(host)
  await host.advanceTime(60_000)
  expect([getSentLines(), getNotices().length]).toEqual([['/build'], 1])
})

test("the old release's shell command is ended", async () => {
  const { host, typeLine, getSentLines, getNotices } = await createFixture()
  const signals = []
  host.shell = (_job, signal) => (signals.push(signal), new Promise(() => {}))
  await typeLine('/chain:chain sh make && /deploy')
  await update(host)
  expect([signals.map(({ aborted }) => aborted), getSentLines()]).toEqual([[true], []])
  expectToContainAll(getNotices()[0], 'paused', 'updated')
})
