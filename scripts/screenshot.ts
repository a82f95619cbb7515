// `npm run screenshot`: writes docs/tab.png, the tab in Localix's light and dark themes.
import { join } from 'node:path'
import { FakeLocalix } from '../dev/fake-localix'
import { addCard } from '../dev/fake-localix/kanban'
import { launchBrowser, openTab } from '../test/browser/tab-driver'

const SIZE = { width: 440, height: 640 }
const CARDS = ['Add the login page', 'Remember the session', 'Sign out', 'Reset a password']
const SECONDS = { '/implement': 134, '/review': 48, '/fix': 62, '/test': 21, '/commit': 6 }

const browser = await launchBrowser()

async function captureTab(scheme, line, seconds, shouldFail) {
  const host = await FakeLocalix.start()
  const chat = host.openChat()
  let checkCount = 0
  for (const title of CARDS) addCard(chat, { title })
  host.model = async (turn) => {
    await host.sleep(SECONDS[turn.typed.split(' ')[0]] * 1_000)
    if (turn.typed === '/test' && shouldFail(++checkCount))
      await turn.call('chain_fail', { reason: '`session.test.ts`: expected 200, got 401' })
  }
  void host.typeLine(chat, line)
  await host.advanceTime(seconds * 1_000)
  const tab = await openTab(browser, { host, chat }, { ...SIZE, scheme, scale: 2 })
  const image = await tab.page.screenshot()
  await tab.close()
  host.close()
  return `<img width="${SIZE.width}" src="data:image/png;base64,${image.toString('base64')}">`
}

const images = [
  await captureTab(
    'light',
    '/chain board implement && /retry 5 /test || /fix && /commit',
    550,
    (check) => check === 3,
  ),
  await captureTab(
    'dark',
    '/chain diff | /review src && /retry 5 /test || /fix && /ask Ship it? && /deploy',
    300,
    (check) => check === 1,
  ),
]
const viewport = { ...SIZE, width: SIZE.width * images.length }
const page = await browser.newPage({ viewport, deviceScaleFactor: 2 })
await page.setContent(`<body style="margin:0;display:flex">${images.join('')}`)
await page.screenshot({ path: join(import.meta.dir, '../docs/tab.png') })
await browser.close()
