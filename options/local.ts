// Computes completions when the app is not running. A separate module, so that it loads lazily.
import {
  ADDRESS_FORMAT,
  getAddressPath,
  getLiveAddress,
} from '../src/hosts/localix/api/address-file'
import { getDataDirectory } from '../src/hosts/localix/api/data-directory'
import { createApiCall, fetchTransport } from '../src/hosts/localix/api/http'
import { getPickerRows } from '../src/hosts/localix/handlers/picker-rows'
import { nodeFileSystem } from '../src/hosts/node/file-system'
import type { Completion } from '../src/language/compiler/completion'
import { readStored } from '../src/store/format'

/** `APP_TIMEOUT_MS` plus two calls of this length stays within Localix's 8 s limit. */
const CALL_TIMEOUT_MS = 2_000

export async function getLocalCompletions(request: unknown): Promise<Completion[]> {
  const address = getLiveAddress(
    await readStored(nodeFileSystem, getAddressPath(getDataDirectory('state')), ADDRESS_FORMAT),
  )
  const call =
    typeof address === 'string'
      ? undefined
      : createApiCall(address, fetchTransport, CALL_TIMEOUT_MS)
  return getPickerRows(request, { files: nodeFileSystem, dataDir: getDataDirectory('data'), call })
}
