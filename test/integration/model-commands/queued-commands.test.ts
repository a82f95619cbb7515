// Commands queued by a step's model: when they are dropped, and the step's outcome then.
import { describe, expect, test } from 'bun:test'
import { endTurnWith, replyWith } from '../../../dev/fake-localix/chat'
import { addCard, editCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'
import { simulateOutage } from '../outage'

registerFixtureCleanup()

const MINUTE = 60_000

const createAllowListFixture = () => createFixture({ config: { allow: 'test,fix,deploy' } })

/** Scripts `/build` to queue `/deploy` and then run for another 5 s. */
async function queueDeploy(line) {
  const fixture = await createAllowListFixture()
  addCard(fixture.chat)
  fixture.onVisiblePrompt('/build', async ({ call }) => {
    await call('chain_run', { command: 'deploy' })
    await fixture.host.sleep(5_000)
  })
  await fixture.typeLine(line)
  return fixture
}

describe('a queued command is dropped', () => {
  test.each([
    ['a message', 'build', ({ typeLine }) => typeLine('wait, do not deploy')],
    ['steered words', 'build', ({ chat }) => chat.steerTurn('wait, do not deploy')],
    ['a message in the first chat', 'clear && /build', ({ typeLine }) => typeLine('do not deploy')],
    [
      'the cancelling of its card',
      'board build',
      ({ chat }) => editCard(chat.cards[0], { status: 'cancelled' }),
    ],
  ])('by %s', async (_name, steps, object) => {
    const fixture = await queueDeploy(`/chain ${steps} && /note`)
    await object(fixture)
    await fixture.host.advanceTime(MINUTE)
    expect(fixture.host.sentLines.map(({ line }) => line)).toEqual(['/build'])
    expectToContainAll(fixture.getNotices().join(), 'dropped', '/deploy')
  })

  test('by a turn that is stopped, and a resume does not call its step a success', async () => {
    const { host, typeLine, onVisiblePrompt, getSentLines, getStatus } =
      await queueDeploy('/chain build && /commit')
    onVisiblePrompt('/note', () => endTurnWith('stop'))
    await typeLine('/note x')
    await host.advanceTime(MINUTE)
    await typeLine('/chain resume')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/build'])
    expectToContainAll(await getStatus(), '`/build`: Interrupted')
  })
})

test("a resume does not treat a command's output as its step's success", async () => {
  const { host, typeLine, onVisiblePrompt, getSentLines } = await createAllowListFixture()
  host.outputs.set('diff', () => host.sleep(5_000))
  onVisiblePrompt('/build', async ({ call }) => {
    if (getSentLines().length > 1) return undefined
    for (const command of ['diff', 'fix']) await call('chain_run', { command })
    return replyWith('I need to see the diff first.')
  })
  await typeLine('/chain build && /deploy')
  host.app.disable()
  await host.advanceTime(MINUTE)
  await host.app.load()
  await typeLine('/chain resume')
  expect(getSentLines()).toEqual(['/build', '/diff', '/build', '/deploy'])
})

test.each([
  ['an outage', simulateOutage],
  ['a switch-off', (host) => host.app.disable()],
])(
  'a step that keeps running after %s paused its chain cannot queue commands',
  async (_name, cut) => {
    const { host, typeLine, onVisiblePrompt, getSentLines } = await createAllowListFixture()
    const results = []
    onVisiblePrompt('/build', async (turn) => {
      await host.sleep(40_000)
      results.push(await turn.call('chain_run', { command: 'deploy' }))
      await failWith('red')(turn)
    })
    await typeLine('/chain build && /note')
    await cut(host)
    await host.advanceTime(MINUTE)
    expect(results).toMatchObject([{ isError: true, content: expect.stringContaining('paused') }])
    expect(getSentLines()).toEqual(['/build'])
  },
)

describe('a stop does not report a started command as dropped', () => {
  async function stopped() {
    const fixture = await queueDeploy('/chain build && /note')
    const finish = fixture.blockTurn('/deploy')
    await fixture.host.advanceTime(10_000)
    const said = await fixture.runCommand('/chain stop')
    await finish()
    await fixture.host.advanceTime(MINUTE)
    expect(fixture.getSentLines()).toEqual(['/build', '/deploy'])
    return { ...fixture, said }
  }

  test('in its output', async () => expect((await stopped()).said).not.toMatch(/dropped/i))

  test('in the history', async () =>
    expect(await (await stopped()).getStatus()).not.toMatch(/dropped/i))
})

test('editing its card drops a queued command, and its step does not succeed', async () => {
  const { host, chat, getSentLines, getStatus } = await queueDeploy('/chain board build && /note')
  editCard(chat.cards[0], { title: 'Do not deploy' })
  await host.advanceTime(MINUTE)
  expect(getSentLines()).toEqual(['/build'])
  expectToContainAll(await getStatus(), '`/build`: Interrupted')
})

test('a step whose card was cancelled before its command ran is in the history', async () => {
  const { host, chat, runCommand } = await queueDeploy('/chain board build && /note')
  editCard(chat.cards[0], { status: 'cancelled' })
  await host.advanceTime(MINUTE)
  expectToContainAll(await runCommand('/chain report'), '`/build`: Interrupted')
})
