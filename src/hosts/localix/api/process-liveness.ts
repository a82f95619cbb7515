/** Localix's port changes between launches, so a recorded address is valid only while `pid` exists. */
export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}
