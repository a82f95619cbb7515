// What became of a submission, and its conversion to the engine's result.
import type { ModelResult, SubmissionResult } from '../../../engine/model/events'
import type { Submission } from '../../../engine/model/task'
import type { CatalogEntry } from '../../../language/syntax/command'
import type { Turn, TurnLog } from './turn-log'

export interface SubmissionRecord {
  readonly submission: Submission
  /**
   * `queued` in Claude Code, `executing` as a command, `prompted` until its turn starts, `forked`
   * while a forked skill runs, and `started` once it has a turn or a `result`.
   */
  phase: 'queued' | 'executing' | 'prompted' | 'forked' | 'started' | 'cancelled'
  /** Absent for a hidden prompt or an unlisted command. */
  entry?: CatalogEntry
  /** Chain's instructions, which the model reads beside the command. */
  note?: string
  forkAgentId?: string
  /** The text that the command answered with. */
  answerText?: string
  /** Set if the command compacted the conversation, or tried to. */
  isCompacted?: boolean
  /** Set if it ended without a turn in the main conversation. */
  result?: SubmissionResult
  /** True if background work ended without the report that was expected of it. */
  isReportMissing?: boolean
}

export const sumCosts = (turns: readonly Turn[]): number =>
  turns.reduce((sum, { costUsd }) => sum + costUsd, 0)

export const createTurnResult = (
  modelResult: ModelResult,
  fields?: { hasOutput: boolean; isReportMissing: boolean },
): SubmissionResult => ({
  kind: 'turn',
  hasRun: true,
  hasOutput: true,
  lostInstructions: false,
  isReportMissing: false,
  ...modelResult,
  ...fields,
})

export const listOwnTurns = ({ turns }: TurnLog, { id }: Submission): Turn[] =>
  turns.filter(({ submissionId }) => submissionId === id)

export function listOwnPendingReports(log: TurnLog, { submission }: SubmissionRecord): string[] {
  const lastTurn = listOwnTurns(log, submission).at(-1)
  return lastTurn && !lastTurn.interruptReason
    ? log.listPendingReportIds(submission.preexistingWork.jobs)
    : []
}

/** Returns undefined while the submission, or a report of its background work, is outstanding. */
export function getSubmissionResult(
  log: TurnLog,
  record: SubmissionRecord,
): SubmissionResult | undefined {
  const { submission, result, isReportMissing = false } = record
  const turns = listOwnTurns(log, submission)
  const lastTurn = turns.at(-1)
  if (result || !lastTurn?.isComplete) return result
  if (!isReportMissing && listOwnPendingReports(log, record).length > 0) return undefined
  return createTurnResult(
    {
      interruptReason: lastTurn.interruptReason,
      limitResetEpochMs: lastTurn.limitResetEpochMs,
      finalText: lastTurn.replies.at(-1) ?? '',
      replies: turns.map(({ replies }) => replies),
      costUsd: sumCosts(turns),
    },
    { hasOutput: turns.some(({ hasOutput }) => hasOutput), isReportMissing },
  )
}
