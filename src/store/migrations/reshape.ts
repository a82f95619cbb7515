// Combinators that rename the fields and kinds of parsed JSON. A value of an unexpected type is
// returned unchanged, so that the schema that validates the result reports it.

export type Reshape = (value: unknown) => unknown

/** A field's new name, a function for its value, or both. Unlisted fields are copied. */
export type FieldChanges = Record<string, string | Reshape | [newName: string, reshape: Reshape]>

export const isJsonObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export function reshapeObject(changes: FieldChanges): Reshape {
  const changesByName = new Map(Object.entries(changes))
  const reshapeField = ([name, value]: [string, unknown]): [string, unknown] => {
    const change = changesByName.get(name) ?? name
    if (typeof change === 'string') return [change, value]
    return Array.isArray(change) ? [change[0], change[1](value)] : [name, change(value)]
  }
  return (value) =>
    isJsonObject(value) ? Object.fromEntries(Object.entries(value).map(reshapeField)) : value
}

export const reshapeArray =
  (reshapeElement: Reshape): Reshape =>
  (value) =>
    Array.isArray(value) ? value.map(reshapeElement) : value

export function renameValues(newValues: Record<string, string>): Reshape {
  const valuesByOldValue = new Map<unknown, string>(Object.entries(newValues))
  return (value) => valuesByOldValue.get(value) ?? value
}
