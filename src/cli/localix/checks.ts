// The doctor's checks. They use the app's own client, so they make the same requests as the app.
import { version } from '../../../mini-app.json'
import { APP_NAME } from '../../hosts/localix/api/catalog'
import { buildKanbanPath, type Client } from '../../hosts/localix/api/client'
import { type ApiCall, getHttpFailure } from '../../hosts/localix/api/http'
import type { InstallClient, InstalledPackage } from '../../hosts/localix/api/installs'
import { cardSchema } from '../../hosts/localix/api/schemas'
import { getErrorMessage } from '../../shared/errors'
import { CheckFailure, CheckWarning, INSTALL_FIX } from '../check-report'
import { hasChainApp } from './paths'
import { runSlashCommand, SCRATCH_TITLE } from './scratch'

export interface CheckContext {
  call: ApiCall
  client: Client
  installClient: InstallClient
  projectId: string | undefined
  chatId: string
  /** The chats to delete after the last check. */
  scratchChatIds: string[]
}

/** Resolves to an optional detail for the `ok` line, or throws. */
type Check = (context: CheckContext) => Promise<string | void>

function checkPackage(
  installed: InstalledPackage | undefined,
  installFix: string,
  enableCommand: string,
): string {
  if (!installed) throw new CheckFailure('It is not installed.', installFix)
  if (installed.error) throw new CheckFailure(`It did not load: ${installed.error}`, installFix)
  if (installed.version !== version)
    throw new CheckFailure(`Expected version ${version}, found ${installed.version}.`, installFix)
  if (!installed.enabled)
    throw new CheckFailure('It is disabled.', `In Localix, type ${enableCommand}`)
  return version
}

/** `/self-command` without arguments returns its usage text and has no side effect. */
const fetchUsageText = ({ installClient, chatId, projectId }: CheckContext): Promise<string> =>
  installClient.invokeCommand(chatId, projectId, { version, command: 'self-command', args: '' })

async function assertNoProjectInstall({ installClient }: CheckContext): Promise<void> {
  const projects = await installClient.listProjects()
  const directories = projects.map(({ workingDir }) => workingDir).filter(hasChainApp)
  if (directories.length > 0)
    throw new CheckFailure(
      `It is installed only for ${directories.join(' and ')}.`,
      'To check that copy, run localix-chain doctor --project with its directory.',
    )
}

async function checkApp(context: CheckContext): Promise<string> {
  const installFix = `${INSTALL_FIX} For a project's copy, pass --project to both commands.`
  const app = await context.installClient.findApp(APP_NAME, context.projectId)
  if (!app && !context.projectId) await assertNoProjectInstall(context)
  const detail = checkPackage(app, installFix, '/mini-app enable chain')
  await fetchUsageText(context)
  return detail
}

async function checkPlugin({ installClient }: CheckContext): Promise<string> {
  return checkPackage(await installClient.findPlugin(), INSTALL_FIX, '/plugin enable chain')
}

async function checkMod(context: CheckContext): Promise<void> {
  const { call, installClient, chatId, projectId } = context
  const { status, error } = await installClient.getModState()
  if (error || status === 'failed')
    throw new CheckFailure(`It did not load: ${error ?? 'its status is "failed".'}`, INSTALL_FIX)
  if (status !== 'running')
    throw new CheckWarning(
      'Localix is not running it, so /chain and /self-command are unavailable. It needs the plugin enabled and hooks allowed.',
    )
  if (!(await installClient.findApp(APP_NAME, projectId))?.enabled)
    throw new CheckWarning(
      'It is running. Its connection to the app needs an enabled app to check.',
    )
  const output = await runSlashCommand(call, chatId, '/self-command', 'no-status')
  if (!output.endsWith((await fetchUsageText(context)).trim()))
    throw new CheckFailure('It cannot connect to the app.', output.replace(/^chain: /, ''))
}

export const MOD_CHECK_NAME = 'The mod'

/** Checks of Chain's own components, which Localix may still be loading after an install. */
export const COMPONENT_CHECKS: Record<string, Check> = {
  'The app': checkApp,
  'The plugin': checkPlugin,
  [MOD_CHECK_NAME]: checkMod,
}

async function checkChatCopy({ client, chatId, scratchChatIds }: CheckContext): Promise<void> {
  const setup = await client.fetchSetup(chatId)
  const { hasMode } = await client.createChat(setup, SCRATCH_TITLE, (id) => scratchChatIds.push(id))
  if (!hasMode) throw new Error(`The new chat's permission mode is not ${setup.permissionMode}.`)
}

async function checkModelRoute({ client, chatId }: CheckContext): Promise<void> {
  const { route } = await client.fetchSetup(chatId)
  if (!route?.modelId) throw new CheckWarning('Skipped: a new chat has no model.')
  await client.setRoute(chatId, route)
}

async function checkBoard(context: CheckContext): Promise<void> {
  const { call, client, installClient, chatId, projectId } = context
  // An unknown route can respond 200 with the window's HTML, so a 404 cannot detect a missing app.
  if (!(await installClient.findApp('kanban', projectId))?.enabled)
    throw new CheckWarning('Skipped: the Kanban app is not enabled. Only /chain board needs it.')
  const card = await call(`POST ${buildKanbanPath(chatId, 'tasks')}`, cardSchema, {
    title: SCRATCH_TITLE,
  }).catch((error: unknown) => {
    throw new CheckWarning(
      `The Kanban app is enabled, but created no card, so /chain board will not work. ${getErrorMessage(error)}`,
    )
  })
  await client.listCards(chatId)
  await client.moveCard(chatId, card, 'in_progress')
  const status = (await client.fetchCard(chatId, card.id))?.status ?? 'deleted'
  if (status !== 'in_progress')
    throw new Error(`Expected the moved card to be in_progress, but it is ${status}.`)
}

/** Uses a nonexistent chat id, as a delivered prompt would start a model turn. */
async function checkWebhook({ client, chatId }: CheckContext): Promise<void> {
  const error: unknown = await client
    .submitHiddenPrompt(`${chatId}-absent`, SCRATCH_TITLE)
    .catch((thrown: unknown) => thrown)
  if (getHttpFailure(error)?.code === 'webhook_send_failed') return
  throw getHttpFailure(error)
    ? error
    : new Error('The webhook accepted a prompt for a nonexistent chat.')
}

async function checkNotify({ client, chatId }: CheckContext): Promise<void> {
  const { projectId } = await client.fetchSetup(chatId)
  const key = `chain-doctor:${chatId}`
  const fact = { key, title: SCRATCH_TITLE, body: 'A test.', chatId, projectId }
  await client.raiseNotification({ ...fact, category: 'agent', severity: 'success' })
  await client.removeNotifications([key])
}

const discardResult = (): void => {}

export const API_CHECKS: Record<string, Check> = {
  'Read a chat': ({ client, chatId }) => client.readChat(chatId).then(discardResult),
  "List a chat's commands": async ({ client, chatId }) =>
    client.fetchCatalog((await client.fetchSetup(chatId)).projectId).then(discardResult),
  'Run a command and read its output': ({ call, chatId }) =>
    runSlashCommand(call, chatId, '/help').then(discardResult),
  'Detect an unknown command': ({ call, chatId }) =>
    runSlashCommand(call, chatId, '/chain:no-such-command', 'unknown-name').then(discardResult),
  'Cancel a queued step': ({ client, chatId }) =>
    client.removeQueuedMessage(chatId, 'absent').then(discardResult),
  'Find a forked skill': ({ client, chatId }) => client.listForks(chatId).then(discardResult),
  'Rename a chat': ({ client, chatId }) => client.renameChat(chatId, SCRATCH_TITLE),
  "Set a chat's model and effort": checkModelRoute,
  'Open a chat with the same settings': checkChatCopy,
  'Send output to the model': checkWebhook,
  'Raise a notification': checkNotify,
  'Move a Kanban card': checkBoard,
}
