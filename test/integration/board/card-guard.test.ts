// Which of the model's Kanban calls Chain blocks, depending on the chat and the step.
import { expect, test } from 'bun:test'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

/** Returns a fixture with two cards, whose turns for `prefix` call the Kanban tool with `input`. */
async function createBoardFixture(prefix, input) {
  const fixture = await createFixture()
  const toolResults = []
  for (const fields of [{}, {}]) addCard(fixture.chat, fields)
  fixture.onVisiblePrompt('/test', failWith('red'))
  fixture.onVisiblePrompt(prefix, async (turn) => {
    toolResults.push(await turn.call('kanban', input))
  })
  return { ...fixture, toolResults }
}

test("a fork's prompt is not the user's, so a fork cannot complete the card of a paused run", async () => {
  const input = { action: 'complete', task_id: 'LX-1' }
  const { host, typeLine, toolResults } = await createBoardFixture('/audit', input)
  host.skills.set('audit', { forks: true })
  await typeLine('/chain board test')
  await typeLine('/audit')
  expect(toolResults).toMatchObject([{ isError: true, content: expect.stringContaining('Chain') }])
})

test('a repair that blocks its card fails, since its retry could still have succeeded', async () => {
  const input = { action: 'block', task_id: 'LX-1', note: 'no fix exists' }
  const { typeLine, getSentLines, getStatus } = await createBoardFixture('/fix', input)
  await typeLine('/chain board retry 3 /test || /fix')
  expect(getSentLines()).toEqual(['/test', '/fix'])
  expect(await getStatus()).toContain('no fix exists')
})

test("in an opened chat, the id of another card refers to that chat's own board", async () => {
  const input = { action: 'complete', task_id: 'LX-2' }
  const { typeLine, toolResults } = await createBoardFixture('/build', input)
  await typeLine('/chain board clear && /build')
  const deniedByChain = toolResults.map(({ content }) => content.includes('Chain'))
  expect(deniedByChain).toEqual([false, true])
})
