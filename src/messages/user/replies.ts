// Replies to user commands.
import { type Card, listRemainingCards } from '../../engine/model/cards'
import type { ReplyCode } from '../../engine/model/events'
import { getNextAction } from '../../engine/model/next-action'
import {
  findBoardLoop,
  findCardFrame,
  getHomeChatId,
  isOpen,
  type PausedStatus,
  type Run,
} from '../../engine/model/run'
import type { Plan } from '../../language/compiler/compile'
import { printPasteableLine } from '../../language/compiler/print'
import type { RunOptions } from '../../language/parser/options'
import { getLeaves, type SavedChain, type Step } from '../../language/syntax/steps'
import { formatConfirmations, formatPlan, formatStepList } from '../diagnostics/confirmations'
import {
  formatCode,
  formatCodeBlock,
  joinParagraphs,
  joinSentences,
  pluralize,
} from '../format/markdown'
import { formatDollars, formatDuration } from '../format/units'
import { getHostTerms, type HostTerms } from '../host-terms'
import { formatPosition, formatStepBullets, getCurrentStepLabel } from '../run/position'
import { formatOptionHelp } from './option-help'
import { formatPause, formatPauseControls, hasRemainingCards } from './pauses'
import { formatAbandonedWork } from './run-end'

const formatCommandHelp = ({ hasBoard }: HostTerms): string =>
  `**Chain** runs slash commands one after another.

- \`/chain review src && /commit\`: the second runs if the first succeeded. \`||\` is for a failure, and \`|\` pipes output.
- \`/chain retry 5 /sh npm test || /fix && /ask Ship it? && /deploy\`
- Its own steps are \`/say\`, \`/sh\`, \`/ask\`, \`/retry\`, \`/timeout\`, \`/each\` and \`/clear\`.
- \`/chain status\`, \`/chain stop\`, \`/chain resume\`, \`/chain then <steps>\` and \`/chain report\` monitor and control it.
- \`… | /set NAME\` stores output as \`$NAME\`. \`$ERROR\` exists after \`||\`${hasBoard ? ', and `$CARD_ID` and `$CARD_TITLE` in a board' : ''}.
- \`/chain no <reason>\` declines with feedback, \`/chain edit <n> <step>\` replaces a step, \`/chain rerun\` repeats the last run, and \`/chain list\` shows all open runs.
- \`/chain save <name> <steps>\` saves a chain${hasBoard ? ', and `/chain board <steps>` runs steps for each ready Kanban card' : ''}.
- \`/self-command <command>\` sends a command's output to the model.`

const formatNameList = (heading: string, names: readonly string[]): string | false =>
  names.length > 0 && `${heading}: ${names.map((name) => formatCode(name)).join(', ')}.`

export function formatOptions({ unattended, maxCost, maxTime }: RunOptions): string {
  const budgets = [maxCost && formatDollars(maxCost), maxTime && formatDuration(maxTime)].filter(
    Boolean,
  )
  return joinSentences(
    unattended && 'It is unattended.',
    budgets.length > 0 && `It pauses after ${budgets.join(' or ')}.`,
  )
}

function formatPreviousSteps(heading: string, name: string, { header, steps }: SavedChain): string {
  const line = printPasteableLine(steps)
  return line
    ? `${heading}, as a line to paste:\n${formatCodeBlock(joinSentences('/chain save', name, header, line))}`
    : `${heading}${header ? `, after ${formatCode(header)}` : ''}:\n${formatStepList(steps)}`
}

const RECOVERY_MESSAGES: Partial<Record<ReplyCode, string>> = {
  'still-running': 'is still running, so it is not run again. Chain waits for it to finish.',
  'already-succeeded': 'had succeeded, so it is not run again.',
  'already-failed': 'had already failed, so it was not skipped.',
}

function formatResumedState(run: Run): string {
  const { status } = run
  if (status.kind === 'paused') return formatPause(run, status)
  if (status.kind === 'ended' && status.endReason === 'declined')
    return '**Ended because you answered no.** No later step runs. `/chain report` lists them.'
  if (status.kind === 'ended') return '**The chain has ended.** No step was left to run.'
  if (findCardFrame(run)?.card?.isSkipped) return '**Continuing** without this card.'
  if (getNextAction(run).kind === 'card' && !hasRemainingCards(run))
    return '**Continuing.** No card is left.'
  return `**Continuing** with ${formatCurrentStep(run)}.`
}

const describeAppendCondition = (run: Run): string =>
  findBoardLoop(run)
    ? 'after the last card, if none is blocked'
    : "if the chain's last step succeeds"

export function formatCurrentStep(run: Run): string {
  const label = getCurrentStepLabel(run)
  return `${formatPosition(run)}${label ? `, ${formatCode(label)}` : ''}`
}

export const formatStillPaused = (run: Run, pause: PausedStatus): string =>
  joinParagraphs(
    `The chain is still paused at ${formatCurrentStep(run)}.`,
    formatPauseControls(run, pause, true),
  )

/** The run that a request started, and the open run that it replaced. */
export interface Launch {
  run: Run | undefined
  replacedRun: Run | undefined
}

const formatReplacedRun = (replacedRun: Run, run: Run | undefined): string =>
  joinSentences(
    `This replaced the ${replacedRun.status.kind} chain at ${formatCurrentStep(replacedRun)}.`,
    run && getHomeChatId(run) === getHomeChatId(replacedRun) && '`/chain report 2` shows that run.',
  )

export const replies = {
  formatRejected: (reason: string): string => `**Chain did nothing.** ${reason}`,
  get slowResponse(): string {
    return `${getHostTerms().name} is responding slowly, and Chain is still processing this command. See \`/chain status\` in a moment.`
  },
  cancelled: 'This command was cancelled before it started. See `/chain status`.',

  formatHelp: (namedChains: string): string =>
    joinParagraphs(formatCommandHelp(getHostTerms()), formatOptionHelp(), namedChains),
  formatNamedChains: (saved: readonly string[], project: readonly string[]): string =>
    joinParagraphs(
      formatNameList('Your saved chains', saved),
      formatNameList("This project's chains", project),
    ),
  formatRunningElsewhere: (chats: readonly string[]): string | undefined =>
    chats.length > 0
      ? `A chain is running in ${chats.join(', ')}. Control it from there.`
      : undefined,
  noChain: 'No chain is running or paused in this chat.',

  formatStarted(
    { run, replacedRun }: Launch,
    { steps, confirmations, options }: Plan,
    cards: readonly Card[] | undefined,
    entryPoint: string,
  ): string {
    const status = run?.status
    if (run && status?.kind === 'paused' && confirmations.length > 0)
      return joinParagraphs(
        '**Awaiting confirmation.** No step has run.',
        formatConfirmations(confirmations, steps, entryPoint),
        formatPauseControls(run, status),
      )
    const cardSuffix =
      cards && ` for each of ${pluralize(listRemainingCards(cards).length, 'ready card')}`
    return joinParagraphs(
      joinSentences(
        `**Running ${pluralize(getLeaves(steps).length, 'step')}${cardSuffix ?? ''}.**`,
        formatOptions(options),
      ),
      formatPlan(steps),
      replacedRun && formatReplacedRun(replacedRun, run),
      '`/chain status` shows its progress, and `/chain stop` ends it.',
    )
  },
  formatAppended: (run: Run, steps: readonly Step[]): string =>
    joinParagraphs(
      `**Added ${pluralize(getLeaves(steps).length, 'step')}**, to run ${describeAppendCondition(run)}.`,
      formatStepBullets(steps),
      run.status.kind === 'paused' && formatStillPaused(run, run.status),
    ),
  formatStopped(
    run: Run | undefined,
    commandCount: number,
    pendingCount: number,
  ): string | undefined {
    const dropped = joinSentences(
      commandCount > 0 && `Dropped ${pluralize(commandCount, 'command')} queued for the model.`,
      pendingCount > 0 && 'Your pending request was cancelled.',
    )
    if (!isOpen(run)) return dropped ? `**Stopped.** ${dropped}` : undefined
    return joinParagraphs(
      joinSentences(`**Stopped at ${formatPosition(run)}.** No further step will start.`, dropped),
      formatAbandonedWork(run),
    )
  },
  formatResumed(run: Run, recovery: ReplyCode | undefined, step: string | undefined): string {
    const recoveryText = recovery && `${formatCode(step ?? '')} ${RECOVERY_MESSAGES[recovery]}`
    return recoveryText && recovery !== 'already-failed'
      ? `**Continuing.** ${recoveryText}`
      : joinSentences(recoveryText, formatResumedState(run))
  },
  notPaused: 'The chain is running, not paused. `/chain status` shows its progress.',
  formatCommandStarted: (line: string): string =>
    `Running ${formatCode(line)}. Its output goes to the model next.`,

  formatSaved: (
    name: string,
    { steps, confirmations }: Plan,
    previousChain: SavedChain | undefined,
  ): string =>
    joinParagraphs(
      `**Saved ${formatCode(name)}.** Run it with ${formatCode(`/chain ${name}`)}.`,
      formatStepList(steps),
      confirmations.length > 0 &&
        `${formatConfirmations(confirmations, steps, `/chain save ${name}`)} It would need confirmation in this chat.`,
      previousChain && formatPreviousSteps('The steps that it replaces', name, previousChain),
    ),
  formatForgotten: (name: string, previousChain: SavedChain): string =>
    joinParagraphs(
      `**Deleted ${formatCode(name)}.**`,
      formatPreviousSteps('Its steps', name, previousChain),
    ),
}
