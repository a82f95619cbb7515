// Opens and closes frames, and applies step outcomes to the control flow.
import { isPassThroughStep } from '../../language/syntax/pipes'
import { isLeaf, type Step } from '../../language/syntax/steps'
import { summarizeRun, truncateFailure } from '../model/history'
import { getFrameOutput, recordItemResult } from '../model/item-results'
import { getItemsFailure, trackLoopProgress } from '../model/loop-records'
import {
  countItems,
  findStep,
  formatStepLabel,
  getStepInput,
  isPipedToNext,
} from '../model/next-action'
import type { Failure, Outcome } from '../model/outcome'
import { appendOutput, appendOutputBlocks, EMPTY_OUTPUT, type Output } from '../model/output'
import {
  type AttemptHeader,
  type EndedStatus,
  findCardFrame,
  type Frame,
  getInnermostFrame,
  type Iteration,
  type Run,
  type StepInput,
} from '../model/run'
import type { BlockReason } from '../model/task'
import { isFrameTimedOut } from '../model/timeouts'
import { createMove, scheduleCleanupMove } from './card-moves'
import { scheduleChangesRead } from './checkout'
import {
  addCleanupTask,
  copyRun,
  createTaskId,
  emitNotification,
  recordAttempt,
  type TransitionContext,
} from './context'

const MAX_LISTED_FAILURES = 3

export function allocateAttempt(
  { now }: TransitionContext,
  run: Run,
  stepId: number,
  iteration?: Iteration,
): AttemptHeader {
  if (!run.startedStepIds.includes(stepId)) run.startedStepIds = [...run.startedStepIds, stepId]
  const position = {
    parentId: getInnermostFrame(run).id,
    stepId,
    iteration,
    chatId: run.chatContext.chatId,
  }
  return {
    id: ++run.attemptCount,
    ...position,
    startEpochMs: now.wallClockMs,
    startMs: now.monotonicMs,
    costUsd: 0,
  }
}

export const isPipeProducer = (run: Run, frame: Frame, stepId: number): boolean =>
  isPipedToNext(run, frame, stepId) || frame.output !== undefined

export function createFrame(
  { chatContext }: Pick<Run, 'chatContext'>,
  attempt: AttemptHeader,
  input: StepInput,
  isProducer: boolean,
): Frame {
  const output = isProducer ? EMPTY_OUTPUT : undefined
  return { ...attempt, chatContext, input, output, handledFailures: { count: 0, first: [] } }
}

export function openStepFrame(context: TransitionContext, run: Run, step: Step): Frame {
  const outer = getInnermostFrame(run)
  const isProducer = isPipeProducer(run, outer, step.id)
  const frame = createFrame(
    run,
    allocateAttempt(context, run, step.id),
    getStepInput(outer, step),
    isProducer,
  )
  if (step.kind === 'saved') frame.callerVariables = run.variables
  run.frames.push(frame)
  return frame
}

export function openIterationFrame(
  context: TransitionContext,
  run: Run,
  iteration: Iteration,
): Frame {
  const loop = getInnermostFrame(run)
  const { piped, failure } = loop.input
  const input =
    iteration.kind === 'repair'
      ? { failure: loop.last?.failure }
      : { failure, piped: iteration.kind === 'check' ? piped : undefined }
  const isProducer = loop.output !== undefined && iteration.kind !== 'repair'
  const frame = createFrame(
    run,
    allocateAttempt(context, run, loop.stepId, iteration),
    input,
    isProducer,
  )
  run.frames.push(frame)
  return frame
}

/** True if the effect of `/clear`, `/model` or `/effort` ends when this frame closes. */
export const isScoped = (run: Run, { stepId, iteration }: Frame): boolean =>
  iteration
    ? iteration.kind === 'item' || iteration.kind === 'card'
    : findStep(run, stepId)?.kind === 'group'

/** Pops and records the innermost frame. If it is scoped, restores its chat and model route. */
export function popFrame(context: TransitionContext, run: Run, outcome: Outcome): Frame {
  const frame = getInnermostFrame(run)
  run.frames.pop()
  trackLoopProgress(run, frame, outcome)
  recordAttempt(context, run.number, frame, outcome)
  scheduleChangesRead(context, run, frame)
  if (!isScoped(run, frame)) return frame
  const { route } = frame
  const { chatId } = frame.chatContext
  if (route) addCleanupTask(context, { id: createTaskId(context), kind: 'restore', chatId, route })
  if (route || chatId !== run.chatContext.chatId) context.idleChat = undefined
  if (chatId !== run.chatContext.chatId)
    run.chatContext = { ...frame.chatContext, cursor: undefined }
  return frame
}

function addHandledFailures(frame: Frame, { count, first }: Frame['handledFailures']): void {
  frame.handledFailures = {
    count: frame.handledFailures.count + count,
    first: [...frame.handledFailures.first, ...first].slice(0, MAX_LISTED_FAILURES),
  }
}

const getOutcomeOutput = (outcome: Outcome): Output =>
  ('output' in outcome ? outcome.output : undefined) ?? EMPTY_OUTPUT

/** Adds `output` to the frame's output. A retry keeps only the output of its last check. */
function collectOutput(frame: Frame, iteration: Iteration | undefined, output: Output): void {
  if (!frame.output || iteration?.kind === 'repair') return
  if (iteration?.kind === 'check') frame.output = output
  // A loop's blocks are its item results.
  else frame.output = (iteration ? appendOutput : appendOutputBlocks)(frame.output, output)
}

/** A `--keep-going` loop fails its pipeline only after the steps that read its output. */
function resolvePipelineFailure(
  { last }: Frame,
  { op }: Step,
  ownFailure: Failure | undefined,
  isConsumed: boolean,
): { failure?: Failure; deferredFailure?: Failure } {
  if (ownFailure && ownFailure.loopStepId === undefined) return { failure: ownFailure }
  const failure = (op === '|' ? last?.deferredFailure : undefined) ?? ownFailure
  return isConsumed ? { deferredFailure: failure } : { failure }
}

/** Stores the outcome of `step` in the innermost frame. */
export function applyStepOutcome(run: Run, step: Step, outcome: Outcome): void {
  const frame = getInnermostFrame(run)
  const input = getStepInput(frame, step)
  const failure = outcome.kind === 'failed' ? outcome.failure : undefined
  const isPassThrough = isLeaf(step) && isPassThroughStep(step)
  const isConsumed = isPipedToNext(run, frame, step.id)
  const piped = isConsumed
    ? { from: formatStepLabel(step), output: getOutcomeOutput(outcome) }
    : undefined
  const nextInput = isPassThrough ? input : { failure: input.failure, piped }
  frame.last = {
    stepId: step.id,
    ...resolvePipelineFailure(frame, step, failure, isConsumed),
    nextInput,
    isPassThrough,
  }
  if (!isConsumed && !isPassThrough) collectOutput(frame, undefined, getOutcomeOutput(outcome))
  if (failure && isLeaf(step))
    addHandledFailures(frame, { count: 1, first: [truncateFailure(failure)] })
}

function getFrameFailure(run: Run, frame: Frame): Failure | undefined {
  const { last } = frame
  if (!last?.failure) return getItemsFailure(run, frame)
  if (isFrameTimedOut(run, frame)) return last.failure
  const isExhaustedRetry = last.iteration?.kind === 'check'
  if (isExhaustedRetry) return { ...last.failure, checkCount: last.iteration?.number }
  return getItemsFailure(run, frame) ?? last.failure
}

/** Returns the outcome of a frame that has no steps left to run. */
export function getFrameOutcome(run: Run, frame: Frame): Outcome {
  const output = getFrameOutput(frame)
  const failure = getFrameFailure(run, frame)
  return failure
    ? { kind: 'failed', failure, output, remainingCount: countRemainingIterations(frame) }
    : { kind: 'succeeded', output }
}

/** Stores the outcome of the iteration `frame` in `loopFrame`. */
function applyIterationOutcome(
  loopFrame: Frame,
  frame: Frame,
  { kind, number }: Iteration,
  outcome: Outcome,
): void {
  const failure =
    outcome.kind === 'failed' ? { ...outcome.failure, loopStepId: undefined } : undefined
  const iteration = { kind, number }
  loopFrame.last = { stepId: frame.stepId, iteration, failure, nextInput: {}, isPassThrough: false }
  collectOutput(loopFrame, iteration, getOutcomeOutput(outcome))
  recordItemResult(loopFrame, frame, outcome)
}

export function closeFrame(context: TransitionContext, run: Run, outcome: Outcome): void {
  const frame = popFrame(context, run, outcome)
  const outer = getInnermostFrame(run)
  const step = findStep(run, frame.stepId)
  const isRepaired = !frame.iteration && step?.kind === 'retry' && outcome.kind === 'succeeded'
  if (!isRepaired) addHandledFailures(outer, frame.handledFailures)
  if (frame.iteration?.kind !== 'repair') outer.skippedStep ??= frame.skippedStep
  if (frame.iteration) applyIterationOutcome(outer, frame, frame.iteration, outcome)
  else if (step) applyStepOutcome(run, step, outcome)
}

/** Returns the number of items or cards that a loop has not started. */
function countRemainingIterations({ loop }: Frame): number | undefined {
  return loop?.kind === 'lines' ? countItems(loop.text, loop.offset) : loop?.remainingCount
}

/** Pops all frames inside `frame`, recording them as stopped unless `outcome` is given. */
export function popFramesTo(
  context: TransitionContext,
  run: Run,
  frame: Frame,
  outcome?: Outcome,
): void {
  while (getInnermostFrame(run) !== frame)
    popFrame(
      context,
      run,
      outcome ?? {
        kind: 'stopped',
        remainingCount: countRemainingIterations(getInnermostFrame(run)),
      },
    )
}

/**
 * Moves the active card to `blocked` as the run ends, unless it never went to `in_progress`.
 */
export function abandonCard(
  context: TransitionContext,
  run: Run,
  reason: BlockReason & { step?: string },
): void {
  const frame = findCardFrame(run)
  if (!frame?.card) return
  const move = createMove(context, run, { ...frame.card, status: 'in_progress' }, 'blocked', reason)
  popFramesTo(context, run, frame)
  popFrame(context, run, { kind: 'stopped', step: reason.step ?? '' })
  scheduleCleanupMove(context, run, move, frame)
}

export function endRun(
  context: TransitionContext,
  run: Run,
  endReason: EndedStatus['endReason'],
): void {
  const [rootFrame] = run.frames
  popFramesTo(context, run, rootFrame)
  run.status = {
    kind: 'ended',
    endReason,
    durationMs: Math.max(0, Math.round(context.now.monotonicMs - rootFrame.startMs)),
  }
  run.attempt = run.lastSubmissionId = undefined
  rootFrame.last = rootFrame.last && { ...rootFrame.last, nextInput: {} }
  context.effects.push({ kind: 'close', summary: summarizeRun(run) })
  if (endReason !== 'stopped' && endReason !== 'replaced')
    emitNotification(context, { kind: 'ended', run: copyRun(run) })
}
