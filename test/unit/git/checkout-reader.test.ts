import { afterEach, expect, test } from 'bun:test'
import { mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createCheckoutReader } from '../../../src/git/checkout-reader'
import { nodeGit } from '../../../src/hosts/node/git'
import { hasChanges } from '../../../src/shared/checkout'
import { initRepository } from '../../git-repository'

const reader = createCheckoutReader(nodeGit, ['.localix/cache'])
const directories = []

afterEach(() => {
  for (const directory of directories.splice(0)) rmSync(directory, { recursive: true })
})

function createDirectory() {
  directories.push(realpathSync(mkdtempSync(join(tmpdir(), 'chain-git-'))))
  return directories.at(-1)
}

/** Returns what `script` changes in a repository that `setupScript` prepared. */
async function measureChanges(setupScript, script, initScript) {
  const root = createDirectory()
  const runScript = initRepository(root, initScript)
  runScript(setupScript)
  const baseline = await reader.takeSnapshot(root)
  runScript(script)
  return { ...(await reader.readChanges(root, JSON.parse(JSON.stringify(baseline)))), baseline }
}

test('a sub-directory and a symbolic link have the same root, and a worktree has its own', async () => {
  const [root, outside] = [createDirectory(), createDirectory()]
  initRepository(root)(`mkdir sub; git worktree add -q ${outside}/worktree`)
  symlinkSync(join(root, 'sub'), join(outside, 'link'))
  const paths = [root, `${root}/sub`, `${outside}/link`, `${outside}/worktree`, outside]
  expect(await Promise.all(paths.map((path) => reader.findRoot(path)))).toEqual([
    root,
    root,
    root,
    `${outside}/worktree`,
    undefined,
  ])
})

test('there is no root if git is not installed', async () => {
  const root = createDirectory()
  initRepository(root)
  const { PATH } = process.env
  process.env.PATH = root
  try {
    expect(await reader.findRoot(root)).toBeUndefined()
  } finally {
    process.env.PATH = PATH
  }
})

test("a repository that git refuses is an error with git's message", async () => {
  const root = createDirectory()
  initRepository(root)('echo "[broken" >> .git/config')
  expect(await reader.findRoot(root).catch(String)).toContain('bad config line')
})

test.each([
  ['nothing', 'echo 1 > dirty', 'true'],
  ['a rewrite with the same content', 'echo 1 > dirty', 'echo 2 > dirty; echo 1 > dirty'],
  ['staging', 'echo 1 > dirty', 'git add dirty'],
  ['an ignored file', 'echo build > .gitignore', 'touch build'],
  ['the cache', 'true', 'mkdir -p {.,a}/.localix/cache; touch {.,a}/.localix/cache/x'],
  ['a commit that is reset', 'true', 'git commit -qm x --allow-empty; git reset -q --hard @^'],
])('%s is no change', async (_name, setupScript, script) => {
  expect(hasChanges(await measureChanges(setupScript, script))).toBe(false)
})

test.each([
  ['an edit of a dirty file', 'echo 1 | tee app.txt other', 'echo 2 > app.txt', ['app.txt']],
  ['a deletion', 'echo 1 > app.txt', 'rm app.txt', ['app.txt']],
  ['a mode change', 'echo 1 > app.txt', 'chmod +x app.txt', ['app.txt']],
  ['a rename', 'true', 'git mv app.txt new.txt', ['app.txt', 'new.txt']],
  ['a new link target', 'ln -s a link', 'ln -sf b link', ['link']],
  ['a large file', 'seq 200000 > large', 'echo 1 >> large', ['large']],
  ['a nested repository', 'git init -q nested; touch nested/a', 'touch nested/b', ['nested/']],
  [
    'a merge conflict',
    'git switch -qc b; echo b > app.txt; git commit -qam b; git switch -q main; echo m > app.txt; git commit -qam m',
    '! git merge b',
    ['app.txt'],
  ],
  [
    'unusual names',
    String.raw`for name in ' a  b' -x café $'new\nline'; do echo 1 > "./$name"; done`,
    'for name in *; do [ "$name" = app.txt ] || echo 2 > "./$name"; done',
    [' a  b', '-x', 'café', 'new\nline'],
  ],
])('%s is uncommitted', async (_name, setupScript, script, expected) => {
  expect((await measureChanges(setupScript, script)).uncommittedFiles.first).toEqual(expected)
})

test.if(process.platform === 'linux')('a name that is not UTF-8 is compared too', async () => {
  const changes = await measureChanges(String.raw`echo 1 > $'\xff'`, String.raw`echo 2 > $'\xff'`)
  expect(changes.uncommittedFiles.first).toEqual(['\uFFFD'])
})

test('uncommitted work that is discarded is reverted, and work that is committed is not', async () => {
  const changes = await measureChanges(
    'echo 1 | tee app.txt notes kept',
    'git restore app.txt; rm notes; git add kept; git commit -qm "Añadir"',
  )
  expect(changes.revertedFiles.first).toEqual(['app.txt', 'notes'])
  expect(changes.committedFiles.first).toEqual(['kept'])
  expect(changes.commits.first).toEqual([expect.stringMatching(/^[\da-f]{7} Añadir$/)])
})

test('the first commit of an unborn branch is listed', async () => {
  const changes = await measureChanges('true', 'touch a; git add a; git commit -qm one', 'true')
  expect(changes.oldHead).toEqual({ branch: 'main' })
  expect([changes.commits.count, changes.committedFiles.first]).toEqual([1, ['a']])
})

test('a detached HEAD has no branch, and a switch alone is a change', async () => {
  const changes = await measureChanges('git switch -q --detach', 'git switch -qc topic')
  expect([changes.oldHead.branch, changes.newHead.branch]).toEqual([undefined, 'topic'])
  expect([changes.commits.count, hasChanges(changes)]).toEqual([0, true])
})

test('thousands of files are counted, and the stored data is bounded', async () => {
  const script = 'touch $(seq -f file-%04g 3000)'
  const { uncommittedFiles } = await measureChanges('true', script)
  expect([uncommittedFiles.count, uncommittedFiles.first.length]).toEqual([3000, 20])
  expect(hasChanges(await measureChanges(script, 'true'))).toBe(false)
  const changes = await measureChanges(script, 'echo 1 | tee file-0001 file-3000')
  expect(changes.uncommittedFiles.first).toEqual(['file-0001'])
  expect(changes.hasUnlistedChanges).toBe(true)
  expect(changes.baseline.fileDigests).not.toContain('file-2001')
})

test('reading writes nothing to the repository, even if the index is outdated', async () => {
  const root = createDirectory()
  const runScript = initRepository(root, 'touch app.txt; git add -A; git commit -qm base')
  const baseline = await reader.takeSnapshot(root)
  runScript('git commit -qm next --allow-empty; touch -t 200001010000 app.txt; touch new')
  const hashRepository = () => runScript('find .git -type f -exec cksum {} + | sort')
  const expected = hashRepository()
  await reader.readChanges(root, baseline)
  expect(hashRepository()).toBe(expected)
})
