import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { findCommonLimit, readItemResults } from '../../../src/engine/model/item-results'
import { createEndedEvent, EngineHarness } from '../helpers/engine-harness'

test('the common limit is the highest at which all lengths fit', async () => {
  await fc.assert(
    fc.property(fc.array(fc.nat(500)), fc.nat(2_000), (lengths, maxTotal) => {
      const getTotal = (limit) => lengths.reduce((sum, length) => sum + Math.min(length, limit), 0)
      const limit = findCommonLimit(lengths, maxTotal)
      expect(getTotal(limit ?? Infinity)).toBeLessThanOrEqual(maxTotal)
      if (limit !== undefined) expect(getTotal(limit + 1)).toBeGreaterThan(maxTotal)
    }),
    { seed: 20, numRuns: 500 },
  )
})

test('a loop that is not piped keeps the status of each item, and no output', () => {
  const engine = new EngineHarness('sh ls | /each (/sh check "$ITEM" || /sh fix)')
  for (const [exitCode, text] of [
    [0, 'a\nb\nc'],
    [0, 'fine'],
    [3, 'broken'],
    [0, 'fixed'],
  ])
    engine.dispatch(createEndedEvent(engine.activeTask, exitCode, text)).settleWaits()
  expect(readItemResults(engine.state.run.frames[1].loop.results)).toEqual([
    { item: 'a', status: 'succeeded', problems: [] },
    {
      item: 'b',
      status: 'succeeded',
      problems: [expect.objectContaining({ step: '/sh check "$ITEM"' })],
    },
  ])
})
