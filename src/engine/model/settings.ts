// Parses and clamps the settings. The host validates neither their types nor their ranges.
import * as z from 'zod/mini'
import { ensureLeadingSlash, splitWords } from '../../language/syntax/command'
import { MAX_SELF_COMMANDS } from '../../language/syntax/limits'

export interface Settings {
  inlineChains: boolean
  selfCommand: boolean
  shell: boolean
  /** Each allowed prefix as lower-case words, without the leading slash. */
  allow: string[][]
  maxSelfCommands: number
}

const DEFAULT_SELF_COMMANDS = 10

const trimmedString = z.string().check(z.trim())
/** Defaults to true. An unparsable value is false. */
const toggleSchema = z.catch(z._default(z.union([z.boolean(), z.stringbool()]), true), false)
const numberSchema = z.union([
  z.number(),
  z.pipe(trimmedString.check(z.minLength(1)), z.coerce.number()),
])

const configSchema = z.object({
  inlineChains: toggleSchema,
  selfCommand: toggleSchema,
  shell: toggleSchema,
  allow: z.catch(z.string(), ''),
  maxSelfCommands: z.catch(numberSchema, DEFAULT_SELF_COMMANDS),
})

function parsePrefixes(list: string): string[][] {
  return list
    .toLowerCase()
    .split(/[,，\n\r]/)
    .map((entry) => splitWords(ensureLeadingSlash(entry.replace(/["'`“”‘’]/g, '')).slice(1)))
    .filter((words) => words.length > 0)
}

export function parseSettings(config: Record<string, unknown>): Settings {
  const { allow, maxSelfCommands, ...toggles } = configSchema.parse(config)
  const clampedLimit = Math.min(Math.max(Math.floor(maxSelfCommands), 0), MAX_SELF_COMMANDS)
  return { ...toggles, allow: parsePrefixes(allow), maxSelfCommands: clampedLimit }
}
