// The pure state transition. It uses no clock, disk or network, and does not mutate its input.
import { type ChatMemoryEvent, isChatMemoryEvent, reduceChatMemory } from './model/chat-memory'
import type { Effect, EngineEvent, TaskResult, TransitionEnv } from './model/events'
import type { State } from './model/state'
import { removeUnreferencedTasks } from './model/task-table'
import { advanceState } from './transitions/advance'
import {
  createTransitionContext,
  markPauseAnnounced,
  requestPause,
  type TransitionContext,
} from './transitions/context'
import { appendSteps, removePendingStep, startRun, stopRun } from './transitions/control'
import { editStep } from './transitions/edit'
import { interruptRun, recoverAfterRestart } from './transitions/interrupt'
import { enqueueCommand } from './transitions/model-commands'
import { reconcileRun } from './transitions/reconcile'
import { handleTaskResult } from './transitions/results'
import { resumeRun } from './transitions/resume'
import { abortExpiredStep, countDownTimers, scheduleTimer } from './transitions/timers'

type RequestEvent = Exclude<EngineEvent, TaskResult | ChatMemoryEvent>
type Handlers = {
  [T in RequestEvent['type']]: (
    context: TransitionContext,
    event: RequestEvent & { type: T },
  ) => void
}

const HANDLERS: Handlers = {
  start: startRun,
  resume: resumeRun,
  queue: enqueueCommand,
  add: (context, { steps }) => appendSteps(context, steps),
  edit: (context, { stepId, steps }) => editStep(context, stepId, steps),
  remove: (context, { step }) => removePendingStep(context, step),
  stop: (context, { endReason: action }) => stopRun(context, action),
  'request-pause': (context, { cause }) => requestPause(context, cause),
  restarted: (context, { cause, recorded }) => {
    if (recorded) reconcileRun(context, recorded)
    recoverAfterRestart(context, cause)
  },
  'pause-announced': (context, { startMs }) => markPauseAnnounced(context, startMs),
  dequeue: ({ state }, { command }) => {
    state.commands = state.commands.filter((queued) => queued !== command)
  },
  disabled: (context) => interruptRun(context, { kind: 'disabled' }),
  deadline: abortExpiredStep,
}

export function transition(
  state: State,
  event: EngineEvent,
  now: TransitionEnv,
): [State, Effect[]] {
  const context = createTransitionContext(state, now)
  // The time since the last saved event includes the process's downtime.
  const hasJustExpired = event.type !== 'restarted' && countDownTimers(context)
  if ('task' in event) handleTaskResult(context, event)
  else if (isChatMemoryEvent(event)) context.state.memory = reduceChatMemory(state.memory, event)
  else
    (HANDLERS[event.type] as (context: TransitionContext, event: RequestEvent) => void)(
      context,
      event,
    )
  if (hasJustExpired && event.type !== 'deadline') abortExpiredStep(context)
  advanceState(context)
  scheduleTimer(context, event.type === 'deadline' ? undefined : state.run?.timer?.deadlineMs)
  removeUnreferencedTasks(context.state)
  return [context.state, context.effects]
}
