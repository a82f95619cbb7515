// Runs every example chain in the docs and messages, and resolves every link.
import { describe, expect, test } from 'bun:test'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { addCard } from '../../../dev/fake-localix/kanban'
import { LOCALIX_TERMS } from '../../../src/hosts/localix/host-terms'
import { setHostTerms } from '../../../src/messages/host-terms'
import { replies } from '../../../src/messages/user/replies'
import { createFixture, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()
setHostTerms(LOCALIX_TERMS)

const root = join(import.meta.dir, '../../..')
const readProjectFile = (path) => readFileSync(join(root, path), 'utf8')
const PAGES = ['README.md', 'src/hosts/localix/guide.md'].concat(
  readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
)

const FENCED = /^```(\w*)\n([^]*?)\n```/gm
const CONTROL = /^\/chain[: ](status|stop|resume|yes|no|report|help|forget|edit|rerun|list)\b/
const HAS_STEPS = /^\/chain(:\w+)? (?!(then|board)$)|^\(?\/[\w:-]+ .*(&&|\|)/
/** Matches syntax patterns and incomplete lines. */
const IS_OUTLINE = /<[\w -]+>|…|^\/chain --[\w-]+$/
/** Examples that the docs present as invalid. */
const WARNINGS = ['/build && npm test', '/commit build && test']

const findCodeSpans = (text) =>
  [...text.matchAll(/`([^`]+)`/g)].map(([, span]) => span.replaceAll('\\|', '|').replace('\n', ' '))

function findChains(page) {
  const blocks = [...page.matchAll(FENCED)].filter(([, language]) => language === 'text')
  const lines = blocks.flatMap(([, , block]) => block.split(/\n(?=\/chain| )/))
  return [...new Set([...lines, ...findCodeSpans(page.replace(FENCED, ''))])].filter(
    (line) => HAS_STEPS.test(line) && !CONTROL.test(line) && !IS_OUTLINE.test(line),
  )
}

const [syntax, lintWarnings] = readProjectFile('docs/syntax.md').split(
  /^## (?:Lint warnings|Refusals)$/m,
)
const tabExamples = [
  ...readProjectFile('src/hosts/localix/tab/index.html').matchAll(
    /<button[^>]*>\s*<code\s*>([^<]+)/g,
  ),
]
const SOURCES = [
  ...PAGES.map((path) => [
    path,
    findChains(path === 'docs/syntax.md' ? syntax : readProjectFile(path)),
  ]),
  ['the help', findChains(replies.formatHelp(''))],
  [
    'the tab',
    tabExamples.map(([, html]) => html.replaceAll('&amp;', '&').trim().replace(/\s+/g, ' ')),
  ],
]

/** Returns Chain's output, and whether the example ran or was saved. */
async function runExample(example) {
  const { host, chat, runCommand } = await createFixture({ transportKind: 'direct' })
  host.shell = () => ({ kind: 'exited', code: 0, stdout: 'a\n', stderr: '' })
  for (const name of ['check', 'clean-up']) host.skills.set(name, {})
  addCard(chat)
  for (const name of ['ship', 'release', 'finish', 'shelve', 'clean-tree'])
    await runCommand(`/chain save ${name} note $ARGUMENTS`)
  const text = await runCommand(example.startsWith('/chain') ? example : `/chain ${example}`)
  return { text, isTaken: host.sentLines.length > 0 || /^\*\*(Running|Saved)/.test(text) }
}

describe.each(SOURCES)('%s', (_source, chains) => {
  for (const chain of chains)
    test(chain.split('\n')[0], async () => {
      expect(await runExample(chain)).toMatchObject({ isTaken: !WARNINGS.includes(chain) })
    })
})

test('the main entry pages contain examples', () => {
  const found = SOURCES.filter(([, chains]) => chains.length >= 2).map(([source]) => source)
  const first = ['README.md', 'docs/chains.md', 'src/hosts/localix/guide.md', 'the help', 'the tab']
  expect(found).toEqual(expect.arrayContaining(first))
})

test.each(
  [...lintWarnings.matchAll(/^\| (`.*?`) +\| /gm)].flatMap(([, cell]) => findCodeSpans(cell)),
)('the table of lint warnings is correct for %s', async (line) => {
  expect(await runExample(line)).toMatchObject({
    isTaken: false,
    text: expect.stringContaining('Awaiting confirmation'),
  })
})

const listAnchors = (page) =>
  [...page.replace(FENCED, '').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

test.each([...PAGES, 'CHANGELOG.md'])('the links of %s resolve', (path) => {
  const links = [...readProjectFile(path).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)]
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? join(dirname(path), file) : path
    return (
      !existsSync(join(root, target)) ||
      (anchor && !listAnchors(readProjectFile(target)).includes(anchor))
    )
  })
  expect(broken.map(([link]) => link)).toEqual([])
})

test('the README links to every page, and names only scripts that exist', () => {
  const readme = readProjectFile('README.md')
  const { scripts } = JSON.parse(readProjectFile('package.json'))
  expect(PAGES.filter((path) => path.startsWith('docs/') && !readme.includes(path))).toEqual([])
  for (const [, name] of readme.matchAll(/npm run (\w+)/g)) expect(scripts).toHaveProperty(name)
})
