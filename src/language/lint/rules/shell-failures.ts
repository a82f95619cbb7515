// Lint rules for `/sh` commands that succeed although one of their parts failed.
import type { Statement, SyntaxNode } from 'unbash'
import { type BashNode, filterNodes, getCommandWords } from '../../syntax/bash'
import { createInsertion, type Diagnostic, type LintContext } from '../context'

/** An `&&` list that starts with one of these is a condition, which is allowed to fail. */
const CONDITION_COMMANDS = new Set(['test', '[', 'type', 'which', 'command', 'hash', 'grep'])
/** Compound commands that return the status of their last command without `-e` acting on it. */
const TRANSPARENT_NODES = new Set(
  'CompoundList If Elif BraceGroup Case CaseItem Redirected'.split(' '),
)
const LOOP_NODES = new Set(['For', 'ArithmeticFor', 'While', 'Select'])

const isNegated = (node: SyntaxNode | undefined): boolean =>
  node?.type === 'Pipeline' && node.prefixes.some(({ type }) => type === 'Negation')

function isCondition(node: SyntaxNode | undefined): boolean {
  if (node?.type === 'Pipeline') return isNegated(node) || node.commands.some(isCondition)
  if (node?.type === 'TestCommand' || node?.type === 'ArithmeticCommand') return true
  return CONDITION_COMMANDS.has(getCommandWords(node)[0] ?? '')
}

/** Maps each statement to the one that follows it in the same list. */
function mapNextStatements(nodes: readonly BashNode[]): Map<SyntaxNode, Statement | undefined> {
  const lists = [...filterNodes(nodes, 'Script'), ...filterNodes(nodes, 'CompoundList')]
  return new Map(
    lists.flatMap(({ node: { commands } }) =>
      commands.map((statement, i) => [statement, commands[i + 1]] as const),
    ),
  )
}

/** True if `parent` has the exit status of its child `node`. */
function inheritsStatus(parent: SyntaxNode, node: SyntaxNode): boolean {
  if ('clause' in parent && parent.clause === node) return false
  if (parent.type === 'Statement') return !parent.background
  if (parent.type === 'AndOr') return parent.commands.at(-1) === node
  return TRANSPARENT_NODES.has(parent.type)
}

/** Returns a test for whether a later command replaces the exit status of a node unread. */
function createDiscardedStatusTest({
  bashNodes,
  source,
}: LintContext): (entry: BashNode) => boolean {
  const nextStatements = mapNextStatements(bashNodes)
  const isDiscarded = ({ node, parent }: BashNode): boolean => {
    const next = nextStatements.get(node)
    if (next) return !source.slice(next.pos, next.end).includes('$?')
    if (!parent) return false
    if (LOOP_NODES.has(parent.node.type)) return 'body' in parent.node && parent.node.body === node
    return inheritsStatus(parent.node, node) && isDiscarded(parent)
  }
  // A substitution yields text, and `-e` does not apply in it.
  return (entry) => entry.substitutionDepth === 0 && isDiscarded(entry)
}

/** `bash -e` ignores a failure before the last command of an `&&` list. */
export function* lintIgnoredFailures(context: LintContext): Generator<Diagnostic> {
  const isDiscarded = createDiscardedStatusTest(context)
  for (const entry of filterNodes(context.bashNodes, 'AndOr')) {
    const { commands, operators, end } = entry.node
    if (!operators.includes('||') && !isCondition(commands[0]) && isDiscarded(entry))
      yield { rule: 'shellIgnoredFailure', index: end, edit: createInsertion(end, ' || exit') }
  }
}

/** `bash -e` ignores the status of a `!` command. */
export function* lintIgnoredNegations(context: LintContext): Generator<Diagnostic> {
  const isDiscarded = createDiscardedStatusTest(context)
  for (const entry of filterNodes(context.bashNodes, 'Pipeline')) {
    const { pos, end } = entry.node
    if (isNegated(entry.node) && isDiscarded(entry))
      yield { rule: 'shellIgnoredNegation', index: pos, edit: createInsertion(end, ' || exit') }
  }
}

export function* lintBackgroundJobs({ bashNodes }: LintContext): Generator<Diagnostic> {
  const last = filterNodes(bashNodes, 'Script')[0]?.node.commands.at(-1)
  if (last?.background) yield { rule: 'shellBackground', index: last.command.end }
}

/** `wait` without a job succeeds whatever the jobs returned. */
export function* lintBareWaits({ bashNodes }: LintContext): Generator<Diagnostic> {
  for (const { node } of filterNodes(bashNodes, 'Command'))
    if (node.name?.value === 'wait' && node.args.length === 0)
      yield { rule: 'shellBareWait', index: node.pos }
}

const isEcho = (node: SyntaxNode | undefined): boolean =>
  ['echo', 'printf'].includes(getCommandWords(node)[0] ?? '')

/** `check && echo … || echo …` always succeeds. In a substitution, it computes a value. */
export function* lintEchoedFailures({ bashNodes, source }: LintContext): Generator<Diagnostic> {
  for (const { node, substitutionDepth } of filterNodes(bashNodes, 'AndOr')) {
    const [onSuccess, onFailure] = node.commands.slice(-2)
    const isTernary = node.operators.slice(-2).join(' ') === '&& ||'
    if (substitutionDepth > 0 || !isTernary || !onFailure) continue
    const { pos: from, end: to } = onFailure
    const edit = { from, to, insert: `{ ${source.slice(from, to)}; exit 1; }` }
    if (isEcho(onSuccess) && isEcho(onFailure))
      yield { rule: 'shellEchoedFailure', index: from, edit }
  }
}
