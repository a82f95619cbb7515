// The playground's sample project: a git repository whose test fails until `/fix` runs.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

const createCartSource = (operator) =>
  `export const total = (prices) => prices.reduce((a, b) => a ${operator} b, 0)\n`

const FILES = {
  'package.json': '{ "private": true, "type": "module", "scripts": { "test": "node test.js" } }\n',
  'cart.js': createCartSource('+'),
  'README.md': '# Shop\n',
  'test.js': `import { existsSync } from 'node:fs'
import { total } from './cart.js'

for (let price = 1; price <= 30; price++) console.log(\`ok \${price} - an empty cart costs nothing\`)
const faults = [
  total([2, 3]) !== 5 && \`the total of 2 and 3: expected 5, got \${total([2, 3])}\`,
  existsSync('impossible.js') && 'impossible.js: expected 1 to equal 2',
].filter(Boolean)
for (const fault of faults) console.log(\`not ok - \${fault}\`)
process.exitCode = faults.length > 0 ? 1 : 0
`,
  '.localix/chains/ship.chain': '# Test, review and commit\n/sh npm test\n/review\n/commit\n',
  '.claude/commands/check.md': readFileSync(join(import.meta.dir, '../../docs/recipes/check.md')),
}

/** Repository-level settings that override the user's global git configuration. */
const GIT_SETTINGS = {
  'user.name': 'Playground',
  'user.email': 'playground@example.com',
  'commit.gpgsign': 'false',
  'core.hooksPath': '.git/hooks',
}

export class SampleProject {
  constructor(directory) {
    this.directory = directory
    for (const [path, text] of Object.entries(FILES)) this.writeFile(path, text)
    this.runGit('init', '-q', '--template=', '-b', 'main')
    for (const setting of Object.entries(GIT_SETTINGS)) this.runGit('config', ...setting)
    this.commit('Open the shop')
    this.introduceBug()
  }

  runGit(...args) {
    const { success, stdout, stderr } = Bun.spawnSync(['git', '--no-optional-locks', ...args], {
      cwd: this.directory,
    })
    if (!success) throw new Error(`git ${args[0]}: ${String(stderr)}`)
    return String(stdout).trimEnd()
  }

  writeFile(path, text) {
    mkdirSync(dirname(join(this.directory, path)), { recursive: true })
    writeFileSync(join(this.directory, path), text)
  }

  appendToReadme = (line) => appendFileSync(join(this.directory, 'README.md'), `- ${line}\n`)
  listChanges = () =>
    this.runGit('status', '--porcelain')
      .split('\n')
      .filter(Boolean)
      .map((line) => line.slice(3))
  fixBug = () => this.writeFile('cart.js', createCartSource('+'))

  introduceBug() {
    this.writeFile('cart.js', createCartSource('-'))
    this.appendToReadme('A cart adds up its prices.')
  }

  discardChanges() {
    this.runGit('add', '-A')
    this.runGit('reset', '-q', '--hard')
  }

  commit(message) {
    this.runGit('add', '-A')
    this.runGit('commit', '-q', '--allow-empty', '-m', message)
    return this.runGit('log', '-1', '--format=%h')
  }
}
