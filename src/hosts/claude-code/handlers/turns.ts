// Handles the hooks of prompts and turns.
import type { InterruptReason } from '../../../engine/model/outcome'
import { isRunning } from '../../../engine/model/run'
import { isCommandLine } from '../../../engine/model/task'
import { getActiveTask, listPendingSubmissions } from '../../../engine/model/task-table'
import { joinParagraphs } from '../../../messages/format/markdown'
import { sleep } from '../../../runner/timing'
import { clock } from '../api/clock'
import {
  type Api,
  isFromChain,
  type Next,
  type PromptEvent,
  type SkillEvent,
  type StopEvent,
  type TurnCompleteEvent,
  type TurnStartEvent,
  type TurnStepEvent,
} from '../api/types'
import { messages } from '../messages'
import type { Session } from '../session/session'
import { listOwnPendingReports, listOwnTurns } from '../session/submission-record'
import { isUserPrompt, parseTaskIds } from '../session/turn-log'

const FULL_WINDOW_PERCENT = 100
const IDLE_GRACE_MS = 1_000

/** Returns the id of the pending submission that started one of the tasks `taskIds`. */
function findReportOwner({ runner, log }: Session, taskIds: string[]): string | undefined {
  return (runner ? listPendingSubmissions(runner.state) : []).find(
    (submission) =>
      listOwnTurns(log, submission).length > 0 &&
      taskIds.some((id) => !submission.preexistingWork.jobs.includes(id)) &&
      taskIds.some((id) => !submission.preexistingWork.monitors.includes(id)),
  )?.id
}

function recordOtherPrompt(session: Session, event: PromptEvent): void {
  const { log, runner } = session
  const isUser = isUserPrompt(event)
  const taskIds = event.origin.kind === 'task-notification' ? parseTaskIds(event.text) : []
  for (const id of taskIds) log.queuedReportIds.delete(id)
  log.nextTurn = {
    source: isUser ? 'user' : 'automatic',
    submissionId: findReportOwner(session, taskIds),
  }
  if (!isUser || event.command) return
  log.recordUserMessage()
  if (isRunning(runner?.state.run))
    runner.dispatch({ type: 'request-pause', cause: { kind: 'user-message' } })
}

export async function handlePrompt(
  session: Session,
  event: PromptEvent,
  next: Next<PromptEvent, { drop?: string }>,
): Promise<{ drop?: string }> {
  const isOwn = isFromChain(event.origin)
  if (!isOwn) recordOtherPrompt(session, event)
  if (!isOwn || !event.command) return next(event)
  const record = session.submissions.findInPhase('executing')
  // With no record, Chain queued the line before a reload, which has paused its run.
  if (!record) return { drop: messages.formatCancelled(event.text) }
  record.phase = 'prompted'
  const { context = [] } = event
  const result = await next(record.note ? { ...event, context: [...context, record.note] } : event)
  if (result.drop !== undefined) session.submissions.setBlocked(record, result.drop)
  return result
}

/** A forked skill raises no `prompt.submit`, so Chain's note goes after its text. */
export function addForkNote(session: Session, { frontmatter }: SkillEvent, text: string): string {
  const record = frontmatter.context === 'fork' && session.submissions.findInPhase('executing')
  if (!record) return text
  record.phase = 'forked'
  return joinParagraphs(text, record.note)
}

export function handleTurnStart(session: Session, { turnId, text, agentId }: TurnStartEvent): void {
  const { submissions, log } = session
  if (agentId) {
    const fork = submissions.findInPhase('forked')
    if (fork) fork.forkAgentId ??= agentId
    return
  }
  session.dispatcher.expectHook()
  const record = submissions.findForPrompt(text)
  if (!record) return log.startTurn(turnId)
  const { id } = record.submission
  record.phase = 'started'
  const promptId = isCommandLine(record.submission) ? id : undefined
  log.startTurn(turnId, { source: 'chain', submissionId: id, promptId })
}

/** Applies the run's `/model` and `/effort` to the requests of its own turns and forks. */
export function applyRoute(session: Session, event: TurnStepEvent): TurnStepEvent {
  const { modelId, reasoningEffort } = session.routes.route
  const isOwn = event.agentId
    ? session.submissions.findFork(event.agentId)
    : session.log.runningTurn?.submissionId
  if (!isOwn) return event
  const effort = reasoningEffort && { effort: reasoningEffort }
  return { ...event, model: modelId || event.model, ...effort }
}

export async function handleStopFailure(session: Session, event: StopEvent): Promise<void> {
  const isLimit = session.runner && event.error === 'rate_limit'
  const { rateLimits = [] } = isLimit ? await session.options.api.session.usage() : {}
  const resetTimes = rateLimits.flatMap(({ percentUsed, resetsAt }) =>
    resetsAt && percentUsed >= FULL_WINDOW_PERCENT ? [Date.parse(resetsAt)] : [],
  )
  session.log.recordFailure(event, resetTimes.length > 0 ? Math.max(...resetTimes) : undefined)
}

export async function handleAgentComplete(
  session: Session,
  event: TurnCompleteEvent,
): Promise<void> {
  const { submissions, log } = session
  const record = submissions.findFork(event.agentId)
  if (record?.phase !== 'forked') return
  submissions.setModelResult(record, {
    interruptReason: log.getInterruptReason(event),
    finalText: event.answer,
    replies: [[event.answer]],
    costUsd: await session.takeCost(),
  })
}

/**
 * Holds the end of the turn until the next command is queued, or `-p` would exit. Returns a line to
 * show as a notice, if there is no other way to show it.
 */
export async function handleTurnComplete(
  session: Session,
  api: Api,
  event: TurnCompleteEvent,
): Promise<string | undefined> {
  const { output, dispatcher, runner } = session
  let notice: string | undefined
  {
    using _collector = output?.collectMessages()
    session.log.completeTurn(event, runner ? await session.takeCost() : 0)
    session.evaluateObservers()
    await session.waitUntilSettled()
    // After the user's Stop, Claude Code runs no command of a mod.
    if (session.isStopped) notice = output?.takeText().replaceAll(/\s+/g, ' ')
  }
  await dispatcher.flushCalls(api)
  return notice || undefined
}

/** Pauses the run at once, and kills its `/sh`. */
export function interruptRun({ runner }: Session, cause: InterruptReason): void {
  const task = runner && getActiveTask(runner.state)
  if (task) runner.dispatch({ type: 'task-failed', task: task.id, cause })
}

/** The end of a stopped turn or fork reports the Stop itself, with that turn's result. */
export function handleUserStop(session: Session): void {
  const { runner, log, submissions } = session
  const cause = { kind: 'turn-stopped' as const }
  session.isStopped = true
  if (!log.runningTurn && !submissions.findInPhase('forked')) interruptRun(session, cause)
  else if (isRunning(runner?.state.run)) runner.dispatch({ type: 'request-pause', cause })
}

/** An idle session may still start a turn or deliver a report, but only within `IDLE_GRACE_MS`. */
export async function handleIdle(session: Session, api: Api): Promise<void> {
  const { log, submissions } = session
  await session.dispatchNext(api)
  const { cursor } = log
  if (!submissions.findInPhase('prompted') && log.listPendingReportIds([]).length === 0) return
  await sleep(clock, IDLE_GRACE_MS)
  if (log.runningTurn || log.cursor !== cursor) return
  endMissingWork(session)
  await session.dispatchNext(api)
}

function endMissingWork(session: Session): void {
  const { log, submissions } = session
  const unstarted = submissions.findInPhase('prompted')
  if (unstarted)
    submissions.setAnswer(unstarted, { kind: 'not-allowed', text: unstarted.answerText ?? '' })
  for (const { id } of session.runner ? listPendingSubmissions(session.runner.state) : []) {
    const record = submissions.findRecord(id)
    if (record && listOwnPendingReports(log, record).length > 0) record.isReportMissing = true
  }
  log.dropPendingReports()
  session.evaluateObservers()
}
