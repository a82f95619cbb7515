// The one table of Chain's commands, for the mod and the tab.
import type { ResumeAction } from '../engine/model/events'
import { isOption } from '../language/parser/options'
import { CONTROL_ALIASES } from '../language/parser/syntax-errors'
import {
  isOneOf,
  SHADOWABLE_SUBCOMMANDS,
  SPACE_PATTERN,
  splitFirstWord,
  splitWords,
  SUBCOMMANDS,
  trimSpaces,
} from '../language/syntax/command'
import { userErrors } from '../messages/user/user-errors'
import type { PendingRequest } from '../runner/runtime'
import { UserError } from '../shared/user-error'
import { getHelpText, getReportText, getStatusText, resumeChain } from './control'
import { editChain } from './edit'
import { listChains } from './list'
import { forgetChain, saveChain } from './named-chains'
import { requireCompleteNames } from './planning'
import { rerunChain } from './rerun'
import { addSteps, queueSelfCommand, startChain } from './start'
import { stopChain } from './stop'

/** `entryPoint` is the command as typed, for use in suggested corrections. */
type Handler = (
  pendingRequest: PendingRequest,
  args: string,
  entryPoint: string,
) => string | Promise<string>

const RESUME_ACTIONS = ['again', 'skip', 'next', 'yes', 'no'] as const
const FIRST_WORD = new RegExp(`^([a-z-]+)(?=$|${SPACE_PATTERN}|[&|;.!?]|[,:] )`, 'i')
const SUBCOMMAND_AFTER_OPTIONS = new RegExp(
  `^(.{0,200}?)${SPACE_PATTERN}(board|then)(?=${SPACE_PATTERN})`,
  'i',
)

/** Trims and lower-cases `args`, and removes trailing punctuation. */
const normalizeWord = (args: string): string =>
  trimSpaces(args)
    .replace(/(?<![.!?])[.!?]+$/, '')
    .normalize('NFKC')
    .toLowerCase()

const withoutArguments =
  (word: string, handler: (pendingRequest: PendingRequest) => Promise<string>): Handler =>
  (pendingRequest, args) => {
    if (normalizeWord(args)) throw new UserError(userErrors.formatUnexpectedArgument(word, args))
    return handler(pendingRequest)
  }

function parseResumeAction(args: string): ResumeAction | undefined {
  const word = normalizeWord(args)
  if (word && !isOneOf(RESUME_ACTIONS, word))
    throw new UserError(userErrors.formatInvalidResume(args))
  return isOneOf(RESUME_ACTIONS, word) ? word : undefined
}

/** Drops the punctuation of `no, because …`. Refuses `no && /fix`, whose step would not run. */
function parseReason(args: string): string {
  if (/^(?:[&|]|;\s*\/)/.test(args))
    throw new UserError(userErrors.formatUnexpectedArgument('no', args))
  return args.replace(/^[.!?,:;]+(?:\s+|$)/, '')
}

function parseRunOrdinal(args: string): number {
  const word = normalizeWord(args) || '1'
  if (!/^[1-9]\d*$/.test(word)) throw new UserError(userErrors.formatInvalidReport(args))
  return Number(word)
}

/** True if a command or a named chain has `name`. Throws if that cannot be known. */
async function isShadowed(pendingRequest: PendingRequest, name: string): Promise<boolean> {
  const { catalog, saved, project } = await requireCompleteNames(pendingRequest)
  return catalog.has(name) || saved.includes(name) || project.includes(name)
}

const handleChainCommand: Handler = async (pendingRequest, text, entryPoint) => {
  const [word, args] = splitFirstWord(text)
  const name = normalizeWord(word)
  // A stop or a later line must supersede this request while the name is being resolved.
  pendingRequest.startsWork = name !== 'list'
  return SHADOWABLE_SUBCOMMANDS.includes(name) && !(await isShadowed(pendingRequest, name))
    ? executeCommand(pendingRequest, { word: name, args, entryPoint: `/chain ${name}` })
    : startLine(pendingRequest, text, entryPoint)
}

const startLine: Handler = (pendingRequest, text, entryPoint) =>
  startChain(pendingRequest, { text, parseMode: 'chain', entryPoint }).catch((error: unknown) => {
    const word = error instanceof UserError && CONTROL_ALIASES.get(normalizeWord(text))
    throw word ? new UserError(userErrors.formatControlHint(word)) : error
  })

const COMMANDS = new Map<string, Handler>([
  ['chain', handleChainCommand],
  [
    'board',
    (pendingRequest, text, entryPoint) =>
      startChain(pendingRequest, { text, parseMode: 'command', entryPoint }, true),
  ],
  [
    'then',
    (pendingRequest, text, entryPoint) =>
      addSteps(pendingRequest, { text, parseMode: 'command', entryPoint }),
  ],
  ['self-command', queueSelfCommand],
  ['status', withoutArguments('status', getStatusText)],
  ['help', withoutArguments('help', getHelpText)],
  ['stop', withoutArguments('stop', stopChain)],
  ['yes', withoutArguments('yes', (pendingRequest) => resumeChain(pendingRequest, 'yes'))],
  ['no', (pendingRequest, args) => resumeChain(pendingRequest, 'no', undefined, parseReason(args))],
  ['resume', (pendingRequest, args) => resumeChain(pendingRequest, parseResumeAction(args))],
  ['report', (pendingRequest, args) => getReportText(pendingRequest, parseRunOrdinal(args))],
  ['edit', editChain],
  ['rerun', rerunChain],
  ['list', withoutArguments('list', listChains)],
  ['save', saveChain],
  ['forget', forgetChain],
])

export interface CommandRequest {
  /** A key of `COMMANDS`. */
  word: string
  args: string
  entryPoint: string
}

/** Parses `--edit`, `--rerun` or `--list`. */
function parseDashedSubcommand(text: string): CommandRequest | undefined {
  const [flag, args] = splitFirstWord(text)
  const word = /^(?:--|[–—])(\w+)$/.exec(flag)?.[1]?.toLowerCase() ?? ''
  return SHADOWABLE_SUBCOMMANDS.includes(word)
    ? { word, args, entryPoint: `/chain --${word}` }
    : undefined
}

/** After `/chain`, Chain's own words come first. */
function parseChainArguments(text: string): CommandRequest {
  if (/^(--?|—)h(elp)?$/i.test(text)) return parseChainArguments('help')
  const word = FIRST_WORD.exec(text)?.[1]?.toLowerCase() ?? (text ? '' : 'status')
  if (SUBCOMMANDS.includes(word) || word === 'self-command')
    return { word, args: trimSpaces(text.slice(word.length)), entryPoint: `/chain ${word}` }
  return (
    parseDashedSubcommand(text) ??
    parseLeadingOptions(text) ?? { word: 'chain', args: text, entryPoint: '/chain' }
  )
}

/** `--unattended board …` means `board --unattended …`. */
function parseLeadingOptions(text: string): CommandRequest | undefined {
  const [match = '', before = '', word] = SUBCOMMAND_AFTER_OPTIONS.exec(text) ?? []
  const [first = '', ...rest] = splitWords(before)
  const areOptions =
    isOption(first) && rest.every((candidate) => isOption(candidate) || /^\W?\d/.test(candidate))
  return areOptions
    ? parseChainArguments(`${word} ${before}${text.slice(match.length)}`)
    : undefined
}

export function parseCommandRequest(name: 'chain' | 'self-command', args: string): CommandRequest {
  return name === 'chain'
    ? parseChainArguments(trimSpaces(args))
    : { word: name, args, entryPoint: `/${name}` }
}

export async function executeCommand(
  pendingRequest: PendingRequest,
  { word, args, entryPoint }: CommandRequest,
): Promise<string> {
  const handler = COMMANDS.get(word)
  if (!handler) throw new UserError(userErrors.formatUnknownCommand(`chain ${word}`))
  return handler(pendingRequest, args, entryPoint)
}
