// Named chains with declared arguments, options or `board`.
import { expect, test } from 'bun:test'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { addCard } from '../../../dev/fake-localix/kanban'
import { runCli } from '../cli/helpers'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const readDocument = (path) => readFileSync(join(import.meta.dir, '../../../docs', path), 'utf8')

async function createProject(name, text) {
  const fixture = await createFixture()
  const directory = join(fixture.host.projectDir, '.localix/chains')
  mkdirSync(directory, { recursive: true })
  writeFileSync(join(directory, `${name}.chain`), text)
  return fixture
}

test("the recipe for a team's release chain passes the check, and runs with any values after one approval", async () => {
  const { host, typeLine, getSentLines, getLastReply } = await createProject(
    'release',
    readDocument('recipes/release.chain'),
  )
  const packagePath = join(host.projectDir, 'package.json')
  writeFileSync(packagePath, JSON.stringify({ version: '1.0.0', scripts: { test: 'true' } }))
  writeFileSync(join(host.projectDir, '.npmrc'), 'update-notifier=false\n')
  expect((await runCli(host.projectDir, 'check', '.localix/chains/release.chain')).code).toBe(0)

  await typeLine(/^\/chain release .*/m.exec(readDocument('recipes.md'))[0])
  expectToContainAll(getLastReply(), '--max-cost 5 --max-time 1h', 'stage=staging')
  await typeLine('/chain resume')
  await typeLine('/chain release 1.3.0')
  expect(getSentLines()).toEqual([
    '/commit Release 1.2.0',
    '/deploy production',
    '/commit Release 1.3.0',
    '/deploy staging',
  ])
  expect(JSON.parse(readFileSync(packagePath, 'utf8')).version).toBe('1.3.0')
}, 60_000)

test('a lint warning refuses a chain file with its line, and a resume runs nothing', async () => {
  const { typeLine, getSentLines, getLastReply } = await createProject(
    'ship',
    '# Ship\n/build && npm test\n/deploy',
  )
  await typeLine('/chain ship')
  expectToContainAll(getLastReply(), 'ship.chain:2')
  await typeLine('/chain resume')
  expect(getSentLines()).toEqual([])
})

test('a saved chain that starts with board runs for each card, and only as the whole line', async () => {
  const { chat, typeLine, getSentLines, getLastReply, blockTurn } = await createFixture()
  addCard(chat)
  addCard(chat)
  await typeLine('/chain save night --max-cost 5 board implement')
  await typeLine('/chain night && /deploy')
  expect(getSentLines()).toEqual([])
  await typeLine('/chain night')
  expect(getSentLines()).toEqual(['/implement', '/implement'])
  await typeLine('/chain forget night')
  expectToContainAll(getLastReply(), '/chain save night board --max-cost 5 /implement')

  await typeLine('/chain save cards board implement')
  const release = blockTurn('/build')
  await typeLine('/chain build')
  await typeLine('/chain then cards')
  await release()
  expect(getSentLines().slice(2)).toEqual(['/build'])
})
