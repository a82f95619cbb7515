// Handles `command.run`: Chain's own commands, typed chains, and the commands that Chain submitted.
import { isPossibleTypedChain } from '../../../language/compiler/single-command'
import { joinParagraphs } from '../../../messages/format/markdown'
import { formatError } from '../../../messages/user/errors'
import { replies } from '../../../messages/user/replies'
import type { PendingRequest } from '../../../runner/runtime'
import { executeCommand, parseCommandRequest } from '../../../service/commands'
import { withPendingRequest } from '../../../service/pending-requests'
import { resolveNames } from '../../../service/planning'
import { planTypedChain } from '../../../service/prompts'
import { launchRun } from '../../../service/start'
import type { Api, CommandAnswer, CommandEvent, Next } from '../api/types'
import { isFromChain } from '../api/types'
import { messages } from '../messages'
import { createAnswer } from '../session/output'
import type { Session } from '../session/session'
import type { HandlerContext } from './context'

type NextCommand = Next<CommandEvent, CommandAnswer>

async function startTypedChain(request: PendingRequest, line: string): Promise<string | undefined> {
  const plan = await planTypedChain(request.runtime, await resolveNames(request), line)
  if (!plan) return undefined
  request.startsWork = true
  const launch = await launchRun(request, { plan }, '/chain')
  return replies.formatStarted(launch, plan, undefined, '/chain')
}

/** Reads what no hook reports while the session is idle. */
async function refreshSession(session: Session): Promise<void> {
  if (session.runner) return
  const probe = { tool: 'Write', input: { file_path: 'chain-probe', content: '' } }
  const [{ reason = '' }] = await Promise.all([
    session.options.api.tool.check(probe).catch(() => ({ reason: '' })),
    session.takeCost(),
  ])
  session.permissionMode = /\bplan mode\b/i.test(reason) ? 'plan' : 'default'
}

/** During a turn the terminal draws a log entry at once, but not a command's answer. */
function answerInTerminal(session: Session, reply: string): CommandAnswer {
  if (!session.log.runningTurn) return createAnswer(reply)
  session.showMessage(reply)
  return {}
}

/** Resolves to undefined if `handleRequest` does, which leaves the command to Claude Code. */
async function answerRequest(
  { session, runtime }: HandlerContext,
  handleRequest: (request: PendingRequest) => Promise<string | undefined>,
): Promise<CommandAnswer | undefined> {
  const { output, options } = session
  using _collector = output?.collectMessages()
  let exitCode: number | undefined
  const reply = await withPendingRequest(runtime, options.chatId, async (request) => {
    await refreshSession(session)
    return handleRequest(request)
  }).catch((error: unknown) => {
    exitCode = 2
    return replies.formatRejected(formatError(error))
  })
  if (reply === undefined) return undefined
  if (!output) return answerInTerminal(session, reply)
  await session.waitUntilSettled()
  return { ...createAnswer(joinParagraphs(reply, output.takeText())), exitCode }
}

async function answerDisplay(session: Session, api: Api): Promise<CommandAnswer> {
  const { output } = session
  if (!output) return {}
  using _collector = output.collectMessages()
  output.startDisplay()
  await session.waitUntilSettled()
  await output.waitInDisplay(api)
  await session.waitUntilSettled()
  return createAnswer(output.takeText())
}

async function runOwnCommand(
  session: Session,
  event: CommandEvent,
  next: NextCommand,
): Promise<CommandAnswer> {
  const endUtility = session.findUtility(event.command)
  if (endUtility) return next(event).finally(endUtility)
  const record = session.startCommand()
  if (record?.phase === 'cancelled')
    return createAnswer(messages.formatCancelled(record.submission.line))
  const answer = await next(event)
  // A skill has no answer, and its prompt may come after this.
  if (record && answer.text !== undefined) session.submissions.endCommand(record, answer)
  return answer
}

export async function handleCommand(
  context: HandlerContext,
  api: Api,
  event: CommandEvent,
  next: NextCommand,
): Promise<CommandAnswer> {
  const { session, runtime } = context
  const { command, args, origin } = event
  if (isFromChain(origin))
    return command === 'chain' ? answerDisplay(session, api) : runOwnCommand(session, event, next)
  const line = `/${command} ${args}`
  if (session.output) session.output.isProgramClient = origin.kind === 'sdk'
  let answer: CommandAnswer | undefined
  if (command === 'chain' || command === 'self-command')
    answer = await answerRequest(context, (request) =>
      executeCommand(request, parseCommandRequest(command, args)),
    )
  else if (runtime.host.settings.inlineChains && isPossibleTypedChain(line))
    answer = await answerRequest(context, (request) => startTypedChain(request, line))
  return answer ?? next(event)
}
