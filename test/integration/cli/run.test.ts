// `localix-chain run`, against the fake Localix over HTTP.
import { describe, expect, setDefaultTimeout, test } from 'bun:test'
import { addCard } from '../../../dev/fake-localix/kanban'
import { expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'
import { createTempDirectory, runCli } from './helpers'
import { createTerminal } from './terminal'

registerFixtureCleanup()
setDefaultTimeout(30_000)

describe('run --wait', () => {
  test.each([
    ['review && /commit', 0, ['/review', '/commit'], 'Finished'],
    ['/chain --unattended test || /fix', 0, ['/test', '/fix'], 'Finished'],
    ['--max-time 1h test && /commit', 1, ['/test'], '3 tests are red'],
    ['ask Ship it? && /deploy', 2, [], 'Ship it?'],
    ['review && /comit', 2, [], '/commit'],
    ['reveiw', 2, [], 'Did you mean'],
  ])('%j exits with %d', async (line, expectedCode, expectedLines, expectedText) => {
    const { runChain, onVisiblePrompt, getAllLines } = await createTerminal()
    onVisiblePrompt('/test', failWith('3 tests are red'))
    const { code, text } = await runChain('--wait', line)
    expect([code, getAllLines()], text).toEqual([expectedCode, expectedLines])
    expect(text).toContain(expectedText)
  })

  test('prints progress, and exits with 1 after a stop', async () => {
    const { host, runChain, onVisiblePrompt } = await createTerminal()
    onVisiblePrompt('/build', async ({ chat }) => {
      const countInvocations = () =>
        host.requests.filter((route) => route.includes('invoke')).length
      const initialCount = countInvocations()
      while (countInvocations() < initialCount + 2) await host.sleep(100)
      await host.typeLine(chat, '/chain stop')
    })
    const { code, text } = await runChain('build && /commit', '--wait')
    expect(code, text).toBe(1)
    expectToContainAll(text, 'Running step 1 of 2: /build', 'Stopped')
  })

  test("--chat works that chat's board, and never replaces its open chain", async () => {
    const { chat, runChain, typeLine } = await createTerminal()
    addCard(chat, { title: 'Sign out' })
    await typeLine('/chain ask Go?')
    const args = ['--chat', chat.id, '--wait', 'board --unattended implement']
    expect((await runChain(...args)).code).toBe(2)
    await typeLine('/chain stop')
    expect((await runChain(...args)).code).toBe(0)
    expect(chat.cards[0].status).toBe('done')
  })
})

describe('run', () => {
  test("starts the line in a new chat of the directory's project, and returns at once", async () => {
    const { host, runChain, blockTurn } = await createTerminal()
    const directory = createTempDirectory()
    blockTurn('/build')
    const { code, text } = await runChain('--cwd', directory, 'build')
    const chat = [...host.chats.values()].at(-1)
    expect([code, chat.projectId, host.chats.size], text).toEqual([0, directory, 2])
    expect(text).toContain(chat.id)
  })

  test.each([
    [['reveiw'], 'Did you mean'],
    [['board implement'], '--chat'],
    [['review', 'src'], 'one line in quotes'],
    [['--cwd', 'missing', 'review'], '"missing" is not one'],
    [['--wiat', 'review'], '--wiat'],
  ])('refuses %j with exit code 2, and leaves no chat', async (args, reason) => {
    const { host, runChain } = await createTerminal()
    const { code, text } = await runChain(...args)
    expect([code, host.chats.size], text).toEqual([2, 1])
    expect(text).toContain(reason)
  })

  test('without Localix, refuses with the reason', async () => {
    const { code, text } = await runCli(createTempDirectory(), 'run', 'review')
    expect(code).toBe(2)
    expectToContainAll(text, 'Localix is not running', 'claude -p')
  })
})
