// Finds what a run's summary must name: failed and skipped steps, and unfinished items and cards.
import type { ReasonText } from './reasons'
import { isItemOrCard, isIteration, type RunNode } from './run-node'

/** `handled` by a step after `||` that succeeded, `ignored` by a `;`, or neither. */
type FailureKind = 'failed' | 'ignored' | 'handled'

export interface Problem {
  /** `remaining` is a loop that left items unstarted, and `empty` one that got no items. */
  kind: FailureKind | 'skipped' | 'card' | 'remaining' | 'empty'
  node: RunNode
  /** The innermost item or card that contains `node`. */
  iteration?: RunNode
}

export const NO_ITEMS: ReasonText = { message: 'It got 0 items.' }

const SETTLED_CARD_STATES: readonly RunNode['state'][] = ['succeeded', 'running', 'paused']

const isSameStep = (node: RunNode, other: RunNode | undefined): boolean =>
  other?.step === node.step && !isIteration(node)

/** `laterNodes` follow the failed step in its list. `outerKind` applies if they do not decide. */
function classifyFailure(laterNodes: readonly RunNode[], outerKind: FailureKind): FailureKind {
  const next = laterNodes.find(
    ({ op, at, state }) => at !== undefined && op !== '|' && (op === ';' || state !== 'failed'),
  )
  if (!next) return outerKind
  if (next.op === ';') return 'ignored'
  return next.state === 'succeeded' ? 'handled' : 'failed'
}

/** Returns the failed step inside `node`, or else `node` itself. */
const findFailedStep = (node: RunNode): RunNode => {
  const child = node.children.findLast(({ state }) => state === 'failed')
  return child ? findFailedStep(child) : node
}

/** Of a retry's failures, only those of its last iteration stand. */
function collectRetryProblems(
  { children }: RunNode,
  kind: FailureKind,
  iteration?: RunNode,
): Problem[] {
  const earlierProblems = collectProblems(children.slice(0, -1), kind, iteration)
  return [
    ...earlierProblems.filter((problem) => problem.kind === 'skipped'),
    ...collectProblems(children.slice(-1), kind, iteration),
  ]
}

function collectLoopProblems(node: RunNode, iteration?: RunNode): Problem[] {
  if (node.reason === NO_ITEMS) return [{ kind: 'empty', node, iteration }]
  const hasRemainingItems = node.remainingCount && !node.isOpen && node.children[0]?.kind === 'item'
  return hasRemainingItems ? [{ kind: 'remaining', node, iteration }] : []
}

function collectNodeProblems(node: RunNode, kind: FailureKind, iteration?: RunNode): Problem[] {
  if (node.kind === 'card' && !SETTLED_CARD_STATES.includes(node.state))
    return [{ kind: 'card', node }]
  if (node.state === 'failed' && node.children.length === 0) return [{ kind, node, iteration }]
  if (node.kind === 'retry') return collectRetryProblems(node, kind, iteration)
  const problems = collectProblems(node.children, kind, isItemOrCard(node) ? node : iteration)
  return node.kind === 'each' ? [...problems, ...collectLoopProblems(node, iteration)] : problems
}

/** Only a step's last attempt counts. A skipped step is described by the attempt before the skip. */
export function collectProblems(
  nodes: readonly RunNode[],
  outerKind: FailureKind = 'failed',
  iteration?: RunNode,
): Problem[] {
  return nodes.flatMap((node, i): Problem[] => {
    if (isSameStep(node, nodes[i + 1])) return []
    if (isIteration(node)) return collectNodeProblems(node, outerKind, iteration)
    if (node.state === 'skipped') {
      const previous = nodes[i - 1]
      const attempt = previous && isSameStep(node, previous) ? findFailedStep(previous) : node
      return [{ kind: 'skipped', node: attempt, iteration }]
    }
    const laterNodes = nodes.slice(i + 1).filter((later, j, all) => !isSameStep(later, all[j + 1]))
    const kind = node.state === 'failed' ? classifyFailure(laterNodes, outerKind) : 'failed'
    return collectNodeProblems(node, kind, iteration)
  })
}
