import { expect, test } from 'bun:test'
import { compileLine, tryCompileLine } from '../helpers/compile'

test.each([
  ['npm test | head -20', 'shellEarlyExitPipe'],
  ['npm test 2>&1 | cat | grep -Eq passed', 'shellEarlyExitPipe'],
  ['find . -delete -print | head', 'shellEarlyExitPipe'],
  ['git push | /usr/bin/head -1', 'shellEarlyExitPipe'],
  ['for f in *; do make "$f"; done | head', 'shellEarlyExitPipe'],
  ['a & b & wait', 'shellBareWait'],
  ['! grep -r TODO src; make', 'shellIgnoredNegation', '! grep -r TODO src || exit; make'],
  [
    'for f in *; do ! grep x "$f"; done',
    'shellIgnoredNegation',
    'for f in *; do ! grep x "$f" || exit; done',
  ],
  ['make && echo ok || echo bad', 'shellEchoedFailure', 'make && echo ok || { echo bad; exit 1; }'],
  [
    'a && for f in *; do b; done; c',
    'shellIgnoredFailure',
    'a && for f in *; do b; done || exit; c',
  ],
  ['if a; then b && c; fi; d', 'shellIgnoredFailure', 'if a; then b && c || exit; fi; d'],
  ['a && cat <<E\r\nx\r\nE\r\nb', 'shellIgnoredFailure', 'a && cat <<E || exit\r\nx\r\nE\r\nb'],
  ['(a && b; c)', 'shellIgnoredFailure', '(a && b || exit; c)'],
  ['a && b; if c', 'shellIgnoredFailure'],
])('/sh %j gets %s, and any suggested command passes bash -n', (command, rule, ...rest) => {
  const [expected] = rest
  const [warning] = compileLine(`sh ${command}`).confirmations
  expect([warning.rule, warning.suggestedFix]).toEqual([rule, expected && `sh ${expected}`])
  if (!expected) return
  const [{ text }] = compileLine(warning.suggestedFix).steps
  expect(Bun.spawnSync(['bash', '-nc', text]).exitCode).toBe(0)
})

test.each([
  'a && for f in *; do b; done',
  '! git diff | grep -q MARK',
  'seq 200000 | head -2',
  'git -C web log | sort | head',
  'git ls-files | xargs -n 9 grep x | head',
  'node --version | grep -q v26',
  'npm test | tail -20',
  'a & pid=$!; b; wait "$pid"',
  'make; ! grep TODO out',
  'if ! make; then echo no; exit 1; fi; ls',
  '! a || b; c',
  'make && echo ok || { echo bad; exit 1; }',
  'x=$(test -f a && echo yes || echo no); echo "$x"',
  `echo 'wait; a | head' "“a”" # b && c; d ’`,
])('/sh %j gets no warning', (command) =>
  expect(compileLine(`sh ${command}`).confirmations).toEqual([]),
)

test.each(
  [`echo ${'x'.repeat(131_072)}`, '$('.repeat(20_000), 'a() '.repeat(30_000)].map((command, i) => [
    i,
    command,
  ]),
)('oversized shell command %i is refused', (_, command) =>
  expect(tryCompileLine(`sh ${command}`).fault.kind).toBe('shellTooLarge'),
)

test.each([
  ['/note never run && /deploy', 'commandInProse'],
  ['/note don’t use && /deploy', 'commandInProse'],
  ['/note never run make && /deploy', 'commandInProse'],
  ['/review the last run && /deploy', undefined],
  ['/fix it but do not run tests && /commit', undefined],
])('%j gets %s', (line, rule) =>
  expect(compileLine(line, 'typed').confirmations[0]?.rule).toBe(rule),
)

test.each(['npm publish --dry-run', 'make --keep-going', 'curl --max-time 5 localhost'])(
  "a program's option that Chain also has needs no confirmation: %s",
  (command) => {
    expect(compileLine(`build && /sh ${command}`).confirmations).toEqual([])
  },
)
