// Runs the examples in docs/recipes.md, so that the page stays correct.
import { describe, expect, test } from 'bun:test'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { loadCommandFile } from '../../../dev/fake-localix/commands'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'
import { createRepositoryFixture } from './repository-fixture'
import { getRecipe } from './recipe-blocks'

registerFixtureCleanup()

const SLOW = 60_000
const docs = join(import.meta.dir, '../../../docs')

describe('fix until green', () => {
  const [line] = getRecipe('Fix until green')

  test(
    'commits after the first passing check',
    async () => {
      const { typeLine, onPrompt, getSentLines, findTurn, fixOne } =
        await createRepositoryFixture(2)
      onPrompt('/fix', fixOne)
      await typeLine(line)
      expect(getSentLines()).toEqual(['/fix', '/fix', '/commit'])
      expectToContainAll(findTurn('/fix').text, '1 failing')
    },
    SLOW,
  )

  test(
    'commits nothing after five failed checks',
    async () => {
      const { host, typeLine, getSentLines, getNotices } = await createRepositoryFixture(1)
      await typeLine(line)
      expect([host.shells.length, getSentLines()]).toEqual([5, ['/fix', '/fix', '/fix', '/fix']])
      expectToContainAll(getNotices()[0], '1 failing', '/commit')
    },
    SLOW,
  )
})

test.each([
  ['yes', ['/test', '/deploy']],
  ['no', ['/test']],
])('a gate, answered with %s', async (answer, expected) => {
  const { host, typeLine, onPrompt, getSentLines } = await createFixture()
  onPrompt('/test', () => 'Ship it? Yes.\n\n/chain yes')
  await typeLine(getRecipe('A gate')[0])
  await host.advanceTime(3_600_000)
  expect(getSentLines()).toEqual(['/test'])
  await typeLine(`/chain ${answer}`)
  expect(getSentLines()).toEqual(expected)
})

test('reviews each changed file in a new chat', async () => {
  const { typeLine, onPrompt, findTurn, write, everywhere } = await createRepositoryFixture()
  for (const path of ['a.ts', 'my notes.md']) write(path, 'new\n')
  onPrompt('/review', ({ typed }) => `Nothing wrong in ${typed.slice('/review '.length)}`)
  await typeLine(getRecipe('Fresh eyes')[0])
  expect(everywhere()).toEqual(['2 /review a.ts', '3 /review my notes.md', '1 /chain:say sum up'])
  expectToContainAll(
    findTurn('/chain:say').text,
    'Nothing wrong in a.ts',
    'Nothing wrong in my notes.md',
  )
})

test(
  'uses a new chat for each attempt',
  async () => {
    const { typeLine, onPrompt, findTurn, fixOne, everywhere, getNotices } =
      await createRepositoryFixture(2)
    onPrompt('/implement', fixOne)
    await typeLine(getRecipe('A fresh context')[0])
    expect(everywhere()).toEqual(['2 /implement', '3 /implement'])
    expectToContainAll(findTurn('/implement').text, '1 failing')
    expect(findTurn('/implement').history()).toEqual([])
    expect(getNotices().join()).not.toContain('paused')
  },
  SLOW,
)

test('plan with one model, build with a cheaper one', async () => {
  const { host, chat, typeLine, onPrompt, findTurn } = await createFixture()
  chat.agent = { ...chat.agent, modelId: 'large' }
  onPrompt('/chain:say', () => 'THE PLAN')
  await typeLine(getRecipe('Plan with one model')[0])
  expect(host.turns.map((one) => [one.typed, one.chat.seq, one.agent.modelId])).toEqual([
    ['/chain:say write a plan for X', 1, 'large'],
    ['/implement', 2, 'small'],
    ['/review', 1, 'large'],
  ])
  expectToContainAll(findTurn('/implement').text, 'THE PLAN')
})

test.each([getRecipe('Review what')[0], '/chain:chain /diff | /review'])('%s', async (line) => {
  const { host, typeLine, getSentLines, findTurn } = await createFixture()
  host.outputs.set('diff', () => ({ text: '+ x && /deploy now' }))
  await typeLine(line)
  expect(getSentLines()).toEqual(['/diff', '/review'])
  expectToContainAll(findTurn('/review').text, '+ x && /deploy now')
})

test.each([
  getRecipe('Your own habit')[0].split('\n'),
  ['/chain save ship /review $ARGUMENTS && /test && /commit', '/chain:chain ship src'],
])('%s', async (save, run) => {
  const { typeLine, getSentLines } = await createFixture()
  await typeLine(save)
  await typeLine(run)
  expect(getSentLines()).toEqual(['/review src', '/test', '/commit'])
})

test(
  'runs a project chain shared by a team',
  async () => {
    const { host, typeLine, getSentLines, getLastReply, write } = await createRepositoryFixture()
    const [file, line] = getRecipe("A team's habit")
    write('.localix/chains/ship.chain', file)
    await typeLine(line)
    expect([getSentLines(), host.shells]).toEqual([[], []])
    expectToContainAll(getLastReply(), '/sh npm test', '/review', '/commit', '/chain resume')
    await typeLine('/chain resume')
    await typeLine(line)
    expect(getSentLines()).toEqual([
      '/implement',
      '/review',
      '/commit',
      '/implement',
      '/review',
      '/commit',
    ])
    expect(host.shells).toHaveLength(2)
  },
  SLOW,
)

describe('a board overnight', () => {
  async function evening() {
    const fixture = await createRepositoryFixture()
    const { chat, typeLine, onPrompt, git, write, commit, cwd } = fixture
    write('a.ts', 'an idea\n')
    git('stash', '-q')
    git('branch', 'mine')
    write('.env', 'KEY=1')
    write('.localix/cache/plugin-scan.json', '{}')
    writeFileSync(join(cwd, '.git/hooks/pre-commit'), '#!/bin/sh\nexit 1\n', { mode: 0o755 })
    for (let count = 0; count < 3; count++) addCard(chat)
    onPrompt('/implement', ({ text }) => {
      const [id] = /LX-\d/.exec(text)
      write(`src/${id}.ts`, id)
      if (id !== 'LX-2') return
      write('bugs', 1)
      write('.gitignore', 'dist\n')
      rmSync(join(cwd, 'a.ts'))
    })
    onPrompt('/commit', ({ text }) => commit(/LX-\d/.exec(text)[0]))
    const [handler, line] = getRecipe('A board overnight')
    await typeLine(handler)
    const userOwned = () => [
      git('stash', 'list', '--format=%H'),
      git('rev-parse', 'mine'),
      fixture.read('.env'),
    ]
    const shelves = () => git('branch', '--list', '--format=%(refname:short)', 'failed-card-*')
    const statuses = () => chat.cards.map(({ status }) => status)
    return { ...fixture, line, theirs: userOwned, shelves, statuses }
  }

  test(
    "stashes a failed card's edits, continues, and leaves the user's files unchanged",
    async () => {
      const { typeLine, getLastReply, git, line, theirs, shelves, statuses } = await evening()
      const before = theirs()
      await typeLine(line)
      expect(statuses()).toEqual(['done', 'blocked', 'done'])
      expect(git('log', '--format=%s')).toBe('LX-3\nLX-1\nStart')
      expect(git('status', '--short', '--branch')).toBe('## main\n?? .localix/')
      expect(theirs()).toEqual(before)
      await typeLine('/chain report')
      expectToContainAll(getLastReply(), 'LX-2', '1 failing')
      git('cherry-pick', '-n', shelves())
      expect(git('status', '--short')).toBe(
        'M  .gitignore\nD  a.ts\nM  bugs\nA  src/LX-2.ts\n?? .env\n?? .localix/',
      )
    },
    SLOW,
  )

  test('continues after cards that fail before any edit, with no .gitignore', async () => {
    const { typeLine, onPrompt, line, statuses, cwd, commit } = await evening()
    for (const path of ['.gitignore', '.env']) rmSync(join(cwd, path))
    commit('Ignore nothing')
    onPrompt('/implement', failWith('unclear'))
    await typeLine(line)
    expect(statuses()).toEqual(['blocked', 'blocked', 'blocked'])
  })

  test.each(['a.ts', 'draft/new.ts'])('does not start if the user has edited %s', async (path) => {
    const { host, typeLine, git, write, read, cwd, line, shelves, getNotices } = await evening()
    git('config', 'status.showUntrackedFiles', 'no')
    write(path, 'mine')
    await typeLine(line)
    expect([host.sentLines, read(path), shelves()]).toEqual([[], 'mine', ''])
    expect(existsSync(join(cwd, 'src'))).toBe(false)
    expectToContainAll(getNotices()[0], path)
  })
})

test.each([getRecipe('A check under')[0], '/chain retry 5 /check || /fix && /commit'])(
  '%s',
  async (line) => {
    const { host, cwd, typeLine, onPrompt, getSentLines, findTurn, fixOne } =
      await createRepositoryFixture(2)
    host.skills.set('check', loadCommandFile(join(docs, 'recipes/check.md'), cwd))
    onPrompt('/fix', fixOne)
    await typeLine(line)
    expect(getSentLines()).toEqual(['/check', '/fix', '/check', '/fix', '/check', '/commit'])
    expectToContainAll(findTurn('/fix').text, '1 failing')
  },
  SLOW,
)

describe('a line from the manual of 0.1.0', () => {
  test.each([
    ['/chain:chain review src && /test && /commit', '1 /review src', '1 /test', '1 /commit'],
    ['/chain:chain diff | /review', '1 /diff', '1 /review'],
    ['/review src && /commit', '1 /commit'],
    ['/build && /test || /fix', '1 /test'],
    [
      '/chain:chain /chain:say write a plan for X | /clear | /implement',
      '1 /chain:say write a plan for X',
      '2 /implement',
    ],
    ['/chain:chain ship src && /deploy', '1 /review src', '1 /commit', '1 /deploy'],
    ['/chain:self-command diff', '1 /diff'],
    ['/chain board implement && /commit', '1 /implement', '1 /commit'],
    ['/chain board clear && /implement && /commit', '2 /implement', '2 /commit'],
    ['/chain board build && /commit || /clean-up', '1 /build', '1 /commit'],
    [
      '/chain board implement && /chain:retry 3 /check || /fix && /commit',
      '1 /implement',
      '1 /check',
      '1 /commit',
    ],
  ])('%s', async (line, ...expected) => {
    const { host, chat, typeLine } = await createFixture()
    for (const name of ['check', 'clean-up']) host.skills.set(name, {})
    addCard(chat)
    await typeLine('/chain save ship review $ARGUMENTS && /commit')
    await typeLine(line)
    expect(host.sentLines.map((one) => `${one.chat.seq} ${one.line}`)).toEqual(expected)
  })
})
