// `/chain rerun [--failed]`: starts the chat's last run again.
import { type Card, listRemainingCards } from '../engine/model/cards'
import type { StartEvent } from '../engine/model/events'
import {
  countUnsuccessful,
  findIncompleteLoop,
  getBlockedCardIds,
  listUnsuccessfulCardIds,
  markRerunCardsReady,
} from '../engine/model/loop-records'
import {
  findCardFrame,
  isAwaitingConfirmation,
  isOpen,
  type Loop,
  type Run,
} from '../engine/model/run'
import type { State } from '../engine/model/state'
import { transition } from '../engine/transition'
import { parseOptions } from '../language/parser/options'
import { rerunMessages } from '../messages/user/controls'
import { replies } from '../messages/user/replies'
import { acquireChatRunners } from '../runner/registry'
import type { PendingRequest } from '../runner/runtime'
import { UserError } from '../shared/user-error'
import { checkShells, convertParseError, fetchBoardCards } from './planning'
import { launchRun } from './start'

/** Throws if a step may yet turn out to have succeeded. */
function assertResultsKnown({ detachedTasks }: State, { attempt, lastSubmissionId }: Run): void {
  if (detachedTasks.some(({ owner }) => owner)) throw new UserError(rerunMessages.stepStillRunning)
  if (attempt && !attempt.outcome && lastSubmissionId)
    throw new UserError(rerunMessages.resultUnknown)
}

/** Returns the last run as it is once it has ended. Throws if it cannot be repeated yet. */
function getEndedRun(state: State, isFailedOnly: boolean): Run {
  const run = state.run ?? state.previousRun
  if (!run) throw new UserError(rerunMessages.noRun)
  if (run.status.kind === 'running') throw new UserError(rerunMessages.stillRunning)
  if (isAwaitingConfirmation(run)) throw new UserError(rerunMessages.unconfirmed)
  if (isFailedOnly) assertResultsKnown(state, run)
  const env = { wallClockMs: 0, monotonicMs: 0, random: '' }
  return transition(state, { type: 'stop', endReason: 'replaced' }, env)[0].run ?? run
}

/** Returns the cards to consider. The start blocks `openCardId` before it takes any card. */
function selectRerunCards(
  cards: readonly Card[],
  loop: Loop | undefined,
  openCardId?: string,
): Card[] {
  if (loop?.kind !== 'cards') return [...cards]
  const rerunIds = new Set(listUnsuccessfulCardIds(loop))
  const releasedCards = cards.map((card) =>
    card.id === openCardId && card.status === 'in_progress' ? { ...card, status: 'blocked' } : card,
  )
  return markRerunCardsReady(releasedCards, getBlockedCardIds(loop)).filter(
    ({ id, status }) => rerunIds.has(id) || status !== 'ready',
  )
}

/** Returns the plan of `previousRun`, and its cards if the new run starts at its board. */
async function planRerun(
  pendingRequest: PendingRequest,
  { steps, options }: Run,
  loop: Loop | undefined,
  openCardId: string | undefined,
): Promise<Pick<StartEvent, 'plan' | 'cards'>> {
  const plan = { steps, options, confirmations: [], approvals: [] }
  await checkShells(pendingRequest.runtime, plan)
  const [first] = steps
  if (first?.kind !== 'each' || first.over !== 'cards' || loop?.kind === 'lines') return { plan }
  const boardPlan = { ...plan, steps: first.steps }
  const selectCards = (cards: Card[]): Card[] => selectRerunCards(cards, loop, openCardId)
  return { plan: boardPlan, cards: await fetchBoardCards(pendingRequest, boardPlan, selectCards) }
}

function requireIncompleteLoop(previousRun: Run, { run }: State): Loop {
  const loop = findIncompleteLoop(previousRun)?.loop
  if (!loop) throw new UserError(rerunMessages.formatNothingFailed(isOpen(run)))
  return loop
}

function parseIsFailedOnly(args: string): boolean {
  const [{ failed }, rest] = convertParseError(() => parseOptions('chain rerun', args))
  if (rest) throw new UserError(rerunMessages.formatUnexpectedText(rest))
  return failed === true
}

export async function rerunChain(
  pendingRequest: PendingRequest,
  args: string,
  entryPoint: string,
): Promise<string> {
  const isFailedOnly = parseIsFailedOnly(args)
  pendingRequest.startsWork = true
  await using runners = await acquireChatRunners(pendingRequest.runtime, pendingRequest.chatId)
  const { state } = runners.owner
  const previousRun = getEndedRun(state, isFailedOnly)
  const loop = isFailedOnly ? requireIncompleteLoop(previousRun, state) : undefined
  const openCardId = findCardFrame(state.run ?? previousRun)?.card?.id
  const { plan, cards } = await planRerun(pendingRequest, previousRun, loop, openCardId)
  const launch = await launchRun(
    pendingRequest,
    { plan, cards, rerun: { previousRun, isFailedOnly } },
    entryPoint,
  )
  if (!loop || (launch.run && isAwaitingConfirmation(launch.run)))
    return replies.formatStarted(launch, plan, cards, entryPoint)
  const count = cards ? listRemainingCards(cards).length : countUnsuccessful(loop)
  return rerunMessages.formatStarted(loop.kind, count, plan.options)
}
