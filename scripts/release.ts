// Writes release/ from dist/: what Localix's Store needs for the app, and a plugin marketplace
// for each host.
import { createHash } from 'node:crypto'
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import manifest from '../mini-app.json'
import {
  buildMarketplaceManifest,
  DEFAULT_OWNER,
  MARKETPLACE_MANIFEST,
  MARKETPLACE_NAME,
} from '../src/cli/marketplace'
import { formatJsonFile } from './localix-plugin'

const root = join(import.meta.dir, '..')
const { values } = parseArgs({
  options: {
    owner: { type: 'string', default: DEFAULT_OWNER },
    out: { type: 'string', default: join(root, 'release') },
  },
})
if (!values.owner.trim() || !values.out) throw new Error('--owner and --out cannot be empty.')

const owner = { name: values.owner.trim() }
const store = join(values.out, 'store')
const localixPlugins = join(values.out, 'plugins')
const claudeCodePlugins = join(values.out, 'claude-code')
const { name, version, description } = manifest
const readProjectFile = (path: string): Buffer => readFileSync(join(root, path))

/** Writes one asset, and returns its marketplace entry: URL, size and hash. */
function writeAsset(role: string, extension: string, content: Uint8Array): object {
  const sha256 = createHash('sha256').update(content).digest('hex')
  const url = `${name}-${version}${role}-${sha256.slice(0, 12)}.${extension}`
  writeFileSync(join(store, url), content)
  return { url, bytes: content.length, sha256 }
}

function createAppArchive(): Promise<Uint8Array> {
  const paths = [...new Bun.Glob('**').scanSync({ cwd: join(root, 'dist/chain'), dot: true })]
  const files = paths.map((path) => [
    path.replaceAll('\\', '/'),
    readProjectFile(`dist/chain/${path}`),
  ])
  return new Bun.Archive(Object.fromEntries(files), { compress: 'gzip' }).bytes()
}

async function writeStore(): Promise<void> {
  const { displayName, category, apiVersion, tags, license } = manifest
  const app = {
    name,
    displayName,
    description,
    category,
    version,
    apiVersion,
    source: { source: 'archive', ...writeAsset('', 'tar.gz', await createAppArchive()) },
    icon: {
      ...writeAsset('-icon', 'svg', readProjectFile('dist/chain/icon.svg')),
      type: 'image/svg+xml',
    },
    screenshots: [
      { ...writeAsset('-screenshot-1', 'png', readProjectFile('docs/tab.png')), type: 'image/png' },
    ],
    readme: writeAsset('-readme', 'md', readProjectFile('dist/chain/README.md')),
    tags,
    license,
    commands: Object.keys(manifest.commands),
  }
  const published = new Date().toISOString()
  const listing = { schema: 3, name: MARKETPLACE_NAME, owner, published, apps: [app] }
  writeFileSync(join(store, 'mini-app-marketplace.json'), formatJsonFile(listing))
}

async function writeMarketplace(directory: string, builtPlugin: string): Promise<void> {
  cpSync(join(root, builtPlugin), join(directory, name), { recursive: true })
  await Bun.write(
    join(directory, MARKETPLACE_MANIFEST),
    formatJsonFile(buildMarketplaceManifest(owner.name)),
  )
}

for (const directory of [store, localixPlugins, claudeCodePlugins]) {
  rmSync(directory, { recursive: true, force: true })
  mkdirSync(directory, { recursive: true })
}
await writeStore()
await writeMarketplace(localixPlugins, 'dist/chain-commands')
await writeMarketplace(claudeCodePlugins, 'dist/claude-code')
console.log(`Chain ${version}
  ${store}: attach these files to a GitHub release
  ${localixPlugins}: publish this as the root of a git repository, for Localix Studio
  ${claudeCodePlugins}: publish this as the root of another, for Claude Code`)
