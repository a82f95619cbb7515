// `localix-chain install`, `doctor` and `uninstall` on Claude Code.
import { afterEach, beforeEach, describe, expect, setDefaultTimeout, test } from 'bun:test'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { CLI, runProgram, writeTextFile } from '../../integration/cli/helpers'
import { createEnvironment } from './environment'

describe.skipIf(!process.env.CHAIN_TEST_CLAUDE_MODE)('the command line on Claude Code', () => {
  setDefaultTimeout(180_000)
  let environment
  let requestCount
  beforeEach(() => {
    requestCount = 0
    environment = createEnvironment(() => ({ text: `Reply ${++requestCount}` }))
  })
  afterEach(async () => {
    await environment.close()
    expect(requestCount).toBe(0)
  })

  const getPath = (path) => join(environment.home, '.claude', path)
  const runCommand = (...argv) => runProgram(argv, environment.home, { env: environment.env })
  async function expectCli(args, code, part) {
    const result = await runCommand('node', CLI, ...args)
    expect(result).toEqual({ code, text: expect.stringContaining(part) })
  }

  test('install repairs a disabled and outdated copy, and uninstall keeps the data', async () => {
    await expectCli(['doctor'], 1, 'It is not installed.')
    await expectCli(['install'], 0, 'Chain is enabled.')
    expect(existsSync(join(environment.home, '.localix/mini-apps'))).toBe(false)

    await runCommand('claude', 'plugin', 'disable', 'chain@localix-chain')
    await expectCli(['doctor'], 1, 'It is disabled.')
    const manifestPath = getPath('chain-marketplace/chain/.claude-plugin/plugin.json')
    const manifest = JSON.parse(readFileSync(manifestPath, 'utf8'))
    writeTextFile(manifestPath, JSON.stringify({ ...manifest, version: '0.2.9' }))
    await expectCli(['doctor'], 1, 'found 0.2.9')
    await expectCli(['install'], 0, 'Chain is enabled.')

    const saved = await runCommand('claude', '--print', '/chain save greet /sh echo hello')
    expect(saved.text).toContain('greet')
    await expectCli(['uninstall'], 0, 'Removed the plugin')
    expect(existsSync(getPath('chain-marketplace'))).toBe(false)
    expect((await runCommand('claude', 'plugin', 'marketplace', 'list')).text).not.toContain(
      'chain',
    )
    await expectCli(['install'], 0, 'Chain is enabled.')
    expect((await runCommand('claude', '--print', '/chain greet')).text).toContain('Finished')
  })

  test("a project's copy outlives the user's", async () => {
    const project = ['--project', environment.directory]
    await expectCli(['install', ...project], 0, 'Chain is enabled.')
    await expectCli(['doctor'], 1, 'It is not installed.')
    await expectCli(['install'], 0, 'Chain is enabled.')
    await expectCli(['uninstall'], 0, `kept for the copy in ${environment.directory}`)
    await expectCli(['doctor', ...project], 0, 'ok    The mod')
    await expectCli(['uninstall', ...project], 0, 'Removed the plugin')
    expect(existsSync(getPath('chain-marketplace'))).toBe(false)
  })

  test('doctor reports hooks that are turned off, and install restores deleted files', async () => {
    await expectCli(['install'], 0, 'Chain is enabled.')
    rmSync(getPath('chain-marketplace'), { recursive: true })
    await expectCli(['install'], 0, 'Chain is enabled.')
    const settings = JSON.parse(readFileSync(getPath('settings.json'), 'utf8'))
    writeTextFile(getPath('settings.json'), JSON.stringify({ ...settings, disableAllHooks: true }))
    await expectCli(['doctor'], 1, 'disableAllHooks')
  })
})
