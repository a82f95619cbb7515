// A report's turn lacks the step note, but its history has the result of the call that began the work.
import { getActiveSubmission, getActiveTask } from '../../../engine/model/task-table'
import { buildBackgroundNote } from '../../../messages/model/prompts'
import { listRunners } from '../../../runner/registry'
import type { Runner } from '../../../runner/runtime'
import { withTimeout } from '../../../runner/timing'
import type { ToolEvent } from '../api/sdk'
import { startsBackgroundWork } from '../observation/idle-detector'
import { fetchSnapshot, hasLaterTurn } from '../observation/submission-result'
import { groupTurns } from '../observation/transcript'
import type { LocalixRuntime } from '../runtime'

/** Returns no note in an external turn, whose work must not give the step's verdict. */
async function readNote(runtime: LocalixRuntime, { state }: Runner): Promise<string | undefined> {
  const { run } = state
  const task = getActiveTask(state)
  if (!run || task?.kind !== 'submit') return undefined
  const { chat, messages = [] } = await fetchSnapshot(runtime.client, task.chatId, task.cursor)
  return groupTurns(messages).length > 0 && !hasLaterTurn(task, messages, chat)
    ? buildBackgroundNote(run, task)
    : undefined
}

/** The text to append to a tool's result. Returns synchronously unless a step starts background work. */
export function getBackgroundNote(
  runtime: LocalixRuntime,
  event: ToolEvent,
): Promise<{ appendContent: string } | undefined> | undefined {
  const runner = listRunners(runtime, event.sessionId).find(({ state }) => {
    const submission = getActiveSubmission(state)
    return submission?.belongsToStep && submission.chatId === event.sessionId
  })
  if (!runner || !startsBackgroundWork(event)) return undefined
  // Without the note the step still ends, at the cost of one turn for the verdict.
  return withTimeout(runtime.platform, readNote(runtime, runner)).then(
    (note) => (note === undefined ? undefined : { appendContent: note }),
    () => undefined,
  )
}
