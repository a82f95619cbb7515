// Derives the next action and its input from the run's steps and frames.
import { printStep } from '../../language/compiler/print'
import { isPassThroughStep } from '../../language/syntax/pipes'
import { substitutePlaceholders, type VariableScope } from '../../language/syntax/placeholders'
import { flattenSteps, getChildSteps, type Step } from '../../language/syntax/steps'
import { truncateLine } from '../../shared/text'
import { MAX_ITEMS } from './limits'
import { type Frame, getInnermostFrame, type Iteration, type Run, type StepInput } from './run'
import { isFrameTimedOut } from './timeouts'

export type NextAction =
  | { kind: 'step'; step: Step }
  | { kind: 'iteration'; iteration: Iteration; offset?: number }
  /** The next card must be fetched from the board. */
  | { kind: 'card' }
  | { kind: 'close' }

const MAX_LABEL_LENGTH = 200
const ITEM_PATTERN = /[^\r\n]*[^\s\u200B][^\r\n]*/y
const BLANK_LINES_PATTERN = /(?:[\s\u200B]*[\r\n])?\uFEFF?/y
const stepIndexCache = new WeakMap<readonly Step[], Map<number, Step>>()

export function findStep({ steps }: Pick<Run, 'steps'>, id: number): Step | undefined {
  const index =
    stepIndexCache.get(steps) ?? new Map(flattenSteps(steps).map((step) => [step.id, step]))
  stepIndexCache.set(steps, index)
  return index.get(id)
}

/**
 * Returns a frame's sequence of steps. Undefined for a loop frame, whose iterations have them.
 */
export function getFrameSteps(
  run: Pick<Run, 'steps'>,
  { stepId: id, iteration }: Pick<Frame, 'stepId' | 'iteration'>,
): Step[] | undefined {
  const step = findStep(run, id)
  if (!step) return run.steps
  if (step.kind === 'retry')
    return iteration && (iteration.kind === 'check' ? step.check : step.repair)
  return 'steps' in step && (iteration || step.kind !== 'each') ? step.steps : undefined
}

/**
 * Applies bash's operator rules, except that a `|` step runs only if its producer succeeded.
 */
export function findNextStep(
  steps: readonly Step[],
  id: number,
  hasFailed: boolean,
): Step | undefined {
  const laterSteps = steps.slice(steps.findIndex((step) => step.id === id) + 1)
  return laterSteps.find(({ op }, i) =>
    op === '|' ? i === 0 && !hasFailed : op === ';' || (op === '||') === hasFailed,
  )
}

/** Returns the first non-blank line at or after `offset`, and its end offset. */
export function readItem(text: string, offset: number): [item: string, end: number] | undefined {
  BLANK_LINES_PATTERN.lastIndex = offset
  BLANK_LINES_PATTERN.test(text)
  ITEM_PATTERN.lastIndex = BLANK_LINES_PATTERN.lastIndex
  const item = ITEM_PATTERN.exec(text)?.[0]
  return item === undefined ? undefined : [item, ITEM_PATTERN.lastIndex]
}

/** Counts the items from `offset`, stopping at `MAX_ITEMS + 1`. */
export function countItems(text: string, offset = 0): number {
  let count = 0
  for (
    let match = readItem(text, offset);
    match && count <= MAX_ITEMS;
    match = readItem(text, match[1])
  )
    count++
  return count
}

const CLOSE: NextAction = { kind: 'close' }

const createIterationAction = (kind: Iteration['kind'], number: number): NextAction => ({
  kind: 'iteration',
  iteration: { kind, number },
})

function getNextRetryAction(retry: Extract<Step, { kind: 'retry' }>, { last }: Frame): NextAction {
  if (!last?.iteration) return createIterationAction('check', 1)
  const { kind, number } = last.iteration
  if (kind === 'repair') return last.failure ? CLOSE : createIterationAction('check', number + 1)
  if (!last.failure || number >= retry.limit) return CLOSE
  return retry.repair.length > 0
    ? createIterationAction('repair', number)
    : createIterationAction('check', number + 1)
}

const endsAtFailure = (each: Step | undefined, { last }: Frame): boolean =>
  last?.failure !== undefined && !(each?.kind === 'each' && each.keepGoing)

function getNextItemAction(each: Step | undefined, frame: Frame): NextAction {
  const { loop, last } = frame
  if (loop?.kind !== 'lines') return { kind: 'card' }
  const [text, offset] = (!endsAtFailure(each, frame) && readItem(loop.text, loop.offset)) || []
  const number = (last?.iteration?.number ?? 0) + 1
  return text === undefined
    ? CLOSE
    : { kind: 'iteration', iteration: { kind: 'item', number, text }, offset }
}

export function getFrameNextAction(run: Run, frame: Frame): NextAction {
  // No handler, check or item inside an expired `/timeout` runs after the step that it stopped.
  if (frame.last?.failure?.source === 'timeout' && isFrameTimedOut(run, frame)) return CLOSE
  const steps = getFrameSteps(run, frame)
  if (!steps) {
    const loop = findStep(run, frame.stepId)
    return loop?.kind === 'retry' ? getNextRetryAction(loop, frame) : getNextItemAction(loop, frame)
  }
  const { last } = frame
  const step = last ? findNextStep(steps, last.stepId, Boolean(last.failure)) : steps[0]
  return step ? { kind: 'step', step } : CLOSE
}

export const getNextAction = (run: Run): NextAction =>
  getFrameNextAction(run, getInnermostFrame(run))

export function getNextStep(run: Run): Step | undefined {
  const nextAction = getNextAction(run)
  return nextAction.kind === 'step' ? nextAction.step : undefined
}

/** Every step of a `||` handler gets the failure. Only a list's first step gets its input. */
export function getStepInput({ last, input }: Frame, { op }: Step): StepInput {
  if (!last) return input
  if (last.failure) return { failure: op === '||' ? last.failure : input.failure }
  return op === '|' || last.isPassThrough ? last.nextInput : { failure: input.failure }
}

export function isPipedToNext(run: Run, frame: Frame, step: number): boolean {
  const steps = getFrameSteps(run, frame) ?? []
  return steps[steps.findIndex(({ id }) => id === step) + 1]?.op === '|'
}

function findFirstConsumer(steps: readonly Step[]): Step | undefined {
  const step = steps.find((candidate) => !isPassThroughStep(candidate))
  return step && step.kind !== 'each' ? (findFirstConsumer(getChildSteps(step)) ?? step) : step
}

/** Returns the step that consumes the piped output of `step`, if any. */
export function findPipeConsumer(run: Run, step: number): Step | undefined {
  let producer = step
  for (const frame of run.frames.toReversed()) {
    const steps = getFrameSteps(run, frame) ?? []
    if (isPipedToNext(run, frame, producer))
      return findFirstConsumer(steps.slice(steps.findIndex(({ id }) => id === producer) + 1))
    producer = frame.stepId
  }
  return undefined
}

/** Substitutes variables in `step`. A shell step gets them from its environment instead. */
export function expandStep<T extends Step>(step: T, scope: VariableScope): T {
  if (step.kind === 'command') return { ...step, line: substitutePlaceholders(step.line, scope) }
  return step.kind === 'ask' || step.kind === 'window'
    ? { ...step, text: substitutePlaceholders(step.text, scope) }
    : step
}

export const formatStepLabel = (step: Step): string =>
  truncateLine(printStep(step), MAX_LABEL_LENGTH)
