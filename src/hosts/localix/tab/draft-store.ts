// Persists the input text while the tab is closed. All chats share one small Localix store.
import * as z from 'zod/mini'
import { localix } from './backend'

/** The store's limit is 65,536 characters. */
const MAX_STORE_LENGTH = 60_000

const runContextSchema = z.object({
  seen: z.optional(z.object({ run: z.string(), pauses: z.number() })),
  isHeld: z.boolean(),
})
const draftSchema = z.object({
  chat: z.string(),
  text: z.string(),
  writtenFor: z.optional(runContextSchema),
  /** The id of an unanswered start request, which makes resending the text idempotent. */
  requestId: z.optional(z.string()),
})
const storeSchema = z.object({ version: z.literal(1), drafts: z.array(draftSchema) })

/** The open run as the input box last saw it. */
export type RunContext = z.infer<typeof runContextSchema>
type Draft = z.infer<typeof draftSchema>

async function readDrafts(): Promise<{ chat: string; drafts: Draft[] }> {
  const [{ sessionId }, state] = await Promise.all([
    localix.invoke('getContext'),
    localix.getState(),
  ])
  return { chat: sessionId ?? '', drafts: storeSchema.safeParse(state).data?.drafts ?? [] }
}

/** Ignores a store error, since the input box works without a draft. */
export const loadDraft = (): Promise<Draft | undefined> =>
  readDrafts().then(
    ({ chat, drafts }) => drafts.find((draft) => draft.chat === chat),
    () => undefined,
  )

const fitsInStore = (value: unknown): boolean => JSON.stringify(value).length <= MAX_STORE_LENGTH

async function writeDraft(currentDraft: Omit<Draft, 'chat'>): Promise<void> {
  const { chat, drafts: stored } = await readDrafts()
  const drafts = stored.filter((draft) => draft.chat !== chat)
  if (currentDraft.text.trim() && fitsInStore(currentDraft)) drafts.push({ ...currentDraft, chat })
  while (!fitsInStore(drafts)) drafts.shift()
  await localix.setState({ version: 1, drafts })
}

let pendingDraft: Omit<Draft, 'chat'> | undefined
let writeQueue = Promise.resolve()

/** Serializes writes. Each write stores the most recent `draft`. */
export function saveDraft(draft: Omit<Draft, 'chat'>): void {
  if (!pendingDraft) writeQueue = writeQueue.then(flushPendingDraft).catch(() => {})
  pendingDraft = draft
}

async function flushPendingDraft(): Promise<void> {
  const draft = pendingDraft
  pendingDraft = undefined
  if (draft) await writeDraft(draft)
}
