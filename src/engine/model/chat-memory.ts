// Transitions of `State.memory`: what a chat remembers, whichever chat's run is active in it.
import type { ChatMemory } from './state'

const MAX_REMEMBERED_IDS = 100
const MAX_EXPECTED_LINES = 10

export type ChatMemoryEvent =
  /** Chain acts on a prompt or a tab request only once, although the host may deliver it again. */
  | { type: 'request-claimed'; requestId: string }
  /** The request failed, and may be repeated. */
  | { type: 'request-released'; requestId: string }
  /** Chain is about to submit `line`, which looks like a typed chain and must not be split. */
  | { type: 'own-line-submitting'; line: string }
  | { type: 'own-prompt-started'; promptId: string; line: string; isModelCommand: boolean }
  /** `/clear` opened this chat for the run `runId` of the chat `homeChatId`. */
  | { type: 'opened-for-run'; homeChatId: string; runId: string }
  /** `userPromptId` is the latest prompt that no model command caused. */
  | { type: 'model-command-accepted'; userPromptId: string; isReloadApproved: boolean }
  | { type: 'command-limit-reported'; userPromptId: string }
  | { type: 'user-command-queued' }
  /** A stop came after these prompts: each marker is a prompt id or the start of a queued line. */
  | { type: 'prompts-stopped'; markers: string[] }
  | { type: 'stopped-prompt-started'; marker: string }

const appendId = (ids: string[], id: string): string[] =>
  ids.includes(id) ? ids : [...ids.slice(1 - MAX_REMEMBERED_IDS), id]

/** The model's command budget starts again at each user prompt. */
export function getCommandBudget(
  { budget }: ChatMemory,
  userPromptId: string,
): ChatMemory['budget'] {
  return userPromptId === budget.sincePromptId
    ? budget
    : { sincePromptId: userPromptId, usedCount: 0, promptIds: budget.promptIds }
}

type Reducers = {
  [Type in ChatMemoryEvent['type']]: (
    memory: ChatMemory,
    event: ChatMemoryEvent & { type: Type },
  ) => Partial<ChatMemory>
}

const REDUCERS: Reducers = {
  'request-claimed': ({ handledIds: handled }, { requestId }) => ({
    handledIds: appendId(handled, requestId),
  }),
  'request-released': ({ handledIds: handled }, { requestId }) => ({
    handledIds: handled.filter((id) => id !== requestId),
  }),
  'own-line-submitting': ({ expectedLines: expected }, { line }) => ({
    expectedLines: [...expected.slice(1 - MAX_EXPECTED_LINES), line],
  }),
  'own-prompt-started': (
    { handledIds: handled, expectedLines: expected, budget },
    { promptId, line, isModelCommand },
  ) => ({
    handledIds: appendId(handled, promptId),
    expectedLines: expected.filter((expectedLine) => expectedLine !== line),
    budget: isModelCommand
      ? { ...budget, promptIds: appendId(budget.promptIds, promptId) }
      : budget,
  }),
  'opened-for-run': (_memory, { homeChatId, runId }) => ({
    home: { chatId: homeChatId, runId },
  }),
  'model-command-accepted'(memory, { userPromptId, isReloadApproved }) {
    const budget = getCommandBudget(memory, userPromptId)
    return {
      reloadsAllowed: memory.reloadsAllowed || isReloadApproved,
      budget: { ...budget, usedCount: budget.usedCount + 1 },
    }
  },
  'command-limit-reported': (memory, { userPromptId }) => ({
    budget: { ...getCommandBudget(memory, userPromptId), isLimitNotified: true },
  }),
  'user-command-queued': ({ budget: { sincePromptId: since, promptIds: prompts } }) => ({
    budget: { sincePromptId: since, promptIds: prompts, usedCount: 0 },
  }),
  'prompts-stopped': (_memory, { markers }) => ({ stoppedPrompts: markers }),
  'stopped-prompt-started': ({ stoppedPrompts: stopped = [] }, { marker }) => ({
    stoppedPrompts: stopped.filter((_, index) => index !== stopped.indexOf(marker)),
  }),
}

export const isChatMemoryEvent = (event: { type: string }): event is ChatMemoryEvent =>
  Object.hasOwn(REDUCERS, event.type)

export function reduceChatMemory(memory: ChatMemory, event: ChatMemoryEvent): ChatMemory {
  const reduce = REDUCERS[event.type] as (
    memory: ChatMemory,
    event: ChatMemoryEvent,
  ) => Partial<ChatMemory>
  return { ...memory, ...reduce(memory, event) }
}
