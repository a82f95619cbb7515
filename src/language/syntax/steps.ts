// The syntax tree of a chain. It is stored, so a change requires a new format version.
import * as z from 'zod/mini'

export const operatorSchema = z.enum(['&&', '||', ';', '|'])
export type Operator = z.infer<typeof operatorSchema>

/** `id` increases in pre-order. The first step of a list has the `op` `&&`, which is ignored. */
interface StepBase {
  id: number
  op: Operator
}

const parameterSchema = z.object({ name: z.string(), defaultValue: z.optional(z.string()) })
/** An argument that a chain file declares. */
export type Parameter = z.infer<typeof parameterSchema>

export type Leaf = StepBase &
  (
    | /** A host command with its slash. `/say` is stored as `/chain:say`. */
      { kind: 'command'; line: string }
    | /** The `text` of `set` is the variable's name. */ {
        kind: 'shell' | 'ask' | 'set'
        text: string
      }
    | { kind: 'window'; name: 'clear' | 'rename' | 'effort'; text: string }
  )

export type Branch = StepBase &
  (
    | /** A group scopes `/clear`, `/model` and `/effort`. A block (one line of a list) does not. */
      { kind: 'group' | 'block'; steps: Step[] }
    /** A saved or project chain. `$ARGUMENTS` in its steps is substituted at run time. */
    | { kind: 'saved'; name: string; args: string; parameters?: Parameter[]; steps: Step[] }
    /** `check` and `repair` are pipelines. `repair` may be empty. */
    | { kind: 'retry'; limit: number; delayMs?: number; check: Step[]; repair: Step[] }
    /** `steps` holds one step. */
    | { kind: 'timeout'; durationMs: number; steps: Step[] }
    | { kind: 'each'; over: 'lines' | 'cards'; keepGoing?: true; steps: Step[] }
  )

export type Step = Leaf | Branch

type OmitBase<T> = T extends Step ? Omit<T, keyof StepBase> : never
/** A step without its `id` and `op`. */
export type StepFields = OmitBase<Step>

const baseFields = { id: z._default(z.number(), 0), op: operatorSchema }
const durationSchema = z.number().check(z.positive())
const stepListSchema = z.lazy(() => z.array(stepSchema))

export const stepSchema: z.ZodMiniType<Step> = z.discriminatedUnion('kind', [
  z.object({ ...baseFields, kind: z.literal('command'), line: z.string() }),
  z.object({ ...baseFields, kind: z.enum(['shell', 'ask', 'set']), text: z.string() }),
  z.object({
    ...baseFields,
    kind: z.literal('window'),
    name: z.enum(['clear', 'rename', 'effort']),
    text: z.string(),
  }),
  z.object({ ...baseFields, kind: z.enum(['group', 'block']), steps: stepListSchema }),
  z.object({
    ...baseFields,
    kind: z.literal('saved'),
    name: z.string(),
    args: z.string(),
    parameters: z.optional(z.array(parameterSchema)),
    steps: stepListSchema,
  }),
  z.object({
    ...baseFields,
    kind: z.literal('retry'),
    limit: z.number(),
    delayMs: z.optional(durationSchema),
    check: stepListSchema,
    repair: stepListSchema,
  }),
  z.object({
    ...baseFields,
    kind: z.literal('timeout'),
    durationMs: durationSchema,
    steps: stepListSchema,
  }),
  z.object({
    ...baseFields,
    kind: z.literal('each'),
    over: z.enum(['lines', 'cards']),
    keepGoing: z.optional(z.literal(true)),
    steps: stepListSchema,
  }),
])

/** `header` is the `board` and the options before the steps, as they are typed. */
export interface SavedChain {
  steps: Step[]
  header?: string
}

export const isLeaf = (step: Step): step is Leaf => !('steps' in step) && step.kind !== 'retry'

export function getChildSteps(step: Step): Step[] {
  if (isLeaf(step)) return []
  return step.kind === 'retry' ? [...step.check, ...step.repair] : step.steps
}

/** Returns every step of the tree in pre-order. */
export const flattenSteps = (steps: readonly Step[]): Step[] =>
  steps.flatMap((step) => [step, ...flattenSteps(getChildSteps(step))])

export const getLeaves = (steps: readonly Step[]): Leaf[] => flattenSteps(steps).filter(isLeaf)

/** Returns `step` with `transform` applied to each of its child lists. */
export function mapChildLists(step: Step, transform: (steps: Step[]) => Step[]): Step {
  if (isLeaf(step)) return step
  return step.kind === 'retry'
    ? { ...step, check: transform(step.check), repair: transform(step.repair) }
    : { ...step, steps: transform(step.steps) }
}

/** Returns a tree that runs `steps` for each card. */
export const embedInBoard = (steps: readonly Step[]): Step[] => [
  { id: 0, op: '&&', kind: 'each', over: 'cards', steps: [...steps] },
]

/** Assigns consecutive ids in pre-order, starting at `firstId`. */
export function assignStepIds(steps: readonly Step[], firstId = 1, increment = 1): Step[] {
  let count = 0
  const assignIds = (siblings: readonly Step[]): Step[] =>
    siblings.map((step) => mapChildLists({ ...step, id: firstId + increment * count++ }, assignIds))
  return assignIds(steps)
}
