// Classifies a call of the model's Kanban tool, and resolves the card that it targets.
import * as z from 'zod/mini'
import type { Card } from '../../../engine/model/cards'

type CardIdentity = Pick<Card, 'id' | 'title'>

export interface KanbanCall {
  /** A `change` completes, moves, edits, reassigns or deletes the card. */
  action: 'block' | 'change' | 'non-mutating'
  /** As the model passed it. Empty if it named no card. */
  taskId: string
  note?: string
}

/**
 * Resolves `taskId` as the tool does: the first matcher with exactly one match wins. Otherwise
 * returns all loose matches, since another Localix version may accept any of them.
 */
export function resolveCardReference<T extends CardIdentity>(
  cards: readonly T[],
  taskId: string,
): T[] {
  const name = taskId.trim()
  const lower = name.toLowerCase()
  if (!name) return []
  const hasTitlePart = ({ title }: CardIdentity): boolean => title.toLowerCase().includes(lower)
  const matchers: ((card: CardIdentity) => boolean)[] = [
    ({ id }) => id === name,
    ({ id }) => id.startsWith(name),
    ({ id }) => name.startsWith(`${id}-`),
    ({ title }) => title.toLowerCase() === lower,
    (card) => name.length > 3 && hasTitlePart(card),
  ]
  const isLooseMatch = (card: CardIdentity): boolean =>
    hasTitlePart(card) || `${lower}-`.startsWith(`${card.id.toLowerCase()}-`)
  return (
    matchers.map((matches) => cards.filter(matches)).find((matched) => matched.length === 1) ??
    cards.filter(isLooseMatch)
  )
}

const TOOL = 'kanban'
const NON_MUTATING_ACTIONS = new Set(['list', 'search', 'detail', 'create', 'reorder'])

const optionalString = z.catch(z.optional(z.string()), undefined)
const changeFields = {
  status: optionalString,
  agent: optionalString,
  title: optionalString,
  description: optionalString,
}
const inputSchema = z.object({
  action: optionalString,
  task_id: optionalString,
  note: optionalString,
  ...changeFields,
})

/** An unknown action counts as a change. */
function classifyAction(input: z.infer<typeof inputSchema>): KanbanCall['action'] {
  const { action = '', status, agent, title, description } = input
  if (NON_MUTATING_ACTIONS.has(action)) return 'non-mutating'
  if (action === 'block' || status === 'blocked') return 'block'
  const changesNothing = [status, agent, title, description].every(
    (candidate) => candidate === undefined,
  )
  return action === 'update' && changesNothing ? 'non-mutating' : 'change'
}

export function parseKanbanCall(toolName: string, input: unknown): KanbanCall | undefined {
  const call = toolName.toLowerCase() === TOOL ? inputSchema.safeParse(input).data : undefined
  return call && { action: classifyAction(call), taskId: call.task_id ?? '', note: call.note }
}
