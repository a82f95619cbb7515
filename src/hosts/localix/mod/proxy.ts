// A mod uses Bun's fetch, which proxies even loopback requests unless NO_PROXY lists the host.

const LOOPBACK = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)$/

export const isLoopback = (baseUrl: string): boolean => LOOPBACK.test(baseUrl)

/** Returns `baseUrl` with a host name that `noProxy` exempts, if there is one. */
export function getProxyExemptUrl(baseUrl: string, noProxy: string): string | undefined {
  const [, host = '', port = ''] = LOOPBACK.exec(baseUrl) ?? []
  const entries = noProxy.toLowerCase().split(/[\s,]+/)
  const isExempt = (name: string): boolean => {
    const ranges = name === '127.0.0.1' ? ['127.0.0.0/8', '127.0.0.1/8', '127.0.0.1/32'] : []
    return ['*', name, name + port, ...ranges].some((entry) => entries.includes(entry))
  }
  const name = [host, '127.0.0.1', 'localhost'].find(isExempt)
  return name && `http://${name}${port}`
}
