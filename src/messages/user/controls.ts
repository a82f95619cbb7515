// Replies to `/chain edit`, `/chain rerun`, `/chain list` and `--dry-run`.
import { type Card, listRemainingCards, predictCardOrder } from '../../engine/model/cards'
import type { Loop, Run } from '../../engine/model/run'
import type { EditRejection } from '../../engine/transitions/edit'
import type { Plan } from '../../language/compiler/compile'
import { printStep } from '../../language/compiler/print'
import type { RunOptions } from '../../language/parser/options'
import { getLeaves, type Step } from '../../language/syntax/steps'
import { formatConfirmations, formatPlan } from '../diagnostics/confirmations'
import { formatCode, joinParagraphs, joinSentences, pluralize } from '../format/markdown'
import { describeInterrupt, formatReasonMarkdown } from '../run/reasons'
import { formatCurrentStep, formatOptions, formatStillPaused } from './replies'

const MAX_LISTED_CARDS = 100

const EDIT_REJECTIONS: Record<EditRejection, string> = {
  unconfirmed: 'belongs to a line that is awaiting confirmation. Send the corrected line instead.',
  running: 'is running. Wait for it to end, or type `/chain stop`.',
  unknown: 'was submitted, and may have succeeded. `/chain resume` checks its result.',
  ended: 'is behind the run, and will not run again. `/chain then <steps>` adds steps at the end.',
}

export const editMessages = {
  usage:
    '`/chain edit` needs the number of a step and its replacement, as in `/chain edit 2 /test unit`. `/chain status` shows the current number.',
  noOpenRun: 'No chain is running or paused in this chat, so there is no step to edit.',
  runChanged: 'The run changed while the new step was being checked. See `/chain status`.',
  formatUnknownStep: (stepNumber: number, steps: readonly Step[]): string =>
    joinParagraphs(`The run has no step ${stepNumber}. Its steps are:`, formatPlan(steps)),
  formatRejection: (rejection: EditRejection, stepNumber: number, step: Step): string =>
    `Step ${stepNumber}, ${formatCode(printStep(step))}, ${EDIT_REJECTIONS[rejection]}`,
  formatEdited: (run: Run, stepNumber: number, oldStep: Step): string =>
    joinParagraphs(
      `**Replaced step ${stepNumber}**, ${formatCode(printStep(oldStep))}. The steps are now:`,
      formatPlan(run.steps),
      run.status.kind === 'paused' && formatStillPaused(run, run.status),
    ),
}

export const rerunMessages = {
  noRun: 'This chat has no run to repeat.',
  stillRunning: 'The chain is still running. Wait for it to end, or type `/chain stop` first.',
  unconfirmed: 'The last line is awaiting confirmation, and has not run. `/chain resume` runs it.',
  stepStillRunning:
    'A step of the stopped run is still running, and may yet succeed. Wait for it to end.',
  resultUnknown:
    'The paused step may have succeeded. `/chain resume` checks its result, and continues with the remaining items or cards.',
  formatUnexpectedText: (text: string): string =>
    `\`/chain rerun\` takes only \`--failed\`, but got ${formatCode(text, 40)}.`,
  formatNothingFailed: (isPaused: boolean): string =>
    joinSentences(
      'The last run has no item or card that did not succeed.',
      isPaused && '`/chain resume` continues it.',
      '`/chain rerun` runs all of its steps again.',
    ),
  formatStarted: (over: Loop['kind'], count: number, options: RunOptions): string =>
    joinSentences(
      `**Running ${pluralize(count, over === 'cards' ? 'card' : 'item')}** that did not succeed, and then any later steps.`,
      formatOptions(options),
      '`/chain status` shows its progress, and `/chain stop` ends it.',
    ),
}

function formatCardList(heading: string, cards: readonly Card[]): string | false {
  const lines = cards
    .slice(0, MAX_LISTED_CARDS)
    .map(({ id, title }, i) => `${i + 1}. ${formatCode(`${id}: ${title}`)}`)
  const omittedCount = cards.length - lines.length
  return (
    cards.length > 0 &&
    joinParagraphs(heading, lines.join('\n'), omittedCount > 0 && `And ${omittedCount} more.`)
  )
}

function formatCardOrder(cards: readonly Card[]): string {
  const orderedCards = predictCardOrder(cards)
  const orderedIds = new Set(orderedCards.map(({ id }) => id))
  return joinParagraphs(
    formatCardList('The cards, in order if each one succeeds:', orderedCards),
    formatCardList(
      'These ready cards would not start, because a card that they depend on is not done:',
      listRemainingCards(cards).filter(({ id }) => !orderedIds.has(id)),
    ),
  )
}

export function formatDryRun(
  { steps, options, confirmations }: Plan,
  entryPoint: string,
  cards?: readonly Card[],
): string {
  return joinParagraphs(
    joinSentences(
      `**Dry run: nothing was started.** The plan has ${pluralize(getLeaves(steps).length, 'step')}${cards ? ' for each card' : ''}.`,
      formatOptions(options),
    ),
    formatPlan(steps),
    confirmations.length > 0 &&
      `It would need confirmation. ${formatConfirmations(confirmations, steps, entryPoint)}`,
    cards && formatCardOrder(cards),
  )
}

/** A chat with an open run. `run` is absent if its state file cannot be read. */
export interface ListedChat {
  chatId: string
  run?: Run
  /** False if this process is not tracking the run. */
  isLoaded?: boolean
}

function formatRunState(run: Run, isLoaded = false): string {
  const position = formatCurrentStep(run)
  if (run.status.kind === 'paused')
    return `paused at ${position}. ${formatReasonMarkdown(describeInterrupt(run.status.cause, run.options), 120)}`
  return isLoaded ? `running ${position}.` : `was running ${position}, when it was last saved.`
}

export function formatChainList(
  chats: readonly ListedChat[],
  currentChatId: string,
  namedChains: string,
): string {
  const lines = chats
    .toSorted((a, b) => (b.run?.frames[0].startEpochMs ?? 0) - (a.run?.frames[0].startEpochMs ?? 0))
    .map(({ chatId, run, isLoaded }) => {
      const label = chatId === currentChatId ? `${chatId} (this chat)` : chatId
      return `- ${label}: ${run ? formatRunState(run, isLoaded) : 'its state file cannot be read.'}`
    })
  return joinParagraphs(
    lines.length > 0 ? '**Open runs.** Control each from its chat.' : 'No chat has an open run.',
    lines.join('\n'),
    namedChains || 'There are no saved or project chains.',
  )
}
