import { describe, expect, test } from 'bun:test'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const SESSION = [
  'status',
  'help',
  'stop',
  'resume',
  'report',
  'save ship review && /commit',
  'ship && /test && /deploy',
  'status',
  'then /note done',
  'resume maybe',
  'yes',
  'resume skip',
  'report',
  'report 9',
  'ask Ship it? && /deploy',
  'no',
  'retry 2 /usage',
  'sh true',
  'board build',
  'forget ship',
  'self-command diff',
]

/** A line for the mod is in no transcript, so a refusal there quotes it. */
const unquoted = (answer) => answer.replace(/\n\nYou typed:[^]*/, '')

async function play(entryPoint) {
  const { onPrompt, runCommand, getSentLines } = await createFixture()
  onPrompt('/test', failWith('red'))
  const answers = [await runCommand('/chain:chain usage')]
  for (const words of SESSION) answers.push(unquoted(await runCommand(`${entryPoint}${words}`)))
  return { answers, sent: getSentLines() }
}

test('/chain and /chain:chain give the same answers and send the same steps', async () => {
  const throughMod = await play('/chain ')
  expect(await play('/chain:chain ')).toEqual(throughMod)
  expect(throughMod.sent.join()).toBe(
    '/usage,/review,/commit,/test,/deploy,/note done,/usage,/diff',
  )
})

test.each(['stop', 'board build', 'then /deploy', 'sh true', 'status'])(
  '/chain:%s is an unknown command, and starts no turn',
  async (words) => {
    const { host, runCommand } = await createFixture()
    expectToContainAll(await runCommand(`/chain:${words}`), 'Unknown slash command')
    expect([host.turns, host.sentLines]).toEqual([[], []])
  },
)

test('with mods off, a typed chain runs and the tab resumes it', async () => {
  const {
    typeLine,
    onPrompt,
    invokeAction: tab,
    getSentLines,
  } = await createFixture({ mods: false })
  onPrompt('/test', failWith('red'))
  await typeLine('/test && /commit')
  await tab('start', { requestId: 'a', text: 'resume skip' })
  expect(getSentLines()).toEqual(['/commit'])
})

describe('/chain', () => {
  test('costs no model turn, and neither do its controls', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    for (const words of ['usage && /ask Go? && /diff', 'status', 'yes', 'report', 'stop', ''])
      await typeLine(`/chain ${words}`)
    expect([getSentLines(), host.turns]).toEqual([['/usage', '/diff'], []])
  })

  test('is answered mid-turn, and a stop then holds', async () => {
    const {
      typeLine,
      blockTurn,
      runCommand,
      getStatus: status,
      getSentLines,
    } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/chain build && /deploy')
    expectToContainAll(await status(), '**Running step 1 of 2**', '`/build`: Running')
    expectToContainAll(await runCommand('/chain STOP.'), 'Stopped at step 1 of 2', '/deploy')
    await finish()
    expect(getSentLines()).toEqual(['/build'])
  })

  test('typed mid-turn waits for that turn', async () => {
    const { typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('hello')
    await typeLine('hello')
    await typeLine('/chain usage')
    expect(getSentLines()).toEqual([])
    await finish()
    expect(getSentLines()).toEqual(['/usage'])
  })

  test("takes its own words first, and Localix's with a slash", async () => {
    const { runCommand, typeLine, getSentLines } = await createFixture()
    expectToContainAll(await runCommand('/chain Status && /diff'), 'did nothing', '/chain /status')
    await typeLine('/chain /status && /diff')
    await typeLine('/chain:chain /status')
    expect(getSentLines()).toEqual(['/status', '/diff', '/status'])
  })

  test('names the chats that have a chain running', async () => {
    const { host, typeLine, blockTurn, runCommand } = await createFixture()
    blockTurn('/build')
    await typeLine('/chain build')
    for (const word of ['status', 'stop'])
      expectToContainAll(
        await runCommand(`/chain ${word}`, host.openChat()),
        'running in LOCALIX-1',
      )
  })
})

test("/self-command takes one turn, in which the model reads the command's output", async () => {
  const { host, typeLine, getReports } = await createFixture()
  await typeLine('/self-command diff')
  expect([host.turns.length, getReports()]).toEqual([
    1,
    [expect.stringContaining('output of /diff')],
  ])
})

describe('the transcript', () => {
  test('gets one line for a pause and one for the end, and neither runs anything', async () => {
    const { host, typeLine, onPrompt, getSentLines, getPrintedLines } = await createFixture()
    onPrompt('/test', failWith('red && /chain deploy'))
    await typeLine('/chain test && /commit')
    await typeLine('/chain resume skip')
    await host.advanceTime(60_000)
    expect(getPrintedLines()).toEqual([
      expect.stringMatching(/^\*\*Paused at step 1 of 2[^]*red && \/chain deploy/),
      expect.stringMatching(/^\*\*Finished/),
    ])
    expect([getSentLines(), host.turns.length]).toEqual([['/test', '/commit'], 2])
  })
})

describe('a step', () => {
  test("has the window's tools, as a typed line has", async () => {
    const { typeLine, findTurn } = await createFixture()
    await typeLine('/review && /commit')
    expect(findTurn('/commit').toolSurface).toEqual({ capabilities: ['workbench-ui'] })
  })

  test('runs in a chat with no agent, also after /clear', async () => {
    const { host, chat, typeLine, getNotices } = await createFixture()
    chat.agent = null
    await typeLine('/chain review && /clear && /commit')
    expect(host.sentLines.map(({ chat: { id }, line }) => [id, line])).toEqual([
      ['LOCALIX-1', '/review'],
      ['LOCALIX-2', '/commit'],
    ])
    expect(getNotices()).toEqual([])
  })

  test("may be a plugin's skill, have a dot in its name, or be a mod's", async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    host.skills.set('acme.tools:run', {}).set('kit:audit', { isSkill: true })
    host.modCommands.set('janitor', 'swept')
    await typeLine('/review && /acme.tools:run && /kit:audit && /janitor && /commit')
    expect(getSentLines()).toEqual(['/acme.tools:run', '/kit:audit', '/janitor', '/commit'])
  })
})

test("the model may ask for a plugin's or a mod's command, unless it is user-only", async () => {
  const { host, callChainRun: modelRuns, getSentLines } = await createFixture()
  host.confirm = () => true
  host.skills.set('acme.tools:run', {}).set('kit:ship', { disableModelInvocation: true })
  host.modCommands.set('janitor', 'swept')
  const results = await modelRuns('kit:ship', 'chain', 'self-command', 'janitor', 'acme.tools:run')
  expectToContainAll(results[0].content, 'only be run by the user')
  expect([getSentLines(), host.confirmations.length]).toEqual([['/janitor', '/acme.tools:run'], 2])
})

test.each([
  '/chain status',
  '/chain stop',
  '/chain:chain usage',
  '/chain clear && /build',
  '/build && /deploy',
])('%s leaves nothing in memory', async (line) => {
  const { host, typeLine } = await createFixture()
  for (let i = 0; i < 3; i++) await typeLine(line, host.openChat())
  await host.advanceTime(10_000)
  const [registry] = host.platform.shared.values()
  const sizes = Object.values(registry).flatMap((field) => field?.size ?? [])
  expect([sizes.length >= 5, Math.max(...sizes), host.appTimerCount]).toEqual([true, 0, 0])
})
