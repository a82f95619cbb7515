// Serves the playground. `/sh` runs real commands, so requests need the token and origin.
import { timingSafeEqual } from 'node:crypto'
import { join } from 'node:path'
import { nanoid } from 'nanoid'
import { renderFrame, THEME } from './frame'

const MAX_REQUEST_BYTES = 256 * 1024

const { outputs } = await Bun.build({ entrypoints: [join(import.meta.dir, 'page.ts')] })
const script = await outputs[0].text()
const html = await Bun.file(join(import.meta.dir, 'page.html')).text()
const PAGE = `${html}<style>${THEME}</style><script type="module">${script}</script>`
const PAGE_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': "frame-ancestors 'none'",
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
}

function isValidToken(received, token) {
  const [a, b] = [Buffer.from(received ?? ''), Buffer.from(token)]
  return a.length === b.length && timingSafeEqual(a, b)
}

/** Returns a function that forwards the tab's calls to the app, as Localix does. */
export const createBackendClient = (host, chat) => (action, payload) =>
  host.app.hasAction(action)
    ? host.app.invokeAction(action, payload, chat)
    : Promise.reject(new Error('The mini app is not enabled.'))

/** `calls` maps names to the page's RPC handlers, which take and return JSON. */
export function startServer(app, calls, port = 0) {
  const token = nanoid()
  const handlers = new Map(Object.entries({ ...calls, frame: () => renderFrame(app) }))

  async function handleCall(request, name) {
    try {
      return Response.json({ result: await handlers.get(name)(await request.json()) })
    } catch (error) {
      return Response.json({ error: error.message })
    }
  }

  function fetch(request, { url: serverUrl }) {
    const { headers, method } = request
    const { pathname, searchParams } = new URL(request.url, serverUrl)
    const isAuthorized =
      headers.get('host') === serverUrl.host && isValidToken(searchParams.get('token'), token)
    if (isAuthorized && method === 'GET' && pathname === '/')
      return new Response(PAGE, { headers: PAGE_HEADERS })
    const name = pathname.slice(1)
    if (
      isAuthorized &&
      method === 'POST' &&
      headers.get('origin') === serverUrl.origin &&
      handlers.has(name)
    )
      return handleCall(request, name)
    return new Response('Open the address that `npm run playground` printed.', { status: 403 })
  }

  const server = Bun.serve({
    hostname: '127.0.0.1',
    port,
    idleTimeout: 0,
    maxRequestBodySize: MAX_REQUEST_BYTES,
    fetch,
  })
  return { url: `${server.url.origin}/?token=${token}`, close: () => server.stop(true) }
}
