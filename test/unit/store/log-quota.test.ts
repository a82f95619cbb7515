import { expect, test } from 'bun:test'
import { LogQuota, MAX_CHAT_LOG_BYTES } from '../../../src/store/log-quota'

/** Each file has a third of the limit. */
function createQuota(initialNames) {
  const names = new Set(initialNames)
  const files = {
    listDirectory: async () => [...names],
    getFileSize: async () => Math.floor(MAX_CHAT_LOG_BYTES / 3),
    removeFile: async (path) => void names.delete(path.slice(1)),
  }
  const quota = new LogQuota(files, '')
  const addFailureLog = (name) => {
    names.add(name)
    return quota.addLog(`/${name}`, false)
  }
  return { names, quota, addFailureLog }
}

test('logs of an earlier process count, and are deleted in numeric order', async () => {
  const initialNames = ['run-10-1.log', 'run-9-10.log', 'run-9-2.log', 'run-1.jsonl']
  const { names, addFailureLog } = createQuota(initialNames)
  await addFailureLog('run-10-2.log')
  expect([...names]).toEqual(['run-10-1.log', 'run-9-10.log', 'run-1.jsonl', 'run-10-2.log'])
})

test('a log that was pruned with its run no longer counts', async () => {
  const { names, quota, addFailureLog } = createQuota(['run-1-1.log', 'run-2-1.log'])
  await addFailureLog('run-3-1.log')
  await quota.removeFile('/run-2-1.log')
  await addFailureLog('run-3-2.log')
  expect([...names]).toEqual(['run-1-1.log', 'run-3-1.log', 'run-3-2.log'])
})

test('a log whose chat directory was deleted is ignored', async () => {
  const rejectAsMissing = () => Promise.reject(Object.assign(new Error(), { code: 'ENOENT' }))
  const quota = new LogQuota({ listDirectory: rejectAsMissing, getFileSize: rejectAsMissing }, '')
  expect(await quota.addLog('/run-1-1.log', true)).toBeUndefined()
})
