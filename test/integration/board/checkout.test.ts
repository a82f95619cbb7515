// A board run in a real git repository.
import { describe, expect, test } from 'bun:test'
import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { addCard } from '../../../dev/fake-localix/kanban'
import { initRepository } from '../../git-repository'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

async function createCheckoutFixture(cardCount = 2, initScript) {
  const fixture = await createFixture()
  const { host, chat, onPrompt } = fixture
  const runScript = initRepository(chat.cwd, initScript)
  for (let index = 0; index < cardCount; index++) addCard(chat)
  return {
    ...fixture,
    runScript,
    getStatuses: (target = chat) => target.cards.map(({ status }) => status),
    /** Makes the step `prefix` run `scripts[<card id>]`, and then `respond`. */
    scriptStep: (prefix, scripts, respond) =>
      onPrompt(prefix, (turn) => {
        runScript(scripts[/LX-\d/.exec(turn.text)[0]] ?? 'true')
        return respond?.(turn)
      }),
    openOtherChat: (cwd = chat.cwd) => {
      const otherChat = host.openChat({ cwd })
      addCard(otherChat)
      return otherChat
    },
  }
}

const findLine = (report, part) => report.split('\n').findLast((line) => line.includes(part))

describe('the start', () => {
  test('needs confirmation with uncommitted changes, and lists them', async () => {
    const { typeLine, runCommand, runScript, getSentLines, getStatuses, getNotices } =
      await createCheckoutFixture()
    runScript(
      'echo mine > app.txt; touch "café [a](b).md"; git config status.showUntrackedFiles no',
    )
    await typeLine('/chain board --unattended build')
    expectToContainAll(getNotices()[0], '2 files', '`app.txt, café [a](b).md`', '/chain resume')
    for (const action of ['skip', 'next'])
      expect(await runCommand(`/chain resume ${action}`)).toContain('Chain did nothing')
    expect([getSentLines(), getStatuses()]).toEqual([[], ['ready', 'ready']])
    await typeLine('/chain resume')
    expect(getStatuses()).toEqual(['done', 'done'])
  })

  test('from the tab needs the same confirmation, and its rows list the changes', async () => {
    const { invokeAction, runScript, scriptStep, getStatuses } = await createCheckoutFixture(1)
    runScript('touch draft.md')
    scriptStep('/build', { 'LX-1': 'touch total.ts' })
    await invokeAction('start', { requestId: 'r1', text: 'board build' })
    const { notes, controls, seen } = (await invokeAction('state', {})).run
    expect([notes[0].quote, getStatuses()]).toEqual(['draft.md', ['ready']])
    expect(controls.map(({ action }) => action)).toEqual(['resume', 'stop'])
    await invokeAction('control', { action: 'resume', seen })
    const { rows } = (await invokeAction('state', {})).run
    expect(rows.find(({ kind }) => kind === 'card').changes).toBe('uncommitted: total.ts')
  })

  test("ignores Localix's cache, on an unborn branch too", async () => {
    const { typeLine, getStatuses } = await createCheckoutFixture(
      1,
      'mkdir -p .localix/cache; touch .localix/cache/scan.json',
    )
    await typeLine('/chain board build')
    expect(getStatuses()).toEqual(['done'])
  })

  test('of a chain that is no board run ignores the checkout', async () => {
    const { typeLine, getSentLines } = await createCheckoutFixture(0, 'touch dirty')
    await typeLine('/chain retry 2 /build || /fix')
    expect(getSentLines()).toEqual(['/build'])
  })

  test("is refused with git's message if git cannot read the repository", async () => {
    const { runCommand } = await createCheckoutFixture(1, 'echo "[broken" >> .git/config')
    expectToContainAll(await runCommand('/chain board build'), 'Chain did nothing', 'bad config')
  })

  test("waits for a stopped run's turn in another chat, and then sees its edits", async () => {
    const fixture = await createCheckoutFixture()
    const { host, typeLine, runCommand, blockTurn, runScript, getStatus, getNotices } = fixture
    const otherChat = fixture.openOtherChat()
    const finishTurn = blockTurn('/build')
    await typeLine('/chain board clear && /build && /commit')
    expectToContainAll(await runCommand('/chain stop'), 'edits', 'move LX-1 to ready')
    await typeLine('/chain board build', otherChat)
    expect(await getStatus(otherChat)).toContain('stopped run')
    await host.advanceTime(31 * 60_000)
    expect(getNotices().at(-1)).toContain('stopped run')
    runScript('touch half-done.txt')
    await finishTurn()
    expect([host.sentLines.length, fixture.getStatuses(otherChat)]).toEqual([1, ['ready']])
    expect(getNotices().at(-1)).toContain('half-done.txt')
    expect(await runCommand('/chain report')).toContain('uncommitted: `half-done.txt`')
  })

  test("of a chain that is no board run does not wait for a stopped card's turn", async () => {
    const { typeLine, blockTurn, getSentLines } = await createCheckoutFixture()
    blockTurn('/build')
    for (const line of ['/chain board clear && /build', '/chain stop', '/chain review'])
      await typeLine(line)
    expect(getSentLines()).toEqual(['/review'])
  })
})

describe('a second board run', () => {
  async function startPausedRun() {
    const fixture = await createCheckoutFixture(1)
    fixture.onPrompt('/test', failWith('red'))
    await fixture.typeLine('/chain board test')
    return fixture
  }

  test('is refused from a sub-directory or a symbolic link, until the first ends', async () => {
    const { host, chat, runCommand, typeLine, openOtherChat, getStatuses } = await startPausedRun()
    const [subdirectory, link] = [join(chat.cwd, 'packages'), join(host.home, 'link')]
    mkdirSync(subdirectory)
    symlinkSync(chat.cwd, link)
    const otherChats = [chat.cwd, subdirectory, link].map((cwd) => openOtherChat(cwd))
    for (const otherChat of otherChats)
      expectToContainAll(await runCommand('/chain board build', otherChat), 'did nothing', chat.id)
    await typeLine('/chain stop')
    await typeLine('/chain board build', otherChats[2])
    expect(otherChats.flatMap((target) => getStatuses(target))).toEqual(['ready', 'ready', 'done'])
  })

  test('is refused after a restart, even before the first run is read from the disk', async () => {
    const { host, chat, runCommand, openOtherChat } = await startPausedRun()
    const otherChat = openOtherChat()
    host.diskDelayMs = (path) => (path.includes(chat.id) ? 200 : 0)
    await host.restart()
    expectToContainAll(await runCommand('/chain board build', otherChat), 'did nothing', chat.id)
  })

  test('is refused if both start at once', async () => {
    const { host, chat, blockTurn, openOtherChat } = await createCheckoutFixture(1)
    blockTurn('/build')
    for (const target of [chat, openOtherChat()]) void host.typeLine(target, '/chain board build')
    await host.advanceTime()
    expect(host.sentLines.length).toBe(1)
  })

  test("runs in another worktree, or once the first's chat is deleted", async () => {
    const { host, chat, typeLine, runScript, openOtherChat, getStatuses } = await startPausedRun()
    const worktree = join(host.home, 'worktree')
    runScript(`git worktree add -q ${worktree}`)
    const otherChats = [openOtherChat(worktree), openOtherChat()]
    await typeLine('/chain board build', otherChats[0])
    host.deleteChat(chat)
    await typeLine('/chain board build', otherChats[1])
    expect(otherChats.flatMap((target) => getStatuses(target))).toEqual(['done', 'done'])
  })

  test("is refused by the tab's start button", async () => {
    const { host, chat, openOtherChat } = await startPausedRun()
    const payload = { requestId: 'r1', text: 'board build' }
    const answer = host.app.invokeAction('start', payload, openOtherChat())
    await host.advanceTime()
    expect((await answer).refusal).toContain(chat.id)
  })

  test('replaces the first in the same chat', async () => {
    const { chat, typeLine, getStatuses } = await startPausedRun()
    addCard(chat)
    await typeLine('/chain board build')
    expect(getStatuses()).toEqual(['blocked', 'done'])
  })
})

describe('a blocked card', () => {
  test.each([
    ['an edit', 'echo red > app.txt', 'uncommitted: app.txt'],
    ['a commit', 'echo red > app.txt; git commit -qam red', '1 commit'],
    ['a branch', 'git switch -qc topic', 'from main to topic'],
  ])('that leaves %s pauses the run before the next card', async (_name, script, expected) => {
    const { host, typeLine, scriptStep, getStatuses, getNotices } = await createCheckoutFixture()
    scriptStep('/build', { 'LX-1': script }, failWith('red'))
    await typeLine('/chain board --unattended build || /note undo')
    expect(getStatuses()).toEqual(['blocked', 'ready'])
    expectToContainAll(getNotices()[0], 'LX-1', expected)
    host.model = () => {}
    await typeLine('/chain resume')
    expect(getStatuses()).toEqual(['blocked', 'done'])
  })

  test.each([
    ['pauses if it changed that file further', 'echo card > app.txt', 'ready'],
    ['does not pause if it left that file as it was', 'true', 'blocked'],
  ])('with a file that was already dirty %s', async (_name, script, expected) => {
    const { typeLine, scriptStep, runScript, getStatuses } = await createCheckoutFixture()
    runScript('echo user > app.txt')
    scriptStep('/build', { 'LX-1': script }, failWith('red'))
    await typeLine('/chain board build || /note undo')
    await typeLine('/chain resume')
    expect(getStatuses()).toEqual(['blocked', expected])
  })

  test('does not pause if its handler cleans up, or if it is the last', async () => {
    const { typeLine, scriptStep, getStatus, getStatuses } = await createCheckoutFixture()
    scriptStep('/build', { 'LX-1': 'echo red > app.txt', 'LX-2': 'touch new' }, failWith('red'))
    await typeLine('/chain board build || /sh git restore .')
    expect(getStatuses()).toEqual(['blocked', 'blocked'])
    expect(await getStatus()).toStartWith('**Finished')
  })

  test.each(['skip', 'next'])('pauses after `resume %s` and a restart', async (action) => {
    const { host, typeLine, scriptStep, getStatus, getStatuses } = await createCheckoutFixture()
    scriptStep('/build', { 'LX-1': 'touch red.ts' }, failWith('red'))
    await typeLine('/chain board build')
    await host.restart()
    await typeLine(`/chain resume ${action}`)
    expect(getStatuses()).toEqual(['blocked', 'ready'])
    expectToContainAll(await getStatus(), '**Paused', 'uncommitted: red.ts')
  })

  test('pauses if git fails, and the report says that its changes are unknown', async () => {
    const { typeLine, runCommand, scriptStep, runScript, getStatuses, getNotices } =
      await createCheckoutFixture()
    scriptStep('/build', { 'LX-1': 'mv .git .moved' }, failWith('red'))
    await typeLine('/chain board build || /note undo')
    expect(getStatuses()).toEqual(['blocked', 'ready'])
    expect(getNotices()[0]).toContain('not a git repository')
    runScript('mv .moved .git')
    await typeLine('/chain resume')
    expect(getStatuses()).toEqual(['blocked', 'blocked'])
    expect(findLine(await runCommand('/chain report'), 'LX-1')).toContain('changes unknown')
  })
})

describe('the report', () => {
  test("lists each card's commits and files", async () => {
    const { typeLine, runCommand, scriptStep } = await createCheckoutFixture(5)
    scriptStep('/build', {
      'LX-1': 'touch total.ts; git add -A; git commit -qm "Add totals"',
      'LX-3': 'git switch -q --detach',
      'LX-4': 'git reset -q --hard @^',
      'LX-5': 'touch $(seq -f file-%04g 2500)',
    })
    await typeLine('/chain board build')
    const report = await runCommand('/chain report')
    expect(findLine(report, 'LX-1')).toMatch(/1 commit: `\w{7} Add totals`; changed: `total.ts`/)
    expect(findLine(report, 'LX-2')).toContain('no changes')
    expect(findLine(report, 'LX-3')).toContain('branch changed from `main` to a detached HEAD')
    expect(findLine(report, 'LX-4')).toMatch(/HEAD moved from \w{7} to \w{7}; changed: `total.ts`/)
    expect(findLine(report, 'LX-5')).toMatch(/uncommitted: `file-0001`, .* and 2,490 more/)
  })

  test("lists each repair's files, also those that the card had changed already", async () => {
    const { typeLine, runCommand, scriptStep } = await createCheckoutFixture(1)
    scriptStep('/build', { 'LX-1': 'echo bug | tee code.ts notes.md' })
    scriptStep('/fix', { 'LX-1': 'echo fixed > code.ts' })
    await typeLine('/chain board build && /retry 2 /sh grep -q fixed code.ts || /fix')
    const report = await runCommand('/chain report')
    expect(findLine(report, 'LX-1')).toContain('uncommitted: `code.ts`, `notes.md`')
    expect(findLine(report, 'Repair 1')).toMatch(/uncommitted: `code.ts`(?!,)/)
  })
})
