// The entry point for the picker script, which starts cold on each key while the app stays
// loaded.
import type { Completion } from '../../../language/compiler/completion'
import { createApiCall } from '../api/http'
import type { LocalixRuntime } from '../runtime'
import { getPickerRows } from './picker-rows'

/** Two calls with this timeout finish before the script's own timeout. */
const CALL_TIMEOUT_MS = 1_400

export function createPickerAction({
  ctx,
  platform,
}: LocalixRuntime): (request: unknown) => Promise<Completion[]> {
  const address = { baseUrl: ctx.runtime.baseUrl, userId: ctx.userId }
  const call = createApiCall(address, platform.transport, CALL_TIMEOUT_MS)
  return (payload) => getPickerRows(payload, { files: platform.files, dataDir: ctx.dataDir, call })
}
