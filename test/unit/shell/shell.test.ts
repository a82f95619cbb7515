import { afterEach, beforeEach, describe, expect, test } from 'bun:test'
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { MAX_PIPED_LENGTH } from '../../../src/engine/model/limits'
import { OMISSION_MARKER } from '../../../src/shared/text'
import { checkShell, startShell } from './helpers'

const isLinux = process.platform === 'linux'
const before = { ...process.env }
let cwd = ''

beforeEach(() => {
  cwd = realpathSync(mkdtempSync(join(tmpdir(), 'chain-shell-')))
})
afterEach(() => {
  for (const name of ['PATH', 'HOME', 'SHLVL', 'ITEM', 'BASH_ENV']) {
    if (name in before) process.env[name] = before[name]
    else delete process.env[name]
  }
  rmSync(cwd, { recursive: true, force: true })
})

const startCommand = (text, overrides = {}) => startShell({ text, cwd, env: {}, ...overrides })
const run = (text, overrides = {}): Promise<any> => startCommand(text, overrides).ended // oxlint-disable-line typescript/no-explicit-any
const fileExists = (file) => existsSync(join(cwd, file))

async function waitUntil(isTrue) {
  while (!(await isTrue())) await Bun.sleep(5)
}

async function readChildPid() {
  await waitUntil(() => fileExists('pid') && readFileSync(join(cwd, 'pid'), 'utf8').endsWith('\n'))
  return Number(readFileSync(join(cwd, 'pid'), 'utf8'))
}

function isAlive(pid) {
  const state = isLinux
    ? Bun.spawnSync(['cut', '-d', ' ', '-f3', `/proc/${pid}/stat`])
    : Bun.spawnSync(['ps', '-o', 'state=', '-p', `${pid}`])
  return /^[^Z]/.test(state.stdout.toString().trim())
}

const HANG = `sh -c 'echo $$ >pid; exec sleep 600'`
const WAIT_FOR_PID = 'until [ -s pid ]; do :; done'

describe('the exit result', () => {
  test.each([
    ['echo out; echo err >&2; exit 3', 3, 'out\n', 'err\n'],
    ['false; echo on', 1, '', ''],
    ['false | cat', 1, '', ''],
    ['false || echo on', 0, 'on\n', ''],
    ['# only a comment', 0, '', ''],
    ['cat; echo $LINENO $#\necho $LINENO', 0, '1 0\n2\n', ''],
    ['echo a >/dev/stdout; echo b | tee /dev/stderr', 0, 'a\nb\n', 'b\n'],
    ['exec 3>three; echo b > >(cat | cat)', 0, 'b\n', ''],
    ['exit 127', 127, '', ''],
    ['command -v no-such || echo none', 0, 'none\n', ''],
  ])('%j', async (text, code, stdout, stderr) => {
    expect(await run(text)).toEqual({ kind: 'exited', code, stdout, stderr, isTruncated: false })
  })

  test('a command that crashes fails, and a shell that is killed is killed', async () => {
    expect(await run(`sh -c 'kill -9 $$'`)).toMatchObject({ kind: 'exited', code: 137 })
    expect(await run('echo a; kill -9 $$')).toEqual({
      kind: 'killed',
      signal: 'SIGKILL',
      stdout: 'a\n',
      isTruncated: false,
      stderr: '',
    })
  })

  test('a file that cannot be run, or a suite that misses a command, only fails', async () => {
    expect(await run('touch plain; ./plain')).toMatchObject({ kind: 'exited', code: 126 })
    expect(await run(`bash -c 'no-such; exit 1'`)).toMatchObject({ kind: 'exited', code: 1 })
  })

  test.each(['no-such', 'no-such 2>&1 | tail', './no-such', 'sh -c no-such', 'env no-such'])(
    '%j is not found',
    async (text) => {
      expect(await run(text)).toEqual({
        kind: 'not-found',
        stderr: expect.stringContaining('no-such'),
      })
    },
  )

  const hasHandler = Bun.spawnSync(['bash', '-c', '((BASH_VERSINFO > 3))']).success
  test
    .if(hasHandler)
    .each([
      'no-such || touch ran',
      '(no-such 2>/dev/null || touch ran)',
      '! no-such; touch ran',
      'test -z "$(no-such)" && touch ran',
      'set -m; no-such | cat || touch ran',
    ])('%j ends at the missing command', async (text) => {
    expect(await run(text)).toEqual({
      kind: 'not-found',
      stderr: 'bash: no-such: command not found\n',
    })
    expect(fileExists('ran')).toBe(false)
  })
})

describe('job input', () => {
  test('items and arguments stay text, and are never inherited', async () => {
    const env = { ITEM: '$(touch ran) "é"\n*', ARGUMENTS: '`touch ran`' }
    const { stdout } = await run('printf %s "$ITEM|$ARGUMENTS|$PWD"', { env })
    expect(stdout).toBe(`${env.ITEM}|${env.ARGUMENTS}|${cwd}`)
    expect(fileExists('ran')).toBe(false)
    process.env.ITEM = 'outer'
    expect((await run('echo ${ITEM-unset}', { env: { ITEM: undefined } })).stdout).toBe('unset\n')
  })

  test('input arrives whole, and need not be read', async () => {
    const stdin = `\uFEFF${'é😀\n'.repeat(200_000)}`
    expect((await run('cat /dev/stdin', { stdin })).stdout === stdin).toBe(true)
    expect(await run('true', { stdin })).toMatchObject({ kind: 'exited', code: 0 })
  })

  test('.bashrc is not read, and BASH_ENV cannot unset the options', async () => {
    await Bun.write(join(cwd, '.bashrc'), 'echo rc')
    await Bun.write(join(cwd, 'env'), 'echo env; set +e +o pipefail')
    Object.assign(process.env, { HOME: cwd, SHLVL: '0', BASH_ENV: join(cwd, 'env') })
    const end = await run('false | cat; echo on', { stdin: 'a' })
    expect(end).toMatchObject({ code: 1, stdout: 'env\n' })
  })

  test.each([
    [{ cwd: '/no/such/directory' }, 'the working directory is missing'],
    [{ env: { ITEM: 'a\0b' } }, '$ITEM contains a NUL'],
    [{ env: { ARGUMENTS: 'é'.repeat(1_000_000) } }, '$ARGUMENTS is longer'],
    [{ text: `: ${'é'.repeat(999_998)}` }, 'the command is longer'],
  ])('case %# does not start', async (overrides, why) => {
    expect(await run('true', overrides)).toEqual({
      kind: 'not-started',
      reason: expect.stringContaining(why),
    })
  })

  test('bash is missing from the current PATH', async () => {
    for (const path of [cwd, '']) {
      process.env.PATH = path
      expect(await run('true')).toEqual({ kind: 'no-bash' })
      expect(await checkShell('true')).toEqual({ kind: 'no-bash' })
    }
  })
})

describe('output', () => {
  test('is complete up to the limit, and keeps its head and tail beyond it', async () => {
    const full = 'a'.repeat(MAX_PIPED_LENGTH)
    const whole = await run('cat', { stdin: full })
    expect([whole.isTruncated, whole.stdout === full]).toEqual([false, true])
    expect((await run('cat; echo', { stdin: full })).isTruncated).toBe(true)
    for (const edge of ['<', '<<']) {
      const stdin = `${edge}${'😀'.repeat(MAX_PIPED_LENGTH)}${edge}`
      const { stdout, stderr } = await run('tee /dev/stderr', { stdin })
      expect(stdout.replace(/(?:😀){1,1000}/gu, '')).toBe(edge + OMISSION_MARKER + edge)
      expect(stderr.replaceAll('😀', '')).toBe(edge + OMISSION_MARKER + edge)
      expect(stdout.length).toBeLessThanOrEqual(MAX_PIPED_LENGTH)
      expect(stderr.length).toBeLessThanOrEqual(16_000)
    }
  })

  // Runs in a subprocess: heap left by other tests would delay garbage collection.
  test('a flood of output does not block the process, and memory stays bounded', async () => {
    const script = `
      import { startShell } from ${JSON.stringify(join(import.meta.dir, 'helpers'))}
      const initialRss = process.memoryUsage.rss()
      const text = 'yes >&2 & head -c 500000000 /dev/zero; touch flooded; yes'
      const shell = startShell({ text, cwd: process.cwd(), env: {} })
      while (!(await Bun.file('flooded').exists())) await Bun.sleep(5)
      const grown = process.memoryUsage.rss() - initialRss
      shell.kill()
      console.log(JSON.stringify({ grown, kind: (await shell.ended).kind }))`
    const child = Bun.spawn([process.execPath, '-e', script], { cwd, timeout: 50_000 })
    const { grown, kind } = await new Response(child.stdout).json()
    expect(grown).toBeLessThan(250e6)
    expect(kind).toBe('killed')
  }, 60_000)

  test.if(isLinux)('no descriptor is left open', async () => {
    await run('true')
    const open = readdirSync('/proc/self/fd').length
    for (let i = 0; i < 20; i++) await Promise.all([run('echo a'), run('\0')])
    expect(readdirSync('/proc/self/fd').length).toBeLessThan(open + 10)
  })
})

const DETACH = `require('child_process').spawn('sh', ['-c', 'echo $$ >pid; exec sleep 600'], { detached: true, stdio: 'ignore' }).unref()`
const CHILDREN = [
  `${HANG} &`,
  `nohup ${HANG} >/dev/null 2>&1 &`,
  `set -m; ${HANG} &`,
  `cat >detach.cjs <<'END'\n${DETACH}\nEND\n'${process.execPath}' detach.cjs`,
  ...(isLinux
    ? [`setsid -f ${HANG} >&- 2>&- 217>&-`, `timeout 600 ${HANG} &`, `set -m; env -i ${HANG} &`]
    : []),
]

describe('nothing outlives a job', () => {
  test.each(CHILDREN)('at its exit: %j', async (child) => {
    const end = await run(`${child}\n${WAIT_FOR_PID}; echo last`)
    expect(end).toMatchObject({ kind: 'exited', code: 0, stdout: 'last\n' })
    expect(isAlive(await readChildPid())).toBe(false)
  })

  test.each([...CHILDREN, ...(isLinux ? [`setsid env -i ${HANG} &`] : [])])(
    'at a kill: %j',
    async (child) => {
      const shell = startCommand(`${child}\nsleep 600 || touch ran`)
      const pid = await readChildPid()
      expect(isAlive(pid)).toBe(true)
      shell.kill()
      expect(await shell.ended).toMatchObject({ kind: 'killed', signal: 'SIGTERM' })
      expect([isAlive(pid), fileExists('ran')]).toEqual([false, false])
    },
  )

  test('a killed job may clean up, but does not count as a success', async () => {
    const shell = startCommand(`trap 'echo clean; exit 0' TERM; ${HANG} & wait`)
    await readChildPid()
    shell.kill()
    shell.kill()
    expect(await shell.ended).toMatchObject({ kind: 'killed', stdout: 'clean\n' })
  })

  test('one that ignores SIGTERM gets SIGKILL', async () => {
    const shell = startCommand(`trap '' TERM; ${HANG}`)
    const pid = await readChildPid()
    shell.kill()
    expect(await shell.ended).toMatchObject({ kind: 'killed', signal: 'SIGKILL' })
    expect(isAlive(pid)).toBe(false)
  }, 20_000)

  test('an immediate kill ends that job and no other', async () => {
    const [first, other] = [startCommand('sleep 600'), startCommand(HANG)]
    first.kill()
    expect((await first.ended).kind).toBe('killed')
    expect(isAlive(await readChildPid())).toBe(true)
    other.kill()
    await other.ended
  })

  test.if(isLinux)('a detached child does not delay the end', async () => {
    const end = await run(`setsid -f env -i ${HANG}; ${WAIT_FOR_PID}; echo last`)
    process.kill(await readChildPid())
    expect(end).toMatchObject({ kind: 'exited', stdout: 'last\n' })
  })

  test.each([
    [`process.kill(process.pid, 'SIGKILL')`, `${CHILDREN[3]}\nsleep 600`],
    ['shell.kill(); process.exit()', `trap '' TERM; ${HANG}`],
  ])(
    'when the host ends by %s',
    async (ending, text) => {
      const helpersPath = JSON.stringify(join(import.meta.dir, 'helpers'))
      const script = `const { startShell } = await import(${helpersPath})
        const shell = startShell(${JSON.stringify({ text, cwd, env: {} })})
        await Bun.stdin.text()
        ${ending}`
      const host = Bun.spawn([process.execPath, '-e', script], { stdin: 'pipe' })
      const pid = await readChildPid()
      expect(isAlive(pid)).toBe(true)
      await host.stdin.end()
      await host.exited
      await waitUntil(() => !isAlive(pid))
    },
    20_000,
  )
})

describe('checkShell', () => {
  test.each(['if true', 'echo "a', 'a &&', '[[ a b ]]'])('refuses %j', async (text) => {
    expect(await checkShell(text)).toEqual({
      kind: 'syntax',
      message: expect.stringMatching(/^line \d/),
    })
  })

  test('does not execute a valid script', async () => {
    const touch = `touch '${cwd}/ran'`
    for (const text of [touch, `echo $(${touch})`, '-x', 'no-such', 'cat <<END\na']) {
      expect(await checkShell(text)).toBeUndefined()
    }
    expect(fileExists('ran')).toBe(false)
  })
})
