// Detects an idle chat: nothing in it is running, queued, or about to start a turn.
import * as z from 'zod/mini'
import type { Chat, ChatMessage } from '../api/schemas'
import type { ToolEvent } from '../api/sdk'
import { groupTurns, hasTurnStarted, isWorkReport, type Turn } from './transcript'

/**
 * Finished work leaves the list shortly before its report is queued. Stopped work sends none.
 */
const REPORT_GRACE_MS = 3_000
/** How long an empty reply in an idle chat can mean that the turn has not started. */
const START_GRACE_MS = 8_000

/** How long background work may take to end after the model's stop call. */
const STOP_GRACE_MS = 10_000

/** True if this tool call stops a sub-agent or a job. */
export const isStopWorkCall = ({ toolName }: ToolEvent): boolean => toolName === 'TaskStop'

const backgroundSchema = z.catch(
  z.partial(z.object({ run_in_background: z.boolean(), until: z.number() })),
  {},
)

/** Whether this call starts background work, whose report is a turn of its own. */
export function startsBackgroundWork({ toolName, input }: ToolEvent): boolean {
  if (toolName === 'Workflow' || toolName === 'SendMessage') return true
  if (toolName !== 'Agent' && toolName !== 'Bash') return false
  const { run_in_background: isBackground = toolName === 'Agent', until } =
    backgroundSchema.parse(input)
  return isBackground || until !== undefined
}

export interface BusyReason {
  kind: 'question' | 'run' | 'queue' | 'background' | 'start' | 'report'
  /** The monotonic time at which this reason expires. */
  until?: number
}

type WorkItem = Chat['work'][number]

const isWorkflow = ({ kind, label }: WorkItem): boolean =>
  kind === 'job' && /^workflow\b/i.test(label)

/** True for work that ends with a report. Other jobs may never end. */
const isReportingWork = (work: WorkItem): boolean => work.kind === 'subagent' || isWorkflow(work)

export const listWorkflowIds = ({ work }: Chat): string[] =>
  work.filter(isWorkflow).map(({ id }) => id)

export const hasReportingWork = ({ work }: Chat): boolean => work.some(isReportingWork)

/** `promoted` is a command that exceeded its timeout and moved to the background. */
export function getBackgroundWork({ work }: Chat): { jobs: string[]; monitors: string[] } {
  const listIds = (...kinds: string[]): string[] =>
    work.filter(({ kind }) => kinds.includes(kind)).map(({ id }) => id)
  return { jobs: listIds('job', 'promoted'), monitors: listIds('monitor', 'stream') }
}

export function getActivity(chat: Chat): BusyReason['kind'] | undefined {
  if (chat.pendingInteractions.length > 0) return 'question'
  if (chat.isRunning) return 'run'
  if (chat.queuedMessages.length > 0) return 'queue'
  return hasReportingWork(chat) ? 'background' : undefined
}

/** Accumulates one chat's hook events and reads. All times are monotonic. */
export class IdleDetector {
  /** The prompts whose turn is known to have started. */
  readonly #startedPromptIds = new Set<string>()
  readonly #reports = new Map<string, boolean>()
  readonly #reportingSubagents = new Set<string>()
  #listedWork: readonly WorkItem[] = []
  #ended = { subagents: 0, jobs: 0, lastEndMs: -Infinity }
  #modelStopMs = -Infinity
  #unstartedPrompt?: { prompt: string; startMs: number }

  /** Returns a copy to take before a read: a turn that starts during the read is unfinished. */
  get startedPromptIds(): Set<string> {
    return new Set(this.#startedPromptIds)
  }

  recordPrompt(id: string): void {
    this.#startedPromptIds.add(id)
  }

  /** Covers a sub-agent that began and ended between two reads, and so was never seen in `work`. */
  recordSubagentEnd(id: string, now: number): void {
    if (!this.#reportingSubagents.has(id)) this.#ended.lastEndMs = now
    this.#reportingSubagents.add(id)
  }

  recordRead(chat: Chat, messages: readonly ChatMessage[], now: number): void {
    const running = chat.isRunning && groupTurns(chat.messages).at(-1)
    if (running) this.#startedPromptIds.add(running.prompt.id)
    for (const message of messages.filter(isWorkReport))
      this.#reports.set(message.id, message.payload.origin === 'subagent')
    for (const { id, kind } of this.#listedWork) {
      if (chat.work.some((candidate) => candidate.id === id)) continue
      this.#ended[kind === 'subagent' ? 'subagents' : 'jobs']++
      this.#ended.lastEndMs = now
    }
    this.#listedWork = chat.work
  }

  getBusyReason(
    chat: Chat,
    last: Turn | undefined,
    startedPromptIds: ReadonlySet<string>,
    now: number,
  ): BusyReason | undefined {
    const kind = getActivity(chat)
    if (kind) return { kind }
    const gracePeriods: BusyReason[] = [
      { kind: 'start', until: this.#getStartDeadline(last, startedPromptIds, now) },
      { kind: 'report', until: this.#getReportDeadline() },
    ]
    return gracePeriods.find(({ until = 0 }) => now < until)
  }

  #getStartDeadline(
    turn: Turn | undefined,
    startedPromptIds: ReadonlySet<string>,
    now: number,
  ): number {
    if (!turn || hasTurnStarted(turn) || startedPromptIds.has(turn.prompt.id)) return -Infinity
    if (this.#unstartedPrompt?.prompt !== turn.prompt.id)
      this.#unstartedPrompt = { prompt: turn.prompt.id, startMs: now }
    // The prompt's hook fired during this read, so the next read decides.
    return this.#startedPromptIds.has(turn.prompt.id)
      ? now + 1
      : this.#unstartedPrompt.startMs + START_GRACE_MS
  }

  /** Records that the model asked to stop some of its background work. */
  recordModelStop(now: number): void {
    this.#modelStopMs = now
  }

  isModelStopPending(now: number): boolean {
    return now < this.#modelStopMs + STOP_GRACE_MS
  }

  canReceiveReport(chat: Chat, now: number): boolean {
    return (
      now < this.#getReportDeadline() || hasReportingWork(chat) || chat.queuedMessages.length > 0
    )
  }

  /** True if more work items have ended than have reported. */
  get hasUnreportedWork(): boolean {
    const { subagents, jobs } = this.#ended
    const fromSubagents = [...this.#reports.values()].filter(Boolean).length
    return (
      Math.max(subagents, this.#reportingSubagents.size) > fromSubagents ||
      jobs > this.#reports.size - fromSubagents
    )
  }

  #getReportDeadline(): number {
    return this.hasUnreportedWork ? this.#ended.lastEndMs + REPORT_GRACE_MS : -Infinity
  }
}
