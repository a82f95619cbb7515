import { expect, test } from 'bun:test'
import {
  getSubstitutedLength,
  substitutePlaceholders,
  wouldStackSkills,
} from '../../../src/language/syntax/placeholders'

test('substituted values stay text', () => {
  const scope = new Map(Object.entries({ ARGUMENTS: '$ITEM $&', ITEM: '$ARGUMENTS' }))
  const text = '/a $ARGUMENTS, ${ITEM}, $ITEM_a.ts, $ITEMS'
  expect(substitutePlaceholders(text, scope)).toBe(
    '/a $ITEM $&, $ARGUMENTS, $ARGUMENTS_a.ts, $ITEMS',
  )
  expect(getSubstitutedLength(text, scope)).toBe(substitutePlaceholders(text, scope).length)
  expect(substitutePlaceholders('/a $ITEM $ARGUMENTS', new Map([['ARGUMENTS', '']]))).toBe(
    '/a $ITEM',
  )
})

test.each([
  ['/a $ITEM', '/a /deploy now', true],
  ['/a /$ITEM', '/a /deploy', true],
  ['/a $ITEM', '/a /src/x.ts', false],
  ['/a /b $ITEM', '/a /b x', false],
  ['/a /b $ITEM', '/a /b /deploy', true],
  ['/add-dir $ITEM', '/add-dir /tmp', false],
  ['/loop $ITEM', '/loop x', false],
])('%j filled as %j stacks: %p', (template, line, stacks) =>
  expect(wouldStackSkills(template, line)).toBe(stacks),
)
