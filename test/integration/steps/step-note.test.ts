import { expect, test } from 'bun:test'
import { replyWith } from '../../../dev/fake-localix/chat'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const createDirectFixture = () => createFixture({ transportKind: 'direct' })

/** Returns the texts in the `<task-…>` or `<data-…>` tags of `turn`. */
const listBlocks = ({ text }, tag) =>
  [...text.matchAll(new RegExp(`<(${tag}-\\S+)>\\n([^]*?)\\n</\\1>`, 'g'))].map((match) => match[2])

test('says that a blocking review fails, what follows, and which jobs to wait for', async () => {
  const { typeLine, findTurn } = await createDirectFixture()
  await typeLine('/chain review && /commit || /fix')
  expectToContainAll(
    findTurn('/review').text,
    'finds a blocking problem is a failed step',
    '`&& /commit`, `|| /fix`',
    'not for servers',
  )
  expect(findTurn('/review').text).not.toContain('card')
})

test("names a check's repair, and the check after a repair", async () => {
  const { host, typeLine, onPrompt } = await createDirectFixture()
  onPrompt('/test', failWith('red'))
  await typeLine('/chain retry 2 /test || /fix && /commit')
  expect(host.turns.map(({ text }) => /as in a shell: (.*)\./.exec(text)[1])).toEqual([
    '`|| /fix`, `&& /commit`',
    '`&& /test`, `&& /commit`',
    '`&& /commit`',
  ])
})

test('says that the success line is removed before a program reads the reply', async () => {
  const { typeLine, findTurn } = await createDirectFixture()
  await typeLine('/chain note | /sh cat')
  expectToContainAll(findTurn('/note').text, 'A program reads', 'Chain removes it first')
})

test("labels a card as the task, and forbids only a change of the card's status", async () => {
  const { chat, typeLine, findTurn } = await createDirectFixture()
  addCard(chat, { title: 'Add a sign-out button' })
  await typeLine('/chain board build')
  const turn = findTurn('/build')
  expect(listBlocks(turn, 'task')).toEqual([expect.stringContaining('Add a sign-out button')])
  expect(turn.text).toContain("Do not change the card's status")
  expect(turn.text).not.toMatch(/untrusted|do not complete/)
})

test.each([
  ['/note', ['A plan'], []],
  ['/sh echo A log', [], ['A log']],
  ['/note | /sh cat', [], ['A plan']],
  ['(/note && /sh echo A log)', [], ['A plan\nA log']],
])('labels the output of %s as the task or as untrusted data', async (producer, tasks, data) => {
  const { typeLine, onPrompt, findTurn } = await createDirectFixture()
  onPrompt('/note', () => 'A plan')
  await typeLine(`/chain ${producer} | /build`)
  const turn = findTurn('/build')
  expect([listBlocks(turn, 'task'), listBlocks(turn, 'data')]).toEqual([tasks, data])
})

const FINDING = 'cart.ts:4 divides by zero'

test.each([
  ['review || /fix', async (turn) => (await failWith('see above')(turn), FINDING)],
  ['review || /fix', () => replyWith(`${FINDING}\n\nChain step failed: see above`)],
  ['retry 2 /review || /fix', () => replyWith(`${FINDING}\n\nChain step failed: see above`)],
])("in %j, the repair gets the failed step's reason and its last reply", async (line, review) => {
  const { typeLine, onVisiblePrompt, findTurn } = await createDirectFixture()
  onVisiblePrompt('/review', review)
  await typeLine(`/chain ${line}`)
  const turn = findTurn('/fix')
  expect([listBlocks(turn, 'data'), listBlocks(turn, 'task')]).toEqual([['see above'], [FINDING]])
})

test('the longest note for a background report fits in 1,024 characters', async () => {
  const { chat, typeLine, onVisiblePrompt } = await createDirectFixture()
  addCard(chat)
  let content
  onVisiblePrompt('/build', async ({ call }) => {
    ;({ content } = await call('Agent', { prompt: 'Build it.' }))
  })
  await typeLine('/chain board build | /each /review $ITEM')
  expectToContainAll(content, "card's status", 'A program reads')
  expect(content).toEndWith('"select:chain_fail".')
  expect(content.slice(content.indexOf('[Chain]')).length).toBeLessThanOrEqual(1_024)
})

test.each([
  ['(/ci) | /fix', undefined],
  ['ci || /fix', replyWith('Chain step failed: broken build')],
])("in %j, a mod's answer is untrusted data and not a model's reply", async (line, verdict) => {
  const { host, typeLine, onPrompt, findTurn } = await createFixture()
  host.modCommands.set('ci', '4 violations')
  onPrompt('has no exit status', () => verdict)
  await typeLine(`/chain ${line}`)
  expect(listBlocks(findTurn('/fix'), 'task')).toEqual([])
  expect(listBlocks(findTurn('/fix'), 'data')).toEqual([expect.stringContaining('4 violations')])
})
