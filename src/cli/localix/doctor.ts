// Runs the checks against the running Localix, in scratch chats and without a model turn.
import { setTimeout as sleep } from 'node:timers/promises'
import { createClient } from '../../hosts/localix/api/client'
import {
  findLocalix,
  type LocalixConnection,
  SUPPORTED_VERSION,
} from '../../hosts/localix/api/discovery'
import { getHttpFailure } from '../../hosts/localix/api/http'
import { createInstallClient } from '../../hosts/localix/api/installs'
import { getErrorMessage } from '../../shared/errors'
import { CheckFailure, type CheckStatus, createCheckReporter, printFailure } from '../check-report'
import type { CommandOptions, Print } from '../host'
import { API_CHECKS, type CheckContext, COMPONENT_CHECKS, MOD_CHECK_NAME } from './checks'
import { findProjectId, resolveInstallPaths } from './paths'
import { deleteChat, openScratchChat } from './scratch'

const POLL_INTERVAL_MS = 250

function suggestFix(error: unknown): string {
  if (getHttpFailure(error)?.kind === 'no-response')
    return 'Check that Localix is running, then try again.'
  return `Check that this is Localix Studio ${SUPPORTED_VERSION}. If it is, report this output as a bug in Chain.`
}

/** `deadline` is a `performance.now()` value. */
async function retryUntil<T>(deadline: number, operation: () => Promise<T>): Promise<T> {
  try {
    return await operation()
  } catch (error) {
    if (performance.now() >= deadline) throw error
    await sleep(POLL_INTERVAL_MS)
    return retryUntil(deadline, operation)
  }
}

async function deleteScratchChats({ call, scratchChatIds }: CheckContext): Promise<void> {
  await Promise.all(scratchChatIds.map((id) => deleteChat(call, id))).catch((error: unknown) => {
    throw new CheckFailure(
      getErrorMessage(error),
      `Delete ${scratchChatIds.join(' and ')} in Localix.`,
    )
  })
}

/** The component checks are retried for `loadTimeoutMs` in total. */
export async function runDiagnostics(
  { baseUrl, call }: LocalixConnection,
  { projectId, loadTimeoutMs }: { projectId: string | undefined; loadTimeoutMs: number },
  print: Print,
): Promise<{ isHealthy: boolean; isModRunning: boolean }> {
  const opening = openScratchChat(call, projectId)
  const reportCheck = createCheckReporter(print, suggestFix)
  const opened = opening.then(() => {})
  if ((await reportCheck(`Open a chat in Localix at ${baseUrl}`, opened)) === 'FAIL')
    return { isHealthy: false, isModRunning: false }
  const chatId = await opening
  const clients = { call, client: createClient(call), installClient: createInstallClient(call) }
  const context: CheckContext = { ...clients, projectId, chatId, scratchChatIds: [chatId] }
  const statuses = new Map<string, CheckStatus>()
  const recordCheck = async (name: string, result: Promise<string | void>): Promise<void> =>
    void statuses.set(name, await reportCheck(name, result))
  const deadline = performance.now() + loadTimeoutMs
  for (const [name, check] of Object.entries(COMPONENT_CHECKS))
    await recordCheck(
      name,
      retryUntil(deadline, () => check(context)),
    )
  for (const [name, check] of Object.entries(API_CHECKS)) await recordCheck(name, check(context))
  await recordCheck('Delete the scratch chats', deleteScratchChats(context))
  return {
    isHealthy: ![...statuses.values()].includes('FAIL'),
    isModRunning: statuses.get(MOD_CHECK_NAME) === 'ok',
  }
}

export async function runDoctor({ projectDirectory, print }: CommandOptions): Promise<boolean> {
  const paths = resolveInstallPaths(projectDirectory)
  const discovery = await findLocalix(paths.addressFile)
  if (!discovery.localix) {
    const name = discovery.status === 'unsupported' ? "Localix's version" : 'Find Localix'
    return printFailure(print, name, discovery.reason, discovery.fix)
  }
  const { localix } = discovery
  const projectId = await findProjectId(createInstallClient(localix.call), paths)
  if (paths.project && !projectId)
    return printFailure(
      print,
      'Find the project',
      `${paths.project} is not a Localix project.`,
      'Open that directory in Localix.',
    )
  return (await runDiagnostics(localix, { projectId, loadTimeoutMs: 0 }, print)).isHealthy
}
