// Lists the variables that a shell command expands and assigns.
import type { ArithmeticBinary, Command, SyntaxNode } from 'unbash'
import { type BashNode, getCommandWords, listAncestors, listBashNodes } from './bash'

interface ShellExpansion {
  /** As in `ITEM`, `1` or `@`. */
  name: string
  /** The range of `$NAME` or `${NAME…}` in the command. */
  from: number
  to: number
  /** True for `${NAME:-default}` and the other forms that handle an unset variable. */
  hasDefault: boolean
  /** True if bash splits the value into words and expands its glob patterns. */
  isSplit: boolean
}

export interface ShellVariables {
  /** In source order. Omits `$1` and the like where a function call or `set` defines them. */
  expanded: ShellExpansion[]
  assigned: Set<string>
}

/** Builtins whose arguments name the variables that they assign. */
const ASSIGNING_BUILTINS = new Set(
  'read readarray mapfile getopts declare typeset local export readonly'.split(' '),
)
const ARITHMETIC_ASSIGNMENT = /^(?:[-+*/%&|^]|<<|>>)?=$/

function listCommandAssignments(command: Command): string[] {
  const [name = '', ...args] = getCommandWords(command)
  if (name === 'printf') return args[0] === '-v' ? args.slice(1, 2) : []
  if (name === 'env' || name === 'let') return args.flatMap((arg) => /^\w+(?==)/.exec(arg) ?? [])
  return ASSIGNING_BUILTINS.has(name) ? args.filter((arg) => /^\w+$/.test(arg)) : []
}

const listArithmeticAssignments = ({ left, operator }: ArithmeticBinary): string[] =>
  left.type === 'ArithmeticWord' && ARITHMETIC_ASSIGNMENT.test(operator) ? [left.value] : []

function listAssignments(node: SyntaxNode): string[] {
  if (node.type === 'Assignment') return [node.name]
  if (node.type === 'For' || node.type === 'Select') return [node.name.value]
  if (node.type === 'Command') return listCommandAssignments(node)
  if (node.type === 'ParameterExpansion')
    return node.operation?.operator.endsWith('=') ? [node.parameter] : []
  return node.type === 'ArithmeticBinary' ? listArithmeticAssignments(node) : []
}

/** The nodes whose words bash splits. It does not split an assignment, `[[ … ]]` or `case`. */
const SPLITTING_NODES = new Set(['Command', 'For', 'Select', 'Redirect', 'ArrayValue'])

function isSplitWord(entry: BashNode | undefined): boolean {
  if (entry?.node.type === 'BraceExpansion') return isSplitWord(entry.parent)
  return entry?.node.type === 'Word' && SPLITTING_NODES.has(entry.parent?.node.type ?? '')
}

function toExpansion({ node, parent }: BashNode): ShellExpansion | undefined {
  if (node.type !== 'SimpleExpansion' && node.type !== 'ParameterExpansion') return undefined
  const isSimple = node.type === 'SimpleExpansion'
  return {
    name: isSimple ? node.text.slice(1) : node.parameter,
    from: node.pos,
    to: node.end,
    hasDefault: !isSimple && node.operation?.type === 'Default',
    isSplit: isSplitWord(parent),
  }
}

const isInFunction = (entry: BashNode): boolean =>
  listAncestors(entry).some(({ type }) => type === 'Function')

/** True for `set -- a b` and `set a b`, and false for `set -e` and `set -o pipefail`. */
function setsPositionalParameters({ node }: BashNode): boolean {
  const [name, ...args] = getCommandWords(node)
  return name === 'set' && (args.includes('--') || /^[^-+]/.test(args[0] ?? ''))
}

export function listShellVariables(command: string): ShellVariables {
  const nodes = listBashNodes(command)
  const hasPositionalParameters = nodes.some(setsPositionalParameters)
  const expanded = nodes.flatMap((entry) => {
    const expansion = toExpansion(entry)
    if (!expansion) return []
    const isPositional = /^(?:\d+|[@*#])$/.test(expansion.name)
    return isPositional && (hasPositionalParameters || isInFunction(entry)) ? [] : [expansion]
  })
  return { expanded, assigned: new Set(nodes.flatMap(({ node }) => listAssignments(node))) }
}
