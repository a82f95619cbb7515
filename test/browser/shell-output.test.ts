import { describe, expect, test } from 'bun:test'
import { createFixture, registerFixtureCleanup } from '../integration/fixture'
import { hasNoBrowser, TEST_TIMEOUT_MS, useTabs } from './setup'

registerFixtureCleanup()

describe.skipIf(hasNoBrowser)('a running command', () => {
  const openTab = useTabs()

  test(
    'shows its last lines as text',
    async () => {
      const fixture = await createFixture()
      fixture.host.shellBlocksClock = false
      await fixture.typeLine(`/chain sh printf '%s\\n' first '<b>second</b>'; sleep 600`)
      const tab = await openTab(fixture)
      await tab.waitForText('second', '#notes pre')
      expect(await tab.getText('#notes pre')).toBe('first\n<b>second</b>')
      await fixture.typeLine('/chain stop')
    },
    TEST_TIMEOUT_MS,
  )
})
