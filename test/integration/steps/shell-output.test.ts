// What models, programs, cards and files get of a `/sh` step's output. Uses the real bash and git.
import { afterEach, describe, expect, test } from 'bun:test'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { addCard } from '../../../dev/fake-localix/kanban'
import { MAX_RETAINED_RUNS } from '../../../src/engine/model/limits'
import { createFixture, expectToContainAll, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const TOKEN = 'madeup-1234567890abcdef'
const initialEnvironment = { ...process.env }
afterEach(() => {
  for (const name of Object.keys(process.env))
    if (!(name in initialEnvironment)) delete process.env[name]
  Object.assign(process.env, initialEnvironment)
})

async function createShellFixture(setupScript = '') {
  const fixture = await createFixture()
  const cwd = fixture.host.projectDir
  expect(Bun.spawnSync(['bash', '-ec', setupScript], { cwd }).exitCode).toBe(0)
  const chatDirectory = dirname(fixture.statePath)
  return {
    ...fixture,
    readProjectFile: (name) => readFileSync(join(cwd, name), 'utf8'),
    readStoredFiles: () =>
      readdirSync(chatDirectory)
        .map((name) => readFileSync(join(chatDirectory, name), 'utf8'))
        .join('\n'),
  }
}

const findLogPath = (prompt) => /Output log: (.+)/.exec(prompt)[1]

describe('git', () => {
  const INIT_REPOSITORY = `git init -q; git config user.name Test; git config user.email test@example.com
    touch café.ts; git add .; git commit -qm first;`

  test('SIGPIPE does not invert a check of a large diff', async () => {
    const { typeLine, getSentLines } = await createShellFixture(
      `${INIT_REPOSITORY} (echo MARK; seq 200000) > café.ts`,
    )
    await typeLine('/chain sh ! git diff | grep -q MARK && /commit || /fix')
    expect(getSentLines()).toEqual(['/fix'])
  })

  test("a non-ASCII path is an item as it is, and the user's GIT_CONFIG_* applies", async () => {
    const { typeLine, getSentLines } = await createShellFixture(
      `${INIT_REPOSITORY} echo 1 > café.ts`,
    )
    Object.assign(process.env, {
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'alias.changed',
      GIT_CONFIG_VALUE_0: 'diff --name-only',
    })
    await typeLine('/chain sh git changed | /each /review $ITEM')
    expect(getSentLines()).toEqual(['/review café.ts'])
  })

  test.each([
    ['git commit --allow-empty', '/fix'],
    ['git commit --amend', '/commit'],
    ['git rebase -i --root', '/commit'],
    ['git credential fill < request', '/fix'],
  ])('%s opens no editor or prompt', async (text, expectedLine) => {
    const { host, typeLine, getSentLines } = await createShellFixture(`${INIT_REPOSITORY}
      printf '#!/bin/sh\\ntouch opened' > open; chmod +x open; git config credential.helper ''
      printf 'protocol=https\\nhost=example.invalid\\n' > request`)
    for (const name of [
      'EDITOR',
      'GIT_EDITOR',
      'GIT_SEQUENCE_EDITOR',
      'GIT_ASKPASS',
      'SSH_ASKPASS',
    ])
      process.env[name] = join(host.projectDir, 'open')
    await typeLine(`/chain sh ${text} && /commit || /fix`)
    expect([getSentLines(), existsSync(join(host.projectDir, 'opened'))]).toEqual([
      [expectedLine],
      false,
    ])
  })
})

describe('terminal output', () => {
  test('a repair gets the first failure, one progress frame, and a log of the rest', async () => {
    const { typeLine, findTurn } = await createShellFixture(String.raw`
      { printf 'frame %s\r' {1..9000}; printf '\n\033[31mFAILED cart_total\033[0m\n'; seq -f 'module%g.ts' 3000; } > output`)
    await typeLine('/chain sh cat output; exit 3 || /fix')
    const { text } = findTurn('/fix')
    expectToContainAll(text, 'code 3', 'frame 9000\nFAILED cart_total\n', 'module3000.ts')
    for (const excluded of ['\u001B', 'frame 1', 'module1500']) expect(text).not.toContain(excluded)
    expect(readFileSync(findLogPath(text), 'utf8')).toContain('module1500.ts')
  })

  test('a model and items get plain text, and a program gets the bytes', async () => {
    const output = '1%\r\u001B[32ma.ts\u001B[0m\r\n\u001B[0m\n'
    const { host, typeLine, getSentLines, findTurn, readProjectFile } = await createShellFixture()
    await Bun.write(join(host.projectDir, 'output'), output)
    await typeLine(
      '/chain sh cat output | /each /review $ITEM && /sh cat output | /fix && /sh cat output | /sh cat > copy',
    )
    expect(getSentLines()).toEqual(['/review a.ts', '/fix'])
    expect(findTurn('/fix').text).toContain('\na.ts\n')
    expect(readProjectFile('copy')).toBe(output)
  })

  test('logs above the limit of a chat are deleted, and those of failures last', async () => {
    const { typeLine, findTurn, statePath } = await createShellFixture()
    const directory = dirname(statePath)
    await typeLine(
      '/chain (/sh echo red; false || /fix) && /sh seq 12 | /each /sh printf "%9000000s" x >&2',
    )
    const sizes = readdirSync(directory)
      .filter((name) => name.endsWith('.log'))
      .map((name) => Bun.file(join(directory, name)).size)
    expect(sizes.toSorted((a, b) => a - b)).toEqual([4, ...Array(11).fill(9_000_000)])
    expect(readFileSync(findLogPath(findTurn('/fix').text), 'utf8')).toBe('red\n')
  }, 30_000)

  test('a log is pruned with its run', async () => {
    const { typeLine, findTurn } = await createShellFixture()
    await typeLine('/chain sh echo red; false || /fix')
    const logPath = findLogPath(findTurn('/fix').text)
    for (let runCount = 1; runCount < MAX_RETAINED_RUNS; runCount++) await typeLine('/chain commit')
    expect(existsSync(logPath)).toBe(true)
    await typeLine('/chain commit')
    expect(existsSync(logPath)).toBe(false)
  })
})

describe('a secret', () => {
  async function createSecretFixture() {
    process.env.MADEUP_API_TOKEN = TOKEN
    return createShellFixture()
  }

  test.each([
    'sh printenv MADEUP_API_TOKEN | /review',
    'sh printenv MADEUP_API_TOKEN >&2; false || /fix',
    'sh printenv MADEUP_API_TOKEN; false',
    'sh "$MADEUP_API_TOKEN"',
    'sh printenv MADEUP_API_TOKEN | /each /review $ITEM',
    'sh printenv MADEUP_API_TOKEN | /each (/sh echo "$ITEM" && /ask Use $ITEM?)',
    'sh printenv MADEUP_API_TOKEN | /sh cat | /review',
    'board build && /sh printenv MADEUP_API_TOKEN; false',
  ])('is in no prompt, message, card or file after /chain %s', async (line) => {
    const { host, chat, typeLine, getNotices, readStoredFiles } = await createSecretFixture()
    const card = addCard(chat, {})
    await typeLine(`/chain ${line}`)
    await typeLine('/chain report')
    const visibleText = JSON.stringify([
      host.turns.map(({ text }) => text),
      chat.messages,
      card,
      getNotices(),
    ])
    expect(visibleText).toContain('[secret MADEUP_API_TOKEN]')
    expect(visibleText + readStoredFiles()).not.toContain(TOKEN)
  })

  test.each([
    '/sh cat > received',
    '(/sh cat > received && /commit)',
    '/each /sh echo "$ITEM" > received',
    '/each /store $ITEM',
    '/each /sh echo "$ITEM" | /sh cat > received',
  ])('reaches the program in %s', async (reader) => {
    const { typeLine, readProjectFile } = await createSecretFixture()
    await typeLine('/chain save store sh echo "$ARGUMENTS" > received')
    await typeLine(`/chain sh printenv MADEUP_API_TOKEN | ${reader}`)
    expect(readProjectFile('received')).toBe(`${TOKEN}\n`)
  })

  test('is not restored in a reply that quotes its marker', async () => {
    const { typeLine, onPrompt, readProjectFile } = await createSecretFixture()
    onPrompt('/review', () => 'It printed [secret MADEUP_API_TOKEN]')
    await typeLine('/chain sh printenv MADEUP_API_TOKEN | /review | /sh cat > received')
    expect(readProjectFile('received')).toBe('It printed [secret MADEUP_API_TOKEN]\n')
  })

  test('that has changed since it was printed pauses the chain before the program', async () => {
    const { typeLine, getNotices, getSentLines } = await createSecretFixture()
    await typeLine(
      '/chain sh printenv MADEUP_API_TOKEN | /each (/ask Continue? && /sh echo "$ITEM" && /commit)',
    )
    process.env.MADEUP_API_TOKEN = 'madeup-rotated-value'
    await typeLine('/chain yes')
    expect(getSentLines()).toEqual([])
    expectToContainAll(getNotices().at(-1), '$MADEUP_API_TOKEN', 'changed')
  })
})

test('the status and the tab show the last lines of a running command', async () => {
  process.env.MADEUP_API_TOKEN = TOKEN
  const { host, typeLine, getStatus, invokeAction } = await createShellFixture()
  const waitForTabOutput = async (expected, revision) => {
    for (; ; await Bun.sleep(5)) {
      const state = await invokeAction('state', { revision })
      if (state.shellOutput?.endsWith(expected)) return state
    }
  }
  host.shellBlocksClock = false
  await typeLine(
    '/chain sh seq 9; until [ -e next ]; do sleep 0.01; done; printenv MADEUP_API_TOKEN; sleep 600',
  )
  const { shellOutput, revision } = await waitForTabOutput('9')
  expect(shellOutput).toBe('5\n6\n7\n8\n9')
  await Bun.write(join(host.projectDir, 'next'), '')
  await waitForTabOutput('[secret MADEUP_API_TOKEN]', revision)
  expect(await getStatus()).toContain('```\n6\n7\n8\n9\n[secret MADEUP_API_TOKEN]\n```')
  await typeLine('/chain stop')
  expect(await getStatus()).not.toContain('Latest output')
})
