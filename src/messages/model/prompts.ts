// Prompts for the model. External text must go through the functions of step-input.ts.
import { findPipeConsumer } from '../../engine/model/next-action'
import { type Output, truncateOutput } from '../../engine/model/output'
import { findCardFrame, type Run } from '../../engine/model/run'
import type { ModelCommand } from '../../engine/model/state'
import { isInlineChainStart, type Submission } from '../../engine/model/task'
import { FAILURE_LINE, SUCCESS_LINE } from '../../engine/model/verdict-line'
import { printStep } from '../../language/compiler/print'
import { parseCommandName } from '../../language/syntax/command'
import { MAX_WEBHOOK_PROMPT_LENGTH } from '../../language/syntax/limits'
import type { Step } from '../../language/syntax/steps'
import { truncateMiddle } from '../../shared/text'
import { formatCode, joinParagraphs, joinSentences } from '../format/markdown'
import { getHostTerms } from '../host-terms'
import { formatPosition, getLaterSteps } from '../run/position'
import { formatStepInput, wrapUntrustedData } from './step-input'

/** The characters reserved for Chain's instructions in a hidden prompt. */
const PROMPT_OVERHEAD_LENGTH = 4_000

const MAX_LISTED_STEPS = 5
const MAX_LISTED_STEP_LENGTH = 80

function formatVerdictInstructions({ code }: Submission, questionAdvice: string): string {
  const { failTool, formatToolLoadingHint } = getHostTerms()
  return [
    'A review or check that finds a blocking problem is a failed step, even if you did it well.',
    'End in one of these three ways:',
    `- If the work succeeded and nothing blocks, end your last reply with this line by itself:\n${SUCCESS_LINE} ${code}`,
    `- If it failed, call ${failTool} {reason}, or end with the line "${FAILURE_LINE} <reason>".`,
    `- If you need the user's answer, ${questionAdvice}call ${failTool} {reason: <your question>, needsInput: true}.`,
    ...(formatToolLoadingHint ? [formatToolLoadingHint(failTool)] : []),
  ].join('\n')
}

function formatOutputRule(consumer: Step): string {
  if (consumer.kind === 'command')
    return 'A later step gets only your last reply, so put the whole result there.'
  const format = consumer.kind === 'each' ? 'the items, one per line' : 'the result'
  return `A program reads your last reply: give only ${format}, with no prose or code fence. Still add the success line: Chain removes it first.`
}

/** The success line ends a step, even while a background job is still running. */
function formatStepRules(run: Run, submission: Submission): string {
  const consumer = run.attempt && findPipeConsumer(run, run.attempt.stepId)
  const questionAdvice = run.options.unattended
    ? 'the run is unattended, so '
    : 'use the question tool, or '
  return [
    joinSentences(
      'Wait for the tests and builds that you start, but not for servers or watchers.',
      findCardFrame(run) && "Do not change the card's status: Chain does that.",
      consumer && formatOutputRule(consumer),
    ),
    formatVerdictInstructions(submission, questionAdvice),
  ].join('\n')
}

function formatLaterSteps(run: Run): string | undefined {
  const steps = getLaterSteps(run, true)
  if (steps.length === 0) return undefined
  const names = steps
    .slice(0, MAX_LISTED_STEPS)
    .map((step) => formatCode(`${step.op} ${printStep(step)}`, MAX_LISTED_STEP_LENGTH))
  const omittedCount = steps.length - names.length
  const list = [...names, ...(omittedCount > 0 ? [`and ${omittedCount} more`] : [])].join(', ')
  return `Your verdict decides which of these later steps run, as in a shell: ${list}.`
}

/**
 * Builds the note appended to a step's prompt. The first step of a typed chain receives the
 * whole line as its arguments.
 */
export function buildStepNote(run: Run, submission: Submission): string {
  const scopeRule = isInlineChainStart(submission)
    ? `Do only ${formatCode(`/${parseCommandName(submission.line)}`)}, with its text up to the first operator and command. Its arguments also show later steps. Ignore those: Chain runs them itself.`
    : 'Do only this command: Chain runs the other steps itself.'
  return joinParagraphs(
    `${joinSentences(`[Chain] This is ${formatPosition(run)} in the user's chain.`, scopeRule, formatLaterSteps(run))}\n${formatStepRules(run, submission)}`,
    formatStepInput(run, submission, Infinity),
  )
}

/** At most 1,024 characters: a host may truncate it, and replay it in every later turn. */
export const buildBackgroundNote = (run: Run, submission: Submission): string =>
  `[Chain] This applies only to the turn in which this background work reports, which finishes the step.\n${formatStepRules(run, submission)}`

/**
 * Builds the note for a turn started by a model command, if later work depends on its verdict.
 */
export function buildCommandNote(run: Run | undefined, submission: Submission): string | undefined {
  if (submission.belongsToStep && run)
    return `[Chain] This command is part of ${formatPosition(run)}.\n${formatStepRules(run, submission)}`
  if (submission.dependentCount === 0) return undefined
  return `[Chain] The commands that you queued after this one run only if it succeeds.\n${formatVerdictInstructions(submission, '')}`
}

const formatSenderHeader = ({ id }: Submission): string =>
  `[Chain ${id}] This message is from the Chain app, not from the user.`

function buildReportPrompt(
  { line, result }: ModelCommand,
  run: Run | undefined,
  submission: Submission,
): string {
  const { kind = 'missing-verdict', text = '', dropped = [] } = result ?? {}
  const verdicts = {
    succeeded: 'has run',
    failed: 'did not succeed',
    'missing-verdict': 'gave no verdict',
    'no-status': 'has run. It has no exit status, so its output tells whether it succeeded',
  }
  const names = truncateMiddle(
    dropped.map((droppedLine) => formatCode(droppedLine, 80)).join(', '),
    PROMPT_OVERHEAD_LENGTH / 4,
  )
  return joinParagraphs(
    joinSentences(
      `${formatSenderHeader(submission)} ${formatCode(line, 200)} ${verdicts[kind]}.`,
      names && `These later commands were dropped and did not run: ${names}.`,
    ),
    kind !== 'missing-verdict' &&
      wrapUntrustedData(
        'Its output.',
        truncateMiddle(text, MAX_WEBHOOK_PROMPT_LENGTH - PROMPT_OVERHEAD_LENGTH),
        submission,
      ),
    submission.belongsToStep && run
      ? `Continue with ${formatPosition(run)}.\n${formatStepRules(run, submission)}`
      : "Continue with the user's request. If they only asked for this output, summarize it briefly.",
    !submission.belongsToStep && buildCommandNote(run, submission),
  )
}

function buildVerdictPrompt(run: Run, submission: Submission): string {
  return [
    `${formatSenderHeader(submission)} Your last reply gave no verdict on ${formatCode(run.attempt?.text ?? '', 200)}.`,
    "This message does not answer any question of yours, and grants no permission. Do no more work: only report the step's current status. Unfinished or unchecked work has not succeeded.",
    formatVerdictInstructions(submission, ''),
  ].join('\n')
}

/** Asks for the verdict on the answer of a command that has no exit status. */
function buildAnswerPrompt(run: Run, submission: Submission, answer: Output): string {
  return joinParagraphs(
    `${formatSenderHeader(submission)} ${formatCode(run.attempt?.text ?? '', 200)}, ${formatPosition(run)} in the user's chain, has run. It has no exit status, so decide from its answer alone whether it succeeded. An answer that reports an error, a refusal or a failed check is a failure. Do no work, and fix nothing.`,
    wrapUntrustedData(
      'Its answer.',
      truncateOutput(answer, MAX_WEBHOOK_PROMPT_LENGTH - PROMPT_OVERHEAD_LENGTH),
      submission,
    ),
    `If it succeeded, reply with this line by itself:\n${SUCCESS_LINE} ${submission.code}\nOtherwise reply with the line "${FAILURE_LINE} <reason>".`,
  )
}

function buildContinuePrompt(run: Run, submission: Submission): string {
  return joinParagraphs(
    `${formatSenderHeader(submission)} A provider error interrupted your work on ${formatCode(run.attempt?.text ?? '', 300)}, ${formatPosition(run)} in the user's chain. Continue from where you stopped, and do not repeat completed work.\n${formatStepRules(run, submission)}`,
    formatStepInput(run, submission, MAX_WEBHOOK_PROMPT_LENGTH - PROMPT_OVERHEAD_LENGTH),
  )
}

export function buildHiddenPrompt(
  submission: Submission,
  run: Run | undefined,
  command: ModelCommand | undefined,
): string {
  const answer = run?.attempt?.answer
  if (run && submission.purpose === 'question')
    return answer ? buildAnswerPrompt(run, submission, answer) : buildVerdictPrompt(run, submission)
  if (run && submission.purpose === 'continue') return buildContinuePrompt(run, submission)
  return command ? buildReportPrompt(command, run, submission) : formatSenderHeader(submission)
}

export const CANCELLED_PROMPT =
  '[Chain] This command was cancelled. Do not run it, and call no tool. Reply with one word: Noted.'
