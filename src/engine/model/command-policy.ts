// Decides which commands the model may run. Its input is treated as a prompt injection.
import {
  type Command,
  type CommandCatalog,
  ensureLeadingSlash,
  isChainCommand,
  parseCommand,
  resolveExactName,
  splitWords,
  trimSpaces,
} from '../../language/syntax/command'
import { MAX_MODEL_LINE_LENGTH } from '../../language/syntax/limits'
import type { Settings } from './settings'

export interface CommandCall {
  command: string
  args?: string
}

export interface PolicyContext {
  settings: Settings
  catalog: CommandCatalog
  fromSubagent: boolean
  canAsk: boolean
  reloadsAllowed: boolean
  /** The number of commands the model queued since the last user message or step start. */
  usedCount: number
  /** The queued lines that have not run. */
  queued: readonly string[]
}

export type Denial =
  | { kind: 'disabled' | 'subagent' | 'too-long' | 'own' | 'hidden' | 'stacks' }
  | {
      kind: 'not-a-name' | 'window-only' | 'unlisted' | 'user-only' | 'non-interactive'
      text: string
    }
  | { kind: 'over-limit'; limit: number }

/** `line` is the exact text to submit. */
export type PolicyDecision =
  | { kind: 'run' | 'queued'; line: string }
  | { kind: 'ask'; line: string; isReload: boolean }
  | { kind: 'refuse'; denial: Denial }

const READ_ONLY_LINES = new Set([
  '/usage',
  '/status',
  '/diff',
  '/recap',
  '/hooks',
  '/skills',
  '/mcp',
  '/plugin list',
  '/mini-app list',
  '/loop list',
])
const ALLOWED_WITH_ANY_ARGS = new Set(['help', 'compact'])
const RELOAD_LINES = new Set(['/reload-plugins', '/plugin reload', '/mini-app reload'])
const SESSION_COMMANDS = new Set(['exit', 'quit', 'login', 'logout'])
/**
 * Characters that a confirmation card misrepresents: control, invisible and bidi characters.
 */
const INVISIBLE_CHARACTERS = /[^\P{C}\n\t]|[\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}\u2800]/u
/**
 * Joiners and variation selectors inside an emoji or non-Latin word, where they are visible.
 */
const SHAPING_CHARACTERS =
  /(?<=\p{Extended_Pictographic})\uFE0F|(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\uFE0F?)\u200D(?=\p{Extended_Pictographic})|(?<=[^\P{L}\p{sc=Latin}]\p{M}?)[\u200C\u200D](?=[^\P{L}\p{sc=Latin}])/gu

const formatCommandLine = ({ name, args }: Command): string =>
  args ? `/${name} ${args}` : `/${name}`

function validateName(name: string, catalog: CommandCatalog): Denial | undefined {
  const entry = catalog.get(name)
  if (isChainCommand(name)) return { kind: 'own' }
  if (SESSION_COMMANDS.has(name) || entry?.kind === 'window')
    return { kind: 'window-only', text: name }
  if (!entry) return { kind: 'unlisted', text: name }
  return entry.userOnly ? { kind: 'user-only', text: name } : undefined
}

function validateArguments({ name, args }: Command, catalog: CommandCatalog): Denial | undefined {
  if (INVISIBLE_CHARACTERS.test(args.replace(SHAPING_CHARACTERS, ''))) return { kind: 'hidden' }
  // A plugin's skill also has an unlisted short name, so any command name in `args` may stack.
  const isStacked = catalog.get(name)?.kind === 'prompt' && parseCommand(args)
  return isStacked ? { kind: 'stacks' } : undefined
}

/** Returns the command with its canonical name, or the reason why it may never run. */
function validateCall(
  call: CommandCall,
  { settings, catalog, fromSubagent }: PolicyContext,
): Command | Denial {
  if (!settings.selfCommand) return { kind: 'disabled' }
  if (fromSubagent) return { kind: 'subagent' }
  const { command: name, args = '' } = call
  if (name.length + args.length > MAX_MODEL_LINE_LENGTH) return { kind: 'too-long' }
  const command =
    trimSpaces(name) && parseCommand(`${ensureLeadingSlash(name)} ${args.replaceAll('\r\n', '\n')}`)
  if (!command) return { kind: 'not-a-name', text: name }
  const denial = validateName(command.name, catalog) ?? validateArguments(command, catalog)
  return denial ?? { ...command, name: getCanonicalName(command.name, catalog) }
}

const getCanonicalName = (name: string, catalog: CommandCatalog): string =>
  catalog.get(name)?.name ?? name

function isAllowed(
  { name }: Command,
  words: string[],
  { settings, catalog }: PolicyContext,
): boolean {
  return settings.allow.some(
    ([first = '', ...rest]) =>
      getCanonicalName(first, catalog) === name && rest.every((word, i) => word === words[i]),
  )
}

/** Where a host lacks one of these commands, a skill may have its name. */
const isHarmlessBuiltin = ({ name }: Command, line: string, catalog: CommandCatalog): boolean =>
  catalog.get(name)?.kind === 'core' &&
  (READ_ONLY_LINES.has(line) || ALLOWED_WITH_ANY_ARGS.has(name))

function classifyCommand(
  command: Command,
  policyContext: PolicyContext,
): PolicyDecision & { line: string } {
  const words = splitWords(command.args.toLowerCase())
  const normalizedLine = formatCommandLine({ name: command.name, args: words.join(' ') })
  const isReload = RELOAD_LINES.has(normalizedLine)
  const line =
    isReload || READ_ONLY_LINES.has(normalizedLine)
      ? normalizedLine
      : formatCommandLine({
          ...command,
          name: resolveExactName(policyContext.catalog, command.name),
        })
  const isPreapproved =
    isHarmlessBuiltin(command, normalizedLine, policyContext.catalog) ||
    (isReload && policyContext.reloadsAllowed) ||
    isAllowed(command, words, policyContext)
  return isPreapproved ? { kind: 'run', line } : { kind: 'ask', line, isReload }
}

export function evaluatePolicy(call: CommandCall, policyContext: PolicyContext): PolicyDecision {
  const command = validateCall(call, policyContext)
  if ('kind' in command) return { kind: 'refuse', denial: command }
  const decision = classifyCommand(command, policyContext)
  const limit = policyContext.settings.maxSelfCommands
  if (policyContext.queued.includes(decision.line)) return { kind: 'queued', line: decision.line }
  if (policyContext.usedCount >= limit)
    return { kind: 'refuse', denial: { kind: 'over-limit', limit } }
  if (decision.kind === 'ask' && !policyContext.canAsk)
    return { kind: 'refuse', denial: { kind: 'non-interactive', text: decision.line } }
  return decision
}
