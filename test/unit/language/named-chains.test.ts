import { describe, expect, test } from 'bun:test'
import { bindChainArguments } from '../../../src/language/syntax/chain-arguments'
import {
  formatConfirmations,
  formatParseError,
} from '../../../src/messages/diagnostics/confirmations'
import { compileLine, createNames, formatOutline, tryCompileLine } from '../helpers/compile'

const compileToOutline = (text, mode, names) => formatOutline(compileLine(text, mode, names).steps)
const compileWith = (project, line, others) =>
  tryCompileLine(line, 'chain', createNames({ project, ...others }))

describe("a project's chain", () => {
  const files = {
    ship: '# Ship\r\n/review $ARGUMENTS\r\n/inner && /a && /test\r\n',
    inner: 'sh make',
  }
  const first = compileLine('a && /ship x', 'chain', createNames({ project: files }))
  const holdsWith = (changes, line = 'ship y') =>
    compileLine(
      line,
      'chain',
      createNames({ project: files, approved: first.approvals, ...changes }),
    ).confirmations

  test('requires confirmation, and shows its full expansion', () => {
    const good = { ...files, ship: '/review $ARGUMENTS\n/inner' }
    const { confirmations: holds, steps } = compileLine(
      'ship x',
      'chain',
      createNames({ project: good }),
    )
    expect(holds).toEqual([{ kind: 'project', name: 'ship' }])
    expect(formatConfirmations(holds, steps)).toContain('`/sh make`')
  })

  test('runs once approved, with any arguments and any comments', () =>
    expect(holdsWith({ project: { ...files, ship: files.ship.replace('Ship', 'New') } })).toEqual(
      [],
    ))

  test('requires confirmation again when it, or a chain inside it, changes', () => {
    for (const change of [{ inner: 'sh make all' }, { ship: `${files.ship}/deploy` }])
      expect(holdsWith({ project: { ...files, ...change } })[0]).toEqual({
        kind: 'project',
        name: 'ship',
      })
  })

  test("requires confirmation inside the user's own chain", () =>
    expect(holdsWith({ saved: { mine: '/inner' } }, 'mine')).toEqual([
      { kind: 'project', name: 'inner' },
    ]))

  test('does not shadow a command, a saved chain or a built-in step', () => {
    const taken = Object.fromEntries(
      ['review', 'bare', 'say', 'stop'].map((name) => [name, '/deploy']),
    )
    const known = createNames({ project: taken, saved: { bare: '/a' } })
    expect(compileToOutline('review && /bare && /say x && /stop', 'chain', known)).not.toContain(
      'deploy',
    )
  })
})

test('the approval key of a file with no header or arguments is that of 0.2.0', () =>
  expect(compileWith({ ship: '# Ship\n/a\n/sh make # all\n' }, 'ship').approvals).toEqual([
    'ship [{"kind":"command","op":"&&","line":"/a"},{"kind":"shell","op":"&&","text":"make # all"}]',
  ]))

describe('declared arguments', () => {
  const release = '---\narguments: [version, stage=1.10]\n---\n/build $version\n/deploy $stage'

  test.each([
    ['1.2', '1.2', '1.10'],
    ['1.2 prod', '1.2', 'prod'],
    ['stage=prod 1.3', '1.3', 'prod'],
    ['--Stage=“eu west”\u00A0version="a=b"', 'a=b', 'eu west'],
    ["'x=1 y' ''", 'x=1 y', ''],
    ['$ITEM', 'two words stage=prod', '1.10'],
  ])('%j', (args, version, stage) => {
    const [, { steps }] = compileWith({ release }, `a | /each /release ${args}`).steps
    const scope = bindChainArguments(steps[0], new Map([['ITEM', 'two words stage=prod']]))
    expect([scope.get('version'), scope.get('stage')]).toEqual([version, stage])
  })

  test.each([
    ['', 'needs a value for `version`'],
    ['1 2 3', 'no argument left for `3`'],
    ['1 stgae=prod', 'no argument named `stgae`'],
    ['version=1 version=2', 'two values for `version`'],
    ['/deploy', 'would also run'],
  ])('%j is refused', (args, cause) =>
    expect(formatParseError(compileWith({ release }, `release ${args}`).fault)).toContain(cause),
  )

  test('an approval covers any values, and not another default or header', () => {
    const { approvals: approved, confirmations, steps } = compileWith({ release }, 'release 1')
    const countConfirmations = (text) =>
      compileWith({ release: text }, 'release 2 prod', { approved }).confirmations.length
    const versions = [
      release,
      release.replace('1.10', 'prod'),
      release.replace('/build', '--unattended /build'),
    ]
    expect(versions.map(countConfirmations)).toEqual([0, 1, 1])
    expect(formatConfirmations(confirmations, steps)).toContain('stage=1.10')
  })
})

describe('a named chain that starts with options or board', () => {
  const project = {
    night: '--max-cost 5 # dollars\n# All cards\nBoard --unattended\n/implement',
    alias: '/night',
  }

  test.each(['night', 'alias'])('%s sets them for the run, and its approval shows them', (line) => {
    const plan = compileWith(project, line)
    expect(plan).toMatchObject({ isBoard: true, options: { maxCost: 5, unattended: true } })
    expect(formatConfirmations(plan.confirmations, plan.steps)).toContain(
      '`board --unattended --max-cost 5`',
    )
  })

  test('takes an option of the line over its own', () =>
    expect(compileWith(project, '--max-cost 9 night').options).toEqual({
      maxCost: 9,
      unattended: true,
    }))

  test.each(['night && /a', 'a && /alias', 'retry 2 /night', '(/night)'])('%j is refused', (line) =>
    expect(compileWith(project, line).fault.kind).toBe('notWholeLine'),
  )
})
