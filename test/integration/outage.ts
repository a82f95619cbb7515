/** Fails all requests with 503 for 30 s, so that Chain cannot observe the running step. */
export async function simulateOutage(host) {
  const previousHandler = host.interceptRequest
  host.interceptRequest = () => [503]
  await host.advanceTime(30_000)
  host.interceptRequest = previousHandler
}
