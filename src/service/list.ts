// `/chain list`: the open runs of all chats, and the named chains.
import { isOpen } from '../engine/model/run'
import type { ChatDirectory } from '../host'
import { formatChainList, type ListedChat } from '../messages/user/controls'
import type { PendingRequest, Runtime } from '../runner/runtime'
import { StateFile } from '../store/state-file'
import { describeNamedChains } from './control'

/** Reads the state file of a chat that is not in memory, without recovering its run. */
async function readOpenRun(
  { host }: Runtime,
  { chatId, directory }: ChatDirectory,
): Promise<ListedChat[]> {
  const stored = await new StateFile(host.files, directory).readState(chatId)
  if (stored.kind === 'absent') return []
  if (stored.kind !== 'read') return [{ chatId }]
  const { run } = stored.value.state
  return isOpen(run) ? [{ chatId, run }] : []
}

export async function listChains(pendingRequest: PendingRequest): Promise<string> {
  const { runtime, chatId } = pendingRequest
  const { host, registry } = runtime
  const residentRuns = new Map(
    registry.runners.values().map((runner) => [runner.chatId, runner.state.run]),
  )
  const chats: ListedChat[] = [...residentRuns].flatMap(([id, run]) =>
    isOpen(run) ? { chatId: id, run, isLoaded: true } : [],
  )
  for (const chat of await host.listChatDirectories())
    if (!residentRuns.has(chat.chatId)) chats.push(...(await readOpenRun(runtime, chat)))
  return formatChainList(chats, chatId, await describeNamedChains(pendingRequest))
}
