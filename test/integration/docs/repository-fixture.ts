import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { createFixture } from '../fixture'

/** Creates a git repository whose `npm test` fails while the number in `bugs` is above 0. */
export async function createRepositoryFixture(bugs = 0) {
  const fixture = await createFixture()
  const cwd = fixture.host.projectDir
  const git = (...args) => {
    const { stdout, stderr, success } = Bun.spawnSync(['git', ...args], { cwd })
    if (!success) throw new Error(String(stderr))
    return String(stdout).trimEnd()
  }
  const write = (path, text) => {
    mkdirSync(dirname(join(cwd, path)), { recursive: true })
    writeFileSync(join(cwd, path), String(text))
  }
  const read = (path) => readFileSync(join(cwd, path), 'utf8')
  const commit = (message) =>
    void (git('add', '-A', '--', ':!.localix/cache'), git('commit', '-qnm', message))
  git('init', '-qb', 'main')
  git('config', 'user.name', 'Test')
  git('config', 'user.email', 'test@example.com')
  git('config', 'commit.gpgSign', 'false')
  const scripts = { test: 'echo "$(cat bugs) failing"; exit $(cat bugs)' }
  write('package.json', JSON.stringify({ scripts }))
  write('.npmrc', 'update-notifier=false\n')
  write('.gitignore', '.env\n')
  for (const path of ['a.ts', 'my notes.md']) write(path, 'old\n')
  write('bugs', bugs)
  commit('Start')
  const fixOne = () => write('bugs', Number(read('bugs')) - 1)
  const everywhere = () =>
    fixture.host.sentLines.map(({ chat, line }) => [chat.seq, line].join(' '))
  return { ...fixture, cwd, git, write, read, commit, fixOne, everywhere }
}
