// Race conditions: user actions between a read and the action based on it.
import { describe, expect, test } from 'bun:test'
import { addCard } from '../../../dev/fake-localix/kanban'
import {
  createFixture,
  delayResponse,
  expectToContainAll,
  registerFixtureCleanup,
} from '../fixture'

registerFixtureCleanup()

const READ = 'GET /rpc/sessions/'
const MINUTE = 60_000
/** A line for the mod holds the chat's send lock for at most this long. */
const MOD_TIMEOUT_MS = 8_000

describe('of two starts', () => {
  test('the later one wins, even if the earlier is compiled last', async () => {
    const { host, typeLine, blockRequest, getSentLines } = await createFixture()
    const release = blockRequest('snapshot')
    await typeLine('/chain:chain deploy')
    await host.advanceTime(MOD_TIMEOUT_MS)
    await typeLine('/chain commit')
    await release()
    expect(getSentLines()).toEqual(['/commit'])
  })

  test('the earlier one does not cancel the later', async () => {
    const { host, typeLine, blockRequest, getSentLines, blockTurn } = await createFixture()
    const finish = blockTurn('hello')
    await typeLine('hello')
    const first = blockRequest('snapshot')
    await typeLine('/chain:chain deploy')
    await host.advanceTime(MOD_TIMEOUT_MS)
    const second = blockRequest('snapshot')
    await typeLine('/chain commit')
    await first()
    await second()
    await finish()
    expect(getSentLines()).toEqual(['/commit'])
  })
})

test('steps added while a resume is reading the chat are kept', async () => {
  const { host, typeLine, blockRequest, getSentLines } = await createFixture()
  await typeLine('/chain ask Go? && /build')
  const release = blockRequest(READ)
  await typeLine('/chain yes')
  await host.advanceTime(8_000)
  await typeLine('/chain then commit')
  await release()
  expect(getSentLines()).toEqual(['/build', '/commit'])
})

test('a stop counts a start that is being compiled once', async () => {
  const { host, typeLine, blockRequest, runCommand } = await createFixture()
  blockRequest('snapshot')
  await typeLine('/chain:chain deploy')
  await host.advanceTime(MOD_TIMEOUT_MS)
  expectToContainAll(await runCommand('/chain stop'), 'was cancelled')
  expectToContainAll(await runCommand('/chain stop'), 'No chain is running')
})

test('a request superseded by a stop says so', async () => {
  const { host, typeLine, blockRequest, getNotices } = await createFixture()
  await typeLine('/chain ask Go? && /deploy')
  const release = blockRequest('snapshot')
  await typeLine('/chain then note')
  await host.advanceTime(MOD_TIMEOUT_MS)
  await typeLine('/chain stop')
  await release()
  expectToContainAll(getNotices().join(), 'while it was being planned')
})

test('a resume applies to the pause at the time it was typed, even if its prompt is read late', async () => {
  const { host, typeLine, blockRequest, getSentLines } = await createFixture()
  const exits = Promise.withResolvers()
  host.shell = () => exits.promise
  await typeLine('/chain sh check && /deploy')
  const release = blockRequest(READ)
  await typeLine('/chain resume skip')
  exits.resolve({ kind: 'exited', code: 1, stdout: '', stderr: '' })
  await host.advanceTime(100)
  await release()
  expect(getSentLines()).toEqual([])
})

test("a stop while a line is being registered as the app's own prevents its submission", async () => {
  const { host, chat, typeLine, blockTurn, getSentLines } = await createFixture()
  host.outputs.set('diff', () => ({ text: 'a && /b' }))
  blockTurn('/review')
  const { files } = host.platform
  const { writeFile } = files
  files.writeFile = async (path, text) => {
    await writeFile(path, text)
    if (!text.includes('"expectedLines":["/review')) return
    files.writeFile = writeFile
    const [registry] = host.platform.shared.values()
    registry.runners.get(chat.id).dispatch({ type: 'stop', endReason: 'stopped' })
  }
  await typeLine('/chain diff | /each /review $ITEM')
  expect(getSentLines()).toEqual(['/diff'])
})

describe('a restore is ordered after the change that it undoes:', () => {
  test('an effort', async () => {
    const { chat, typeLine, blockRequest } = await createFixture()
    const release = blockRequest('PATCH')
    await typeLine('/chain (/effort high && /build)')
    await typeLine('/chain stop')
    await release()
    expect(chat.agent.reasoningEffort).toBe('low')
  })

  test('a card', async () => {
    const { chat, typeLine, blockRequest, getSentLines } = await createFixture()
    const card = addCard(chat)
    const release = blockRequest('PATCH')
    await typeLine('/chain board build')
    await typeLine('/chain stop')
    await release()
    expect([card.status, getSentLines()]).toEqual(['blocked', []])
  })
})

describe('the user writes', () => {
  test.each(['LOCALIX-1', 'LOCALIX-2'])(
    'in %s just after a read showed an idle chat: the next step is not sent',
    async (id) => {
      const { host, typeLine, getNotices } = await createFixture()
      host.outputs.set('usage', () => delayResponse(host, READ, 1_500))
      await typeLine('/chain clear && /usage && /export')
      await typeLine('wait', host.chats.get(id))
      await host.advanceTime()
      expect(host.sentLines.map(({ line }) => line)).toEqual(['/usage'])
      expectToContainAll(getNotices()[0], 'You sent a message')
    },
  )

  test.each(['LOCALIX-1', 'LOCALIX-2'])(
    'in %s during a shell step: the next is not sent',
    async (id) => {
      const { host, typeLine } = await createFixture()
      host.shell = async () => (
        await host.sleep(5_000),
        { kind: 'exited', code: 0, stdout: '', stderr: '' }
      )
      await typeLine('/chain clear && /sh check && /deploy')
      const { interceptRequest: intercept } = host
      host.interceptRequest = () => [500]
      await typeLine('wait', host.chats.get(id))
      host.interceptRequest = intercept
      await host.advanceTime(MINUTE)
      expect(host.sentLines).toEqual([])
    },
  )

  test('in a chat that the run has left: the run continues', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('/test')
    await typeLine('/chain (/clear && /build) && /test && /deploy')
    await typeLine('thanks', host.chats.get('LOCALIX-2'))
    await finish()
    expect(getSentLines()).toEqual(['/test', '/deploy'])
  })

  test('and starts a chain before that message is detected: the new chain is not paused', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    host.delays.start = 1_500
    await typeLine('hello')
    await typeLine('/chain usage')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/usage'])
  })

  test("in the original chat the line being submitted to another: it is treated as the user's", async () => {
    const { typeLine, blockRequest, findTurn } = await createFixture()
    blockRequest('/messages')
    await typeLine('/chain clear && /build')
    await typeLine('/build')
    expect(findTurn('/build').text).toBe('/build')
  })

  test("the same line as a step: it is treated as the user's, and gets no instructions", async () => {
    const { host, typeLine, blockTurn } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/chain build && /deploy')
    await typeLine('/build')
    await finish()
    expect(host.turns.map(({ text }) => text.includes('[Chain]'))).toEqual([true, false, true])
  })
})

describe('a prompt hook that cannot read the chat', () => {
  /** Fails all reads while the hook for that prompt runs. */
  function blind(host, prompt) {
    // Only a prompt that another app has rewritten needs a read.
    host.applyOtherAppRewrite = (text) => `${text}\n\nBe brief.`
    let until = 0
    host.app.getDeliveryCount = (_hook, { text }) => (
      text?.startsWith(prompt) && (until = host.now() + 450),
      1
    )
    host.interceptRequest = (route, forwardRequest) =>
      route.startsWith(READ) && host.now() < until ? [500] : forwardRequest()
  }

  test("leaves the step to Chain's verdict request", async () => {
    const { host, typeLine, getSentLines, getReports } = await createFixture()
    blind(host, '/build')
    await typeLine('/chain build && /deploy')
    await host.advanceTime(MINUTE)
    expect([getSentLines(), getReports().length]).toEqual([['/build', '/deploy'], 1])
  })

  test('pauses a step that was to read a pipe', async () => {
    const { host, typeLine, getSentLines, getNotices } = await createFixture()
    blind(host, '/review')
    await typeLine('/chain diff | /review && /deploy')
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/diff', '/review'])
    expectToContainAll(getNotices()[0], 'No model received')
  })

  test("treats different text as the user's message, not as the step", async () => {
    const { host, typeLine, blockTurn, getStatus } = await createFixture()
    blockTurn('/build')
    await typeLine('/chain clear && /build && /deploy')
    blind(host, 'wait')
    await typeLine('wait')
    expectToContainAll(await getStatus(), 'It will pause')
  })

  test("does not treat the user's command as a message", async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('/build')
    blind(host, '/note aside')
    await typeLine('/chain build && /deploy')
    await typeLine('/note aside')
    await finish()
    await host.advanceTime(MINUTE)
    expect(getSentLines()).toEqual(['/build', '/deploy'])
  })
})

test('a then superseded by a new chain adds nothing to it', async () => {
  const { host, typeLine, blockRequest, getSentLines } = await createFixture()
  const release = blockRequest('snapshot')
  await typeLine('/chain then deploy')
  await host.advanceTime(MOD_TIMEOUT_MS)
  await typeLine('/chain ask Go? && /build')
  await release()
  await typeLine('/chain yes')
  expect(getSentLines()).toEqual(['/build'])
})
