// Directly typed chains, where Localix starts the first turn with the entire line.
import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

/** Starts a typed chain whose first `/review` turn ends as `how`. */
async function startTypedChain(how) {
  const fixture = await createFixture()
  const endings = [endTurnWith(how)]
  fixture.onVisiblePrompt('/review', () => endings.pop())
  await fixture.typeLine('/review src && /deploy')
  await fixture.host.advanceTime(10_000)
  return fixture
}

test.each([false, true])(
  'Retry gives the model only the first step, with its instructions (restarted: %p)',
  async (restarts) => {
    const { host, chat, typeLine, getSentLines } = await startTypedChain('bad-key')
    if (restarts) await host.restart()
    chat.retryLastPrompt()
    await host.advanceTime(10_000)
    expectToContainAll(host.turns[1].text, '/review src', 'step 1 of 2')
    expect(host.turns[1].text).toStartWith('/review src\n')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/deploy'])
  },
)

test('a late retry shows the model the whole line, so the chain pauses', async () => {
  const { getSentLines, getNotices } = await startTypedChain('late-retry')
  expect(getSentLines()).toEqual([])
  expectToContainAll(getNotices()[0], 'paused', 'whole line')
})

describe('the Skill tool', () => {
  const LINE = '/review && /chain:ask Ship? && /deploy && /team:lint'

  /** Records whether each `Skill` call with `input` is blocked, in every turn. */
  async function createScene(input, getCaller = (_scene) => undefined) {
    const fixture = await createFixture()
    const blocked = []
    fixture.host.skills.set('deploy', { path: '/skills/Release/SKILL.md' })
    fixture.host.model = async ({ call }) =>
      void blocked.push((await call('Skill', input, getCaller(fixture))).isError === true)
    return { ...fixture, blocked }
  }

  test.each([
    [{ action: 'get', name: 'deploy' }, true],
    [{ action: 'get', name: ' /Deploy ' }, true],
    [{ skill: 'deploy', args: 'now' }, true],
    [{ skill: 'release' }, true],
    [{ skill: 'lint' }, true],
    [{ skill: 'apps/web:deploy' }, true],
    [{ skill: 'review' }, false],
    [{ skill: 'other:lint' }, false],
    [{ action: 'save', name: 'deploy' }, false],
  ])('with %j in the first step is blocked: %p', async (input, expected) => {
    const { typeLine, blocked } = await createScene(input)
    await typeLine(LINE)
    expect(blocked).toEqual([expected])
  })

  test.each([
    ['a nested sub-agent', ({ chat }) => chat.openChild({}).openChild({}), true],
    ['another chat', ({ host }) => host.openChat(), false],
  ])('in %s', async (_name, getCaller, expected) => {
    const { typeLine, blocked } = await createScene({ skill: 'deploy' }, getCaller)
    await typeLine(LINE)
    expect(blocked).toEqual([expected])
  })

  test("is blocked in hidden turns, also after a stop, until the user's next message", async () => {
    const { host, chat, typeLine, blocked } = await createScene({ skill: 'deploy' })
    await typeLine(LINE)
    await typeLine('/chain stop')
    chat.admitPrompt({ content: 'Job ended', origin: 'bg-job', isInternal: true })
    await host.advanceTime()
    await typeLine('now use /deploy')
    expect(blocked).toEqual([true, true, false])
  })

  test('is blocked when Retry repeats the first step after a restart', async () => {
    const { host, chat, typeLine, blocked } = await createScene({ skill: 'release' })
    await typeLine(LINE)
    await host.restart()
    chat.retryLastPrompt()
    await host.advanceTime(10_000)
    expect(blocked).toEqual([true, true])
  })
})

describe('beside an app that', () => {
  test("redacts the prompt, Chain's instructions do not reintroduce the secret", async () => {
    const { host, typeLine, findTurn, getSentLines } = await createFixture()
    host.applyOtherAppRewrite = (text) => text.replace(/sk-\w+/, '[redacted]')
    await typeLine('/review sk-abc && /deploy')
    expect(findTurn('/review').text).not.toContain('sk-abc')
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test.each([
    ['`', '`'],
    ['m=', ''],
  ])('puts the prompt between %j and %j, a chain still runs', async (before, after) => {
    const { host, typeLine, getSentLines } = await createFixture()
    host.applyOtherAppRewrite = (text) => before + text + after
    await typeLine('/build && /deploy')
    await typeLine('/chain:chain commit')
    expect(getSentLines()).toEqual(['/deploy', '/commit'])
  })
})
