import { describe, expect, test } from 'bun:test'
import { confirmationSchema } from '../../../src/language/syntax/confirmations'
import {
  formatConfirmations,
  formatStepList,
} from '../../../src/messages/diagnostics/confirmations'
import { compileLine, createNames, formatOutline } from '../helpers/compile'
import { PROSE, SHELL } from '../helpers/prose-samples'

describe('a line with a lint warning requires confirmation, and gets a suggested fix', () => {
  test.each([
    ['build && npm test && /deploy', 'danglingOperator', 'build && /sh npm test && /deploy'],
    ['build\n&& npm test\n&& /deploy', 'danglingOperator', 'build\n&& /sh npm test\n&& /deploy'],
    [
      'build && cd web && make && commit',
      'danglingOperator',
      'build && /sh cd web && make && /commit',
    ],
    ['build && ./check.sh', 'danglingOperator', 'build && /sh ./check.sh'],
    ['review && test && commit', 'danglingOperator', 'review && /test && /commit'],
    ['build && /test &&', 'danglingOperator', 'build && /test'],
    ['build ; /test ;', 'danglingOperator', 'build ; /test'],
    ['diff | grep x | /review', 'danglingOperator', 'diff | /sh grep x | /review'],
    ['build ; lint it ; /deploy', 'danglingOperator', undefined],
    ['build && frobnicate && /deploy', 'danglingOperator', undefined],
    ['a && /build; /test', 'danglingOperator', 'a && /build ; /test'],
    ['build src; /test && /commit', 'unsupportedSeparator', 'build src ; /test && /commit'],
    ['build; /tset', 'unsupportedSeparator', 'build ; /test'],
    ['build src;/test a b', 'unsupportedSeparator', 'build src ; /test a b'],
    ['/build -> /review src → /deploy', 'unsupportedSeparator', '/build && /review src && /deploy'],
    ['build => /test a b', 'unsupportedSeparator', 'build && /test a b'],
    ['build & /test a b', 'unsupportedSeparator', 'build && /test a b'],
    ['build, then /test', 'unsupportedSeparator', 'build && /test'],
    ['build, /test, /deploy', 'unsupportedSeparator', 'build && /test && /deploy'],
    ['review src and then /fix the bugs', 'unsupportedSeparator', 'review src && /fix the bugs'],
    ['review src and /fix the bugs', 'unsupportedSeparator', 'review src && /fix the bugs'],
    ['test or /fix the bugs', 'unsupportedSeparator', 'test || /fix the bugs'],
    ['sh npm test; /commit', 'unsupportedSeparator', 'sh npm test ; /commit'],
    ['review src /fix src', 'trailingCommand', 'review src && /fix src'],
    ['build /test && /deploy', 'trailingCommand', 'build && /test && /deploy'],
    ['test && /commit # or /review && /deploy', 'comment', 'test && /commit'],
    ['sh make # && /deploy', 'comment', 'sh make'],
    ['note say to run /test && /deploy first', 'commandInProse', undefined],
    ['note explain why make && /deploy fails', 'commandInProse', undefined],
    ['review src\n/test\n/commit', 'multilineCommand', 'review src\n&& /test\n&& /commit'],
    ['/review src\n- /test', 'multilineCommand', '/review src\n&& /test'],
    ['review src\n/tset', 'multilineCommand', 'review src\n&& /test'],
    ['/build\nnpm test\n/deploy', 'multilineCommand', undefined],
    ['build &amp;&amp; /test', 'unsupportedSeparator', 'build && /test'],
    ['note a\nb && /commit', 'midLineOperator', 'note a\nb\n&& /commit'],
    ['/note these routes fail:\n/deploy\n/test', 'multilineCommand', undefined],
    ['note log:\nRUN make \\\n && /deploy', 'multilineCommand', undefined],
    ['build (/test a || /fix b) && /commit', 'trailingCommand', undefined],
    ['build && /test || /fix b) && /commit', 'unmatchedParenthesis', undefined],
    ['build && /commit --max-cost 5', 'misplacedOption', undefined],
    ['diff | /each /review $ITEM --keep-going', 'misplacedOption', undefined],
    ['review this:\nit crashes\n&& /sh touch x', 'shellAfterPaste', undefined],
    [`review ${'x'.repeat(501)} && /a && /sh ls`, 'shellAfterPaste', undefined],
    ['a | /each /sh rm $ITEM', 'unquotedItem', 'a | /each /sh rm "$ITEM"'],
    [
      'a | /each /sh echo "$(cat ${ITEM})"',
      'unquotedItem',
      'a | /each /sh echo "$(cat "${ITEM}")"',
    ],
    ['sh git commit -m “a b”', 'shellTypography', 'sh git commit -m "a b"'],
    ['sh npm\u00A0test', 'shellTypography', 'sh npm test'],
    ['build src; npm test && /deploy', 'missingSlash', 'build src ; /sh npm test && /deploy'],
    ['build src; test && /deploy', 'missingSlash', 'build src ; /test && /deploy'],
    ['build src & npm test && /deploy', 'missingSlash', 'build src && /sh npm test && /deploy'],
    ['build -> test -> deploy', 'missingSlash', 'build && /test && /deploy'],
    ['build then test then deploy', 'missingSlash', 'build && /test && /deploy'],
    ['build and test && /deploy', 'missingSlash', 'build && /test && /deploy'],
    ['build\ntest\ndeploy', 'missingSlash', 'build\n&& /test\n&& /deploy'],
    ['build\nnpm test\n&& /deploy', 'missingSlash', 'build\n&& /sh npm test\n&& /deploy'],
    ['build\ncd web\nmake', 'missingSlash', 'build\n&& /sh cd web && make'],
    ['build /test unit only && /deploy', 'trailingCommand', 'build && /test unit only && /deploy'],
    ['note say "hi && /test && /commit "done" && /deploy', 'strayQuote', undefined],
    ['note use a ` here && /test && /note and `x` there && /deploy', 'strayQuote', undefined],
    ["note the 'old way && /test && /note Chris' idea && /deploy", 'strayQuote', undefined],
    ['/note say "hi\n/test\n/commit "done"', 'strayQuote', undefined],
    ['note fix ``` fences && /test && /deploy', 'strayQuote', undefined],
    ["sh echo it's done && /note it's ok && /deploy", 'strayQuote', undefined],
    ['ask Ship it? ; /deploy', 'ignoredAnswer', 'ask Ship it? && /deploy'],
    ['sh cd web && /sh rm -r dist', 'shellLostEnvironment', 'sh cd web && rm -r dist'],
    [
      '/sh cd web\n/sh npm ci\n/sh npm test',
      'shellLostEnvironment',
      '/sh cd web && npm ci && npm test',
    ],
    [
      'sh export CI=1 && /sh make || /fix',
      'shellLostEnvironment',
      'sh export CI=1 && make || /fix',
    ],
    ['sh . venv/bin/activate && /test', 'shellLostEnvironment', undefined],
    ['sh CI=1 && /sh a; b', 'shellLostEnvironment', undefined],
    ['sh cd web && /sh make && /fix && /sh rm -r dist', 'shellLostEnvironment', undefined],
    [
      'sh cd x && ls\ntouch y\n&& /a',
      'shellIgnoredFailure',
      'sh cd x && ls || exit\ntouch y\n&& /a',
    ],
    ['sh a && b; c && /deploy', 'shellIgnoredFailure', 'sh a && b || exit; c && /deploy'],
    ['sh ```\na && b # x\nc\n```', 'shellIgnoredFailure', 'sh ```\na && b || exit # x\nc\n```'],
    ['sh cat <<EOF && /deploy\nhi\nEOF', 'shellTruncatedHeredoc', undefined],
    ['sh false & && /deploy', 'shellBackground', undefined],
    ['sh make && test unit && /deploy', 'shellMissingSlash', 'sh make && /test unit && /deploy'],
    ['sh `npm ci` && `npm test`', 'shellBackticks', 'sh npm ci && npm test'],
    ['sh ```python\nprint(1)\n```', 'shellBackticks', undefined],
    ['a | /each /sh touch ${ITEM%.ts}.js', 'unquotedItem', 'a | /each /sh touch "${ITEM%.ts}".js'],
    [
      'a | /each /sh rm -r "out/$item"',
      'invalidItemPlaceholder',
      'a | /each /sh rm -r "out/$ITEM"',
    ],
    ['a | /each /sh rm "$ITEM_old"', 'invalidItemPlaceholder', 'a | /each /sh rm "${ITEM}_old"'],
    ["a | /each /sh cat '$ITEM'", 'invalidItemPlaceholder', 'a | /each /sh cat "$ITEM"'],
    ['a | /each /review $item', 'invalidItemPlaceholder', 'a | /each /review $ITEM'],
    ['a | /each /review {}', 'invalidItemPlaceholder', 'a | /each /review $ITEM'],
    [
      'a | /each /review $ITEM_TEST.md',
      'invalidItemPlaceholder',
      'a | /each /review ${ITEM}_TEST.md',
    ],
    ['a | /each /review ${ITEM%.ts}', 'invalidItemPlaceholder', undefined],
    ['fix the script that has npm test && /deploy in it', 'commandInProse', undefined],
    ['fix CI runs make && /deploy staging and that is wrong', 'commandInProse', undefined],
    ['note why does `a` && /deploy fail?', 'commandInProse', undefined],
    ['note compare make && /deploy for speed', 'commandInProse', undefined],
    ['review this cron line: 0 3 * * * test -x foo && /deploy --all', 'commandInProse', undefined],
    ['test && /commit <!-- && /deploy -->', 'comment', undefined],
    // No fix is suggested if it would cause the problem that the warning prevents.
    ['sh npm test\n# && /deploy', 'midLineOperator', undefined],
    ['/build\n# /test &&\n/deploy', 'comment', '/build\n\n/deploy'],
    ['test && /commit #or /review && /deploy', 'trailingCommand', undefined],
    ['test && /ask Ship it?; /deploy', 'unsupportedSeparator', 'test && /ask Ship it? && /deploy'],
    ['ask Ship it? yes: /deploy no: /fix', 'trailingCommand', undefined],
    ["note don't run /deploy", 'trailingCommand', undefined],
    ['sh rm -rf /build', 'trailingCommand', undefined],
    ['sh echo x > /build', 'unsupportedSeparator', undefined],
    ['build \\&\\& /test', 'unsupportedSeparator', undefined],
    ['—Max-Time 2h build && test', 'danglingOperator', '--max-time 2h build && /test'],
  ])('%j', (line, rule, suggestion) => {
    const { confirmations: holds } = compileLine(line)
    expect([holds[0]?.rule, holds[0]?.suggestedFix]).toEqual([rule, suggestion])
    expect(confirmationSchema.parse(holds[0])).toEqual(holds[0])
    if (suggestion) expect(compileLine(suggestion).confirmations).toEqual([])
  })

  test('a directly typed ; was suggestedFix as an operator', () => {
    const [{ rule, suggestedFix }] = compileLine('/build && /test ; /commit', 'typed').confirmations
    expect(rule).toBe('unsupportedSeparator')
    expect(formatOutline(compileLine(suggestedFix).steps)).toBe('</build> && </test> ; </commit>')
  })

  test("the advice names Chain's shell in full where the chat has its own", () => {
    const { confirmations: holds } = compileLine(
      'build && npm test',
      'chain',
      createNames({ skills: ['sh'] }),
    )
    expect(holds[0].suggestedFix).toBe('build && /chain:sh npm test')
  })

  test('no fix is suggested that /chain would parse differently', () => {
    expect(compileLine('status && test', 'command').confirmations[0].suggestedFix).toBeUndefined()
  })
})

test.each([
  'note `make && test` && /commit',
  'note "say to run /test && /deploy first"',
  'help /review',
  'a | /each /sh f=$ITEM; rm "$f" "x/$ITEM"',
  'review \\\n src && /sh ls',
  'note "run make && /test" twice && /commit',
  "note 'make && /deploy' is what the users' docs say && /commit",
  'review the auth code && /deploy to staging',
  'implement it in python && /review for security',
  'say run npm test && /commit with a short message',
  'say what is left && /ask Go on?',
  'a | /each /review $ITEM for uses of $item and {}',
  'a | /each /sh for item in a b; do cp "$ITEM" "$item"; done',
  'a | /each /sh sh -c \'wc -l "$ITEM"\'',
  'sh cd web && npm test && /commit && /sh git push',
  'sh (cd web && make) && /sh git push',
  'sh cd web && make && /sh cd api && make',
  'sh cd web && ls | /sh wc -l',
  'sh ls && /say one\ntwo',
])('%j raises no warning', (line) => expect(compileLine(line).confirmations).toEqual([]))

test('ordinary prose raises no warning, at any position in a line', () => {
  const lines = PROSE.flatMap((text) => [`say ${text}\n&& /commit`, `build && /note ${text}`])
  const flaggedLines = lines.filter((line) => {
    const { confirmations: holds, steps } = compileLine(line)
    return holds.length > 0 || steps.length !== 2
  })
  expect(flaggedLines).toEqual([])
})

test('ordinary prose raises no warning as the arguments of a command followed by a step', () => {
  const lines = PROSE.filter((text) => !/\n| \/\/ /.test(text)).map(
    (text) => `note ${text} && /commit`,
  )
  expect(lines.filter((line) => compileLine(line).confirmations.length > 0)).toEqual([])
})

test.each(SHELL)('the ordinary shell command %j raises no warning', (command) => {
  const { confirmations: holds, steps } = compileLine(`sh ${command}\n&& /commit`)
  expect([holds, steps[0].text]).toEqual([[], command])
})

test.each([
  ['sh `npm test` && /deploy', 'shell<npm test> && </deploy>'],
  ['sh ```bash\r\nfalse\r\ntrue\r\n```\r\n&& /deploy', 'shell<false\ntrue> && </deploy>'],
  ['sh\n```\nmake && /test\n``` && /deploy', 'shell<make && /test> && </deploy>'],
  ['(/sh ``echo `date` x``) ; /a', 'group[shell<echo `date` x>] ; </a>'],
  ['/sh ```ls /build```\n/sh `pwd`', 'shell<ls /build> && shell<pwd>'],
])('a shell command in backticks or a fence runs as written: %j', (line, tree) => {
  const { confirmations: holds, steps } = compileLine(line)
  expect([formatOutline(steps), holds]).toEqual([tree, []])
})

test('the stored confirmations of a paused chain stay small', () => {
  const step = (i) => `/${'x'.repeat(4_000)}${i} ${'y'.repeat(4_000)} && z`
  const { confirmations: holds } = compileLine(
    Array.from({ length: 100 }, (_, i) => step(i)).join(' && '),
  )
  expect(JSON.stringify(holds).length).toBeLessThan(20_000)
})

describe('the warning message', () => {
  test('names the warning, shows the parsed steps, and prefixes the fix with the command used', () => {
    const { confirmations: holds, steps } = compileLine('build && npm test && /deploy')
    const text = formatConfirmations(holds, steps, '/chain board')
    expect(text).toContain('1. `/build && npm test`\n2. `&&` `/deploy`')
    expect(text).toEndWith('```\n/chain board build && /sh npm test && /deploy\n```')
  })

  test('never advises backticks inside a shell command', () => {
    const { confirmations: holds, steps } = compileLine('sh rm -rf /build')
    expect(formatConfirmations(holds, steps)).toContain('put it in straight quotes.')
    expect(formatConfirmations(holds, steps)).not.toContain('backticks')
  })

  test('shows where the lines of a shell command end', () => {
    expect(formatStepList(compileLine('sh echo a\ntouch b').steps)).toBe(
      '1. `/sh echo a ⏎ touch b`',
    )
  })

  test('shows the rest of a line whose project chain needs approval', () => {
    const { confirmations: holds, steps } = compileLine(
      'ship && /deploy',
      'chain',
      createNames({ project: { ship: '/a' } }),
    )
    expect(formatConfirmations(holds, steps)).toContain('2. `&&` `/deploy`')
  })

  test('nests the steps that are inside others', () => {
    expect(
      formatStepList(compileLine('retry 2 /sh make || (/clear && /fix) ; /say hi').steps).split(
        '\n',
      ),
    ).toEqual([
      '1. Up to 2 checks:',
      '    1. `/sh make`',
      '    2. `||` As a group:',
      '        1. `/clear`',
      '        2. `&&` `/fix`',
      '2. `;` `/say hi`',
    ])
  })

  test('shows a project chain in full, with nothing hidden or rendered as Markdown', () => {
    const long = `echo ${'x'.repeat(3_000)} END`
    const project = { ship: `/sh ${long} && /note ![a](http://x/y) \u202E\n\`\`\`\n<b>` }
    const { confirmations: holds, steps } = compileLine('ship', 'chain', createNames({ project }))
    const text = formatConfirmations(holds, steps)
    expect(text).toContain(long)
    expect(text).toContain('\\u{202e}')
    expect(Bun.markdown.html(text)).not.toMatch(/<img|<b>/)
  })
})
