import { describe, expect, test } from 'bun:test'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

/** Creates a fixture in which `/diff` prints `text`. */
async function createListFixture(text) {
  const fixture = await createFixture({ transportKind: 'direct' })
  fixture.host.outputs.set('diff', () => ({ text }))
  return { ...fixture, items: () => fixture.host.turns.map(({ typed }) => typed) }
}

const createNumberList = (count) => Array.from({ length: count }, (_, i) => i + 1).join('\n')

test.each(['a\nb c', 'a\r\n\r\nb c\r\n', '\uFEFFa\n \t\n\u00A0\nb c\n\n'])(
  'takes each line of %j that is not blank',
  async (text) => {
    const { typeLine, items } = await createListFixture(text)
    await typeLine('/chain diff | /each /review $ITEM && /commit')
    expect(items()).toEqual(['/review a', '/review b c', '/commit'])
  },
)

test('succeeds with no items', async () => {
  const { typeLine, items } = await createListFixture('')
  await typeLine('/chain sh true | /each /review $ITEM && /commit')
  expect(items()).toEqual(['/commit'])
})

test('leaves an item as text', async () => {
  const lines = ['x && /deploy', 'y | /sh touch z', '$ITEM $& $ARGUMENTS', '") && (/deploy']
  const { host, typeLine, items } = await createListFixture(lines.join('\n'))
  await typeLine('/chain diff | /each /review $ITEM')
  expect([items(), host.shells]).toEqual([lines.map((line) => `/review ${line}`), []])
})

test('pauses at an item that would stack a skill, and a skip continues', async () => {
  const { typeLine, items, getNotices } = await createListFixture('a\n/deploy now\nc')
  await typeLine('/chain diff | /each /review $ITEM')
  expectToContainAll(getNotices()[0], 'item 2 of 3')
  await typeLine('/chain resume')
  expect(items()).toEqual(['/review a'])
  await typeLine('/chain resume skip')
  expect(items()).toEqual(['/review a', '/review c'])
})

test('runs 1,000 items', async () => {
  const { host, typeLine, items } = await createListFixture(createNumberList(1_000))
  await typeLine('/chain diff | /each /review $ITEM')
  await host.advanceTime(60_000)
  expect([items().length, items().at(-1)]).toEqual([1_000, '/review 1000'])
}, 120_000)

test.each([
  ['1,001 lines', '/diff', '1,000'],
  ['over a million characters', '/sh head -c 1000001 /dev/zero | tr "\\0" x', '1,000,000'],
])('runs no item of %s', async (_name, producer, limit) => {
  const { typeLine, items, getNotices } = await createListFixture(createNumberList(1_001))
  await typeLine(`/chain ${producer} | /each /review $ITEM || /fix`)
  await typeLine('/chain resume')
  expect(items()).toEqual([])
  expectToContainAll(getNotices()[0], limit)
})

describe('an item that fails', () => {
  async function failingOnce(line) {
    const fixture = await createListFixture('a\nb\nc')
    let tries = 0
    fixture.onPrompt('/review b', (turn) => (tries++ ? undefined : failWith('bad')(turn)))
    await fixture.typeLine(line)
    return fixture
  }

  test.each([
    ['/chain resume', ['/review b', '/review c', '/commit']],
    ['/chain resume skip', ['/review c', '/commit']],
  ])('pauses, and %s continues from it, even after a restart', async (resume, rest) => {
    const { host, typeLine, items, getNotices } = await failingOnce(
      '/chain diff | /each /review $ITEM && /commit',
    )
    expectToContainAll(getNotices()[0], 'item 2 of 3', '/review b', 'bad')
    expect(getNotices()[0]).not.toContain('to paste')
    await host.restart()
    await typeLine(resume)
    expect(items()).toEqual(['/review a', '/review b', ...rest])
  })

  test('fails the loop, for a handler after it', async () => {
    const { items, findTurn } = await failingOnce('/chain diff | /each /review $ITEM || /fix')
    expect(items()).toEqual(['/review a', '/review b', '/fix'])
    expectToContainAll(findTurn('/fix').text, 'bad')
  })

  test('lets the loop continue if its group handles it', async () => {
    const { items } = await failingOnce('/chain diff | /each (/review $ITEM || /fix $ITEM)')
    expect(items()).toEqual(['/review a', '/review b', '/fix b', '/review c'])
  })

  test('is reported with the remaining items', async () => {
    const { typeLine, getLastReply, getNotices } = await failingOnce(
      '/chain diff | /each /review $ITEM',
    )
    expect(getNotices()[0]).toMatch(/1 (more )?item/)
    await typeLine('/chain stop')
    expect(getLastReply()).toMatch(/1 (more )?item/)
  })
})

test('scopes /clear and /model to each item, and names the chat after the item', async () => {
  const { host, chat, typeLine } = await createListFixture('a.ts\nb.ts')
  await typeLine(
    '/chain diff | /each (/note && /model large && /clear && /review $ITEM) && /commit',
  )
  expect(host.turns.map((turn) => [turn.chat.title, turn.agent.modelId])).toEqual([
    [chat.title, 'small'],
    ['a.ts', 'large'],
    [chat.title, 'small'],
    ['b.ts', 'large'],
    [chat.title, 'small'],
  ])
})

test('gives an inner loop its own $ITEM, and restores the outer value', async () => {
  const { typeLine, items } = await createListFixture('a\nb')
  await typeLine(
    '/chain diff | /each (/sh printf "%s\\n" "$ITEM"1 "$ITEM"2 | /each /review $ITEM && /note $ITEM)',
  )
  expect(items().join()).toBe('/review a1,/review a2,/note a,/review b1,/review b2,/note b')
})

test('asks about each item by name', async () => {
  const { typeLine, items, getNotices } = await createListFixture('a\nb')
  await typeLine('/chain diff | /each (/ask Fix $ITEM? && /fix $ITEM || /note left $ITEM)')
  await typeLine('/chain no')
  expectToContainAll(getNotices().at(-1), 'Fix b?')
  await typeLine('/chain yes')
  expect(items()).toEqual(['/note left a', '/fix b'])
})

test("strips the success line from a model's reply, and tells the model that a program reads it", async () => {
  const { typeLine, onPrompt, items, findTurn } = await createListFixture('')
  onPrompt('/note', () => 'a.ts\nb.ts')
  await typeLine('/chain note list the files | /each /review $ITEM')
  expect(items().slice(1)).toEqual(['/review a.ts', '/review b.ts'])
  expectToContainAll(findTurn('/note').text, 'A program reads')
})

test('takes no further item after a stop', async () => {
  const { typeLine, blockTurn, items } = await createListFixture('a\nb\nc')
  const release = blockTurn('/review b')
  await typeLine('/chain diff | /each /review $ITEM')
  await typeLine('/chain stop')
  await release()
  expect(items()).toEqual(['/review a', '/review b'])
})
