// Runs the cases on Claude Code, with Chain installed from the packed tarball into an empty HOME.
// Each case gets a project directory and a Claude Code process of its own.
import { expect } from 'bun:test'
import { join } from 'node:path'
import { installTarball } from '../install-tarball'
import { createEnvironment } from './environment'
import { ClaudeCodeSession } from './session'

export class ClaudeCodeDriver {
  #session
  #sessionCount = 0

  /** `mode` is `stream` or `acp`. */
  constructor(mode) {
    this.mode = mode
    this.name = `Claude Code (${mode})`
    this.capabilities = ['claude-code', 'real-clock', mode]
  }

  async start() {
    this.environment = createEnvironment((body) => this.#session.respond(body))
    const { home, env } = this.environment
    const program = await installTarball(home)
    const { exitCode, stdout } = await Bun.$`${program} install`
      .env(env)
      .cwd(home)
      .quiet()
      .nothrow()
    expect(exitCode, String(stdout)).toBe(0)
  }

  async openSession() {
    const directory = join(this.environment.home, `project-${++this.#sessionCount}`)
    this.#session = new ClaudeCodeSession({ ...this.environment, directory }, this.mode)
    await this.#session.connect()
    return this.#session
  }

  stop = () => this.environment?.close()
}
