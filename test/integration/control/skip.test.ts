// A skip must not pass empty input to a program in place of the skipped step's output.
import { expect, test } from 'bun:test'
import { replyWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

async function pauseAtNote(line) {
  const fixture = await createFixture()
  fixture.host.shell = () => ({ kind: 'exited', code: 0, stdout: 'a\nb\n', stderr: '' })
  fixture.onVisiblePrompt('/note', failWith('Which version?', true))
  await fixture.typeLine(`/chain ${line}`)
  await fixture.host.advanceTime(1_000)
  return fixture
}

test.each([
  'note | /sh cat > CHANGELOG.md && /commit',
  'note | /each /fix $ITEM && /commit',
  '(/build && /note) | /clear | /sh cat > CHANGELOG.md && /commit',
  'retry 2 /note | /sh cat > CHANGELOG.md && /commit',
  'diff | /each /note | /sh cat > CHANGELOG.md && /commit',
])('no skip is offered or accepted in %j', async (line) => {
  const { host, runCommand, getSentLines, getStatus } = await pauseAtNote(line)
  expect(await getStatus()).not.toContain('resume skip')
  expectToContainAll(await runCommand('/chain resume skip'), 'needs its output')
  expect([host.shells, getSentLines().at(-1)]).toEqual([[], '/note'])
})

test('after a turn by the user, the advice is to rerun the step, and that works', async () => {
  const { host, typeLine, runCommand, onVisiblePrompt, invokeAction } =
    await pauseAtNote('note | /sh cat')
  await typeLine('2.0')
  expectToContainAll(
    await runCommand('/chain resume'),
    'cannot be skipped',
    '`/chain resume again`',
  )
  const { seen } = await invokeAction('state', {})
  expect(await invokeAction('control', { seen, action: 'resume' })).toMatchObject({
    mustChoose: true,
  })
  onVisiblePrompt('/note', () => 'Version 2.0')
  await typeLine('/chain resume again')
  expect(host.shells.map(({ stdin }) => stdin.trim())).toEqual(['Version 2.0'])
})

test.each([
  ['a model reads the pipe', 'note | /fix', ['/note', '/fix']],
  ['a model reads it before a program runs', 'note | (/fix && /sh true)', ['/note', '/fix']],
  ['it is an item that feeds nothing', 'sh ls | /each /note $ITEM', ['/note a', '/note b']],
])('a step can be skipped if %s', async (_name, line, expected) => {
  const { typeLine, onVisiblePrompt, getSentLines } = await pauseAtNote(line)
  onVisiblePrompt('/note', () => 'Noted.')
  await typeLine('/chain resume skip')
  expect(getSentLines()).toEqual(expected)
})

test('a pause that a resume cannot clear offers no skip', async () => {
  const { typeLine, onVisiblePrompt, getStatus } = await createFixture()
  onVisiblePrompt('/note', ({ text }) =>
    replyWith(`${'x\n'.repeat(1_001)}${/Chain step succeeded: \w+/.exec(text)[0]}`),
  )
  await typeLine('/chain note | /each /fix $ITEM')
  const text = await getStatus()
  expectToContainAll(text, 'exceeds 1,000 lines', '`/chain stop` ends the chain')
  expect(text).not.toContain('`/chain resume`')
})
