import { expect, test } from 'bun:test'
import { parseKanbanCall, resolveCardReference } from '../../../../src/hosts/localix/api/kanban'

const CARDS = [
  { id: 'LX-1', title: 'Schema' },
  { id: 'LX-12', title: 'Schema tests' },
  { id: 'LX-30', title: 'Fix LX-1 for the API' },
]

test.each([
  [' LX-1 ', ['LX-1']],
  ['LX-3', ['LX-30']],
  ['LX-12-task-1', ['LX-12']],
  ['SCHEMA', ['LX-1']],
  ['tests', ['LX-12']],
  ['chem', ['LX-1', 'LX-12']],
  ['lx-12', ['LX-12']],
  ['api', ['LX-30']],
  ['LX-4', []],
  [' ', []],
])('%j names %j', (name, ids) => {
  expect(resolveCardReference(CARDS, name).map(({ id }) => id)).toEqual(ids)
})

test.each([
  [{ action: 'complete' }, 'change'],
  [{ action: 'take' }, 'change'],
  [{ action: 'delete' }, 'change'],
  [{ action: 'archive' }, 'change'],
  [{ action: 'update', status: 'ready' }, 'change'],
  [{ action: 'update', agent: 'user' }, 'change'],
  [{ action: 'update', status: 'blocked' }, 'block'],
  [{ action: 'update', items: [{ text: 'a', done: true }] }, 'non-mutating'],
  [{ action: 'update', description: 'b' }, 'change'],
  [{ action: 'detail' }, 'non-mutating'],
  [{ action: 'create', agent: 'user' }, 'non-mutating'],
])('%j is a %s', (input, action) => {
  expect(parseKanbanCall('kanban', { task_id: 'LX-1', ...input })?.action).toBe(action)
})

test('a block gives its card and note', () => {
  const call = parseKanbanCall('kanban', { action: 'block', task_id: 'schema', note: 'no key' })
  expect(call).toEqual({ action: 'block', taskId: 'schema', note: 'no key' })
})

test('a call of another tool, or one with no input, is not a Kanban call', () => {
  expect(parseKanbanCall('Bash', { action: 'complete', task_id: 'LX-1' })).toBeUndefined()
  expect(parseKanbanCall('kanban', null)).toBeUndefined()
})
