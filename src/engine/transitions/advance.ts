// Starts the next action. Queued model commands take priority over the run's next step.
import { printStep } from '../../language/compiler/print'
import { isPassThroughStep } from '../../language/syntax/pipes'
import { getLeaves, isLeaf, type Leaf, type Step } from '../../language/syntax/steps'
import { checkBudget } from '../model/budget'
import { createTimeoutFailure } from '../model/failure-policy'
import { findItemLimit, readOutputBlocks } from '../model/item-results'
import {
  expandStep,
  formatStepLabel,
  getFrameSteps,
  getNextAction,
  getStepInput,
  type NextAction,
} from '../model/next-action'
import type { InterruptReason } from '../model/outcome'
import {
  type Attempt,
  findCardFrame,
  getInnermostFrame,
  getPendingPause,
  isRunning,
  type Run,
} from '../model/run'
import type { ModelCommand } from '../model/state'
import { type ChatContext, getKnownOutcome, type Submission } from '../model/task'
import { getLastSubmission, setActiveTask } from '../model/task-table'
import { findExpiredTimeout, getDefaultTimeout } from '../model/timeouts'
import { resolveBlockVariables, resolveVariables } from '../model/variables'
import { isStatusIgnored } from '../model/verdict'
import { completeAttempt } from './attempt-outcome'
import { createFinalMove } from './board'
import { startBranchStep, startIteration } from './branch-steps'
import { createMove } from './card-moves'
import { hasBlockingCleanup, readCheckoutFirst } from './checkout'
import { createTaskId, pauseRun, startTask, type TransitionContext } from './context'
import { allocateAttempt, closeFrame, endRun, getFrameOutcome, isPipeProducer } from './frames'
import { pauseAtFailedItems } from './loop-restart'
import { countDependentCommands } from './model-commands'
import { assignVariable } from './set-variable'
import { saveRoute, validateStep } from './step-validation'
import { endExpiredAttempt, startExplicitTimeout, waitForRetryDelay } from './timers'

const CODE_LENGTH = 8

/**
 * Returns the chat's context if this event observed it idle. Otherwise starts a `wait` task.
 */
function requireIdle(
  context: TransitionContext,
  { chatId, cursor }: Pick<ChatContext, 'chatId' | 'cursor'>,
): ChatContext | undefined {
  if (context.idleChat?.chatId === chatId) return context.idleChat
  setActiveTask(context.state, { id: createTaskId(context), kind: 'wait', chatId, cursor })
  return undefined
}

function startSubmission(
  context: TransitionContext,
  chatContext: ChatContext,
  fields: Pick<Submission, 'purpose' | 'line' | 'belongsToStep'>,
): void {
  const { state, now, typed } = context
  const { chatId, cursor, work } = chatContext
  const attempt = fields.belongsToStep ? state.run?.attempt : undefined
  const code = attempt?.code ?? now.random.slice(0, CODE_LENGTH)
  const dependentCount = countDependentCommands(state, fields.purpose)
  const task: Submission = {
    ...fields,
    id: createTaskId(context),
    kind: 'submit',
    chatId,
    cursor,
    code,
    preexistingWork: attempt?.preexistingWork ?? work,
    dependentCount,
    startMs: now.monotonicMs,
    response: { kind: 'none' },
    costUsd: 0,
  }
  if (!typed) return startTask(context, task)
  setActiveTask(state, {
    ...task,
    promptId: typed.prompt,
    response: { kind: 'message', messageId: typed.reply ?? '' },
  })
}

function submitModelCommand(
  context: TransitionContext,
  { chatId, line, belongsToStep, result }: ModelCommand,
): void {
  const chatContext = requireIdle(context, { chatId })
  const { run } = context.state
  if (!chatContext || (belongsToStep && !result && isRunning(run) && verifyCardFirst(context, run)))
    return
  startSubmission(context, chatContext, {
    purpose: result ? 'report' : 'command',
    line,
    belongsToStep,
  })
}

/** Returns the current card or item, or else the first consuming step after `afterStepId`. */
export function buildChatTitle(run: Run, afterStepId: number): string {
  const iteration = run.frames.findLast(({ iteration }) => iteration?.text)?.iteration
  if (iteration) return [iteration.cardId, iteration.text].filter(Boolean).join(': ')
  const candidateSteps = getLeaves(getFrameSteps(run, getInnermostFrame(run)) ?? []).concat(
    getLeaves(run.steps),
  )
  const next = candidateSteps.find((leaf) => leaf.id > afterStepId && !isPassThroughStep(leaf))
  return next ? formatStepLabel(expandStep(next, resolveVariables(run))) : ''
}

/** A block variable must reach a model, like piped output. */
function getUnpipedInputKind(run: Run): Attempt['inputKind'] {
  if (resolveBlockVariables(run).size > 0) return 'pipe'
  const card = findCardFrame(run)?.card
  if (!card) return 'nothing'
  return card.isRead ? 'card' : 'new-card'
}

export function createAttempt(context: TransitionContext, run: Run, step: Step): Attempt {
  const frame = getInnermostFrame(run)
  const isPassThrough = isPassThroughStep(step)
  const piped = isPassThrough ? undefined : getStepInput(frame, step).piped
  const blocks = piped && step.kind === 'command' ? readOutputBlocks(piped.output) : []
  return {
    ...allocateAttempt(context, run, step.id),
    text: printStep(step),
    itemLimit: findItemLimit(blocks),
    inputKind: piped ? 'pipe' : getUnpipedInputKind(run),
    feedsPipe: isPipeProducer(run, frame, step.id),
    isStatusIgnored: isStatusIgnored(step.id, getFrameSteps(run, frame)) || undefined,
    code: context.now.random.slice(0, CODE_LENGTH),
    preexistingWork: run.chatContext.work,
    reply: '',
  }
}

function launchStep(context: TransitionContext, run: Run, step: Leaf): void {
  const task = { id: createTaskId(context), chatId: run.chatContext.chatId }
  run.attempt = { ...createAttempt(context, run, step), timeout: getDefaultTimeout(run, step) }
  run.acknowledged = { ...run.acknowledged, isFollowUp: undefined }
  const expiredTimeout = findExpiredTimeout(run)
  if (expiredTimeout)
    completeAttempt(
      context,
      run,
      createTimeoutFailure(expiredTimeout, { text: '', isUnstarted: true }),
    )
  else if (step.kind === 'command')
    startSubmission(context, run.chatContext, {
      purpose: 'step',
      line: step.line,
      belongsToStep: true,
    })
  else if (step.kind === 'set') completeAttempt(context, run, assignVariable(run, step))
  else if (step.kind === 'ask') pauseRun(context, { kind: 'question', text: step.text })
  else if (step.kind !== 'window') startTask(context, { ...task, kind: 'shell' })
  else if (step.name !== 'clear') startTask(context, { ...task, kind: step.name, text: step.text })
  else
    startTask(context, {
      ...task,
      kind: 'clear',
      text: buildChatTitle(run, step.id),
      setup: run.chatContext.setup,
    })
}

/**
 * Starts a task that verifies the run still owns its card, unless this event already did.
 * Returns true if the caller must wait for that task.
 */
function verifyCardFirst(context: TransitionContext, run: Run): boolean {
  const card = context.isCardVerified ? undefined : findCardFrame(run)?.card
  if (card) startTask(context, createMove(context, run, card, 'in_progress'))
  return card !== undefined
}

function startLeafStep(context: TransitionContext, run: Run, step: Leaf): void {
  const cause =
    getPendingPause(run) ?? checkBudget(run, context.now.monotonicMs) ?? validateStep(run, step)
  if (cause) return pauseRun(context, cause)
  if (verifyCardFirst(context, run)) return
  const frame = findCardFrame(run)
  if (frame?.card && !isPassThroughStep(step)) frame.card = { ...frame.card, hasRun: true }
  saveRoute(run, step)
  launchStep(context, run, expandStep(step, resolveVariables(run)))
}

function startNextAction(
  context: TransitionContext,
  run: Run,
  nextAction: Exclude<NextAction, { kind: 'close' }>,
): void {
  const frame = getInnermostFrame(run)
  startExplicitTimeout(run)
  if (nextAction.kind === 'card')
    return startTask(context, { id: createTaskId(context), kind: 'pick', chatId: frame.chatId })
  if (nextAction.kind === 'step')
    return isLeaf(nextAction.step)
      ? startLeafStep(context, run, nextAction.step)
      : startBranchStep(context, run, nextAction.step)
  startIteration(context, run, nextAction)
}

function finishFrame(context: TransitionContext, run: Run): void {
  if (pauseAtFailedItems(context, run)) return
  const frame = getInnermostFrame(run)
  const outcome = getFrameOutcome(run, frame)
  if (frame.card) startTask(context, createFinalMove(context, run, frame, frame.card))
  else if (run.frames.length > 1) closeFrame(context, run, outcome)
  else endRun(context, run, outcome.kind === 'failed' ? 'failed' : 'done')
}

/**
 * Asks the model once for a verdict: on a command's answer, or after the step's turns ended without
 * one. A pending pause prevents only the latter, since the answer could not be evaluated later.
 */
function requestVerdict(context: TransitionContext, run: Run, attempt: Attempt): void {
  const cause = getPendingPause(run)
  const isOwnCause = cause && cause.kind !== 'user-message' && cause.kind !== 'pause-requested'
  const interruptReason: InterruptReason = isOwnCause
    ? cause
    : { kind: 'no-verdict', text: attempt.finalText }
  const lastSubmission = getLastSubmission(context.state)
  const knownOutcome = lastSubmission && getKnownOutcome(lastSubmission)
  if (knownOutcome) completeAttempt(context, run, knownOutcome)
  else if (attempt.wasVerdictRequested || (cause && !attempt.answer))
    completeAttempt(context, run, { kind: 'interrupted', cause: interruptReason })
  else if (requireIdle(context, run.chatContext)) {
    attempt.wasVerdictRequested = true
    startSubmission(context, run.chatContext, {
      purpose: 'question',
      line: '',
      belongsToStep: true,
    })
  }
}

export function markCardRead(run: Run): void {
  const frame = findCardFrame(run)
  if (!frame?.card || frame.card.isRead) return
  frame.card = { ...frame.card, isRead: true }
  if (run.attempt) run.attempt.hasReadCard = true
}

function continueStep(context: TransitionContext, run: Run, attempt: Attempt): void {
  if (!requireIdle(context, run.chatContext) || verifyCardFirst(context, run)) return
  attempt.shouldContinue = false
  markCardRead(run)
  startSubmission(context, run.chatContext, { purpose: 'continue', line: '', belongsToStep: true })
}

/** Returns false if there was nothing to do. */
function advanceOnce(context: TransitionContext): boolean {
  const {
    commands: [command],
    run,
  } = context.state
  if (isRunning(run) && run.attempt?.shouldContinue) continueStep(context, run, run.attempt)
  else if (command) submitModelCommand(context, command)
  else if (isRunning(run) && !waitForRetryDelay(context, run)) advanceRun(context, run)
  else return false
  return true
}

function advanceRun(context: TransitionContext, run: Run): void {
  if (run.attempt) return requestVerdict(context, run, run.attempt)
  const nextAction = getNextAction(run)
  if (nextAction.kind === 'close') finishFrame(context, run)
  else if (requireIdle(context, run.chatContext) && !readCheckoutFirst(context, run))
    startNextAction(context, run, nextAction)
}

export function advanceState(context: TransitionContext): void {
  const { state } = context
  // The host already started an inline chain's first step, so it cannot wait for cleanup.
  while (!state.activeTaskId && (!hasBlockingCleanup(state) || context.typed))
    if (!endExpiredAttempt(context) && !advanceOnce(context)) return
}
