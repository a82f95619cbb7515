// Descriptions of failures, interruptions and wait reasons.
import { MAX_ITEMS, MAX_PIPED_LENGTH, MAX_VARIABLE_LENGTH } from '../../engine/model/limits'
import type { Failure, InterruptReason, SimpleReasonKind } from '../../engine/model/outcome'
import type { BlockReason } from '../../engine/model/task'
import type { RunOptions } from '../../language/parser/options'
import { MAX_CONSECUTIVE_BLOCKED, MAX_LINE_LENGTH } from '../../language/syntax/limits'
import { takeHead, takeTail, truncateLine, truncateMiddle } from '../../shared/text'
import { formatCode, joinSentences, pluralize } from '../format/markdown'
import { formatDollars, formatDuration } from '../format/units'
import { formatDoctorAdvice, getHostTerms, type HostTerms } from '../host-terms'
import { formatTimeoutFailure } from '../user/timeouts'
import { describeCheckoutPause } from './changes'

/** `message` is Chain's text and may be rendered as Markdown. `quote` is untrusted text. */
export interface ReasonText {
  message: string
  quote?: string
}

const CHECK_CHAT_ADVICE = 'Check the chat before you continue.'

const CARD_ABANDONED_TEXT =
  'No further step runs for it, and its edits are still in the working directory:'

const getInterruptMessages = (host: HostTerms): Record<SimpleReasonKind, string> => ({
  'turn-stopped': 'A turn in the chat was stopped.',
  'subagent-stopped': 'A sub-agent, workflow or monitor was stopped before it reported.',
  'turn-limit': 'The model reached its turn limit.',
  'prompt-blocked': 'A hook blocked the prompt:',
  'provider-error': 'A turn in the chat ended in an error:',
  'provider-down': "The model's provider failed:",
  'wait-ended':
    "Chain stopped waiting for the model's provider because you intervened. Its error was:",
  'needs-input': 'The model needs your answer:',
  'no-verdict': 'The model did not report success. Its last reply:',
  'no-output': 'It produced no output for the pipe.',
  'no-hook': joinSentences(
    "Its turn ran without Chain's note, so it gave no verdict.",
    host.missingHookAdvice,
  ),
  'data-unread': 'No model received its piped output or card description.',
  'full-line-exposed': `${host.name} retried the turn with your whole line, so the model may have done later steps too. ${CHECK_CHAT_ADVICE}`,
  'fork-unfinished': 'Its fork ended before it finished its work:',
  'unknown-name': `${host.name} does not know that command:`,
  'not-allowed': 'Its check was not allowed to run:',
  unfinished: 'It is still running, and Chain cannot detect its completion:',
  'commands-dropped': 'The commands that it had queued were dropped.',
  unknown: `Cannot tell whether it succeeded. ${CHECK_CHAT_ADVICE}`,
  'never-started': `Its turn has no output, and may not have run. ${CHECK_CHAT_ADVICE}`,
  'response-lost': `${host.name}'s response was lost, so Chain cannot tell whether it ran. ${CHECK_CHAT_ADVICE}`,
  'fork-missing': 'The skill started in a fork, but Chain cannot find its chat.',
  rewound: 'The chat was rewound to before the last message that Chain had read.',
  cancelled: 'It was cancelled before its turn started, because a message or a stop came first.',
  restarted: `${host.name} restarted.`,
  'session-ended': 'The session was closed or cleared.',
  updated: 'Chain was updated.',
  disabled: 'Chain was disabled.',
  'queue-stuck': "A message in the chat's queue could not be delivered. Send or remove it first.",
  'call-failed': joinSentences(`A call to ${host.name} failed.`, formatDoctorAdvice()),
  'not-saved': `If ${host.name} restarts now, the chain reverts to its last saved state. Chain could not save its state:`,
  'state-outdated': `${host.name} restarted, and Chain's saved state was older than its history. The steps in \`/chain status\` that have ended do not run again.`,
  'chat-deleted': 'A chat that it needs was deleted:',
  'mode-not-set': "The new chat did not accept this chat's permission mode:",
  'no-route': 'This chat has no model set, so Chain could not restore it after the group.',
  'user-message': 'You sent a message in the chat.',
  'pause-requested': 'You paused it.',
  'step-edited': 'You replaced the step with `/chain edit`.',
  question: 'It asks you:',
  'plan-mode': 'The chat is in plan mode, and a shell command could change files.',
  'shell-disabled': "`/sh` is disabled by Chain's `shell` setting.",
  'no-directory': `${host.name} did not report this chat's working directory.`,
  'no-bash': `Chain cannot find \`bash\`. Install it, and restart ${host.name}.`,
  'not-found': 'Command not found. Any earlier commands in this step already ran:',
  'not-started': 'It could not be started:',
  killed: 'It was killed before it finished.',
  'timed-out':
    'It timed out after 30 minutes. `/timeout <time>` before a step sets another limit. Its last output:',
  'too-much-input': `Its input is truncated or exceeds ${MAX_PIPED_LENGTH.toLocaleString('en')} characters, and a program must get its whole input. Stop the chain, and pass a file instead.`,
  'too-many-items': `Its input exceeds ${MAX_ITEMS.toLocaleString('en')} lines. Stop the chain, and pipe in fewer.`,
  'ambiguous-list':
    "The model's reply mixes items with headings or prose, so Chain cannot tell which lines are the items. Stop the chain, and ask for one list in a code fence.",
  'several-fences':
    "The model's reply has several code fences, so Chain cannot tell which one lists the items. Stop the chain, and ask for one list.",
  'not-text':
    'Its input is not UTF-8 text, so it could be corrupted. Stop the chain, and join the commands in one `/sh a | b`.',
  'too-long': `With its variables substituted, it exceeds ${MAX_LINE_LENGTH.toLocaleString('en')} characters.`,
  'value-too-long': `Its input exceeds ${MAX_VARIABLE_LENGTH.toLocaleString('en')} characters, the limit for a variable. Stop, and use a pipe or a file instead.`,
  'unset-variable':
    'It uses a variable whose `/set` did not run. `/chain edit` can replace the step. The variable is:',
  'undeliverable-variable':
    "It is a forked skill or a mod's command, which cannot receive a value of several lines. Replace the step with `/chain edit`, for example by one that writes the value to a file first. The variable is:",
  'undeliverable-input':
    "It is a forked skill or a mod's command, which cannot read piped output. Replace the step with `/chain edit`, for example by one that writes the output to a file first.",
  'would-stack': `Its text would start with a \`/name\`, which ${host.name} would also run.`,
  cost: 'The cost budget is exhausted.',
  time: 'The time budget is exhausted.',
  unpriced: `${host.name} reports no price for this model, so Chain cannot enforce the cost budget.`,
  'card-assigned': 'A card was assigned to you:',
  'card-changed': `Its card was moved during the run. ${CARD_ABANDONED_TEXT}`,
  'card-deleted': `Its card was deleted during the run. ${CARD_ABANDONED_TEXT}`,
  'card-reassigned': `Its card was assigned to you during the run. ${CARD_ABANDONED_TEXT}`,
  'card-edited':
    "Its card's title or description changed during the run. A resume continues with the new text:",
  'card-unread': "No model read this card's description, so it was not marked done:",
  'card-skipped': 'You blocked it with `/chain resume next`.',
  'checkout-unreadable': "Git cannot read this project's repository:",
  'consecutive-blocked': `${MAX_CONSECUTIVE_BLOCKED} consecutive cards were blocked.`,
  'board-failed': 'Chain cannot use the Kanban board:',
  'not-restored': "Chain could not restore the chat's model after a group. Set it yourself.",
  legacy: '',
})

function formatFailureMessage(failure: Failure): string {
  const { source, code, checkCount } = failure
  const messages = {
    model: '',
    command: '',
    exit: `Exit code ${code}:`,
    no: failure.text ? 'You answered no:' : 'You answered no.',
    question: 'It needed an answer, and the run is unattended:',
    timeout: formatTimeoutFailure(failure),
    'turn-limit': 'The model reached its turn limit, and the run is unattended.',
    'no-verdict': 'The model gave no verdict, and the run is unattended. Its last reply:',
    items: `${pluralize(code ?? 0, 'item')} failed:`,
    cards: `${pluralize(code ?? 0, 'card')} not done.`,
  }
  return joinSentences(
    checkCount !== undefined && `Still failing after ${pluralize(checkCount, 'check')}:`,
    messages[source],
  )
}

/** Replaces the trailing colon of `message` with a period if `quote` is blank. */
const createReason = (message: string, quote = ''): ReasonText =>
  quote.trim()
    ? { message, quote }
    : { message: message.replace(/( Its last (?:reply|output))?:$/, '.').replace('..', '.') }

export const describeFailure = (failure: Failure): ReasonText =>
  createReason(
    formatFailureMessage(failure) || (failure.text.trim() ? '' : 'No reason was given.'),
    failure.text,
  )

export function describeInterrupt(cause: InterruptReason, options: RunOptions = {}): ReasonText {
  if (cause.kind === 'failed') return describeFailure(cause.failure)
  if (cause.kind === 'awaiting-confirmation') return { message: 'It awaits your confirmation.' }
  if (cause.kind === 'uncommitted-changes' || cause.kind === 'card-left-changes')
    return describeCheckoutPause(cause)
  if (cause.kind === 'cost' && options.maxCost)
    return { message: `The cost budget of ${formatDollars(options.maxCost)} is exhausted.` }
  if (cause.kind === 'time' && options.maxTime)
    return { message: `The time budget of ${formatDuration(options.maxTime)} is exhausted.` }
  return createReason(getInterruptMessages(getHostTerms())[cause.kind], cause.text)
}

const FAILURE_PATTERN = /\b(fail(ed|ing|ure|s)?|error|not ok|panic|expected)\b|[✗✘✕×]/i
const ZERO_FAILURES_PATTERN = /\b(0|no) (fail|error)/i
const PASSING_LINE = /^\W*(ok|pass)|^\s*[✓✔]/i
const PASSING_TEST = /^\s*(ok \d|\(pass\)|PASS |[✓✔])/

/**
 * Summarizes `text` in one line. Long text starts at its first failure and omits passing tests.
 */
export function summarizeOutput(text: string, maxLength: number): string {
  const singleLine = truncateLine(text, maxLength)
  if (!singleLine.endsWith('…')) return singleLine
  const lines = text.split('\n')
  const failureIndex = lines.findIndex(
    (line) =>
      FAILURE_PATTERN.test(line) && !ZERO_FAILURES_PATTERN.test(line) && !PASSING_LINE.test(line),
  )
  const relevantText = lines
    .slice(Math.max(failureIndex, 0))
    .map((line) => (failureIndex >= 0 && PASSING_TEST.test(line) ? '…' : line))
    .filter((line, i, mapped) => line !== '…' || mapped[i - 1] !== '…')
    .join(' ')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
  const halfLength = Math.floor(maxLength / 2) - 3
  const summary =
    relevantText.length <= maxLength - 2
      ? relevantText
      : `${takeHead(relevantText, halfLength)} … ${takeTail(relevantText, halfLength)}`
  return `${failureIndex > 0 ? '… ' : ''}${summary}`
}

export const formatReasonMarkdown = ({ message, quote }: ReasonText, maxLength = 600): string =>
  joinSentences(message, quote && formatCode(summarizeOutput(quote, maxLength), maxLength))

export const formatReasonPlain = ({ message, quote }: ReasonText, maxLength = 600): string =>
  joinSentences(message.replaceAll('`', ''), quote && summarizeOutput(quote, maxLength))

/** Keeps line breaks, and truncates only the middle of `quote`. */
export const formatReasonForModel = (
  { message, quote = '' }: ReasonText,
  maxLength: number,
): string => [message, truncateMiddle(quote, maxLength)].filter(Boolean).join('\n')

/** Formats the note that a blocked card shows on the board. */
export function formatBlockReason(reason: BlockReason): string {
  if (reason.kind === 'failed') return formatReasonPlain(describeFailure(reason.failure))
  if (reason.kind === 'unread') return 'No model read its description, so it was not marked done.'
  if (reason.kind === 'skipped')
    return `Blocked with /chain resume next${reason.step ? ` at ${reason.step}` : ''}.`
  const phrases = { stopped: 'was stopped', replaced: 'was replaced', declined: 'was declined' }
  return `The chain ${phrases[reason.kind]}${reason.step ? ` at ${reason.step}` : ''}.`
}

const WAIT_LABELS = {
  answer: 'to accept the command',
  start: 'the turn to start',
  run: 'the current turn to end',
  queue: "the chat's queued messages",
  question: 'your answer to a question in the chat',
  background: 'a background sub-agent or workflow',
  report: "a background task's report",
  job: 'a background job that the step left running',
  monitor: "an event from the model's monitor",
  fork: 'the forked skill to end',
  checkout: 'the last step of a stopped run in this git checkout to end',
  host: 'to respond',
  provider: "the model's provider",
  delay: 'the delay before the next check',
}

export type WaitReason = keyof typeof WAIT_LABELS

const HOST_WAIT_REASONS: readonly WaitReason[] = ['answer', 'host']

export const describeWaitReason = (reason: WaitReason): string =>
  joinSentences(HOST_WAIT_REASONS.includes(reason) && getHostTerms().name, WAIT_LABELS[reason])
