// Recovery from a crash or a power loss, after which the state file may be older than the history.
import { describe, expect, test } from 'bun:test'
import { readFileSync, writeFileSync } from 'node:fs'
import { addCard } from '../../../dev/fake-localix/kanban'
import {
  createFixture,
  delayResponse,
  expectToContainAll,
  failWith,
  registerFixtureCleanup,
} from '../fixture'

registerFixtureCleanup()

/** Runs `line` until `/note` runs, and restarts with the state file of the first `/build` turn. */
async function restartWithStaleState(line, arrange = (_fixture) => {}) {
  const fixture = await createFixture()
  const { host, statePath } = fixture
  let staleState
  fixture.onPrompt('/build', () => void (staleState ??= readFileSync(statePath)))
  fixture.blockTurn('/note')
  arrange(fixture)
  await fixture.typeLine(line)
  await host.restart(() => writeFileSync(statePath, staleState))
  await host.advanceTime()
  return fixture
}

describe('with a stale state file', () => {
  test('the run pauses after its last recorded step, and needs again or skip', async () => {
    const { runCommand, getSentLines, getNotices } = await restartWithStaleState(
      '/chain build && /test || /fix && /note && /commit',
      ({ onPrompt }) => onPrompt('/test', failWith('red')),
    )
    expectToContainAll(getNotices().at(-1), '`/note` may have started', 'resume again')
    expectToContainAll(await runCommand('/chain resume'), 'resume again', 'resume skip')
    await runCommand('/chain resume skip')
    expect(getSentLines()).toEqual(['/build', '/test', '/fix', '/note', '/commit'])
  })

  test('a recorded output reaches the next step', async () => {
    const { runCommand, findTurn } = await restartWithStaleState(
      '/chain build && /review | /note',
      ({ onPrompt }) => onPrompt('/review', () => 'two findings'),
    )
    await runCommand('/chain resume again')
    expect(findTurn('/note').text).toContain('two findings')
  })

  test.each([
    ['a group has ended', '/chain (/build && /deploy) && /note'],
    ['a loop has started', '/chain build && /retry 2 (/deploy && /note)'],
    ['a chat was opened', '/chain build && /deploy && /clear && /note'],
    ['the history has only an excerpt of its input', '/chain build && /deploy | /note'],
  ])('the run ends if %s', async (_name, line) => {
    const { host, runCommand, getNotices } = await restartWithStaleState(line, ({ onPrompt }) =>
      onPrompt('/deploy', () => 'line\n'.repeat(1_000)),
    )
    const sentCount = host.sentLines.length
    expect(getNotices().at(-1)).toContain('saved state was outdated')
    expect(await runCommand('/chain resume again')).toContain('No chain')
    expectToContainAll(
      await runCommand('/chain report'),
      '`/build`: Done',
      '`/deploy`: Done',
      '`/note`: Result unknown',
    )
    expect(host.sentLines).toHaveLength(sentCount)
  })

  test.each([
    ['ends', '/chain (/build && /deploy) && /note && /commit'],
    ['ends in a failure handler', '/chain (/build && /test) || /note && /commit'],
    ['pauses', '/chain build && /deploy && /note && /commit'],
    ['pauses at a group', '/chain build && /deploy && (/note && /commit)'],
  ])('only the step that was running has an unknown result if the run %s', async (_name, line) => {
    const { runCommand } = await restartWithStaleState(line, ({ onPrompt }) =>
      onPrompt('/test', failWith('red')),
    )
    await runCommand('/chain stop')
    const report = await runCommand('/chain report')
    expectToContainAll(report, '`/note`: Result unknown', '`/commit`: Not run')
    expect(report).not.toContain('`/note`: Not run')
  })

  test('a run that had finished stays finished', async () => {
    const { getStatus, getNotices } = await restartWithStaleState('/chain build && /deploy')
    expectToContainAll(await getStatus(), '**Finished**', '`/deploy`: Done')
    expect(getNotices()).toEqual([])
  })

  test('a card that ended keeps its outcome if the run ends at a later card', async () => {
    const { runCommand } = await restartWithStaleState('/chain board build', (fixture) => {
      for (const fields of [{}, {}]) addCard(fixture.chat, fields)
      const { model } = fixture.host
      fixture.host.model = (turn) =>
        turn.text.includes('LX-2') ? new Promise(() => {}) : model(turn)
    })
    const report = await runCommand('/chain report')
    expect(report).toContain('1 done')
    expect(report).not.toContain('Not run')
  })

  test('a card whose description a recorded step read can still be done', async () => {
    const { host, chat, typeLine, runCommand, statePath } = await createFixture()
    addCard(chat, {})
    let staleState
    host.onSend = () => void (staleState ??= readFileSync(statePath))
    host.shell = () => new Promise(() => {})
    await typeLine('/chain board build && /sh ./release')
    await host.restart(() => writeFileSync(statePath, staleState))
    await host.advanceTime()
    host.shell = () => ({ kind: 'exited', code: 0, stdout: '', stderr: '' })
    await runCommand('/chain resume again')
    expect(chat.cards[0].status).toBe('done')
  })

  test('a finished card stays done, on the board and in the report', async () => {
    const { chat, runCommand } = await restartWithStaleState('/chain board build', ({ chat }) =>
      addCard(chat, {}),
    )
    expect(chat.cards.map(({ status }) => status)).toEqual(['done'])
    expect(await runCommand('/chain report')).toContain('1 done')
  })
})

test('a plain resume does not repeat a /sh that was running at a restart', async () => {
  const { host, typeLine, runCommand, getNotices } = await createFixture()
  host.shell = () => new Promise(() => {})
  await typeLine('/chain sh ./release && /deploy')
  await host.restart()
  await host.advanceTime()
  expectToContainAll(getNotices().at(-1), 'has an unknown result', 'resume again')
  expectToContainAll(await runCommand('/chain resume'), 'resume again', 'resume skip')
  expect(host.shells).toHaveLength(1)
  await runCommand('/chain resume again')
  expect(host.shells).toHaveLength(2)
})

test.each([
  ['had ended', '/chain build && /test', 'Finished'],
  ['was open', '/chain build && /test && /note', 'Stopped'],
  ['was in a loop', '/chain build && /retry 2 (/test && /note)', 'Stopped'],
])('an empty chain.json does not hide a run that %s', async (_name, line, ending) => {
  const { host, typeLine, blockTurn, runCommand, statePath } = await createFixture()
  blockTurn('/note')
  await typeLine(line)
  await host.restart(() => writeFileSync(statePath, ''))
  await host.advanceTime()
  for (const command of ['/chain status', '/chain report'])
    expectToContainAll(await runCommand(command), `**${ending}**`, '$0.50', '`/test`: Done')
  expect((await runCommand('/chain report')).includes('`/note`: Result unknown')).toBe(
    line.includes('/note'),
  )
})

test('a pause that a crash kept from the user is announced after the restart, once', async () => {
  const { host, typeLine, onPrompt, blockRequest, getNotices } = await createFixture({
    transportKind: 'direct',
  })
  onPrompt('/test', failWith('red'))
  blockRequest('/notifications/')
  await typeLine('/chain test && /deploy')
  expect(getNotices()).toEqual([])
  for (let restartCount = 0; restartCount < 2; restartCount++) {
    await host.restart()
    await host.advanceTime()
    expect(getNotices()).toEqual([expect.stringContaining('`/test` failed')])
  }
})

test('resume next blocks a card whose move to in_progress lost its response in a crash', async () => {
  const { host, chat, typeLine } = await createFixture({ transportKind: 'direct' })
  addCard(chat, {})
  delayResponse(host, 'PATCH', 60_000)
  await typeLine('/chain board build')
  await host.restart()
  await host.advanceTime()
  expect(chat.cards[0].status).toBe('in_progress')
  await typeLine('/chain resume next')
  expect(chat.cards[0].status).toBe('blocked')
})

test('a message during the save before a /sh keeps it from starting', async () => {
  const { host, chat, typeLine, getStatus, runCommand } = await createFixture()
  host.shell = () => ({ kind: 'exited', code: 0, stdout: '', stderr: '' })
  host.onRunEnd = () => {
    host.onRunEnd = () => {}
    host.diskDelayMs = () => 100
    host.schedule(50, () => void host.typeLine(chat, 'wait a moment'))
  }
  await typeLine('/chain build && /sh ./release')
  host.diskDelayMs = () => 0
  expectToContainAll(await getStatus(), '`/sh ./release` has not run', 'You sent a message')
  expect(host.shells).toEqual([])
  await runCommand('/chain resume')
  expect(host.shells).toHaveLength(1)
})

test('chain_run rejects a command that it cannot save', async () => {
  const { host, typeLine, onPrompt, getSentLines } = await createFixture()
  let toolResult
  onPrompt('/build', async (turn) => {
    host.getWriteFault = () => 'no space left'
    toolResult = await turn.call('chain_run', { command: 'usage' })
    host.getWriteFault = () => undefined
  })
  await typeLine('/chain build && /deploy')
  expect(toolResult).toMatchObject({
    isError: true,
    content: expect.stringContaining('not queued'),
  })
  expect(getSentLines()).toEqual(['/build', '/deploy'])
})

test.each([
  ['a success line', (turn) => /Chain step succeeded: \w+/.exec(turn.text)[0]],
  ['no verdict', () => 'It is red.'],
])(
  'a chain_fail call that was not saved rules out success after %s',
  async (_name, createReply) => {
    const { host, typeLine, onVisiblePrompt, getSentLines, getStatus } = await createFixture()
    onVisiblePrompt('/build', async (turn) => {
      host.getWriteFault = () => 'no space left'
      await turn.call('chain_fail', { reason: 'red' })
      return createReply(turn)
    })
    await typeLine('/chain build && /deploy')
    await host.restart(() => (host.getWriteFault = () => undefined))
    await host.advanceTime()
    onVisiblePrompt('/build', () => new Promise(() => {}))
    await typeLine('/chain resume again')
    expect(getSentLines()).toEqual(['/build', '/build'])
    expect(await getStatus()).not.toContain('`/build`: Done')
  },
)

test.each([
  ['warns of a model', 'build && (/model large && /note)', true],
  ['warns of a card', 'board build && /note', true],
  ['gives no warning without a model or a card', 'build && /note', false],
])('an outdated state of a stopped run %s', async (_name, steps, isWarningExpected) => {
  const { host, chat, typeLine, blockTurn, getNotices, statePath } = await createFixture()
  addCard(chat, {})
  const endBuildTurn = blockTurn('/build')
  blockTurn('/note')
  await typeLine(`/chain ${steps}`)
  const savedState = readFileSync(statePath)
  await endBuildTurn()
  await typeLine('/chain stop')
  await host.restart(() => writeFileSync(statePath, savedState))
  await host.advanceTime()
  expect(getNotices().some((notice) => notice.includes('may still be set'))).toBe(isWarningExpected)
})
