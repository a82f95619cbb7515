// Release 0.2.0 wrote these fixtures during its simulation. Together they contain every field name
// and every kind that it wrote there.
import { expect, test } from 'bun:test'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { History } from '../../../src/store/history'
import {
  migrateHistoryEntry,
  migrateState,
  migrateSummary,
} from '../../../src/store/migrations/version-2'
import { StateFile } from '../../../src/store/state-file'

const readFixtureLines = (name) =>
  readFileSync(join(import.meta.dir, `../../fixtures/simulated-v2/${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')

const createFiles = (text) => ({ readFile: async () => new TextEncoder().encode(text) })

/** `quietIn` served only the removed command `/chain:resume`. */
const parseWithoutObsoleteFields = (line) =>
  JSON.parse(line, (key, value) => (key === 'quietIn' ? undefined : value))

/** Counts the primitive values, which a rename onto an existing field would reduce. */
const countValues = (value) =>
  typeof value === 'object' && value !== null
    ? Object.values(value).reduce((sum, child) => sum + countValues(child), 0)
    : 1

test('every state opens with all its fields', async () => {
  for (const line of readFixtureLines('states')) {
    const stored = await new StateFile(createFiles(line), '').readState('chat')
    const expected = migrateState(parseWithoutObsoleteFields(line))
    expect(stored).toMatchObject({ kind: 'read', value: { state: expected } })
    expect(countValues(expected)).toBeGreaterThanOrEqual(
      countValues({ ...parseWithoutObsoleteFields(line), leftovers: [] }),
    )
  }
})

test('every history entry opens with all its fields', async () => {
  const lines = readFixtureLines('entries')
  const oldEntries = lines.map((line) => JSON.parse(line))
  const { entries, isComplete } = await new History(createFiles(lines.join('\n')), '').readEntries(
    1,
  )
  expect(entries).toMatchObject(oldEntries.map(migrateHistoryEntry))
  expect([isComplete, countValues(entries)]).toEqual([true, countValues(oldEntries)])
})

test('every summary opens with all its fields', async () => {
  for (const line of readFixtureLines('summaries')) {
    const expected = migrateSummary(JSON.parse(line))
    const stored = await new History(createFiles(line), '').readSummary(1)
    expect(stored).toMatchObject({ kind: 'read', value: expected })
    expect(countValues(expected)).toBe(countValues(JSON.parse(line)))
  }
})

test('a stored output with U+FFFD still counts as invalid UTF-8', () => {
  const migrateOutput = (text) =>
    migrateHistoryEntry({ version: 2, outcome: { output: { parts: ['a', text], isCut: false } } })
      .outcome.output
  expect([migrateOutput('\uFFFD').hasInvalidUtf8, migrateOutput('é').hasInvalidUtf8]).toEqual([
    true,
    undefined,
  ])
})
