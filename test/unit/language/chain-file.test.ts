import { expect, test } from 'bun:test'
import { parseProjectFile } from '../../../src/language/syntax/project-file'
import { createNames, formatOutline, tryCompileLine } from '../helpers/compile'

const compileFile = (ship) => tryCompileLine('ship', 'chain', createNames({ project: { ship } }))

const FILES = [
  ['/review\n# tests must pass\n/test\n#\n/commit\n# end', '</review> && </test> && </commit>'],
  ["#!x\n/a  # it's first && /deploy\n  # /deploy\n/b #12", '</a> && </b #12>'],
  ['/a\n/test\n  # on failure\n  || /fix\n/c', '</a> && block[</test> || </fix>] && </c>'],
  ['/a && # then\n/b\n| /c\n; /d', '</a> && </b> | </c> ; </d>'],
  ['/a one # 1\n# 2\n  two\n\n## three\n/b', '</a one\n  two\n\n## three> && </b>'],
  [
    '/a routes:\n- /health is slow\n| x | y |\n/sh ls',
    '</a routes:\n- /health is slow\n| x | y |> && shell<ls>',
  ],
  ['/a paths\n- /tmp\n- /etc\n/b', '</a paths\n- /tmp\n- /etc> && </b>'],
  [
    '/a x\n1. /test/a.ts\n2. `/deploy` is slow\n3. read what /build has printed\n/b',
    '</a x\n1. /test/a.ts\n2. `/deploy` is slow\n3. read what /build has printed> && </b>',
  ],
  ['/a "x # y\n/deploy"\n/b', '</a "x # y\n/deploy"> && </b>'],
  ['/a\n```\n# x\n/deploy\n```\n/b', '</a\n```\n# x\n/deploy\n```> && </b>'],
  ['/sh cat <<EOF\n# x\n/deploy\nEOF\n# y\n/b', 'shell<cat <<EOF\n# x\n/deploy\nEOF> && </b>'],
  [
    "/sh a # it's /test\n# b && /deploy\nc\n# d\n/b",
    "shell<a # it's /test\n# b && /deploy\nc> && </b>",
  ],
  ['/sh ```\na\n/bin\n``` # x\n/b', 'shell<a\n/bin> && </b>'],
  [
    '( # start\n  /sh a # (fast)\n  /b\n  # end\n) || /fix',
    'group[shell<a # (fast)> && </b>] || </fix>',
  ],
  [
    '(/sh case $x in\n  a)\n  b;;\nesac\n)\n/c',
    'group[shell<case $x in\n  a)\n  b;;\nesac>] && </c>',
  ],
  ['/retry 2 # twice\n  /test\n  || /fix\n/c', 'retry2[</test>][</fix>] && </c>'],
  ['1. /a\n# x\n2. /b\n   || /fix', '</a> && block[</b> || </fix>]'],
  ['---\ndescription: Ship\n---\n#x\nreview \\\n  src\n/b', '</review src> && </b>'],
]

test.each(FILES)('%j, with any line ends', (file, expected) => {
  for (const lineEnd of ['\n', '\r\n', '\r']) {
    const { steps, fault } = compileFile(`${file}\n`.replaceAll('\n', lineEnd))
    expect(fault ?? formatOutline(steps[0].steps)).toBe(expected)
  }
})

test.each([
  ['# Ship\n\n/build && npm test\n/deploy', 'danglingOperator', 3],
  ['/build\nnpm test\n/deploy', 'missingSlash', 1],
  ['/a\n/note one\ntwo && /test\n/deploy', 'midLineOperator', 3],
  ['/review src\n- /sh false\n2. /commit', 'commandInList', 2],
  ['/sh make\n# gate\n- /test', 'commandInList', 3],
  ['/review src\n- /ask is it ready?\n/commit', 'commandInList', 2],
  ['/review src\n- /tmp\n- (/TEST || /fix)', 'commandInList', 3],
  ['1. /review src\n   - [ ] /test\n2. /commit', 'commandInList', 2],
  ['/note one\ntwo |\n/review', 'danglingOperator', 2],
  ['/a\n/sh make # x && /test', 'comment', 2],
  ['/note x\n```\n/test\n/deploy', 'strayQuote', 2],
  ['/a\n/sh cat <<EOF\n  x\n  EOF\n/deploy', 'shellTruncatedHeredoc', 2],
  ['--unattended\n/a\n/sh npm test | head', 'shellEarlyExitPipe', 3],
  ['/a\n\u001B[32m/test\u001B[0m\n/deploy', 'hiddenPrefix', 2],
  ['/a\n\u200E/test\n/deploy', 'hiddenPrefix', 2],
  ['/a\n(/b\n/c', 'unclosedGroup', 2],
  ['/a\n\n/retry x /b', 'invalidCount', 3],
  ['/a\n/b\n/effort huge', 'invalidEffort', 3],
  ['/a\n/ship', 'cycle', 2],
  ['1. /a\n2. run the tests\n3. /deploy', 'invalidListLine', 2],
  ['# x\n--fast\n/a', 'unknownOption', 2],
  ['---\ndescription: x\n/a', 'unclosedFrontMatter', 1],
  ['---\nname: x\ndescription: a: b\n---\n/a', 'invalidFrontMatter', 3],
  ['---\nname: x\nmax-cost: 5\n---\n/a', 'unknownFrontMatterKey', 3],
  ['---\narguments:\n  - stage: x\n---\n/a', 'invalidParameterList', 2],
  ['---\narguments: [ITEM]\n---\n/a', 'invalidParameterName', 2],
  ['---\narguments: a a\n---\n/a', 'invalidParameterName', 2],
])('%j is refused with %s at line %i', (file, kind, lineNumber) => {
  const { fault } = compileFile(file)
  expect([fault.warning?.rule ?? fault.kind, fault.lineNumber]).toEqual([kind, lineNumber])
})

test.each([
  '-',
  '*',
  '+',
  '•',
  '1.',
  '1)',
  '(1)',
  'a.',
  '1000.',
  '- [ ]',
  '1. [X]',
  '[ ]',
  'then',
  `${' '.repeat(40)}-`,
  '\t-\t',
])('a command after the list marker %j is never silently read as text', (marker) => {
  const text = `/review src\n${marker} /sh test -f a.ts\nand report`
  const { fault } = compileFile(text)
  expect([fault.warning.rule, fault.lineNumber]).toEqual(['commandInList', 2])
  expect(tryCompileLine(text).confirmations).toMatchObject([{ rule: 'multilineCommand' }])
})

test('the description is that of the front matter, or else the first comment', () => {
  const files = ['---\ndescription: One\n---\n# Two\n/a', '---\n---\n\n## Two\n/a']
  expect(files.map((file) => parseProjectFile(file).description)).toEqual(['One', 'Two'])
})

test.each(['\n', '# x\n', '(\n'])('a file with 25,000 lines of %j is read', (line) =>
  expect(compileFile(`/a\n${line.repeat(25_000)}x\n/b`).steps[0].steps).toHaveLength(2),
)
