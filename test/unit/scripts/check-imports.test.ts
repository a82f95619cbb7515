import { expect, test } from 'bun:test'
import { join } from 'node:path'
import { findImportViolations, readImportGraph } from '../../../scripts/check-imports'

const findViolations = (graph) => findImportViolations(new Map(Object.entries(graph)))

test.each([
  ['src/engine/model/run.ts', 'src/runner/runner.ts'],
  ['src/runner/runner.ts', 'src/hosts/localix/notifier.ts'],
  ['src/hosts/claude-code/host.ts', 'src/hosts/localix/notifier.ts'],
  ['src/git/status.ts', 'src/engine/model/run.ts'],
  ['src/store/history.ts', 'node:fs'],
])('%s must not import %s', (file, target) => {
  expect(findViolations({ [file]: [target] })).toEqual([`${file} must not import ${target}`])
})

test('a cycle inside one layer is reported', () => {
  const [first, second] = ['src/runner/a.ts', 'src/runner/b.ts']
  expect(findViolations({ [first]: [second], [second]: [first] })).toEqual([
    `cycle: ${first} -> ${second} -> ${first}`,
  ])
})

test('a file outside every layer is reported', () => {
  expect(findViolations({ 'src/misc/a.ts': [] })).toEqual(['src/misc/a.ts is in no layer'])
})

test('the graph includes type-only imports', () => {
  const graph = readImportGraph(join(import.meta.dir, '../../..'))
  expect(graph.get('src/host.ts')).toContain('src/engine/model/task.ts')
})
