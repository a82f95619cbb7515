// Real git repositories for tests.
import { execFileSync } from 'node:child_process'

/** Runs `script` in `directory`, independently of the user's git configuration. */
const runBash = (directory, script) =>
  execFileSync('bash', ['-ec', script], {
    cwd: directory,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' },
  }).trim()

/** Creates a repository on `main`, then runs `script`. Returns a function that runs more scripts. */
export function initRepository(
  directory,
  script = 'echo base > app.txt; git add -A; git commit -qm base',
) {
  runBash(
    directory,
    `git init -qb main; git config user.name Test; git config user.email test@example.invalid
     git config commit.gpgsign false; ${script}`,
  )
  return (nextScript) => runBash(directory, nextScript)
}
