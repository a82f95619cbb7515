import { expect, test } from 'bun:test'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFixture, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

test('showing a chain makes no request, and an unchanged one reads no history', async () => {
  const { host, typeLine, blockTurn, invokeAction } = await createFixture()
  const finish = blockTurn('/test')
  await typeLine('/chain build && /test')
  host.requests.length = 0
  const { run, revision } = await host.app.invokeAction('state', {}, host.chats.get('LOCALIX-1'))
  expect([run.kind, run.rows.map(({ state }) => state), host.requests]).toEqual([
    'running',
    ['succeeded', 'running'],
    [],
  ])
  await finish()
  const ended = await invokeAction('state', { revision })
  expect(ended.run.kind).toBe('ended')
  const next = (await invokeAction('state', {})).revision
  host.getReadFault = (path) => (/run-\d/.test(path) ? 'The record was read' : undefined)
  expect(await invokeAction('state', { revision: next })).toEqual({
    revision: next,
    isUnchanged: true,
  })
})

test('a step that ends after its chain was stopped is shown as it ended', async () => {
  const { typeLine, blockTurn, invokeAction } = await createFixture()
  const finish = blockTurn('/build')
  await typeLine('/chain build && /deploy')
  await invokeAction('control', { action: 'stop' })
  const { revision, run } = await invokeAction('state', {})
  await finish()
  expect([
    run.rows[0].state,
    (await invokeAction('state', { revision })).run.rows[0].state,
  ]).toEqual(['running', 'succeeded'])
})

test('a start that is duplicated, or retried after a restart, acts once', async () => {
  const { host, getSentLines, invokeAction } = await createFixture()
  const start = () => invokeAction('start', { requestId: 'r1', text: '/usage && /deploy' })
  await Promise.all([start(), start()])
  await host.restart()
  await start()
  expect(getSentLines()).toEqual(['/usage', '/deploy'])
})

test('a retried start that was refused is refused again', async () => {
  const { invokeAction } = await createFixture()
  const start = async () =>
    (await invokeAction('start', { requestId: 'r1', text: '/theme' })).refusal
  expect([await start(), await start()]).toEqual(
    Array(2).fill(expect.stringContaining('interactive')),
  )
})

test.each([
  'review && /commit',
  '/chain review && /commit',
  '/chain:chain /review && /commit',
  ' /CHAIN then review && /commit',
])('the input accepts %j', async (text) => {
  const { getSentLines, invokeAction } = await createFixture()
  await invokeAction('start', { requestId: 'r1', text })
  expect(getSentLines()).toEqual(['/review', '/commit'])
})

test("the input accepts Chain's subcommands, and completes a saved chain", async () => {
  const { invokeAction } = await createFixture()
  expect(
    (await invokeAction('start', { requestId: 'r1', text: 'save ship review' })).message,
  ).toContain('Saved')
  expect((await invokeAction('names', { typed: 'shi', isFirst: true })).names[0]).toEqual({
    value: 'ship',
    description: 'Saved: /review',
  })
})

test("a project's chain runs only as it was shown, and is then approved", async () => {
  const { host, getSentLines, invokeAction } = await createFixture()
  const directory = join(host.projectDir, '.localix/chains')
  const start = (requestId, asRead?) => invokeAction('start', { requestId, text: 'ship', asRead })
  mkdirSync(directory, { recursive: true })
  writeFileSync(join(directory, 'ship.chain'), '/deploy')
  const first = await start('r1')
  writeFileSync(join(directory, 'ship.chain'), '/commit')
  const second = await start('r2', first.reading)
  expect([second.refusal, getSentLines()]).toEqual([expect.stringContaining('/commit'), []])
  await start('r3', second.reading)
  await start('r4')
  expect(getSentLines()).toEqual(['/commit', '/commit'])
})

test.each([
  ['note ; /test || /fix', ['/fix']],
  ['note ; /test && /build || /fix', ['/build', '/fix']],
  ['note ; /test ; /fix', ['/test', '/fix']],
])(
  'no removal from %j makes a step depend on the failure of a different one',
  async (line, removable) => {
    const { typeLine, blockTurn, invokeAction } = await createFixture()
    blockTurn('/note')
    await typeLine(`/chain ${line}`)
    const { rows } = (await invokeAction('state', {})).run
    expect(rows.filter((row) => row.removableStepId).map(({ text }) => text)).toEqual(removable)
  },
)

test('a repeated Skip does not skip the next pause', async () => {
  const { typeLine, onVisiblePrompt, getSentLines, invokeAction } = await createFixture()
  onVisiblePrompt('/build', failWith('red'))
  onVisiblePrompt('/test', failWith('red'))
  await typeLine('/chain build && /test && /deploy')
  const { seen } = await invokeAction('state', {})
  await invokeAction('control', { seen, action: 'skip' })
  expect((await invokeAction('control', { seen, action: 'skip' })).refusal).toContain('has changed')
  expect(getSentLines()).toEqual(['/build', '/test'])
})

test('steps for a chain that was stopped or replaced meanwhile do not run', async () => {
  const { typeLine, onVisiblePrompt, getSentLines, invokeAction } = await createFixture()
  onVisiblePrompt('/build', failWith('red'))
  await typeLine('/chain build')
  const { seen } = await invokeAction('state', {})
  const add = async (requestId) =>
    (await invokeAction('start', { requestId, seen, text: '/deploy' })).refusal
  await typeLine('/chain stop')
  expect(await add('r1')).toContain('did not succeed')
  await typeLine('/chain build again')
  expect(await add('r2')).toContain('has changed')
  expect(getSentLines()).toEqual(['/build', '/build again'])
})

test('a start does not replace a chain that the tab has not shown', async () => {
  const { typeLine, blockTurn, getSentLines, invokeAction } = await createFixture()
  const finish = blockTurn('/build')
  await typeLine('/chain build && /test')
  expect((await invokeAction('start', { requestId: 'r1', text: '/deploy' })).refusal).toContain(
    'has changed',
  )
  await finish()
  expect(getSentLines()).toEqual(['/build', '/test'])
})

test("a chain started during the user's turn waits for it", async () => {
  const { typeLine, blockTurn, getSentLines, invokeAction } = await createFixture()
  const finish = blockTurn('hello')
  await typeLine('hello')
  await invokeAction('start', { requestId: 'r1', text: 'usage' })
  expect(getSentLines()).toEqual([])
  await finish()
  expect(getSentLines()).toEqual(['/usage'])
})

// The fake Localix throws on a response larger than 256 KiB.
test('iterations of long failed steps fit within the response size limit', async () => {
  const { host, typeLine, onVisiblePrompt, invokeAction } = await createFixture({
    transportKind: 'direct',
  })
  const steps = Array(60)
    .fill(`/note ${'語'.repeat(600)}`)
    .join(' ; ')
  onVisiblePrompt('/note', failWith('失'.repeat(9_000)))
  await typeLine(`/chain retry 3 (${steps})`)
  await host.advanceTime(60_000)
  const { run } = await invokeAction('state', {})
  const failed = run.rows.findLast(({ reason }) => reason)
  expect(run.rows.filter((row) => 'list' in row)).toHaveLength(3)
  expect((await invokeAction('detail', { number: 1, key: failed.key })).detail.text).toHaveLength(
    606,
  )
  expect((await invokeAction('preview', { text: steps })).message).toContain('語')
}, 60_000)

test('without a chat, or with a bad payload, it says so', async () => {
  const { host, invokeAction } = await createFixture()
  expect((await host.app.invokeAction('state', {})).refusal).toContain('in a chat')
  expect((await invokeAction('control', {})).refusal).toContain('Reload the tab')
})
