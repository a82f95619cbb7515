// `/chain resume skip` and `/chain resume next` inside a card.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { addCard } from '../../../dev/fake-localix/kanban'
import {
  createFixture,
  delayResponse,
  expectToContainAll,
  registerFixtureCleanup,
} from '../fixture'

registerFixtureCleanup()

/** Starts `line` on three cards, of which the third depends on the first. */
async function startBoard(line, prepare, hostOptions) {
  const fixture = await createFixture(hostOptions)
  const { chat, onPrompt, typeLine } = fixture
  for (const fields of [{}, {}, { dependsOn: ['LX-1'] }]) addCard(chat, fields)
  onPrompt('/build', ({ text }) => (text.includes('LX-1') ? endTurnWith('turn-limit') : undefined))
  prepare?.(fixture)
  await typeLine(line)
  return { ...fixture, getStatuses: () => chat.cards.map(({ status }) => status) }
}

test('a card with a skipped step ends in review, and nothing that needs it done runs', async () => {
  const { typeLine, runCommand, getSentLines, getStatuses, getNotices } = await startBoard(
    '/chain board build && /commit',
  )
  expectToContainAll(getNotices()[0], 'review', '`/chain resume next`')
  await typeLine('/chain then /deploy')
  await typeLine('/chain resume skip')
  expect(getStatuses()).toEqual(['review', 'done', 'ready'])
  expect(getSentLines()).toEqual(['/build', '/commit', '/build', '/commit'])
  expectToContainAll(await runCommand('/chain report'), '1 done', '1 in review', 'skipped')
})

test.each([
  ['an interruption', '/chain board build && /commit', ['/build', '/build', '/commit']],
  ['a question', '/chain board note && /ask Ship? && /commit', ['/note', '/note']],
])('`resume next` after %s blocks the card and takes the next', async (_name, line, expected) => {
  const { chat, typeLine, runCommand, getSentLines } = await startBoard(line)
  await typeLine('/chain resume next')
  expect([chat.cards[0].status, getSentLines()]).toEqual(['blocked', expected])
  expect(chat.cards[0].error).toContain('resume next')
  expect(await runCommand('/chain report')).toContain('`LX-1: Card 1`: Blocked')
})

test('`resume next` is refused while the step still runs', async () => {
  let finishTurn
  const { host, typeLine, runCommand, invokeAction, getStatuses } = await startBoard(
    '/chain board clear && /note',
    ({ blockTurn }) => (finishTurn = blockTurn('/note')),
  )
  host.app.disable()
  await host.app.load()
  expect(await runCommand('/chain resume next')).toContain('still running')
  expect(getStatuses()).toEqual(['in_progress', 'ready', 'ready'])
  await finishTurn()
  await typeLine('/chain resume next')
  expect(getStatuses()).toEqual(['blocked', 'done', 'ready'])
  expect((await invokeAction('state', {})).run.controls).toEqual([])
})

test('`resume next` is refused outside a card', async () => {
  const { runCommand, getSentLines } = await startBoard('/chain ask Ship? && /deploy')
  expectToContainAll(await runCommand('/chain resume next'), 'did nothing', 'card')
  expect(getSentLines()).toEqual([])
})

test('the tab has a button for `resume next`', async () => {
  const { invokeAction, getStatuses } = await startBoard('/chain board build')
  const { controls, seen } = (await invokeAction('state', {})).run
  expect(controls.find(({ action }) => action === 'next').description).toContain('LX-1')
  await invokeAction('control', { action: 'next', seen })
  expect(getStatuses()).toEqual(['blocked', 'done', 'ready'])
})

describe('a move to `blocked` whose result is lost is not an external change', () => {
  async function loseBlockingMove() {
    const fixture = await startBoard('/chain board build && /commit')
    const { host, typeLine, onPrompt } = fixture
    onPrompt('/build', () => {
      delayResponse(host, 'PATCH', 10_000)
      return replyWith('Chain step failed: red')
    })
    await typeLine('/chain resume again')
    onPrompt('/build', () => 'Built.')
    host.app.disable()
    await host.advanceTime(20_000)
    await host.app.load()
    return fixture
  }

  test.each([
    ['again', ['done', 'done', 'done']],
    ['skip', ['blocked', 'done', 'ready']],
    ['next', ['blocked', 'done', 'ready']],
  ])('for `resume %s`', async (action, expectedStatuses) => {
    const { typeLine, runCommand, getStatuses } = await loseBlockingMove()
    expect(getStatuses()).toEqual(['blocked', 'ready', 'ready'])
    await typeLine(`/chain resume ${action}`)
    expect(getStatuses()).toEqual(expectedStatuses)
    expect(await runCommand('/chain report')).not.toContain('externally')
  })
})

test.each([
  [
    'Chain is disabled',
    (host) => (host.app.disable(), host.advanceTime(20_000).then(() => host.app.load())),
  ],
  ['Localix restarts', (host) => host.restart()],
])('`resume next` still skips the card if %s during its move', async (_name, interruptRun) => {
  const { host, typeLine, runCommand, blockRequest, getStatuses, getSentLines, getNotices } =
    await startBoard('/chain board build && /commit', undefined, { transportKind: 'direct' })
  const releaseMove = blockRequest('PATCH')
  await typeLine('/chain resume next')
  await interruptRun(host)
  await releaseMove()
  await host.advanceTime(1_000)
  expect(getStatuses()).toEqual(['blocked', 'ready', 'ready'])
  expect(getNotices().at(-1)).toContain('paused at the next card')
  await typeLine('/chain resume')
  expect(getStatuses()).toEqual(['blocked', 'done', 'ready'])
  expect(getSentLines()).toEqual(['/build', '/build', '/commit'])
  expect(await runCommand('/chain report')).toContain('`LX-1: Card 1`: Blocked')
})
