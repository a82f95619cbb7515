// One step, iteration or group in a run's tree.
import type { HistoryEntry, Iteration } from '../../engine/model/attempt'
import type { Operator, Step } from '../../language/syntax/steps'
import type { NodeStatus } from './node-status'

export interface RunNode extends NodeStatus {
  /** The attempt id, or `<parent key>/<step id>` for a step without an attempt. */
  key: string
  kind: Step['kind'] | Iteration['kind']
  step: number
  op?: Operator
  /** Untruncated. `isCommand` is true for a command line and false for a generated title. */
  text: string
  isCommand: boolean
  /** True if the run is currently inside this node. */
  isOpen?: boolean
  at?: number
  ms?: number
  cost: number
  /** The chats that the node ran in, excluding the run's home chat. */
  chats: string[]
  changes?: HistoryEntry['changes']
  children: RunNode[]
}

export const isItemOrCard = ({ kind }: RunNode): boolean => kind === 'item' || kind === 'card'

export const isIteration = (node: RunNode): boolean =>
  isItemOrCard(node) || node.kind === 'check' || node.kind === 'repair'
