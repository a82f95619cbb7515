import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { printPasteableLine, printSteps } from '../../../src/language/compiler/print'
import { isPossibleTypedChain } from '../../../src/language/compiler/single-command'
import { getLeafText } from '../../../src/language/compiler/validate'
import { flattenSteps, getLeaves } from '../../../src/language/syntax/steps'
import {
  formatConfirmations,
  formatParseError,
} from '../../../src/messages/diagnostics/confirmations'
import {
  compileLine,
  createNames,
  formatOutline,
  PROPERTY_OPTIONS,
  tryCompileLine,
} from '../helpers/compile'

const PIECES = [
  ...`/a /b:c /x/y w 5 && && || ; | ＆＆ ｜ & " ' “ ’ \` \`\`\` ~~~ \\ = 😀 ( ) # $ITEM ->`.split(
    ' ',
  ),
  ' ',
  ' ',
  ' ',
  '\n',
  '\r\n',
  '\u00A0',
  ' && /a ',
  ' | /a ',
  '\n|| /a ',
  '\n/b ',
  ' ; /say ',
  ' && (/a ',
  ') && /b ',
  ' && /sh ',
  ' || /retry 2 /a ',
  ' | /each /a ',
  ' && /ask ',
]
const arbitraryText = fc
  .array(fc.constantFrom(...PIECES), { maxLength: 14, size: 'max' })
  .map((parts) => `/s ${parts.join('')}`)

const { list: tidy } = fc.letrec((tie) => {
  const joined = (ops) =>
    fc
      .array(fc.tuple(fc.constantFrom(...ops), tie('step')), { minLength: 1, maxLength: 3 })
      .map((parts) => parts.flat().slice(1).join(' '))
  return {
    list: joined(['&&', '||', ';', '|']),
    step: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('/a', '/b (x)', '/say "y && /c"', "/sh a | b && c ')'", '/d 5"x'),
      tie('list').map((inner) => `(${String(inner)})`),
      tie('step').map((inner) => `/retry 2 ${String(inner)}`),
      tie('step').map((inner) => `/a | /each ${String(inner)}`),
    ),
  }
})

/** Calls `check` for each line with no error or warning, and asserts that there are many. */
async function forEachValidLine(lines, check) {
  let good = 0
  const property = fc.property(lines, (line) => {
    const { steps, confirmations: holds } = tryCompileLine(line)
    if (!steps || holds.length > 0) return
    good++
    check(steps, line)
  })
  await fc.assert(property, PROPERTY_OPTIONS)
  expect(good).toBeGreaterThan(PROPERTY_OPTIONS.numRuns / 5)
}

describe('for any line', () => {
  test('a well-formed one prints as it was typed, and has a line to paste', () =>
    forEachValidLine(tidy, (steps, line) => {
      expect(printSteps(steps)).toBe(line)
      expect(compileLine(printPasteableLine(steps)).steps).toEqual(steps)
    }))

  test('what is printed parses back the same', () =>
    forEachValidLine(arbitraryText, (steps) => {
      // A block prints as a group, so only the pasteable form round-trips exactly.
      if (flattenSteps(steps).every(({ kind }) => kind !== 'block'))
        expect(formatOutline(compileLine(printSteps(steps)).steps)).toBe(formatOutline(steps))
    }))

  test('no character of a step is lost: only operators and spaces separate two steps', () =>
    forEachValidLine(
      arbitraryText.filter((line) => !/\\\s*\n|\r/.test(line)),
      (steps, line) => {
        const gap = String.raw`(?:[\s&＆|｜;()]|/retry 2|/each|/say|/sh|/ask)*`
        const texts = getLeaves(steps).map((leaf) =>
          getLeafText(leaf).replace('/chain:say', '').trim(),
        )
        expect(line).toMatch(new RegExp(`^${texts.map(RegExp.escape).join(gap)}${gap}$`))
      },
    ))

  test('quotes around it keep it in one step', () =>
    fc.assert(
      fc.property(arbitraryText, (text) => {
        const step = `/note "${text.replace(/["“\\]/g, '')}"`
        expect(compileLine(`${step}\n&& /a`)).toMatchObject({
          steps: [{ line: step }, { line: '/a' }],
          confirmations: [],
        })
      }),
      PROPERTY_OPTIONS,
    ))

  test('parsing terminates, and the suggested line runs without warnings', () =>
    fc.assert(
      fc.property(arbitraryText, fc.constantFrom('chain', 'typed'), (line, entryPoint) => {
        const { steps, confirmations: holds, fault } = tryCompileLine(line, entryPoint)
        expect(fault ? formatParseError(fault) : formatConfirmations(holds, steps)).not.toContain(
          'undefined',
        )
        const suggestion = fault?.suggestedFix ?? holds?.[0]?.suggestedFix
        if (suggestion) expect(compileLine(suggestion).confirmations).toEqual([])
        if (entryPoint === 'typed' && steps?.length > 1)
          expect(isPossibleTypedChain(line)).toBe(true)
      }),
      PROPERTY_OPTIONS,
    ))
})

describe('a line to paste', () => {
  const names = createNames({
    skills: ['ask'],
    saved: {
      ship: '/review $ARGUMENTS && /commit',
      fresh: '/clear && /a',
      run: '/sh make $ARGUMENTS',
    },
  })

  test.each([
    ['sh ls | /say hi && /retry 2 /a', '/chain:sh ls | /chain:say hi && /chain:retry 2 /a'],
    ['a one\ntwo\n&& /b', '/a one\ntwo\n&& /b'],
    ['/a\n/b || /clear\n/c', '```\n/a\n/b || /clear\n/c\n```'],
    ['a && /ship x ; /b', '/a && /review x && /commit ; /b'],
    ['a || /ship x', '/a || (/review x && /commit)'],
    ['a || /fresh', undefined],
    ['run all', undefined],
    ['ship "x" && y', undefined],
    ['a && /ask why', undefined],
    ['a && npm test', undefined],
  ])('%j', (line, text) =>
    expect(printPasteableLine(compileLine(line, 'chain', names).steps)).toBe(text),
  )

  test('steps that would split differently get none', () =>
    expect(
      printPasteableLine(compileLine('/review a | /commit && /usage', 'typed').steps),
    ).toBeUndefined())

  test('nor does a board run, which prints as its steps', () => {
    const board = [
      { id: 1, op: '&&', kind: 'each', over: 'cards', steps: compileLine('a && /b').steps },
    ]
    expect([printSteps(board), printPasteableLine(board)]).toEqual(['/a && /b', undefined])
  })
})
