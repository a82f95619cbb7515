import { afterEach, beforeEach, describe, expect, test } from 'bun:test'
import { openPlayground } from '../../dev/playground/playground'
import { hasNoBrowser, TEST_TIMEOUT_MS, useBrowser } from './setup'

let playground
beforeEach(async () => void (playground = await openPlayground({ thinkMs: 0 })), TEST_TIMEOUT_MS)
afterEach(() => playground.close())

test('the playground rejects requests that do not come from its own page', async () => {
  const { origin, search, hostname } = new URL(playground.url)
  const body = JSON.stringify({ text: 'A card' })
  const post = async (query, headers) =>
    (await fetch(`${origin}/card${query}`, { method: 'POST', headers, body })).status
  const refused = [
    await post('', { origin }),
    await post('?token=another', { origin }),
    await post(search, {}),
    await post(search, { origin: 'null' }),
    await post(search, { origin: 'http://example.test' }),
    await post(search, { origin, host: 'example.test' }),
    (await fetch(origin)).status,
    (await fetch(`${origin}/card${search}`)).status,
  ]
  expect([hostname, new Set(refused)]).toEqual(['127.0.0.1', new Set([403])])
  expect(await post(search, { origin })).toBe(200)
  expect(
    playground.host.chats.get('LOCALIX-1').cards.filter(({ title }) => title === 'A card'),
  ).toHaveLength(1)
})

test('a restart kills the app, so its chain is paused', async () => {
  const { host } = playground
  const chat = host.chats.get('LOCALIX-1')
  await host.typeLine(chat, '/chain sh sleep 600 && /deploy')
  await host.restart()
  const { run } = await host.app.invokeAction('state', {}, chat)
  expect([run.kind, run.notes[0].message]).toEqual(['paused', 'Localix restarted.'])
})

test('a recipe of several lines is offered whole', async () => {
  const { origin, search } = new URL(playground.url)
  const request = { method: 'POST', headers: { origin }, body: '{}' }
  const { result } = await (await fetch(`${origin}/state${search}`, request)).json()
  const lines = result.recipes.map(({ line }) => line)
  expect(lines.find((line) => line.includes('save shelve'))).toContain('\ngit reset')
  expect(lines.filter((line) => /```|\n\/chain /.test(line))).toEqual([])
})

describe.skipIf(hasNoBrowser)('in a browser', () => {
  const browser = useBrowser()

  test(
    'a recipe runs in the sample project, and a button injects a model failure',
    async () => {
      const page = await browser().newPage()
      const tab = page.frameLocator('iframe')
      await page.goto(playground.url)
      await page.getByText('Localix and the model are scripted fakes').waitFor()
      await page.getByRole('button', { name: 'Fail' }).click()
      await page.getByRole('button', { name: 'Fail', pressed: true }).waitFor()
      await page.getByLabel('Recipes').selectOption({ label: 'Fix until green' })
      await page.getByLabel('Message').press('Enter')
      await tab.getByRole('button', { name: 'Resume runs /fix again' }).click()
      await tab.getByRole('heading', { name: 'Finished' }).waitFor()
      await page.getByRole('log').getByText('Committed as').waitFor()
      expect([playground.project.listChanges(), playground.host.appErrors]).toEqual([[], []])
      await page.close()
    },
    TEST_TIMEOUT_MS,
  )
})
