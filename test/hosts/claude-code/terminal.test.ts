// A smoke test of Claude Code's terminal UI, through a pseudo-terminal.
import { expect, onTestFinished, test } from 'bun:test'
import { cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { waitUntil } from '../wait'
import { createEnvironment } from './environment'
import { ClaudeCodeSession } from './session'

const PLUGIN_DIRECTORY = join(import.meta.dir, '../../../dist/claude-code')
const TIMEOUT_MS = 120_000

/** `waitForText` searches the output since the last line. It ignores spaces, which are cursor moves. */
function openTerminal({ directory, env, home }) {
  // The terminal UI writes type declarations into the plugin's directory, so it gets a copy.
  const pluginDirectory = join(home, 'chain')
  cpSync(PLUGIN_DIRECTORY, pluginDirectory, { recursive: true })
  const decoder = new TextDecoder()
  let output = ''
  const data = (_terminal, bytes) => void (output += decoder.decode(bytes, { stream: true }))
  const child = Bun.spawn(['claude', '--plugin-dir', pluginDirectory], {
    cwd: directory,
    env,
    terminal: { cols: 160, rows: 50, data },
  })
  // The UI draws only the cells that change, and a new width makes it draw the whole screen.
  let redrawCount = 0
  const redrawTimer = setInterval(() => child.terminal.resize(160 + (++redrawCount % 2), 50), 700)
  const removeSpaces = (text) => Bun.stripANSI(text).replaceAll(/\s/g, '')
  const waitForText = (text) =>
    waitUntil(`the terminal shows "${text}"`, () =>
      removeSpaces(output).includes(removeSpaces(text)),
    ).catch((error) => {
      throw new Error(
        `${error.message}\n${Bun.stripANSI(output).slice(-3000).replaceAll('\r', '\n')}`,
      )
    })
  async function typeLine(line) {
    output = ''
    child.terminal.write(`\x1b[200~${line}\x1b[201~`)
    await waitForText(line.slice(-12))
    output = ''
    child.terminal.write('\r')
  }
  async function close() {
    clearInterval(redrawTimer)
    child.kill('SIGKILL')
    await child.exited
  }
  return { typeLine, waitForText, getOutput: () => output, close }
}

test.skipIf(!process.env.CHAIN_TEST_CLAUDE_MODE)(
  'the terminal runs a chain, shows its progress, and answers during a turn',
  async () => {
    const environment = createEnvironment((body) => session.respond(body))
    const session = new ClaudeCodeSession(environment, 'terminal')
    const terminal = openTerminal(environment)
    onTestFinished(() => terminal.close().then(environment.close))
    const review = session.blockSkill('review')
    session.scriptSkill('audit', 'Two findings.')
    await terminal.waitForText('❯')

    await terminal.typeLine('/chain sh sleep 0.3 && /model haiku && /review && /clear && /audit')
    await review.waitForStart()
    await terminal.waitForText('Running step 3 of 5: /review')
    await terminal.typeLine('/chain then /sh touch out && /commit')
    await terminal.waitForText('Added')
    review.release()
    await terminal.waitForText('Finished')
    expect(session.getSkillCalls()).toEqual(['review', 'audit', 'commit'])
    expect(session.readFile('out')).toBe('')
    expect(session.turns.at(-1).modelId).toContain('haiku')
    expect(session.requests.at(-1)).not.toContain('review[')

    session.scriptSkill('fix', { text: 'Chain step failed: 3 tests FAILED' })
    await terminal.typeLine('/fix now && /deploy')
    await terminal.waitForText('Paused at step 1 of 2')
    await terminal.waitForText('skips it')
    expect(terminal.getOutput()).not.toContain('\uFFFD')
    expect(session.getSkillCalls().at(-1)).toBe('fix now')
    const settingsPath = join(environment.home, '.claude/settings.json')
    expect(existsSync(settingsPath) ? readFileSync(settingsPath, 'utf8') : '').not.toContain(
      'haiku',
    )
  },
  TIMEOUT_MS,
)
