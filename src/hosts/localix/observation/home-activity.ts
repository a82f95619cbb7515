// Detects the user's messages in a run's home chat while the run works in another chat.
import { isRunning, type Run } from '../../../engine/model/run'
import type { RunnerPort } from '../../../host'
import { getPollingState, type LocalixRuntime } from '../runtime'
import { listIdsSinceUserMessage } from './external-activity'
import { fetchSnapshot } from './submission-result'
import { getMessagesAfter } from './transcript'

/** After a group that ran in another chat, the first wait observes the home chat only from its end. */
const hasJustReturned = ({ chatContext, homeCursor }: Run): boolean =>
  chatContext.cursor === undefined && homeCursor !== undefined

/** Reads the home chat, because a message steered into a running turn fires no hook. */
export async function fetchHomeUserMessageIds(
  runtime: LocalixRuntime,
  runner: RunnerPort,
): Promise<string[] | undefined> {
  const pollingState = getPollingState(runtime, runner)
  const { run } = runner.state
  if (!isRunning(run)) return undefined
  const isAway = run.chatContext.chatId !== runner.chatId
  if (isAway ? !pollingState.mayHaveTurn : !hasJustReturned(run)) return undefined
  const { chat, messages = [] } = await fetchSnapshot(runtime.client, runner.chatId, run.homeCursor)
  const messageIds = listIdsSinceUserMessage(getMessagesAfter(messages, run.homeCursor))
  pollingState.mayHaveTurn = chat.isRunning || messageIds !== undefined
  return messageIds
}
