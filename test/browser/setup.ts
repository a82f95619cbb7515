// Shares one browser per test file. A test fails if its page throws or logs an error.
import { afterAll, afterEach, beforeAll, expect } from 'bun:test'
import { browserPath, launchBrowser, openTab } from './tab-driver'

export const hasNoBrowser = !browserPath && !process.env.CI
/** Generous, because only a failing test reaches it. */
export const TEST_TIMEOUT_MS = 90_000

export function useBrowser() {
  let browser
  beforeAll(async () => void (browser = await launchBrowser()), TEST_TIMEOUT_MS)
  afterAll(() => browser?.close(), TEST_TIMEOUT_MS)
  return () => browser
}

export function useTabs() {
  const getBrowser = useBrowser()
  const tabs = []
  afterEach(async () => {
    const closing = tabs.splice(0)
    for (const tab of closing) await tab.close()
    expect(closing.flatMap(({ errors }) => errors)).toEqual([])
  }, TEST_TIMEOUT_MS)
  return async (fixture, options?) => {
    tabs.push(await openTab(getBrowser(), fixture, options))
    return tabs.at(-1)
  }
}

/** Submits `line` so that the app handles it but the page receives a timeout error. */
export async function submitAndDropResponse(tab, line) {
  tab.interceptRequest = async (action, forwardRequest) => {
    const answer = await forwardRequest()
    if (action === 'start') throw new Error('The request timed out.')
    return answer
  }
  await tab.submitLine(line)
  await tab.waitForText('may or may not have started', '#refusal')
  tab.interceptRequest = (_action, forwardRequest) => forwardRequest()
}
