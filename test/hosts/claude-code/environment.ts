// An empty HOME and the environment in which Claude Code talks to nothing but the scripted API.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startMessagesApi } from './messages-api'

const API_KEY = 'sk-ant-test-00000000000000000000'
const APPROVED_KEY_LENGTH = 20

export function createEnvironment(respond) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'chain-claude-')))
  const directory = join(home, 'project')
  mkdirSync(directory)
  const api = startMessagesApi(respond)
  const config = {
    hasCompletedOnboarding: true,
    projects: { [directory]: { hasTrustDialogAccepted: true } },
    customApiKeyResponses: { approved: [API_KEY.slice(-APPROVED_KEY_LENGTH)] },
  }
  writeFileSync(join(home, '.claude.json'), JSON.stringify(config))
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    SHELL: '/bin/bash',
    TERM: 'xterm-256color',
    ANTHROPIC_BASE_URL: api.url,
    ANTHROPIC_API_KEY: API_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    CHAIN_TEST_TOKEN: process.env.CHAIN_TEST_TOKEN,
    CLAUDE_CODE_EXECUTABLE: Bun.which('claude'),
  }
  async function close() {
    await api.stop()
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  }
  return { home, directory, env, close }
}
