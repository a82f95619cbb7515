// Opens the tab in Chromium, with the page clock and the host clock controlled by the test.
import { chromium } from 'playwright-core'
import { createBackendClient, startServer } from '../../dev/playground/server'

export const browserPath = process.env.CHROMIUM ?? Bun.which('chromium')

export const launchBrowser = () =>
  chromium.launch({
    executablePath: browserPath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
    ],
  })

export async function openTab(
  browser,
  { host, chat },
  { scheme = 'light', width = 300, height = 640, scale = 1 } = {},
) {
  const page = await browser.newPage({
    viewport: { width, height },
    deviceScaleFactor: scale,
    colorScheme: scheme,
  })
  const frame = page.frameLocator('iframe')
  const backend = createBackendClient(host, chat)
  const tab = {
    page,
    frame,
    errors: [],
    /** Backend calls, as `{ action, answer }`. */
    calls: [],
    /** Middleware for calls from the page to the app. */
    interceptRequest: (_action, forwardRequest) => forwardRequest(),
    /** Number of calls that `blockAction` currently blocks. */
    blockedCallCount: 0,
    input: frame.getByRole('textbox'),
    locate: (selector) => frame.locator(selector),
    getButton: (name) => frame.getByRole('button', { name }),
    getRow: (text) => frame.locator('.row', { has: frame.locator('.what', { hasText: text }) }),
    getText: (selector = 'main') => frame.locator(selector).innerText(),
    close: () => page.close().then(server.close),
  }
  const server = startServer(host.app, {
    async tab({ action, payload }) {
      const answer = await tab.interceptRequest(action, () => backend(action, payload))
      tab.calls.push({ action, answer })
      return answer
    },
  })

  const settleHost = () => (tab.blockedCallCount > 0 ? Promise.resolve() : host.advanceTime(100))
  /** Advances the page clock by `ms`, then waits for all unblocked backend calls. */
  tab.advanceTime = async (ms = 500) => {
    await page.clock.runFor(ms)
    do await settleHost()
    while ((await page.evaluate(() => window.pendingCallCount)) > tab.blockedCallCount)
  }
  tab.waitForText = async (text, selector = 'main') => {
    for (let i = 0; i < 60; i++) {
      if (
        (await frame.locator(selector).filter({ visible: true }).allInnerTexts())
          .join('\n')
          .includes(text)
      )
        return
      await tab.advanceTime()
    }
    throw new Error(`Never saw "${text}" in ${selector} of:\n${await tab.getText()}`)
  }
  /** Blocks calls of the action `name` until the returned function is called. */
  tab.blockAction = (name) => {
    const { promise, resolve } = Promise.withResolvers()
    tab.interceptRequest = async (action, forwardRequest) => {
      if (action !== name) return forwardRequest()
      tab.blockedCallCount++
      await promise
      tab.blockedCallCount--
      return forwardRequest()
    }
    return resolve
  }
  /** Clicks a button once it is enabled. A new or moved button is briefly disabled. */
  tab.clickButton = async (name) => {
    await tab.getButton(name).waitFor()
    do await tab.advanceTime()
    while (await tab.getButton(name).isDisabled())
    await tab.getButton(name).click()
  }
  /** Reloads the tab for the chat `id`. */
  tab.reopenTab = async (id = chat.id) => {
    await tab.advanceTime()
    await page.goto(`${server.url}&alone&chat=${id}`)
    await frame.getByRole('heading', { name: /^(?!Connecting)./ }).waitFor()
    await tab.advanceTime()
  }
  tab.submitLine = async (line) => {
    await tab.input.fill(line)
    await tab.input.press('Enter')
  }

  page.setDefaultTimeout(20_000)
  page.on('pageerror', (error) => tab.errors.push(error.message))
  page.on('console', (message) => message.type() === 'error' && tab.errors.push(message.text()))
  await page.clock.install()
  await page.clock.pauseAt(Date.now() + 3_600_000)
  await page.goto(`${server.url}&alone`)
  await frame.getByRole('heading', { name: /^(?!Connecting)./ }).waitFor()
  return tab
}
