import { expect, test } from 'bun:test'
import { getStepsFingerprint } from '../../../src/language/compiler/analyze'
import { printSteps } from '../../../src/language/compiler/print'
import { substitutePlaceholders } from '../../../src/language/syntax/placeholders'
import { SAVED_FORMAT, serializeSavedChain } from '../../../src/store/saved-chain-format'
import { compileLine, createNames, formatOutline, tryCompileLine } from '../helpers/compile'

const names = {
  ...createNames({ saved: { notify: '/sh echo "$ERROR"', branch: '/sh echo x | /set B' } }),
  isEnvironmentVariable: (name) => name === 'HOME',
}
const getParseError = (line, mode = 'chain') => tryCompileLine(line, mode, names).fault

test.each([
  'a || /b $ERROR',
  'a || /sh echo "$ERROR" | /b $ERROR',
  'a || (/b && /c $ERROR)',
  'retry 2 /a || /b $ERROR',
  'a || /notify',
  'a | /set X && /b $X ${X}',
  'branch && /b $B',
  'a | /set LEVEL && /effort $LEVEL',
  'a | /set X | /b',
  'a about `$ERROR` and $HOME and $1',
  'sh ERROR=x; echo "$ERROR"',
  'sh echo "${ERROR:-none}" "${1:-x}" "$HOME"',
  "sh ls | awk '{ print $1 }'",
  'sh greet() { echo "$1"; }; greet x',
])('accepts %s', (line) => expect(getParseError(line)).toBeUndefined())

test.each([
  ['a $ERROR', 'ERROR'],
  ['a || /b && /c $ERROR', 'ERROR'],
  ['a ; /sh echo "$ERROR"', 'ERROR'],
  ['notify', 'ERROR'],
  ['a $CARD_TITLE', 'CARD_TITLE'],
  ['sh git switch -c "card/${CARD_ID}"', 'CARD_ID'],
  ['a $X && /b | /set X', 'X'],
  ['sh echo "$X" | /set X', 'X'],
  ['sh echo "$1"', '1'],
  ['sh ls | awk "{ print $2 }"', '2'],
])('refuses %s', (line, name) =>
  expect(getParseError(line)).toMatchObject({ kind: 'undefinedVariable', name }),
)

test.each([
  ['a && /set X', { kind: 'setWithoutInput' }],
  ['a | /set', { kind: 'invalidVariableName' }],
  ['a | /set $X', { kind: 'invalidVariableName' }],
  ['a | /set X=1', { kind: 'invalidVariableName' }],
  ['a | /set ITEM', { kind: 'reservedVariable', owner: 'chain' }],
  ['a | /set BASH_ENV', { kind: 'reservedVariable', owner: 'bash' }],
  ['a | /set HOME', { kind: 'reservedVariable', owner: 'environment' }],
  ['a | /each --keep-goin /b', { kind: 'unknownOption', owner: 'each' }],
])('refuses %s', (line, error) => expect(getParseError(line)).toMatchObject(error))

test('a chain that is being saved may use the variables of its caller', () =>
  expect(getParseError('sh echo "$CARD_ID $ERROR $ITEM"', 'saving')).toBeUndefined())

test.each([
  { skills: ['set'] },
  { saved: { set: '/b $ARGUMENTS' } },
  { project: { set: '/b $ARGUMENTS' } },
])('a name of the user keeps its meaning: %j', (fields) => {
  const { steps } = compileLine('a | /set X | /chain:set Y', 'chain', createNames(fields))
  expect(steps.map(({ kind }) => kind === 'set')).toEqual([false, false, true])
})

test('a name extends as far as in bash, and only a defined one is substituted', () => {
  const scope = new Map(Object.entries({ A: '1', AB: '$A', CARD_ID: 'LX-1' }))
  expect(substitutePlaceholders('$A $AB $Ab ${A}b $CARD_ID.md $constructor', scope)).toBe(
    '1 $A $Ab 1b LX-1.md $constructor',
  )
})

test.each([
  ['/a | /each /b', 2],
  ['/a | /each --keep-going /b', 3],
  ['/a | /set X', 3],
])('%s is saved as version %d, and opens again', (line, version) => {
  const { steps } = compileLine(line, 'saving')
  const json = JSON.parse(serializeSavedChain({ steps }))
  const loaded = SAVED_FORMAT.schema.parse(json).steps
  expect([json.version, printSteps(loaded)]).toEqual([version, line])
  expect(formatOutline(loaded)).toBe(formatOutline(steps))
})

test('--keep-going needs its own approval', () =>
  expect(getStepsFingerprint(compileLine('a | /each --keep-going /b').steps)).not.toBe(
    getStepsFingerprint(compileLine('a | /each /b').steps),
  ))
