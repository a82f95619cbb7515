// A lock file that prevents concurrent installs and uninstalls.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { getErrorCode } from '../shared/errors'
import { createPreconditionError } from './host'

/** True if the process whose pid is in the lock file no longer exists. */
function isStaleLock(lockPath: string): boolean {
  try {
    process.kill(Number(readFileSync(lockPath, 'utf8')), 0)
    return false
  } catch (error) {
    return getErrorCode(error) === 'ESRCH'
  }
}

/** Creates the lock file in `directory`, and removes it when this process exits. */
export function acquireLock(directory: string): void {
  const lockPath = join(directory, '.chain-install.lock')
  mkdirSync(directory, { recursive: true })
  if (isStaleLock(lockPath)) rmSync(lockPath, { force: true })
  try {
    writeFileSync(lockPath, String(process.pid), { flag: 'wx' })
  } catch (error) {
    if (getErrorCode(error) !== 'EEXIST') throw error
    throw createPreconditionError(
      `Another localix-chain process holds ${lockPath}. Wait for it to exit, or delete that file if none is running`,
    )
  }
  process.on('exit', () => rmSync(lockPath, { force: true }))
}
