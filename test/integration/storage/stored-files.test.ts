import { describe, expect, test } from 'bun:test'
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const getFixturePath = (name) => join(import.meta.dir, '../../fixtures', name)
const getSavedChainPath = ({ home }, name) =>
  join(home, '.localix/mini-apps-data/chain/data/chains', `${name}.json`)

function writeFixtureFile(path, text) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, text)
}

describe("a chat's state file", () => {
  test('that cannot be written keeps the step from being sent, and loses nothing', async () => {
    const { host, typeLine, blockTurn, getSentLines, getNotices } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/build && /deploy')
    host.getWriteFault = () => 'no space left on device'
    await finish()
    expect(getSentLines()).toEqual([])
    expect(getNotices()).toEqual([
      expect.stringMatching(/`\/deploy` has not run\..*could not save its state: `no space/),
    ])
    host.getWriteFault = () => undefined
    await host.advanceTime(6_000)
    expect([getSentLines(), host.appTimerCount]).toEqual([[], 0])
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/deploy'])
  })

  test.each([
    [0, 'Paused'],
    [6_000, 'Stopped'],
  ])(
    'that cannot save a stop says so: with disk space for %d ms, a restart finds it %s',
    async (ms, kind) => {
      const { host, typeLine, onPrompt, getSentLines, getNotices, getStatus } =
        await createFixture()
      onPrompt('/build', failWith('red'))
      await typeLine('/build && /deploy')
      host.getWriteFault = () => 'no space left on device'
      await typeLine('/chain stop')
      expectToContainAll(getNotices().at(-1), 'could not save its state', 'is restored as paused')
      host.getWriteFault = () => undefined
      await host.advanceTime(ms)
      await host.restart()
      expect([getSentLines(), await getStatus()]).toEqual([
        [],
        expect.stringContaining(`**${kind}`),
      ])
    },
  )

  test('that is corrupt is quarantined, the user is notified, and new chains work', async () => {
    const { host, typeLine, onPrompt, getSentLines, getNotices, statePath } = await createFixture()
    onPrompt('/build', failWith('red'))
    await typeLine('/build && /deploy')
    await host.restart(() => writeFileSync(statePath, '{"version":1,"chain":'))
    await typeLine('/chain resume')
    const aside = readdirSync(dirname(statePath)).find((file) => file.includes('damaged'))
    expect(readFileSync(join(dirname(statePath), aside), 'utf8')).toBe('{"version":1,"chain":')
    expectToContainAll(getNotices().join(), aside)
    await typeLine('/chain:chain usage')
    expect(getSentLines()).toEqual(['/usage'])
  })

  test('from a newer version is left as it is', async () => {
    const { typeLine, getSentLines, getLastReply, statePath } = await createFixture()
    writeFixtureFile(statePath, '{"version":4}')
    await typeLine('/chain:chain usage')
    expectToContainAll(getLastReply(), 'newer version')
    expect([getSentLines(), readFileSync(statePath, 'utf8')]).toEqual([[], '{"version":4}'])
  })
})

describe('format version 1 loads completely:', () => {
  test('a saved chain', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    cpSync(getFixturePath('saved-v1.json'), getSavedChainPath(host, 'ship'))
    await typeLine('/chain:chain ship src')
    expect(getSentLines()).toEqual(['/review src', '/test', '/commit'])
  })
})

describe('a saved chain', () => {
  test('takes arguments as text, and further steps', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    await typeLine('/chain save Ship review $ARGUMENTS && /commit')
    await host.restart()
    await typeLine('/chain:chain SHIP $& x\ny && /deploy z\n&& /usage')
    expect(getSentLines()).toEqual([])
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/review $& x\ny && /deploy z', '/commit', '/usage'])
  })

  test('does not let its arguments start a chain or stack a skill', async () => {
    const { typeLine, getSentLines, getLastReply } = await createFixture()
    await typeLine('/chain save look review $ARGUMENTS /deploy of the shop')
    await typeLine('/chain:chain look a &&')
    await typeLine('/chain resume')
    await typeLine('/chain:chain look /commit')
    expectToContainAll(getLastReply(), 'would also run')
    expect(getSentLines()).toEqual(['/review a && /deploy of the shop'])
  })

  test('shows the old steps when it is replaced or forgotten', async () => {
    const { typeLine, getSentLines, getLastReply } = await createFixture()
    await typeLine('/chain save ship review && /commit')
    await typeLine('/chain save ship deploy')
    expectToContainAll(getLastReply(), '/chain save ship /review && /commit')
    await typeLine('/chain forget ship')
    expectToContainAll(getLastReply(), '/chain save ship /deploy')
    await typeLine('/chain:chain ship')
    expectToContainAll(getLastReply(), 'No command or saved chain is named `ship`')
    expect(getSentLines()).toEqual([])
  })

  test('is not lost when many chats save at once', async () => {
    const { host } = await createFixture()
    for (let i = 0; i < 20; i++)
      void host.typeLine(host.openChat(), `/chain save n${i} review ${i}`)
    await host.advanceTime()
    expect(readdirSync(dirname(getSavedChainPath(host, 'n0')))).toHaveLength(20)
  })

  test.each([
    ['save ../up review', 'not a valid chain name'],
    ['save __proto__ review', 'not a valid chain name'],
    ['save review commit', 'already a command'],
    ['save cost commit', 'already a command'],
    ['save x chain:retry 101 /test', 'from 1 to 100'],
    ['save x review && /x', 'cannot run itself'],
    ['forget ../state/address', 'No saved chain'],
  ])('/chain %s is refused', async (line, cause) => {
    const { typeLine, getLastReply } = await createFixture()
    await typeLine(`/chain ${line}`)
    expectToContainAll(getLastReply(), 'Chain did nothing', cause)
  })

  test.each([
    ['{"version":1,"steps":[{"op"', 'cannot be read'],
    ['{"version":1,"steps":[{"op":"and","line":"/a"}]}', 'or ";" or "|" at steps.0.op'],
    ['{"version":4,"steps":"new"}', 'newer version'],
  ])('whose file holds %s is never overwritten', async (text, cause) => {
    const { host, typeLine, getLastReply } = await createFixture()
    writeFixtureFile(getSavedChainPath(host, 'ship'), text)
    for (const line of ['save ship commit', 'forget ship', 'ship']) {
      await typeLine(`/chain ${line}`)
      expectToContainAll(getLastReply(), cause, 'ship.json')
    }
    expect(readFileSync(getSavedChainPath(host, 'ship'), 'utf8')).toBe(text)
  })

  test('opens after an editor gave it a byte order mark and CRLF', async () => {
    const { host, typeLine, getSentLines } = await createFixture()
    writeFixtureFile(
      getSavedChainPath(host, 'ship'),
      `\uFEFF${readFileSync(getFixturePath('saved-v1.json'), 'utf8').replaceAll('\n', '\r\n')}`,
    )
    await typeLine('/chain:chain ship')
    expect(getSentLines()).toEqual(['/review', '/test', '/commit'])
  })
})
