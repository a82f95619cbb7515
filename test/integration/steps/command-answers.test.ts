// A mod's answer has no status, so the model gives the verdict on it.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const replyWithFailure = () => replyWith('Chain step failed: broken build')

async function createModFixture(answer, evaluateAnswer?) {
  const fixture = await createFixture()
  fixture.host.modCommands.set('ci', answer)
  if (evaluateAnswer) fixture.onPrompt('has no exit status', evaluateAnswer)
  return fixture
}

describe('a step', () => {
  test.each(['Build is broken: 4 violations.', 'Exit code 1'])(
    'that answers %j fails if the model says so',
    async (answer) => {
      const { typeLine, getSentLines, getReports, getStatus } = await createModFixture(
        answer,
        replyWithFailure,
      )
      await typeLine('/chain ci && /deploy || /fix')
      expect([getSentLines(), getReports().length]).toEqual([['/ci', '/fix'], 1])
      expect(getReports()[0]).toMatch(new RegExp(`<(data-\\w+)>\\n${answer}\\n</\\1>`))
      expectToContainAll(await getStatus(), '`/ci`: Failed', 'broken build')
    },
  )

  test('is not failed by a keyword, and the model has no tools', async () => {
    let toolResult
    const { typeLine, getSentLines } = await createModFixture(
      'Added error handling',
      async (turn) => {
        toolResult = await turn.call('Bash', {})
      },
    )
    await typeLine('/chain ci && /deploy')
    expect([getSentLines(), toolResult.isError]).toEqual([['/ci', '/deploy'], true])
  })

  test.each([
    ['/chain ci ; /deploy', 'Build is broken.'],
    ['/chain ci | /deploy', 'Build is broken.'],
    ['/chain ci && /deploy', ' '],
  ])('in %j with the answer %j costs no turn', async (line, answer) => {
    const { typeLine, getSentLines, getReports } = await createModFixture(answer)
    await typeLine(line)
    expect([getSentLines(), getReports()]).toEqual([['/ci', '/deploy'], []])
  })

  test("in a piped group gets a verdict, and its output is the answer, not the model's reply", async () => {
    const { typeLine, findTurn, getReports } = await createModFixture(
      '12 tests pass',
      () => 'Fine.',
    )
    await typeLine('/chain (/ci && /usage) | /review')
    expect(getReports()).toHaveLength(1)
    expect(findTurn('/review').text).toContain('12 tests pass')
    expect(findTurn('/review').text).not.toContain('Fine.')
  })

  test('pauses if the model gives no verdict', async () => {
    const { typeLine, getSentLines, getStatus } = await createModFixture('Hm', () => replyWith('?'))
    await typeLine('/chain ci && /deploy')
    expect([getSentLines(), await getStatus()]).toEqual([
      ['/ci'],
      expect.stringContaining('Paused'),
    ])
  })

  test('is not run again after a provider error', async () => {
    const endings = [endTurnWith('overloaded')]
    const { host, typeLine, getSentLines } = await createModFixture('ok', () => endings.pop())
    await typeLine('/chain ci && /deploy')
    await host.advanceTime(60_000)
    expect(getSentLines()).toEqual(['/ci', '/deploy'])
  })

  test('gets its verdict before a pause that was requested meanwhile', async () => {
    const { typeLine, blockRequest, getSentLines, getStatus } = await createModFixture('ok')
    const releaseRequest = blockRequest('/messages')
    await typeLine('/chain ci && /deploy')
    await typeLine('wait a moment')
    await releaseRequest()
    expectToContainAll(await getStatus(), 'Paused at step 2', '`/ci`: Done')
    expect(getSentLines()).toEqual(['/ci'])
  })
})

test.each([
  ['a success', undefined, ['/ci', '/usage']],
  ['a failure', replyWithFailure, ['/ci']],
  ['no verdict', () => replyWith('Hm.'), ['/ci']],
])("the model's next command runs only after a success: %s", async (_name, evaluate, expected) => {
  const { host, callChainRun, getSentLines } = await createModFixture('4 violations', evaluate)
  host.confirm = () => true
  await callChainRun('ci', 'usage')
  expect(getSentLines()).toEqual(expected)
})
