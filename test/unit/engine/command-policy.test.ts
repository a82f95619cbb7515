import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { evaluatePolicy } from '../../../src/engine/model/command-policy'
import { parseSettings } from '../../../src/engine/model/settings'
import { catalog } from '../helpers/catalog'

/** Distinguishes an over-limit denial from other denials. */
const getDecisionKind = ({ kind, denial }) => (denial?.kind === 'over-limit' ? denial.kind : kind)

function decideCommand(command, args, { config = {}, ...overrides } = {}) {
  const usual = {
    catalog,
    fromSubagent: false,
    canAsk: true,
    reloadsAllowed: false,
    usedCount: 0,
    queued: [],
  }
  return evaluatePolicy(
    { command, args },
    { ...usual, settings: parseSettings(config), ...overrides },
  )
}

test.each([
  ['usage', '', '/usage'],
  [' /COST ', undefined, '/usage'],
  ['plugin', '\u00A0LIST', '/plugin list'],
  ['loop list', '', '/loop list'],
  ['help', '/deploy && /commit', '/help /deploy && /commit'],
  ['compact', 'keep\r\nthis', '/compact keep\nthis'],
])('%j %j runs as %j', (command, args, line) =>
  expect(decideCommand(command, args)).toEqual({ kind: 'run', line }),
)

test.each([
  ['mcp', 'disable x'],
  ['plugin list', '\ninstall x/y'],
  ['plugin', 'list && /plugin install x'],
  ['loop', 'list of things, every minute'],
  ['usage\n/deploy', ''],
  ['reload-skills', ''],
  ['Models', 'large'],
  ['review', ''],
])('%j %j needs confirmation, and is refused in a non-interactive session', (command, args) => {
  expect([
    decideCommand(command, args).kind,
    decideCommand(command, args, { canAsk: false }).kind,
  ]).toEqual(['ask', 'refuse'])
})

test.each([
  ['', 'usage'],
  ['/', ''],
  ['//usage', ''],
  ['usаge', ''],
  ['ｕｓａｇｅ', ''],
  ['s\u212Aills', ''],
  ['usage&&/deploy', ''],
  ['constructor', ''],
  ['DEPLOY', ''],
  ['clear', ''],
  ['exit', ''],
  ['chain', 'deploy'],
  ['Chain:Say', 'hi'],
  ['review', '/deploy'],
  ['review', '\n\u200B /Deploy now'],
  ['review /short-name', ''],
  ['review', 'a\u202Eb'],
  ['review', 'a\rb'],
  ['compact', 'x'.repeat(8_001)],
])('denial %# applies regardless of the allow list', (command, args) => {
  const allow = 'usage, skills, deploy, clear, exit, chain, chain:say, review, compact'
  expect(decideCommand(command, args, { config: { allow } }).kind).toBe('refuse')
})

test.each([
  ['a soft hyphen', 'a\u00ADb'],
  ['a zero-width space', 'a\u200Bb'],
  ['a joiner between Latin letters', 'a\u200Db'],
  ['a tag character', 'a\u{E0041}b'],
  ['a variation selector', 'a\u{E0100}b'],
  ['a Hangul filler', 'a\u3164b'],
  ['a blank Braille cell', 'a\u2800b'],
  ['a grapheme joiner', 'a\u034Fb'],
  ['an Arabic letter mark', 'a\u061Cb'],
  ['a line separator', 'a\u2028b'],
  ['an escape', 'a\u001B[2Kb'],
  ['half a pair', 'a\uD83Db'],
])('%s never reaches the confirm card', (_name, args) => {
  expect(decideCommand('review', args)).toEqual({ kind: 'refuse', denial: { kind: 'hidden' } })
})

test.each(['👩‍💻 ❤️', 'می‌خواهم', 'क्‍ष', 'naïve 日本語', 'two\n\tlines'])(
  '%j reaches the confirm card',
  (args) => {
    expect(decideCommand('review', args)).toMatchObject({ kind: 'ask', line: `/review ${args}` })
  },
)

test('allow matches whole words, in any case and through aliases', () => {
  const config = { allow: ' /Review ，“/plugin  update”\r\nreload-skills, /,' }
  const kinds = [
    'review x',
    'review-all',
    'plugin UPDATE x',
    'plugin updates',
    'plugin',
    'reload-plugins',
    'commit',
  ]
  expect(kinds.map((line) => decideCommand(line, '', { config }).kind)).toEqual([
    'run',
    'ask',
    'run',
    'ask',
    'ask',
    'run',
    'ask',
  ])
})

test('approval of reloads covers only the three exact lines', () => {
  const kinds = [
    'reload-plugins',
    'plugin reload',
    'MINI-APP reload',
    'plugin reload x',
    'mini-app enable x',
  ]
  expect(kinds.map((line) => decideCommand(line, '', { reloadsAllowed: true }).kind)).toEqual([
    'run',
    'run',
    'run',
    'ask',
    'ask',
  ])
})

test('a sub-agent, the setting and the limit each refuse even a free command', () => {
  const situations = [
    { fromSubagent: true },
    { config: { selfCommand: false } },
    { usedCount: 10 },
    { usedCount: 9 },
  ]
  expect(situations.map((one) => getDecisionKind(decideCommand('usage', '', one)))).toEqual([
    'refuse',
    'refuse',
    'over-limit',
    'run',
  ])
})

test('whatever the model writes, only the listed lines run without a yes', async () => {
  const words = [
    'usage',
    'COST',
    'plugin',
    'list',
    'install',
    'help',
    'loop',
    'deploy',
    'review',
    '/',
    ' ',
    '\n',
    '\u200B',
    '\u00A0',
    '&&',
    ':',
  ]
  const text = fc.array(fc.constantFrom(...words), { maxLength: 4 }).map((parts) => parts.join(''))
  await fc.assert(
    fc.property(text, text, (command, args) => {
      const { kind, line } = decideCommand(command, args)
      return kind !== 'run' || /^\/(usage|plugin list|loop list|help( [^]*)?)$/.test(line)
    }),
    { seed: 3, numRuns: 10_000 },
  )
})

describe('settings', () => {
  test.each([
    [undefined, 10],
    [-4, 0],
    [2.9, 2],
    [1e9, 100],
    [' 7 ', 7],
    ['', 10],
    ['many', 10],
    [Number.NaN, 10],
    [null, 10],
  ])('maxSelfCommands %p is %p', (value, bounded) => {
    expect(parseSettings({ maxSelfCommands: value }).maxSelfCommands).toBe(bounded)
  })

  test.each([
    [undefined, true],
    ['False', false],
    ['TRUE', true],
    ['perhaps', false],
    [0, false],
  ])('selfCommand %p is %p', (value, isOn) => {
    expect(parseSettings({ selfCommand: value, allow: 5 })).toMatchObject({
      selfCommand: isOn,
      allow: [],
    })
  })
})
