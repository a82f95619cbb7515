// The syntax of `/timeout` and of step options.
import { describe, expect, test } from 'bun:test'
import { printPasteableLine } from '../../../src/language/compiler/print'
import { listOptions, OPTION_OWNERS } from '../../../src/language/syntax/option-table'
import { formatParseError } from '../../../src/messages/diagnostics/parse-errors'
import { LOCALIX_TERMS } from '../../../src/hosts/localix/host-terms'
import { setHostTerms } from '../../../src/messages/host-terms'
import { replies } from '../../../src/messages/user/replies'
import { compileLine, createNames, formatOutline, tryCompileLine } from '../helpers/compile'

describe('/timeout', () => {
  test.each([
    ['timeout 1h /sh npm run e2e && /deploy', 'timeout[shell<npm run e2e>] && </deploy>'],
    ['timeout 1h /sh ls | /review', 'timeout[shell<ls>] | </review>'],
    ['timeout 1h /retry 2 /a || /b || /c', 'timeout[retry2[</a>][</b>]] || </c>'],
    ['retry 2 /timeout 1h /a || /b', 'retry2[timeout[</a>]][</b>]'],
    ['sh ls | /timeout 1h /each /a $ITEM', 'shell<ls> | timeout[each[</a $ITEM>]]'],
    ['sh npm ci && timeout 60 npm test', 'shell<npm ci && timeout 60 npm test>'],
    ['fix the retry and timeout', '</fix the retry and timeout>'],
  ])('%j takes one step, with no warning', (line, outline) => {
    const { steps, confirmations } = compileLine(line)
    expect([formatOutline(steps), confirmations]).toEqual([outline, []])
  })

  test.each(['90m', '1h30m', '1.5H', '90 min', '"90m"', '９０ｍ'])('reads %s', (duration) => {
    expect(compileLine(`timeout ${duration} /a`).steps[0].durationMs).toBe(5_400_000)
  })

  test.each([
    { skills: ['timeout'] },
    { saved: { timeout: '/a $ARGUMENTS' } },
    { project: { timeout: '/a $ARGUMENTS' } },
  ])('leaves the name to %j, and /chain:timeout does not', (definitions) => {
    const names = createNames(definitions)
    for (const line of ['timeout 5m', '/timeout 5m', 'b && /timeout 5m']) {
      const { steps, confirmations } = compileLine(line, 'chain', names)
      expect(steps.at(-1).kind).not.toBe('timeout')
      expect(confirmations.filter(({ kind }) => kind !== 'project')).toEqual([])
    }
    expect(compileLine('/chain:timeout 5m /b', 'chain', names).steps[0].kind).toBe('timeout')
  })

  test('needs confirmation if the commands are unknown, since one may have its name', () => {
    const names = createNames({ isCatalogComplete: false })
    expect(compileLine('/timeout 5m /diff', 'chain', names).confirmations).toEqual([
      { kind: 'unchecked', name: 'timeout' },
    ])
  })

  test('is printed, saved and approved with its durations', () => {
    const source = '/chain:timeout 90s (/chain:retry 60 --delay 1m /a) || /b'
    const [saved] = compileLine('x', 'chain', createNames({ saved: { x: source } })).steps
    expect(printPasteableLine(saved.steps)).toBe(source)
    const approvals = [source, source.replace('90s', '9s'), source.replace('1m', '2m')].flatMap(
      (x) => compileLine('x', 'chain', createNames({ project: { x } })).approvals,
    )
    expect(new Set(approvals).size).toBe(3)
  })
})

test.each([
  ['timeout 10 /a', '`/timeout` needs a time'],
  ['timeout 0s /a', 'but got `0s`'],
  ['timeout /a', 'but got `/a`'],
  ['timeout 10m && /a', 'needs a step or a group'],
  ['timeout 10m /ask Go?', 'would never expire'],
  ['timeout 10m --force /a', 'Unknown option `--force` for `/timeout`. It takes no options.'],
  ['retry 3 --dealy 1m /a', 'Unknown option `--dealy` for `/retry`. Expected `--delay <time>`.'],
  ['retry 3 --delay /a', '`--delay` needs a time'],
  ['retry 3 --delay 1m --delay=2m /a', 'twice'],
  ['sh ls | /each --keep-goin /a', 'Unknown option `--keep-goin` for `/each`.'],
])('%j is refused', (line, message) => {
  expect(formatParseError(tryCompileLine(line).fault)).toContain(message)
})

test('the help lists every option', () => {
  setHostTerms(LOCALIX_TERMS)
  const names = OPTION_OWNERS.flatMap(listOptions).map(([, { name }]) => name)
  expect(names.filter((name) => !replies.formatHelp([], []).includes(name))).toEqual([])
  expect(names).toContain('--delay')
})
