// Runs bash for what the mod API lacks.
import type { Api } from './types'

/** The `bash` on Windows' PATH is WSL's, which has other paths and tools. */
const WINDOWS_BASH_PATH = 'C:\\Program Files\\Git\\bin\\bash.exe'

export const getBashPath = (platform: string | undefined): string =>
  platform === 'windows' ? WINDOWS_BASH_PATH : 'bash'

export class Bash {
  constructor(readonly path: string) {}

  /** Runs `script` with `args` as `$1` onward, and returns its stdout. Rejects if it fails. */
  async runScript(api: Api, script: string, args: string[] = [], stdin?: string): Promise<string> {
    const argv = [this.path, '--norc', '-c', script, 'bash', ...args]
    const { exitCode, stdout, stderr } = await api.process.run(argv, {
      stdin,
      env: { BASH_ENV: '' },
    })
    if (exitCode !== 0) throw new Error(stderr.trim() || `bash exited with code ${exitCode}`)
    return stdout
  }

  /**
   * Keeps the hook of `api` waiting on a child process until the result is disposed. Claude Code
   * ends a hook after 10 s of its own time, and does not count such a wait.
   */
  async waitOnChild(api: Api): Promise<AsyncDisposable> {
    const argv = [this.path, '--norc', '-c', 'read -r']
    const { token } = await api.process.open({ argv, env: { BASH_ENV: '' } })
    // Both calls reject if Claude Code already ended the child, which needs no handling.
    api.process.read({ token }).catch(() => {})
    return { [Symbol.asyncDispose]: () => api.process.close({ token }).catch(() => {}) }
  }
}
