// Chain's messages are accurate, and consistent across status, report and notices.
import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { addCard, editCard } from '../../../dev/fake-localix/kanban'
import { formatDuration } from '../../../src/messages/format/units'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000
const ABC = 'sh printf "a\\nb\\nc\\n"'

const createDirectFixture = (options) => createFixture({ transportKind: 'direct', ...options })

const findLastLine = (text, part) => text.split('\n').findLast((line) => line.includes(part))

async function createBoardFixture(cards) {
  const made = await createDirectFixture()
  return { ...made, cards: Array.from({ length: cards }, () => addCard(made.chat)) }
}

describe('the remaining work', () => {
  test('of a loop has its other items, in the notice, the stop and the report', async () => {
    const { typeLine, onPrompt, runCommand, getNotices, getStatus } = await createDirectFixture()
    onPrompt('/review b', failWith('bad'))
    await typeLine(`/chain ${ABC} | /each /review $ITEM | /say sum up`)
    expectToContainAll(await getStatus(), '1 more item: To do')
    for (const text of [getNotices()[0], await runCommand('/chain stop')])
      expectToContainAll(text, '1 more item', '/say sum up')
    expectToContainAll(await runCommand('/chain report'), '1 more item: Not run')
  })

  test('of a stopped board has its other cards, and the step that the card is blocked at', async () => {
    const { typeLine, blockTurn, runCommand } = await createBoardFixture(4)
    const release = blockTurn('/test')
    await typeLine('/chain board build && /test && /commit')
    expectToContainAll(await runCommand('/chain stop'), '3 more cards', 'LX-1 moves to blocked')
    await release()
    const report = await runCommand('/chain report')
    expectToContainAll(report.split('\n')[0], '0 done, 1 blocked, 3 left')
    expectToContainAll(findLastLine(report, 'LX-1'), 'Blocked at `/test`')
  })

  test('is a line for /chain', async () => {
    const { typeLine, getNotices } = await createDirectFixture()
    await typeLine('/chain sh exit 1 && /commit')
    expectToContainAll(getNotices()[0], '\n/chain /sh exit 1 && /commit\n')
  })
})

describe("a step's number", () => {
  test('is the same in the headline and the list, after a retry and a repeat', async () => {
    const { typeLine, onPrompt, runCommand, getStatus } = await createDirectFixture()
    onPrompt('/deploy', failWith('red'))
    expect(await runCommand('/chain retry 2 /test || /fix && /deploy && /note')).not.toMatch(
      /^ *\d\./m,
    )
    await typeLine('/chain resume')
    const text = await getStatus()
    expectToContainAll(text, 'step 3 of 4', '(4) `&&` `/note`: To do')
    expect(text.match(/\(3\) `&&` `\/deploy`: Failed/g)).toHaveLength(2)
  })

  test('in a card does not count the steps after the board', async () => {
    const { typeLine, onPrompt, runCommand, getStatus } = await createBoardFixture(2)
    onPrompt('/test', failWith('red'))
    await typeLine('/chain board build && /test')
    expectToContainAll(
      await runCommand('/chain then deploy'),
      'after the last card, if none is blocked',
    )
    const text = await getStatus()
    expectToContainAll(text, 'step 2 of 2 for LX-1', '1 blocked')
    expectToContainAll(findLastLine(text, 'LX-1:'), 'Blocked at `/test`')
  })

  test('includes the iteration that a skip leads to', async () => {
    const { typeLine, onPrompt, blockTurn, runCommand } = await createDirectFixture()
    onPrompt('/test', failWith('red'))
    onPrompt('/fix', () => endTurnWith('bad-key'))
    await typeLine('/chain retry 3 /test || /fix')
    blockTurn('/test')
    expectToContainAll(await runCommand('/chain resume skip'), 'step 1 of 2 (check 2 of 3)')
  })
})

describe('a question', () => {
  test.each([
    ['ask Ship? && /deploy', 'ends the chain', []],
    ['ask Ship? ; /deploy', 'continues with `/deploy`', ['/deploy']],
    ['(/ask Ship? && /deploy) || /note no', 'continues with `/note no`', ['/note no']],
  ])('in %j says what a no will do', async (steps, what, then) => {
    const { typeLine, getSentLines, getStatus } = await createDirectFixture()
    await typeLine(`/chain ${steps}`)
    if ((await getStatus()).startsWith('**Awaiting')) await typeLine('/chain resume')
    expectToContainAll(await getStatus(), `\`/chain no\` ${what}`)
    await typeLine('/chain no')
    expect(getSentLines()).toEqual(then)
  })

  test('whose no ends the chain then names what was dropped', async () => {
    const { typeLine, runCommand, getPrintedLines } = await createDirectFixture()
    await typeLine(`/chain ${ABC} | /each (/ask Delete $ITEM? && /note $ITEM) && /commit`)
    expectToContainAll(
      await runCommand('/chain no'),
      'Ended because you answered no',
      '/chain report',
    )
    for (const text of [getPrintedLines().at(-1), await runCommand('/chain report')]) {
      expectToContainAll(text, 'Not run: `/note $ITEM`, `/commit`, 2 more items.')
      expect(text).not.toContain('Earlier failures')
    }
  })
})

describe('a pause', () => {
  test('names its step once, with the failure', async () => {
    const { typeLine, onPrompt, getPrintedLines, getStatus } = await createDirectFixture()
    onPrompt('/test', failWith('red'))
    await typeLine('/chain test && /commit')
    expect(getPrintedLines()[0].match(/`\/test`/g)).toHaveLength(1)
    for (const text of [getPrintedLines()[0], await getStatus()])
      expectToContainAll(text, '`/test` failed: `red`\n\n')
  })

  test("gives advice that works after the user's own turn", async () => {
    const { typeLine, onPrompt, getSentLines, getStatus } = await createDirectFixture()
    onPrompt('/test', failWith('red'))
    await typeLine('/chain test')
    await typeLine('look into it')
    await typeLine(/`(\/chain [a-z ]+)` runs it again/.exec(await getStatus())[1])
    expect(getSentLines()).toEqual(['/test', '/test'])
  })

  test('in a handler does not call the failure handled', async () => {
    const { typeLine, onPrompt, runCommand } = await createDirectFixture()
    onPrompt('/test', failWith('red'))
    onPrompt('/fix', () => endTurnWith('bad-key'))
    await typeLine('/chain test || /fix')
    expect(await runCommand('/chain report')).not.toContain('handled')
  })

  test('whose original chat was deleted is reported in the other chat, and offers no resume', async () => {
    const { host, chat, typeLine, blockTurn } = await createDirectFixture()
    const release = blockTurn('/build')
    await typeLine('/chain clear && /build && /deploy')
    host.deleteChat(chat)
    await release()
    await host.advanceTime(MINUTE)
    const { sessionId, detail } = host.alerts.at(-1)
    expect(sessionId).toBe('LOCALIX-2')
    expectToContainAll(detail, 'cannot be resumed', '/deploy')
    expect(detail).not.toContain('/chain resume')
  })

  test('shows the line ends of a shell command', async () => {
    const { typeLine, getNotices, getStatus } = await createDirectFixture()
    await typeLine('/chain sh echo a\nexit 1')
    for (const text of [getNotices()[0], await getStatus()]) {
      expectToContainAll(text, '`/sh echo a ⏎ exit 1`')
      expect(text).not.toContain('echo a exit')
    }
  })
})

describe('the end', () => {
  test('of a board with a blocked card is no failure, and names the step that it dropped', async () => {
    const { typeLine, onPrompt, blockTurn, getNotices, getStatus } = await createBoardFixture(2)
    onPrompt('/test', (turn) => (turn.text.includes('LX-1:') ? failWith('red')(turn) : undefined))
    const release = blockTurn('/fix')
    await typeLine('/chain board test || /fix')
    await typeLine('/chain then deploy')
    await release()
    expectToContainAll(getNotices()[0], 'Chain finished. Cards: 1 done, 1 blocked\n')
    expectToContainAll(findLastLine(getNotices()[0], '/deploy'), 'Not run')
    expect(await getStatus()).not.toContain('Failed')
  })

  test('counts a card that the user finished as done', async () => {
    const { typeLine, blockTurn, runCommand, cards } = await createBoardFixture(1)
    const release = blockTurn('/build')
    await typeLine('/chain board build && /test')
    editCard(cards[0], { status: 'done' })
    await release()
    await typeLine('/chain resume')
    const report = await runCommand('/chain report')
    expectToContainAll(report, '**Finished**', '1 done (1 by you)')
    expect(report).not.toContain('not done')
  })

  test('counts and shows the items in which a failure was handled, in a run of any size', async () => {
    const { host, typeLine, onPrompt, runCommand, getStatus } = await createDirectFixture()
    onPrompt('/review 7x', failWith('bad'))
    onPrompt('/note', () => 'Noted.')
    await typeLine('/chain sh seq -f %gx 40 | /each (/review $ITEM || /note)')
    await host.advanceTime(MINUTE)
    const text = await getStatus()
    expectToContainAll(
      text,
      'a handled failure in 1 of 40 items',
      '30 more items, in `/chain report`',
    )
    expectToContainAll(findLastLine(text, '`7x`'), 'handled the failure')
    const report = await runCommand('/chain report')
    expectToContainAll(report, 'Noted.')
    expect(report).not.toContain('Group')
  })

  test('is a plain notification that says which chain it was', async () => {
    const { host, typeLine, onPrompt } = await createDirectFixture()
    host.delays.think = MINUTE
    onPrompt('/test', failWith('red'))
    await typeLine('/chain test || /fix')
    await host.advanceTime(5 * MINUTE)
    const [{ title, body }] = host.notifications
    expect([title, body.split('\n')[0]]).toEqual(['Chain finished', '/test || /fix'])
    expect(body).not.toContain('`')
  })

  test('by a new chain points to the report that shows the old one', async () => {
    const { typeLine, blockTurn, runCommand, getNotices } = await createDirectFixture()
    const release = blockTurn('/build')
    await typeLine('/chain build && /test')
    await typeLine('/chain note')
    await release()
    const [, advice] = /`(\/chain [^`]+)` then shows/.exec(getNotices()[0])
    expectToContainAll(await runCommand(advice), 'Replaced', '`/build`: Done')
  })
})

test('a running step is not reported as waiting for its own turn', async () => {
  const { typeLine, blockTurn, getStatus } = await createDirectFixture()
  blockTurn('/build')
  await typeLine('/chain build && /test')
  expect(await getStatus()).not.toContain('Waiting')
})

test('both budgets are one sentence', async () => {
  const { runCommand } = await createDirectFixture()
  expectToContainAll(
    await runCommand('/chain --max-cost 0.5 --max-time 8h build'),
    'after $0.50 or 8h.',
  )
})

test.each([
  [400, '0s'],
  [45_000, '45s'],
  [15 * MINUTE, '15m'],
  [135_000, '2m 15s'],
  [480 * MINUTE, '8h'],
  [481 * MINUTE + 5_000, '8h 1m'],
])('%d ms is %s', (ms, text) => expect(formatDuration(ms)).toBe(text))
