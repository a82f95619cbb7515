// Queries on the syntax tree of a shell command.
import { forEachChild, parse, type ParsedScript, type SyntaxNode } from 'unbash'
import { MAX_DEPTH, MAX_SHELL_LENGTH } from './limits'
import { ParseError } from './parse-error'

export interface BashNode<Node extends SyntaxNode = SyntaxNode> {
  node: Node
  parent?: BashNode
  /** The number of enclosing command and process substitutions. */
  substitutionDepth: number
}

function collectNodes(command: string): BashNode[] {
  const nodes: BashNode[] = []
  const stack: BashNode[] = [{ node: parse(command), substitutionDepth: 0 }]
  for (let parent = stack.pop(); parent; parent = stack.pop()) {
    // The parser scans the text of each substitution again, so their depth multiplies the time.
    if (parent.substitutionDepth > MAX_DEPTH) throw new ParseError({ kind: 'shellTooLarge' })
    nodes.push(parent)
    const children: SyntaxNode[] = []
    forEachChild(parent.node, (child) => children.push(child))
    for (const node of children.toReversed()) {
      const substitutionDepth = parent.substitutionDepth + Number(node.type === 'Script')
      stack.push({ node, parent, substitutionDepth })
    }
  }
  return nodes
}

/**
 * Returns every node of `command` in pre-order, including those in substitutions. For invalid
 * bash, the tree is partial. Throws a `ParseError` if `command` exceeds a limit.
 */
export function listBashNodes(command: string): BashNode[] {
  if (command.length > MAX_SHELL_LENGTH) throw new ParseError({ kind: 'shellTooLarge' })
  try {
    return collectNodes(command)
  } catch (error) {
    // Thousands of nested function definitions overflow the parser's stack.
    throw error instanceof RangeError ? new ParseError({ kind: 'shellTooLarge' }) : error
  }
}

export const filterNodes = <Type extends SyntaxNode['type']>(
  nodes: readonly BashNode[],
  type: Type,
): BashNode<Extract<SyntaxNode, { type: Type }>>[] =>
  nodes.filter(
    (entry): entry is BashNode<Extract<SyntaxNode, { type: Type }>> => entry.node.type === type,
  )

const isScript = (node: SyntaxNode): node is ParsedScript => node.type === 'Script'

export const isValidBash = (command: string): boolean =>
  listBashNodes(command).every(({ node }) => !isScript(node) || !node.errors?.length)

/** Returns the unquoted name and arguments of a simple command, and `[]` for any other node. */
export const getCommandWords = (node: SyntaxNode | undefined): string[] =>
  node?.type === 'Command' && node.name
    ? [node.name.value, ...node.args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text))]
    : []

/** Yields the enclosing nodes of `entry`, innermost first. */
export function* listAncestors({ parent }: BashNode): Generator<SyntaxNode> {
  for (let entry = parent; entry; entry = entry.parent) yield entry.node
}
