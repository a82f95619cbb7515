// What fails a step in an unattended run, and the keep-awake switch.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000

const createDirectFixture = () => createFixture({ transportKind: 'direct' })
const askQuestion = (turn) =>
  turn.call('AskUserQuestion', { questions: [{ question: 'Which currency?' }] })

describe('an unattended step fails', () => {
  test.each([
    ['Timed out after 1h', () => new Promise(() => {})],
    ['turn limit', () => endTurnWith('turn-limit')],
    ['no verdict', () => replyWith('Hm.')],
    [
      'Which currency?',
      async (turn) => {
        await askQuestion(turn)
      },
    ],
  ])('with the reason %j', async (reason, runTurn) => {
    const { host, typeLine, getSentLines, findTurn } = await createDirectFixture()
    host.model = (turn) => (turn.typed === '/fix' ? undefined : runTurn(turn))
    await typeLine('/chain --unattended build && /commit || /fix')
    await host.advanceTime(61 * MINUTE)
    expect(getSentLines()).toEqual(['/build', '/fix'])
    expect(findTurn('/fix').text).toContain(reason)
  })

  test('not at 60 minutes inside a longer /timeout, nor at all with a user present', async () => {
    const { host, typeLine, getSentLines, onVisiblePrompt } = await createDirectFixture()
    onVisiblePrompt('/build', () => host.sleep(90 * MINUTE))
    for (const line of ['--unattended timeout 2h /build && /commit', 'build && /deploy']) {
      await typeLine(`/chain ${line}`)
      await host.advanceTime(91 * MINUTE)
    }
    expect(getSentLines()).toEqual(['/build', '/commit', '/build', '/deploy'])
  })
})

describe('the question tool', () => {
  test.each([
    ['is blocked in an unattended step', '--unattended build', '/build', true],
    ['works in an attended step', 'build', '/build', false],
    ["works in the user's own turn", '--unattended build', '/review', false],
  ])('%s', async (_name, steps, askingPrompt, isBlocked) => {
    const { host, typeLine, onVisiblePrompt } = await createDirectFixture()
    let result
    host.delays.think = 5_000
    onVisiblePrompt(askingPrompt, async (turn) => void (result = await askQuestion(turn)))
    await typeLine(`/chain ${steps}`)
    await typeLine('/review')
    await host.advanceTime(10 * MINUTE)
    expect(JSON.stringify(result).includes('unattended')).toBe(isBlocked)
  })
})

describe('the keep-awake switch', () => {
  test('is on until the last unattended run ends', async () => {
    const { host, typeLine, blockTurn } = await createDirectFixture()
    const [finishBuild, finishReview] = [blockTurn('/build'), blockTurn('/review')]
    await typeLine('/chain --unattended build')
    await typeLine('/chain --unattended review', host.openChat())
    await finishBuild()
    expect(host.isKeptAwake).toBe(true)
    await finishReview()
    expect(host.isKeptAwake).toBe(false)
  })

  test('stays on if the user had turned it on', async () => {
    const { host, typeLine } = await createDirectFixture()
    host.isKeptAwake = true
    await typeLine('/chain --unattended build')
    expect(host.isKeptAwake).toBe(true)
  })

  test('is off for an attended run and during a pause, and on again after a restart and a resume', async () => {
    const { host, typeLine, blockTurn } = await createDirectFixture()
    blockTurn('/review')
    await typeLine('/chain review', host.openChat())
    await typeLine('/chain --unattended ask Go? && /build')
    expect(host.isKeptAwake).toBe(false)
    host.model = () => new Promise(() => {})
    await typeLine('/chain yes')
    await host.restart()
    await host.advanceTime()
    expect(host.isKeptAwake).toBe(false)
    await typeLine('/chain resume')
    expect(host.isKeptAwake).toBe(true)
    await typeLine('/chain stop')
    expect(host.isKeptAwake).toBe(false)
  })
})

describe('`resume skip` at a result that Chain has not observed', () => {
  const requestInput = failWith('Which currency?', true)
  const reachTurnLimit = () => endTurnWith('turn-limit')

  test.each([
    ['keeps an unattended request for input as a failure', '--unattended', requestInput, '/fix'],
    ['keeps an unattended turn limit as a failure', '--unattended', reachTurnLimit, '/fix'],
    ['skips an attended request for input', '', requestInput, '/commit'],
    [
      'skips a step that was not asked for its verdict',
      '--unattended',
      () => replyWith('Hm.'),
      '/commit',
    ],
  ])('%s', async (_name, option, runTurn, expectedLine) => {
    const { host, typeLine, onVisiblePrompt, getSentLines } = await createDirectFixture()
    onVisiblePrompt('/build', async (turn) => {
      const ending = await runTurn(turn)
      await host.sleep(MINUTE)
      return ending
    })
    await typeLine(`/chain ${option} build && /commit || /fix`)
    host.app.disable()
    await host.advanceTime(2 * MINUTE)
    await host.app.load()
    await typeLine('Use euros.')
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual(['/build', expectedLine])
  })
})
