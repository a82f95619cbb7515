const POLL_INTERVAL_MS = 50

/** Polls `condition` until it returns a truthy value, and returns that value. */
export async function waitUntil(description, condition, timeoutMs = 30_000) {
  const deadline = performance.now() + timeoutMs
  for (;;) {
    const value = await condition()
    if (value) return value
    if (performance.now() > deadline)
      throw new Error(`Timed out after ${timeoutMs} ms waiting until ${description}`)
    await Bun.sleep(POLL_INTERVAL_MS)
  }
}
