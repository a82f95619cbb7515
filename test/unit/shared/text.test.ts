import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { formatCode, formatCodeBlock } from '../../../src/messages/format/markdown'
import { truncateMiddle } from '../../../src/shared/text'

const PROPERTY_OPTIONS = { seed: 11, numRuns: 1_000 }
const createTextArbitrary = (...pieces) =>
  fc
    .array(fc.constantFrom(...pieces), { maxLength: 90, size: 'max' })
    .map((parts) => parts.join(''))

test('a cut keeps to its limit, splits no character and counts what it left out', async () => {
  await fc.assert(
    fc.property(
      createTextArbitrary('a', '😀', '😀'),
      fc.integer({ min: 70, max: 120 }),
      (text, limit) => {
        const kept = truncateMiddle(text, limit)
        const [mark = '', lost = 0] = /\n\[… Chain cut (\d+) characters here …\]\n/.exec(kept) ?? []
        return (
          kept.length <= limit &&
          kept.isWellFormed() &&
          kept.length - mark.length + Number(lost) === text.length
        )
      },
    ),
    PROPERTY_OPTIONS,
  )
})

test('quoted text never becomes Markdown', async () => {
  await fc.assert(
    fc.property(createTextArbitrary('`', '```', '\n', '![x](y)', '<b>', ' '), (text) => {
      const html = Bun.markdown.html(`${formatCode(`x${text}`)}\n\n${formatCodeBlock(text)}`)
      expect(html).toMatch(/^<p><code>[^<]*<\/code><\/p>\n<pre><code>[^<]*<\/code><\/pre>\n$/)
    }),
    PROPERTY_OPTIONS,
  )
})
