import { describe, expect, test } from 'bun:test'
import { compilePlan } from '../../../src/language/compiler/compile'
import { findPipeDeadEnd, isPassThroughStep } from '../../../src/language/syntax/pipes'
import { startsModelTurn } from '../../../src/language/syntax/builtin-commands'
import { flattenSteps } from '../../../src/language/syntax/steps'
import {
  formatConfirmations,
  formatParseError,
} from '../../../src/messages/diagnostics/confirmations'
import { compileLine, createNames, formatOutline, tryCompileLine } from '../helpers/compile'

const createSavedStep = (name, args = '') => ({
  id: 0,
  op: '&&',
  kind: 'saved',
  name,
  args,
  steps: [],
})
const saved = {
  ship: '/review $ARGUMENTS && /commit',
  bare: '/commit',
  commit: '/usage',
  sh: '/diff',
  title: '/rename $ARGUMENTS',
  looped: '/each /review $ITEM',
  twice: '/ship $ARGUMENTS $ARGUMENTS',
  ping: [createSavedStep('pong')],
  pong: [createSavedStep('ping')],
  orphan: [createSavedStep('gone')],
}
const project = { bad: '# Oops\n/retry x /test', empty: '# Only this', opts: '--unattended build' }
const names = createNames({ saved, project })
const compileToOutline = (text, entryPoint = 'chain', known = names) =>
  formatOutline(compileLine(text, entryPoint, known).steps)

describe('an error names its cause, and any suggested line runs', () => {
  test.each(
    [
      ['', 'No steps'],
      ['--unattended', 'No steps'],
      ['/usage;', 'Put spaces around', '/usage'],
      ['/a&&b', 'Put spaces around', '/a && /b'],
      ['(review && /b)', 'Expected a command name', '(/review && /b)'],
      ['&& /review', 'needs a step before it', '/review'],
      ['/chain build && /test', 'Remove the inner one', 'build && /test'],
      ['(/build && /test); /deploy', 'a space on each side', '(/build && /test) ; /deploy'],
      ['sh ls | each /review $ITEM', 'lacks its slash', 'sh ls | /each /review $ITEM'],
      ['sh ls | /each /clear && /review', 'no work on the items'],
      ['sh rm -r "out/$ARGUMENTS"', 'empty outside a saved'],
      ['1. /build\n2. run the tests\n3. /deploy', '`2. run the tests` is not such a line'],
      ['- [ ] /build\n- [ ] /test', '`- [ ] /build` is not such a line'],
      ['`/build` && `/test`', 'Remove them from each step'],
      ['"/build" && /test && "/deploy"', 'Remove them from each step'],
      ['|| /fix', 'needs a step before it'],
      ['skip', '`/chain resume skip`'],
      ['Cancel', '`/chain stop`'],
      ['--help', '`/chain help`'],
      ['git pull && /review', 'Put `/sh` before it', '/sh git pull && /review'],
      ['./check.sh && /review', 'Put `/sh` before it', '/sh ./check.sh && /review'],
      ['retry 3 npm test || /fix', 'Put `/sh` before it', 'retry 3 /sh npm test || /fix'],
      ['shipp x', 'Did you mean `/ship`?', '/ship x'],
      ['please do it', 'Start a prompt with `/say`'],
      ['build && /chain:retyr 3 /test', 'Did you mean `/chain:retry`?'],
      ['build && /chain:zzz', 'Its steps are'],
      ['/review && /chain /commit', 'Remove the inner one', '/review && /commit'],
      ['/review && /chain stop', 'cannot be a step'],
      ['/review && /chain:stop', 'cannot be a step'],
      ['/review && /self-command diff', 'cannot be a step'],
      ['--unattended board build', 'cannot be a step'],
      ['build && /theme dark', 'is an interactive command'],
      ['retry abc /review', 'but got `abc`'],
      ['retry 2.5 /review', 'but got `2.5`'],
      ['retry 101 /review', 'from 1 to 100'],
      ['retry', 'but got none'],
      ['retry 3', 'needs a check step'],
      ['retry 3 || /fix', 'needs a check step'],
      ['a | /each', 'needs a step or a group'],
      ['each /review $ITEM', 'Nothing is piped'],
      ['clear | /each /a', 'Nothing is piped'],
      ['looped', 'In the saved chain `looped`: Nothing is piped'],
      ['a | /each /review $ITEM && /fix the $ITEM', 'not inside an `/each`'],
      ['review $ITEM', 'not inside an `/each`'],
      ['/chain:sh rm -r "$ITEM"/x', 'not inside an `/each`'],
      ['build && (/test || /fix && /deploy', 'no `)` closes'],
      ['(/a)) x', 'follows the end of a group'],
      ['/diff | /loop list', 'starts no model turn'],
      ['/diff | /janitor', 'starts no model turn'],
      ['/diff | /ask Well?', 'starts no model turn'],
      ['/diff | /retry 2 (/usage && /a)', '`/usage` starts no model turn'],
      ['/diff | /rename x', 'would be lost'],
      ['/diff | /clear && /review', 'would be lost'],
      ['/diff | (/clear && /review)', 'would be lost'],
      ['/clear review', 'takes no text'],
      ['/clear && review', 'takes no text', '/clear && /review'],
      [`/rename ${'x'.repeat(201)}`, '1 to 200'],
      ['title', '1 to 200'],
      ['effort huge', '`xhigh`, `max`, but got `huge`'],
      ['say', 'needs a prompt'],
      ['a && /ask', 'needs a question'],
      ['sh', 'needs a shell command'],
      ['say /deploy is slow', 'would also run'],
      ['ship /deploy is slow', 'would also run'],
      ['bare src', 'would be lost'],
      ['ping', '`ping` runs `pong` runs `ping`'],
      ['orphan', 'neither saved nor in this project'],
      ['bad', 'In `.localix/chains/bad.chain:2`: `/retry` needs a number'],
      ['empty', 'In `.localix/chains/empty.chain:1`: No steps'],
      ['opts && /a', 'Run it alone: `/chain opts`'],
      [`ship ${'&& /usage '.repeat(99)}`, 'at most 100 steps'],
      ['/a && '.repeat(50_000), 'at most 100 steps'],
      [`${'('.repeat(11)}/a${')'.repeat(11)}`, 'at most 10 levels deep'],
      [`${'/retry 2 '.repeat(50_000)}/a`, 'at most 10 levels deep'],
      [`/review ${'x'.repeat(1_000_000)}`, '1,000,000 characters'],
      [`twice ${'x'.repeat(600_000)}`, 'arguments expanded'],
      ['--fast build', 'Unknown option `--fast` for `/chain`. Expected `--unattended`, '],
      ['--unattended=no build', 'Unknown option'],
      ['--max-cost 1 --max-cost=2 build', 'given twice'],
      ...['0', '-1', 'build', '1,5', '1e3', '€5'].map((cost) => [
        `--max-cost ${cost} a`,
        'needs dollars',
      ]),
      ...['30', '0m', 'h', '1w'].map((time) => [`--max-time ${time} a`, 'with its unit']),
    ].map(([line, cause, suggestion]) => [line.slice(0, 50), line, cause, suggestion]),
  )('%j', (_, line, cause, suggestion) => {
    const { fault } = tryCompileLine(
      line,
      'chain',
      line.includes('/sh') || suggestion ? createNames({ saved: { ship: saved.ship } }) : names,
    )
    expect(formatParseError(fault)).toContain(cause)
    expect(fault.suggestedFix).toBe(suggestion)
    if (suggestion) expect(compileLine(suggestion, 'chain', names).confirmations).toEqual([])
  })

  test('a shell command is not taken for a mistyped name', () =>
    expect(formatParseError(tryCompileLine('git pull && /x').fault)).not.toContain('init'))
})

test('100 steps and 10 groups are within the limits, and each step has its own id', () => {
  const { steps } = compileLine(
    `${'('.repeat(10)}${Array(100).fill('/usage').join('&&')}${')'.repeat(10)}`,
  )
  expect(flattenSteps(steps).map(({ id }) => id)).toEqual(
    Array.from({ length: 110 }, (_, i) => i + 1),
  )
})

test.each([
  [
    '--unattended --max-cost 20 --max-time 30m a',
    { unattended: true, maxCost: 20, maxTime: 1_800_000 },
  ],
  ['—Unattended\n–max-cost=$1.50 a', { unattended: true, maxCost: 1.5 }],
  ['--MAX-TIME = 1h30m \\\n --max_cost ５ a', { maxTime: 5_400_000, maxCost: 5 }],
  ['--max-time 8 hours `/a`', { maxTime: 28_800_000 }],
  ['"--max-time=1.5H a"', { maxTime: 5_400_000 }],
])('options: %j', (line, options) =>
  expect(compileLine(line)).toMatchObject({ options, steps: [{ line: '/a' }], confirmations: [] }),
)

describe('name resolution', () => {
  test.each([
    ['commit', 'chain', 'commit[</usage>]'],
    ['/commit', 'chain', '</commit>'],
    ['a && /bare', 'chain', '</a> && bare[</commit>]'],
    ['sh ls', 'chain', 'shell<ls>'],
    ['sh', 'command', 'sh[</diff>]'],
    ['/sh ls', 'command', 'shell<ls>'],
    ['commit', 'saving', '</commit>'],
    ['retry 2 commit', 'chain', 'retry2[</commit>][]'],
    ['a | /looped', 'chain', '</a> | looped[each[</review $ITEM>]]'],
    [
      'twice "x && /a"',
      'chain',
      'twice<"x && /a">[ship<$ARGUMENTS $ARGUMENTS>[</review $ARGUMENTS> && </commit>]]',
    ],
  ])('%j after %s', (line, entryPoint, tree) =>
    expect(compileToOutline(line, entryPoint)).toBe(tree),
  )

  test('each unknown name is reported once, with a suggestion only if one is similar', () =>
    expect(compileLine('/reveiw && /zzzzzz && /REVEIW && /lint && /tmp').confirmations).toEqual([
      { kind: 'unlisted', name: 'reveiw', suggestion: 'review' },
      { kind: 'unlisted', name: 'zzzzzz' },
      { kind: 'unlisted', name: 'lint', suggestion: 'team:lint' },
      { kind: 'unlisted', name: 'tmp' },
    ]))

  test('without a command list, no name is assumed to exist', () => {
    const { confirmations: holds } = compileLine(
      'review && /sh ls && /usage',
      'chain',
      createNames({ isCatalogComplete: false }),
    )
    expect(holds).toEqual(['sh', 'review'].map((name) => ({ kind: 'unchecked', name })))
  })

  test("the chat's own command wins a short name, after a confirmation the first time", () => {
    const line = 'a && /ask why && /chain:ask Go on?'
    const {
      steps,
      confirmations: holds,
      approvals,
    } = compileLine(line, 'chain', createNames({ skills: ['ask'] }))
    expect(formatOutline(steps)).toBe('</a> && </ask why> && ask<Go on?>')
    expect(formatConfirmations(holds, steps)).toContain('`/chain:ask`')
    expect(
      compileLine(line, 'chain', createNames({ skills: ['ask'], approved: approvals }))
        .confirmations,
    ).toEqual([])
  })

  test('a chain cannot be saved so that it runs itself', () => {
    expect(() => compilePlan('/a && /twice x', names, 'saving', 'ship')).toThrow('cycle')
    expect(() => compilePlan('/a && /fresh', names, 'saving', 'fresh')).toThrow('cycle')
  })

  test("a saved chain's steps are not linted again", () =>
    expect(
      compileLine('x', 'chain', createNames({ saved: { x: '/build && test' } })).confirmations,
    ).toEqual([]))
})

test('steps that read piped output, and steps that pass it through', () => {
  const classifyStep = (line) => {
    const [step] = compileLine(line, 'saving').steps
    return !findPipeDeadEnd([step], startsModelTurn) ? 'reads' : isPassThroughStep(step) && 'passes'
  }
  expect(['/a', '/sh cat', '/each /a', '(/clear | /a)', '/retry 2 /a'].map(classifyStep)).toEqual(
    Array(5).fill('reads'),
  )
  expect(['/clear', '/effort low', '/models x', '/compact'].map(classifyStep)).toEqual(
    Array(4).fill('passes'),
  )
  expect(['/usage', '/ask x', '(/clear && /a)'].map(classifyStep)).toEqual(Array(3).fill(false))
})

test('no line with a shell step is offered where the settings refuse one', () => {
  const { fault } = tryCompileLine('git pull', 'chain', { ...createNames(), isShellDisabled: true })
  expect([fault.kind, fault.suggestedFix]).toEqual(['bareShellCommand', undefined])
})
