// The picker script. Localix starts a process for each keystroke, so it only queries the
// running app and imports no schema: the app validates the request, and Localix the result.
import { getDataDirectory } from '../src/hosts/localix/api/data-directory'
import { isAlive } from '../src/hosts/localix/api/process-liveness'
import { readJsonField, readJsonString } from '../src/hosts/localix/mod/json'

const APP_TIMEOUT_MS = 3_000

/** Cannot find a project-level install, since the script does not receive the project id. */
async function requestCompletions(payload: unknown): Promise<unknown> {
  const address = await Bun.file(`${getDataDirectory('state')}/address.json`).text()
  if (!isAlive(Number(readJsonField(address, 'pid')))) return undefined
  const response = await fetch(
    `${readJsonString(address, 'baseUrl')}/rpc/mini-apps/ui-actions/invoke`,
    {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'x-user-id': readJsonString(address, 'userId') ?? '',
      },
      body: JSON.stringify({ app: 'chain', viewId: 'chain', action: 'options', payload }),
      proxy: false,
      redirect: 'manual',
      signal: AbortSignal.timeout(APP_TIMEOUT_MS),
    },
  )
  return readJsonField(await response.text(), 'result')
}

const request: unknown = await Bun.stdin.json()
const response = await requestCompletions(request).catch(() => undefined)
const completions = response ?? (await (await import('./local.js')).getLocalCompletions(request))
await Bun.write(Bun.stdout, JSON.stringify(completions))
