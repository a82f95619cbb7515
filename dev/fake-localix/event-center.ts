// The Event Center: `POST /rpc/notifications/ops`, and the row that Localix writes after each turn.
import { z } from 'zod'

const RUN_FINISHED_DELAY_MS = 30

const text = z.string().min(1)
const factSchema = z.object({
  key: text.max(400),
  topic: z.literal('application.notification'),
  category: z.enum(['human-input', 'agent', 'terminal', 'system']),
  severity: z.enum(['info', 'success', 'warning', 'error']),
  title: text.max(960),
  body: z.string().max(16_000).optional(),
  origin: z.object({
    kind: z.literal('session'),
    sessionId: text,
    projectId: z.string().nullable(),
  }),
})
const opSchema = z.discriminatedUnion('op', [
  z.object({ id: text.max(120), op: z.literal('raise'), fact: factSchema }),
  z.object({ id: text.max(120), op: z.literal('remove'), key: text }),
])
const requestSchema = z.object({ ops: z.array(opSchema).min(1).max(200) })

export class EventCenter {
  /** The rows that are shown, by key. */
  entries = new Map()
  #host

  constructor(host) {
    this.#host = host
  }

  applyOps(body) {
    for (const { key, fact } of requestSchema.parse(body).ops)
      if (fact) this.#raise(fact)
      else this.entries.delete(key)
    return [200, { changes: [] }]
  }

  /** A turn with another queued behind it writes no row, nor does a child chat's. */
  recordRunFinished(chat, replyId) {
    if (chat.queue.length > 0 || chat.parentSessionId) return
    const key = `run:${chat.id}:${replyId}`
    const entry = { key, topic: 'run.completed', severity: 'success', title: 'Agent run finished' }
    this.#host.schedule(RUN_FINISHED_DELAY_MS, () => this.entries.set(key, entry))
  }

  /** A raise does not change the row that already has its key. */
  #raise(fact) {
    const { key, category, severity, title, body, origin } = fact
    if (this.entries.has(key)) return
    this.entries.set(key, fact)
    if (severity === 'warning' || severity === 'error')
      this.#host.recordAlert({
        category,
        sessionId: origin.sessionId,
        message: title,
        detail: body,
      })
  }
}
