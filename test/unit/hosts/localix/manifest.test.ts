import { expect, test } from 'bun:test'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { version } from '../../../../package.json'
import { DIST } from '../../../../dev/fake-localix'

const readBuiltFile = (path) => readFileSync(join(DIST, path), 'utf8')
const manifest = JSON.parse(readBuiltFile('chain/.localix-mini-app/mini-app.json'))
const commands = Object.keys(manifest.commands)

test('the manifest names only files that were built', () => {
  const paths = new Set(JSON.stringify(manifest).match(/(?<=")\.\/[^"]+/g))
  expect([...paths].filter((path) => existsSync(join(DIST, 'chain', path)))).toHaveLength(5)
  expect([paths.size, manifest.version]).toEqual([5, version])
})

test('the backend imports nothing but built-in modules', () => {
  const imports = new Bun.Transpiler()
    .scanImports(readBuiltFile('chain/backend.js'))
    .map(({ path }) => path)
  expect(imports.filter((path) => !process.getBuiltinModule(path))).toEqual([])
})

test('only say has a command file, since one would hide a picker, and the model cannot invoke it', () => {
  expect(commands).toEqual(['chain', 'self-command', 'say'])
  expect(readdirSync(join(DIST, 'chain-commands/commands'))).toEqual(['say.md'])
  expect(
    Bun.YAML.parse(readBuiltFile('chain-commands/commands/say.md').split('---')[1]),
  ).toMatchObject({
    'disable-model-invocation': true,
    description: manifest.commands.say.description,
  })
})

test('at most 350 characters are added to every prompt', () => {
  const sections = manifest.promptSections.flatMap(({ title, content }) => [title, content])
  expect([manifest.description, ...sections].join('').length).toBeLessThanOrEqual(350)
})
