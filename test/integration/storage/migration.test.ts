// Release 0.1.0 wrote the `-v1` fixtures. The `-v2` fixtures are chat directories from 0.2.0.
import { describe, expect, test } from 'bun:test'
import { cpSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const getFixturePath = (name) => join(import.meta.dir, '../../fixtures', name)

/** Starts Localix with the fixture `name` in the chat's directory. */
async function createUpgradedFixture(name, arrange = (_fixture) => {}) {
  const fixture = await createFixture()
  await fixture.host.advanceTime()
  arrange(fixture)
  await fixture.host.restart(() => cpSync(getFixturePath(`${name}-v1.json`), fixture.statePath))
  await fixture.host.advanceTime()
  return fixture
}

const addCards =
  (...statuses) =>
  ({ chat }) =>
    statuses.forEach((status) => addCard(chat, { status }))
const getCardStatuses = ({ cards }) => cards.map(({ status }) => status)

describe('format version 1', () => {
  test.each(['board', 'board-failed', 'chat', 'clear', 'commands', 'done', 'repair', 'send'])(
    '%s runs nothing by itself, and is the same once it is stored in the current format',
    async (name) => {
      const { host, getStatus, statePath } = await createUpgradedFixture(name)
      const first = await getStatus()
      await host.restart()
      expect([await getStatus(), host.sentLines, host.appTimerCount]).toEqual([first, [], 0])
      expect(JSON.parse(readFileSync(statePath, 'utf8')).version).toBe(3)
      expect(readdirSync(dirname(statePath)).join()).not.toContain('damaged')
    },
  )

  test('a chain that ended', async () => {
    const { typeLine, runCommand, getStatus, getSentLines } = await createUpgradedFixture('done')
    const rows = ['`/test`: Failed. `red`', '`/deploy`: Not run', '`/fix`: Done', '`/usage`: Done']
    expectToContainAll(await getStatus(), '**Finished**', ...rows)
    await typeLine('/chain resume')
    await typeLine('/chain diff')
    expect(getSentLines()).toEqual(['/diff'])
    expectToContainAll(await runCommand('/chain report 2'), ...rows)
  })

  test('a pause for an answer, with its piped input and a retry ahead', async () => {
    const { typeLine, onVisiblePrompt, getStatus, getSentLines, findTurn } =
      await createUpgradedFixture('chat')
    onVisiblePrompt('/test', (one) =>
      getSentLines().length === 2 ? failWith('red')(one) : undefined,
    )
    expectToContainAll(
      await getStatus(),
      'Paused at step 2 of 5',
      'Which standard?',
      '`/diff`: Done',
    )
    await typeLine('/chain resume again')
    expect(getSentLines()).toEqual(['/review strictly', '/test', '/fix', '/test', '/commit'])
    expectToContainAll(findTurn('/review').text, 'output of /diff')
  })

  test('a retry in its repair keeps its count and its reason', async () => {
    const { typeLine, onVisiblePrompt, getStatus, getSentLines, findTurn, getNotices } =
      await createUpgradedFixture('repair')
    onVisiblePrompt('/test', failWith('still red'))
    expectToContainAll(getNotices()[0], 'repair after check 2 of 3', 'Localix restarted')
    expectToContainAll(await getStatus(), 'Repair 2: (2) `/fix`: Result unknown')
    await typeLine('/chain resume again')
    expect(getSentLines()).toEqual(['/fix', '/test'])
    expectToContainAll(findTurn('/fix').text, 'red in round 2')
    expectToContainAll(getNotices()[1], 'after 3 checks')
  })

  test('a pending submission is not repeated unless the user asks', async () => {
    const { typeLine, runCommand, getStatus, getSentLines } = await createUpgradedFixture('send')
    expectToContainAll(await getStatus(), '`/build`: Done', '`/deploy`: Result unknown')
    expectToContainAll(await runCommand('/chain resume'), 'resume again')
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual(['/note done'])
  })

  test("the model's queued command is dropped, with a notice", async () => {
    const { typeLine, getSentLines, getNotices } = await createUpgradedFixture('commands')
    expectToContainAll(
      getNotices().join(),
      'dropped 1 command',
      '/diff',
      'Chain paused at step 1 of 2',
    )
    await typeLine('/chain resume again')
    expect(getSentLines()).toEqual(['/build', '/commit'])
  })

  test.each(['LOCALIX-1', 'LOCALIX-2'])('a /clear continues in its chat, from %s', async (id) => {
    const { host, typeLine, getStatus, getSentLines, findTurn } = await createUpgradedFixture(
      'clear',
      ({ host: old }) =>
        cpSync(
          getFixturePath('clear-opened-v1.json'),
          join(old.getChatDirectory(old.openChat().id), 'chain.json'),
        ),
    )
    const from = host.chats.get(id)
    expectToContainAll(
      await getStatus(from),
      'Paused at step 3 of 4',
      'LOCALIX-2',
      '`/build`: Failed',
    )
    await typeLine('/chain resume again', from)
    expect([getSentLines(), getSentLines(host.chats.get('LOCALIX-2'))]).toEqual([
      [],
      ['/build', '/commit'],
    ])
    expectToContainAll(findTurn('/build').text, 'THE PLAN')
  })

  test('a board run keeps its current card, its counts and its initial cards', async () => {
    const cards = addCards('done', 'blocked', 'in_progress', 'ready', 'ready')
    const { chat, typeLine, getStatus, getSentLines, findTurn } = await createUpgradedFixture(
      'board',
      cards,
    )
    expectToContainAll(await getStatus(), 'step 2 of 3 for LX-3', '1 done, 1 blocked, 1 left')
    await typeLine('/chain resume again')
    expect(getSentLines()).toEqual(['/commit', '/build', '/commit'])
    expectToContainAll(findTurn('/build').text, 'LX-4')
    expect(getCardStatuses(chat)).toEqual(['done', 'blocked', 'done', 'done', 'ready'])
  })

  test.each([
    ['again', ['/commit', '/build', '/commit'], 'done'],
    ['skip', ['/build', '/commit'], 'blocked'],
  ])('a board run that paused at a failure accepts %s', async (how, lines, first) => {
    const { chat, typeLine, getStatus, getSentLines } = await createUpgradedFixture(
      'board-failed',
      addCards('blocked', 'ready'),
    )
    expectToContainAll(await getStatus(), 'for LX-1', 'hook refused', '0 done, 1 blocked, 1 left')
    await typeLine(`/chain resume ${how}`)
    expect([getSentLines(), getCardStatuses(chat)]).toEqual([lines, [first, 'done']])
  })
})

test('format version 2 loads completely, with its long text and its history', async () => {
  const { typeLine, runCommand, getStatus, getSentLines, findTurn, statePath } =
    await createFixture()
  cpSync(getFixturePath('chat-v2'), dirname(statePath), { recursive: true })
  expectToContainAll(
    await getStatus(),
    'Paused at step 3 of 4 (item 2 of 2)',
    '`a.ts`: Done',
    'too tangled',
  )
  expectToContainAll(
    await runCommand('/chain report 2'),
    'Finished',
    '`/test`: Failed',
    '`/fix`: Done',
  )
  await typeLine('/chain resume again')
  expect(getSentLines()).toEqual(['/review b.ts', '/commit'])
  expectToContainAll(findTurn('/review').text, 'a long diff\n'.repeat(400).trim())
})

describe('a board run of format version 2, paused in a card with an interrupted submission,', () => {
  /** Adds the messages that the state file references, with `reply` as the last reply. */
  async function opened(reply) {
    const fixture = await createFixture()
    const { chat, statePath } = fixture
    addCard(chat, { status: 'done' })
    addCard(chat, { status: 'in_progress', description: 'Keep the old URLs.' })
    addCard(chat)
    const rows = {
      id7: { role: 'assistant', content: 'Done.' },
      id8: { role: 'user', content: '/commit' },
      id9: { role: 'assistant', content: reply },
    }
    for (const [id, payload] of Object.entries(rows)) chat.addMessage(payload).id = id
    // Prevents new messages from reusing those IDs.
    for (let i = 0; i < 9; i++) fixture.host.generateId()
    cpSync(getFixturePath('board-v2'), dirname(statePath), { recursive: true })
    return fixture
  }

  test('loads completely, and runs nothing by itself', async () => {
    const { getStatus, getSentLines } = await opened('')
    const text = await getStatus()
    expectToContainAll(text, 'Paused at step 2 of 2 for LX-2', '$0.75', '1 done, 0 blocked, 1 left')
    expectToContainAll(text, '`LX-1: Card 1`: Done', '`/build`: Done', '`/commit`: Result unknown')
    expect(getSentLines()).toEqual([])
  })

  test.each([
    ['Chain step succeeded: s3nwxzbr', ['/build', '/commit'], 'LX-3'],
    ['Chain step failed: red', ['/commit', '/build', '/commit'], 'Keep the old URLs.'],
  ])('resumes after the reply %j with %j', async (reply, lines, brief) => {
    const { host, chat, typeLine, getSentLines } = await opened(reply)
    await typeLine('/chain resume')
    await host.advanceTime(60_000)
    expect([getSentLines(), getCardStatuses(chat)]).toEqual([lines, ['done', 'done', 'done']])
    expectToContainAll(host.turns[0].text, brief)
  })
})
