// The address of the running Localix. The app records it for the pickers, and as a fallback for
// the mod and the localix-chain command. Those read `baseUrl` and `pid`.
import * as z from 'zod/mini'
import type { FileFormat, ReadResult } from '../../../store/format'
import type { Address } from './http'
import { isAlive } from './process-liveness'

const VERSION = 1

type RecordedAddress = Address & { pid: number }

export const ADDRESS_FORMAT: FileFormat<RecordedAddress> = {
  version: VERSION,
  schema: z.object({
    version: z.literal(VERSION),
    baseUrl: z.string(),
    userId: z.string(),
    pid: z.number(),
  }),
}

export const getAddressPath = (stateDir: string): string => `${stateDir}/address.json`

export const serializeAddress = (address: Address): string =>
  JSON.stringify({ version: VERSION, ...address, pid: process.pid })

export function getLiveAddress(
  stored: ReadResult<RecordedAddress>,
): Address | 'unrecorded' | 'quit' {
  if (stored.kind !== 'read') return 'unrecorded'
  return isAlive(stored.value.pid) ? stored.value : 'quit'
}
