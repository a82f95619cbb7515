// A board's cards, and the order in which a run takes them.

export interface Card {
  id: string
  title: string
  description: string
  subtasks: { text: string; done: boolean }[]
  kind: string
  status: string
  /** The assignee. */
  agentId: string | null
  error?: string | null
  dependsOn: string[]
  /** Higher goes first. */
  priority: number
  sortOrder: number
  /** The version that a write must name. */
  updatedAt: string
}

/** Returns the ready tasks not assigned to the user, limited to `pendingIds` if given. */
export function listRemainingCards(
  cards: readonly Card[],
  pendingIds?: ReadonlySet<string>,
): Card[] {
  return cards.filter(
    ({ id, kind, status, agentId }) =>
      kind === 'task' &&
      status === 'ready' &&
      agentId !== USER_AGENT_ID &&
      pendingIds?.has(id) !== false,
  )
}

export const getDoneCardIds = (cards: readonly Card[]): Set<string> =>
  new Set(cards.filter(({ status }) => status === 'done').map(({ id }) => id))

export function selectNextCard(
  cards: readonly Card[],
  remainingCards: readonly Card[],
): Card | undefined {
  const doneIds = getDoneCardIds(cards)
  return remainingCards
    .filter(({ dependsOn }) => dependsOn.every((id) => doneIds.has(id)))
    .toSorted((a, b) => b.priority - a.priority || a.sortOrder - b.sortOrder)[0]
}

/** Returns the cards that a run would take, in order, if each one succeeds. */
export function predictCardOrder(cards: readonly Card[]): Card[] {
  const order: Card[] = []
  let board = cards
  for (let next; (next = selectNextCard(board, listRemainingCards(board)));) {
    order.push(next)
    board = board.with(board.indexOf(next), { ...next, status: 'done' })
  }
  return order
}

/** Returns a dependency cycle among unfinished cards, with the first id repeated at the end. */
export function findDependencyCycle(cards: readonly Card[]): string[] | undefined {
  const unfinished = cards.filter(({ status }) => status !== 'done')
  const dependenciesById = new Map(unfinished.map(({ id, dependsOn }) => [id, [...dependsOn]]))
  for (const first of dependenciesById.keys()) {
    const path = [first]
    const onPath = new Set(path)
    for (let id = path.at(-1); id !== undefined; id = path.at(-1)) {
      const next = dependenciesById.get(id)?.pop()
      if (next === undefined) onPath.delete(path.pop() ?? '')
      else if (onPath.has(next)) return [...path.slice(path.indexOf(next)), next]
      else onPath.add(path[path.push(next) - 1] ?? '')
    }
  }
  return undefined
}

export const USER_AGENT_ID = 'user'
