import { afterAll, describe, expect, test } from 'bun:test'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import version1 from '../../fixtures/saved-v1.json'
import version2 from '../../fixtures/saved-v2.json'
import { nodeFileSystem } from '../../../src/hosts/node/file-system'
import { printSteps } from '../../../src/language/compiler/print'
import { assignStepIds } from '../../../src/language/syntax/steps'
import { ProjectChainIndex } from '../../../src/store/project-chains'
import { SAVED_FORMAT, serializeSavedChain } from '../../../src/store/saved-chain-format'
import { compileLine, createNames, formatOutline } from '../helpers/compile'

const parseSavedChain = (json) => SAVED_FORMAT.schema.parse(json).steps
const parseVersion1Chain = (...links) =>
  parseSavedChain({ version: 1, steps: links.map(([op, line]) => ({ op, line })) })

describe('a saved chain', () => {
  const line = 'sh ls | /each (/clear && /ship $ITEM) ; /retry 2 /test || /ask Fixed?'
  const { steps } = compileLine(
    line,
    'saving',
    createNames({ saved: { ship: '/review $ARGUMENTS' } }),
  )

  test('is written with a chain inside it by name only, and opens again', () => {
    expect(JSON.parse(serializeSavedChain({ steps }))).toEqual(version2)
    expect(printSteps(parseSavedChain(version2))).toBe(`/${line}`)
  })

  test('of version 1 loads completely', () =>
    expect(printSteps(parseSavedChain(version1)).replaceAll('chain:', '')).toBe(
      version1.steps
        .map(({ op, line }, i) => (i ? `${op} ${line}` : line))
        .join(' ')
        .replaceAll('chain:', ''),
    ))

  test('of version 1 keeps what its lines meant', () => {
    const steps = parseVersion1Chain(
      ['&&', '/sh x'],
      ['&&', '/Clear'],
      [';', '/rename A b'],
      ['&&', '/chain:retry 3 /ask y'],
      ['||', '/fix'],
      ['||', '/chain:retry 2 /test'],
      ['|', '/Chain:Say hi'],
    )
    expect(formatOutline(steps)).toBe(
      '</sh x> && clear<> ; rename<A b> && retry3[</ask y>][</fix>] || retry2[</test>][] | </chain:say hi>',
    )
    expect(printSteps(steps)).toContain('(/retry 2 /test) | /say hi')
    expect(assignStepIds(parseSavedChain(JSON.parse(serializeSavedChain({ steps }))))).toEqual(
      assignStepIds(steps),
    )
  })

  test.each(['sh', 'status', 'report'])(
    'of version 1 runs under the name %s, with no warning',
    (name) => {
      const steps = parseVersion1Chain(['&&', '/build && test'], ['&&', '/ask $ITEM, then /deploy'])
      const {
        confirmations: holds,
        steps: [chain],
      } = compileLine(name, 'command', createNames({ skills: ['ask'], saved: { [name]: steps } }))
      expect([formatOutline(chain.steps), holds]).toEqual([formatOutline(steps), []])
    },
  )

  test.each([
    { version: 1, steps: [] },
    { version: 1, steps: [{ op: '&&', line: '/chain:retry 999 /a' }] },
    { version: 2, steps: [{ op: '&&', kind: 'group', steps: [] }] },
    { version: 4, steps: version2.steps },
  ])('that is corrupt or newer does not load: %j', (json) =>
    expect(SAVED_FORMAT.schema.safeParse(json).success).toBe(false),
  )
})

describe("a project's chain file", () => {
  const root = mkdtempSync(join(tmpdir(), 'chain-'))
  const path = (name) => join(root, '.localix/chains', name)
  afterAll(() => rmSync(root, { recursive: true }))
  mkdirSync(path('folder.chain'), { recursive: true })
  const files = {
    'Ship.CHAIN': '\uFEFF\r\n# Ship it\r\n\r\n  /review a\r\n/sh make\r\n\r\n',
    'mac.chain': '# Ship it\r/review a\r/sh make',
    'wide.chain': Buffer.from('\uFEFF/review', 'utf16le'),
    'latin.chain': Buffer.from('/say café', 'latin1'),
    'large.chain': 'x'.repeat(100_001),
    'odd name.chain': '',
    'notes.txt': 'A secret',
  }
  for (const [name, text] of Object.entries(files)) writeFileSync(path(name), text)
  symlinkSync('notes.txt', path('link.chain'))
  Bun.spawnSync(['mkfifo', path('pipe.chain')])

  const loadIndex = (directory = root) => ProjectChainIndex.loadIndex(nodeFileSystem, directory)
  const readChain = async (name) => (await loadIndex()).readChain(name)

  test('is listed under its name in lower case', async () => {
    const { names } = await loadIndex()
    expect(names).toEqual(expect.arrayContaining(['ship', 'mac', 'link']))
    expect(names.join()).not.toMatch(/odd|notes/)
    expect((await loadIndex(join(root, 'none'))).names).toEqual([])
  })

  test.each(['ship', 'mac'])('%s reads the same as a clean one', async (name) => {
    const { steps } = compileLine(
      name,
      'chain',
      createNames({ project: { [name]: await readChain(name) } }),
    )
    expect(formatOutline(steps[0].steps)).toBe('</review a> && shell<make>')
  })

  test.each([
    ['wide', 'not UTF-8 text'],
    ['latin', 'not UTF-8 text'],
    ['large', 'limit of 100,000 bytes'],
    ['link', 'a regular file'],
    ['folder', 'a regular file'],
    ['pipe', /a regular file|has no/],
    ['none', 'has no'],
  ])('%s is refused', (name, cause) => expect(readChain(name)).rejects.toThrow(cause))

  test.skipIf(process.platform !== 'linux')(
    'with a twin in another letter case is refused',
    async () => {
      for (const name of ['twin.chain', 'Twin.chain']) writeFileSync(path(name), '/a')
      await expect(readChain('twin')).rejects.toThrow('differ only in letter case')
    },
  )
})
