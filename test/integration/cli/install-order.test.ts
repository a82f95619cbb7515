// The order in which an update replaces the plugin and the app.
import { expect, test } from 'bun:test'
import { registerHostCleanup, runCli, startInstalledLocalix } from './helpers'

registerHostCleanup()

test('an update replaces the plugin before the app, which prints through its mod on load', async () => {
  const { home, host } = await startInstalledLocalix()
  const [requestCount, lineCount] = [host.requests.length, host.sentLines.length]
  expect((await runCli(home, 'install')).code).toBe(0)
  expect(host.sentLines[lineCount].line).toBe('/plugin update chain --scope user')
  const firstChange = host.requests
    .slice(requestCount)
    .find((request) => /^POST .*\/(messages|install-local)$/.test(request))
  expect(firstChange).toEndWith('/messages')
})
