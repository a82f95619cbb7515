// The current position of a run and its remaining work.
import {
  expandStep,
  findStep,
  formatStepLabel,
  getFrameSteps,
  getNextAction,
  getNextStep,
  getStepInput,
  type NextAction,
} from '../../engine/model/next-action'
import type { Failure } from '../../engine/model/outcome'
import {
  findCardFrame,
  type Frame,
  getHomeChatId,
  getInnermostFrame,
  type Loop,
  type Run,
} from '../../engine/model/run'
import { resolveVariables } from '../../engine/model/variables'
import { printPasteableLine, printSteps } from '../../language/compiler/print'
import { CHAIN_STEP_NAMES, isOneOf, parseCommandName } from '../../language/syntax/command'
import { flattenSteps, getChildSteps, getLeaves, type Step } from '../../language/syntax/steps'
import { formatStepList } from '../diagnostics/confirmations'
import { formatCodeBlock, joinSentences, pluralize } from '../format/markdown'

const MAX_PASTEABLE_LENGTH = 20_000

/** Uses bullets where list numbers would differ from the step numbers. */
export const formatStepBullets = (steps: readonly Step[]): string =>
  formatStepList(steps).replace(/^( *)\d+\. /gm, '$1- ')

/** Returns `run` as it would be after the step or iteration `finished` ended with `failure`. */
export function projectRunAfter(
  run: Run,
  finished: Pick<Frame, 'stepId' | 'iteration'>,
  failure?: Failure,
): Run {
  const last = {
    stepId: finished.stepId,
    iteration: finished.iteration,
    failure,
    nextInput: {},
    isPassThrough: false,
  }
  const frames: Run['frames'] = [...run.frames]
  frames[frames.length - 1] = { ...getInnermostFrame(run), last }
  return skipFinishedFrames({ ...run, frames })
}

/** Returns `run` advanced past every group or loop that has no remaining work. */
function skipFinishedFrames(run: Run): Run {
  const frame = getInnermostFrame(run)
  const [rootFrame, ...nestedFrames] = run.frames
  if (frame === rootFrame || frame.card || getNextAction(run).kind !== 'close') return run
  return projectRunAfter(
    { ...run, frames: [rootFrame, ...nestedFrames.slice(0, -1)] },
    frame,
    frame.last?.failure,
  )
}

function formatIteration(
  run: Run,
  { iteration, stepId }: Pick<Frame, 'iteration' | 'stepId'>,
  loop?: Loop,
): string[] {
  const step = findStep(run, stepId)
  const limit = step?.kind === 'retry' ? step.limit : loop?.kind === 'lines' && loop.count
  if (!iteration || iteration.kind === 'card') return []
  const label = iteration.kind === 'repair' ? 'repair after check' : iteration.kind
  return [`${label} ${iteration.number} of ${limit}`]
}

/**
 * Returns the leaves that "step n of m" counts. Inside a card, only the board's body counts.
 */
function getCountedSteps(run: Run): Step[] {
  const card = findCardFrame(run)
  const board = card && findStep(run, card.stepId)
  return getLeaves(board ? getChildSteps(board) : run.steps)
}

/** Formats "step 2 of 3 (item 1 of 5)". A pending iteration is at its first step. */
function formatStepPosition(run: Run, action: NextAction): string {
  const pendingFrames =
    action.kind === 'iteration'
      ? [{ stepId: getInnermostFrame(run).stepId, iteration: action.iteration }]
      : []
  const [first] =
    action.kind === 'step'
      ? [action.step]
      : pendingFrames.flatMap((frame) => getFrameSteps(run, frame) ?? [])
  const leaves = getCountedSteps(run)
  const number = leaves.findIndex(({ id }) => id >= (first?.id ?? 0)) + 1
  const iterations = [...run.frames, ...pendingFrames].flatMap((frame, i) =>
    formatIteration(run, frame, run.frames[i - 1]?.loop),
  )
  return joinSentences(
    `step ${number} of ${leaves.length}`,
    iterations.length > 0 && `(${iterations.join(', ')})`,
  )
}

/** Formats the current step with its iteration and card. */
export function formatPosition(currentRun: Run): string {
  const run = skipFinishedFrames(currentRun)
  const action = getNextAction(run)
  const card = findCardFrame(run)?.card?.id
  if (action.kind === 'card') return 'the next card'
  if (action.kind === 'close') return `the end of ${card ?? 'the chain'}`
  return joinSentences(formatStepPosition(run, action), card && `for ${card}`)
}

/** Returns the label of the running or next step, with placeholders substituted. */
export function getCurrentStepLabel(currentRun: Run): string | undefined {
  const run = skipFinishedFrames(currentRun)
  const step = getNextStep(run)
  return step && formatStepLabel(expandStep(step, resolveVariables(run)))
}

/** Returns the repair that follows a failed check in `frame`, or the check that follows its repair. */
function getNextRetrySteps(run: Run, { stepId, iteration }: Frame): Step[] {
  const retry = findStep(run, stepId)
  if (!iteration || retry?.kind !== 'retry' || iteration.number >= retry.limit) return []
  const [steps, op] =
    iteration.kind === 'check' ? ([retry.repair, '||'] as const) : ([retry.check, '&&'] as const)
  return steps.map((step, i) => (i ? step : { ...step, op }))
}

/** Returns the steps after the current one, innermost frame first, without later items or cards. */
export function getLaterSteps(run: Run, includesRetries = false): Step[] {
  let currentId = getNextStep(run)?.id
  return run.frames.toReversed().flatMap((frame) => {
    const steps = getFrameSteps(run, frame) ?? []
    const index = steps.findIndex(({ id }) => id === currentId)
    currentId = frame.stepId
    const laterSteps = index < 0 ? [] : steps.slice(index + 1)
    return includesRetries ? [...laterSteps, ...getNextRetrySteps(run, frame)] : laterSteps
  })
}

function getRemainingSteps(run: Run): Step[] {
  const step = getNextStep(run)
  return step
    ? [expandStep(step, resolveVariables(run)), ...getLaterSteps(run)]
    : getLaterSteps(run)
}

/** Counts the items or cards that the loop in `frame` has not started. */
export function countRemainingIterations({ frames }: Run, frame: Frame): number {
  const { loop, last } = frame
  if (loop?.kind !== 'lines') return loop?.remainingCount ?? 0
  const iteration = frames[frames.indexOf(frame) + 1]?.iteration ?? last?.iteration
  return loop.count - (iteration?.number ?? 0)
}

export const formatRemainingCount = (count: number, over: Loop['kind']): string =>
  pluralize(count, over === 'cards' ? 'more card' : 'more item')

/** Lists the remaining steps and iterations. Returns an empty string if there are none. */
export function formatRemainingList(currentRun: Run, includesCurrent = true): string {
  const run = skipFinishedFrames(currentRun)
  const iterations = run.frames.toReversed().flatMap((frame) => {
    const remainingCount = countRemainingIterations(run, frame)
    return frame.loop && remainingCount > 0
      ? [`- ${formatRemainingCount(remainingCount, frame.loop.kind)}`]
      : []
  })
  const steps = formatStepBullets(includesCurrent ? getRemainingSteps(run) : getLaterSteps(run))
  return [steps, ...iterations].filter(Boolean).join('\n')
}

/** True if running the remaining steps as a new chain is equivalent to a resume. */
function isSelfContained(run: Run): boolean {
  const { attempt, frames, chatContext, options } = run
  const step = getNextStep(run)
  const { piped, failure } = step ? getStepInput(getInnermostFrame(run), step) : {}
  const isPlain =
    frames.length === 1 && chatContext.chatId === getHomeChatId(run) && !piped && !failure
  const isSettled = !attempt || (attempt.outcome !== undefined && !attempt.hasUserTurn)
  return isPlain && isSettled && Object.keys(options).length === 0
}

/** After `/chain`, a chat's own `/sh` would be taken for Chain's. */
const isUnambiguousWhenPrinted = (step: Step): boolean =>
  step.kind === 'command'
    ? !isOneOf(CHAIN_STEP_NAMES, parseCommandName(step.line))
    : !['saved', 'block', 'timeout'].includes(step.kind)

function formatRemainingLine(run: Run): string | undefined {
  const steps = getRemainingSteps(run)
  const line = steps.length > 0 && isSelfContained(run) && printPasteableLine(steps)
  if (!line || line.length > MAX_PASTEABLE_LENGTH) return undefined
  return `/chain ${flattenSteps(steps).every(isUnambiguousWhenPrinted) ? printSteps(steps) : line}`
}

export function formatRemainingWork(run: Run): string | undefined {
  const line = formatRemainingLine(run)
  if (line) return `Remaining steps, as a line to paste:\n${formatCodeBlock(line)}`
  const list = formatRemainingList(run)
  return list ? `Remaining steps:\n${list}` : undefined
}
