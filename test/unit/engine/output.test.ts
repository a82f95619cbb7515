import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { MAX_ITEMS, MAX_PIPED_LENGTH } from '../../../src/engine/model/limits'
import { readItem } from '../../../src/engine/model/next-action'
import {
  appendOutput,
  createOutput,
  EMPTY_OUTPUT,
  getOutputText,
  truncateOutput,
} from '../../../src/engine/model/output'
import { createEndedEvent, EngineHarness } from '../helpers/engine-harness'

const PROPERTY_OPTIONS = { seed: 13, numRuns: 500 }

describe('concatenated outputs', () => {
  test('keep all their text, each on lines of its own, and leave full parts as they are', async () => {
    const text = fc.tuple(fc.constantFrom('', 'a', 'b\n', '😀'), fc.constantFrom(1, 3_000, 9_000))
    await fc.assert(
      fc.property(fc.array(text.map(([one, times]) => one.repeat(times))), (texts) => {
        const whole = texts.reduce((before, one) => {
          const after = appendOutput(before, createOutput(one))
          expect(after.chunks.slice(0, before.chunks.slice(0, -1).length)).toEqual(
            before.chunks.slice(0, -1),
          )
          return after
        }, EMPTY_OUTPUT)
        const lines = texts.filter(Boolean).map((one) => one.replace(/\n?$/, '\n'))
        expect([getOutputText(whole), whole.isTruncated]).toEqual([lines.join(''), false])
      }),
      { ...PROPERTY_OPTIONS, numRuns: 100 },
    )
  })

  test('are marked as truncated past the limit, and keep their head and tail for a model', () => {
    const half = createOutput(`first${'😀'.repeat(MAX_PIPED_LENGTH / 4)}`)
    const whole = appendOutput(appendOutput(half, half), createOutput('last'))
    expect([
      half.isTruncated,
      whole.isTruncated,
      getOutputText(whole).length < MAX_PIPED_LENGTH / 4,
    ]).toEqual([false, true, true])
    for (const limit of [100, 101, 102, 60_000]) {
      const text = truncateOutput(whole, limit)
      expect(text).toMatch(/^first[^]*Chain cut[^]*last$/)
      expect([text.length <= limit, text.isWellFormed()]).toEqual([true, true])
    }
  })
})

describe('the items', () => {
  function itemsIn(text) {
    const items = []
    for (let at = readItem(text, 0); at; at = readItem(text, at[1])) items.push(at[0])
    return items
  }

  test('are the lines that are not blank, as they are, whatever ends them', async () => {
    const pieces = fc.array(fc.constantFrom('a', 'b c', ' ', '\t', '\u00A0', '\n', '\r\n', '\r'), {
      maxLength: 12,
    })
    await fc.assert(
      fc.property(pieces, fc.constantFrom('', '\uFEFF'), (parts, mark) => {
        const text = parts.join('')
        expect(itemsIn(mark + text)).toEqual(text.split(/[\r\n]/).filter((line) => line.trim()))
      }),
      PROPERTY_OPTIONS,
    )
  })

  test('are found after a million blanks', () => {
    expect(
      itemsIn(`${' '.repeat(MAX_PIPED_LENGTH / 2)}${'\n'.repeat(MAX_PIPED_LENGTH / 2 - 2)}a\n`),
    ).toEqual(['a'])
  })

  test.each([
    ['no line', '', { kind: 'ended', endReason: 'done' }],
    ['the most lines', 'a\n'.repeat(MAX_ITEMS), { kind: 'running' }],
    ['one more', 'a\n'.repeat(MAX_ITEMS + 1), { cause: { kind: 'too-many-items' } }],
    ['too much text', 'a'.repeat(MAX_PIPED_LENGTH + 1), { cause: { kind: 'too-much-input' } }],
    ['a command', '/deploy', { cause: { kind: 'would-stack' } }],
  ])('of %s are run completely or not at all', (_name, text, status) => {
    const engine = new EngineHarness('sh ls | /each /review $ITEM')
    engine.dispatch(createEndedEvent(engine.activeTask, 0, text)).settleWaits()
    expect(engine.state.run.status).toMatchObject(status)
  })
})
