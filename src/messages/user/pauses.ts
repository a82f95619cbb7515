// Messages that explain a pause and the available controls.
import { getNextAction, getNextStep } from '../../engine/model/next-action'
import { createFailed, isCancelledOutcome, isInputReason } from '../../engine/model/outcome'
import { findCardFrame, type PausedStatus, type Run } from '../../engine/model/run'
import { classifyFailure } from '../../engine/transitions/attempt-outcome'
import { canSkipStep, isResultUnknown, shouldSkipCard } from '../../engine/transitions/skip-rules'
import { formatCode, joinParagraphs, joinSentences } from '../format/markdown'
import { formatDollars, formatDuration } from '../format/units'
import { formatPosition, getCurrentStepLabel, projectRunAfter } from '../run/position'
import { describeInterrupt, formatReasonMarkdown } from '../run/reasons'

type QuoteFormatter = (text: string) => string

function describeAttemptState(run: Run, { cause }: PausedStatus): string {
  const { attempt } = run
  if (isResultUnknown(run)) return attempt ? 'has an unknown result' : 'may have started'
  if (!attempt || isCancelledOutcome(attempt.outcome)) return 'has not run'
  if (!attempt.outcome) return 'was submitted, and its result is not known yet'
  if (cause.kind === 'no-verdict') return 'gave no verdict'
  if (cause.kind === 'unknown') return 'has an unknown result'
  return attempt.outcome.kind === 'failed' ? 'failed' : 'was interrupted'
}

export function formatPauseReason(run: Run, pause: PausedStatus, maxLength = 2_000): string {
  const label = getCurrentStepLabel(run)
  const reason = describeInterrupt(pause.cause, run.options)
  const explanation = formatReasonMarkdown(reason, maxLength)
  if (!label || pause.cause.kind === 'question') return explanation
  const subject = run.attempt?.isReplaced
    ? `${formatCode(label)} has not run. The step that it replaces`
    : formatCode(label)
  return joinSentences(
    `${subject} ${describeAttemptState(run, pause)}${reason.message ? '.' : ':'}`,
    explanation,
  )
}

/** The effect of each available control. The tab uses these as button labels. */
export interface ControlDescriptions {
  resume?: string
  skip?: string
  next?: string
  yes?: string
  no?: string
}

/** The effect of a resume on the confirmation or the budget that paused `run`. */
function describeResumeEffect({ options }: Run, { cause }: PausedStatus): string | undefined {
  const descriptions: Partial<Record<typeof cause.kind, string>> = {
    'awaiting-confirmation': 'runs it as shown',
    cost: `adds ${formatDollars(options.maxCost ?? 0)} to the budget`,
    time: `adds ${formatDuration(options.maxTime ?? 0)} to the budget`,
    unpriced: 'removes the cost budget',
  }
  return descriptions[cause.kind]
}

export const hasRemainingCards = ({ frames }: Run): boolean =>
  frames.some(({ loop }) => loop?.kind === 'cards' && loop.remainingCount > 0)

function describeFirstRun(run: Run, pause: PausedStatus, name: string | undefined): string {
  const effect = describeResumeEffect(run, pause)
  if (effect && pause.cause.kind === 'awaiting-confirmation') return effect
  if (name) return effect ? `${effect} and runs ${name}` : `runs ${name} and continues`
  const isAtCard = getNextAction(run).kind === 'card' && hasRemainingCards(run)
  const action = isAtCard ? 'starts the next card' : 'continues'
  return effect ? `${effect} and ${action}` : action
}

function describeResume(run: Run, pause: PausedStatus, name: string | undefined): string {
  if (!name || !run.attempt || run.attempt.isReplaced || isCancelledOutcome(run.attempt.outcome))
    return describeFirstRun(run, pause, name)
  if (run.attempt.skipTarget) return 'runs only the failed items again, then the later steps'
  return run.attempt.outcome
    ? `runs ${name} again`
    : `checks the result of ${name === 'it' ? 'the step' : name}, and runs it again only if it did not succeed`
}

function describeCardSkip(run: Run): string | undefined {
  const cardId = findCardFrame(run)?.card?.id
  const continuation = hasRemainingCards(run) ? 'starts the next card' : 'continues'
  return cardId && `leaves ${cardId} blocked and ${continuation}`
}

const describeSkippedStep = ({ attempt }: Run, name: string): string =>
  attempt?.skipTarget ? 'continues without the failed items' : `skips ${name}`

function describeSkip(run: Run, pause: PausedStatus, name: string | undefined): string | undefined {
  if (shouldSkipCard(run)) return describeCardSkip(run)
  if (!name || !canSkipStep(run) || pause.cause.kind === 'awaiting-confirmation') return undefined
  const cardId = findCardFrame(run)?.card?.id
  return joinSentences(
    describeSkippedStep(run, name),
    cardId && `(${cardId} then ends in review, not done)`,
  )
}

function describeDecline(run: Run, formatQuote: QuoteFormatter): string {
  const step = getNextStep(run)?.id ?? 0
  const card = findCardFrame(run)?.card?.id
  if (classifyFailure(run, step) === 'unhandled')
    return joinSentences('ends the chain', card && `and leaves ${card} blocked`)
  const next = projectRunAfter(run, { stepId: step }, createFailed('no', '').failure)
  const label = getCurrentStepLabel(next)
  return label ? `continues with ${formatQuote(label)}` : `continues with ${formatPosition(next)}`
}

/** `name` replaces the paused step's label when the surrounding text has already named it. */
export function describeControls(
  run: Run,
  pause: PausedStatus,
  formatQuote: QuoteFormatter,
  name?: string,
): ControlDescriptions {
  if (pause.cause.kind === 'question')
    return { yes: 'continues', no: describeDecline(run, formatQuote) }
  const label = getCurrentStepLabel(run)
  const step = label && (name ?? formatQuote(label))
  const resume = isInputReason(pause.cause) ? undefined : describeResume(run, pause, step)
  const next = shouldSkipCard(run) ? undefined : describeCardSkip(run)
  return { resume, skip: describeSkip(run, pause, step), next }
}

/** After a user turn, a plain `resume` is ambiguous, so the advice is `resume again`. */
function getResumeSubcommand(run: Run, isAfterPause: boolean): string {
  const { attempt } = run
  if (isResultUnknown(run)) return 'resume again'
  const hasEnded = attempt?.outcome && !isCancelledOutcome(attempt.outcome)
  return hasEnded && (isAfterPause || attempt.hasUserTurn) ? 'resume again' : 'resume'
}

/** `isAfterPause` is true for text requested later, when the user may have taken a turn. */
export function formatPauseControls(run: Run, pause: PausedStatus, isAfterPause = false): string {
  const { resume, skip, next, yes, no } = describeControls(
    run,
    pause,
    (text) => formatCode(text, 60),
    'it',
  )
  const descriptions = [
    resume && `\`/chain ${getResumeSubcommand(run, isAfterPause)}\` ${resume}`,
    skip && `\`/chain resume skip\` ${skip}`,
    next && `\`/chain resume next\` ${next}`,
    yes && `\`/chain yes\` ${yes}`,
    no && `\`/chain no\` ${no}`,
    !no?.startsWith('ends') && '`/chain stop` ends the chain',
  ].filter(Boolean)
  return `${[descriptions.slice(0, -1).join(', '), descriptions.at(-1)].filter(Boolean).join(', and ')}.`
}

/** Formats the pause message for the transcript. */
export const formatPause = (run: Run, pause: PausedStatus): string =>
  joinParagraphs(
    `**Paused at ${formatPosition(run)}.** ${formatPauseReason(run, pause)}`,
    formatPauseControls(run, pause),
  )
