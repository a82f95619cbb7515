import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { addCard } from '../../../dev/fake-localix/kanban'
import {
  createFixture,
  delayResponse,
  expectToContainAll,
  failWith,
  registerFixtureCleanup,
} from '../fixture'

registerFixtureCleanup()

describe('a stop ends', () => {
  test.each([
    '/chain:chain deploy',
    '/chain then deploy',
    '/chain:self-command diff',
    '/build && /deploy',
  ])('%s while it is being compiled', async (line) => {
    const { host, typeLine, blockRequest, runCommand, getSentLines } = await createFixture()
    const release = blockRequest('snapshot')
    await typeLine(line)
    // A line for the mod holds the chat's send lock until the mod's timeout.
    if (line.startsWith('/chain')) await host.advanceTime(8_000)
    expectToContainAll(await runCommand('/chain stop'), 'was cancelled')
    await release()
    await host.advanceTime(20_000)
    expect(getSentLines()).toEqual([])
  })

  test('a resume that is still reading the chat', async () => {
    const { host, typeLine, onPrompt, blockRequest, runCommand, getSentLines } =
      await createFixture()
    onPrompt('/build', failWith('red'))
    await typeLine('/build && /deploy')
    const release = blockRequest('GET /rpc/sessions/')
    await typeLine('/chain resume skip')
    await host.advanceTime(8_000)
    await runCommand('/chain stop')
    await typeLine('/chain ask Go? && /note')
    await release()
    expect(getSentLines()).toEqual([])
  })

  test('no start in another chat, nor one that comes after it', async () => {
    const { host, typeLine, blockRequest, getSentLines } = await createFixture()
    const other = host.openChat()
    const release = blockRequest('snapshot')
    await typeLine('/chain deploy', other)
    await typeLine('/chain stop')
    await release()
    await typeLine('/chain commit')
    expect([getSentLines(other), getSentLines()]).toEqual([['/deploy'], ['/commit']])
  })

  test("the starts that wait in the chat's queue, and nothing else there", async () => {
    const { host, typeLine, blockTurn, getSentLines, runCommand } = await createFixture()
    const finish = blockTurn('hello')
    const kept = ['hello', '/note aside']
    for (const line of [...kept, '/review && /commit', '/build && /deploy']) await typeLine(line)
    const said = await runCommand('/chain stop')
    await finish()
    expect([getSentLines(), host.turns.map(({ typed }) => typed)]).toEqual([[], kept])
    expectToContainAll(said, '/review && /commit', '/build && /deploy')
  })

  test.each(['LOCALIX-1', 'LOCALIX-2'])(
    "the model's commands after a /clear, from %s",
    async (id) => {
      const { host, typeLine, onPrompt } = await createFixture()
      const calls = []
      onPrompt('/build', async (turn) => {
        calls.push(await turn.call('chain_run', { command: 'diff' }))
        await host.sleep(5_000)
        calls.push(await turn.call('chain_run', { command: 'usage' }))
      })
      await typeLine('/chain clear && /build && /deploy')
      await typeLine('/chain stop', host.chats.get(id))
      await host.advanceTime(20_000)
      expect(host.sentLines.map(({ line }) => line)).toEqual(['/build'])
      expect(calls.map(({ isError }) => isError)).toEqual([undefined, true])
    },
  )

  test('the commands that the model queued in the new chat after the chain had ended there', async () => {
    const { host, typeLine, onPrompt, runCommand } = await createFixture()
    onPrompt(
      'go',
      async (turn) => (await turn.call('chain_run', { command: 'diff' }), host.sleep(5_000)),
    )
    await typeLine('/chain clear && /build')
    await typeLine('go', host.chats.get('LOCALIX-2'))
    expectToContainAll(await runCommand('/chain stop'), 'Dropped 1 command')
    await host.advanceTime(20_000)
    expect(host.sentLines.map(({ line }) => line)).toEqual(['/build'])
  })

  test('a step whose submission is pending, and that submission blocks no later chain', async () => {
    const { host, typeLine, blockRequest, getSentLines, findTurn, getStatus } =
      await createFixture()
    const release = blockRequest('/messages')
    await typeLine('/chain deploy && /note')
    await typeLine('/chain stop')
    await typeLine('/chain usage && /commit')
    expect(getSentLines()).toEqual(['/usage', '/commit'])
    await release()
    await host.advanceTime(20_000)
    expectToContainAll(findTurn('/deploy').text, 'Do not run it')
    expect([await getStatus(), host.appTimerCount]).toEqual([
      expect.stringContaining('**Finished'),
      0,
    ])
  })

  test("the model's use of commands for the rest of its turn, also with no chain", async () => {
    const { host, typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt('go', async (turn) => {
      await turn.call('chain_run', { command: 'usage' })
      await host.sleep(3_000)
      await turn.call('chain_run', { command: 'diff' })
    })
    await typeLine('go')
    await typeLine('/chain stop')
    await host.advanceTime(5_000)
    expect(getSentLines()).toEqual([])
    await typeLine('go')
    await host.advanceTime(2_500)
    expect(getSentLines()).toEqual(['/usage', '/diff'])
  })

  test('a shell command', async () => {
    const { host, typeLine, getStatus, getSentLines } = await createFixture()
    let wasEnded = false
    host.shell = (_job, signal) => new Promise(() => (signal.onabort = () => (wasEnded = true)))
    await typeLine('/chain sh sleep 99 ; /deploy')
    await typeLine('/chain stop')
    expect([wasEnded, getSentLines()]).toEqual([true, []])
    expectToContainAll(await getStatus(), '`/sh sleep 99`: Interrupted')
  })

  test('the chain even when Localix answers no read', async () => {
    const { host, typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt('/build', failWith('red'))
    await typeLine('/build && /deploy')
    host.interceptRequest = (route, forwardRequest) =>
      route.startsWith('GET') ? [500] : forwardRequest()
    await typeLine('/chain stop')
    await host.advanceTime(8_000)
    host.interceptRequest = (_route, forwardRequest) => forwardRequest()
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual([])
  })
})

describe('a stop does not affect', () => {
  test("the user's own chain in a chat that an earlier run had opened", async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('/test')
    await typeLine('/chain clear && /build')
    const fresh = host.chats.get('LOCALIX-2')
    await typeLine('/chain test && /deploy', fresh)
    await typeLine('/chain stop')
    await finish()
    expect(getSentLines(fresh)).toEqual(['/build', '/test', '/deploy'])
  })

  test('the run that has left the chat in which another is stopped', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('/test')
    await typeLine('/chain (/clear && /build) && /test && /deploy')
    for (const line of ['/chain ask Go?', '/chain stop'])
      await typeLine(line, host.chats.get('LOCALIX-2'))
    await finish()
    expect(getSentLines()).toEqual(['/test', '/deploy'])
  })
})

describe("after a stop, the history has the step's actual outcome:", () => {
  test.each([
    [undefined, 'Done'],
    [replyWith('Chain step failed: red'), 'Failed'],
    [replyWith('Hm.'), 'No verdict'],
    [endTurnWith('turn-limit'), 'Interrupted'],
  ])('%j is %s, also after a restart', async (ending, state) => {
    const { host, typeLine, blockTurn, runCommand, getStatus, getSentLines, getReports } =
      await createFixture()
    const finish = blockTurn('/deploy')
    await typeLine('/chain deploy && /note || /fix')
    expect(await runCommand('/chain stop')).not.toContain('paste')
    expectToContainAll(await getStatus(), '`/deploy`: Running')
    await finish(ending)
    await host.restart()
    expectToContainAll(await getStatus(), `\`/deploy\`: ${state}, 3s, $0.25`, '`/note`: Not run')
    expect([getSentLines(), getReports(), host.appTimerCount]).toEqual([['/deploy'], [], 0])
  })

  test('one that succeeded during an outage', async () => {
    const { host, typeLine, blockTurn, getStatus } = await createFixture()
    const finish = blockTurn('/deploy')
    await typeLine('/chain deploy && /note')
    host.app.disable()
    await finish()
    await host.app.load()
    expectToContainAll(await getStatus(), '`/deploy`: Result unknown')
    await typeLine('/chain stop')
    expectToContainAll(await getStatus(), '`/deploy`: Done')
  })

  test('one that a new chain replaced, which is kept in its own run', async () => {
    const { typeLine, blockTurn, runCommand, getSentLines } = await createFixture()
    const finish = blockTurn('/deploy')
    await typeLine('/chain deploy && /note')
    await typeLine('/chain commit')
    await finish(replyWith('Chain step failed: red'))
    expectToContainAll(await runCommand('/chain report 2'), 'Replaced', '`/deploy`: Failed')
    expectToContainAll(await runCommand('/chain report'), 'Finished', '`/commit`: Done')
    expect(getSentLines()).toEqual(['/deploy', '/commit'])
  })
})

describe('no line to paste is offered where it would drop', () => {
  test.each([
    ['piped input', 'diff | /review && /commit'],
    ["a failure's reason", 'model none || /review && /commit'],
    ['a board run', 'board review && /commit'],
    ['the other items', 'diff | /each /review $ITEM'],
    ['the chat of a /clear', 'clear && /review && /commit'],
    ['an option', '--max-cost 5 review && /commit'],
  ])('%s', async (_name, line) => {
    const { chat, typeLine, onVisiblePrompt, getNotices } = await createFixture()
    addCard(chat)
    onVisiblePrompt('/review', failWith('red'))
    await typeLine(`/chain ${line}`)
    expectToContainAll(getNotices().at(-1), 'Chain paused', 'Remaining steps:')
    expect(getNotices().join()).not.toContain('paste')
  })

  test('or repeat a step that may have succeeded', async () => {
    const { host, typeLine, blockTurn, getNotices } = await createFixture()
    blockTurn('/deploy')
    await typeLine('/chain deploy && /note')
    await host.restart()
    await host.advanceTime()
    expect(getNotices()).toEqual([expect.stringContaining('Remaining steps:')])
  })
})

describe("a start in the chat's queue", () => {
  const START = '/build && /deploy'

  async function behindTurn() {
    const fixture = await createFixture()
    const finish = fixture.blockTurn('hello')
    for (const line of ['hello', START]) await fixture.typeLine(line)
    return { ...fixture, finish }
  }

  test('is stopped even if it leaves the queue before it can be removed', async () => {
    const { typeLine, blockRequest, finish, getSentLines } = await behindTurn()
    blockRequest('queue/remove')
    await typeLine('/chain stop')
    await finish()
    expect(getSentLines()).toEqual([])
  })

  test('is stopped even if its compilation begins while the stop reads the chat', async () => {
    const { host, typeLine, blockRequest, finish, getSentLines } = await behindTurn()
    const release = blockRequest('snapshot')
    delayResponse(host, 'GET /rpc/sessions/', 1_500)
    await typeLine('/chain stop')
    await finish()
    await release()
    expect(getSentLines()).toEqual([])
  })

  test('that was stopped does not stop the same line when it is typed again', async () => {
    const { host, chat, typeLine, blockRequest, getSentLines } = await behindTurn()
    blockRequest('queue/remove')
    await typeLine('/chain stop')
    chat.stop()
    await host.advanceTime()
    await typeLine(START)
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test.each([true, false])('is stopped exactly once (dequeued: %p)', async (isTakenOut) => {
    const { host, typeLine, blockTurn, finish, getSentLines } = await behindTurn()
    host.interceptRequest = (route, forwardRequest) =>
      !isTakenOut && route.includes('remove') ? [500] : forwardRequest()
    await typeLine('/chain stop')
    await finish()
    expect(getSentLines()).toEqual([])
    const finishNext = blockTurn('thanks')
    for (const line of ['thanks', START]) await typeLine(line)
    await finishNext()
    expect(getSentLines()).toEqual(['/deploy'])
  })
})
