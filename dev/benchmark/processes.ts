// Benchmarks the picker and the CLI as processes, from spawn to the end of stdout.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DIST, FakeLocalix } from '../fake-localix'
import { measureDuration, measureInterleaved, printRatioRow } from './measure'

/** `isExpectedOutput` prevents an early failure from being measured as a fast run. */
function createSpawnSampler({ home }, command, stdin = '', isExpectedOutput = (_output) => true) {
  const env = { HOME: home, PATH: process.env.PATH }
  return async () => {
    let output
    const ms = await measureDuration(async () => {
      const child = Bun.spawn(command, { cwd: home, env, stdin: Buffer.from(stdin) })
      output = await child.stdout.text()
    })
    if (!isExpectedOutput(output))
      throw new Error(`${command.join(' ')} printed ${output.slice(0, 300)}`)
    return ms
  }
}

function writeEmptyScript(host) {
  const path = join(host.home, 'empty.js')
  writeFileSync(path, '')
  return path
}

async function measurePicker({ commands, chains, query, projectId = '' }) {
  const host = await FakeLocalix.start({ time: 'real' })
  host.app.projectId = projectId
  const directory = join(host.projectDir, '.localix/chains')
  mkdirSync(directory, { recursive: true })
  for (let i = 0; i < commands; i++)
    host.skills.set(`skill-${i}`, { description: `Does job ${i}. `.repeat(8) })
  for (let i = 0; i < chains; i++)
    writeFileSync(
      join(directory, `flow-${i}.chain`),
      `# Ships part ${i}\n/review ${i} && /commit\n`,
    )
  const input = {
    query,
    command: 'chain',
    argName: 'first',
    sessionId: host.openChat().id,
    cwd: host.projectDir,
  }
  const picker = [process.execPath, join(host.app.directory, 'options/commands.js')]
  const times = await measureInterleaved(
    40,
    createSpawnSampler(host, picker, JSON.stringify(input), (rows) =>
      rows.includes('Ships part 1'),
    ),
    createSpawnSampler(host, [process.execPath, writeEmptyScript(host)]),
  )
  host.close()
  return times
}

export async function benchPicker() {
  const size = { commands: 100, chains: 200, query: '' }
  const label = 'Picker with 100 commands and 200 project chains, against an empty Bun script'
  printRatioRow(label, await measurePicker(size), 2)
  printRatioRow(
    'The same, narrowed to 11 chains',
    await measurePicker({ ...size, query: '-12' }),
    2,
  )
}

export async function benchPrograms() {
  const pickers = {
    '10 commands and 3 chains': { commands: 10, chains: 3 },
    '1,000 commands and 2,000 chains': { commands: 1_000, chains: 2_000 },
    '100 and 200, with Chain installed in the project': {
      commands: 100,
      chains: 200,
      projectId: 'shop',
    },
  }
  for (const [label, size] of Object.entries(pickers))
    printRatioRow(`Picker with ${label}`, await measurePicker({ query: '', ...size }))

  const host = await FakeLocalix.start({ time: 'real' })
  const empty = createSpawnSampler(host, ['node', writeEmptyScript(host)])
  for (const command of ['--version', 'install', 'doctor']) {
    const measured = createSpawnSampler(
      host,
      ['node', join(DIST, 'localix-chain.js'), command],
      '',
      Boolean,
    )
    const label = `\`localix-chain ${command}\`, against an empty Node script`
    printRatioRow(label, await measureInterleaved(7, measured, empty))
  }
  host.close()
}
