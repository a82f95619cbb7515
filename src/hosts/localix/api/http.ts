// Calls Localix's HTTP API and validates the response.
import * as z from 'zod/mini'
import {
  describeMismatch,
  getErrorMessage,
  HostError,
  type HostErrorCategory,
} from '../../../shared/errors'

export interface Address {
  baseUrl: string
  userId: string
}

interface HttpRequest {
  method: string
  headers: Record<string, string>
  body: string | undefined
  timeoutMs: number
}

export type Transport = (
  url: string,
  request: HttpRequest,
) => Promise<{ status: number; body: string }>

export const fetchTransport: Transport = async (url, { timeoutMs, ...init }) => {
  // `AbortSignal.timeout` stays in memory until it fires: 15 minutes for a submission.
  const controller = new AbortController()
  const timer = setTimeout(() => controller.abort(new Error('it timed out')), timeoutMs)
  try {
    const response = await fetch(url, {
      ...init,
      // Bun sends even loopback requests through HTTP_PROXY, and has an idle timeout of its own.
      proxy: false,
      timeout: false,
      redirect: 'manual',
      signal: controller.signal,
    })
    return { status: response.status, body: await response.text() }
  } finally {
    clearTimeout(timer)
  }
}

interface HttpFailure {
  kind: 'no-response' | 'shape' | 'status'
  status?: number
  code?: string
}

function categorizeFailure({ kind, status = 0 }: HttpFailure): HostErrorCategory {
  if (kind === 'no-response' || status >= 500 || status === 429) return 'transient'
  if (status === 409) return 'conflict'
  return status === 404 ? 'not-found' : 'other'
}

class LocalixError extends HostError {
  constructor(
    message: string,
    readonly fault: HttpFailure,
  ) {
    super(message, categorizeFailure(fault))
  }
}

/** Not `instanceof`: after a reload, the error may come from another instance of this module. */
const isLocalixError = (error: unknown): error is LocalixError =>
  error instanceof Error && 'fault' in error

export const getHttpFailure = (error: unknown): HttpFailure | undefined =>
  isLocalixError(error) ? error.fault : undefined

export const hasStatus = (error: unknown, status: number): boolean =>
  getHttpFailure(error)?.status === status

const errorSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) })
const READ_TIMEOUT_MS = 10_000

export function tryParseJson(body: string): unknown {
  try {
    return JSON.parse(body)
  } catch {
    return undefined
  }
}

function createStatusError(name: string, status: number, body: string): LocalixError {
  const { code, message } = errorSchema.safeParse(tryParseJson(body)).data?.error ?? {}
  const detail = message ? ` (${message.slice(0, 300)})` : ''
  const text = `Localix answered ${name} with status ${status}${detail}.`
  return new LocalixError(text, { kind: 'status', status, code })
}

export type ApiCall = <T>(
  route: `${'GET' | 'POST' | 'PATCH' | 'DELETE'} /${string}`,
  schema: z.ZodMiniType<T>,
  body?: object,
  timeoutMs?: number,
) => Promise<T>

export function createApiCall(
  { baseUrl, userId }: Address,
  transport: Transport,
  defaultTimeoutMs = READ_TIMEOUT_MS,
): ApiCall {
  const headers = { 'content-type': 'application/json', 'x-user-id': userId }
  return async (route, schema, payload, timeoutMs = defaultTimeoutMs) => {
    const [method = '', path = ''] = route.split(' ')
    const name = route.replace(/\?.*/, '')
    const request = { method, headers, body: payload && JSON.stringify(payload), timeoutMs }
    const { status, body } = await transport(baseUrl + path, request).catch((error: unknown) => {
      const text = `Localix did not answer ${name} (${getErrorMessage(error)}).`
      throw new LocalixError(text, { kind: 'no-response' })
    })
    if (status >= 300) throw createStatusError(name, status, body)
    const parsed = schema.safeParse(tryParseJson(body))
    if (parsed.success) return parsed.data
    const text = `Localix answered ${name} in a shape that Chain does not know: ${describeMismatch(parsed.error)}.`
    throw new LocalixError(text, { kind: 'shape' })
  }
}

export const buildChatPath = (chatId: string): `/${string}` =>
  `/rpc/sessions/${encodeURIComponent(chatId)}`

export const buildReadRoute = (chatId: string, messageLimit: number): `GET /${string}` =>
  `GET ${buildChatPath(chatId)}?messageLimit=${messageLimit}&toolDetails=deferred`
