// Run history, reports, notices and transcript lines.
import { describe, expect, test } from 'bun:test'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000
const SLOW = 120_000

async function createReportFixture(options) {
  const fixture = await createFixture({ transportKind: 'direct', ...options })
  const { host, chat } = fixture
  const directory = host.getChatDirectory(chat.id)
  return {
    ...fixture,
    directory,
    files: () => readdirSync(directory).map((name) => join(directory, name)),
  }
}

/** Returns the last line of `report` that contains `text`. */
const findLastLine = (report, text) => report.split('\n').findLast((line) => line.includes(text))

describe('the report', () => {
  test("gives each step's outcome, time, cost, chat and output, and the totals", async () => {
    const { host, typeLine, onPrompt, runCommand } = await createReportFixture()
    host.delays.think = 45_000
    onPrompt('/review', () => `The start. ${'More. '.repeat(2_000)}The end.`)
    onPrompt('/test', failWith('2 failing'))
    await typeLine('/chain review src && (/clear && /test) || /fix || /note')
    await host.advanceTime(10 * MINUTE)
    await host.restart()
    const report = await runCommand('/chain report')
    expectToContainAll(report.split('\n')[0], 'Finished', '2m 15s', '$0.75')
    expectToContainAll(
      findLastLine(report, '/review src'),
      'Done',
      '45s',
      '$0.25',
      'The start.',
      'The end.',
    )
    expectToContainAll(findLastLine(report, '/test'), 'Failed', '2 failing', 'LOCALIX-2')
    expectToContainAll(findLastLine(report, '/note'), 'Not run')
    expect(report.indexOf('2 failing')).toBeLessThan(report.indexOf('The start.'))
    expect(report).not.toContain('Chain step succeeded')
  })

  test("shows a retry's checks and repairs", async () => {
    const { typeLine, runCommand } = await createReportFixture()
    await typeLine('/chain retry 5 /sh echo >> n; wc -l < n; test $(wc -l < n) -eq 3 || /fix')
    const rounds = (await runCommand('/chain report')).matchAll(
      /((?:Check|Repair) \d).*?: (Done|Failed)/g,
    )
    expect([...rounds].map(([, name, state]) => `${name} ${state}`)).toEqual([
      'Check 1 Failed',
      'Repair 1 Done',
      'Check 2 Failed',
      'Repair 2 Done',
      'Check 3 Done',
    ])
  })

  test('does not call a skipped step done', async () => {
    const { typeLine, onPrompt, runCommand } = await createReportFixture()
    onPrompt('/test', failWith('red'))
    await typeLine('/chain test && /commit')
    await typeLine('/chain resume skip')
    const report = await runCommand('/chain report')
    expectToContainAll(findLastLine(report, '/test'), 'Skipped')
    expectToContainAll(report, 'red')
  })

  test('records a stopped turn as it really ended', async () => {
    const { typeLine, blockTurn, runCommand } = await createReportFixture()
    const release = blockTurn('/deploy')
    await typeLine('/chain deploy && /note')
    await typeLine('/chain stop')
    expectToContainAll(findLastLine(await runCommand('/chain report'), '`/deploy`'), 'Running')
    await release('It is live.')
    const report = await runCommand('/chain report')
    expectToContainAll(findLastLine(report, '`/deploy`'), 'Done', 'It is live.')
    expectToContainAll(report.split('\n')[0], 'Stopped', '$0.25')
  })

  test(
    'of 200 cards lists them all, starting with those that need the user',
    async () => {
      const { host, chat, typeLine, onPrompt, runCommand, getNotices } = await createReportFixture()
      for (let i = 1; i <= 200; i++) addCard(chat, { dependsOn: i === 160 ? ['LX-150'] : [] })
      onPrompt('/build', (turn) =>
        turn.text.includes('LX-150:') ? failWith('no API key')(turn) : undefined,
      )
      onPrompt('/note', () => 'Kept on a branch.')
      await typeLine('/chain board --unattended build || /note')
      await host.advanceTime(10 * MINUTE)
      const report = await runCommand('/chain report')
      const top = report.slice(0, report.indexOf('LX-1:'))
      for (const text of [top, getNotices().at(-1)])
        expectToContainAll(text, '198 done', '1 blocked', 'LX-150', 'no API key', 'LX-160')
      expect(new Set(report.match(/LX-\d+/g)).size).toBe(200)
      expectToContainAll(report, '$50.00', 'Kept on a branch.')
      expect((await runCommand('/chain status')).split('\n').length).toBeLessThan(30)
    },
    SLOW,
  )

  test.each([
    ['/chain report', 'No chain has run'],
    ['/chain report 0', 'a positive integer'],
    ['/chain report last', 'a positive integer'],
  ])('%s in a new chat says why there is none', async (line, why) => {
    const { runCommand } = await createReportFixture()
    expectToContainAll(await runCommand(line), why)
  })
})

describe('the history', () => {
  test('keeps the last 20 runs, and nothing of older ones', async () => {
    const { typeLine, runCommand, files } = await createReportFixture()
    for (let run = 1; run <= 25; run++) await typeLine(`/chain note run-${run}-text`)
    expectToContainAll(await runCommand('/chain report'), 'run-25-text')
    expectToContainAll(await runCommand('/chain report 20'), 'run-6-text')
    expectToContainAll(await runCommand('/chain report 21'), 'last 20 runs')
    expect(
      files()
        .map((path) => readFileSync(path, 'utf8'))
        .join(),
    ).not.toContain('run-5-text')
  })

  test('loses no run to unconfirmed or rejected lines', async () => {
    const { typeLine, runCommand } = await createReportFixture()
    await typeLine('/chain note the night')
    for (let tries = 0; tries < 20; tries++) await typeLine('/chain build && npm test')
    await typeLine('/chain theme')
    const reports = []
    for (let nth = 1; nth <= 20; nth++) reports.push(await runCommand(`/chain report ${nth}`))
    expectToContainAll(reports.join(), '/note the night')
  })

  test('keeps only the head and tail of long outputs, in files that only the user can read', async () => {
    const { typeLine, files } = await createReportFixture()
    await typeLine('/chain sh seq 20 | /each /sh seq 100000')
    const stats = files().map((path) => statSync(path))
    const historySizes = files()
      .filter((path) => !path.endsWith('.log'))
      .map((path) => statSync(path).size)
    expect(historySizes.reduce((sum, size) => sum + size, 0)).toBeLessThan(200_000)
    expect(new Set(stats.map(({ mode }) => mode & 0o077))).toEqual(new Set([0]))
  })

  test.each([false, true])('is deleted with the chat (mid-step: %p)', async (isMidStep) => {
    const { host, chat, typeLine, blockTurn, directory, getSentLines } = await createReportFixture()
    const release = blockTurn('/test')
    await typeLine('/chain build && /test && /commit')
    if (!isMidStep) await release()
    const before = getSentLines()
    host.deleteChat(chat)
    await release()
    await host.advanceTime(10 * MINUTE)
    expect([existsSync(directory), host.appTimerCount, getSentLines()]).toEqual([false, 0, before])
  })
})

describe('notifications', () => {
  test('a pause gives one notice and one line, and pasting that line equals a resume', async () => {
    const { host, chat, typeLine, onPrompt, getSentLines, getNotices, getPrintedLines } =
      await createReportFixture()
    onPrompt('/test', failWith('Which suite?', true))
    await typeLine('/chain build && /test && /sh true && /commit "a && b" || /fix')
    await host.advanceTime(120 * MINUTE)
    expect([host.alerts.map(({ sessionId }) => sessionId), getPrintedLines().length]).toEqual([
      [chat.id],
      1,
    ])
    for (const text of [getNotices()[0], getPrintedLines()[0]])
      expectToContainAll(text, '/test', 'Which suite?', '/chain resume')
    host.model = () => {}
    await typeLine(/```\n(.*)\n```/.exec(getNotices()[0])[1])
    expect(getSentLines()).toEqual(['/build', '/test', '/test', '/commit "a && b"'])
  })

  test.each(['diff | /test', 'clear && /test', '(/model large && /test)', '--unattended test'])(
    'a pause in %j offers no line to paste, which would do something else',
    async (steps) => {
      const { typeLine, onPrompt, getNotices } = await createReportFixture()
      onPrompt('/test', failWith('red'))
      await typeLine(`/chain ${steps} && /commit`)
      expectToContainAll(getNotices().at(-1), '/commit')
      expect(getNotices().at(-1)).not.toContain('```')
    },
  )

  test('the same failure after a resume is reported again', async () => {
    const { typeLine, onPrompt, getNotices } = await createReportFixture()
    onPrompt('/test', failWith('red'))
    await typeLine('/chain test')
    await typeLine('/chain resume')
    expect(getNotices()).toHaveLength(2)
  })

  test.each([
    [20_000, 0],
    [40_000, 1],
  ])('an end after two turns of %d ms gives one line and %d notification', async (ms, count) => {
    const { host, typeLine, onPrompt, getNotices, getPrintedLines } = await createReportFixture()
    host.delays.think = ms
    onPrompt('/test', failWith('2 failing'))
    await typeLine('/chain test || /fix')
    await host.advanceTime(10 * MINUTE)
    expect([getPrintedLines().length, host.notifications.length, getNotices()]).toEqual([
      1,
      count,
      [],
    ])
    for (const text of [...getPrintedLines(), ...host.notifications.map(({ body }) => body)])
      expectToContainAll(text, '/test', '2 failing')
  })
})
