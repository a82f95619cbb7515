// Attribution of reports from sub-agents, workflows, jobs and monitors, and missing reports.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'
import { simulateOutage } from '../outage'

registerFixtureCleanup()

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const FAILURE = replyWith('Chain step failed: 3 red')

const startWorkflow = (chat, ms = HOUR) =>
  chat.startJob(ms, { label: 'workflow tests', reports: true })

describe('a step that reported success does not succeed if its background report never arrives:', () => {
  async function delegated() {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/test', ({ chat }) => void chat.startSubagent(HOUR))
    await fixture.typeLine('/chain test && /deploy')
    await fixture.host.advanceTime(20_000)
    return fixture
  }

  test.each([
    ['a restart killed its sub-agent', ({ host }) => host.restart()],
    [
      'its sub-agent was stopped during a pause',
      ({ host, chat }) => simulateOutage(host).then(() => chat.stop()),
    ],
  ])('%s', async (_name, lose) => {
    const fixture = await delegated()
    await lose(fixture)
    await fixture.host.advanceTime(MINUTE)
    await fixture.typeLine('/chain resume')
    await fixture.host.advanceTime(MINUTE)
    expect(fixture.getSentLines()).toEqual(['/test', '/test'])
  })

  test('its sub-agent was stopped after the chain', async () => {
    const { host, chat, typeLine, getStatus } = await delegated()
    await typeLine('/chain stop')
    chat.stop()
    await host.advanceTime(MINUTE)
    expectToContainAll(await getStatus(), '`/test`: Interrupted')
  })

  test('its workflow was stopped', async () => {
    const { host, typeLine, onVisiblePrompt, getSentLines, getNotices } = await createFixture()
    let stop
    onVisiblePrompt('/test', ({ chat }) => void (stop = startWorkflow(chat)))
    await typeLine('/chain test && /deploy')
    await host.advanceTime(20_000)
    stop()
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/test'])
    expectToContainAll(getNotices()[0], 'paused', 'before it reported')
  })

  test('one of its two workflows was stopped', async () => {
    const { host, typeLine, onVisiblePrompt, getSentLines } = await createFixture()
    let stop
    onVisiblePrompt('/test', ({ chat }) => {
      stop = startWorkflow(chat)
      startWorkflow(chat, MINUTE)
    })
    await typeLine('/chain test && /deploy')
    await host.advanceTime(20_000)
    stop()
    await host.advanceTime(2 * MINUTE)
    expect(getSentLines()).toEqual(['/test'])
  })
})

describe.each([
  ['sub-agent', (chat) => (chat.startSubagent(HOUR), () => chat.stop())],
  ['workflow', startWorkflow],
])("stopping the %s of the user's turn", (_kind, start) => {
  test.each([
    ['the steps of a then', '/chain then /deploy'],
    ["the model's commands", undefined],
  ])('stops %s', async (_name, line) => {
    const { host, typeLine, onVisiblePrompt, getSentLines, getNotices } = await createFixture({
      config: { allow: 'deploy' },
    })
    let stop
    onVisiblePrompt('run the tests', async ({ chat, call }) => {
      stop = start(chat)
      if (!line) await call('chain_run', { command: 'deploy' })
    })
    await typeLine('run the tests')
    if (line) await typeLine(line)
    await host.advanceTime(20_000)
    stop()
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual([])
    expectToContainAll(getNotices()[0], '/deploy', 'before it reported')
  })
})

describe.each(['monitor', 'job'])('the report of a %s from before the step', (kind) => {
  async function beside(reportsAfter, reply) {
    const fixture = await createFixture()
    fixture.chat.startJob(reportsAfter, { kind, label: 'dev server', reports: true })
    fixture.onPrompt('Report of dev server', () => reply)
    return fixture
  }

  test('is not piped in place of its output', async () => {
    const { host, typeLine, onVisiblePrompt, findTurn } = await beside(
      3_000,
      'The server reloaded.',
    )
    onVisiblePrompt('/review', () => host.sleep(5_000).then(() => 'FINDINGS'))
    await typeLine('/chain review | /fix')
    await host.advanceTime(MINUTE)
    expectToContainAll(findTurn('/fix').text, 'FINDINGS')
    expect(findTurn('/fix').text).not.toContain('reloaded')
  })

  test('is not piped in place of its output when the step also has background work', async () => {
    const { host, typeLine, onVisiblePrompt, findTurn } = await beside(
      3_000,
      'The server reloaded.',
    )
    onVisiblePrompt('/review', async ({ chat }) => {
      chat.startJob(Infinity, { kind })
      await host.sleep(8_000)
      return 'FINDINGS'
    })
    await typeLine('/chain review | /fix')
    await host.advanceTime(HOUR)
    expectToContainAll(findTurn('/fix').text, 'FINDINGS')
  })

  test('does not undo its failure', async () => {
    const { host, typeLine, onVisiblePrompt, getSentLines, getNotices } = await beside(
      3_000,
      'The server reloaded.',
    )
    onVisiblePrompt('/test', () => host.sleep(5_000).then(() => FAILURE))
    await typeLine('/chain test && /deploy')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/test'])
    expectToContainAll(getNotices()[0], '3 red')
  })

  test('does not undo its success by ending in an error', async () => {
    const { host, typeLine, onVisiblePrompt, getSentLines } = await beside(
      3_000,
      endTurnWith('turn-limit'),
    )
    onVisiblePrompt('/deploy', () => host.sleep(5_000))
    await typeLine('/chain deploy && /note')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/deploy', '/note'])
  })

  test('does not make a resume repeat it', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await beside(MINUTE, endTurnWith('bad-key'))
    const finish = blockTurn('/deploy')
    await typeLine('/chain deploy && /note')
    host.app.disable()
    await finish()
    await host.advanceTime(2 * MINUTE)
    await host.app.load()
    await typeLine('/chain resume')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/deploy', '/note'])
  })

  test("does not hide a failure in the report of the step's own", async () => {
    const { host, typeLine, onPrompt, onVisiblePrompt, getSentLines } = await beside(
      3_000,
      'The server reloaded.',
    )
    onVisiblePrompt('/test', async ({ chat }) => {
      chat.startJob(3_500, { kind, reports: true })
      await host.sleep(4_000)
    })
    onPrompt('Report of npm test', () => FAILURE)
    await typeLine('/chain test && /deploy')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/test'])
  })
})

test.each([
  ['', ['/test']],
  ['again', ['/test', '/test', '/deploy']],
  ['skip', ['/test', '/deploy']],
])("a failure is kept while the user's own sub-agent runs: resume %j", async (how, expected) => {
  const { host, typeLine, onVisiblePrompt, getSentLines, getStatus } = await createFixture()
  onVisiblePrompt('/test', () => (getSentLines().length === 1 ? FAILURE : undefined))
  onVisiblePrompt('look', ({ chat }) => void chat.startSubagent(MINUTE))
  await typeLine('/chain test && /deploy')
  await typeLine('look into the docs')
  await typeLine(`/chain resume ${how}`)
  await host.advanceTime(2 * MINUTE)
  expect(getSentLines()).toEqual(expected)
  expectToContainAll(await getStatus(), '`/test`: Failed')
})

test("a failure is kept after a stop hook's continuation that gives no verdict", async () => {
  const { host, typeLine, onVisiblePrompt, getSentLines, getNotices } = await createFixture()
  onVisiblePrompt('/test', () => endTurnWith('continue', FAILURE.text))
  await typeLine('/chain test && /deploy')
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/test'])
  expectToContainAll(getNotices()[0], '3 red')
})

test("a sub-agent's cost is attributed to its own run, even after that run was replaced", async () => {
  const { host, typeLine, onVisiblePrompt, runCommand, getSentLines } = await createFixture()
  onVisiblePrompt('/build', ({ chat }) => void chat.startSubagent(MINUTE, { cost: 5 }))
  await typeLine('/chain build && /commit')
  await typeLine('/chain --max-cost 2 test && /deploy')
  await host.advanceTime(2 * MINUTE)
  expect(getSentLines()).toEqual(['/build', '/test', '/deploy'])
  expectToContainAll(await runCommand('/chain report 2'), '$5.50')
})

test('a stopped workflow is still detected after two others have reported in sequence', async () => {
  const { host, typeLine, onVisiblePrompt, getSentLines } = await createFixture()
  let stop
  onVisiblePrompt('/test', ({ chat }) => {
    stop = startWorkflow(chat)
    for (const minutes of [1, 2]) startWorkflow(chat, minutes * MINUTE)
  })
  await typeLine('/chain test && /deploy')
  await host.advanceTime(20_000)
  stop()
  await host.advanceTime(5 * MINUTE)
  expect(getSentLines()).toEqual(['/test'])
})
