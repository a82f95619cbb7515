// Helpers that compile a line against a configurable set of command names.
import { CORE_CATALOG } from '../../../src/hosts/localix/api/catalog'
import { compilePlan } from '../../../src/language/compiler/compile'
import { ParseError } from '../../../src/language/syntax/parse-error'
import { SAVED_FORMAT, serializeSavedChain } from '../../../src/store/saved-chain-format'
import { LOCALIX_TERMS } from '../../../src/hosts/localix/host-terms'
import { setHostTerms } from '../../../src/messages/host-terms'

setHostTerms(LOCALIX_TERMS)

export const PROPERTY_OPTIONS = { seed: 20_270_102, numRuns: 1_500 }

const SKILLS =
  `a b c d s review commit build test deploy fix note implement team:lint acme.tools:run
  chain:say chain:chain chain:sh`.split(/\s+/)

/** Creates a name resolver. `saved` and `project` map chain names to their source text. */
export function createNames({
  skills = [],
  saved = {},
  project = {},
  approved = [],
  isCatalogComplete: complete = true,
} = {}) {
  const createEntry = (name, kind) => [name, { name, kind, startsTurn: () => kind === 'prompt' }]
  const listed = [...SKILLS, ...skills].map((name) => createEntry(name, 'prompt'))
  const names = {
    catalog: new Map([
      ...CORE_CATALOG,
      ...(complete ? [...listed, createEntry('janitor', 'mod')] : []),
    ]),
    isCatalogComplete: complete,
    saved: Object.keys(saved),
    project: Object.keys(project),
    loadProject: (name) => project[name],
    isApproved: (key) => approved.includes(key),
    loadSaved(name) {
      if (Array.isArray(saved[name])) return { steps: saved[name] }
      return SAVED_FORMAT.schema.parse(
        JSON.parse(serializeSavedChain(compileLine(saved[name], 'saving', names))),
      )
    },
  }
  return names
}

const DEFAULT_NAMES = createNames()

export const compileLine = (text, entryPoint = 'chain', names = DEFAULT_NAMES) =>
  compilePlan(text, names, entryPoint)

/** Formats `steps` as one line with explicit step boundaries. */
export function formatOutline(steps) {
  const formatStep = (step) => {
    if (step.kind === 'command') return `<${step.line}>`
    if ('text' in step) return `${step.name ?? step.kind}<${step.text}>`
    if (step.kind === 'retry')
      return `retry${step.limit}[${formatOutline(step.check)}][${formatOutline(step.repair)}]`
    return `${step.name ?? step.kind}${step.args ? `<${step.args}>` : ''}[${formatOutline(step.steps)}]`
  }
  return steps.map((step, i) => (i ? `${step.op} ${formatStep(step)}` : formatStep(step))).join(' ')
}

/** Returns the plan, or `{ fault }` if the line does not parse. */
export function tryCompileLine(...args) {
  try {
    return compileLine(...args)
  } catch (error) {
    if (error instanceof ParseError) return { fault: error.details }
    throw error
  }
}
