// `npm run playground`: try Chain and its tab in a browser.
import { parseArgs } from 'node:util'
import { openPlayground } from './playground'

const { values } = parseArgs({ options: { port: { type: 'string', default: '0' } } })
const { url, project, close } = await openPlayground({ port: Number(values.port) })

console.log(`Open ${url}

Chain and its tab are the real build. Localix and the model are scripted fakes.
/sh is your real shell, so keep that address to yourself. It starts in ${project.directory},
which Ctrl+C removes.`)

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
  process.once(signal, () => void close().then(() => process.exit()))
