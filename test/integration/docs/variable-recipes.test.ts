// Runs the recipes in docs/recipes.md that use variables and controls.
import { expect, test } from 'bun:test'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'
import { getRecipe } from './recipe-blocks'
import { createRepositoryFixture } from './repository-fixture'

registerFixtureCleanup()

test('reviews every file, and the next morning only the failed one', async () => {
  const { host, typeLine, onPrompt, findTurn, write } = await createRepositoryFixture()
  const [line, rerunLine] = getRecipe('Review every file')
  const failures = [failWith('SQL injection')]
  for (const path of ['a.ts', 'my notes.md']) write(path, 'new\n')
  onPrompt('/review', (turn) => failures.pop()?.(turn) ?? `Passed ${turn.typed.slice(8)}`)
  await typeLine(line)
  expectToContainAll(findTurn('/chain:say').text, 'SQL injection', 'Passed my notes.md')
  await host.restart()
  await typeLine(rerunLine)
  expect(host.turns.map(({ typed }) => typed)).toEqual([
    '/review a.ts',
    '/review my notes.md',
    '/chain:say sum up',
    '/review a.ts',
    '/chain:say sum up',
  ])
  expectToContainAll(findTurn('/chain:say').text, 'Passed a.ts', 'Passed my notes.md')
})

test('switches to the branch that the model named', async () => {
  const { typeLine, onPrompt, findTurn, getSentLines, git } = await createRepositoryFixture()
  onPrompt('/chain:say', () => 'fix/sign-out')
  await typeLine(getRecipe('Use an early result')[0])
  expect(findTurn('/chain:say').text).toContain('A program reads your last reply')
  expect(git('branch', '--show-current')).toBe('fix/sign-out')
  expect(getSentLines().at(-1)).toBe('/implement')
})

test('commits each card to its own branch', async () => {
  const { chat, typeLine, onPrompt, git, write, commit } = await createRepositoryFixture()
  const titles = ['First', 'Second']
  for (const title of titles) addCard(chat, { title })
  onPrompt('/implement', () => write(titles[0], 'work'))
  onPrompt('/commit', () => commit(titles.shift()))
  await typeLine(getRecipe('A branch for each card')[0])
  expect(['LX-1', 'LX-2'].map((id) => git('log', '--format=%s', `main..card/${id}`))).toEqual([
    'First',
    'Second',
  ])
  expect(chat.cards.map(({ status }) => status)).toEqual(['done', 'done'])
})

test('reworks from the reason for a no', async () => {
  const { typeLine, findTurn, getSentLines, getStatus } = await createFixture()
  for (const line of [...getRecipe('Rework from feedback'), '/chain yes']) await typeLine(line)
  expect(getSentLines()).toEqual(['/test', '/fix', '/test'])
  expect(findTurn('/fix').text).toContain('the button must be blue')
  expect(await getStatus()).toStartWith('**Finished')
})
