// Saved chains, one file each, so that saves never conflict and corruption affects one chain.
import * as z from 'zod/mini'
import {
  ensureLeadingSlash,
  isOneOf,
  parseCommand,
  RETRY_COMMAND,
  SAY_COMMAND,
  splitFirstWord,
} from '../language/syntax/command'
import { MAX_CHECKS, MAX_SAVED_NAME_LENGTH } from '../language/syntax/limits'
import {
  flattenSteps,
  type Leaf,
  mapChildLists,
  type Operator,
  operatorSchema,
  type SavedChain,
  type Step,
  stepSchema,
} from '../language/syntax/steps'
import type { FileFormat } from './format'

const VERSION = 3
const SAVED_NAME = new RegExp(`^[a-z0-9][a-z0-9_-]{0,${MAX_SAVED_NAME_LENGTH - 1}}$`)

/** Version 1 had no short names and no `/effort`, so its `/sh` or `/ask` is the chat's own command. */
export function migrateVersion1Leaf(op: Operator, line: string): Leaf {
  const { name = '', args = '' } = parseCommand(line) ?? {}
  if (isOneOf(['clear', 'rename'], name)) return { id: 0, op, kind: 'window', name, text: args }
  const normalizedLine =
    name === SAY_COMMAND ? `/${SAY_COMMAND}${line.slice(SAY_COMMAND.length + 1)}` : line
  return { id: 0, op, kind: 'command', line: normalizedLine }
}

/** In version 1, a retry had one command as its check, and took the `||` after it as its repair. */
function migrateVersion1Steps(links: readonly { op: Operator; line: string }[]): Step[] {
  const steps: Step[] = []
  for (const { op, line } of links) {
    const last = steps.at(-1)
    const command = parseCommand(line)
    if (op === '||' && last?.kind === 'retry' && last.repair.length === 0)
      last.repair.push(migrateVersion1Leaf('&&', line))
    else if (command?.name === RETRY_COMMAND) {
      const [count, check] = splitFirstWord(command.args)
      const parts = { check: [migrateVersion1Leaf('&&', ensureLeadingSlash(check))], repair: [] }
      steps.push({ id: 0, op, kind: 'retry', limit: Number(count.normalize('NFKC')), ...parts })
    } else steps.push(migrateVersion1Leaf(op, line))
  }
  return steps
}

/** Checks what the parser guarantees, but a hand-edited file can violate. */
function isValidStep(step: Step): boolean {
  if (step.kind !== 'retry')
    return step.kind === 'saved' || !('steps' in step) || step.steps.length > 0
  const { limit, check } = step
  return Number.isInteger(limit) && limit >= 1 && limit <= MAX_CHECKS && check.length > 0
}

const version1 = z.pipe(
  z.object({
    version: z.literal(1),
    steps: z.array(z.object({ op: operatorSchema, line: z.string() })),
  }),
  z.transform(({ steps }) => ({ steps: migrateVersion1Steps(steps) })),
)
/** Version 3 only adds step kinds and fields to version 2. */
const currentVersion = z.object({
  version: z.literal([2, VERSION]),
  header: z.optional(z.string()),
  steps: z.array(stepSchema),
})

export const SAVED_FORMAT: FileFormat<SavedChain> = {
  version: VERSION,
  schema: z.discriminatedUnion('version', [version1, currentVersion]).check(
    z.refine(({ steps }) => steps.length > 0 && flattenSteps(steps).every(isValidStep), {
      path: ['steps'],
      error: 'a list of steps is empty, or a retry has a bad count',
    }),
  ),
}

export const isSavedName = (name: string): boolean => SAVED_NAME.test(name)

export const getSavedDirectory = (dataDir: string): string => `${dataDir}/chains`

export const getSavedPath = (dataDir: string, name: string): string =>
  `${getSavedDirectory(dataDir)}/${name}.json`

/** A nested chain is stored by name, and resolved when it runs. */
const stripNestedSteps = (steps: readonly Step[]): Step[] =>
  steps.map((step) =>
    step.kind === 'saved'
      ? { ...step, parameters: undefined, steps: [] }
      : mapChildLists(step, stripNestedSteps),
  )

const omitId = (key: string, value: unknown): unknown => (key === 'id' ? undefined : value)

const VERSION_2_KINDS = new Set('command shell ask window group block saved retry each'.split(' '))
const VERSION_2_FIELDS = new Set(
  'id kind op name line text args limit over check repair steps'.split(' '),
)
const VERSION_2_MAX_CHECKS = 25

const isVersion2Step = (step: Step): boolean =>
  VERSION_2_KINDS.has(step.kind) &&
  Object.entries(step).every(([key, value]) => value === undefined || VERSION_2_FIELDS.has(key)) &&
  (step.kind !== 'retry' || step.limit <= VERSION_2_MAX_CHECKS)

/** Writes the lowest version that holds the steps, since a reader drops the fields it lacks. */
export function serializeSavedChain({ steps, header }: SavedChain): string {
  const storedSteps = stripNestedSteps(steps)
  const version = !header && flattenSteps(storedSteps).every(isVersion2Step) ? 2 : VERSION
  return `${JSON.stringify({ version, header, steps: storedSteps }, omitId, 2)}\n`
}

export function extractSavedNames(files: readonly string[]): string[] {
  const names = files.filter((file) => file.endsWith('.json')).map((file) => file.slice(0, -5))
  return names.filter(isSavedName).toSorted()
}
