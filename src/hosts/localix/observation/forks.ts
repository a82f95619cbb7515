// A forked skill responds immediately and runs in a child chat with no link to its submission.
import type { SubmissionResult } from '../../../engine/model/events'
import type { InterruptReason } from '../../../engine/model/outcome'
import type { Submission } from '../../../engine/model/task'
import { type Client, MAX_MESSAGE_LIMIT } from '../api/client'
import type { Chat } from '../api/schemas'
import { isForkMessage } from './command-output'
import { getActivity } from './idle-detector'
import { attachSubagents, hasSubagentCall } from './subagents'
import { fetchSnapshot, findResponseMessage, summarizeTurns } from './submission-result'
import { getMessagesAfter, getTurnInterruption, groupTurns } from './transcript'

/** Finds the fork by position, skipping the forks that the chat started after `submission`. */
export async function findFork(
  client: Client,
  submission: Submission,
): Promise<string | undefined> {
  for (let forks = await client.listForks(submission.chatId); ;) {
    const { messages = [] } = await fetchSnapshot(client, submission.chatId, submission.cursor)
    const message = findResponseMessage(submission, messages)
    const latestForks = await client.listForks(submission.chatId)
    if (latestForks.length === forks.length)
      return message && forks[getMessagesAfter(messages, message.id).filter(isForkMessage).length]
    forks = latestForks
  }
}

function getForkStage(chat: Chat): 'running' | 'unstarted' | 'finished' {
  if (chat.runtimeStatus === 'running' || getActivity(chat)) return 'running'
  const isInterrupted = groupTurns(chat.messages).some(getTurnInterruption)
  return chat.runtimeStatus === 'idle' && !isInterrupted ? 'unstarted' : 'finished'
}

/** In a fork, provider errors are not retried and a command that outlives it is never read. */
function getForkInterruptReason(
  { runtimeStatus, work }: Chat,
  interruptReason: InterruptReason | undefined,
): InterruptReason | undefined {
  if (interruptReason)
    return interruptReason.kind === 'provider-down'
      ? { ...interruptReason, kind: 'provider-error' }
      : interruptReason
  if (runtimeStatus !== 'completed')
    return { kind: runtimeStatus === 'failed' ? 'provider-error' : 'turn-stopped' }
  const command = work.find(({ kind }) => kind === 'promoted')
  return command && { kind: 'fork-unfinished', text: command.label }
}

export async function fetchForkResult(
  client: Client,
  id: string,
): Promise<SubmissionResult | 'running' | 'unstarted'> {
  const initialStage = getForkStage(await client.readChat(id))
  if (initialStage !== 'finished') return initialStage
  // The status can update before the messages, which distinguish a turn limit from success.
  const chat = await client.readChat(id, MAX_MESSAGE_LIMIT)
  const stage = getForkStage(chat)
  if (stage !== 'finished') return stage
  const subagents = hasSubagentCall(chat.messages)
    ? await client.readSubagents(id, chat.messages)
    : []
  const work = summarizeTurns(groupTurns(attachSubagents(chat.messages, subagents)))
  return {
    ...work,
    kind: 'fork',
    costUsd: Math.max(chat.sessionUsage?.totalCost ?? 0, work.costUsd),
    interruptReason: getForkInterruptReason(chat, work.interruptReason),
  }
}
