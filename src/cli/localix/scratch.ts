// Temporary chats. Localix runs a slash command only in a chat.
import * as z from 'zod/mini'
import type { DirectOutcome } from '../../engine/model/events'
import { createClient } from '../../hosts/localix/api/client'
import { type ApiCall, buildChatPath } from '../../hosts/localix/api/http'
import { modeSchema } from '../../hosts/localix/api/schemas'
import { parseDirectOutcome } from '../../hosts/localix/observation/command-output'
import { getErrorMessage } from '../../shared/errors'
import type { Print } from '../host'

export const SCRATCH_TITLE = 'Chain setup (scratch)'

export const openScratchChat = async (call: ApiCall, projectId?: string): Promise<string> =>
  (await call('POST /rpc/sessions', modeSchema, { title: SCRATCH_TITLE, projectId })).id

export async function deleteChat(call: ApiCall, chatId: string): Promise<void> {
  await call(`DELETE ${buildChatPath(chatId)}`, z.unknown())
}

/** Runs a command that starts no model turn. Returns its output, or throws if it has another outcome. */
export async function runSlashCommand(
  call: ApiCall,
  chatId: string,
  line: string,
  expectedKind: DirectOutcome['kind'] = 'succeeded',
): Promise<string> {
  const client = createClient(call)
  const { messageId } = await client.submitLine(chatId, line)
  const message = (await client.readChat(chatId)).messages.find(({ id }) => id === messageId)
  const outcome = message && parseDirectOutcome(line, message)
  if (outcome?.kind === expectedKind) return outcome.text
  const actual = outcome ? `"${outcome.kind}": ${outcome.text.slice(0, 400)}` : 'no output.'
  throw new Error(`Expected the outcome "${expectedKind}" from ${line}, but got ${actual}`)
}

/** A chat that is deleted on disposal. */
export interface ScratchChat extends AsyncDisposable {
  runCommand(line: string): Promise<string>
  /** Makes Localix rescan its app directories. No HTTP route does that. */
  reloadApps(): Promise<void>
}

export async function createScratchChat(
  call: ApiCall,
  print: Print,
  projectId?: string,
): Promise<ScratchChat> {
  const chatId = await openScratchChat(call, projectId)
  return {
    runCommand: (line) => runSlashCommand(call, chatId, line),
    // The output is not checked, as it also reports the build errors of unrelated apps.
    async reloadApps() {
      await createClient(call).submitLine(chatId, '/mini-app reload')
    },
    [Symbol.asyncDispose]: () =>
      deleteChat(call, chatId).catch((error: unknown) =>
        print(`${getErrorMessage(error)} Delete the chat "${SCRATCH_TITLE}" in Localix.`),
      ),
  }
}
