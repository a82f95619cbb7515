// The Host implementation for Localix.
import { parseSettings } from '../../engine/model/settings'
import { isCommandLine, type Submission } from '../../engine/model/task'
import { isBusy } from '../../engine/model/task-table'
import type { Host } from '../../host'
import { CORE_CATALOG } from '../../language/syntax/builtin-commands'
import { userErrors } from '../../messages/user/user-errors'
import { getErrorMessage } from '../../shared/errors'
import { UserError } from '../../shared/user-error'
import { abortTurn } from './abort-turn'
import { type Client, createClient } from './api/client'
import { isUserOnly, receivesNote } from './api/front-matter'
import { createApiCall } from './api/http'
import type { Context } from './api/sdk'
import { confirmEnabled } from './handlers/lifecycle'
import { cancelUndeliveredChains } from './handlers/undelivered-chains'
import { deliverNotification, flushAlerts } from './notifier'
import { ChatPoller } from './observation/chat-poller'
import { createChatView } from './observation/chat-view'
import { observeForResume } from './observation/resume-inspection'
import type { Platform } from './platform'
import { getSharedRegistry, type LocalixRuntime } from './runtime'

/** Enough messages to find the user's last prompt, which resets the model's command budget. */
const VIEW_MESSAGE_LIMIT = 50

async function submitText(
  client: Client,
  submission: Submission,
  text: string,
): Promise<Submission['response']> {
  const { messageId, queued } = await (isCommandLine(submission)
    ? client.submitLine(submission.chatId, text)
    : client.submitHiddenPrompt(submission.chatId, text))
  return queued || !messageId ? { kind: 'queued' } : { kind: 'message', messageId }
}

function createLocalixHost(runtime: LocalixRuntime): Host {
  const { ctx, platform, client, registry } = runtime
  const settings = parseSettings(ctx.config)
  return {
    clock: platform,
    files: platform.files,
    shell: platform.shell,
    // A running chain may hold this host from before the user turned `/sh` off.
    get settings() {
      const { bootRuntime = runtime } = registry
      const isShellDisabled = bootRuntime !== runtime && !bootRuntime.host.settings.shell
      return isShellDisabled ? { ...settings, shell: false } : settings
    },
    dataDirectory: ctx.dataDir,
    builtinCommands: CORE_CATALOG,
    board: client,
    checkouts: platform.checkouts,
    keepAwake: {
      isEnabled: () => client.isKeptAwake(),
      setEnabled: (isEnabled) => client.setKeptAwake(isEnabled),
    },
    logError: (error) => ctx.log(getErrorMessage(error)),
    notify: (notification) => deliverNotification(runtime, notification),
    flushNotifications: (chatId) => flushAlerts(runtime, chatId),
    async resolveChatDirectory(chatId) {
      if (!ctx.sessionStorage) throw new UserError(userErrors.noStorage)
      return ctx.sessionStorage.resolveDataDir(ctx.userId, chatId)
    },
    async listChatDirectories() {
      const { sessionStorage } = registry.bootRuntime?.ctx ?? ctx
      const entries = (await sessionStorage?.listDataDirs?.()) ?? []
      return entries.map(({ sessionId, dir }) => ({ chatId: sessionId, directory: dir }))
    },
    async resolveWorkingDirectory(chatId) {
      const scope = registry.bootRuntime?.ctx.host?.workspaceScope
      return (await scope?.resolveSessionRoot(ctx.userId, chatId)) ?? undefined
    },
    readChat: async (chatId) => createChatView(await client.readChat(chatId, VIEW_MESSAGE_LIMIT)),
    listCommands: (projectId) => client.fetchCatalog(projectId),
    isUserOnly,
    receivesNote,
    submit: (submission, text) => submitText(client, submission, text),
    observeTask: (runner, task) => new ChatPoller(runtime, runner, task),
    observeForResume: (runner, run) => observeForResume(client, runner, run),
    abortTurn: (submission, runner) => abortTurn(runtime, runner, submission),
    openChat: (setup, title) => client.createChat(setup, title),
    renameChat: (chatId, title) => client.renameChat(chatId, title),
    setModel: (chatId, route) => client.setRoute(chatId, route),
    onStateChanged(runner, previousState) {
      if (!registry.isKnownEnabled && !isBusy(previousState) && isBusy(runner.state))
        confirmEnabled(runtime, runner)
    },
    cancelUndeliveredChains: (runner, repeatStop) =>
      cancelUndeliveredChains(runtime, runner, repeatStop),
  }
}

export function createLocalixRuntime(ctx: Context, platform: Platform): LocalixRuntime {
  const address = { baseUrl: ctx.runtime.baseUrl, userId: ctx.userId }
  const runtime: LocalixRuntime = {
    ctx,
    platform,
    client: createClient(createApiCall(address, platform.transport)),
    registry: getSharedRegistry(platform, ctx),
    get host() {
      return host
    },
  }
  const host = createLocalixHost(runtime)
  return runtime
}
