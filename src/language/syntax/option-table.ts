// The options of a run and of each step. The parser, its errors and the help text all read it.

interface ValueTypes {
  flag: true
  /** In dollars. */
  cost: number
  /** In milliseconds. */
  duration: number
}

export interface OptionDefinition {
  name: `--${string}`
  type: keyof ValueTypes
}

/** Maps an owner (`chain` is the run) and a field of its parsed value to the option. */
const OPTION_TABLE = {
  chain: {
    unattended: { name: '--unattended', type: 'flag' },
    maxCost: { name: '--max-cost', type: 'cost' },
    maxTime: { name: '--max-time', type: 'duration' },
    dryRun: { name: '--dry-run', type: 'flag' },
  },
  retry: { delayMs: { name: '--delay', type: 'duration' } },
  timeout: {},
  each: { keepGoing: { name: '--keep-going', type: 'flag' } },
  'chain rerun': { failed: { name: '--failed', type: 'flag' } },
} as const satisfies Record<string, Record<string, OptionDefinition>>

type OptionTable = typeof OPTION_TABLE
export type OptionOwner = keyof OptionTable

export type OptionValues<Owner extends OptionOwner> = {
  -readonly [Field in keyof OptionTable[Owner]]?: OptionTable[Owner][Field] extends OptionDefinition
    ? ValueTypes[OptionTable[Owner][Field]['type']]
    : never
}

export const OPTION_OWNERS = Object.keys(OPTION_TABLE) as OptionOwner[]

export const listOptions = (owner: OptionOwner): [field: string, option: OptionDefinition][] =>
  Object.entries<OptionDefinition>(OPTION_TABLE[owner])

/** Uses the largest unit that represents `ms` exactly. */
export function serializeDuration(ms: number): string {
  if (ms % 3_600_000 === 0) return `${ms / 3_600_000}h`
  return ms % 60_000 === 0 ? `${ms / 60_000}m` : `${ms / 1_000}s`
}

/** Serializes the options that `values` sets, each followed by a space. */
export function serializeOptions<Owner extends OptionOwner>(
  owner: Owner,
  values: OptionValues<Owner>,
): string {
  const parts = listOptions(owner).map(([field, { name, type }]) => {
    const value = (values as Record<string, number | true | undefined>)[field]
    if (value === undefined) return ''
    if (value === true) return `${name} `
    return `${name} ${type === 'duration' ? serializeDuration(value) : value} `
  })
  return parts.join('')
}
