// Recovery from failed reads, and from events that fire no hook.
import { expect, test } from 'bun:test'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'
import { simulateOutage } from '../outage'

registerFixtureCleanup()

const MINUTE = 60_000

test('a step cancelled by a stop gets no tools, although its hook cannot read the chat', async () => {
  const { host, typeLine, onVisiblePrompt } = await createFixture()
  const results = []
  host.skills.set('deploy', { expand: () => host.sleep(5_000) })
  onVisiblePrompt('/deploy', async ({ call }) => void results.push(await call('Bash', {})))
  await typeLine('/chain build && /deploy')
  await typeLine('/chain stop')
  await host.advanceTime(2_900)
  host.delays.read = 2_600
  await host.advanceTime(MINUTE)
  expect(results).toMatchObject([{ isError: true }])
})

test('a stopped step that ends during an outage is not reported as interrupted', async () => {
  const { host, typeLine, blockTurn, getStatus } = await createFixture()
  const finish = blockTurn('/build')
  await typeLine('/chain build && /deploy')
  await typeLine('/chain stop')
  await simulateOutage(host)
  await finish()
  expectToContainAll(await getStatus(), '`/build`: Result unknown')
})

test('a state file that is unreadable at startup is retried, and its chain is reported', async () => {
  const { host, typeLine, blockTurn, getNotices } = await createFixture()
  blockTurn('/build')
  await typeLine('/chain build && /deploy')
  host.getReadFault = (path) => (path.endsWith('chain.json') ? 'EMFILE' : undefined)
  await host.restart()
  await host.advanceTime(10_000)
  host.getReadFault = () => undefined
  await host.advanceTime(MINUTE)
  expect(getNotices()).toEqual([expect.stringContaining('Localix restarted')])
})

test('a steering message in the original chat pauses a chain that runs in another', async () => {
  const { host, chat, typeLine, blockTurn, findTurn, getNotices } = await createFixture()
  const finishBuild = blockTurn('/build')
  const finishNote = blockTurn('/note')
  await typeLine('/chain clear && /build && /deploy')
  await typeLine('/note x')
  chat.steerTurn('do not deploy!')
  await finishNote()
  await finishBuild()
  await host.advanceTime(MINUTE)
  expect(findTurn('/deploy')).toBeUndefined()
  expectToContainAll(getNotices().at(-1), 'paused', 'You sent a message')
})
