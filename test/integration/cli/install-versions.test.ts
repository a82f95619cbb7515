// The check of Localix's version.
import { expect, test } from 'bun:test'
import {
  startBareLocalix,
  runCli,
  registerHostCleanup,
  expectToContainAll,
  readFiles,
} from './helpers'

registerHostCleanup()

test.each([
  [{ version: '0.1.0-beta.9' }, '0.1.0-beta.9 is too old'],
  [{ version: '0.1.0-beta.29' }, '0.1.0-beta.29 is too old'],
  [{ version: '0.1.0-beta.31' }, 'no mini app hooks'],
  [{ version: '0.1.0-beta.100' }, 'no mini app hooks'],
  [{ version: '0.1.0' }, 'no mini app hooks'],
  [{ miniAppContract: '31afe84a' }, 'reports no version'],
  [{}, 'reports no version'],
])('install and doctor reject Localix %j before any change', async (release, expected) => {
  const { home, host, installs } = await startBareLocalix()
  installs.release = release
  const before = readFiles(home)
  for (const command of ['install', 'doctor']) {
    const { code, text } = await runCli(home, command)
    expectToContainAll(text, expected, 'Install Localix Studio 0.1.0-beta.30')
    expect(code).toBe(1)
  }
  expect([readFiles(home), new Set(host.requests)]).toEqual([before, new Set(['GET /health'])])
})

test('a source build of beta.30, which reports no version, is accepted', async () => {
  const { home, installs } = await startBareLocalix()
  const miniAppContract = '507a64ecd5735c681f72b43108a0fa5077d2c95b0c0ae71d11a851bc7978bdd4'
  installs.release = { miniAppContract }
  expect((await runCli(home, 'install')).code).toBe(0)
})
