// Tracks how each loop ended, for a resume after `--keep-going` and for `/chain rerun --failed`.
import { truncateLine } from '../../shared/text'
import type { Card } from './cards'
import { type ItemResult, readItemResults } from './item-results'
import { findStep, formatStepLabel, readItem } from './next-action'
import { type Failure, getFailureText, type Outcome } from './outcome'
import { appendChunk } from './output'
import { type Frame, getInnermostFrame, type Loop, type LoopRecord, type Run } from './run'

const MAX_LISTED_ITEMS = 10
const MAX_ITEM_LABEL_LENGTH = 100
const MAX_ITEM_REASON_LENGTH = 400

type LinesLoop = Loop & { kind: 'lines' }

const reusedResultCache = new WeakMap<readonly string[], ItemResult[]>()

const splitIds = (ids = ''): string[] => ids.split('\n').filter(Boolean)

const isFinished = ({ status }: ItemResult): boolean => status !== 'failed'

function readReusedResults({ reusedResults = [] }: LinesLoop): ItemResult[] {
  const results = reusedResultCache.get(reusedResults) ?? readItemResults(reusedResults)
  reusedResultCache.set(reusedResults, results)
  return results
}

/** Returns the earlier result of the item `number`, unless the item must run. */
export function findReusedResult(loop: LinesLoop, number: number): ItemResult | undefined {
  const result = readReusedResults(loop)[number - 1]
  return result && isFinished(result) ? result : undefined
}

/** The items that need not run again, including reused ones that the loop has not reached. */
function listFinishedItems(loop: LinesLoop): ItemResult[] {
  const results = readItemResults(loop.results)
  return [...results, ...readReusedResults(loop).slice(results.length)].filter(isFinished)
}

/** The cards that the run took and did not finish, and the ready ones that it did not take. */
export function listUnsuccessfulCardIds(loop: Loop & { kind: 'cards' }): string[] {
  const pendingIds = new Set(splitIds(loop.pendingIds))
  return [
    ...splitIds(loop.failedIds),
    ...splitIds(loop.readyIds).filter((id) => pendingIds.has(id)),
  ]
}

export const countUnsuccessful = (loop: Loop): number =>
  loop.kind === 'cards'
    ? listUnsuccessfulCardIds(loop).length
    : loop.count - listFinishedItems(loop).length

/** The first loop of `run` that has ended with an item or card that did not succeed. */
export const findIncompleteLoop = ({ loopRecords }: Run): LoopRecord | undefined =>
  loopRecords?.find(({ loop, isInherited }) => !isInherited && countUnsuccessful(loop) > 0)

function trackIteration(run: Run, { id, iteration }: Frame, outcome: Outcome): void {
  const outer = getInnermostFrame(run)
  if (outer.loop?.kind === 'cards' && outcome.kind !== 'succeeded') {
    const failedIds = [...splitIds(outer.loop.failedIds), iteration?.cardId].join('\n')
    outer.loop = { ...outer.loop, failedIds }
  }
  run.loopRecords &&= run.loopRecords.filter(({ frames }) =>
    frames.every((frame) => !frame.iteration || frame.id !== id),
  )
}

/** Call after `frame` is popped. A loop inside an iteration is forgotten with that iteration. */
export function trackLoopProgress(run: Run, frame: Frame, outcome: Outcome): void {
  const { stepId, iteration, loop, chatContext } = frame
  if (iteration) trackIteration(run, frame, outcome)
  if (!loop) return
  const otherRecords = (run.loopRecords ?? []).filter((record) => record.stepId !== stepId)
  // A complete loop is reached again only from an incomplete one before it.
  const isNeeded = otherRecords.length > 0 || countUnsuccessful(loop) > 0
  const frames = run.frames.map((outer) => ({ ...outer }))
  run.loopRecords = isNeeded ? [...otherRecords, { stepId, loop, frames, chatContext }] : undefined
}

/** Returns `reusedResults` for the items in `text`, if the loop `stepId` has run before. */
export function inheritItemResults(run: Run, stepId: number, text: string): string[] | undefined {
  const previous = run.loopRecords?.find((record) => record.stepId === stepId)?.loop
  if (previous?.kind !== 'lines') return undefined
  const finishedByItem = Map.groupBy(listFinishedItems(previous), ({ item }) => item)
  let chunks: string[] = []
  for (let match = readItem(text, 0); match; match = readItem(text, match[1])) {
    const [item] = match
    const result = finishedByItem.get(item)?.shift() ?? { item, status: 'failed', problems: [] }
    chunks = appendChunk(chunks, `${JSON.stringify(result)}\n`)
  }
  return chunks
}

function formatFailedItem({ item, problems }: ItemResult): string {
  const cause = problems.at(-1)?.cause
  const reason = cause?.kind === 'failed' ? getFailureText(cause.failure) : ''
  return `${truncateLine(item, MAX_ITEM_LABEL_LENGTH)}: ${truncateLine(reason, MAX_ITEM_REASON_LENGTH)}`
}

/** Returns the failure of a `--keep-going` loop that has run every item, if one of them failed. */
export function getItemsFailure(run: Run, { stepId, loop }: Frame): Failure | undefined {
  const step = findStep(run, stepId)
  if (step?.kind !== 'each' || !step.keepGoing || loop?.kind !== 'lines') return undefined
  const failedItems = readItemResults(loop.results).filter((result) => !isFinished(result))
  if (failedItems.length === 0) return undefined
  return {
    step: formatStepLabel(step),
    source: 'items',
    text: failedItems.slice(0, MAX_LISTED_ITEMS).map(formatFailedItem).join('\n'),
    code: failedItems.length,
    loopStepId: stepId,
  }
}

/** The cards that this run, or one that it repeats, may have left blocked. */
export const getBlockedCardIds = ({ failedIds, rerunIds }: Loop & { kind: 'cards' }): string =>
  [...new Set([...splitIds(failedIds), ...splitIds(rerunIds)])].join('\n')

/** Presents the blocked cards that a rerun takes again as ready. */
export function markRerunCardsReady(cards: readonly Card[], rerunIds?: string): Card[] {
  const ids = new Set(splitIds(rerunIds))
  return cards.map((card) =>
    card.status === 'blocked' && ids.has(card.id) ? { ...card, status: 'ready' } : card,
  )
}
