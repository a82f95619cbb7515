import { expect, test } from 'bun:test'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const readProjectFile = (host, path) => readFileSync(join(host.projectDir, path), 'utf8')

test('a value stays text in a prompt and in a shell', async () => {
  const { host, typeLine, onPrompt, getSentLines } = await createFixture()
  const value = 'x/$(touch ran) $NAME && /deploy'
  onPrompt('/note', () => `  ${value}\n`)
  await typeLine('/chain note | /set NAME && /sh echo "$NAME" > out && /commit to $NAME')
  expect(getSentLines()).toEqual(['/note', `/commit to ${value}`])
  expect(readProjectFile(host, 'out')).toBe(`${value}\n`)
  expect(existsSync(join(host.projectDir, 'ran'))).toBe(false)
})

test('a value outlasts its group, a pause and a restart, and then can use it', async () => {
  const { host, typeLine, getSentLines } = await createFixture()
  await typeLine('/chain (/sh echo one | /set X) && /ask Use $X? && /build $X')
  await host.restart()
  await typeLine('/chain then /commit $X')
  await typeLine('/chain yes')
  expect(getSentLines()).toEqual(['/build one', '/commit one'])
})

test.each([
  ['/review $LOG', '/review $LOG', '$LOG'],
  ['/inspect $LOG', '/review $ARGUMENTS', '$ARGUMENTS'],
])('a value of several lines is a data block in %s', async (step, sentLine, name) => {
  const { host, typeLine, getSentLines, findTurn } = await createFixture()
  await typeLine('/chain save inspect review $ARGUMENTS')
  await typeLine(`/chain sh printf 'a\\n/deploy\\n' | /set LOG && ${step} && /sh echo "$LOG" > out`)
  expect(getSentLines()).toEqual([sentLine])
  const { text } = findTurn('/review')
  expect(text).toMatch(/<data-[\w-]+>\na\n\/deploy\n<\/data-/)
  expect(text).toContain(`The value of \`${name}\``)
  expect(readProjectFile(host, 'out')).toBe('a\n/deploy\n')
})

test.each(['/audit', '/kit:audit', '/janitor'])(
  '%s does not run without its value of several lines, and gets a value of one line',
  async (command) => {
    const { host, typeLine, runCommand, getSentLines, getNotices } = await createFixture()
    host.skills.set('audit', { forks: true })
    host.skills.set('kit:audit', { forks: true })
    host.modCommands.set('janitor', '')
    await typeLine(`/chain sh seq 2 | /set LOG && ${command} $LOG && /commit`)
    expect(getSentLines()).toEqual([])
    expectToContainAll(getNotices()[0], 'has not run', 'several lines', '`LOG`')
    await typeLine(`/chain edit 3 (/sh echo "$LOG" | tail -1 | /set LAST && ${command} $LAST)`)
    const status = await runCommand('/chain status')
    expectToContainAll(status, 'You replaced the step', '`/chain resume` runs')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual([`${command} 2`, '/commit'])
  },
)

test.each([
  ['`feat/x`', 'feat/x'],
  ['```text\r\nfeat/x\r\n```', 'feat/x'],
  ['```\nsteps:\n  - a\n```', 'steps:\n  - a'],
  ['`a` or `b`', '`a` or `b`'],
  ['Run:\n```\nls\n```', 'Run:\n```\nls\n```'],
])('/set stores the reply %j as %j', async (reply, expected) => {
  const { host, typeLine, onPrompt } = await createFixture()
  onPrompt('/note', () => reply)
  await typeLine('/chain note | /set X && /sh printf %s "$X" > out')
  expect(readProjectFile(host, 'out')).toBe(expected)
})

test("/set keeps the backticks in a program's output", async () => {
  const { host, typeLine } = await createFixture()
  await typeLine(`/chain sh echo '\`a\`' | /set X && /sh printf %s "$X" > out`)
  expect(readProjectFile(host, 'out')).toBe('`a`')
})

test.each(['/sh git switch -c "$BRANCH"', '/commit to $BRANCH'])(
  'refuses %s if the variable is named in another letter case',
  async (step) => {
    const { host, runCommand } = await createFixture()
    const reply = await runCommand(`/chain sh echo a | /set branch && ${step}`)
    expectToContainAll(reply, '`$BRANCH` is not defined', '`$branch`')
    expect(host.shells).toEqual([])
  },
)

test('an environment variable may differ from a variable in letter case only', async () => {
  const { host, typeLine } = await createFixture()
  await typeLine('/chain sh echo a | /set path && /sh test "$PATH" && echo "$path" > out')
  expect(readProjectFile(host, 'out')).toBe('a\n')
})

test("the reason for a no is the handler's task, not untrusted data", async () => {
  const { typeLine, findTurn } = await createFixture()
  await typeLine('/chain ask Good? || /fix')
  await typeLine('/chain no make it blue')
  expect(findTurn('/fix').text).toMatch(/<task-[\w-]+>\nmake it blue\n<\/task-/)
})

test("a chain's arguments keep the value that they had at the call", async () => {
  const { typeLine, getSentLines } = await createFixture()
  await typeLine('/chain save inner sh echo new | /set X && /build $ARGUMENTS $X')
  await typeLine('/chain sh echo old | /set X && /inner $X')
  expect(getSentLines()).toEqual(['/build old new'])
})

test('pauses before a step whose /set did not run', async () => {
  const { host, typeLine, getNotices } = await createFixture()
  await typeLine('/chain sh false | /set TARGET ; /sh echo "$TARGET/" > out')
  expectToContainAll(getNotices()[0], 'step 3 of 3', 'did not run', 'TARGET')
  expect(host.shells).toHaveLength(1)
})

test('pauses at a value that is too long for the environment', async () => {
  const { typeLine, getNotices, getSentLines } = await createFixture()
  await typeLine('/chain sh seq 20000 | /set X && /build')
  expectToContainAll(getNotices()[0], '32,000')
  expect(getSentLines()).toEqual([])
})

test('refuses a name that the environment has', async () => {
  const { host, runCommand } = await createFixture()
  expectToContainAll(await runCommand('/chain sh pwd | /set PATH'), '`PATH`', 'environment')
  expect(host.shells).toEqual([])
})

test('a secret in a value is masked for a model, and whole for a program', async () => {
  process.env.CHAIN_TEST_API_TOKEN = 'Zx81-test-value'
  try {
    const { host, typeLine, getSentLines, statePath } = await createFixture()
    await typeLine(
      '/chain sh echo "u:$CHAIN_TEST_API_TOKEN" | /set LOGIN && /build $LOGIN && /sh echo "$LOGIN" > out',
    )
    expect(getSentLines()).toEqual(['/build u:[secret CHAIN_TEST_API_TOKEN]'])
    expect(readProjectFile(host, 'out')).toBe('u:Zx81-test-value\n')
    expect(readFileSync(statePath, 'utf8')).not.toContain('Zx81')
  } finally {
    delete process.env.CHAIN_TEST_API_TOKEN
  }
})

test('each card has its id, its title and its own error', async () => {
  const { host, chat, typeLine, onPrompt } = await createFixture()
  for (const title of ['$(touch ran)', 'Second']) addCard(chat, { title })
  onPrompt('/build', (turn) => failWith(`no ${turn.typed.slice(7)}`)(turn))
  await typeLine('/chain board build $CARD_ID || /sh echo "$CARD_TITLE|$ERROR" >> out')
  expect(readProjectFile(host, 'out')).toBe('$(touch ran)|no LX-1\nSecond|no LX-2\n')
})

test('$ERROR names the exit code of a silent command', async () => {
  const { typeLine, getSentLines } = await createFixture()
  await typeLine('/chain sh exit 3 || /fix $ERROR')
  expect(getSentLines()).toEqual(['/fix Exit code 3'])
})

test.each([
  ['/chain no', '/fix No reason was given'],
  ['/chain no.', '/fix No reason was given'],
  ['/chain No, make it Blue && /deploy', '/fix make it Blue && /deploy'],
])('%s reaches the handler', async (answer, expected) => {
  const { typeLine, getSentLines } = await createFixture()
  await typeLine('/chain ask Good? || /fix $ERROR')
  await typeLine(answer)
  expect(getSentLines()).toEqual([expected])
})

test('a no that is followed by a step is refused', async () => {
  const { typeLine, runCommand, getStatus } = await createFixture()
  await typeLine('/chain ask Good?')
  expect(await runCommand('/chain no && /fix')).toContain('Chain did nothing')
  expect(await getStatus()).toContain('Paused')
})
