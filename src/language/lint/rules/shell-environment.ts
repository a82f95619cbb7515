// The lint rule for a change of directory or variable, which does not persist to later steps.
import type { Statement, SyntaxNode } from 'unbash'
import type { LeafSpan } from '../../parser/leaf-steps'
import { type BashNode, filterNodes, getCommandWords, listBashNodes } from '../../syntax/bash'
import type { TextEdit } from '../../syntax/parse-error'
import type { Diagnostic, LintContext } from '../context'

const SETUP_COMMANDS = ['cd', 'pushd', 'export', 'source', '.', 'nvm use', 'conda activate']

function isSetupCommand(node: SyntaxNode | undefined): boolean {
  const [name = '', subcommand] = getCommandWords(node)
  return SETUP_COMMANDS.includes(name) || SETUP_COMMANDS.includes(`${name} ${subcommand}`)
}

const isAssignment = (node: SyntaxNode | undefined): boolean =>
  node?.type === 'Command' && !node.name && node.prefix.some(({ type }) => type === 'Assignment')

const getStatements = (nodes: readonly BashNode[]): readonly Statement[] =>
  filterNodes(nodes, 'Script')[0]?.node.commands ?? []

/** Lists the commands that are outside any pipeline or compound command. */
const listTopLevelCommands = (nodes: readonly BashNode[]): SyntaxNode[] =>
  getStatements(nodes).flatMap(({ command }): readonly SyntaxNode[] =>
    command.type === 'AndOr' ? command.commands : [command],
  )

/** True if `text` is one `&&` list on one line, so that `&&` can join it to another. */
function isJoinable(text: string): boolean {
  const command = getStatements(listBashNodes(text))[0]?.command
  if (!command || text.slice(command.pos, command.end) !== text.trim()) return false
  return !text.includes('\n') && (command.type !== 'AndOr' || !command.operators.includes('||'))
}

/** Returns the edit that merges this step with `next`, unless another `/sh` would lack the setup. */
function createMergeEdit(context: LintContext, next: LeafSpan): TextEdit | undefined {
  const { leafSpan, source, separatorText, laterSpans, normalized } = context
  const hasSeparateShellStep = laterSpans.some(
    ({ role }, i) => role === 'sh' && i > 0 && laterSpans[i - 1]?.role !== 'sh',
  )
  if (next.role !== 'sh' || hasSeparateShellStep || leafSpan.isWrapped || next.isWrapped)
    return undefined
  const canJoin =
    ['', '&&'].includes(separatorText.trim()) &&
    [source, normalized.slice(next.from, next.to)].every(isJoinable)
  return canJoin ? { from: source.length, to: next.from - leafSpan.from, insert: ' &&' } : undefined
}

/** True if `next` is a `/sh` that neither reads this step's output nor sets its own directory. */
function mayNeedSetup({ normalized, separatorText }: LintContext, next: LeafSpan): boolean {
  if (next.role !== 'sh' || separatorText.trim() === '|') return false
  const [first] = filterNodes(listBashNodes(normalized.slice(next.from, next.to)), 'Command')
  return first?.node.name?.value !== 'cd'
}

export function* lintLostEnvironment(context: LintContext): Generator<Diagnostic> {
  const [next] = context.laterSpans
  if (!next) return
  const commands = listTopLevelCommands(context.bashNodes)
  const endsWithSetup = isSetupCommand(commands.at(-1)) || isAssignment(commands.at(-1))
  if (endsWithSetup || (commands.some(isSetupCommand) && mayNeedSetup(context, next)))
    yield { rule: 'shellLostEnvironment', index: 0, edit: createMergeEdit(context, next) }
}
