// Starts, edits and stops a run.
import {
  assignStepIds,
  embedInBoard,
  flattenSteps,
  isLeaf,
  mapChildLists,
  type Step,
} from '../../language/syntax/steps'
import type { StartEvent } from '../model/events'
import { formatStepLabel, getNextAction, getNextStep } from '../model/next-action'
import {
  findCardFrame,
  getInnermostFrame,
  getUnhandledFailure,
  isAwaitingConfirmation,
  isOpen,
  type Run,
} from '../model/run'
import type { State } from '../model/state'
import { startsAttempt, type Task } from '../model/task'
import { getActiveTask, getLastSubmission, listWaitingCommands } from '../model/task-table'
import { recordOutcome } from './attempt-outcome'
import { closeCard, createBoardLoop, createFinalMove, getMoveOutcome } from './board'
import { createBlockingMove, scheduleCleanupMove } from './card-moves'
import {
  copyRun,
  dropCommands,
  emitNotification,
  emitReply,
  markCommandsDropped,
  pauseRun,
  type TransitionContext,
} from './context'
import { abandonCard, createFrame, endRun, openStepFrame } from './frames'
import { detachTask } from './interrupt'
import { applyRerun } from './rerun'

const isStepTask = (task: Task): boolean =>
  task.kind === 'submit' ? task.belongsToStep : startsAttempt(task)

const isInItem = (run: Run): boolean =>
  !findCardFrame(run) && run.frames.some(({ iteration }) => iteration?.kind === 'item')

/** Detaches the running step from the run. Its actual outcome is recorded when it ends. */
function detachAttempt(context: TransitionContext, run: Run, task: Task | undefined): void {
  const { attempt } = run
  if (!attempt || attempt.outcome) return
  const lastTask = task && isStepTask(task) ? task : getLastSubmission(context.state)
  if (lastTask)
    detachTask(context, lastTask, {
      runNumber: run.number,
      attempt,
      cardId: findCardFrame(run)?.card?.id,
      frames: isInItem(run) ? copyRun(run).frames : undefined,
      checkoutRoot: run.checkout?.root,
    })
  else recordOutcome(context, run, attempt, { kind: 'stopped' })
}

/** A failed or finished card keeps its outcome. Any other active card is moved to `blocked`. */
function finalizeCard(
  context: TransitionContext,
  run: Run,
  endReason: 'stopped' | 'replaced',
): void {
  const frame = findCardFrame(run)
  if (!frame?.card) return
  const { card } = frame
  const failedOutcome = getUnhandledFailure(run)
  const step = getNextStep(run)
  const isCardFinished = getInnermostFrame(run) === frame && getNextAction(run).kind === 'close'
  if (!failedOutcome && !isCardFinished)
    return abandonCard(context, run, { kind: endReason, step: step && formatStepLabel(step) })
  const move = failedOutcome
    ? createBlockingMove(context, run, card, failedOutcome.failure)
    : createFinalMove(context, run, frame, card)
  closeCard(context, run, getMoveOutcome(move))
  scheduleCleanupMove(context, run, move, frame)
}

function stopTask(context: TransitionContext, endReason: 'stopped' | 'replaced'): void {
  const { state } = context
  const task = getActiveTask(state)
  // No notification: the reply to a stop already lists the dropped commands.
  if (endReason === 'stopped') markCommandsDropped(context, listWaitingCommands(state))
  else dropCommands(context)
  state.commands = []
  state.activeTaskId = undefined
  if (task?.kind === 'shell') context.effects.push({ kind: 'kill', task: task.id })
  if (task?.kind === 'submit') detachTask(context, task)
}

export function stopRun(context: TransitionContext, endReason: 'stopped' | 'replaced'): void {
  const { state } = context
  const { run, memory } = state
  const task = getActiveTask(state)
  state.memory = { ...memory, budget: { ...memory.budget, isStopped: true } }
  stopTask(context, endReason)
  if (!isOpen(run)) return
  // A run that is still awaiting confirmation never started, so it has no history.
  if (isAwaitingConfirmation(run)) return void (state.run = undefined)
  if (endReason === 'replaced') emitNotification(context, { kind: endReason, run: copyRun(run) })
  detachAttempt(context, run, task)
  finalizeCard(context, run, endReason)
  endRun(context, run, endReason)
}

/** Creates a run with no attempts. If `isBoard`, wraps the steps in a loop over the cards. */
export function createRun(
  { now }: TransitionContext,
  fields: Pick<Run, 'number' | 'steps' | 'options' | 'chatContext' | 'acknowledged'>,
  isBoard: boolean,
): Run {
  const { chatContext } = fields
  const rootHeader = {
    id: 0,
    parentId: 0,
    stepId: 0,
    chatId: chatContext.chatId,
    startEpochMs: now.wallClockMs,
    startMs: now.monotonicMs,
    costUsd: 0,
  }
  return {
    ...fields,
    id: now.random,
    steps: assignStepIds(isBoard ? embedInBoard(fields.steps) : fields.steps),
    status: { kind: 'running' },
    pauseCount: 0,
    frames: [createFrame({ chatContext }, rootHeader, {}, false)],
    attemptCount: 0,
    startedStepIds: [],
    allowedStepIds: [],
    budget: { costUsd: 0, startMs: now.monotonicMs },
  }
}

/** A line that only awaited confirmation has no history, so its number is used again. */
function getNextRunNumber(run: Run | undefined, lastRunNumber: number): number {
  return run && isAwaitingConfirmation(run)
    ? run.number
    : Math.max(run?.number ?? 0, lastRunNumber) + 1
}

function retainPreviousRun(state: State, { plan, checkoutRoot }: StartEvent): void {
  const mayNeedConfirmation = plan.confirmations.length > 0 || checkoutRoot !== undefined
  state.previousRun = mayNeedConfirmation ? (state.run ?? state.previousRun) : undefined
}

export function startRun(context: TransitionContext, event: StartEvent): void {
  const { plan, chatContext, requestCursor, cards, inlineTurn } = event
  const number = getNextRunNumber(context.state.run, event.lastRunNumber)
  const { steps, confirmations: holds, approvals, options } = plan
  stopRun(context, 'replaced')
  retainPreviousRun(context.state, event)
  const run = createRun(
    context,
    { number, steps, options, chatContext, acknowledged: requestCursor },
    cards !== undefined,
  )
  if (event.checkoutRoot) run.checkout = { root: event.checkoutRoot, isInspected: false }
  context.state.run = run
  context.effects.push({ kind: 'prune', runNumber: number })
  if (cards && run.steps[0]) openStepFrame(context, run, run.steps[0]).loop = createBoardLoop(cards)
  if (event.rerun) applyRerun(context, run, event.rerun)
  if (holds.length > 0)
    pauseRun(context, { kind: 'awaiting-confirmation', confirmations: holds, approvals })
  context.typed = inlineTurn
  context.idleChat = inlineTurn && chatContext
}

/** Wraps `steps` in a block if they use `||` or `;`, so that those apply only to them. */
export function appendSteps(context: TransitionContext, steps: Step[]): void {
  const { run } = context.state
  if (!isOpen(run)) return emitReply(context, 'no-chain')
  const isPlain = steps.every(({ op }) => op === '&&' || op === '|')
  const added: Step[] = isPlain ? steps : [{ id: 0, op: '&&', kind: 'block', steps }]
  const lastId = Math.max(...flattenSteps(run.steps).map(({ id }) => id), ...run.startedStepIds)
  run.steps = [...run.steps, ...assignStepIds(added, lastId + 1)]
}

/** True if the step has not started, no step depends on it, and its list has other steps. */
export function canRemoveStep({ steps, startedStepIds }: Run, id: number): boolean {
  const branches = flattenSteps(steps).filter((step) => !isLeaf(step))
  const lists = [steps]
  for (const step of branches) mapChildLists(step, (list) => (lists.push(list), list))
  const list = lists.find((candidate) => candidate.some((step) => step.id === id)) ?? []
  const index = list.findIndex((step) => step.id === id)
  return list.length > 1 && !startedStepIds.includes(id) && !hasDependentStep(list, index)
}

function hasDependentStep(list: readonly Step[], index: number): boolean {
  const next = list[index + 1]?.op ?? ';'
  if (next === '|') return true
  // Removing a `;` step would make the steps after it depend on the steps before it.
  return index === 0 ? next === '||' : list[index]?.op === ';' && next !== ';'
}

export function removePendingStep(context: TransitionContext, id: number): void {
  const { run } = context.state
  if (!isOpen(run) || !canRemoveStep(run, id)) return emitReply(context, 'cannot-remove')
  const filterSteps = (steps: Step[]): Step[] =>
    steps.filter((step) => step.id !== id).map((step) => mapChildLists(step, filterSteps))
  run.steps = filterSteps(run.steps)
  // Invalidates a resume sent for the removed step, so that it cannot apply to the next one.
  if (run.status.kind === 'paused') run.pauseCount++
}
