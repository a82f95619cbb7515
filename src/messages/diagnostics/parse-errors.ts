// Messages for each kind of `ParseError`.
import { EFFORT_LEVELS } from '../../language/compiler/validate'
import {
  MAX_CHECKS,
  MAX_DEPTH,
  MAX_LINE_LENGTH,
  MAX_PARAMETERS,
  MAX_SHELL_LENGTH,
  MAX_STEPS,
  MAX_TITLE_LENGTH,
} from '../../language/syntax/limits'
import type { ParseErrorDetails, ParseErrorReason } from '../../language/syntax/parse-error'
import type { Parameter } from '../../language/syntax/steps'
import { formatCode, formatCodeBlock, joinParagraphs, joinSentences } from '../format/markdown'
import { formatExpectedOptions } from '../user/option-help'
import { formatLintWarning } from './lint-warnings'
import {
  formatInvalidVariableName,
  formatReservedVariable,
  formatSetWithoutInput,
  formatUndefinedVariable,
  formatVariableCaseMismatch,
} from './variable-errors'

const CHAIN_EXAMPLE = '`/chain review src && /commit`'
const RETRY_EXAMPLE = '`/chain retry 5 /sh npm test || /fix`'
const EACH_EXAMPLE = '`/chain sh git diff --name-only | /each /review $ITEM`'
const MAX_LINE_LABEL = MAX_LINE_LENGTH.toLocaleString('en')

export const formatCommandName = (name: string): string => formatCode(`/${name}`)

export const formatSuggestion = (suggestion: string | undefined): string | undefined =>
  suggestion && `Did you mean ${formatCommandName(suggestion)}?`

/** `entryPoint` is the command that received the line, such as `/chain board`. */
export const formatSuggestedFix = (
  suggestedFix: string | undefined,
  entryPoint: string,
): string | undefined =>
  suggestedFix && `You probably meant:\n\n${formatCodeBlock(`${entryPoint} ${suggestedFix}`)}`

const formatReceived = (text: string): string => (text ? formatCode(text, 40) : 'none')

const REQUIRED_ARGUMENTS: Record<string, string> = {
  say: 'a prompt',
  sh: 'a shell command',
  ask: 'a question',
}

export const formatParameters = (parameters: readonly Parameter[]): string =>
  parameters
    .map(({ name, defaultValue }) =>
      defaultValue === undefined ? name : `${name}=${defaultValue}`,
    )
    .join(', ')

const formatArgumentError = (
  { name, text, parameters }: ParseErrorReason & { kind: `${string}Argument` },
  problem: string,
): string =>
  `The chain ${formatCode(name)} ${problem} ${formatCode(text, 60)}. Its arguments are ${formatCode(formatParameters(parameters), 400)}. Give them in that order or as \`name=value\`, with quotes around a value that contains a space or \`=\`.`

type ErrorFormatters = {
  [Kind in ParseErrorReason['kind']]: (reason: ParseErrorReason & { kind: Kind }) => string
}

const ERROR_FORMATTERS: ErrorFormatters = {
  noSteps: () => `No steps were given. For example: ${CHAIN_EXAMPLE}`,
  tooLong: () =>
    `A chain has at most ${MAX_LINE_LABEL} characters. Put the long text in a file and name the file.`,
  tooLongExpanded: () =>
    `With its saved chains and their arguments expanded, this chain exceeds the limit of ${MAX_LINE_LABEL} characters. Put the long text in a file and name the file.`,
  tooManySteps: () =>
    `A chain has at most ${MAX_STEPS} steps, counting those of its saved chains, and this one has more. Split it into two chains.`,
  tooDeep: () =>
    `Groups nest at most ${MAX_DEPTH} levels deep, and so do saved chains, \`/retry\` and \`/each\` together. Remove a level of nesting.`,
  unclosedGroup: () =>
    'A `(` opens a group that no `)` closes. A `)` counts only at the end, before another `)`, or before an operator and a `/command`, as in `/chain build && (/test || /fix) && /commit`.',
  unspacedOperator: ({ text }) =>
    `The ${formatCode(text)} after a group's \`)\` needs a space on each side.`,
  invalidListLine: ({ text }) =>
    `In a list, every line needs a list marker and then a \`/command\`, with no quotes or checkbox before it. ${formatCode(text, 60)} is not such a line. Start a prompt with \`/say\` and a shell command with \`/sh\`.`,
  quotedName: ({ text }) =>
    `${formatCode(text, 60)} is in quotes or backticks, which make it text. Remove them from each step.`,
  nestedChain: () =>
    '`/chain` cannot be nested: it appears once, at the start of the line. Remove the inner one.',
  controlAlias: ({ name }) =>
    `Unknown command or saved chain. Did you mean ${formatCommandName(`chain ${name}`)}?`,
  afterGroup: ({ text }) =>
    `${formatCode(text, 40)} follows the end of a group. Only an operator and a \`/command\` can, so remove it or move it into the group.`,
  notACommand: ({ text }) =>
    `Expected a command name at the start of a step, but got ${formatCode(text, 60)}. Put spaces around \`;\` and \`|\`, and start a prompt with \`/say\`.`,
  leadingOperator: ({ text }) =>
    text === '||'
      ? 'The line starts with `||`, which needs a step before it. Put that step in the same line, as in `/chain test || /fix`. Steps that `/chain then` adds run only after a success.'
      : `The line starts with ${formatCode(text)}, which needs a step before it. Remove it. To add steps to a chain that is open, use \`/chain then <steps>\`.`,
  bareShellCommand: ({ name }) =>
    `${formatCode(name)} looks like a shell command, and is not a command of this chat. Put \`/sh\` before it.`,
  unknownName: ({ name, suggestion }) =>
    joinSentences(
      `No command or saved chain is named ${formatCode(name)}.`,
      formatSuggestion(suggestion) ??
        'Start a prompt with `/say` and a shell command with `/sh`. For a command that the chat does not list, write its slash.',
    ),
  unknownChainCommand: ({ name, suggestion }) =>
    joinSentences(
      `Chain has no ${formatCommandName(name)}.`,
      formatSuggestion(suggestion) ??
        'Its steps are `/say`, `/sh`, `/ask`, `/retry`, `/timeout` and `/each`.',
    ),
  notAStep: ({ name }) =>
    `${formatCode(name)} is one of Chain's controls, so it cannot be a step. Send it by itself, with any options after it, as in \`/chain rerun --failed\`.`,
  windowOnly: ({ name }) =>
    `${formatCommandName(name)} is an interactive command, so it cannot be a step. Remove it, and type it by itself.`,
  needsText: ({ name }) => `${formatCommandName(name)} needs ${REQUIRED_ARGUMENTS[name]} after it.`,
  clearWithText: ({ text }) =>
    `\`/clear\` takes no text, but got ${formatCode(text, 60)}. Put \`&&\` and a \`/command\` after it.`,
  invalidTitle: () => `\`/rename\` needs a title of 1 to ${MAX_TITLE_LENGTH} characters.`,
  invalidEffort: ({ text }) =>
    `\`/effort\` needs one of ${EFFORT_LEVELS.map((level) => formatCode(level)).join(', ')}, but got ${formatReceived(text)}.`,
  invalidCount: ({ text }) =>
    `\`/retry\` needs a number of checks from 1 to ${MAX_CHECKS}, but got ${formatReceived(text)}. For example: ${RETRY_EXAMPLE}`,
  noCheck: () => `\`/retry\` needs a check step. For example: ${RETRY_EXAMPLE}`,
  noTimeoutBody: () =>
    '`/timeout` needs a step or a group after its time. For example: `/chain timeout 1h /sh npm run e2e`',
  timeoutOnQuestion: () =>
    '`/timeout` does not count the time that `/ask` waits for an answer, so it would never expire. Remove it.',
  noBody: () =>
    `\`/each\` needs a step or a group to run for each line. For example: ${EACH_EXAMPLE}`,
  eachWithoutInput: () =>
    `Nothing is piped into \`/each\`, so it has no lines to run for. Put a step and \`|\` before it, as in ${EACH_EXAMPLE}. In a directly typed line \`|\` is text, so start with \`/chain\`.`,
  eachWithoutSlash: () =>
    '`each` lacks its slash, so it is text and `$ITEM` is undefined. Write `| /each`.',
  eachWithoutWork: () =>
    '`/each` takes one step or one group, and this one would do no work on the items. Put parentheses around its steps, as in `/chain sh ls | /each (/clear && /review $ITEM)`.',
  undefinedVariable: formatUndefinedVariable,
  variableCaseMismatch: formatVariableCaseMismatch,
  reservedVariable: formatReservedVariable,
  invalidVariableName: formatInvalidVariableName,
  setWithoutInput: formatSetWithoutInput,
  storedDryRun: () =>
    'A named chain cannot hold `--dry-run`. Give it when you start the chain, as in `/chain --dry-run <name>`.',
  noPipeConsumer: ({ name }) =>
    `${formatCommandName(name)} starts no model turn, so nothing would read its piped input. Use \`&&\` there.`,
  pipeEndsEarly: ({ name }) =>
    `Output piped into ${formatCommandName(name)} would be lost. Put another \`|\` after it, or \`&&\` before it.`,
  stacksSkills: ({ name, stackedName }) =>
    `The text after ${formatCommandName(name)} starts with ${formatCommandName(stackedName)}, which would also run if it is a skill. Put it in quotes, or make it a separate step.`,
  unusedArguments: ({ name, text }) =>
    `The chain ${formatCode(name)} has no \`$ARGUMENTS\`, so ${formatCode(text, 60)} would be lost. Remove it, or put \`$ARGUMENTS\` in that chain.`,
  cycle: ({ names }) =>
    `A chain cannot run itself: ${names.map((name) => formatCode(name)).join(' runs ')}. Remove one of them. To repeat steps, use \`/retry\`.`,
  missingChain: ({ name }) =>
    `A saved chain runs the chain ${formatCode(name)}, which is neither saved nor in this project. Save it with ${formatCode(`/chain save ${name} <steps>`)}.`,
  unknownOption: ({ text, owner }) =>
    `Unknown option ${formatCode(text, 40)} for ${formatCommandName(owner)}. ${formatExpectedOptions(owner)} See \`/chain help\`.`,
  repeatedOption: ({ text }) => `${formatCode(text, 40)} is given twice. Keep one.`,
  invalidCost: ({ name, text }) =>
    `${formatCode(name)} needs dollars above 0, such as \`20\` or \`1.50\`, but got ${formatReceived(text)}.`,
  invalidTime: ({ name, text }) =>
    `${formatCode(name)} needs a time above 0 with its unit, such as \`30m\` or \`8h\`, but got ${formatReceived(text)}.`,
  notWholeLine: ({ name }) =>
    `The chain ${formatCode(name)} starts with options or \`board\`, which apply to a whole run, so it cannot be combined with other steps. Run it alone: ${formatCode(`/chain ${name}`)}.`,
  shellTooLarge: () =>
    `A shell command has at most ${MAX_SHELL_LENGTH.toLocaleString('en')} characters and ${MAX_DEPTH} nested substitutions. Put it in a script, and run the script.`,
  hiddenPrefix: () =>
    'The line starts with a colour code or an invisible character, so it would be read as text. Type the start of the line again.',
  lint: ({ warning }) => formatLintWarning(warning),
  unclosedFrontMatter: () =>
    'The front matter has no closing `---`. Add that line above the steps.',
  invalidFrontMatter: ({ text }) =>
    `The front matter is not valid YAML: ${formatCode(text, 200)}. Put quotes around a value that contains \`: \` or starts with a symbol.`,
  unknownFrontMatterKey: ({ text }) =>
    `Unknown key ${formatCode(text, 40)} in the front matter. Expected \`description\` or \`arguments\`. Options such as \`--max-cost 5\` go below it, before the first step.`,
  invalidParameterList: () =>
    `\`arguments\` must be a list of at most ${MAX_PARAMETERS} names, as in \`arguments: [version, stage=staging]\`.`,
  invalidParameterName: ({ text }) =>
    `${formatCode(text, 40)} cannot be declared as an argument. A name has letters, digits and \`_\`, is declared once, and is not a variable of Chain or bash, such as \`ITEM\` or \`PATH\`.`,
  missingArgument: (reason) => formatArgumentError(reason, 'needs a value for'),
  extraArgument: (reason) => formatArgumentError(reason, 'has no argument left for'),
  unknownArgument: (reason) => formatArgumentError(reason, 'has no argument named'),
  repeatedArgument: (reason) => formatArgumentError(reason, 'got two values for'),
  noCommand: () =>
    "`/self-command` needs a command's name first. For example: `/self-command diff`",
  severalCommands: () =>
    '`/self-command` runs one command. For several, use `/chain`, where `|` pipes output to the model, as in `/chain diff | /say sum this up`.',
  chainCommand: () => "Chain's own commands cannot be run this way. Type the command itself.",
}

function formatErrorLocation({ chainName, lineNumber }: ParseErrorDetails): string | undefined {
  if (!chainName) return undefined
  const { name, isProject } = chainName
  return isProject
    ? `In ${formatCode(`.localix/chains/${name}.chain${lineNumber ? `:${lineNumber}` : ''}`)}:`
    : `In the saved chain ${formatCode(name)}:`
}

export function formatErrorReason(reason: ParseErrorReason): string {
  const formatReason = ERROR_FORMATTERS[reason.kind] as (reason: ParseErrorReason) => string
  return formatReason(reason)
}

export function formatParseError(details: ParseErrorDetails, entryPoint = '/chain'): string {
  return joinParagraphs(
    joinSentences(formatErrorLocation(details), formatErrorReason(details)),
    formatSuggestedFix(details.suggestedFix, entryPoint),
  )
}
