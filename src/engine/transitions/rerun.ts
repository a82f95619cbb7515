// Starts a run from the steps of an earlier one.
import type { StartEvent } from '../model/events'
import {
  findIncompleteLoop,
  getBlockedCardIds,
  listUnsuccessfulCardIds,
} from '../model/loop-records'
import { getHomeChatId, getInnermostFrame, type Loop, type Run } from '../model/run'
import type { ChatContext } from '../model/task'
import type { TransitionContext } from './context'
import { rewindToLoop } from './loop-restart'
import { reopenChat } from './resume'

/** Positions the new `run` at the first incomplete loop of `previousRun`, which has ended. */
function continueFailedRun(context: TransitionContext, run: Run, previousRun: Run): void {
  const record = findIncompleteLoop(previousRun)
  if (!record) return
  run.variables = previousRun.variables
  run.loopRecords = previousRun.loopRecords
  if (record.loop.kind === 'cards') return restrictBoard(run, record.loop)
  run.startedStepIds = previousRun.startedStepIds.filter((id) => id < record.stepId)
  run.reusedStepIds = run.startedStepIds
  const moveHome = (chatContext: ChatContext): ChatContext =>
    chatContext.chatId === getHomeChatId(previousRun)
      ? { ...run.chatContext, setup: chatContext.setup }
      : chatContext
  const frames = record.frames.map((frame) => ({
    ...frame,
    chatContext: moveHome(frame.chatContext),
    handledFailures: { count: 0, first: [] },
    skippedStep: undefined,
  }))
  rewindToLoop(context, run, { ...record, frames, chatContext: moveHome(record.chatContext) })
  // The chat that `/clear` opened belongs to the previous run, so this run opens its own.
  if (run.chatContext.chatId !== getHomeChatId(run))
    reopenChat(context, run, run.chatContext.chatId)
}

function restrictBoard(run: Run, previousLoop: Loop & { kind: 'cards' }): void {
  const board = getInnermostFrame(run)
  if (board.loop?.kind !== 'cards') return
  const pendingIds = listUnsuccessfulCardIds(previousLoop).join('\n')
  board.loop = { ...board.loop, pendingIds, rerunIds: getBlockedCardIds(previousLoop) }
}

/** Gives the new `run` the steps of the previous run, with their ids. */
export function applyRerun(
  context: TransitionContext,
  run: Run,
  { previousRun, isFailedOnly }: NonNullable<StartEvent['rerun']>,
): void {
  run.steps = previousRun.steps
  if (isFailedOnly) continueFailedRun(context, run, previousRun)
}
