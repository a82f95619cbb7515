// Parses the options of a run or a step.
import * as z from 'zod/mini'
import { SPACE_PATTERN, splitFirstWord, trimSpaces } from '../syntax/command'
import {
  listOptions,
  type OptionDefinition,
  type OptionOwner,
  type OptionValues,
} from '../syntax/option-table'
import { ParseError } from '../syntax/parse-error'

export const optionsSchema = z.object({
  unattended: z.optional(z.literal(true)),
  /** In dollars. */
  maxCost: z.optional(z.number()),
  /** In milliseconds. */
  maxTime: z.optional(z.number()),
})
export type RunOptions = z.infer<typeof optionsSchema>

/** Includes the dashes that editors substitute for `--`. */
const DASHES = '[-‐‑–—−－]'
const OPTION = new RegExp(`^${DASHES}{1,2}([a-z][^=]*)(?:=(.*))?$`, 'i')
const NUMBER = String.raw`(\d{1,9}(?:\.\d+)?|\.\d+)`
const COST = new RegExp(String.raw`^\$?${NUMBER}(?:\$|usd|dollars?)?$`)
const buildUnitPattern = (units: string): string => `(?:${NUMBER}(?:${units}))?`
const TIME = new RegExp(
  `^${['d|days?', 'h|hrs?|hours?', 'm|mins?|minutes?', 's|secs?|seconds?'].map(buildUnitPattern).join('')}$`,
)
const UNIT_MS = [86_400_000, 3_600_000, 60_000, 1_000]
const UNIT_WORD = /^(?:[dhms]|days?|hrs?|hours?|mins?|minutes?|secs?|seconds?|usd|dollars?)$/i
const EQUALS = new RegExp(`^=${SPACE_PATTERN}*`)

const normalizeName = (name: string): string =>
  name.toLowerCase().replace(new RegExp(`${DASHES}|_`, 'g'), '')

const findOption = (owner: OptionOwner, name: string): [string, OptionDefinition] | undefined =>
  listOptions(owner).find(([, option]) => normalizeName(option.name) === normalizeName(name))

export const isOption = (word: string, owner: OptionOwner = 'chain'): boolean =>
  findOption(owner, OPTION.exec(word)?.[1] ?? '') !== undefined

const normalizeValue = (value: string): string =>
  value
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^["'“‘]|["'”’]$/g, '')

function parseCost(text: string, name: string): number {
  const dollars = Number(COST.exec(normalizeValue(text))?.[1])
  if (dollars > 0) return dollars
  throw new ParseError({ kind: 'invalidCost', text, name })
}

function parseDuration(text: string, name: string): number {
  const parts = TIME.exec(normalizeValue(text))
  const ms = Math.round(
    UNIT_MS.reduce((sum, unit, i) => sum + unit * Number(parts?.[i + 1] ?? 0), 0),
  )
  if (ms > 0) return ms
  throw new ParseError({ kind: 'invalidTime', text, name })
}

/** Accepts a space before the unit, as in `30 min`. */
function splitOptionValue(text: string): [value: string, rest: string] {
  const [value, rest] = splitFirstWord(trimSpaces(text).replace(EQUALS, ''))
  const [unit, afterUnit] = splitFirstWord(rest)
  return /\d$/.test(value) && UNIT_WORD.test(unit) ? [value + unit, afterUnit] : [value, rest]
}

/** Parses the duration that starts `text`. `name` is the option or step that takes it. */
export function parseLeadingDuration(text: string, name: string): [ms: number, rest: string] {
  const [value, rest] = splitOptionValue(text)
  return [parseDuration(value, name), rest]
}

function parseOptionValue(
  { name, type }: OptionDefinition,
  text: string,
): [number | true, rest: string] {
  if (type === 'flag') return [true, text]
  if (type === 'duration') return parseLeadingDuration(text, name)
  const [value, rest] = splitOptionValue(text)
  return [parseCost(value, name), rest]
}

/** Returns `parsedOptions` merged with the options that start `text`, and the remaining text. */
export function parseOptions<Owner extends OptionOwner>(
  owner: Owner,
  text: string,
  parsedOptions: OptionValues<Owner> = {},
): [OptionValues<Owner>, rest: string] {
  const [word, afterWord] = splitFirstWord(text.replace(/^\\[ \t]*\r?\n/, ''))
  const [, name, inlineValue] = OPTION.exec(word) ?? []
  if (!name) return [parsedOptions, trimSpaces(text)]
  const [field = '', option] = findOption(owner, name) ?? []
  if (!option || (option.type === 'flag' && inlineValue !== undefined))
    throw new ParseError({ kind: 'unknownOption', text: word, owner })
  if (field in parsedOptions) throw new ParseError({ kind: 'repeatedOption', text: word })
  const [value, rest] = parseOptionValue(option, [inlineValue, afterWord].join(' '))
  return parseOptions(owner, rest, { ...parsedOptions, [field]: value })
}
