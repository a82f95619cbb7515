// Renders the built view as Localix does: with its content security policy, bridge and theme.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Localix's policy, without the CDNs and remote images that it also allows. */
const CONTENT_SECURITY_POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'none'; base-uri 'none'; form-action 'none'"

/** Localix's colors as `[light, dark]`, from its `packages/kit/styles/theme-*.css`. */
const COLORS = {
  background: ['0.975 0 0', '0.13 0 0'],
  foreground: ['0.22 0 0', '0.96 0 0'],
  border: ['0.88 0 0', '0.235 0 0'],
  ring: ['0.4 0 0', '0.7 0 0'],
  primary: ['0.24 0 0', '0.97 0 0'],
  'primary-foreground': ['0.99 0 0', '0.13 0 0'],
  'text-soft': ['0.42 0 0', '0.72 0 0'],
  'surface-raised': ['1 0 0', '0.105 0 0'],
  'status-success': ['0.5 0.15 155', '0.74 0.16 155'],
  'status-error': ['0.53 0.21 20', '0.68 0.19 18'],
  'status-warning': ['0.52 0.12 75', '0.8 0.14 80'],
  'status-info': ['0.53 0.17 255', '0.7 0.15 250'],
}

const formatColorVariables = (index) =>
  Object.entries(COLORS)
    .map(([name, values]) => `--${name}: oklch(${values[index]});`)
    .join('')

/** Follows the system color scheme. Localix's fonts are not bundled, so fallbacks apply. */
export const THEME = `
:root {
  color-scheme: light dark; ${formatColorVariables(0)} --radius: 0.625rem;
  --font-sans: 'Inter Variable', system-ui, -apple-system, sans-serif;
  --font-mono: 'Fragment Mono', ui-monospace, 'Cascadia Code', monospace;
}
@media (prefers-color-scheme: dark) { :root { ${formatColorVariables(1)} } }
* { box-sizing: border-box; margin: 0; padding: 0; scrollbar-width: thin }
button { cursor: pointer }
html, body { height: 100%; font: 0.875rem/1.5 var(--font-sans); background: var(--background); color: var(--foreground) }`

const BRIDGE = `{
  let isAcquired = false
  const invoke = (name, body) => new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel()
    port1.onmessage = ({ data }) => ('error' in data ? reject(new Error(data.error)) : resolve(data.result))
    parent.postMessage({ name, body }, '*', [port2])
  })
  window.acquireLocalixApi = () => {
    if (isAcquired) throw new Error('Acquired twice')
    isAcquired = true
    return {
      ready() {},
      invoke,
      callBackend: (action, payload) => invoke('callBackend', { action, payload }),
      getState: () => invoke('getViewState'),
      setState: (value) => invoke('setViewState', value),
    }
  }
}`

export function renderFrame({ directory, manifest }) {
  const view = readFileSync(join(directory, manifest.views[0].file), 'utf8')
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}"><style>${THEME}</style><script>${BRIDGE}</script><body>${view}`
}
