// User mistakes: duplicate answers, a skip before any step has run, and rejected lines.
import { describe, expect, test } from 'bun:test'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

describe.each([0, 100])('given twice, %d ms apart,', (gap) => {
  async function twice({ host, chat, typeLine }, line) {
    void host.typeLine(chat, line)
    if (gap) await host.advanceTime(gap)
    await typeLine(line)
    await host.advanceTime(10_000)
  }

  test('a yes does not answer the next question', async () => {
    const fixture = await createFixture()
    await fixture.typeLine('/chain ask Build? && /ask Wipe prod? && /deploy')
    await twice(fixture, '/chain yes')
    expect(fixture.getSentLines()).toEqual([])
    await fixture.typeLine('/chain yes')
    expect(fixture.getSentLines()).toEqual(['/deploy'])
  })

  test('a skip does not pass the next failure', async () => {
    const fixture = await createFixture()
    fixture.host.model = failWith('red')
    await fixture.typeLine('/chain build && /test && /deploy')
    await twice(fixture, '/chain resume skip')
    expect(fixture.getSentLines()).toEqual(['/build', '/test'])
  })
})

describe('a skip of a line that is awaiting confirmation', () => {
  test('runs none of it', async () => {
    const { typeLine, runCommand, getSentLines } = await createFixture()
    await typeLine('/chain build && /tset && /deploy')
    expectToContainAll(await runCommand('/chain resume skip'), 'did nothing')
    expect(getSentLines()).toEqual([])
  })

  test("does not approve the project's chain in it", async () => {
    const { host, typeLine, runCommand, getSentLines } = await createFixture()
    const directory = join(host.projectDir, '.localix/chains')
    mkdirSync(directory, { recursive: true })
    writeFileSync(join(directory, 'ship.chain'), '/review\n/commit\n')
    expectToContainAll(await runCommand('/chain ship && /deploy'), '/review', '/commit', '/deploy')
    for (const line of ['/chain resume skip', '/chain stop', '/chain ship']) await typeLine(line)
    expect(getSentLines()).toEqual([])
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/review', '/commit'])
  })
})

test('a rejection through the mod echoes the typed line, which Localix does not keep', async () => {
  const { runCommand } = await createFixture()
  const line = '/chain say my long brief && /effort hgih && /implement'
  expectToContainAll(await runCommand(line), 'did nothing', line)
})
