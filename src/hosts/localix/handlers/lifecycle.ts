// Handles Localix loading, replacing and disabling the app.
import { isOpen } from '../../../engine/model/run'
import { isBusy } from '../../../engine/model/task-table'
import type { RunnerPort } from '../../../host'
import { updateBoardIndex } from '../../../runner/chat-indexes'
import { acquireRunner } from '../../../runner/registry'
import { createErrorLogger } from '../../../runner/runtime'
import { retryTransient } from '../../../runner/timing'
import { StateFile } from '../../../store/state-file'
import { getAddressPath, serializeAddress } from '../api/address-file'
import { SLOW_POLL_MS } from '../observation/poll-delays'
import type { LocalixRuntime } from '../runtime'
import { retireOtherReleases } from './previous-release'

const MAX_RECOVERY_ATTEMPTS = 100

async function recordAddress({ ctx, registry, platform }: LocalixRuntime): Promise<void> {
  const address = serializeAddress({ baseUrl: ctx.runtime.baseUrl, userId: ctx.userId })
  if (address === registry.address && !ctx.host) return
  await platform.files.writeFile(getAddressPath(ctx.stateDir), address)
  registry.address = address
}

/** Loads the chat's runner, which recovers its run. Retries if the state file is unreadable. */
async function recoverChat(
  runtime: LocalixRuntime,
  chatId: string,
  directory: string,
  remainingAttempts: number,
): Promise<void> {
  const { platform } = runtime
  const stored = await new StateFile(platform.files, directory).readState(chatId)
  const state = stored.kind === 'read' ? stored.value.state : undefined
  if (!runtime.registry.runners.has(chatId)) updateBoardIndex(runtime, chatId, state?.run)
  if (stored.kind === 'unreadable' && remainingAttempts > 1)
    platform.setTimer(
      SLOW_POLL_MS,
      () =>
        void recoverChat(runtime, chatId, directory, remainingAttempts - 1).catch(
          createErrorLogger(runtime),
        ),
    )
  else if (stored.kind === 'corrupt' || (state && (isBusy(state) || isOpen(state.run)))) {
    await using _runner = await acquireRunner(runtime, chatId, directory)
  }
}

/** Pauses the runs that the previous process left running. */
async function recoverChats(runtime: LocalixRuntime): Promise<void> {
  for (const { sessionId, dir } of (await runtime.ctx.sessionStorage?.listDataDirs?.()) ?? []) {
    // Yields between files, so that Localix's startup is not blocked.
    await new Promise(setImmediate)
    await recoverChat(runtime, sessionId, dir, MAX_RECOVERY_ATTEMPTS).catch(
      createErrorLogger(runtime),
    )
  }
}

export function startApp(runtime: LocalixRuntime): void {
  const { ctx, registry } = runtime
  // Settings loads the app only to inspect it, and may also pass `host`.
  if (!ctx.reportProblem) return
  retireOtherReleases(runtime)
  registry.isKnownEnabled = true
  registry[ctx.host ? 'bootRuntime' : 'runRuntime'] = runtime
  recordAddress(runtime).catch(createErrorLogger(runtime))
  if (!ctx.host || registry.hasRecovered) return
  registry.hasRecovered = true
  registry.recovery = recoverChats(runtime).catch(createErrorLogger(runtime))
}

/** Pauses the run unless Localix confirms that the app is enabled. Task results wait for that. */
export function confirmEnabled({ client, platform }: LocalixRuntime, runner: RunnerPort): void {
  const fetchEnabled = async (): Promise<boolean> => {
    const setup = runner.state.run?.chatContext.setup ?? (await client.fetchSetup(runner.chatId))
    return client.hasApp(setup.projectId)
  }
  const checking = runner.withReference(async () => {
    const isEnabled = await retryTransient(platform, fetchEnabled).catch(() => false)
    if (!isEnabled) runner.dispatch({ type: 'disabled' })
  })
  runner.deferResults(checking)
}

/**
 * A replacement registers before the old backend shuts down. But Localix also registers apps
 * and discards the result, so a newer load does not prove that the app is enabled: each busy
 * runner checks that before it continues.
 */
export function shutDownApp(runtime: LocalixRuntime): void {
  const { registry } = runtime
  registry.isKnownEnabled = false
  for (const runner of registry.runners.values()) {
    if (!isBusy(runner.state)) continue
    if (registry.bootRuntime === runtime) runner.dispatch({ type: 'disabled' })
    else confirmEnabled(runtime, runner)
  }
}
