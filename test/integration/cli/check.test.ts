import { expect, test } from 'bun:test'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createTempDirectory, registerHostCleanup, runCli } from './helpers'

registerHostCleanup()

function checkFiles(files, ...extraPaths) {
  const home = createTempDirectory()
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text)
  return runCli(home, 'check', ...Object.keys(files), ...extraPaths)
}

test('valid files pass, whatever commands and values they use', async () => {
  const result = await checkFiles({
    'ship.chain': '\uFEFFreview \uFFFD $ARGUMENTS\r\n# gate\r\n/inner low\r\n',
    'inner.chain': '---\narguments: level\n---\n/effort $level\n/sh make',
    'loop-over.chain': '/each /review $ITEM',
  })
  expect(result).toEqual({ code: 0, text: '3 chain files checked, no problems.\n' })
})

test('each invalid file gets file:line: message, and the exit code is 1', async () => {
  const { code, text } = await checkFiles(
    {
      'lint.chain': '# Ship\n/build && npm test\n/deploy',
      'bash.chain': '/build\n\n/sh if true',
      'call.chain': '/build\n/version',
      'version.chain': '---\narguments: [number]\n---\n/sh npm version "$number"',
      'bare.chain': 'git pull',
      'latin.chain': Buffer.from('/note café', 'latin1'),
      'help.chain': '/build',
    },
    'missing.chain',
  )
  expect([code, ...text.trimEnd().split('\n')]).toEqual([
    1,
    ...[
      /^lint.chain:2: .*operator/,
      /^bash.chain:3: .*syntax error/,
      /^call.chain:2: .*needs a value for `number`/,
      /^bare.chain:1: .*shell command/,
      /^latin.chain:1: .*UTF-8/,
      /^help.chain:1: Chain ignores/,
      /^missing.chain:1: .*does not exist/,
    ].map((pattern) => expect.stringMatching(pattern)),
  ])
})

test('no file is an error', async () => expect((await checkFiles({})).code).toBe(1))
