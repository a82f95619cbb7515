// Groups, pipes, the window commands (`/clear`, `/rename`, `/effort`) and `/ask`.
import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const HOUR = 3_600_000

/** Lists each turn with its chat, model and effort. */
const describeTurns = (host) =>
  host.turns.map(
    ({ typed, chat, agent }) => `${typed} ${chat.seq} ${agent.modelId} ${agent.reasoningEffort}`,
  )

describe('a group', () => {
  test.each([
    ['(/build && /test) || /fix', '/build', ['/build', '/fix']],
    ['build || (/fix && /test) && /commit', '/none', ['/build', '/commit']],
    ['build || (/fix && /test) && /commit', '/build', ['/build', '/fix', '/test', '/commit']],
    ['(/build ; /test) && /commit', '/build', ['/build', '/test', '/commit']],
    ['(/build && (/test || /fix)) && /commit', '/test', ['/build', '/test', '/fix', '/commit']],
  ])('is one step: %s, where %s fails', async (line, red, expected) => {
    const { typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt(red, failWith('red'))
    await typeLine(`/chain ${line}`)
    expect(getSentLines()).toEqual(expected)
  })

  test.each([
    ['/clear', '/build 2 small low'],
    ['/model large', '/build 1 large low'],
    ['/effort high', '/build 1 small high'],
    ['/model large && /clear && /effort high', '/build 2 large high'],
  ])('ends its %s', async (change, inside) => {
    const { host, typeLine } = await createFixture()
    await typeLine(`/chain (${change} && /build) && /test`)
    expect(describeTurns(host)).toEqual([inside, '/test 1 small low'])
  })

  test("inside another restores the outer group's settings", async () => {
    const { host, typeLine } = await createFixture()
    await typeLine('/chain (/effort high && (/model large && /build) && /test) && /commit')
    expect(describeTurns(host)).toEqual([
      '/build 1 large high',
      '/test 1 small high',
      '/commit 1 small low',
    ])
  })

  test('that failed restores the model before its handler runs', async () => {
    const { host, typeLine, onPrompt } = await createFixture()
    onPrompt('/build', failWith('red'))
    await typeLine('/chain (/model large && /build) || /fix')
    expect(describeTurns(host)).toEqual(['/build 1 large low', '/fix 1 small low'])
  })

  test('keeps its model over a pause, and resumes at the step that failed', async () => {
    const { host, typeLine, onPrompt } = await createFixture()
    onPrompt('/test', (turn) => (host.turns.length === 2 ? failWith('red')(turn) : undefined))
    await typeLine('/chain (/model large && /build && /test) && /commit')
    await typeLine('/chain resume')
    expect(describeTurns(host)).toEqual([
      '/build 1 large low',
      '/test 1 large low',
      '/test 1 large low',
      '/commit 1 small low',
    ])
  })

  test.each([
    ['a stop mid-turn', '/chain stop', undefined],
    ['a stop after an error', '/chain stop', endTurnWith('provider-error')],
    ['a new chain', '/chain note new', undefined],
  ])('restores the model and effort at %s', async (_name, line, ending) => {
    const { host, chat, typeLine, blockTurn, findTurn } = await createFixture()
    const before = chat.agent
    const release = blockTurn('/build')
    await typeLine('/chain (/model large && /effort high && /build && /test) && /commit')
    if (ending) await release(ending)
    await typeLine(line)
    await release()
    await host.advanceTime(10_000)
    expect(chat.agent).toEqual(before)
    expect([findTurn('/test'), findTurn('/commit')]).toEqual([undefined, undefined])
    if (line.includes('note')) expect(findTurn('/note').agent).toEqual(before)
  })

  test('outputs the output of all its steps, except what an inner pipe consumed', async () => {
    const { host, typeLine, findTurn } = await createFixture()
    host.model = ({ typed }) => `said by ${typed}`
    await typeLine('/chain (/build && /test | /review || /fix) | /note')
    const { text } = findTurn('/note')
    expect(text).toContain('said by /build\nsaid by /review')
    expect(text).not.toMatch(/said by \/(test|fix)/)
  })

  test('gives its input to its first step only', async () => {
    const { typeLine, onPrompt, findTurn } = await createFixture()
    onPrompt('/build', () => 'THE LOG')
    await typeLine('/chain build | (/review && /commit)')
    expect(['/review', '/commit'].map((line) => findTurn(line).text.includes('THE LOG'))).toEqual([
      true,
      false,
    ])
  })

  test('as a handler passes the failure to each of its steps', async () => {
    const { typeLine, onPrompt, findTurn } = await createFixture()
    onPrompt('/build', failWith('no compiler'))
    await typeLine('/chain build || (/fix && /note)')
    for (const line of ['/fix', '/note']) expectToContainAll(findTurn(line).text, 'no compiler')
  })
})

describe('a pipe', () => {
  test.each(['/clear', '/model large', '/effort high', '/compact', '/rename Plan'])(
    'passes through %s',
    async (step) => {
      const { typeLine, onPrompt, findTurn } = await createFixture()
      onPrompt('/build', () => 'THE PLAN')
      await typeLine(`/chain build | ${step} | /implement`)
      expectToContainAll(findTurn('/implement').text, 'THE PLAN')
      expect(findTurn('/implement').text).not.toContain('output of /compact')
    },
  )

  test('ends at a step in between that fails', async () => {
    const { typeLine, findTurn, getNotices } = await createFixture()
    await typeLine('/chain build | /model huge | /implement')
    expect(findTurn('/implement')).toBeUndefined()
    expectToContainAll(getNotices()[0], 'No model matching')
  })

  test('does not run its consumer if its producer was skipped', async () => {
    const { typeLine, getSentLines } = await createFixture()
    await typeLine('/chain test || /diff | /fix && /commit')
    expect(getSentLines()).toEqual(['/test', '/commit'])
  })

  test('keeps its output over a restart', async () => {
    const { host, typeLine, onPrompt, blockTurn, findTurn } = await createFixture()
    onPrompt('/build', () => 'THE PLAN')
    blockTurn('/implement')
    await typeLine('/chain build | /implement')
    await host.restart()
    await host.advanceTime(10_000)
    await typeLine('/chain resume')
    expect(host.turns.map(({ typed }) => typed)).toEqual(['/build', '/implement', '/implement'])
    expectToContainAll(findTurn('/implement').text, 'THE PLAN')
  })
})

describe('window commands', () => {
  test('/rename and /effort take no turn, and persist', async () => {
    const { host, chat, typeLine } = await createFixture()
    await typeLine('/chain rename Night shift && /effort HIGH && /build')
    expect([chat.title, chat.agent.reasoningEffort]).toEqual(['Night shift', 'high'])
    expect(describeTurns(host)).toEqual(['/build 1 small high'])
  })

  test('/clear opens a chat with the same settings, named after the next step', async () => {
    const { host, chat, typeLine, findTurn, getNotices, getPrintedLines } = await createFixture()
    chat.permissionMode = 'bypass'
    await typeLine('/chain clear && /review src')
    const { projectId, agent, permissionMode } = chat
    expect(findTurn('/review').chat).toMatchObject({ seq: 2, projectId, agent, permissionMode })
    expect(findTurn('/review').chat.title).toBe('/review src')
    expect([host.sentToMod[0].chat, getNotices()]).toEqual([chat, []])
    expectToContainAll(getPrintedLines()[0], 'LOCALIX-2')
  })

  test('a resume opens another chat if the new one was deleted', async () => {
    const { host, typeLine, blockTurn } = await createFixture()
    blockTurn('/build')
    await typeLine('/chain clear && /build && /test')
    host.deleteChat(host.chats.get('LOCALIX-2'))
    await host.advanceTime(60_000)
    await typeLine('/chain resume')
    expect(describeTurns(host)).toEqual([
      '/build 2 small low',
      '/build 3 small low',
      '/test 3 small low',
    ])
  })
})

describe('/ask', () => {
  const GATE = '/chain ask Ship it? && /deploy'

  test.each(['/chain yes', '/chain resume yes', '/chain YES.', '/chain resume yes'])(
    'continues at %s',
    async (answer) => {
      const { typeLine, getSentLines, getNotices } = await createFixture()
      await typeLine(GATE)
      expect([getSentLines(), getNotices().length]).toEqual([[], 1])
      expectToContainAll(getNotices()[0], 'Ship it?', '/chain yes', '/chain no')
      await typeLine(answer)
      expect(getSentLines()).toEqual(['/deploy'])
    },
  )

  test.each([
    '/chain resume',
    '/chain resume again',
    '/chain resume skip',
    'yes',
    '/chain yes but',
  ])('is not answered by %s', async (answer) => {
    const { typeLine, getSentLines } = await createFixture()
    await typeLine(GATE)
    await typeLine(answer)
    expect(getSentLines()).toEqual([])
    await typeLine('/chain yes')
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test('ends the chain permanently at a no', async () => {
    const { typeLine, getSentLines, getLastReply } = await createFixture()
    await typeLine(GATE)
    await typeLine('/chain no')
    await typeLine('/chain yes')
    expect(getSentLines()).toEqual([])
    await typeLine('/chain status')
    expectToContainAll(getLastReply(), 'you answered no', '`/deploy`: Not run')
  })

  test('passes a no to its failure handler', async () => {
    const { typeLine, getSentLines, findTurn } = await createFixture()
    await typeLine(`${GATE} || /note why not`)
    await typeLine('/chain no')
    expect(getSentLines()).toEqual(['/note why not'])
    expectToContainAll(findTurn('/note').text, 'Ship it?')
  })

  test('ignores a yes that preceded the question, and one yes answers one question', async () => {
    const { typeLine, blockTurn, getSentLines } = await createFixture()
    const release = blockTurn('/test')
    await typeLine('/chain test && /ask Commit? && /commit && /ask Ship it? && /deploy')
    await typeLine('/chain yes')
    await typeLine('/chain resume yes')
    await release()
    expect(getSentLines()).toEqual(['/test'])
    await typeLine('/chain yes')
    expect(getSentLines()).toEqual(['/test', '/commit'])
  })

  test('cannot be answered by the model', async () => {
    const { typeLine, callChainRun, getSentLines } = await createFixture()
    await typeLine(GATE)
    const results = await callChainRun('chain yes', 'chain:resume yes', '/CHAIN resume yes')
    expect([results.map(({ isError }) => isError), getSentLines()]).toEqual([
      [true, true, true],
      [],
    ])
  })

  test('waits overnight and across a restart with no timer, even when unattended', async () => {
    const { host, typeLine, getSentLines, getNotices } = await createFixture()
    await typeLine('/chain --unattended ask Ship it? && /deploy')
    await host.restart()
    await host.advanceTime(10 * HOUR)
    expect([getSentLines(), getNotices().length, host.appTimerCount]).toEqual([[], 1, 0])
    await typeLine('/chain yes')
    expect(getSentLines()).toEqual(['/deploy'])
  })
})
