// A job's log, its recent output, and its output streams without FFI.
import { afterEach, beforeEach, expect, test } from 'bun:test'
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { cleanTerminalText } from '../../../src/shared/terminal-text'
import { OMISSION_MARKER } from '../../../src/shared/text'
import { startShell } from './helpers'

let cwd = ''
let logPath = ''
beforeEach(() => {
  cwd = mkdtempSync(join(tmpdir(), 'chain-shell-'))
  logPath = join(cwd, 'log')
})
afterEach(() => rmSync(cwd, { recursive: true }))

const startJob = (text) => startShell({ text, cwd, env: {}, logPath })

test.each([
  ['\u001B[1;31mred\u001B[0m\n', 'red\n'],
  ['\u001B]8;;file:///a\u0007link\u001B]8;;\u0007', 'link'],
  ['a\r\nb\r\n', 'a\nb\n'],
  ['1%\r50%\r100%\r\ndone', '100%\ndone'],
  ['\r1%\u001B[K\r100%\r\u001B[K', '100%'],
])('%j is cleaned to %j', (text, expected) => {
  expect(cleanTerminalText(text)).toBe(expected)
})

test('the log has both streams as plain text, and only its owner can read it', async () => {
  const text = String.raw`printf '\033[31mred\033[0m\n'; printf '%s\r' {1..20000} >&2; echo >&2`
  expect(await startJob(text).ended).toMatchObject({ logPath, stderr: '20000\n' })
  expect(readFileSync(logPath, 'utf8').split('\n').toSorted()).toEqual(['', '20000', 'red'])
  expect(statSync(logPath).mode & 0o777).toBe(0o600)
})

test('a command without output creates no log', async () => {
  expect([(await startJob('true').ended).logPath, existsSync(logPath)]).toEqual([undefined, false])
})

test('a log is complete up to 9 MB', async () => {
  await startJob('yes abcdefgh | head -n 1000000').ended
  expect(readFileSync(logPath, 'utf8') === 'abcdefgh\n'.repeat(1_000_000)).toBe(true)
})

test('a longer log keeps its start and its end within 10 MB', async () => {
  await startJob('echo first; yes €€€€€€€€€ | head -n 600000; echo last').ended
  const text = readFileSync(logPath, 'utf8')
  expect(statSync(logPath).size).toBeWithin(9_000_000, 10_000_001)
  expect([text.slice(0, 5), text.includes(OMISSION_MARKER), text.slice(-5)]).toEqual([
    'first',
    true,
    'last\n',
  ])
})

test('a log that cannot be written does not change the result', async () => {
  logPath = join(cwd, 'missing/log')
  const result = await startJob('echo ok').ended
  expect([result.code, result.stdout, result.logPath]).toEqual([0, 'ok\n', undefined])
})

test('recent output includes an unterminated line', async () => {
  const shell = startJob(String.raw`printf 'first\n1%%\r\033[1m50%%'; sleep 600`)
  while (!shell.getRecentOutput().includes('50')) await Bun.sleep(5)
  const recentOutput = shell.getRecentOutput()
  shell.kill()
  await shell.ended
  expect(recentOutput).toBe('first\n50%')
})

test.if(process.platform === 'linux')('a job runs where bun:ffi is unavailable', async () => {
  const texts = [
    'echo a >/dev/stdout; echo b >/dev/stderr; true & wait; cat; exit 3',
    'no-such',
    '{ ls -l /proc/[0-9]*/fd/0 2>&- || :; } | grep -F "$(readlink /proc/$$/fd/217)" | wc -l',
  ]
  const script = `
    process.getBuiltinModule = () => { throw new Error('bun:ffi is disabled') }
    const { startShell } = await import(${JSON.stringify(join(import.meta.dir, 'helpers'))})
    const runScript = (text) => startShell({ text, cwd: '/', env: {}, stdin: 'input' }).ended
    console.log(JSON.stringify(await Promise.all(${JSON.stringify(texts)}.map(runScript))))`
  expect(
    await new Response(Bun.spawn([process.execPath, '-e', script]).stdout).json(),
  ).toMatchObject([
    { kind: 'exited', code: 3, stdout: 'a\ninput', stderr: 'b\n' },
    { kind: 'not-found', stderr: 'bash: no-such: command not found\n' },
    // The relay reads the job's stderr as its stdin.
    { stdout: '1\n' },
  ])
})
