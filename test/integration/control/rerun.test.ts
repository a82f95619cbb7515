import { describe, expect, test } from 'bun:test'
import { replyWith } from '../../../dev/fake-localix/chat'
import { addCard } from '../../../dev/fake-localix/kanban'
import { initRepository } from '../../git-repository'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const LIST = '/sh printf "%s\\n" a b c'
const KEEP_GOING = `${LIST} | /each --keep-going /review $ITEM`

/** Runs `line`. The first turn of each prefix in `failingPrefixes` fails. */
async function startChain(line, failingPrefixes = ['/review b'], prepare = (_fixture) => {}) {
  const fixture = await createFixture()
  const { host, onVisiblePrompt, typeLine } = fixture
  const remainingPrefixes = new Set(failingPrefixes)
  onVisiblePrompt('/', (turn) =>
    remainingPrefixes.delete(turn.typed) ? failWith('a bug')(turn) : `Output of ${turn.typed}`,
  )
  prepare(fixture)
  await typeLine(`/chain ${line}`)
  const takeLines = () => host.sentLines.splice(0).map((sent) => sent.line)
  return { ...fixture, takeLines }
}

describe('--keep-going', () => {
  test('runs every item and the reader, and then pauses', async () => {
    const { takeLines, findTurn, getNotices } = await startChain(`${KEEP_GOING} | /note && /commit`)
    expect(takeLines()).toEqual(['/review a', '/review b', '/review c', '/note'])
    expectToContainAll(
      findTurn('/note').text,
      'Output of /review a',
      'a bug',
      'Output of /review c',
    )
    expectToContainAll(getNotices()[0], '1 item failed', 'b: a bug', 'only the failed items')
  })

  test.each([['a'], ['c'], ['a', 'b', 'c']].map((items) => [items]))(
    'runs the reader if the items %j fail, and a resume repeats those alone',
    async (items) => {
      const failingLines = items.map((item) => `/review ${item}`)
      const line = `${KEEP_GOING} | /note && /commit`
      const { takeLines, typeLine, getNotices } = await startChain(line, failingLines)
      expect(takeLines()).toEqual(['/review a', '/review b', '/review c', '/note'])
      expect(getNotices()[0]).toContain('only the failed items')
      await typeLine('/chain resume')
      expect(takeLines()).toEqual([...failingLines, '/note', '/commit'])
    },
  )

  test('a handler runs after the reader, and gets the failed items', async () => {
    const { takeLines } = await startChain(`${KEEP_GOING} | /note || /fix $ERROR`)
    expect(takeLines().slice(3)).toEqual(['/note', '/fix b: a bug'])
  })

  test('a skip continues after the reader, without repeating it', async () => {
    const { takeLines, typeLine } = await startChain(`(${KEEP_GOING}) | /note && /commit`)
    takeLines()
    await typeLine('/chain resume skip')
    expect(takeLines()).toEqual(['/commit'])
  })

  test('blocks its card, and a resume completes it', async () => {
    const { chat, takeLines, typeLine } = await startChain(
      `board ${KEEP_GOING} | /note`,
      undefined,
      (fixture) => void addCard(fixture.chat),
    )
    expect([takeLines().length, chat.cards[0].status]).toEqual([4, 'blocked'])
    await typeLine('/chain resume')
    expect([takeLines(), chat.cards[0].status]).toEqual([['/review b', '/note'], 'done'])
  })

  test('each check of a retry runs every item', async () => {
    const { takeLines } = await startChain(`retry 2 (${KEEP_GOING}) || /fix`)
    expect(takeLines().join()).toBe(
      '/review a,/review b,/review c,/fix,/review a,/review b,/review c',
    )
  })

  test('inside a loop, pauses that loop, and its reader does not run early', async () => {
    const line = `sh printf "x\\ny" | /each (${KEEP_GOING} && /build $ITEM) | /note`
    const { takeLines, typeLine } = await startChain(line)
    expect(takeLines()).toEqual(['/review a', '/review b', '/review c'])
    await typeLine('/chain resume')
    expect(takeLines().join()).toBe(
      '/review b,/build x,/review a,/review b,/review c,/build y,/note',
    )
  })
})

describe.each(['/chain resume', '/chain rerun --failed', '/chain --rerun --failed'])(
  '%s',
  (command) => {
    test('after a restart, runs the failed item and the later steps, with all outputs', async () => {
      const line = `build | /set X && ${KEEP_GOING} | /note && /commit $X`
      const { host, takeLines, typeLine, findTurn, runCommand } = await startChain(line)
      await host.restart()
      takeLines()
      await typeLine(command)
      expect(takeLines()).toEqual(['/review b', '/note', '/commit Output of /build'])
      expect(host.shells).toHaveLength(1)
      const { text } = findTurn('/note')
      expect(text).toMatch(/review a[^]*review b[^]*review c/)
      expect(text).not.toContain('a bug')
      const report = await runCommand('/chain report')
      expect(report).not.toMatch(/`\/review [^`]*`: not run/)
      expect(report).toContain('succeeded earlier')
      expect(report).not.toContain('Not run')
      expect(report).toContain(
        `\`/build\`: ${command.includes('rerun') ? 'Earlier result reused' : 'Done'}`,
      )
    })

    test("restores a closed group's model, and repeats none of its steps", async () => {
      const line = `(/model small && /build && ${KEEP_GOING}) | /note`
      const { host, takeLines, typeLine } = await startChain(line, undefined, ({ chat }) => {
        chat.agent = { ...chat.agent, modelId: 'large' }
      })
      takeLines()
      await typeLine(command)
      expect(
        host.turns.slice(-2).map(({ typed, agent }) => [typed, agent.modelId].join(' ')),
      ).toEqual(['/review b small', '/note large'])
      expect(takeLines()).toEqual(['/review b', '/note'])
    })

    test('repeats no item of a later loop that succeeded', async () => {
      const line = `${LIST} | /each --keep-going /sh test "$ITEM" != b -o -f fixed; echo "$ITEM" | /each /deploy $ITEM`
      const { host, takeLines, typeLine } = await startChain(line)
      expect(takeLines()).toEqual(['/deploy a', '/deploy c'])
      await Bun.write(`${host.projectDir}/fixed`, '')
      await typeLine(command)
      expect(takeLines()).toEqual(['/deploy b'])
    })
  },
)

describe('rerun --failed', () => {
  test('runs the failed and the unstarted items of a plain loop, once', async () => {
    const { takeLines, typeLine, runCommand } = await startChain(`${LIST} | /each /review $ITEM`)
    takeLines()
    await typeLine('/chain stop')
    expect(await runCommand('/chain rerun --failed')).toContain('2 items')
    expect(takeLines()).toEqual(['/review b', '/review c'])
    expect(await runCommand('/chain rerun --failed')).toContain('no item or card')
    expect(takeLines()).toEqual([])
  })

  test('remembers the successes that an interrupted rerun did not reach', async () => {
    const { takeLines, typeLine, blockTurn } = await startChain(KEEP_GOING, ['/review a'])
    const release = blockTurn('/review a')
    await typeLine('/chain rerun --failed')
    await typeLine('/chain stop')
    await release(replyWith('Chain step failed: again'))
    takeLines()
    await typeLine('/chain rerun --failed')
    expect(takeLines()).toEqual(['/review a'])
  })

  test('counts an item whose turn succeeded after the stop', async () => {
    let release
    const { takeLines, typeLine, runCommand, findTurn } = await startChain(
      `${KEEP_GOING} | /note`,
      [],
      ({ blockTurn }) => void (release = blockTurn('/review b')),
    )
    await typeLine('/chain stop')
    expect(await runCommand('/chain rerun --failed')).toContain('still running')
    await release('Late output')
    takeLines()
    await typeLine('/chain rerun --failed')
    expect(takeLines()).toEqual(['/review c', '/note'])
    expect(findTurn('/note').text).toContain('Late output')
  })

  test('still works after its confirmation of uncommitted changes was cancelled', async () => {
    let runScript
    const { chat, takeLines, typeLine, getStatus } = await startChain(
      'board build $CARD_ID',
      ['/build LX-1'],
      (fixture) => {
        runScript = initRepository(fixture.chat.cwd)
        addCard(fixture.chat)
      },
    )
    runScript('touch leftover')
    takeLines()
    await typeLine('/chain rerun --failed')
    expect(await getStatus()).toContain('leftover')
    await typeLine('/chain stop')
    runScript('rm leftover')
    await typeLine('/chain rerun --failed')
    expect([takeLines(), chat.cards[0].status]).toEqual([['/build LX-1'], 'done'])
  })

  test('still works after a later line was cancelled unconfirmed', async () => {
    const { takeLines, typeLine } = await startChain(`${KEEP_GOING} || /fix`)
    await typeLine('/chain build && npm test')
    await typeLine('/chain stop')
    takeLines()
    await typeLine('/chain rerun --failed')
    expect(takeLines()).toEqual(['/review b'])
  })

  test('opens a new chat where the run had one', async () => {
    const { host, typeLine } = await startChain(`clear && ${KEEP_GOING}`)
    await typeLine('/chain rerun --failed')
    expect(host.turns.map(({ chat }) => chat.seq)).toEqual([2, 2, 2, 3])
  })

  test.each([' || /note', ''])(
    'takes only the unfinished cards of board build%s',
    async (handler) => {
      const { host, chat, takeLines, typeLine } = await startChain(
        `board build $CARD_ID${handler}`,
        ['/build LX-2'],
        (fixture) => {
          addCard(fixture.chat)
          addCard(fixture.chat)
          addCard(fixture.chat, { dependsOn: ['LX-2'] })
          addCard(fixture.chat, { status: 'blocked' })
        },
      )
      await host.restart()
      addCard(chat)
      takeLines()
      await typeLine('/chain rerun --failed')
      expect(takeLines()).toEqual(['/build LX-2', '/build LX-3'])
      expect(chat.cards.map(({ status }) => status).join()).toBe('done,done,done,blocked,ready')
    },
  )
})

describe('rerun', () => {
  test('runs all steps again, with the options and the added steps', async () => {
    const { takeLines, typeLine, runCommand } = await startChain('--max-time 1h build && /ask Go?')
    await typeLine('/chain then /commit')
    await typeLine('/chain yes')
    takeLines()
    expect(await runCommand('/chain rerun')).toContain('pauses after 1')
    await typeLine('/chain yes')
    expect(takeLines()).toEqual(['/build', '/commit'])
  })

  test('does not confirm a line, or replace a running chain', async () => {
    const { takeLines, typeLine, runCommand, blockTurn } = await startChain('build && npm test')
    expect(await runCommand('/chain rerun')).toContain('awaiting confirmation')
    blockTurn('/build')
    await typeLine('/chain build')
    expect(await runCommand('/chain rerun')).toContain('still running')
    expect(takeLines()).toEqual(['/build'])
  })

  test.each([
    ['rerun', 'no run'],
    ['rerun --faild', 'Expected `--failed`'],
    ['rerun 2', 'takes only'],
  ])('/chain %s says why it does nothing', async (args, reason) => {
    const { runCommand } = await createFixture()
    expect(await runCommand(`/chain ${args}`)).toContain(reason)
  })
})
