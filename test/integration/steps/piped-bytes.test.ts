// A shell step receives piped output byte for byte, or does not run. Uses the real bash.
import { expect, test } from 'bun:test'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

async function pipeBytes(bytes, reader) {
  const fixture = await createFixture()
  await Bun.write(join(fixture.host.projectDir, 'source'), bytes)
  await fixture.typeLine(`/chain sh cat source | ${reader} && /deploy`)
  return fixture
}

const LATIN = Buffer.from('café\n', 'latin1')

test.each([
  ['Latin-1', '/sh cat > copy', LATIN],
  ['an archive', '/sh cat > copy', Bun.gzipSync('hi')],
  ['an incomplete character', '/sh cat > copy', Buffer.from('é').subarray(0, 1)],
  ['Latin-1', '/sh cat > copy', Buffer.concat([Buffer.from('\uFFFD'), LATIN])],
  ['Latin-1', '(/sh cat > copy && /note)', LATIN],
  ['Latin-1', '/each /review $ITEM', LATIN],
  ['a list with NULs', '/each /review $ITEM', 'a\0b\0'],
])('%s pauses the chain before %s', async (_name, reader, bytes) => {
  const { host, getSentLines, getNotices } = await pipeBytes(bytes, reader)
  expect([getSentLines(), await Bun.file(join(host.projectDir, 'copy')).exists()]).toEqual([
    [],
    false,
  ])
  expectToContainAll(getNotices()[0], 'paused', 'text')
})

test.each([
  ['line ends of both kinds, and none at the end', 'café\r\n\n😀 '],
  ['NULs', 'a\0b\0'],
  ['U+FFFD', 'a\uFFFDb\n'],
  ['a byte order mark', '\uFEFFa\n'],
  ['wide characters over many chunks', '€'.repeat(100_000)],
])('text with %s reaches /sh unchanged', async (_name, text) => {
  const { host, getSentLines } = await pipeBytes(text, '/sh cat > copy')
  expect(readFileSync(join(host.projectDir, 'copy'), 'utf8')).toBe(text)
  expect(getSentLines()).toEqual(['/deploy'])
})

test('an item may contain U+FFFD', async () => {
  const { getSentLines } = await pipeBytes('a\uFFFDb\n', '/each /review $ITEM')
  expect(getSentLines()).toEqual(['/review a\uFFFDb', '/deploy'])
})

test('invalid bytes from one command of a group pause the chain before /sh', async () => {
  const { typeLine, getSentLines, getNotices } = await createFixture()
  await typeLine(String.raw`/chain (/sh printf '\351' && /sh echo valid) | /sh cat && /deploy`)
  expect(getSentLines()).toEqual([])
  expectToContainAll(getNotices()[0], 'paused', 'text')
})
