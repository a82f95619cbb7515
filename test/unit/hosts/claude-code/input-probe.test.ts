import { expect, test } from 'bun:test'
import { hasQueuedInput } from '../../../../src/hosts/claude-code/session/input-probe'

const formatRecord = (operation) =>
  `${JSON.stringify({ type: 'queue-operation', operation, timestamp: new Date(1_000).toISOString() })}\n`

test.each([
  ['enqueue dequeue', 2_000, false],
  ['enqueue enqueue dequeue', 2_000, true],
  ['dequeue enqueue enqueue dequeue', 2_000, true],
  ['dequeue', 2_000, false],
  ['enqueue dequeue', 500, true],
])('the records "%s" at 1,000 ms, for a probe from %d ms: %p', (operations, startMs, expected) => {
  const tail = `end of a line"}\n${operations.split(' ').map(formatRecord).join('')}`
  expect(hasQueuedInput(tail, startMs)).toBe(expected)
})
