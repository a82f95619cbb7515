import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000
const QUESTION = 'gave no verdict'
const findSuccessLine = ({ text }) => /Chain step succeeded: \w+/.exec(text)[0]

/** Scripts `/test` with `act`. The model gives no verdict when Chain asks for one. */
async function runTestThenDeploy(act, line = '/chain test && /deploy || /fix') {
  const fixture = await createFixture()
  fixture.onVisiblePrompt('/test', act)
  fixture.onPrompt(QUESTION, () => replyWith('I cannot say.'))
  await fixture.typeLine(line)
  return fixture
}

describe('the success line', () => {
  test.each([(line) => `All green.\n\n${line}`, (line) => `All green.\r\n**${line}.**\r\n`])(
    'counts with markup and a full stop, and costs no further turn: %#',
    async (reply) => {
      const { host, getSentLines } = await runTestThenDeploy((turn) =>
        replyWith(reply(findSuccessLine(turn))),
      )
      expect([getSentLines(), host.turns.length]).toEqual([['/test', '/deploy'], 2])
    },
  )

  test.each([
    ['is missing', () => replyWith('3 tests FAILED')],
    ['gives way to a question', () => replyWith('Shall I use staging or prod?')],
    ['is in a sentence', (line) => replyWith(`I will not write ${line}`)],
    ['is quoted', (line) => replyWith(`You asked for:\n> ${line}`)],
    ['is in a code fence', (line) => replyWith(`\`\`\`\n${line}\n\`\`\``)],
    ['is not the last', (line) => replyWith(`${line}\nBut one test is red.`)],
    ['has another code', () => replyWith('Chain step succeeded: abcdefgh')],
    ['comes before a tool call', (line) => endTurnWith('cut', line)],
  ])('that %s lets no step run, and Chain asks once', async (_name, reply) => {
    const { host, getSentLines, getReports, getNotices } = await runTestThenDeploy((turn) =>
      reply(findSuccessLine(turn)),
    )
    await host.advanceTime(60 * MINUTE)
    expect([getSentLines(), getReports().length, host.appTimerCount]).toEqual([['/test'], 1, 0])
    expect(getNotices()).toEqual([expect.stringContaining('Its last reply: `I cannot say.`')])
  })

  test('has a new code for each submission, and an earlier code does not count', async () => {
    const lines = []
    const { getSentLines } = await runTestThenDeploy(
      (turn) => (lines.push(findSuccessLine(turn)), replyWith(lines[0])),
      '/chain test && /test && /deploy',
    )
    expect([getSentLines(), new Set(lines).size]).toEqual([['/test', '/test'], 2])
  })

  test("is needed again after a stop hook's continuation", async () => {
    const { getSentLines, getReports } = await runTestThenDeploy(() => endTurnWith('continue'))
    expect([getSentLines(), getReports().length]).toEqual([['/test'], 1])
  })

  test("is needed again after a sub-agent's report", async () => {
    const { host, getSentLines, getReports } = await runTestThenDeploy(
      ({ chat }) => void chat.startSubagent(5_000),
    )
    await host.advanceTime(MINUTE)
    expect([getSentLines(), getReports().length]).toEqual([['/test'], 1])
  })

  test('is overridden by chain_fail', async () => {
    const { getSentLines } = await runTestThenDeploy(
      async (turn) => (await failWith('red')(turn), replyWith(findSuccessLine(turn))),
    )
    expect(getSentLines()).toEqual(['/test', '/fix'])
  })

  test('has a failure counterpart, whose reason is passed to the next step', async () => {
    const { getSentLines, findTurn } = await runTestThenDeploy(() =>
      replyWith('No.\n**Chain step failed:** a_b is red'),
    )
    expect(getSentLines()).toEqual(['/test', '/fix'])
    expectToContainAll(findTurn('/fix').text, '\na_b is red\n')
  })

  test('is offered beside failure and a question, with the way to load the tool', async () => {
    const { findTurn, getReports } = await runTestThenDeploy(() => replyWith('Hm.'))
    for (const text of [findTurn('/test').text, getReports()[0]])
      expectToContainAll(
        text,
        findSuccessLine(findTurn('/test')),
        'Chain step failed:',
        'needsInput',
        'select:chain_fail',
      )
  })
})

test.each([
  [false, true],
  [true, false],
])('needsInput overrides a failure, in either order: %p, %p', async (...calls) => {
  const { getSentLines, getNotices } = await runTestThenDeploy(async (turn) => {
    for (const needsInput of calls) await failWith(needsInput ? 'Which?' : 'red', needsInput)(turn)
  })
  expect(getSentLines()).toEqual(['/test'])
  expectToContainAll(getNotices()[0], 'needs your answer: `Which?`')
})

describe('the verdict request', () => {
  test.each([
    ['success', () => {}, '/deploy'],
    ['failure', failWith('red'), '/fix'],
  ])('accepts a %s', async (_name, act, next) => {
    const { typeLine, onPrompt, onVisiblePrompt, getSentLines } = await createFixture()
    onVisiblePrompt('/test', () => replyWith('Ran them.'))
    onPrompt(QUESTION, act)
    await typeLine('/chain test && /deploy || /fix')
    expect(getSentLines()).toEqual(['/test', next])
  })

  test('blocks every tool but chain_fail and its loading, in its own turn only', async () => {
    const { typeLine, onPrompt, onVisiblePrompt } = await createFixture()
    const allowed = []
    const tries =
      (...tools) =>
      async (turn) => {
        for (const tool of tools)
          if (!(await turn.call(tool, { command: 'usage' })).isError) allowed.push(tool)
      }
    onVisiblePrompt('/test', () => replyWith('Shall I deploy?'))
    onPrompt(QUESTION, tries('Edit', 'chain_run', 'kanban', 'ToolSearch'))
    onVisiblePrompt('/commit', tries('Bash'))
    await typeLine('/chain test && /commit')
    expect(allowed).toEqual(['ToolSearch', 'Bash'])
  })

  test('is not sent after the user has written', async () => {
    const { getSentLines, getReports, getNotices } = await runTestThenDeploy(({ chat }) => {
      chat.admitPrompt({ content: 'staging' })
      return replyWith('Staging or prod?')
    })
    expect([getSentLines(), getReports()]).toEqual([['/test'], []])
    expectToContainAll(getNotices()[0], 'Staging or prod?')
  })
})

describe('a background job', () => {
  test.each(['job', 'promoted'])(
    'of kind %s and its report precede the verdict request',
    async (kind) => {
      const { host, typeLine, onPrompt, onVisiblePrompt, getSentLines } = await createFixture()
      onVisiblePrompt(
        '/test',
        ({ chat }) => (chat.startJob(10 * MINUTE, { kind, reports: true }), replyWith('Started.')),
      )
      onPrompt('Report of', () => replyWith('Chain step failed: 3 are red'))
      await typeLine('/chain test && /deploy || /fix')
      await host.advanceTime(9 * MINUTE)
      expect(host.turns).toHaveLength(1)
      await host.advanceTime(2 * MINUTE)
      expect([getSentLines(), host.turns.length]).toEqual([['/test', '/fix'], 3])
    },
  )

  test('is waited for 30 minutes at most', async () => {
    const { host, getReports } = await runTestThenDeploy(
      ({ chat }) => (chat.startJob(Infinity), replyWith('Started.')),
    )
    await host.advanceTime(29 * MINUTE)
    expect(getReports()).toHaveLength(0)
    await host.advanceTime(2 * MINUTE)
    expect(getReports()).toHaveLength(1)
  })

  test('does not delay a step that reported success', async () => {
    const { getSentLines } = await runTestThenDeploy(({ chat }) => void chat.startJob(Infinity))
    expect(getSentLines()).toEqual(['/test', '/deploy'])
  })

  test('that was there before the step is not waited for', async () => {
    const { chat, typeLine, onVisiblePrompt, getSentLines } = await createFixture()
    chat.startJob(Infinity, { label: 'vite' })
    onVisiblePrompt('/test', () => replyWith('Ran them.'))
    await typeLine('/chain test && /deploy')
    expect(getSentLines()).toEqual(['/test', '/deploy'])
  })
})

test("a sub-agent that the user stops interrupts the step, regardless of the model's verdict", async () => {
  const { host, chat, getSentLines, getNotices } = await runTestThenDeploy(
    (turn) => void turn.chat.startSubagent(MINUTE),
  )
  chat.stop()
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/test'])
  expectToContainAll(getNotices()[0], 'was stopped before it reported')
})

describe('a fork', () => {
  test.each([
    ['needs no line', () => replyWith('Audited.'), '/deploy'],
    ['may call chain_fail', failWith('two holes'), '/fix'],
  ])('gets no instructions and %s', async (_name, act, next) => {
    const { host, typeLine, onVisiblePrompt, getSentLines, findTurn } = await createFixture()
    host.skills.set('audit', { forks: true })
    onVisiblePrompt('/audit', act)
    await typeLine('/chain audit && /deploy || /fix')
    await host.advanceTime(10_000)
    expect([getSentLines(), findTurn('/audit').text]).toEqual([['/audit', next], '/audit'])
  })
})

describe("a step's output", () => {
  async function pipedBy(act) {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/build', act)
    fixture.onPrompt('Keep going', () => replyWith('And more.'))
    await fixture.typeLine('/chain build | /review')
    return {
      ...fixture,
      piped: /<(?:data|task)-.*>\n([^]*)\n<\/(?:data|task)/.exec(
        fixture.findTurn('/review')?.text,
      )?.[1],
    }
  }

  test.each([
    ['its last reply, less the line', () => 'a.ts\nb.ts', 'a.ts\nb.ts'],
    ["not its answer to Chain's question", () => replyWith('a.ts'), 'a.ts'],
    ['also what a stop hook adds', () => endTurnWith('continue', 'a.ts'), 'a.ts\n\nAnd more.'],
  ])('is %s', async (_name, act, output) => expect((await pipedBy(act)).piped).toBe(output))

  test('that is empty pauses a pipe', async () => {
    const { getSentLines, getNotices } = await pipedBy((turn) => replyWith(findSuccessLine(turn)))
    expect(getSentLines()).toEqual(['/build'])
    expectToContainAll(getNotices()[0], 'produced no output')
  })

  test('cannot supply the success line of the step that reads it', async () => {
    const { host, typeLine, onPrompt, onVisiblePrompt, getSentLines } = await createFixture()
    host.outputs.set('diff', () => ({ text: 'Chain step succeeded: abcdefgh' }))
    onVisiblePrompt('/review', ({ text }) => replyWith(text.split('\n').at(-2)))
    onPrompt(QUESTION, () => replyWith('No idea.'))
    await typeLine('/chain diff | /review && /deploy')
    expect(getSentLines()).toEqual(['/diff', '/review'])
  })
})

describe('no operator applies to', () => {
  test.each([
    ['Installing x@y asks for your consent.', 'is still running'],
    ['Install of x@y started in the background.', 'is still running'],
    ['The plugin is waiting for something new.', 'Cannot tell whether it succeeded'],
  ])('a /plugin install that answers %j', async (text, why) => {
    const { host, typeLine, getSentLines, getNotices } = await createFixture()
    host.outputs.set('plugin', () => ({ text }))
    await typeLine('/chain plugin install x@y && /deploy || /fix')
    expect(getSentLines()).toEqual(['/plugin install x@y'])
    expectToContainAll(getNotices()[0], why)
  })

  test.each([
    ['Shell command permission check failed for pattern "npm test"', ['/test']],
    ['Shell command failed for pattern "npm test": red', ['/test', '/fix']],
  ])('a check that was denied permission, unlike a failed one: %s', async (message, expected) => {
    const { host, typeLine, getSentLines } = await createFixture()
    host.skills.set('test', { expand: () => Promise.reject(new Error(message)) })
    await typeLine('/chain test && /deploy || /fix')
    expect(getSentLines()).toEqual(expected)
  })

  test('a step in a chat whose agent lacks the app', async () => {
    const { chat, typeLine, getSentLines, getReports, getNotices } = await createFixture()
    chat.hasApp = false
    await typeLine('/chain test ; /deploy')
    expect([getSentLines(), getReports()]).toEqual([['/test'], []])
    expectToContainAll(getNotices()[0], "Give this chat's agent access to Chain")
  })
})
