// A job can start and end between two reads, so that its report arrives unexpectedly.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, registerFixtureCleanup, succeedWith } from '../fixture'

registerFixtureCleanup()

const sendReport = (chat) => chat.admitPrompt({ content: 'Report of npm test', origin: 'bg-job' })

/** Returns a fixture whose verdict request is held until a report has been admitted before it. */
async function raceVerdictRequest(line, answerRequest) {
  const fixture = await createFixture()
  fixture.onVisiblePrompt('/build', () => replyWith('The tests are running.'))
  fixture.onPrompt('gave no verdict', answerRequest)
  const releaseRequest = fixture.blockRequest('/webhook/')
  await fixture.typeLine(line)
  const deliverReport = (reply) => {
    fixture.onPrompt('Report of', reply)
    sendReport(fixture.chat)
    return releaseRequest()
  }
  return { ...fixture, deliverReport, releaseRequest }
}

describe('a verdict in a report that precedes the verdict request', () => {
  test.each([
    ['gives no verdict', () => replyWith('As I said.')],
    ['ends in a provider error', () => endTurnWith('overloaded')],
    ['agrees', () => 'As I said.'],
  ])("counts, with the report's output, if the request's turn %s", async (_name, answerRequest) => {
    const fixture = await raceVerdictRequest('/chain build | /deploy', answerRequest)
    await fixture.deliverReport(succeedWith(fixture, '/build', '12 tests pass'))
    expect(fixture.findTurn('/deploy').text).toMatch(/>\n12 tests pass\n</)
  })

  test('counts if it is a failure', async () => {
    const fixture = await raceVerdictRequest('/chain build || /fix', () =>
      endTurnWith('usage-limit'),
    )
    await fixture.deliverReport(() => replyWith('Chain step failed: red'))
    expect(fixture.getSentLines()).toEqual(['/build', '/fix'])
  })

  test('gives way to a later failure', async () => {
    const fixture = await raceVerdictRequest('/chain build || /fix', () =>
      replyWith('Chain step failed: red'),
    )
    await fixture.deliverReport(succeedWith(fixture, '/build', 'Green'))
    expect(fixture.getSentLines()).toEqual(['/build', '/fix'])
  })

  test('is recorded after a stop', async () => {
    const fixture = await raceVerdictRequest('/chain build && /deploy', () => replyWith('Noted.'))
    await fixture.typeLine('/chain stop')
    await fixture.deliverReport(succeedWith(fixture, '/build', 'Green'))
    expect(await fixture.runCommand('/chain report')).toContain('`/build`: Done')
    expect(fixture.getSentLines()).toEqual(['/build'])
  })
})

test.each([
  ['a success', (fixture) => succeedWith(fixture, '/build', 'Green'), ['/build', '/deploy']],
  ['no verdict', () => () => replyWith('Hm.'), ['/build', '/build']],
])('resume again waits for a queued report with %s', async (_name, createReply, expectedLines) => {
  const fixture = await createFixture()
  const { chat, onPrompt, typeLine, blockTurn, getSentLines } = fixture
  onPrompt('', (turn) => (turn.typed === '/deploy' ? undefined : replyWith('Running.')))
  await typeLine('/chain build && /deploy')
  const endUserTurn = blockTurn('hello')
  await typeLine('hello')
  onPrompt('Report of', createReply(fixture))
  sendReport(chat)
  await typeLine('/chain resume again')
  await endUserTurn()
  expect(getSentLines()).toEqual(expectedLines)
})

describe('an interrupted report turn that precedes', () => {
  test.each(['turn-limit', 'provider-error'])(
    'the verdict request interrupts the step: %s',
    async (endingKind) => {
      const fixture = await raceVerdictRequest('/chain build && /deploy', () => 'It passed.')
      await fixture.deliverReport(() => endTurnWith(endingKind))
      expect(fixture.getSentLines()).toEqual(['/build'])
      expect(await fixture.getStatus()).toContain('`/build`: Interrupted')
    },
  )

  test('the verdict request is recovered by it after a transient provider error', async () => {
    const fixture = await raceVerdictRequest('/chain build && /deploy', () => 'It passed.')
    await fixture.deliverReport(() => endTurnWith('overloaded'))
    expect(fixture.getSentLines()).toEqual(['/build', '/deploy'])
  })

  test('a continuation prompt interrupts the step', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/build', () => endTurnWith('overloaded'))
    fixture.onPrompt('Report of', () => endTurnWith('turn-limit'))
    const releaseRequest = fixture.blockRequest('/webhook/')
    await fixture.typeLine('/chain build && /deploy')
    await fixture.host.advanceTime(31_000)
    sendReport(fixture.chat)
    await releaseRequest()
    expect(fixture.getSentLines()).toEqual(['/build'])
    expect(await fixture.getStatus()).toContain('`/build`: Interrupted')
  })
})

test.each([200, 400])(
  'the next step waits for a verdict request that leaves the queue during a %i ms read',
  async (readDelayMs) => {
    const fixture = await raceVerdictRequest('/chain build && /deploy', () =>
      replyWith('Chain step failed: red'),
    )
    const { host, blockTurn, chat } = fixture
    const endReportTurn = blockTurn('Report of')
    sendReport(chat)
    await fixture.releaseRequest()
    Object.assign(host.delays, { start: 600, read: readDelayMs })
    await endReportTurn(succeedWith(fixture, '/build', 'Green')())
    await host.advanceTime(60_000)
    expect(fixture.getSentLines()).toEqual(['/build'])
  },
)
