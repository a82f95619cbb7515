// Decides which reports of background work belong to a submission.
import * as transcript from './transcript'
import { hasNewWork, type Submission } from '../../../engine/model/task'
import { parseVerdict } from '../../../engine/model/verdict-line'
import type { Chat, ChatMessage } from '../api/schemas'
import { getBackgroundWork } from './idle-detector'
import type { Turn, TurnInterruption } from './transcript'

/** Reports do not identify their source. True if work that predates the step could be it. */
export function isPossiblyPreexisting(
  { preexistingWork }: Submission,
  { payload: { origin } }: ChatMessage,
  chat: Chat,
): boolean {
  if (origin === 'bg-monitor') return preexistingWork.monitors.length > 0
  const { jobs } = getBackgroundWork(chat)
  return origin === 'bg-job' && preexistingWork.jobs.some((id) => !jobs.includes(id))
}

export const hasVerdict = ({ code }: Submission, turn: Turn): boolean =>
  parseVerdict(transcript.getFinalText(turn), code) !== undefined

/**
 * A report with a verdict is the submission's. An ambiguous one is if it has background work.
 */
export function isSubmissionReport(
  submission: Submission,
  turn: Turn,
  chat: Chat,
  hasWorkEnded: boolean,
): boolean {
  const { prompt } = turn
  if (!transcript.isWorkReport(prompt)) return false
  if (hasVerdict(submission, turn)) return true
  const hasBackgroundWork =
    submission.hasBackgroundWork === true ||
    hasNewWork(getBackgroundWork(chat), submission.preexistingWork)
  return !hasWorkEnded && (hasBackgroundWork || !isPossiblyPreexisting(submission, prompt, chat))
}

/** A report can come between the last read and the verdict request, and its verdict counts. */
export const findVerdictReports = (submission: Submission, turns: readonly Turn[]): Turn[] =>
  submission.purpose === 'question'
    ? turns.filter((turn) => transcript.isWorkReport(turn.prompt) && hasVerdict(submission, turn))
    : []

/**
 * Returns the interruption of a step's report, or of its continuation, among the `earlierTurns` that
 * came between the last read and a follow-up `submission`. That submission's turn recovers from `provider-down`.
 */
export function findReportInterruption(
  submission: Submission,
  earlierTurns: readonly Turn[],
  chat: Chat,
): TurnInterruption | undefined {
  if (!submission.belongsToStep || submission.purpose === 'step') return undefined
  let isOwnTurn = false
  for (const turn of earlierTurns) {
    if (!transcript.isContinuation(turn.prompt))
      isOwnTurn = isSubmissionReport(submission, turn, chat, false)
    const interruption = isOwnTurn ? transcript.getTurnInterruption(turn) : undefined
    if (interruption && interruption.kind !== 'provider-down') return interruption
  }
  return undefined
}
