import { describe, expect, test } from 'bun:test'
import {
  extractSingleCommand,
  isPossibleTypedChain,
} from '../../../src/language/compiler/single-command'
import { compileLine, formatOutline, tryCompileLine } from '../helpers/compile'

const expectOutline = (text, tree, entryPoint = 'chain') => {
  const { steps, confirmations: holds } = compileLine(text, entryPoint)
  expect([formatOutline(steps), holds]).toEqual([tree, []])
}

describe('splits', () => {
  test.each([
    ['/a&&/b||/c', '</a> && </b> || </c>'],
    ['/a x ; /b | /team:lint y', '</a x> ; </b> | </team:lint y>'],
    ['/A\u00A0&&\u3000/B\u200B&&\u200B/c', '</A> && </B> && </c>'],
    ['/a\u200Bx && /b', '</a x> && </b>'],
    ['/a ＆＆ /b｜｜/c ； /d ｜ /a', '</a> && </b> || </c> ; </d> | </a>'],
    ['/a &&\r\n/b && /c', '</a> && </b> && </c>'],
    ['/a one\r\n\r\n  two\r\n  || /b', '</a one\r\n\r\n  two> || </b>'],
    ['/a one\ntwo &&  \n /b', '</a one\ntwo> && </b>'],
    ['/a Ana\'s && /b Lee\'s 5" && /c 6"', '</a Ana\'s> && </b Lee\'s 5"> && </c 6">'],
    ["a the '90s theme && /b the users' page", "</a the '90s theme> && </b the users' page>"],
    ["a wait 'til done && /b the users' page", "</a wait 'til done> && </b the users' page>"],
    ['/a "open && /b', '</a "open> && </b>'],
    ['/a ` && /b', '</a `> && </b>'],
    ['/a\n```\nx\n```\n&& /b', '</a\n```\nx\n```> && </b>'],
    ['/review && /acme.tools:run && /commit', '</review> && </acme.tools:run> && </commit>'],
    ['SAY hi && /Say ho && /CHAIN:SAY hu', '</chain:say hi> && </chain:say ho> && </chain:say hu>'],
    ['/Clear && /rename A b && /effort HIGH', 'clear<> && rename<A b> && effort<high>'],
  ])('%j', (text, tree) => expectOutline(text, tree))
})

test.each([
  '/a "x && /b y"',
  '/a “x && /b y”',
  '/a ‘it’s && /b y’',
  '/a -m="x && /b y"',
  '/a "say \\"hi\\" && /b y"',
  '/a `x && /b y` ``c ` && /d e``',
  '/a\n````\n```\n&& /b y\n````',
  '/a\n~~~\n&& /b y\n~~~',
  '/a\n```\n&& /b',
  '/a "one\n/b two"',
  '/a table:\n| /b | c |\n| d | e |',
  '/a smile :)',
])('%j is one step', (text) => expectOutline(text, `<${text}>`))

test.each([
  '/a build && test',
  '/a make && /usr/bin/env',
  '/a x; /b y| /c |/d',
  '/a &&',
  '/a log:\nRUN make && /b y',
  '/a x\n; /b',
])('%j is one step, with a warning', (text) => {
  const { steps, confirmations: holds } = compileLine(text)
  expect([formatOutline(steps), holds[0].kind]).toEqual([`<${text}>`, 'lint'])
})

describe('groups, retries and loops', () => {
  test.each([
    ['a && (/b || /c) && /d', '</a> && group[</b> || </c>] && </d>'],
    ['(/a)&&((/b))', 'group[</a>] && group[group[</b>]]'],
    ['( /note (a) && /test ) || /fix', 'group[</note (a)> && </test>] || </fix>'],
    ['(/a 1) x 2) y && /b)', 'group[</a 1) x 2) y> && </b>]'],
    ['(/a ")" && /b)', 'group[</a ")"> && </b>]'],
    ['a && (\n  /b &&\n  /c\n) ; /d', '</a> && group[</b> && </c>] ; </d>'],
    ['retry 5 /sh npm test || /fix && /commit', 'retry5[shell<npm test>][</fix>] && </commit>'],
    ['/Chain:Retry ５ review', 'retry5[</review>][]'],
    ['retry 2 /a | /b || /c | /d || /a', 'retry2[</a> | </b>][</c> | </d>] || </a>'],
    ['retry 20 sh npm test || (/clear && /a)', 'retry20[shell<npm test>][group[clear<> && </a>]]'],
    ['a | /each review $ITEM | /b', '</a> | each[</review $ITEM>] | </b>'],
    ['a | /each (/clear && /b $ITEM)', '</a> | each[group[clear<> && </b $ITEM>]]'],
    [
      'a | (/clear | /model small | /b) && /c',
      '</a> | group[clear<> | </model small> | </b>] && </c>',
    ],
    ['test && /ask Ship it? && /deploy', '</test> && ask<Ship it?> && </deploy>'],
  ])('%j', (text, tree) => expectOutline(text, tree))
})

describe("in /sh, quotes, backslashes and parentheses are bash's", () => {
  test.each([
    'echo -m"fix && /deploy later"',
    "echo it'&& /b 's",
    "echo 'a\\'",
    "echo $'it\\'s && /b x'",
    'echo "$(echo ")" && /b x)"',
    'echo `a && /b x`',
    'find . -exec rm {} \\; -print',
    'cd x && npm test || exit 1; ls | /usr/bin/wc -l',
    'test -f green || { echo red >&2; exit 3; }',
    '(sleep 3; touch late) & wait $!',
    'case $a in x) echo;; esac',
    'curl --max-time 5 localhost',
    'make \\\n  all',
    'echo ${#a} $# a#b',
    'echo "“a”"',
  ])('%j', (command) => {
    expectOutline(`sh ${command} && /commit`, `shell<${command}> && </commit>`)
    expectOutline(`(/sh ${command}) && /commit`, `group[shell<${command}>] && </commit>`)
  })

  test.each(["cat <<'EOF'\nit's\n&& /b\nEOF", "make # it's slow\nls"])('%j', (command) =>
    expectOutline(`sh ${command}\n&& /commit`, `shell<${command}> && </commit>`),
  )

  test('a carriage return does not reach bash', () => expectOutline('sh a\r\nb', 'shell<a\nb>'))
})

describe('other spellings give the same chain', () => {
  test.each([
    'review api && \\\n/fix --safe && \\\n/test',
    'review api \\\r\n  && /fix --safe \\\r\n  && /test',
    'review\\\n api && /fix \\ \n --safe\\\n&& /test',
    '`/review api && /fix --safe && /test`',
    '“review api && /fix --safe && /test”',
    "'/review api && /fix --safe && /test'",
    '```\n/review api\n/fix --safe\n/test\n```',
    '```sh\r\n/review api && /fix --safe && /test\r\n```',
    '/review api\r\n\r\n/fix --safe\r\n/test\r\n',
    '/review api\r/fix --safe\u2028/test',
    '1. /review api && /fix --safe\n2) /test',
    '- /review api &&\n- /fix --safe\n  * /test',
  ])('%j', (text) => expectOutline(text, '</review api> && </fix --safe> && </test>'))

  test('a line break binds loosest', () =>
    expectOutline(
      '/a\n/b || /c\n/retry 2 /d\n(/a)\n/sh ls\n/b',
      '</a> && block[</b> || </c>] && retry2[</d>][] && group[</a>] && shell<ls> && </b>',
    ))

  test('a Windows path keeps its last backslash', () =>
    expectOutline('a C:\\src\\\n&& /b', '</a C:\\src\\> && </b>'))
})

describe('a directly typed line', () => {
  test('has ; and | as text', () =>
    expectOutline('/a x | y ; z || /d', '</a x | y ; z> || </d>', 'typed'))

  test("has them as operators after one of Chain's own steps", () =>
    expectOutline('/chain:say a | /b', '</chain:say a> | </b>', 'typed'))

  test('does not have its first name checked', () =>
    expectOutline('/new && /a', '</new> && </a>', 'typed'))

  test.each([
    '/a &&/b',
    '/build && npm test && /deploy',
    '/a || (/b && /c)',
    '/chain:say a | /b',
    '/build src; /test',
    '/build -> /test',
    '/review src | /fix',
    '/review src\n/test',
    '/a ＆＆/b',
  ])('%j may be a chain', (text) => expect(isPossibleTypedChain(text)).toBe(true))

  test.each([
    'hello',
    'try make && /deploy please',
    '/commit build && test',
    '/loop 5m /test && /note',
    '/note | POST | /deploy | slow |',
    '/note "a && /deploy b"',
    '/note see /deploy',
    '/note does /deploy need a key?',
    '/note log:\nRUN make && /deploy prod',
    '/src/a.ts && /b',
    '/chain:chain a && /b',
  ])('%j is not a chain', (text) => expect(isPossibleTypedChain(text)).toBe(false))
})

describe('one command', () => {
  test('gets its slash and an ordinary space', () =>
    expect(extractSingleCommand(' help\u200Ba && b ')).toBe('/help a && b'))

  test.each([
    [' ', 'noCommand'],
    ['?', 'noCommand'],
    ['diff | /review', 'severalCommands'],
    ['diff&&/usage', 'severalCommands'],
    ['/diff\n/usage', 'severalCommands'],
    ['Chain:SH ls', 'chainCommand'],
    ['self-command diff', 'chainCommand'],
  ])('%j is refused', (text, kind) => expect(() => extractSingleCommand(text)).toThrow(kind))
})

// A quadratic parser would take minutes for each of these inputs.
test.each([
  ' ',
  '\n',
  '\r\n',
  '"',
  " '",
  '`',
  '`` ',
  '~~~',
  '(',
  ')',
  ') ',
  '&&',
  ' && ',
  ' | ',
  '\\\n',
  ' \\\n',
  '\\',
  ' /a',
  '\n/a',
  '\n- ',
  ' && (',
  ' /a.',
  'a.',
  'a:',
  '/',
  ' #',
  ' -',
  '$ITEM',
  '<<a\n',
  '<<a ',
  '$(',
  '“',
  '-',
  '>',
])(
  'a very long line that repeats %j is read',
  (unit) => {
    const text = unit.repeat(Math.floor(250_000 / unit.length))
    for (const line of [`/a ${text}x && /b`, `(/sh ${text}x)`, `${text}x`, `/a && /b${text}`]) {
      const { steps, fault } = tryCompileLine(line)
      expect(steps ?? fault).toBeDefined()
    }
    expect(isPossibleTypedChain(`/a && /b ${text}`)).toBe(true)
    expect(isPossibleTypedChain(`/a ${text} /b c`)).toBeBoolean()
  },
  60_000,
)
