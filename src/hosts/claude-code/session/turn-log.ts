// The recent turns of the main conversation, as Claude Code's hooks report them.
import { nanoid } from 'nanoid'
import type { InterruptReason } from '../../../engine/model/outcome'
import type { ChatContext } from '../../../engine/model/task'
import type { BackgroundTask, PromptEvent, StopEvent, TurnCompleteEvent } from '../api/types'

const MAX_TURN_COUNT = 500
const USER_ORIGINS = new Set(['composer', 'sdk', 'bridge'])
/** `unknown` is a connection failure. */
const TRANSIENT_ERRORS = new Set(['rate_limit', 'overloaded', 'server_error', 'unknown'])
/** Background tasks of these types end by themselves, and then report in a turn. */
const REPORTING_TASK_TYPES = new Set(['subagent', 'workflow'])

export interface Turn {
  /** Its position in the conversation. */
  index: number
  turnId: string
  /** `automatic` is a background report, a scheduled prompt or another plugin's prompt. */
  source: 'chain' | 'user' | 'automatic'
  /** The submission that started it, or whose background work it reports. */
  submissionId?: string
  /** Absent for a hidden prompt and a background report. */
  promptId?: string
  /** The last reply, after any replies that a stop hook continued from. */
  replies: string[]
  hasOutput: boolean
  costUsd: number
  interruptReason?: InterruptReason
  limitResetEpochMs?: number
  isComplete: boolean
}

type TurnOrigin = Pick<Turn, 'source' | 'submissionId' | 'promptId'>

export const isUserPrompt = ({ origin }: PromptEvent): boolean => USER_ORIGINS.has(origin.kind)

export const parseTaskIds = (text: string): string[] =>
  [...text.matchAll(/<task-id>([^<]+)<\/task-id>/g)].map(([, id = '']) => id)

export class TurnLog {
  readonly turns: Turn[] = []
  /** As of the last turn's end. */
  backgroundTasks: BackgroundTask[] = []
  /** The ids of ended background tasks whose report has not reached the model. */
  readonly queuedReportIds = new Set<string>()
  /** The index of the first turn that follows the user's last plain message. */
  userMessageIndex = -1
  /** The origin of the last prompt that was not Chain's. */
  nextTurn?: TurnOrigin
  /** Makes the cursors of an earlier process recognizable. */
  readonly #cursorPrefix = `${nanoid(8)}:`
  #completedCount = 0
  #errorReason?: InterruptReason

  get runningTurn(): Turn | undefined {
    return this.turns.findLast(({ isComplete }) => !isComplete)
  }

  /** Refers to the running turn, or else to the next one. */
  get cursor(): string {
    return this.formatCursor(this.#completedCount)
  }

  get work(): ChatContext['work'] {
    const listIds = (isMonitor: boolean): string[] =>
      this.backgroundTasks
        .filter(({ type }) => isMonitor === (type === 'monitor'))
        .map(({ id }) => id)
    return { jobs: [...listIds(false), ...this.queuedReportIds], monitors: listIds(true) }
  }

  formatCursor(index: number): string {
    return this.#cursorPrefix + index
  }

  /** A cursor of an earlier process refers to the first turn, and undefined to the next one. */
  parseCursor(cursor: ChatContext['cursor']): number {
    if (cursor === undefined) return this.#completedCount
    return cursor?.startsWith(this.#cursorPrefix)
      ? Number(cursor.slice(this.#cursorPrefix.length))
      : 0
  }

  listTurnsSince(cursor: ChatContext['cursor']): Turn[] {
    const startIndex = this.parseCursor(cursor)
    return this.turns.filter(({ index }) => index >= startIndex)
  }

  /** Returns the ids of the background tasks that will report, other than `excludedIds`. */
  listPendingReportIds(excludedIds: readonly string[]): string[] {
    const running = this.backgroundTasks.filter(({ type }) => REPORTING_TASK_TYPES.has(type))
    return [...running.map(({ id }) => id), ...this.queuedReportIds].filter(
      (id) => !excludedIds.includes(id),
    )
  }

  recordUserMessage(): void {
    this.userMessageIndex = this.#completedCount + Number(this.runningTurn !== undefined)
  }

  dropPendingReports(): void {
    this.queuedReportIds.clear()
    this.backgroundTasks = this.backgroundTasks.filter(
      ({ type }) => !REPORTING_TASK_TYPES.has(type),
    )
  }

  /** A turn whose prompt was not seen counts as the user's. */
  startTurn(turnId: string, origin: TurnOrigin = this.nextTurn ?? { source: 'user' }): void {
    const promptId = origin.source === 'user' ? this.cursor : origin.promptId
    const turn = { ...origin, index: this.#completedCount, turnId, promptId }
    this.nextTurn = undefined
    this.turns.push({ ...turn, replies: [], hasOutput: false, costUsd: 0, isComplete: false })
    if (this.turns.length > MAX_TURN_COUNT) this.turns.shift()
    this.#errorReason = undefined
  }

  recordStop({ last_assistant_message: reply, background_tasks: tasks }: StopEvent): void {
    const turn = this.runningTurn
    if (turn?.submissionId && reply) turn.replies.push(reply)
    this.backgroundTasks = tasks ?? []
  }

  recordFailure(
    { error = '', last_assistant_message: text }: StopEvent,
    limitResetEpochMs?: number,
  ): void {
    const turn = this.runningTurn
    if (turn) turn.limitResetEpochMs = limitResetEpochMs
    this.#errorReason = TRANSIENT_ERRORS.has(error)
      ? { kind: 'provider-down', text }
      : { kind: 'provider-error', text }
  }

  getInterruptReason({ reason, answer }: TurnCompleteEvent): InterruptReason | undefined {
    if (reason === 'answer') return undefined
    if (reason === 'aborted') return { kind: 'turn-stopped' }
    return this.#errorReason ?? { kind: 'provider-error', text: answer }
  }

  completeTurn(event: TurnCompleteEvent, costUsd: number): void {
    const turn = this.runningTurn
    if (!turn) return
    this.#completedCount++
    turn.isComplete = true
    turn.costUsd = costUsd
    turn.hasOutput = event.usage !== undefined
    turn.interruptReason = this.getInterruptReason(event)
    if (turn.submissionId && event.reason === 'answer' && turn.replies.at(-1) !== event.answer)
      turn.replies.push(event.answer)
  }
}
