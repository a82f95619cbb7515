// Detects input that waits in Claude Code's queue. No hook reports it, but the transcript file has a record.
import * as z from 'zod/mini'
import { readFrom } from '../api/file-system'
import type { Api } from '../api/types'

/** Covers input that was queued behind the running command before the probe was created. */
const LOOKBEHIND_BYTES = 8_192

const queueRecordSchema = z.object({ operation: z.string(), timestamp: z.string() })

/** True if `transcriptTail` has input that is still queued, or that was queued after `startMs`. */
export function hasQueuedInput(transcriptTail: string, startMs: number): boolean {
  const records = transcriptTail
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.startsWith('{"type":"queue-operation"'))
    .map((line) => queueRecordSchema.parse(JSON.parse(line)))
  let queuedCount = 0
  for (const { operation, timestamp } of records) {
    if (operation === 'enqueue' && Date.parse(timestamp) > startMs) return true
    queuedCount = Math.max(0, queuedCount + (operation === 'enqueue' ? 1 : -1))
  }
  return queuedCount > 0
}

export function createInputProbe(api: Api): () => Promise<boolean> {
  const startMs = Date.now()
  const readSize = async (): Promise<[string, number]> => {
    const { transcriptPath } = await api.session.info()
    return [transcriptPath, (await api.fs.stat(transcriptPath).catch(() => undefined))?.size ?? 0]
  }
  const initial = readSize()
  return async () => {
    const [path, size] = await initial
    const bytes = await readFrom(api, path, Math.max(0, size - LOOKBEHIND_BYTES))
    return hasQueuedInput(new TextDecoder().decode(bytes), startMs)
  }
}
