// `localix-chain run`: starts a chain in the running Localix, and optionally waits for its end.
import { realpathSync, statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs, stripVTControlCharacters } from 'node:util'
import * as z from 'zod/mini'
import { version } from '../../../mini-app.json'
import { APP_NAME } from '../../hosts/localix/api/catalog'
import { createClient } from '../../hosts/localix/api/client'
import { findLocalix } from '../../hosts/localix/api/discovery'
import { type ApiCall, getHttpFailure } from '../../hosts/localix/api/http'
import { modeSchema } from '../../hosts/localix/api/schemas'
import { type TerminalReply, terminalReplySchema } from '../../hosts/localix/api/terminal-protocol'
import { MAX_TITLE_LENGTH } from '../../language/syntax/limits'
import { getErrorMessage, isTransientError } from '../../shared/errors'
import { truncateLine } from '../../shared/text'
import { resolveInstallPaths } from './paths'
import { deleteChat } from './scratch'

const OPTIONS = {
  cwd: { type: 'string' },
  chat: { type: 'string' },
  wait: { type: 'boolean' },
} as const

const EXIT_CODES: Record<TerminalReply['status'], number> = {
  answered: 0,
  running: 0,
  succeeded: 0,
  failed: 1,
  refused: 2,
  'needs-user': 2,
}

const POLL_INTERVAL_MS = 500
const MAX_FAILED_POLLS = 20
/** Longer than the 15 seconds that Localix gives an action. */
const ACTION_TIMEOUT_MS = 20_000

const MISSING_APP_CODES = new Set(['mini_app_not_enabled', 'mini_app_ui_action_not_found'])

const projectSchema = z.object({ project: z.object({ id: z.string() }) })
const actionSchema = z.object({ result: terminalReplySchema })

interface RunArguments {
  line: string
  cwd?: string
  chat?: string
  wait?: boolean
}

interface ChatTarget {
  call: ApiCall
  chatId: string
  projectId: string
}

/** The text may hold a model's or a command's output. */
const printText = (text: string): void => console.log(stripVTControlCharacters(text))

/** True for a line such as `--unattended build`, which `parseArgs` would read as an option. */
const isLineWithOptions = (argument: string): boolean =>
  /^-[^\s=]*(?:=\S*)?\s/.test(argument) && !argument.startsWith('--cwd=')

function parseRunArguments(args: readonly string[]): RunArguments {
  const { values, positionals } = parseArgs({
    args: args.filter((argument) => !isLineWithOptions(argument)),
    options: OPTIONS,
    allowPositionals: true,
  })
  const lines = [...args.filter(isLineWithOptions), ...positionals]
  const [line = ''] = lines
  if (lines.length !== 1 || !line.trim())
    throw new Error(
      `run expects one line in quotes, as in localix-chain run 'test && /commit', but got ${lines.length === 1 ? 'an empty one' : `${lines.length} arguments`}.`,
    )
  if (values.chat !== undefined && values.cwd !== undefined)
    throw new Error(
      "--cwd cannot be combined with --chat: a chat works in its project's directory.",
    )
  if (values.chat === undefined && /^\s*(?:\/chain\s+)?board\s/i.test(line))
    throw new Error(
      'A board belongs to one chat, and a new chat has no cards. Name the chat with --chat, as in --chat LOCALIX-12.',
    )
  return { ...values, line }
}

async function connectToLocalix(): Promise<ApiCall> {
  const discovery = await findLocalix(resolveInstallPaths(undefined).addressFile)
  if (discovery.localix) return discovery.localix.call
  throw new Error(
    `${discovery.reason} ${discovery.fix}\nrun needs Localix Studio. Claude Code has no server to start a chain in: use claude -p '/chain <line>' there.`,
  )
}

/** The chat gets the agent, model and permission mode of any new chat in that project. */
async function createChat(call: ApiCall, { cwd = '.', line }: RunArguments): Promise<ChatTarget> {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`--cwd expects a directory, but "${cwd}" is not one.`)
  const path = realpathSync(cwd)
  const { project } = await call('POST /rpc/projects/resolve-path', projectSchema, { path })
  const title = truncateLine(line, MAX_TITLE_LENGTH)
  const { id } = await call('POST /rpc/sessions', modeSchema, { projectId: project.id, title })
  return { call, chatId: id, projectId: project.id }
}

async function findChat(call: ApiCall, chatId: string): Promise<ChatTarget> {
  const { id, projectId } = await createClient(call).readChat(chatId.toUpperCase(), 1)
  return { call, chatId: id, projectId }
}

/** An install for the user answers only without `projectId`, and a project's only with it. */
async function invokeAction(
  { call, chatId, projectId }: ChatTarget,
  request: { kind: 'start'; line: string } | { kind: 'poll'; runNumber: number },
): Promise<TerminalReply> {
  const payload = { ...request, version }
  const body = { app: APP_NAME, viewId: APP_NAME, action: 'terminal', sessionId: chatId, payload }
  const route = 'POST /rpc/mini-apps/ui-actions/invoke'
  for (const scope of [{}, { projectId }]) {
    try {
      return (await call(route, actionSchema, { ...body, ...scope }, ACTION_TIMEOUT_MS)).result
    } catch (error) {
      if (!MISSING_APP_CODES.has(getHttpFailure(error)?.code ?? '')) throw error
    }
  }
  const text = `Chain ${version} is not enabled for this project. Run \`localix-chain install\`.`
  return { status: 'refused', text }
}

/** Prints each change of position, then the report. Returns the run's last state. */
async function waitForRun(target: ChatTarget, runNumber: number): Promise<TerminalReply> {
  let [previousText, failureCount] = ['', 0]
  for (;;) {
    try {
      const reply = await invokeAction(target, { kind: 'poll', runNumber })
      if (reply.text !== previousText) printText(reply.text)
      if (reply.status !== 'running') return reply
      ;[previousText, failureCount] = [reply.text, 0]
    } catch (error) {
      if (!isTransientError(error) || ++failureCount > MAX_FAILED_POLLS)
        throw new Error(
          `${getErrorMessage(error)} The run's result is unknown: see /chain status in ${target.chatId}.`,
          { cause: error },
        )
    }
    await sleep(POLL_INTERVAL_MS)
  }
}

async function startChain(runArguments: RunArguments): Promise<TerminalReply> {
  const { line, chat, wait } = runArguments
  const call = await connectToLocalix()
  const target = await (chat === undefined ? createChat(call, runArguments) : findChat(call, chat))
  const reply = await invokeAction(target, { kind: 'start', line })
  if (reply.status === 'refused') console.error(stripVTControlCharacters(reply.text))
  else printText(reply.text)
  if (reply.runNumber === undefined) {
    if (chat === undefined) await deleteChat(call, target.chatId)
    return reply
  }
  printText(`\nChat: ${target.chatId}\n`)
  return wait && reply.status !== 'needs-user' ? waitForRun(target, reply.runNumber) : reply
}

/** Returns the exit code. */
export async function runChain(args: readonly string[]): Promise<number> {
  try {
    return EXIT_CODES[(await startChain(parseRunArguments(args))).status]
  } catch (error) {
    console.error(`localix-chain: ${getErrorMessage(error)}`)
    return EXIT_CODES.refused
  }
}
