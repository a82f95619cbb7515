// The companion mod: forwards `/chain` and `/self-command` to the app, and returns its reply.
// `$` may be passed only to top-level functions of this file, and names passed to it must be
// literals.
import { version } from '../../../../mini-app.json'
import type { CommandEvent, CommandResponse, HookRegistrar, ModApi, Response } from './api'
import { FAILURES } from './failures'
import { isLargerThan, readJsonField, readJsonString } from './json'
import { PRINT_OPTION } from './print-option'
import { getProxyExemptUrl, isLoopback } from './proxy'

const PAYLOAD_LIMIT_BYTES = 256 * 1024

/** Where to send the line, or why it cannot be sent. */
type Endpoint = { baseUrl: string } | { failure: string }

async function readAddress($: ModApi, path: string): Promise<string | undefined> {
  const baseUrl = readJsonString(await $.fs.read(path).catch(() => ''), 'baseUrl')
  return baseUrl && isLoopback(baseUrl) ? baseUrl : undefined
}

/**
 * Prefers Localix's runtime file, which belongs to the process that runs this mod. The app's
 * file is a fallback, and is stale if the app has been disabled since a restart.
 */
async function findLocalix(
  $: ModApi,
): Promise<{ baseUrl: string | undefined; isAuthoritative: boolean }> {
  const [posixHome, database] = await Promise.all([$.env.get('HOME'), $.env.get('LOCALIX_DB_FILE')])
  const home = posixHome || (await $.env.get('USERPROFILE'))
  // A relative path would resolve against the project directory.
  if (!home) return { baseUrl: undefined, isAuthoritative: false }
  const databasePath = database?.trim() || `${home}/.localix/localix.db`
  const isAbsolute = /^(\/|\\\\|[a-z]:)/i.test(databasePath)
  const runtimeUrl = isAbsolute && (await readAddress($, `${databasePath}.api-runtime.json`))
  if (runtimeUrl) return { baseUrl: runtimeUrl, isAuthoritative: true }
  const recorded = await readAddress($, `${home}/.localix/mini-apps-data/chain/state/address.json`)
  return { baseUrl: recorded, isAuthoritative: false }
}

/** Returns the hosts exempt from the proxy, or `*` if no proxy is set. */
async function readNoProxy($: ModApi): Promise<string> {
  const proxies = await Promise.all([
    $.env.get('http_proxy'),
    $.env.get('HTTP_PROXY'),
    $.env.get('all_proxy'),
    $.env.get('ALL_PROXY'),
  ])
  if (!proxies.some(Boolean)) return '*'
  return (await $.env.get('no_proxy')) || (await $.env.get('NO_PROXY')) || ''
}

async function fetchText($: ModApi, url: string): Promise<string> {
  return (await $.http.fetch(url).catch(() => undefined))?.text ?? ''
}

/**
 * This module lives only as long as its Localix process, so an authoritative endpoint stays
 * valid.
 */
let cachedEndpoint: Endpoint | undefined

async function findEndpoint($: ModApi): Promise<Endpoint> {
  if (cachedEndpoint) return cachedEndpoint
  const [address, exempt] = await Promise.all([findLocalix($), readNoProxy($)])
  if (!address.baseUrl) return { failure: FAILURES.unreachable }
  const baseUrl = getProxyExemptUrl(address.baseUrl, exempt)
  if (!baseUrl) return { failure: FAILURES.proxied }
  if (address.isAuthoritative && baseUrl === address.baseUrl) return (cachedEndpoint = { baseUrl })
  // Another program may be listening there, so this probes with a request that has no user data.
  const isLocalix = Array.isArray(readJsonField(await fetchText($, `${baseUrl}/rpc/mods`), 'mods'))
  return isLocalix ? { baseUrl } : { failure: FAILURES.unreachable }
}

function invokeAction($: ModApi, baseUrl: string, fields: object): Promise<Response> {
  return $.http.fetch(`${baseUrl}/rpc/mini-apps/ui-actions/invoke`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ app: 'chain', viewId: 'chain', action: 'command', ...fields }),
  })
}

const getErrorCode = ({ text }: Response): string | undefined =>
  readJsonString(text, 'error', 'code')

/**
 * A project-level install needs `projectId`, which costs a full chat read, so it is tried
 * second.
 */
async function deliverCommand(
  $: ModApi,
  baseUrl: string,
  fields: { sessionId: string; payload: object },
): Promise<Response> {
  const response = await invokeAction($, baseUrl, fields)
  if (getErrorCode(response) !== 'mini_app_not_enabled') return response
  const chatPath = `/rpc/sessions/${encodeURIComponent(fields.sessionId)}`
  const chatJson = await fetchText($, `${baseUrl}${chatPath}?messageLimit=1&toolDetails=deferred`)
  const projectId = readJsonString(chatJson, 'projectId')
  return projectId ? invokeAction($, baseUrl, { ...fields, projectId }) : response
}

function extractResponseText(response: Response): string {
  const code = getErrorCode(response)
  if (code === 'mini_app_not_enabled') return FAILURES.off
  if (code === 'mini_app_ui_action_not_found') return FAILURES.noAction
  const cause = code === 'mini_app_ui_action_timeout' ? 'it took too long' : code
  return (
    readJsonString(response.text, 'result', 'text') ??
    FAILURES.formatUnknown(cause ?? `status ${response.status}`)
  )
}

async function forwardCommand(
  $: ModApi,
  { command, args }: CommandEvent,
): Promise<CommandResponse> {
  const payload = { version, command, args }
  if (isLargerThan(payload, PAYLOAD_LIMIT_BYTES)) return { text: FAILURES.tooLong }
  try {
    const [endpoint, sessionId] = await Promise.all([findEndpoint($), $.session.id()])
    if ('failure' in endpoint) return { text: endpoint.failure }
    return {
      text: extractResponseText(await deliverCommand($, endpoint.baseUrl, { sessionId, payload })),
    }
  } catch (error) {
    // If the hook throws, Localix reports only that the command ran.
    return { text: FAILURES.formatUnknown(String(error)) }
  }
}

export function register(on: HookRegistrar): void {
  on('session.start', async ($, event, next) => {
    await Promise.all([
      $.command.register({
        name: 'chain',
        description: 'Run commands one after another, or see, stop or resume the chain',
        argumentHint: 'review src && /commit',
      }),
      $.command.register({
        name: 'self-command',
        description: 'Run one command and hand its output to the model',
        argumentHint: 'diff',
      }),
    ])
    return next(event)
  })
  on('command.run', { command: 'chain' }, ($, event) =>
    event.args.startsWith(`${PRINT_OPTION} `)
      ? { text: event.args.slice(PRINT_OPTION.length + 1) }
      : forwardCommand($, event),
  )
  on('command.run', { command: 'self-command' }, ($, event) => forwardCommand($, event))
}
