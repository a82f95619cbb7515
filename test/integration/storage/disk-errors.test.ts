import { describe, expect, test } from 'bun:test'
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { runProgram } from '../cli/helpers'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const EMFILE = 'EMFILE: too many open files'

async function pauseWithLongInput() {
  const fixture = await createFixture()
  fixture.host.outputs.set('diff', () => ({ text: 'long '.repeat(10_000) }))
  fixture.onVisiblePrompt('/review', (turn) =>
    fixture.getSentLines().length === 2 ? failWith('red')(turn) : undefined,
  )
  await fixture.typeLine('/chain diff | /review && /commit')
  const directory = dirname(fixture.statePath)
  const files = (start = '') => readdirSync(directory).filter((name) => name.startsWith(start))
  return { ...fixture, directory, files }
}

test('a partial write of a saved chain is reported, and keeps the previous version', async () => {
  const { host } = await createFixture()
  const script = `
    import { FakeLocalix } from ${JSON.stringify(join(import.meta.dir, '../../../dev/fake-localix'))}
    const host = await FakeLocalix.start({ home: process.env.HOME })
    const chat = host.openChat()
    for (const line of ['save ship usage', 'save ship review ' + 'x'.repeat(50_000), 'ship']) {
      void host.typeLine(chat, '/chain ' + line)
      await host.advanceTime()
    }
    const answers = chat.messages.slice(0, 2).map(({ payload }) => payload.content)
    console.log(JSON.stringify([...answers, host.sentLines.map(({ line }) => line)]))
    process.exit()`
  // Beyond `ulimit -f` the kernel does a partial write, as on a nearly full disk.
  const limited = ['bash', '-c', 'trap "" XFSZ; ulimit -f 16; exec "$@"', 'bash']
  const { text } = await runProgram([...limited, process.execPath, '-e', script], host.home, {
    env: { BUN_RUNTIME_TRANSPILER_CACHE_PATH: '0' },
  })
  expect(JSON.parse(text)).toEqual([
    expect.stringContaining('**Saved'),
    expect.stringMatching(/did nothing[^]*EFBIG/),
    ['/usage'],
  ])
  expect(readdirSync(join(host.home, '.localix/mini-apps-data/chain/data/chains'))).toEqual([
    'ship.json',
  ])
})

describe('a transient EMFILE', () => {
  test.each(['chain.json', 'text-'])(
    'on %s does not quarantine the file, at startup or later',
    async (name) => {
      const { host, typeLine, runCommand, getSentLines, files } = await pauseWithLongInput()
      const before = files()
      host.getReadFault = (path) => (path.includes(name) ? EMFILE : undefined)
      await host.restart()
      for (const words of ['resume', 'usage'])
        expectToContainAll(await runCommand(`/chain ${words}`), EMFILE, 'try again')
      expect(files()).toEqual(before)
      host.getReadFault = () => undefined
      await typeLine('/chain resume')
      expect(getSentLines()).toEqual(['/diff', '/review', '/review', '/commit'])
    },
  )

  test('on the history does not prevent the run from ending or its notification', async () => {
    const { host, typeLine, getSentLines, getPrintedLines } = await createFixture()
    host.getReadFault = (path) => (path.includes('run-') ? EMFILE : undefined)
    await typeLine('/chain build && /commit')
    expect([getSentLines(), getPrintedLines()]).toEqual([
      ['/build', '/commit'],
      [expect.stringContaining('Finished')],
    ])
  })
})

describe('a disk that is full', () => {
  test('only while a step is running neither pauses nor repeats it', async () => {
    const { host, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
    const finish = blockTurn('/build')
    host.onSend = () =>
      (host.getWriteFault = () => (getSentLines().length === 1 ? 'ENOSPC' : undefined))
    await typeLine('/chain build && /deploy')
    host.getWriteFault = () => undefined
    await finish()
    expect([getSentLines(), getNotices(), host.appTimerCount]).toEqual([
      ['/build', '/deploy'],
      [],
      0,
    ])
  })

  test('does not undo a stop', async () => {
    const { host, typeLine, runCommand } = await pauseWithLongInput()
    host.getWriteFault = () => 'ENOSPC'
    await typeLine('/chain stop')
    expectToContainAll(await runCommand('/chain resume'), 'No chain is running or paused')
  })
})

describe('a long text', () => {
  test('is stored once, next to the state file, for as long as the run needs it', async () => {
    const { typeLine, files, statePath } = await pauseWithLongInput()
    expect([files('text-').length, statSync(statePath).size < 4_000]).toEqual([1, true])
    await typeLine('/chain resume')
    expect(files('text-')).toEqual([])
  })

  test('that a crash left behind is removed by the next run', async () => {
    const { typeLine, directory, files } = await pauseWithLongInput()
    appendFileSync(join(directory, 'text-stray.json'), '{}')
    await typeLine('/chain usage')
    expect(files('text-')).toEqual([])
  })

  test('that is lost runs no step without it', async () => {
    const { typeLine, getSentLines, getNotices, directory, files } = await pauseWithLongInput()
    rmSync(join(directory, files('text-')[0]))
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/diff', '/review'])
    expectToContainAll(getNotices().at(-1), 'damaged', 'no text-')
  })
})

describe('the history', () => {
  test('keeps the last 20 runs', async () => {
    const { typeLine, runCommand, statePath } = await createFixture()
    for (let i = 1; i <= 23; i++) await typeLine(`/chain /help run${i}`)
    expectToContainAll(await runCommand('/chain report 20'), '/help run4')
    expectToContainAll(await runCommand('/chain report 21'), 'last 20 runs')
    expect(readdirSync(dirname(statePath))).toHaveLength(41)
  })

  test('with a truncated line keeps the other entries, and reports the gap', async () => {
    const { typeLine, runCommand, directory } = await pauseWithLongInput()
    appendFileSync(join(directory, 'run-1.jsonl'), '\n{"version":3,"id":')
    await typeLine('/chain resume')
    expectToContainAll(
      await runCommand('/chain report'),
      '`/review`: Done',
      '`/commit`: Done',
      'missing',
    )
  })

  test('and every other file is readable only by the user', async () => {
    const { directory, files } = await pauseWithLongInput()
    expect(files().map((name) => statSync(join(directory, name)).mode & 0o777)).toEqual([
      0o600, 0o600, 0o600, 0o600,
    ])
    expect(readFileSync(join(directory, 'run-1.jsonl'), 'utf8')).toContain('"version":3')
  })
})
