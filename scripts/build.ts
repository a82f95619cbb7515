// Writes dist/: the mini app, its companion plugin, the Claude Code plugin and the localix-chain command.
import { chmodSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import manifest from '../mini-app.json'
import { buildClaudeCodeFiles } from './claude-code-plugin'
import { buildPluginFiles } from './localix-plugin'

const root = join(import.meta.dir, '..')
const dist = join(root, 'dist')
const readSource = (path: string): string => readFileSync(join(root, path), 'utf8')

/** Maps each source path in the manifest to its path in the built app. */
const OUTPUT_PATHS = {
  './src/index.ts': './backend.js',
  './options/commands.ts': './options/commands.js',
  './src/hosts/localix/tab/index.html': './view.html',
  './src/hosts/localix/tab/icon.svg': './icon.svg',
  './src/hosts/localix/guide.md': './guide.md',
} as const

const bundledPackages = new Set<string>()

async function bundleEntry(
  entry: string,
  options: Omit<Bun.BuildConfig, 'entrypoints'>,
): Promise<string> {
  const { outputs, metafile } = await Bun.build({
    entrypoints: [join(root, entry)],
    metafile: true,
    ...options,
  })
  for (const input of Object.keys(metafile?.inputs ?? {})) {
    const name = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input)?.[1]
    if (name) bundledPackages.add(name)
  }
  return (await Promise.all(outputs.map((output) => output.text()))).join('')
}

async function buildViewPage(): Promise<string> {
  const script = await bundleEntry('src/hosts/localix/tab/main.ts', {
    target: 'browser',
    format: 'iife',
  })
  return `<style>\n${readSource('src/hosts/localix/tab/style.css')}</style>\n${readSource('src/hosts/localix/tab/index.html')}<script>\n${script}</script>\n`
}

/** Concatenates Chain's license and that of each bundled package. */
function buildLicenseFile(): string {
  const texts = [...bundledPackages].toSorted().map((name) => {
    const directory = join('node_modules', name)
    const files = readdirSync(join(root, directory))
    const file = files.find((fileName) => /^licen[cs]e/i.test(fileName)) ?? 'README.md'
    const text = readSource(join(directory, file))
    return `${name}\n\n${text.slice(Math.max(0, text.search(/^.*(Copyright|\bLicense\b)/m))).trim()}`
  })
  return `${[readSource('LICENSE').trim(), ...texts].join('\n\n----------\n\n')}\n`
}

/** The Store page cannot resolve relative URLs, so images are removed and links become their text. */
function buildStoreReadme(): string {
  return readSource('README.md')
    .replaceAll(/^!\[[^\]]*\]\((?!https:)[^)]*\)\n+/gm, '')
    .replaceAll(/\[([^\]]+)\]\((?!https:)[^)]*\)/g, '$1')
}

async function writeFiles(directory: string, files: Record<string, string>): Promise<void> {
  await Promise.all(
    Object.entries(files).map(([path, text]) => Bun.write(join(dist, directory, path), text)),
  )
}

const paths: Record<string, string> = OUTPUT_PATHS
const builtManifest = JSON.stringify(
  manifest,
  (_key, value: unknown) => (typeof value === 'string' ? (paths[value] ?? value) : value),
  2,
)

const command = await bundleEntry('src/cli/cli.ts', {
  target: 'node',
  banner: '#!/usr/bin/env node',
})
const mod = await bundleEntry('src/hosts/localix/mod/register.ts', { target: 'browser' })
// The hooks module stays apart from the bundle, since Claude Code restricts how that module is written.
const claudeCodeModules = {
  'hooks/register.js': (
    await bundleEntry('src/hosts/claude-code/register.ts', { external: ['*/plugin'] })
  ).replace('"./plugin"', '"./plugin.js"'),
  'hooks/plugin.js': await bundleEntry('src/hosts/claude-code/plugin.ts', {
    minify: true,
  }),
}
const app = {
  '.localix-mini-app/mini-app.json': builtManifest,
  [OUTPUT_PATHS['./src/index.ts']]: await bundleEntry('src/index.ts', { target: 'bun' }),
  [OUTPUT_PATHS['./options/commands.ts']]: await bundleEntry('options/commands.ts', {
    target: 'bun',
    minify: true,
    external: ['*/local.js'],
  }),
  './options/local.js': await bundleEntry('options/local.ts', { target: 'bun', minify: true }),
  [OUTPUT_PATHS['./src/hosts/localix/tab/index.html']]: await buildViewPage(),
  [OUTPUT_PATHS['./src/hosts/localix/tab/icon.svg']]: readSource('src/hosts/localix/tab/icon.svg'),
  [OUTPUT_PATHS['./src/hosts/localix/guide.md']]: readSource('src/hosts/localix/guide.md'),
  'README.md': buildStoreReadme(),
  LICENSE: buildLicenseFile(),
}

rmSync(dist, { recursive: true, force: true })
await writeFiles('chain', app)
await writeFiles('chain-commands', buildPluginFiles(manifest, mod))
await writeFiles('claude-code', {
  ...buildClaudeCodeFiles(manifest),
  ...claudeCodeModules,
  LICENSE: app.LICENSE,
})
await writeFiles('', { 'localix-chain.js': command })
chmodSync(join(dist, 'localix-chain.js'), 0o755)
