// The mod is compiled for each chat, so it reads its few fields without a schema library.

export function readJsonField(json: string, ...path: string[]): unknown {
  try {
    return path.reduce((value, key) => value?.[key], JSON.parse(json))
  } catch {
    return undefined
  }
}

export function readJsonString(json: string, ...path: string[]): string | undefined {
  const value = readJsonField(json, ...path)
  return typeof value === 'string' ? value : undefined
}

/** True if `value`, serialized as UTF-8 JSON, exceeds `maxBytes`. */
export function isLargerThan(value: object, maxBytes: number): boolean {
  const json = JSON.stringify(value)
  if (json.length * 3 <= maxBytes) return false
  return json.length > maxBytes || encodeURIComponent(json).replace(/%../g, '.').length > maxBytes
}
