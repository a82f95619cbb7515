// Finds the running Localix from another process, and checks that Chain supports its version.
import { readFileSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import * as z from 'zod/mini'
import { getErrorMessage } from '../../../shared/errors'
import { type ApiCall, createApiCall, fetchTransport, tryParseJson } from './http'
import { isAlive } from './process-liveness'

/** The last release with mini app hooks. */
export const SUPPORTED_VERSION = '0.1.0-beta.30'
/** That release's `miniAppContract`. A build from source reports this digest, but no version. */
const SUPPORTED_CONTRACT = '507a64ecd5735c681f72b43108a0fa5077d2c95b0c0ae71d11a851bc7978bdd4'

const endpointSchema = z.object({ pid: z.int().check(z.positive()), baseUrl: z.string() })
const healthSchema = z.object({
  productId: z.literal('localix-api'),
  version: z.optional(z.string()),
  miniAppContract: z.optional(z.string()),
})

export interface LocalixConnection {
  baseUrl: string
  call: ApiCall
}

/** `reason` and `fix` are sentences for the user. */
export type DiscoveryResult =
  | { status: 'connected'; localix: LocalixConnection }
  | { status: 'unreachable' | 'unsupported'; localix?: undefined; reason: string; fix: string }

export const getDatabasePath = (): string =>
  process.env.LOCALIX_DB_FILE?.trim() || join(homedir(), '.localix', 'localix.db')

/** Localix resolves symbolic links in the database path before it appends the suffix. */
function getRuntimeFilePath(): string {
  const database = getDatabasePath()
  try {
    return `${realpathSync(database)}.api-runtime.json`
  } catch {
    return `${database}.api-runtime.json`
  }
}

/** Returns no URL if the file is missing or invalid, or if its process has exited. */
function readLiveUrls(path: string): string[] {
  try {
    const { pid, baseUrl } = endpointSchema.parse(tryParseJson(readFileSync(path, 'utf8')))
    return isAlive(pid) ? [baseUrl] : []
  } catch {
    return []
  }
}

/** Returns undefined for the supported release. */
function describeVersionMismatch(health: z.infer<typeof healthSchema>): string | undefined {
  const { version, miniAppContract } = health
  if (version ? version === SUPPORTED_VERSION : miniAppContract === SUPPORTED_CONTRACT)
    return undefined
  if (!version) return 'This Localix reports no version, and its mini app API is not supported.'
  const isOlder = version.localeCompare(SUPPORTED_VERSION, 'en', { numeric: true }) < 0
  // A final release sorts before its prereleases as text, but follows them.
  return isOlder && !SUPPORTED_VERSION.startsWith(`${version}-`)
    ? `Localix ${version} is too old for Chain.`
    : `Localix ${version} is not supported: releases after ${SUPPORTED_VERSION} have no mini app hooks.`
}

/** `addressFile` is the app's own record of the address, for a database at an unknown path. */
export async function findLocalix(addressFile: string): Promise<DiscoveryResult> {
  const configuredUrl = process.env.LOCALIX_API_URL?.trim().replace(/\/+$/, '')
  const endpointFiles = [getRuntimeFilePath(), addressFile]
  const baseUrls = configuredUrl ? [configuredUrl] : endpointFiles.flatMap(readLiveUrls)
  let reason = 'Localix is not running.'
  for (const baseUrl of new Set(baseUrls)) {
    // An empty userId selects Localix's default user.
    const call = createApiCall({ baseUrl, userId: '' }, fetchTransport)
    try {
      const mismatch = describeVersionMismatch(await call('GET /health', healthSchema))
      if (!mismatch) return { status: 'connected', localix: { baseUrl, call } }
      const fix = `Install Localix Studio ${SUPPORTED_VERSION} from https://github.com/localixai/localix-studio/releases/tag/v${SUPPORTED_VERSION}`
      return { status: 'unsupported', reason: mismatch, fix }
    } catch (error) {
      reason = `No Localix answers at ${baseUrl}${configuredUrl ? ' (LOCALIX_API_URL)' : ''}: ${getErrorMessage(error)}`
    }
  }
  const fix = 'Start it. If it is running, set LOCALIX_API_URL to its address.'
  return { status: 'unreachable', reason, fix }
}
