// Runs the recipes in docs/recipes.md that use timeouts, delays and the terminal, with a real shell.
import { expect, setDefaultTimeout, test } from 'bun:test'
import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { addCard } from '../../../dev/fake-localix/kanban'
import { CLI, writeTextFile } from '../cli/helpers'
import { createTerminal } from '../cli/terminal'
import { createFixture, registerFixtureCleanup } from '../fixture'
import { getRecipe } from './recipe-blocks'

registerFixtureCleanup()
setDefaultTimeout(60_000)

const MINUTE = 60_000

/** Installs `script` as the program `name`, which shadows any real one until disposal. */
function installProgram({ home }, name, script) {
  const path = join(home, 'bin', name)
  writeTextFile(path, `#!/bin/bash\n${script}\n`)
  chmodSync(path, 0o755)
  const { PATH } = process.env
  process.env.PATH = `${join(home, 'bin')}:${PATH}`
  return { [Symbol.dispose]: () => void (process.env.PATH = PATH) }
}

async function waitUntil(host, condition) {
  while (!(await condition())) await Bun.sleep(20).then(() => host.advanceTime(10))
}

test('a 45-minute test shows its output, and the next step runs', async () => {
  const { host, typeLine, getStatus, getSentLines } = await createFixture({
    transportKind: 'direct',
  })
  using _npm = installProgram(
    host,
    'npm',
    'echo "$2: 7 of 90"; until test -f finished; do sleep 0.05; done',
  )
  host.shellBlocksClock = false
  await typeLine(getRecipe('A long test')[0])
  await waitUntil(host, async () => (await getStatus()).includes('e2e: 7 of 90'))
  await host.advanceTime(45 * MINUTE)
  expect(await getStatus()).toStartWith('**Running')
  writeTextFile(join(host.projectDir, 'finished'), '')
  await waitUntil(host, () => getSentLines().length > 0)
  expect(getSentLines()).toEqual(['/deploy'])
})

test('CI is polled once a minute until its checks pass', async () => {
  const { host, typeLine, getStatus } = await createFixture({ transportKind: 'direct' })
  using _gh = installProgram(
    host,
    'gh',
    'echo "$2" >> calls; test $2 = create || test $(wc -l < calls) -gt 4 || exit 8',
  )
  const readCalls = () => readFileSync(join(host.projectDir, 'calls'), 'utf8').trim().split('\n')
  await typeLine(getRecipe('Poll CI')[0])
  await host.advanceTime(MINUTE)
  expect(readCalls()).toEqual(['create', 'checks', 'checks'])
  await host.advanceTime(10 * MINUTE)
  expect(readCalls()).toHaveLength(5)
  expect(await getStatus()).toStartWith('**Finished')
})

test('the lines for cron run a chain and a board', async () => {
  const { host, chat, runInTerminal, getAllLines } = await createTerminal()
  using _cli = installProgram(host, 'localix-chain', `exec node '${CLI}' "$@"`)
  writeTextFile(join(host.home, 'repo', 'README.md'), '')
  addCard(chat)
  for (const line of getRecipe('A nightly run')) {
    const { code, text } = await runInTerminal(['bash', '-c', line.replace('LOCALIX-12', chat.id)])
    expect(code, text).toBe(0)
  }
  expect([getAllLines(), chat.cards[0].status]).toEqual([['/test', '/implement'], 'done'])
})
