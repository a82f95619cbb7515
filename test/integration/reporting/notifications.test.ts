// What reaches the transcript and the Event Center, and what is removed from there.
import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000

const getTitles = (host) => host.notifications.map(({ title }) => title)

describe('a pause', () => {
  test('is in the transcript and in one human-input notification, and is no problem', async () => {
    const { host, chat, typeLine: type, getPrintedLines } = await createFixture()
    await type('/chain ask Ship it? && /deploy')
    expect(host.notifications).toMatchObject([
      { category: 'human-input', origin: { sessionId: chat.id, projectId: chat.projectId } },
    ])
    for (const text of [host.notifications[0].body, getPrintedLines()[0]])
      expectToContainAll(text, 'Ship it?', '/chain yes')
    expect(host.problems).toEqual([])
  })

  test.each(
    ['/chain yes', '/chain no', '/chain stop', '/chain build'].flatMap((line) => [
      [line, false],
      [line, true],
    ]),
  )('loses its notification after %s (restarted: %p)', async (line, isRestarted) => {
    const { host, typeLine: type } = await createFixture()
    await type('/chain ask Ship it? && /deploy')
    if (isRestarted) await host.restart()
    expect(host.notifications).toHaveLength(1)
    await type(line)
    expect(host.notifications.filter(({ category }) => category === 'human-input')).toEqual([])
  })

  test('replaces the notification of the pause before it', async () => {
    const { host, typeLine: type, onPrompt } = await createFixture()
    onPrompt('/test', failWith('red'))
    await type('/chain test && /ask Ship it?')
    await type('/chain resume skip')
    expect(getTitles(host)).toEqual([expect.stringContaining('Ship it?')])
  })

  test('at a restart reaches the transcript, although no mod is listed yet', async () => {
    const { host, typeLine: type, blockTurn, getPrintedLines } = await createFixture()
    blockTurn('/build')
    await type('/chain build && /deploy')
    await host.restart()
    await host.advanceTime()
    expect(getPrintedLines()).toEqual([expect.stringContaining('Localix restarted')])
  })

  test('that cannot be delivered is reported as a problem, and logged', async () => {
    const { host, typeLine: type } = await createFixture()
    host.interceptRequest = (route, pass) => (/notifications|\/mods/.test(route) ? [500] : pass())
    await type('/chain ask Ship it?')
    expect(host.problems).toMatchObject([{ detail: expect.stringContaining('Ship it?') }])
    expectToContainAll(host.deliveryErrors.join('\n'), 'the transcript', 'the Event Center')
  })
})

test.each([
  ['the turn ends', ({ finishTurn }) => finishTurn()],
  ['a stop', ({ type }) => type('/chain stop')],
  ['a restart', ({ host }) => host.restart()],
])('the warning of a stall is removed after %s', async (_name, endStall) => {
  const { host, typeLine: type, blockTurn } = await createFixture()
  const finishTurn = blockTurn('/build')
  await type('/chain build && /deploy')
  await host.advanceTime(31 * MINUTE)
  expect(host.notifications).toMatchObject([{ category: 'agent', severity: 'warning' }])
  await endStall({ host, type, finishTurn })
  await host.advanceTime()
  expect(getTitles(host).join()).not.toContain('has waited')
})

test.each([
  ['the provider recovers', (host) => (host.model = () => undefined), 'Chain finished'],
  ['the wait times out', () => {}, 'Chain paused'],
])('the warning of a provider wait is removed when %s', async (_name, act, expectedTitle) => {
  const { host, typeLine: type } = await createFixture()
  host.model = () => endTurnWith('usage-limit')
  await type('/chain build')
  await host.advanceTime(2 * MINUTE)
  expect(getTitles(host)).toEqual([expect.stringContaining('provider')])
  act(host)
  await host.advanceTime(20 * MINUTE)
  expect(getTitles(host)).toEqual([expect.stringContaining(expectedTitle)])
})

test('only the "run finished" notifications of the user\'s own turns remain', async () => {
  const { host, chat, typeLine: type } = await createFixture()
  await type('hello')
  const expectedKey = `run:${chat.id}:${chat.messages.at(-1).id}`
  await type('/chain build && /clear && /commit')
  await host.advanceTime()
  expect([host.turns.length, [...host.eventCenter.entries.keys()]]).toEqual([3, [expectedKey]])
})

test("a resumed step starts only after its pause's notice, which waits for the history", async () => {
  const { host, chat, typeLine, blockTurn, getSentLines } = await createFixture()
  addCard(chat, {})
  const endTurn = blockTurn('/build')
  await typeLine('/chain board build')
  const sentLineCounts = []
  host.onAlert = () => void sentLineCounts.push(getSentLines().length)
  const delays = [MINUTE]
  const { readFile } = host.platform.files
  host.platform.files.readFile = async (path) => {
    if (path.endsWith('.jsonl')) await host.sleep(delays.pop() ?? 0)
    return readFile(path)
  }
  await endTurn(endTurnWith('turn-limit'))
  await typeLine('/chain resume again')
  await host.advanceTime(2 * MINUTE)
  expect([sentLineCounts[0], getSentLines()]).toEqual([1, ['/build', '/build']])
})
