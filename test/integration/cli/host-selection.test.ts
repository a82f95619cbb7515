// Which hosts the command line acts on.
import { expect, test } from 'bun:test'
import { chmodSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import {
  CLI,
  createTempDirectory,
  expectToContainAll,
  registerHostCleanup,
  runCli,
  runProgram,
  startBareLocalix,
  writeTextFile,
} from './helpers'

registerHostCleanup()

/** Runs the command line with a `claude` that reports `version`, and fails for any other command. */
function runWithClaude(version, home, ...args) {
  const path = join(createTempDirectory(), 'claude')
  writeTextFile(
    path,
    `#!/bin/sh\ntest "$1" = --version || { echo broken >&2; exit 3; }\necho "${version} (Claude Code)"\n`,
  )
  chmodSync(path, 0o755)
  return runProgram(['node', CLI, ...args], home, { env: { CLAUDE_CODE_EXECUTABLE: path } })
}

test('an old Claude Code is refused when it is the only host', async () => {
  const home = createTempDirectory()
  const { code, text } = await runWithClaude('2.1.99', home, 'install')
  expectToContainAll(text, 'Claude Code 2.1.99 is too old', 'claude update')
  expect([code, readdirSync(home)]).toEqual([1, []])
})

test('an old Claude Code is skipped when Localix is present', async () => {
  const { code, text } = await runWithClaude('2.1.99', (await startBareLocalix()).home, 'install')
  expectToContainAll(text, 'Skipped Claude Code. Claude Code 2.1.99', 'Chain is enabled.')
  expect(code).toBe(0)
})

test('a failure for Claude Code exits with 1, and Localix is still installed', async () => {
  const { code, text } = await runWithClaude('2.2.0', (await startBareLocalix()).home, 'install')
  expectToContainAll(text, 'exited with 3: broken', 'Chain is enabled. Try this in Localix')
  expect(code).toBe(1)
})

test('a Localix without mini app hooks is skipped in favour of Claude Code', async () => {
  const { home, installs } = await startBareLocalix()
  installs.release = { version: '0.1.0-beta.31' }
  const { text } = await runWithClaude('2.2.0', home, 'install')
  expectToContainAll(text, 'Skipped Localix Studio. Localix 0.1.0-beta.31', '== Claude Code')
})

test('--host selects one host, and names the valid values', async () => {
  const { home, host } = await startBareLocalix()
  expect(await runCli(home, 'install', '--host', 'Claude-Code')).toEqual({
    code: 1,
    text: expect.stringContaining('no-claude was not found'),
  })
  expect((await runCli(home, 'install', '--host', 'x')).text).toContain('localix or claude-code')
  expect(host.requests).toEqual([])
})
