// Formats the parsed steps of a line and the reasons that it needs confirmation.
import { printStep } from '../../language/compiler/print'
import { CHAIN_STEP_NAMES, isOneOf, parseCommandName } from '../../language/syntax/command'
import type { Confirmation } from '../../language/syntax/confirmations'
import { serializeStep } from '../../language/syntax/serialize'
import {
  flattenSteps,
  getLeaves,
  isLeaf,
  type Parameter,
  type Step,
} from '../../language/syntax/steps'
import {
  formatCode,
  formatCodeBlock,
  joinParagraphs,
  joinSentences,
  pluralize,
} from '../format/markdown'
import { formatLimitTitle } from '../user/timeouts'
import { formatLintWarning } from './lint-warnings'
import {
  formatCommandName,
  formatParameters,
  formatSuggestedFix,
  formatSuggestion,
} from './parse-errors'

export { formatParseError } from './parse-errors'

const MAX_LISTED_NAMES = 5
const INDENT = '    '

/** Escapes invisible and bidirectional control characters. */
const escapeInvisible = (text: string): string =>
  text.replace(
    /(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  )

type StepFormatter = (step: Step) => string

const formatTruncatedStep: StepFormatter = (step) => formatCode(printStep(step), 200)

/**
 * Uses a code block for text with newlines, tabs or repeated spaces, which a span would
 * collapse.
 */
function formatFullStep(step: Step): string {
  const escaped = escapeInvisible(serializeStep(step, 'short'))
  return /[\n\t]| {2}/.test(escaped)
    ? `\n${formatCodeBlock(escaped)}`
    : formatCode(escaped, escaped.length)
}

function formatDefaults(parameters: readonly Parameter[] | undefined): string | undefined {
  const declarations = parameters && escapeInvisible(formatParameters(parameters))
  return declarations && `(arguments: ${formatCode(declarations, Infinity)})`
}

function formatEachTitle({ over, keepGoing }: Step & { kind: 'each' }): string {
  if (over === 'cards') return 'For each card:'
  return keepGoing ? 'For each line, even after a failure:' : 'For each line:'
}

function formatStepTitle(step: Step, formatStep: StepFormatter): string {
  if (step.kind === 'command' && isOneOf(CHAIN_STEP_NAMES, parseCommandName(step.line)))
    return `This chat's own ${formatStep(step)}`
  if (isLeaf(step)) return formatStep(step)
  if (step.kind === 'saved')
    return joinSentences(`The chain ${formatStep(step)}`, formatDefaults(step.parameters))
  if (step.kind === 'retry' || step.kind === 'timeout') return `${formatLimitTitle(step)}:`
  if (step.kind === 'each') return formatEachTitle(step)
  return step.kind === 'group' ? 'As a group:' : 'As one line:'
}

function getDisplayedChildren(step: Step): Step[] {
  if (isLeaf(step)) return []
  if (step.kind !== 'retry') return step.steps
  return [
    ...step.check,
    ...step.repair.map((child, i): Step => (i ? child : { ...child, op: '||' })),
  ]
}

function formatStepLines(steps: readonly Step[], formatStep: StepFormatter): string[] {
  return steps.flatMap((step, i) => {
    const marker = `${i + 1}. `
    const title = joinSentences(i > 0 && formatCode(step.op), formatStepTitle(step, formatStep))
    const [first, ...otherLines] = title.split('\n')
    const indent = INDENT.padEnd(marker.length)
    const nestedLines = [...otherLines, ...formatStepLines(getDisplayedChildren(step), formatStep)]
    return [marker + first, ...nestedLines.map((line) => indent + line)]
  })
}

/** A nested, numbered Markdown list. */
export const formatStepList = (steps: readonly Step[]): string =>
  formatStepLines(steps, formatTruncatedStep).join('\n')

/** Lists `steps` with the numbers that the status and `/chain edit` use. */
export function formatPlan(steps: readonly Step[]): string {
  if (steps.every(isLeaf)) return formatStepList(steps)
  const numbers = new Map(getLeaves(steps).map(({ id }, i) => [id, ` (step ${i + 1})`]))
  return formatStepLines(steps, (step) => formatTruncatedStep(step) + (numbers.get(step.id) ?? ''))
    .join('\n')
    .replace(/^( *)\d+\. /gm, '$1- ')
}

function formatProjectApproval(
  { name, header }: Confirmation & { kind: 'project' },
  steps: readonly Step[],
): string {
  const chain = flattenSteps(steps).find((step) => step.kind === 'saved' && step.name === name)
  return joinParagraphs(
    `${formatCode(name)} is this project's chain, from ${formatCode(`.localix/chains/${name}.chain`)}, and you have not approved these steps of it:`,
    chain && formatStepLines(getDisplayedChildren(chain), formatFullStep).join('\n'),
    chain?.kind === 'saved' && formatDefaults(chain.parameters),
    header && `It runs with ${formatCode(escapeInvisible(header), Infinity)}.`,
  )
}

function formatConfirmation(confirmation: Confirmation, steps: readonly Step[]): string {
  switch (confirmation.kind) {
    case 'unlisted':
      return joinSentences(
        `${formatCommandName(confirmation.name)} is not among this chat's commands.`,
        formatSuggestion(confirmation.suggestion),
      )
    case 'unchecked':
      return joinSentences(
        `This chat's command list is unavailable, so Chain could not check ${formatCommandName(confirmation.name)}.`,
        confirmation.errorMessage && formatCode(confirmation.errorMessage, 400),
      )
    case 'shortName':
      return `This chat has its own ${formatCommandName(confirmation.name)}, and that one would run. For Chain's, write ${formatCommandName(`chain:${confirmation.name}`)}.`
    case 'project':
      return formatProjectApproval(confirmation, steps)
    case 'lint':
      return formatLintWarning(confirmation)
  }
}

/** Does not mention `resume`, since the same `confirmations` may also reject a line. */
export function formatConfirmations(
  confirmations: readonly Confirmation[],
  steps: readonly Step[],
  entryPoint = '/chain',
): string {
  const unknownNames = confirmations.filter(
    ({ kind }) => kind === 'unlisted' || kind === 'unchecked',
  )
  const omitted = unknownNames.slice(MAX_LISTED_NAMES)
  const listed = confirmations.filter((confirmation) => !omitted.includes(confirmation))
  const hasLintWarning = confirmations.some((confirmation) => confirmation.kind === 'lint')
  // A resume runs the whole line, so the line is shown if it has more than the project chain.
  const [first] = steps
  const hasOtherSteps = confirmations.some(
    (confirmation) =>
      confirmation.kind === 'project' &&
      (steps.length > 1 || first?.kind !== 'saved' || first.name !== confirmation.name),
  )
  return joinParagraphs(
    ...listed.map((confirmation) => formatConfirmation(confirmation, steps)),
    omitted.length > 0 &&
      `${pluralize(omitted.length, 'more name')} ${omitted.length === 1 ? 'is' : 'are'} unknown.`,
    (hasLintWarning || hasOtherSteps) && `Chain read the line as:\n\n${formatStepList(steps)}`,
    formatSuggestedFix(confirmations[0]?.suggestedFix, entryPoint),
  )
}
