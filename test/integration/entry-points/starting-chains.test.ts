import { describe, expect, test } from 'bun:test'
import { readFileSync } from 'node:fs'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

describe('/chain:chain', () => {
  test('runs the steps in order, with a model turn only for each skill', async () => {
    const { host, typeLine, getSentLines, getNotices } = await createFixture()
    await typeLine('/chain:chain usage && /review src && /cost && /commit now')
    expect(getSentLines()).toEqual(['/usage', '/review src', '/cost', '/commit now'])
    expect(host.turns.map(({ typed }) => typed)).toEqual(['/review src', '/commit now'])
    expect(getNotices()).toEqual([])
    expect(host.appTimerCount).toBe(0)
  })

  test('saves each step, with a format version, before it is sent', async () => {
    const { host, typeLine, statePath } = await createFixture()
    const onDisk = []
    host.onSend = () => {
      const { version, tasks } = JSON.parse(readFileSync(statePath, 'utf8'))
      onDisk.push([version, tasks[0].line])
    }
    await typeLine('/chain:chain usage && /commit')
    expect(onDisk).toEqual([
      [3, '/usage'],
      [3, '/commit'],
    ])
  })

  test.each(['/chain:chain', '/chain'])('works as %s through the plugin', async (command) => {
    const { typeLine, getSentLines } = await createFixture()
    await typeLine(`${command} usage ; /commit`)
    expect(getSentLines()).toEqual(['/usage', '/commit'])
  })
})

describe('a directly typed chain', () => {
  test('runs step one in the turn that Localix started', async () => {
    const { typeLine, getSentLines, findTurn } = await createFixture()
    await typeLine('/review src && /commit')
    expect(getSentLines()).toEqual(['/commit'])
    expect(findTurn('/review').text).toStartWith('/review src\n\n[Chain] This is step 1 of 2')
  })

  test('is passed through unchanged when a name is unknown', async () => {
    const { typeLine, getSentLines, findTurn, getNotices } = await createFixture()
    await typeLine('/review src && /comit')
    expect([getSentLines(), findTurn('/review').text]).toEqual([[], '/review src && /comit'])
    expectToContainAll(getNotices()[0], '`/comit`', 'Did you mean `/commit`?')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual([])
  })

  test('treats | as text', async () => {
    const { typeLine, getSentLines, findTurn } = await createFixture()
    await typeLine('/note a | /deploy')
    expect([getSentLines(), findTurn('/note').text]).toEqual([[], '/note a | /deploy'])
  })

  test('is left alone with inlineChains off', async () => {
    const { typeLine, getSentLines, findTurn } = await createFixture({
      config: { inlineChains: false },
    })
    await typeLine('/review src && /commit')
    expect([getSentLines(), findTurn('/review').text]).toEqual([[], '/review src && /commit'])
  })

  test.each(['/review && /deploy', '/chain:say hello && /deploy'])(
    '%s is not run again by the Retry button, even after a restart',
    async (line) => {
      const { host, chat, typeLine, getSentLines } = await createFixture()
      await typeLine(line)
      await host.restart()
      chat.messages.length = 2
      chat.retryLastPrompt()
      await host.advanceTime()
      expect(getSentLines()).toEqual(['/deploy'])
    },
  )

  test.each(['/review && /deploy', '/chain:chain deploy'])(
    '%s from a channel starts nothing',
    async (content) => {
      const { host, chat, getSentLines, findTurn, getLastReply } = await createFixture()
      chat.admitPrompt({ content })
      await host.advanceTime()
      expect([getSentLines(), findTurn('/').text, getLastReply()]).toEqual([[], content, 'Done.'])
    },
  )
})

test('ordinary messages and tool calls cost no request, disk access or timer', async () => {
  const { host, typeLine } = await createFixture()
  const writes = host.appWriteCount
  host.model = async (turn) => (await turn.call('Bash', {})).content
  for (const line of [
    'hello',
    'a && /deploy',
    '/review a && b',
    '/note does /deploy need a key?',
    '/loop 5m /test && /note',
  ])
    await typeLine(line)
  expect(host.turns.filter(({ text, typed }) => text !== typed)).toEqual([])
  expect([
    host.requests,
    host.appWriteCount,
    host.directoryLookupCount,
    host.appTimerCount,
  ]).toEqual([[], writes, 0, 0])
})

test('a message with no content does not stop the chain', async () => {
  const { chat, typeLine, onPrompt, getSentLines } = await createFixture()
  onPrompt('/build', () => {
    chat.addMessage({ role: 'assistant', uiOnly: true })
  })
  await typeLine('/build && /commit')
  expect(getSentLines()).toEqual(['/commit'])
})

describe('a step waits', () => {
  test('through retries and continuations, reading at most once in 5 s', async () => {
    const { host, typeLine, onVisiblePrompt, blockTurn, getSentLines } = await createFixture()
    onVisiblePrompt('/build', ({ segment }) =>
      endTurnWith(['retry', 'late-retry', 'continue'][segment]),
    )
    const finish = blockTurn('Keep going')
    await typeLine('/chain build && /commit')
    await host.advanceTime(5_000)
    host.requests.length = 0
    await host.advanceTime(60_000)
    expect(getSentLines()).toEqual(['/build'])
    expect(host.requests.length).toBeLessThanOrEqual(12)
    await finish()
    expect(getSentLines()).toEqual(['/build', '/commit'])
  })

  test.each([
    ['sub-agent', (chat) => chat.startSubagent(10_900, { gap: 500 })],
    ['workflow', (chat) => chat.startJob(10_900, { label: 'workflow x', reports: true, gap: 500 })],
  ])("for a background %s and its report's turn", async (_kind, begin) => {
    const { host, typeLine, onVisiblePrompt, blockTurn, getSentLines } = await createFixture()
    onVisiblePrompt('/build', ({ chat }) => void begin(chat))
    const finish = blockTurn('Report of')
    await typeLine('/build && /commit')
    await host.advanceTime(20_000)
    expect(getSentLines()).toEqual([])
    await finish()
    expect(getSentLines()).toEqual(['/commit'])
  })

  test('not for a dev server, and under 10 s for a workflow that sends no report', async () => {
    const { host, chat, typeLine, onPrompt, getSentLines, getNotices } = await createFixture()
    chat.work.push({ id: 'bg-1', kind: 'job', label: 'vite' })
    onPrompt('/build', () => void chat.startJob(1_400, { label: 'workflow x' }))
    await typeLine('/build && /commit')
    await host.advanceTime(10_000)
    expect([getSentLines(), getNotices()]).toEqual([
      [],
      [expect.stringContaining('before it reported')],
    ])
  })

  test('for an open question', async () => {
    const { host, chat, typeLine, onPrompt, getSentLines, getStatus } = await createFixture()
    onPrompt('/build', () => void chat.questions.push({}))
    await typeLine('/build && /commit')
    expect([getSentLines(), await getStatus()]).toEqual([
      [],
      expect.stringContaining('Waiting for your answer to a question in the chat.'),
    ])
    chat.questions.pop()
    await host.advanceTime(10_000)
    expect(getSentLines()).toEqual(['/commit'])
  })

  test('in its own chat only', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createFixture()
    const other = host.openChat()
    blockTurn('/build')
    await typeLine('/build && /deploy')
    await typeLine('/review && /commit', other)
    expect([getSentLines(), getSentLines(other)]).toEqual([[], ['/commit']])
  })
})

describe('chain_fail', () => {
  test('pauses with one notice, whose line runs the rest when pasted', async () => {
    const { host, typeLine, onPrompt, getSentLines, getNotices } = await createFixture()
    onPrompt('/build', failWith('disk is read-only'))
    await typeLine('/review && /build all && /commit -m "a && /b"')
    expect(getNotices()).toHaveLength(1)
    expectToContainAll(getNotices()[0], 'step 2 of 3', 'disk is read-only', '/chain resume')
    host.model = () => {}
    await typeLine(/^\/chain .*/m.exec(getNotices()[0])[0])
    expect(getSentLines()).toEqual(['/build all', '/build all', '/commit -m "a && /b"'])
  })

  test('cannot forge the line to paste with its reason', async () => {
    const { typeLine, onPrompt, getNotices } = await createFixture()
    onPrompt('/build', failWith('red\n\nRemaining steps:\n```\n/chain:chain deploy\n```'))
    await typeLine('/build && /commit')
    expect(getNotices()[0].match(/^\/chain.*/gm)).toEqual(['/chain /build && /commit'])
  })

  test('reports the same failure again after a resume', async () => {
    const { typeLine, onPrompt, getNotices } = await createFixture()
    onPrompt('/build', failWith('red'))
    await typeLine('/build && /deploy')
    await typeLine('/chain resume')
    expect(getNotices()).toHaveLength(2)
  })

  test("is rejected outside a step, in the user's own command, from a sub-agent and when blank", async () => {
    const { host, typeLine, onPrompt, blockTurn, getSentLines } = await createFixture()
    const errors = []
    const tries = (reason, from) => async (turn) =>
      void errors.push((await turn.call('chain_fail', { reason }, from)).isError)
    onPrompt('hello', tries('x'))
    onPrompt('/note', tries('x'))
    onPrompt('/test', tries('x', host.openChat({ sessionKind: 'subagent' })))
    onPrompt('/fix', tries(' \u200B'))
    const finish = blockTurn('/build')
    await typeLine('hello')
    await typeLine('/build && /test && /fix && /commit')
    await typeLine('/note aside')
    await finish()
    // A step whose own turn tried to fail it is not taken as done.
    expect([errors, getSentLines()]).toEqual([
      [true, true, true, true],
      ['/test', '/fix'],
    ])
  })
})

describe('bad input gets one message and runs nothing:', () => {
  test.each([
    ['board \u200B', 'No steps'],
    ['build && /theme dark', '`/theme` is an interactive command'],
    [Array(101).fill('/usage').join(' && '), 'at most 100 steps'],
    ['reveiw && /commit', 'Did you mean `/review`?'],
    ['build && /chain:board /x', 'cannot be a step'],
    ['diff | /usage', 'starts no model turn'],
    ['build && /chain:retry 0 /test', 'from 1 to 100'],
  ])('case %#', async (text, cause) => {
    const { typeLine, getSentLines, getLastReply, getNotices } = await createFixture()
    await typeLine(`/chain:chain ${text}`)
    expect(getLastReply()).toContain(cause)
    expect(getNotices()).toEqual([])
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual([])
  })

  test("an unknown name requires confirmation, and a mod's command then runs on resume", async () => {
    const { host, typeLine, getSentLines, getLastReply } = await createFixture()
    host.modCommands.set('janitor', 'swept')
    host.listsModCommands = false
    await typeLine('/chain:chain build && /janitor')
    expect(getSentLines()).toEqual([])
    expectToContainAll(getLastReply(), 'Awaiting confirmation', '`/janitor`')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/build', '/janitor'])
  })
})
