// `/sh` steps. Uses the real bash unless a test sets `host.shell`.
import { describe, expect, test } from 'bun:test'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const MINUTE = 60_000

async function createShellFixture(options) {
  const fixture = await createFixture(options)
  const at = (name) => join(fixture.host.projectDir, name)
  return {
    ...fixture,
    has: (name) => existsSync(at(name)),
    read: (name) => readFileSync(at(name), 'utf8'),
  }
}

test("runs in the chat's working directory, with no model turn and no input", async () => {
  const { host, typeLine, read } = await createShellFixture()
  await typeLine('/chain sh pwd -P > where; cat > input')
  expect([read('where').trim(), read('input')]).toEqual([realpathSync(host.projectDir), ''])
  expect(host.turns).toEqual([])
})

test.each([
  ['true', '/commit'],
  ['echo error >&2', '/commit'],
  ['exit 3', '/fix'],
  ['false; true', '/fix'],
  ['false | cat', '/fix'],
  ['false || true', '/commit'],
])('after %s comes %s', async (text, next) => {
  const { typeLine, getSentLines } = await createShellFixture()
  await typeLine(`/chain sh ${text} && /commit || /fix`)
  expect(getSentLines()).toEqual([next])
})

test("a failure's reason has the exit code and the end of both streams", async () => {
  const { typeLine, findTurn } = await createShellFixture()
  await typeLine('/chain sh seq 100000; seq 500000 600000 >&2; exit 7 || /fix')
  expectToContainAll(findTurn('/fix').text, 'code 7', '99999\n100000', '599999\n600000')
  expect(findTurn('/fix').text.length).toBeLessThan(10_000)
})

test('reads a reply on stdin, and outputs only stdout', async () => {
  const { typeLine, onPrompt, findTurn, read } = await createShellFixture()
  onPrompt('/build', () => 'é $(touch x)\n`y`')
  await typeLine('/chain build | /sh tee got | tr y Y; echo $((6 * 7))warn >&2 | /review')
  expect(read('got')).toBe('é $(touch x)\n`y`\n')
  expectToContainAll(findTurn('/review').text, '`Y`')
  expect(findTurn('/review').text).not.toContain('42warn')
})

test('receives all input up to the limit', async () => {
  const { typeLine, read } = await createShellFixture()
  await typeLine('/chain sh head -c 1000000 /dev/zero | tr "\\0" x | /sh cat > got')
  expect(read('got')).toBe('x'.repeat(1_000_000))
})

test('does not start on input over the limit, which is truncated for a model', async () => {
  const { typeLine, has, getNotices, findTurn } = await createShellFixture()
  await typeLine('/chain sh seq 300000 | /sh cat > got')
  await typeLine('/chain resume')
  expect(has('got')).toBe(false)
  expectToContainAll(getNotices()[0], '1,000,000')
  await typeLine('/chain sh seq 300000 | /review')
  expectToContainAll(findTurn('/review').text, '1\n2\n3\n', '299999\n300000')
  expect(findTurn('/review').text.length).toBeLessThan(62_000)
})

test('gets $ITEM and $ARGUMENTS as variables, never as text', async () => {
  const { host, typeLine, has, read } = await createShellFixture()
  const item = '"; touch made; $(touch made) * \\'
  host.outputs.set('diff', () => ({ text: item }))
  await typeLine(
    `/chain save log /diff | /each /sh printf '%s\\n' "$ITEM" "$ARGUMENTS" '$ITEM' > got`,
  )
  await typeLine('/chain log $(touch made)')
  expect([read('got'), has('made')]).toEqual([`${item}\n$(touch made)\n$ITEM\n`, false])
})

test('a command that is not found pauses, and triggers no repair', async () => {
  const { typeLine, getSentLines, getNotices } = await createShellFixture()
  await typeLine('/chain retry 5 /sh no-such-tool test || /fix ; /commit')
  expect(getSentLines()).toEqual([])
  expectToContainAll(getNotices()[0], 'not found', 'no-such-tool')
})

test('a machine without bash pauses with the cause', async () => {
  const { host, typeLine, getSentLines, getNotices } = await createShellFixture()
  host.shell = () => ({ kind: 'no-bash' })
  await typeLine('/chain sh true || /fix')
  expect(getSentLines()).toEqual([])
  expectToContainAll(getNotices()[0], 'bash', 'Install')
})

describe('a command that hangs', () => {
  async function waitUntil(isSatisfied) {
    while (!isSatisfied()) await Bun.sleep(5)
  }

  /** `ended` waits until the child process has been signalled and the step has ended. */
  async function startHangingCommand() {
    const fixture = await createShellFixture()
    const { host, typeLine, has } = fixture
    const shells = []
    const start = host.platform.shell.start
    host.platform.shell.start = (job) => shells[shells.push(start(job)) - 1]
    host.shellBlocksClock = false
    await typeLine(
      `/chain sh (trap 'touch ended; exit' TERM; touch began; sleep 600 & wait $!) & wait $! ; /fix`,
    )
    await waitUntil(() => has('began'))
    const ended = async () => {
      await Promise.all([waitUntil(() => has('ended')), shells[0].ended])
      await host.advanceTime()
    }
    return { ...fixture, ended }
  }

  test('is ended by a stop', async () => {
    const { typeLine, getSentLines, getLastReply, ended } = await startHangingCommand()
    await typeLine('/chain stop')
    await ended()
    await typeLine('/chain status')
    expect(getSentLines()).toEqual([])
    expect(getLastReply()).not.toMatch(/Running|Done/)
  })

  test('is ended when the app is turned off, and stays paused after', async () => {
    const { host, typeLine, getSentLines, getLastReply, ended } = await startHangingCommand()
    host.app.disable()
    await host.advanceTime(10_000)
    await ended()
    await host.app.load()
    await typeLine('/chain status')
    expect([getSentLines(), host.shells.length]).toEqual([[], 1])
    expectToContainAll(getLastReply(), 'Paused', 'Interrupted')
  })

  test('is ended after 30 minutes, with one notice', async () => {
    const { host, getSentLines, has, getNotices, ended } = await startHangingCommand()
    await host.advanceTime(29 * MINUTE)
    expect([has('ended'), getNotices()]).toEqual([false, []])
    await host.advanceTime(MINUTE)
    await ended()
    expect([getSentLines(), getNotices().length]).toEqual([[], 1])
    expectToContainAll(getNotices()[0], '30 minutes')
  })
})

describe('a running command', () => {
  async function startScriptedCommand() {
    const fixture = await createShellFixture()
    const { promise, resolve } = Promise.withResolvers()
    fixture.host.shell = () => promise
    await fixture.typeLine('/chain sh make && /commit')
    const exit = () => (
      resolve({ kind: 'exited', code: 0, stdout: '', stderr: '' }),
      fixture.host.advanceTime()
    )
    return { ...fixture, exit }
  }

  test.each(['load', 'replaceBackend'])('continues through a %s of the app', async (reload) => {
    const { host, getSentLines, exit } = await startScriptedCommand()
    await host.app[reload]()
    await host.advanceTime(10_000)
    await exit()
    expect([host.shells.length, getSentLines()]).toEqual([1, ['/commit']])
  })

  test('is run again after a restart only at `resume again`', async () => {
    const { host, typeLine, getSentLines, exit } = await startScriptedCommand()
    await host.restart()
    await host.advanceTime(MINUTE)
    await exit()
    expect([host.shells.length, getSentLines()]).toEqual([1, []])
    await typeLine('/chain resume')
    expect([host.shells.length, getSentLines()]).toEqual([1, []])
    await typeLine('/chain resume again')
    expect([host.shells.length, getSentLines()]).toEqual([2, ['/commit']])
  })

  test('runs to completion when the user writes, and the chain pauses after it', async () => {
    const { host, typeLine, getSentLines, exit } = await startScriptedCommand()
    await typeLine('wait a moment')
    await exit()
    expect(getSentLines()).toEqual([])
    await typeLine('/chain resume')
    expect([host.shells.length, getSentLines()]).toEqual([1, ['/commit']])
  })
})

test('pauses first in plan mode, for each command', async () => {
  const { chat, typeLine, onPrompt, has, getNotices } = await createShellFixture()
  onPrompt('/build', () => void (chat.permissionMode = 'plan'))
  await typeLine('/chain build && /sh touch one && /sh touch two')
  expect(has('one')).toBe(false)
  expectToContainAll(getNotices()[0], 'plan mode')
  await typeLine('/chain resume')
  expect([has('one'), has('two')]).toEqual([true, false])
})

describe('with the setting off', () => {
  test.each(['/chain build && /sh true', '/chain build && /check', '/chain sh true'])(
    '%s is refused',
    async (line) => {
      const { host, typeLine, getSentLines, getLastReply } = await createShellFixture()
      await typeLine('/chain save check sh true')
      host.app.config = { shell: false }
      await host.app.load()
      await typeLine(line)
      expect([getSentLines(), host.shells]).toEqual([[], []])
      expectToContainAll(getLastReply(), '`shell` setting')
    },
  )

  test('a chain that had begun pauses at the step', async () => {
    const { host, typeLine, blockTurn, getNotices } = await createShellFixture()
    const release = blockTurn('/build')
    await typeLine('/chain build && /sh true')
    host.app.config = { shell: false }
    await host.app.load()
    await release()
    expect(host.shells).toEqual([])
    expectToContainAll(getNotices()[0], '`shell` setting')
  })
})

test('a bash syntax error rejects the whole chain', async () => {
  const { host, typeLine, getSentLines, getLastReply } = await createShellFixture()
  await typeLine('/chain build && /sh if true; then echo x')
  expect([getSentLines(), host.shells]).toEqual([[], []])
  expectToContainAll(getLastReply(), 'syntax error')
})

test('the model cannot supply a shell step, regardless of the allow list', async () => {
  const { host, callChainRun } = await createShellFixture({
    config: { allow: '/sh, /chain, /chain:sh' },
  })
  host.confirm = () => true
  const results = await callChainRun('sh true', 'chain:sh true', 'chain sh true')
  expect([results.map(({ isError }) => isError), host.shells]).toEqual([[true, true, true], []])
})
