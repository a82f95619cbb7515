// Finds a chat's runner, and keeps it loaded while it is in use.
import type { EngineEvent, RecordedRun } from '../engine/model/events'
import { isOpen } from '../engine/model/run'
import { createEmptyState } from '../engine/model/state'
import { getActiveTask, isBusy } from '../engine/model/task-table'
import { isRunOutdated } from '../engine/transitions/reconcile'
import { ALERT_KEYS, notices } from '../messages/user/notices'
import { userErrors } from '../messages/user/user-errors'
import { UserError } from '../shared/user-error'
import { unwrapStored } from '../store/format'
import { History } from '../store/history'
import { StateFile } from '../store/state-file'
import { clearAlert, raiseAlert } from './notifications'
import { ChatRunner } from './runner'
import type { LoadedChat, Runner, Runtime } from './runtime'

const NO_RUNNERS: readonly Runner[] = []

/**
 * Returns the runners affected by hooks in `chatId`. An ordinary chat costs two map lookups.
 */
export function listRunners({ registry }: Runtime, chatId: string): readonly Runner[] {
  const ownRunner = registry.runners.get(chatId)
  const guests = registry.guestRunners.get(chatId)
  return ownRunner || guests ? [...(guests ?? []), ...(ownRunner ? [ownRunner] : [])] : NO_RUNNERS
}

function clearAlerts(runtime: Runtime, chatId: string): void {
  for (const key of Object.values(ALERT_KEYS)) clearAlert(runtime, chatId, key)
}

/** Returns what the history has of the open run, if that is more than the state has. */
async function readNewerHistory({ state, history }: LoadedChat): Promise<RecordedRun | undefined> {
  const { run } = state
  if (!isOpen(run)) return undefined
  const { entries, openFrames } = await history.readEntries(run.number)
  const summary = await history.readSummary(run.number)
  const recorded = {
    entries,
    openFrames,
    summary: summary.kind === 'read' ? summary.value : undefined,
  }
  return isRunOutdated(run, recorded) ? recorded : undefined
}

async function loadChat(runtime: Runtime, chatId: string, directory?: string): Promise<LoadedChat> {
  const { files } = runtime.host
  const chatDirectory = directory ?? (await runtime.host.resolveChatDirectory(chatId))
  const file = new StateFile(files, chatDirectory)
  const loaded = { file, history: new History(files, chatDirectory), state: createEmptyState() }
  const stored = await file.readState(chatId)
  if (stored.kind !== 'corrupt') {
    const chat = { ...loaded, ...unwrapStored(stored, file.path) }
    await chat.history.restoreEntries(chat.journalEntries ?? [])
    return { ...chat, recorded: await readNewerHistory(chat) }
  }
  raiseAlert(runtime, chatId, notices.formatCorruptFile(await file.quarantineFile(), stored.reason))
  clearAlerts(runtime, chatId)
  return loaded
}

/** A runner with work or an undelivered alert is never evicted, so a restart left such a state. */
function recoverRun(runner: ChatRunner, recorded: RecordedRun | undefined): void {
  const { state, runtime } = runner
  const { run } = state
  // An outdated state does not show which alerts are raised.
  if (recorded) clearAlerts(runtime, runner.chatId)
  else if (run?.status.kind === 'paused' && run.status.isUnannounced)
    runner.enqueueEffects([{ kind: 'notify', notification: { kind: 'paused', run } }])
  if (!recorded && !isBusy(state) && state.commands.length === 0) return
  const kind = runtime.registry.wasUpdated ? 'updated' : 'restarted'
  runner.dispatch({ type: 'restarted', cause: { kind }, recorded })
}

function createRunner(runtime: Runtime, chatId: string, loaded: LoadedChat): Runner {
  const { registry } = runtime
  const { file, history, state, effects, recorded } = loaded
  const runner: ChatRunner = new ChatRunner(
    runtime,
    {
      chatId,
      file,
      history,
      dispatchToChat: (targetChatId, event) => dispatchToChat(runner.runtime, targetChatId, event),
    },
    state,
  )
  registry.runners.set(chatId, runner)
  if (effects) runner.enqueueEffects(effects)
  // A stall is not stored, so any task may have had one.
  if (state.activeTaskId) clearAlert(runtime, chatId, ALERT_KEYS.stall)
  recoverRun(runner, recorded)
  return runner
}

/** Returns the chat's runner, for `await using`. Concurrent calls share one read of its file. */
export async function acquireRunner(
  runtime: Runtime,
  chatId: string,
  directory?: string,
): Promise<Runner> {
  const { registry } = runtime
  const resident = registry.runners.get(chatId)
  if (resident) {
    resident.runtime = runtime
    return resident.retain()
  }
  if (registry.isRetired) throw new UserError(userErrors.appUpdated)
  const loading = registry.loadingChats.get(chatId) ?? loadChat(runtime, chatId, directory)
  registry.loadingChats.set(chatId, loading)
  try {
    const loaded = await loading
    return (registry.runners.get(chatId) ?? createRunner(runtime, chatId, loaded)).retain()
  } finally {
    registry.loadingChats.delete(chatId)
  }
}

/**
 * Returns true only the first time for `id`. Retry and regenerate fire a prompt's hook again.
 */
export function claimRequest(runner: Runner, id: string): boolean {
  const isNew = !runner.state.memory.handledIds.includes(id)
  if (isNew) runner.dispatch({ type: 'request-claimed', requestId: id })
  return isNew
}

export const isActiveInChat = ({ state }: Runner, chatId: string): boolean =>
  (isOpen(state.run) && state.run.chatContext.chatId === chatId) ||
  state.commands.some((command) => command.chatId === chatId) ||
  getActiveTask(state)?.chatId === chatId

/** The runners that a request in one chat concerns. */
export interface ChatRunners extends AsyncDisposable {
  readonly ownRunner: Runner
  /** The runner whose run opened this chat with `/clear`, if that is still its latest run. */
  readonly homeRunner: Runner | undefined
  /** The runner whose run is the target of control commands in this chat. */
  readonly owner: Runner
  /** The one runner that may submit to this chat, so that submissions never race. */
  readonly submitter: Runner
}

async function acquireHomeRunner({ runtime, state }: Runner): Promise<Runner | undefined> {
  const { home } = state.memory
  // A deleted chat has no directory.
  const directory =
    home && (await runtime.host.resolveChatDirectory(home.chatId).catch(() => undefined))
  return home && directory ? acquireRunner(runtime, home.chatId, directory) : undefined
}

/** For `await using`. Disposal waits until the runners have saved their state. */
export async function acquireChatRunners(runtime: Runtime, chatId: string): Promise<ChatRunners> {
  const ownRunner = await acquireRunner(runtime, chatId)
  const loadedHomeRunner = await acquireHomeRunner(ownRunner).catch(async (error: unknown) => {
    await ownRunner[Symbol.asyncDispose]()
    throw error
  })
  const getHomeRunner = (): Runner | undefined =>
    loadedHomeRunner?.state.run?.id === ownRunner.state.memory.home?.runId
      ? loadedHomeRunner
      : undefined
  return {
    ownRunner,
    get homeRunner() {
      return getHomeRunner()
    },
    get owner() {
      return ownRunner.state.run ? ownRunner : (getHomeRunner() ?? ownRunner)
    },
    get submitter() {
      const homeRunner = getHomeRunner()
      return homeRunner && isActiveInChat(homeRunner, chatId) ? homeRunner : ownRunner
    },
    async [Symbol.asyncDispose]() {
      await Promise.all([
        ownRunner[Symbol.asyncDispose](),
        loadedHomeRunner?.[Symbol.asyncDispose](),
      ])
    },
  }
}

/** Dispatches `event` to the runner of `chatId`, and resolves once its state is saved. */
async function dispatchToChat(runtime: Runtime, chatId: string, event: EngineEvent): Promise<void> {
  await using runner = await acquireRunner(runtime, chatId)
  runner.dispatch(event)
}
