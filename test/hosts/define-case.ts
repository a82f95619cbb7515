// Selects the driver, and registers each case as a test on it.
import { test } from 'bun:test'
import { ClaudeCodeDriver } from './claude-code/driver'
import { fakeDriver } from './fake-driver'
import { RealDriver } from './real-driver'

export const TEST_TIMEOUT_MS = 180_000

/** main.ts sets CHAIN_TEST_LOCALIX to the options of the real driver, as JSON. */
const options = process.env.CHAIN_TEST_LOCALIX
/** claude-code/main.ts sets CHAIN_TEST_CLAUDE_MODE. */
const claudeMode = process.env.CHAIN_TEST_CLAUDE_MODE

function createDriver() {
  if (claudeMode) return new ClaudeCodeDriver(claudeMode)
  return options ? new RealDriver(JSON.parse(options)) : fakeDriver
}

export const driver = createDriver()

/** Returns a `defineCase(title, body)` whose cases are skipped on a driver that lacks a capability. */
export function requireCapabilities(...requires) {
  const isSupported = requires.every((name) => driver.capabilities.includes(name))
  return (title, body) => {
    const runCase = async () => {
      const session = await driver.openSession(requires)
      try {
        await body(session)
      } catch (error) {
        const rows = await session.readTranscript()
        console.error(rows.map(({ role, text }) => `[${role}] ${text}`).join('\n'))
        throw error
      } finally {
        await session.close()
      }
    }
    test.skipIf(!isSupported)(title, runCase, TEST_TIMEOUT_MS)
  }
}

/** Defines a host-neutral case. */
export const defineCase = requireCapabilities()
