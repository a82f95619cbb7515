// Which background work belongs to a step, and how long a step or `then` waits for it.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import {
  createFixture,
  expectToContainAll,
  failWith,
  registerFixtureCleanup,
  succeedWith,
} from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000
const FAILURE = replyWith('Chain step failed: 3 red')

describe("the sub-agent of the user's own command", () => {
  async function beside(line) {
    const fixture = await createFixture()
    const finish = fixture.blockTurn('/review')
    fixture.onVisiblePrompt('/note', ({ chat }) => void chat.startSubagent(MINUTE))
    fixture.onPrompt('Report of', () => 'The docs have 12 pages.')
    await fixture.typeLine(line)
    await fixture.typeLine('/note the docs')
    await finish('FINDINGS')
    return fixture
  }

  test("does not give the step's output", async () => {
    const { host, findTurn } = await beside('/chain review | /fix')
    await host.advanceTime(2 * MINUTE)
    expectToContainAll(findTurn('/fix').text, 'FINDINGS')
    expect(findTurn('/fix').text).not.toContain('12 pages')
  })

  test('does not interrupt the step by being stopped', async () => {
    const { host, chat, getStatus } = await beside('/chain review && /fix')
    await host.advanceTime(20_000)
    chat.stop()
    await host.advanceTime(MINUTE)
    expectToContainAll(await getStatus(), '`/review`: Done')
  })
})

test.each([
  ['the model stops its sub-agent', false, ['/build', '/commit']],
  ['the model stops one sub-agent and the user another', true, ['/build']],
])('%s', async (_name, isOtherStopped, expected) => {
  const { host, typeLine, onVisiblePrompt, getSentLines } = await createFixture()
  onVisiblePrompt('/build', async ({ chat, call }) => {
    const child = chat.startSubagent(MINUTE)
    await call('TaskStop', { task_id: child.id })
    child.stop()
    if (isOtherStopped) chat.startSubagent(MINUTE).stop()
  })
  await typeLine('/chain build && /commit')
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(expected)
})

test("the result of a step's background call gives its report's turn the success line", async () => {
  const { host, typeLine, onPrompt, onVisiblePrompt, getSentLines, getReports } =
    await createFixture()
  let content
  onVisiblePrompt('/build', async ({ chat, call }) => {
    ;({ content } = await call('Agent', { prompt: 'Build it.' }))
    chat.startSubagent(5_000)
    return replyWith('Started.')
  })
  onPrompt('Report of', () => replyWith(/Chain step succeeded: \w+/.exec(content)[0]))
  await typeLine('/chain build && /commit')
  await host.advanceTime(MINUTE)
  expect([getSentLines(), getReports()]).toEqual([['/build', '/commit'], []])
  expect(content).toEndWith('"select:chain_fail".')
})

test("a background call in the user's own turn gets no success line", async () => {
  const { typeLine, onVisiblePrompt, blockTurn } = await createFixture()
  const finish = blockTurn('/build')
  let result
  onVisiblePrompt(
    '/note',
    async ({ call }) => void (result = await call('Agent', { prompt: 'Read.' })),
  )
  await typeLine('/chain build && /commit')
  await typeLine('/note the docs')
  await finish()
  expect(result).toEqual({ content: 'ran' })
})

test('a step without sub-agents costs one read and one send', async () => {
  const { host, typeLine, blockTurn } = await createFixture()
  const finishBuild = blockTurn('/build')
  blockTurn('/commit')
  host.delays.teardown = 0
  await typeLine('/chain build && /commit')
  const methods = []
  host.interceptRequest = (route, forwardRequest) => (
    route.includes('/sessions') && methods.push(route.split(' ')[0]),
    forwardRequest()
  )
  await finishBuild()
  expect(methods).toEqual(['GET', 'POST'])
})

test('a reported failure is kept when a report turn hits an overload', async () => {
  const { host, typeLine, onPrompt, onVisiblePrompt, getSentLines, getNotices } =
    await createFixture()
  onVisiblePrompt(
    '/test',
    async ({ chat }) => (chat.startJob(1, { reports: true }), await host.sleep(500), FAILURE),
  )
  onPrompt('Report of', () => endTurnWith('overloaded'))
  await typeLine('/chain test && /deploy')
  await host.advanceTime(20 * MINUTE)
  expect(getSentLines()).toEqual(['/test'])
  expectToContainAll(getNotices()[0], '3 red')
})

describe('a step that waits for its job', () => {
  async function testing(line, minutes) {
    const fixture = await createFixture()
    fixture.host.model = ({ hidden }) => (hidden ? replyWith('Still running.') : undefined)
    fixture.onVisiblePrompt('/test', ({ chat }) => {
      chat.startJob(minutes * MINUTE, { reports: true })
      return replyWith('Tests are running.')
    })
    fixture.onPrompt('Report of', succeedWith(fixture, '/test', 'All green.'))
    await fixture.typeLine(line)
    await fixture.host.advanceTime(MINUTE)
    return fixture
  }

  test('keeps waiting after a message and a resume', async () => {
    const { host, typeLine, runCommand, getSentLines } = await testing('/chain test && /commit', 10)
    await typeLine('how is it going?')
    expectToContainAll(await runCommand('/chain resume again'), 'is still running')
    expect(getSentLines()).toEqual(['/test'])
    await host.advanceTime(10 * MINUTE)
    expect(getSentLines()).toEqual(['/test', '/commit'])
  })

  test('does not delay a skip', async () => {
    const { typeLine, getSentLines } = await testing('/chain test && /commit', 10)
    await typeLine('that is all')
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual(['/test', '/commit'])
  })

  test('runs again after its report turn was interrupted, although its server is still running', async () => {
    const { host, chat, typeLine, onPrompt, getSentLines } = await testing(
      '/chain test && /commit',
      10,
    )
    chat.startJob(Infinity)
    onPrompt('Report of', () => endTurnWith('turn-limit'))
    await host.advanceTime(10 * MINUTE)
    await typeLine('/chain resume again')
    expect(getSentLines()).toEqual(['/test', '/test'])
  })

  test('is recorded as it ends after a stop, and no then follows it meanwhile', async () => {
    const { host, typeLine, onPrompt, runCommand, getStatus } = await testing(
      '/chain test && /commit',
      10,
    )
    onPrompt('Report of', () => FAILURE)
    await typeLine('/chain stop')
    expectToContainAll(await runCommand('/chain then /deploy'), 'did not succeed')
    await host.advanceTime(10 * MINUTE)
    expectToContainAll(await getStatus(), '`/test`: Failed')
  })

  test('takes the output of a verdict given after the pause, and excludes the pause from its duration', async () => {
    const { host, typeLine, runCommand } = await testing('/chain test && /commit', 40)
    await host.advanceTime(480 * MINUTE)
    await typeLine('/chain resume')
    expect(await runCommand('/chain report')).toMatch(
      /`\/test`: Done, \$[\d.]+\. Output: `All green\.`/,
    )
  })
})

test('then is refused while the step of a stopped chain still runs', async () => {
  const { typeLine, runCommand, blockTurn, getSentLines } = await createFixture()
  const finish = blockTurn('/test')
  await typeLine('/chain test && /commit')
  await typeLine('/chain stop')
  expectToContainAll(await runCommand('/chain then /deploy'), 'did not succeed')
  await finish(FAILURE)
  expect(getSentLines()).toEqual(['/test'])
})

test('a resume may wait in the queue behind a message that came after the pause', async () => {
  const { host, typeLine, blockTurn, onVisiblePrompt, getSentLines } = await createFixture()
  onVisiblePrompt('/test', failWith('red'))
  await typeLine('/chain clear && /test && /commit')
  await host.advanceTime(60 * MINUTE)
  const finish = blockTurn('what')
  await typeLine('what happened?')
  await typeLine('/chain resume skip')
  await finish()
  expect([getSentLines(), host.sentLines.at(-1).line]).toEqual([[], '/commit'])
})

test('a late report is appended to output that ended with the success line, with no extra wait', async () => {
  const { host, typeLine, onPrompt, onVisiblePrompt, findTurn } = await createFixture()
  onVisiblePrompt('/review', async ({ chat }) => {
    chat.startJob(Infinity)
    chat.startJob(1, { reports: true })
    await host.sleep(500)
    return 'FINDINGS'
  })
  onPrompt('Report of', () => 'Already handled.')
  await typeLine('/chain review | /fix')
  await host.advanceTime(MINUTE)
  expectToContainAll(findTurn('/fix').text, 'FINDINGS\n\nAlready handled.')
})

describe.each(['/chain test && /deploy', '/test'])('of two workflows of %j', (line) => {
  test.each([
    ['the user', []],
    ['the model', ['/deploy']],
  ])('%s stops one, and the model stops a job', async (who, expected) => {
    const { host, chat, typeLine, onPrompt, onVisiblePrompt, getSentLines } = await createFixture()
    let stop
    onVisiblePrompt('/test', () => {
      stop = chat.startJob(Infinity, { label: 'workflow a', reports: true })
      chat.startJob(2 * MINUTE, { label: 'workflow b', reports: true })
    })
    onPrompt('Report of', async ({ call }) => {
      await call('TaskStop', { task_id: chat.work[0]?.id ?? 'server' })
      stop()
    })
    await typeLine(line)
    if (line === '/test') await typeLine('/chain then /deploy')
    await host.advanceTime(20_000)
    if (who === 'the user') stop()
    await host.advanceTime(5 * MINUTE)
    expect(getSentLines().filter((one) => one === '/deploy')).toEqual(expected)
  })
})

test('a report turn that finishes a step after an overload needs no continuation prompt', async () => {
  const fixture = await createFixture()
  fixture.onVisiblePrompt(
    '/deploy',
    ({ chat }) => (chat.startSubagent(5_000), endTurnWith('overloaded')),
  )
  fixture.onPrompt('Report of', succeedWith(fixture, '/deploy', 'Deployed.'))
  await fixture.typeLine('/chain deploy && /note')
  await fixture.host.advanceTime(20_000)
  expect([fixture.getSentLines(), fixture.getNotices()]).toEqual([['/deploy', '/note'], []])
})

test('a report supplies the verdict when the verdict request was lost', async () => {
  const fixture = await createFixture()
  fixture.onVisiblePrompt('/test', ({ chat }) => {
    chat.startJob(1, { reports: true, gap: 300 })
    return fixture.host.sleep(50).then(() => replyWith('Tests are running.'))
  })
  fixture.onPrompt('Report of', succeedWith(fixture, '/test', 'Green.'))
  fixture.host.interceptRequest = (route, forwardRequest) =>
    route.includes('webhook') ? [502] : forwardRequest()
  await fixture.typeLine('/chain test && /commit')
  await fixture.host.advanceTime(MINUTE)
  expect(fixture.getSentLines()).toEqual(['/test', '/commit'])
})
