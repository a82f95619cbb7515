// Returns a run to the start of a loop, so that its unsuccessful items and the later steps run.
import { findStep, getNextAction } from '../model/next-action'
import type { Outcome } from '../model/outcome'
import {
  type Attempt,
  type Frame,
  getInnermostFrame,
  type LoopRecord,
  type Run,
} from '../model/run'
import type { DetachedTask } from '../model/state'
import { createTimeout } from '../model/timeouts'
import { getPauseDepth, pauseAtFailedAttempt } from './attempt-outcome'
import {
  addCleanupTask,
  copyRun,
  createTaskId,
  createTransitionContext,
  type TransitionContext,
} from './context'
import {
  allocateAttempt,
  applyStepOutcome,
  closeFrame,
  getFrameOutcome,
  popFramesTo,
} from './frames'

/** Opens a new attempt of `frame`, at the position that it had. */
function reopenFrame(context: TransitionContext, run: Run, frame: Frame): void {
  const timeout = frame.timeout && createTimeout(frame.timeout.durationMs)
  run.frames.push({ ...frame, ...allocateAttempt(context, run, frame.stepId), timeout })
}

/** The open frames must be a prefix of `record.frames`. */
export function rewindToLoop(context: TransitionContext, run: Run, record: LoopRecord): void {
  const frame = getInnermostFrame(run)
  const [recorded = frame, ...closedFrames] = record.frames.slice(run.frames.length - 1)
  frame.last = recorded.last
  frame.output = recorded.output
  frame.skippedStep = recorded.skippedStep
  frame.handledFailures = recorded.handledFailures
  for (const closedFrame of closedFrames) reopenFrame(context, run, closedFrame)
  run.loopRecords = run.loopRecords?.map((other) =>
    other.stepId > record.stepId ? { ...other, isInherited: true } : other,
  )
  const { chatId, setup } = record.chatContext
  // A group that has closed has undone its `/clear`, `/model` and `/effort`.
  if (chatId !== run.chatContext.chatId)
    run.chatContext = { ...record.chatContext, cursor: undefined }
  if (setup?.route && closedFrames.some(({ route }) => route))
    addCleanupTask(context, {
      id: createTaskId(context),
      kind: 'restore',
      chatId,
      route: setup.route,
    })
}

/**
 * Pauses at a `--keep-going` loop whose failure has passed the end of its pipeline, unless a later
 * step handles it. Call it before the innermost frame closes. Returns true if it paused.
 */
export function pauseAtFailedItems(context: TransitionContext, run: Run): boolean {
  const { id: frameId, last, output } = getInnermostFrame(run)
  if (!last?.failure) return false
  const { failure } = last
  const record = run.loopRecords?.find(({ stepId }) => stepId === failure.loopStepId)
  let depth = record && getPauseDepth(run, last.stepId, failure)
  if (!record || depth === undefined) return false
  const attempt: Attempt = {
    ...allocateAttempt(context, run, record.stepId),
    text: failure.step,
    inputKind: 'nothing',
    feedsPipe: false,
    code: '',
    preexistingWork: run.chatContext.work,
    reply: '',
    outcome: { kind: 'failed', failure },
  }
  if (depth === run.frames.length) {
    attempt.skipTarget = { frameId, last: { ...last, failure: undefined }, output }
    rewindToLoop(context, run, record)
    depth = run.frames.length
  }
  pauseAtFailedAttempt(context, run, depth, attempt, failure)
  return true
}

/** Accepts the failed items, and continues after the loop's pipeline, which has already run. */
export function skipFailedItems(
  context: TransitionContext,
  run: Run,
  { frameId, last, output }: NonNullable<Attempt['skipTarget']>,
): void {
  const frame = run.frames.find(({ id }) => id === frameId) ?? run.frames[0]
  popFramesTo(context, run, frame, { kind: 'skipped' })
  frame.last = last
  frame.output = output
}

/**
 * Applies the success of a step that outlived its stopped run to the run's loop records, since it
 * may have completed an item. The history is unchanged: the run did not continue.
 */
export function applyLateSuccess(
  context: TransitionContext,
  { runNumber, attempt, frames }: NonNullable<DetachedTask['owner']>,
  outcome: Outcome,
): void {
  const { run } = context.state
  const step = run && findStep(run, attempt.stepId)
  if (run?.number !== runNumber || !step || !frames || outcome.kind !== 'succeeded') return
  const projection = copyRun({ ...run, frames })
  const scratch = createTransitionContext({ ...context.state, run: undefined }, context.now)
  applyStepOutcome(projection, step, outcome)
  while (projection.frames.length > 1 && getNextAction(projection).kind === 'close')
    closeFrame(scratch, projection, getFrameOutcome(projection, getInnermostFrame(projection)))
  popFramesTo(scratch, projection, projection.frames[0])
  run.loopRecords = projection.loopRecords
}
