// A report's turn that is stopped or ends in an error.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000

describe("an interrupted report turn of a step's job interrupts the step,", () => {
  test.each([
    ["though the user's command came between", 'job', ({ typeLine }) => typeLine('/note aside')],
    ['though an older monitor could have sent that', 'monitor', () => {}],
  ])('%s', async (_name, kind, duringOutage) => {
    const fixture = await createFixture()
    fixture.chat.startJob(Infinity, { kind: 'monitor' })
    fixture.onVisiblePrompt('/test', ({ chat }) => {
      chat.startJob(MINUTE, { kind, reports: true })
      return replyWith('Tests are running.')
    })
    fixture.onPrompt('Report of', () => endTurnWith('turn-limit'))
    await fixture.typeLine('/chain test && /deploy')
    await duringOutage(fixture)
    await fixture.host.advanceTime(5 * MINUTE)
    expect(fixture.getSentLines()).toEqual(['/test'])
    expectToContainAll(await fixture.getStatus(), '`/test`: Interrupted')
  })
})

test.each([
  [
    "the user's command meets a turn limit",
    'turn-limit',
    { content: '/note aside', command: 'note' },
  ],
  ["the user stops a monitor's turn", 'stop', { content: 'Reloaded.', origin: 'bg-monitor' }],
])('the chain pauses before the next step when %s', async (_name, how, prompt) => {
  const { host, chat, typeLine, onPrompt, blockTurn, getSentLines, getNotices } =
    await createFixture()
  chat.startJob(Infinity, { kind: 'monitor' })
  const finish = blockTurn('/test')
  onPrompt(prompt.content, () => endTurnWith(how))
  await typeLine('/chain test && /deploy')
  chat.admitPrompt(prompt)
  await finish()
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/test'])
  expectToContainAll(getNotices()[0], 'paused')
})

test("a chain that is started during a report's turn pauses if that ends in an error", async () => {
  const { host, chat, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
  const finish = blockTurn('Report of')
  chat.startJob(1, { reports: true })
  await host.advanceTime()
  await typeLine('/chain deploy')
  await finish(endTurnWith('turn-limit'))
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual([])
  expectToContainAll(getNotices()[0], 'paused')
})

test("an error in a monitor's turn does not hide the user's later Stop", async () => {
  const { host, chat, typeLine, onPrompt, blockTurn, getSentLines } = await createFixture()
  chat.startJob(Infinity, { kind: 'monitor' })
  const finish = blockTurn('/test')
  onPrompt('Reloaded', () => endTurnWith('turn-limit'))
  onPrompt('/note', () => endTurnWith('stop'))
  await typeLine('/chain test && /deploy')
  chat.admitPrompt({ content: 'Reloaded.', origin: 'bg-monitor' })
  await typeLine('/note aside')
  await finish()
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/test'])
})

test('a stopped sub-agent does not interrupt the next attempt after the clock is set back', async () => {
  const { host, chat, invokeAction, onVisiblePrompt, getSentLines } = await createFixture({
    mods: false,
  })
  // The action adds no message, so the reply with the `Agent` call is the next attempt's cursor.
  const runChainCommand = (args) =>
    invokeAction('command', { version: host.app.manifest.version, command: 'chain', args })
  onVisiblePrompt('/build', () => void chat.startSubagent(MINUTE))
  await runChainCommand('build && /deploy')
  onVisiblePrompt('/build', () => 'Built.')
  chat.stop()
  await host.advanceTime(MINUTE)
  host.shiftWallClock(-60 * MINUTE)
  await runChainCommand('resume again')
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/build', '/build', '/deploy'])
})
