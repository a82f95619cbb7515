// Formats a run's problems for the closing line, the report, the notification and the tab's header.
import type { RunSummary } from '../../engine/model/history'
import { findStep } from '../../engine/model/next-action'
import { printStep } from '../../language/compiler/print'
import { markLineBreaks, truncateLine } from '../../shared/text'
import { formatCode, joinParagraphs, joinSentences, pluralize } from '../format/markdown'
import { collectProblems, type Problem } from '../run/problems'
import { formatReasonPlain, type ReasonText } from '../run/reasons'
import type { RunNode } from '../run/run-node'
import { formatNode, joinWithinLimit } from './run-tree-markdown'

const HEADINGS: Record<Problem['kind'], string> = {
  card: 'Cards that are not done:',
  failed: 'Failed:',
  skipped: 'Skipped by you:',
  ignored: 'Failed, and ignored because of `;`:',
  handled: 'Failed, and handled by a later step:',
  remaining: 'Items that did not run:',
  empty: 'Loops with nothing to do:',
}

const MAX_NAME_LENGTH = 80
/** Enough for one line of each list. */
const MIN_LIST_LENGTH = 800
const MAX_HEADER_NAMES = 10
const MAX_PLAIN_LINES = 3
const MAX_PLAIN_REASON_LENGTH = 120

/** Omits the failure at which the run is paused or was declined, which the headline explains. */
export function listRunProblems({ status }: RunSummary, nodes: readonly RunNode[]): Problem[] {
  const problems = collectProblems(nodes)
  const isAtFailure =
    status.kind === 'ended'
      ? status.endReason === 'declined'
      : status.kind === 'paused' && status.cause.kind === 'failed'
  const current = isAtFailure && problems.findLast(({ kind }) => kind === 'failed')
  return problems.filter((problem) => problem !== current)
}

/** Groups `problems` under their headings, in the order of `HEADINGS`. */
function groupProblems(problems: readonly Problem[]): [heading: string, problems: Problem[]][] {
  return Object.entries(HEADINGS)
    .map(([kind, heading]): [string, Problem[]] => [
      heading,
      problems.filter((problem) => problem.kind === kind),
    ])
    .filter(([, group]) => group.length > 0)
}

const quoteName = (text: string): string => formatCode(markLineBreaks(text), MAX_NAME_LENGTH)

const isLoopProblem = ({ kind }: Problem): boolean => kind === 'remaining' || kind === 'empty'

const formatIterationName = ({ iteration }: Problem, formatName = quoteName): string | false =>
  iteration !== undefined && `(${iteration.kind} ${formatName(iteration.text)})`

function formatProblemName(problem: Problem, summary: RunSummary, formatName = quoteName): string {
  const { node } = problem
  const loop = isLoopProblem(problem) && findStep(summary, node.step)
  const name = loop
    ? `${pluralize(node.remainingCount ?? 0, 'item')} of ${formatName(printStep(loop))}`
    : formatName(node.text)
  return joinSentences(name, formatIterationName(problem, formatName))
}

/** One Markdown list per heading. The lists share `maxLength` equally. */
export function formatProblemLists(
  problems: readonly Problem[],
  summary: RunSummary,
  maxLength: number,
  overflowLocation: string,
): string {
  const groups = groupProblems(problems)
  const lists = groups.map(([heading, group]) => {
    const lines = group.map((problem) =>
      isLoopProblem(problem)
        ? `- ${formatProblemName(problem, summary)}`
        : `- ${joinSentences(formatNode(problem.node), formatIterationName(problem))}`,
    )
    return `${heading}\n${joinWithinLimit(lines, Math.max(MIN_LIST_LENGTH, maxLength / groups.length), overflowLocation)}`
  })
  return joinParagraphs(...lists)
}

/** One sentence per heading, with names only. */
export const describeProblems = (problems: readonly Problem[], summary: RunSummary): ReasonText[] =>
  groupProblems(problems).map(([heading, group]) => {
    const names = group
      .slice(0, MAX_HEADER_NAMES)
      .map((problem) => formatProblemName(problem, summary))
    const omittedCount = group.length - names.length
    return {
      message: joinSentences(
        heading,
        names.join(', '),
        omittedCount > 0 && `and ${omittedCount} more`,
      ),
    }
  })

/** The first few problems, one per line and without Markdown. */
export function formatPlainProblems(problems: readonly Problem[], summary: RunSummary): string[] {
  const formatName = (text: string): string => truncateLine(markLineBreaks(text), MAX_NAME_LENGTH)
  const lines = groupProblems(problems)
    .flatMap(([heading, group]) => group.map((problem) => ({ heading, problem })))
    .slice(0, MAX_PLAIN_LINES)
    .map(({ heading, problem }) => {
      const reason = !isLoopProblem(problem) && problem.node.reason
      return joinSentences(
        heading.replaceAll('`', ''),
        `${formatProblemName(problem, summary, formatName)}.`,
        reason && formatReasonPlain(reason, MAX_PLAIN_REASON_LENGTH),
      )
    })
  const omittedCount = problems.length - lines.length
  return omittedCount > 0 ? [...lines, `And ${omittedCount} more.`] : lines
}
