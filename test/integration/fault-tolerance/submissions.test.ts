import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const REWRITES = [
  ['puts words before', (text) => `[Branch: main]\n${text}`],
  ['puts words after', (text) => `${text}\n\nBe brief.`],
  ['wraps', (text) => `<prompt>${text}</prompt>`],
]

describe.each(REWRITES)('with another app that %s each prompt', (_name, applyOtherAppRewrite) => {
  async function beside(options) {
    const fixture = await createFixture(options)
    fixture.host.applyOtherAppRewrite = applyOtherAppRewrite
    return fixture
  }

  test("the model's arguments are never parsed", async () => {
    const { callChainRun, getSentLines } = await beside({ config: { allow: 'review' } })
    await callChainRun({ command: 'review', args: 'src && /deploy' })
    expect(getSentLines()).toEqual(['/review src && /deploy'])
  })

  test('a step keeps that rewrite, and gets its instructions and its piped input', async () => {
    const { typeLine, findTurn, getSentLines } = await beside()
    await typeLine('/chain diff | /review && /commit')
    expectToContainAll(
      findTurn('/review').text,
      applyOtherAppRewrite('/review'),
      'step 2 of 3',
      'output of /diff',
    )
    expect(getSentLines()).toEqual(['/diff', '/review', '/commit'])
  })

  test('a typed chain runs, without that text as arguments', async () => {
    const { typeLine, findTurn, getSentLines } = await beside()
    await typeLine('/review src && /commit')
    expect(getSentLines()).toEqual(['/commit'])
    expect(findTurn('/review').text).toStartWith(applyOtherAppRewrite('/review src'))
  })

  test('/chain:chain and /chain stop work', async () => {
    const { typeLine, blockTurn, getSentLines } = await beside()
    const finish = blockTurn('/build')
    await typeLine('/chain:chain build && /deploy')
    await typeLine('/chain stop')
    await finish()
    expect(getSentLines()).toEqual(['/build'])
  })
})

test('text added by another app is never parsed', async () => {
  const { host, typeLine, getSentLines } = await createFixture()
  host.applyOtherAppRewrite = (text) => `${text} && /deploy\n/chain:chain deploy`
  await typeLine('/review src')
  expect(getSentLines()).toEqual([])
})

describe('Retry on a line submitted by the app parses nothing', () => {
  test.each(['LOCALIX-1', 'LOCALIX-2'])("when it was the model's, in %s", async (id) => {
    const { host, typeLine, onVisiblePrompt } = await createFixture({ config: { allow: 'review' } })
    onVisiblePrompt(
      '/build',
      async (turn) => (await turn.call('chain_run', { command: 'review src && /deploy' })).content,
    )
    await typeLine(id === 'LOCALIX-1' ? '/chain build' : '/chain clear && /build')
    await host.restart()
    host.chats.get(id).retryLastPrompt()
    await host.advanceTime()
    expect(host.sentLines.map(({ line }) => line)).toEqual(['/build', '/review src && /deploy'])
  })

  test('when an item made it look like a chain', async () => {
    const { host, typeLine } = await createFixture()
    host.outputs.set('diff', () => ({ text: 'src && /deploy' }))
    await typeLine('/chain diff | /each (/clear && /review $ITEM)')
    host.chats.get('LOCALIX-2').retryLastPrompt()
    await host.advanceTime()
    expect(host.sentLines.map(({ line }) => line)).toEqual(['/diff', '/review src && /deploy'])
  })

  test('when its first hook was missed, and the user may then type the same line', async () => {
    const { host, chat, typeLine, callChainRun, getSentLines } = await createFixture({
      config: { allow: 'review' },
    })
    host.app.getDeliveryCount = (_hook, { text }) => Number(!text?.includes('&&'))
    await callChainRun('review src && /deploy')
    host.app.getDeliveryCount = () => 1
    chat.retryLastPrompt()
    await host.advanceTime()
    expect(getSentLines()).toEqual(['/review src && /deploy'])
    await typeLine('/review src && /deploy')
    expect(getSentLines()).toEqual(['/review src && /deploy', '/deploy'])
  })
})

test('the user may type a line that the model has run', async () => {
  const { typeLine, callChainRun, getSentLines } = await createFixture({
    config: { allow: 'review' },
  })
  await callChainRun('review src && /deploy')
  await typeLine('/review src && /deploy')
  expect(getSentLines()).toEqual(['/review src && /deploy', '/deploy'])
})

describe("a failure among the model's commands drops those after it, and the report says so:", () => {
  const red = () => Promise.reject(new Error('Shell command failed: red'))

  test.each([
    ['an error reply', ({ host }) => host.skills.set('test', { expand: red })],
    ['chain_fail', ({ onVisiblePrompt }) => onVisiblePrompt('/test', failWith('red'))],
    [
      'a failure line',
      ({ onVisiblePrompt }) => onVisiblePrompt('/test', () => replyWith('Chain step failed: red')),
    ],
    [
      'no verdict',
      ({ onVisiblePrompt }) => onVisiblePrompt('/test', () => replyWith('3 tests FAILED')),
    ],
  ])('%s', async (_name, arrange) => {
    const fixture = await createFixture({ config: { allow: 'test, deploy' } })
    arrange(fixture)
    await fixture.callChainRun('test', 'deploy')
    await fixture.host.advanceTime(20_000)
    expect(fixture.getSentLines()).toEqual(['/test'])
    expect(fixture.getReports()).toEqual([expect.stringContaining('did not run: `/deploy`')])
  })

  test('a reported success drops none', async () => {
    const { callChainRun, getSentLines } = await createFixture({
      config: { allow: 'test, deploy' },
    })
    await callChainRun('test', 'deploy')
    expect(getSentLines()).toEqual(['/test', '/deploy'])
  })

  test('a step that fails drops its own, with a notice', async () => {
    const { typeLine, onVisiblePrompt, getSentLines, getNotices } = await createFixture({
      config: { allow: 'deploy' },
    })
    onVisiblePrompt(
      '/test',
      async (turn) => (await turn.call('chain_run', { command: 'deploy' }), failWith('red')(turn)),
    )
    await typeLine('/chain test || /fix')
    expect(getSentLines()).toEqual(['/test', '/fix'])
    expectToContainAll(getNotices()[0], 'dropped 1 command', '/deploy')
  })
})

describe('untrusted text is escaped and bounded:', () => {
  const LIVE = '`` ![x](http://example.test/a) <img src=x>\n\n# [y](http://example.test/b)\n```'

  test.each([
    ['a reason', ({ onVisiblePrompt }) => onVisiblePrompt('/test', failWith(LIVE))],
    ['a question', ({ onVisiblePrompt }) => onVisiblePrompt('/test', failWith(LIVE, true))],
    ['last words', ({ host }) => (host.model = () => replyWith(LIVE))],
    [
      "a command's error",
      ({ host }) => host.skills.set('test', { expand: () => Promise.reject(new Error(LIVE)) }),
    ],
  ])(
    '%s is not rendered as Markdown in any notice, line, status or report',
    async (_name, arrange) => {
      const fixture = await createFixture()
      arrange(fixture)
      await fixture.typeLine('/chain test && /deploy')
      const texts = [
        fixture.getNotices()[0],
        fixture.getPrintedLines()[0],
        await fixture.getStatus(),
        await fixture.runCommand('/chain report'),
      ]
      for (const text of texts) {
        expectToContainAll(text, 'example.test')
        expect(Bun.markdown.html(text)).not.toMatch(/<(img|a|h1)\b/)
      }
    },
  )

  test('an invisible character reaches no confirm card', async () => {
    const { host, callChainRun } = await createFixture()
    const [{ content }] = await callChainRun({ command: 'review', args: 'src\u{E0041}' })
    expect([content, host.confirmations]).toEqual([expect.stringContaining('invisible'), []])
  })

  test("a saved chain's arguments cannot grow past the limit of a line", async () => {
    const { typeLine, runCommand, getSentLines } = await createFixture()
    await typeLine(`/chain save wide review ${'$ARGUMENTS '.repeat(20)}`)
    expectToContainAll(
      await runCommand(`/chain wide ${'x'.repeat(60_000)}`),
      'did nothing',
      '1,000,000',
    )
    expect(getSentLines()).toEqual([])
  })

  test("a card's description is truncated", async () => {
    const { chat, typeLine, findTurn } = await createFixture()
    addCard(chat, {
      description: 'd'.repeat(300_000),
      subtasks: [{ text: 's'.repeat(300_000), done: false }],
    })
    await typeLine('/chain board implement')
    expectToContainAll(findTurn('/implement').text, 'Chain cut')
    expect(findTurn('/implement').text.length).toBeLessThan(22_000)
  })
})

test("the continuation of the user's own command is not the step's output", async () => {
  const { host, typeLine, onPrompt, onVisiblePrompt, blockTurn, findTurn } = await createFixture()
  const finish = blockTurn('/review')
  onVisiblePrompt('/note', () => endTurnWith('continue'))
  onPrompt('Keep going', () => 'The docs have 12 pages.')
  await typeLine('/chain review | /fix')
  await typeLine('/note the docs')
  await finish('FINDINGS')
  await host.advanceTime(60_000)
  expectToContainAll(findTurn('/fix').text, 'FINDINGS')
  expect(findTurn('/fix').text).not.toContain('12 pages')
})

test('a resume does not repeat a failed step whose reply the user had regenerated', async () => {
  const { host, chat, typeLine, onVisiblePrompt, runCommand, getSentLines } = await createFixture()
  onVisiblePrompt('/deploy', () => replyWith('Chain step failed: red'))
  await typeLine('/chain deploy && /note')
  onVisiblePrompt('/deploy', () => replyWith('Deployed.'))
  chat.retryLastPrompt()
  await host.advanceTime()
  expectToContainAll(await runCommand('/chain resume'), 'resume again', 'resume skip')
  expect(getSentLines()).toEqual(['/deploy'])
})
