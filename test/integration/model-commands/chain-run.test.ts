import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

describe('chain_run', () => {
  test('runs after the turn, and the output is the next, hidden prompt', async () => {
    const { host, typeLine, onPrompt, getSentLines, getReports } = await createFixture({
      config: { allow: '/reload-plugins' },
    })
    host.outputs.set('reload-plugins', () => ({ text: 'Plugins reloaded. 58 plugins && /deploy' }))
    let during
    onPrompt('go', async (turn) => {
      const { content } = await turn.call('chain_run', { command: '/reload-plugins' })
      await host.sleep(300)
      during = [content, getSentLines()]
    })
    await typeLine('go')
    expect(during).toEqual([expect.stringContaining('has not run yet'), []])
    expect(getSentLines()).toEqual(['/reload-plugins'])
    expectToContainAll(getReports()[0], 'not from the user', '58 plugins && /deploy')
    expect(host.appTimerCount).toBe(0)
  })

  test('runs calls in order, and a repeated one once', async () => {
    const { callChainRun, getSentLines, getReports } = await createFixture()
    await callChainRun('plugin list', { command: 'PLUGIN', args: ' List' }, 'usage', 'cost')
    expect(getSentLines()).toEqual(['/plugin list', '/usage'])
    expect(getReports()).toHaveLength(2)
  })

  test.each([
    [{ text: '' }, 'there was no output'],
    [{ text: 'not a git repository', tone: 'error' }, 'did not succeed'],
    [{ text: `first${'😀'.repeat(90_000)}last` }, 'Chain cut'],
  ])('reports output %#', async (output, part) => {
    const { host, callChainRun, getReports } = await createFixture()
    host.outputs.set('diff', () => output)
    await callChainRun('diff')
    expectToContainAll(getReports()[0], part, output.text.slice(0, 5), output.text.slice(-4))
    expect(getReports()[0].isWellFormed()).toBe(true)
  })

  test('asks with the exact line, and sends only after a yes', async () => {
    const { host, callChainRun, getSentLines, getReports } = await createFixture()
    host.confirm = ({ command }) => command.startsWith('/review')
    const results = await callChainRun('Plugin install x/y', {
      command: 'review',
      args: 'a && /deploy',
    })
    expect(host.confirmations.map(({ command }) => command)).toEqual([
      '/plugin install x/y',
      '/review a && /deploy',
    ])
    expect(results.map(({ isError }) => isError)).toEqual([true, undefined])
    // The arguments are not parsed as a chain. A command that starts a turn gets no report.
    expect([getSentLines(), getReports()]).toEqual([['/review a && /deploy'], []])
  })

  test('treats a dismissed confirmation as a no', async () => {
    const { host, callChainRun, getSentLines } = await createFixture()
    host.confirm = () => Promise.reject(new Error('dismissed'))
    expect((await callChainRun('review'))[0].isError).toBe(true)
    expect(getSentLines()).toEqual([])
  })

  test('approval of a reload applies only to that chat, and survives a restart', async () => {
    const { host, typeLine, callChainRun } = await createFixture()
    host.confirm = () => true
    await callChainRun('reload-plugins')
    await host.restart()
    await callChainRun('mini-app reload')
    expect(host.confirmations).toHaveLength(1)
    await typeLine('go', host.openChat())
    expect(host.confirmations).toHaveLength(2)
  })

  test('never waits for confirmation in a non-interactive session', async () => {
    const { host, callChainRun, getSentLines } = await createFixture()
    host.interactive = false
    expectToContainAll((await callChainRun('review', 'status'))[0].content, 'cannot ask for it')
    expect(getSentLines()).toEqual(['/status'])
  })

  test.each([1, 0])('is refused for a sub-agent when the hook fires %d times', async (times) => {
    const { host, typeLine, onPrompt, getLastReply } = await createFixture()
    host.app.getDeliveryCount = (hook) => (hook === 'onPreToolCall' ? times : 1)
    const child = host.openChat({ sessionKind: 'subagent' })
    onPrompt(
      'go',
      async (turn) => (await turn.call('chain_run', { command: 'usage' }, child)).content,
    )
    await typeLine('go')
    expectToContainAll(getLastReply(), 'sub-agent')
    expect(host.sentLines).toEqual([])
  })

  test.each(['stop', 'provider-error'])('is dropped when the turn ends in %s', async (how) => {
    const { chat, typeLine, onPrompt, getSentLines, getNotices } = await createFixture()
    onPrompt('go', async (turn) => {
      await turn.call('chain_run', { command: 'usage' })
      return how === 'stop' ? chat.stop() : endTurnWith(how)
    })
    await typeLine('go')
    await typeLine('hello')
    expect(getSentLines()).toEqual([])
    expectToContainAll(getNotices()[0], 'dropped 1 command', '/usage')
  })

  test.each(['status', 'review'])(
    'stops a model that keeps running %s, until the user writes',
    async (command) => {
      const { host, chat, typeLine, getSentLines, getNotices } = await createFixture({
        config: { maxSelfCommands: 3, allow: 'review' },
      })
      host.model = async (turn) => {
        await turn.call('chain_run', { command })
      }
      await typeLine('go')
      chat.admitPrompt({ content: 'Tick', origin: 'loop' })
      await host.advanceTime()
      expect(getSentLines()).toHaveLength(3)
      expect(getNotices()).toEqual([expect.stringContaining('limit of 3')])
      await typeLine('again')
      expect(getSentLines()).toHaveLength(6)
    },
  )
})

describe('inside a step', () => {
  test("the command and its report come before the next step, which reads the step's last reply", async () => {
    const { typeLine, onPrompt, getSentLines, findTurn } = await createFixture()
    onPrompt(
      '/build',
      async (step) => (await step.call('chain_run', { command: 'diff' }), 'One moment.'),
    )
    onPrompt('output of /diff', () => 'All clean.')
    await typeLine('/chain:chain build | /commit')
    expect(getSentLines()).toEqual(['/build', '/diff', '/commit'])
    expectToContainAll(findTurn('/commit').text, 'All clean.')
  })

  test('the model can fail the step after reading the report', async () => {
    const { typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt('/build', async (turn) => {
      await turn.call('chain_run', { command: 'diff' })
    })
    onPrompt('output of /diff', failWith('the plugin does not load'))
    await typeLine('/build && /commit')
    expect(getSentLines()).toEqual(['/diff'])
  })
})

describe('/chain:self-command', () => {
  test("hands the output to the model, whatever the model's own setting", async () => {
    const { typeLine, getSentLines, getReports } = await createFixture({
      config: { selfCommand: false },
    })
    await typeLine('/chain:self-command diff')
    expect(getSentLines()).toEqual(['/diff'])
    expectToContainAll(getReports()[0], 'output of /diff')
  })

  test.each([
    ['clear', 'interactive'],
    ['dif', 'Did you mean `/diff`?'],
    ['diff && /usage', 'one command'],
    ['chain:stop', 'own commands'],
  ])('refuses %s', async (args, cause) => {
    const { typeLine, getSentLines, getLastReply } = await createFixture()
    await typeLine(`/chain:self-command ${args}`)
    expectToContainAll(getLastReply(), cause)
    expect(getSentLines()).toEqual([])
  })
})
