// Forwards hook events to the runners. They trigger a poll or a pause, never the next step.
import { listPendingSubmissions } from '../../../engine/model/task-table'
import { listRunners } from '../../../runner/registry'
import { truncateLine } from '../../../shared/text'
import type { ToolEvent } from '../api/sdk'
import { isStopWorkCall } from '../observation/idle-detector'
import { removeStoppedWork } from '../observation/pending-reports'
import { getPollingState, type LocalixRuntime, type Poller } from '../runtime'
import { handleSuppressedRunEnd } from './suppressed-turns'

const listPollers = (runtime: LocalixRuntime, chatId: string): Poller[] =>
  listRunners(runtime, chatId)
    .flatMap((runner) => [...getPollingState(runtime, runner).pollers])
    .filter(
      ({ task }) =>
        task.chatId === chatId || (task.kind === 'submit' && task.forkChatId === chatId),
    )

/** Makes a run whose steps are in another chat read its home chat again. */
function markTurnPossible(runtime: LocalixRuntime, chatId: string): void {
  const ownRunner = runtime.registry.runners.get(chatId)
  if (ownRunner) getPollingState(runtime, ownRunner).mayHaveTurn = true
}

export function handlePromptSignal(runtime: LocalixRuntime, chatId: string, prompt: string): void {
  markTurnPossible(runtime, chatId)
  for (const poller of listPollers(runtime, chatId)) poller.recordPrompt(prompt)
}

export function handleRunEndSignal(runtime: LocalixRuntime, chatId: string): void {
  handleSuppressedRunEnd(runtime, chatId)
  if (listRunners(runtime, chatId).length === 0) {
    for (const runner of runtime.registry.runners.values())
      for (const poller of getPollingState(runtime, runner).pollers)
        poller.recordOtherRunEnd(chatId)
    return
  }
  markTurnPossible(runtime, chatId)
  for (const poller of listPollers(runtime, chatId)) poller.recordRunEnd()
}

/** Work that the model stops sends no report, and must not count as stopped by the user. */
export function handleToolCallSignal(runtime: LocalixRuntime, event: ToolEvent): void {
  const { sessionId: chatId } = event
  if (!isStopWorkCall(event)) return
  for (const poller of listPollers(runtime, chatId)) poller.recordModelStop(event)
  for (const runner of listRunners(runtime, chatId))
    for (const { id: task, pendingReports } of listPendingSubmissions(runner.state).filter(
      (submission) => submission.chatId === chatId,
    ))
      if (pendingReports)
        runner.dispatch({
          type: 'work-updated',
          task,
          work: { pendingReports: removeStoppedWork(pendingReports, event) },
        })
}

export function handleCardAssignedSignal(
  runtime: LocalixRuntime,
  chatId: string,
  card: string,
  title: string,
): void {
  const text = `${truncateLine(card, 40)}: ${truncateLine(title, 200)}`
  for (const runner of listRunners(runtime, chatId))
    runner.dispatch({ type: 'request-pause', cause: { kind: 'card-assigned', text } })
}
