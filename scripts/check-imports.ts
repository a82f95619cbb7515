// Fails on an import from a later layer, on a file cycle, and on a platform module in portable code.
// Type-only imports count.
import { existsSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { parseSync } from 'oxc-parser'

/** Each layer imports only from itself and from earlier ones. Paths in one entry exclude each other. */
const LAYERS: readonly (readonly string[])[] = [
  ['src/shared/'],
  ['src/language/syntax/'],
  ['src/language/parser/'],
  ['src/language/lint/'],
  ['src/language/compiler/'],
  ['src/engine/model/'],
  ['src/engine/transitions/'],
  ['src/engine/transition.ts'],
  ['src/messages/'],
  ['src/store/'],
  ['src/host.ts'],
  ['src/runner/'],
  ['src/service/'],
  ['src/shell/', 'src/git/'],
  ['src/hosts/node/'],
  ['src/hosts/localix/', 'src/hosts/claude-code/'],
  ['src/cli/', 'src/index.ts', 'options/'],
]

/** Layers before this path run in every host, so they import no `node:` or `bun:` module. */
const FIRST_PLATFORM_LAYER = 'src/hosts/node/'
/** These know nothing of runs or chats. */
const STANDALONE_PATHS = ['src/shell/', 'src/git/']

export type ImportGraph = ReadonlyMap<string, readonly string[]>

const findLayerIndex = (file: string): number =>
  LAYERS.findIndex((paths) => paths.some((path) => file.startsWith(path)))

const findLayerPath = (file: string): string | undefined =>
  LAYERS.flat().find((path) => file.startsWith(path))

function isImportAllowed(file: string, target: string): boolean {
  if (/^(node:|bun:|bun$)/.test(target))
    return findLayerIndex(file) >= findLayerIndex(FIRST_PLATFORM_LAYER)
  if (!target.endsWith('.ts') || findLayerPath(file) === findLayerPath(target)) return true
  if (STANDALONE_PATHS.some((path) => file.startsWith(path))) return findLayerIndex(target) === 0
  return findLayerIndex(target) >= 0 && findLayerIndex(target) < findLayerIndex(file)
}

function findCycles(graph: ImportGraph): string[][] {
  const cycles: string[][] = []
  const visited = new Set<string>()
  const visitFile = (file: string, path: string[]): void => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file])
    if (visited.has(file)) return
    visited.add(file)
    for (const target of graph.get(file) ?? []) visitFile(target, [...path, file])
  }
  for (const file of graph.keys()) visitFile(file, [])
  return cycles
}

export function findImportViolations(graph: ImportGraph): string[] {
  const layerViolations = [...graph].flatMap(([file, targets]) =>
    findLayerIndex(file) < 0
      ? [`${file} is in no layer`]
      : targets
          .filter((target) => !isImportAllowed(file, target))
          .map((target) => `${file} must not import ${target}`),
  )
  return [...layerViolations, ...findCycles(graph).map((cycle) => `cycle: ${cycle.join(' -> ')}`)]
}

function listImports(root: string, file: string): string[] {
  const { module } = parseSync(file, readFileSync(join(root, file), 'utf8'))
  const reExports = module.staticExports.flatMap(({ entries }) => entries)
  const specifiers = [...module.staticImports, ...reExports].flatMap(
    ({ moduleRequest }) => moduleRequest?.value ?? [],
  )
  return [...new Set(specifiers)].map((specifier) => {
    if (!specifier.startsWith('.')) return specifier
    const path = posix.join(posix.dirname(file), specifier)
    return [`${path}.ts`, `${path}/index.ts`].find((name) => existsSync(join(root, name))) ?? path
  })
}

export function readImportGraph(root: string): ImportGraph {
  const files = [...new Bun.Glob('{src,options}/**/*.ts').scanSync(root)].toSorted()
  return new Map(files.map((file) => [file, listImports(root, file)]))
}

if (import.meta.main) {
  const violations = findImportViolations(readImportGraph(join(import.meta.dir, '..')))
  for (const violation of violations) console.error(violation)
  process.exitCode = violations.length > 0 ? 1 : 0
}
