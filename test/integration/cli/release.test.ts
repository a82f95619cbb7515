import { afterAll, beforeAll, expect, test } from 'bun:test'
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import manifest from '../../../mini-app.json'
import { version } from '../../../package.json'
import { DIST } from '../../../dev/fake-localix'
import { readFiles, runProgram, createTempDirectory } from './helpers'

const out = createTempDirectory()
const readJson = (path) => JSON.parse(readFileSync(join(out, path), 'utf8'))
const readAsset = ({ url }) => readFileSync(join(out, 'store', url))
const getListedApp = () => readJson('store/mini-app-marketplace.json').apps[0]

beforeAll(async () => {
  mkdirSync(join(out, 'store'))
  writeFileSync(join(out, 'store/chain-0.0.1.tar.gz'), '')
  const script = join(DIST, '../scripts/release.ts')
  const { code } = await runProgram([process.execPath, script, '--out', out, '--owner', 'Ada'], out)
  expect(code).toBe(0)
})
afterAll(() => rmSync(out, { recursive: true }))

test('the package and the manifest have one version', () => {
  expect(version).toBe(manifest.version)
})

test("the Store's listing pins every asset beside it, and none from an earlier release stays", () => {
  expect(readJson('store/mini-app-marketplace.json')).toMatchObject({
    schema: 3,
    name: expect.stringMatching(/^[a-z]+(-[a-z]+)*$/),
    owner: { name: 'Ada' },
    apps: [{ name: 'chain', version: manifest.version, source: { source: 'archive' } }],
  })
  const { source, icon, readme, screenshots } = getListedApp()
  const pins = [source, icon, readme, ...screenshots]
  for (const pin of pins)
    expect(pin).toMatchObject({
      bytes: readAsset(pin).length,
      sha256: Bun.SHA256.hash(readAsset(pin), 'hex'),
    })
  expect(new Set(readdirSync(join(out, 'store')))).toEqual(
    new Set(['mini-app-marketplace.json', ...pins.map(({ url }) => url)]),
  )
})

test('the archive is a gzip tarball of exactly the built app', async () => {
  const unpacked = join(out, 'unpacked')
  mkdirSync(unpacked)
  await runProgram(['tar', '-xzf', join(out, 'store', getListedApp().source.url)], unpacked)
  expect(readFiles(unpacked)).toEqual(readFiles(join(DIST, 'chain')))
})

test('the Store page gets a README without relative links, from the app and from the listing', () => {
  const readme = readFileSync(join(DIST, 'chain/README.md'), 'utf8')
  expect(readAsset(getListedApp().readme).toString()).toBe(readme)
  expect(readme).toStartWith('# Chain')
  expect(readme).not.toMatch(/\]\((?!https:)/)
})

test("the icon and the screenshot are within the Store's rules", () => {
  const { icon, screenshots } = getListedApp()
  expect(readAsset(icon).toString()).toMatch(/^<svg [^>]*viewBox="0 0 (\d+) \1"/)
  expect(readAsset(icon).toString()).not.toContain('<script')
  expect(icon.bytes).toBeLessThan(256_000)
  expect(screenshots[0].bytes).toBeLessThan(5_000_000)
})

test.each([
  ['plugins', 'chain-commands'],
  ['claude-code', 'claude-code'],
])('the marketplace in %s names the plugin that is built in dist/%s', (directory, built) => {
  const { plugins } = readJson(`${directory}/.claude-plugin/marketplace.json`)
  expect(plugins).toMatchObject([{ name: 'chain', version: manifest.version }])
  expect(readFiles(join(out, directory, plugins[0].source))).toEqual(readFiles(join(DIST, built)))
})
