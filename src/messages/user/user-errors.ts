// Messages for rejected user commands: the cause and the fix.
import type { Card } from '../../engine/model/cards'
import type { ReplyCode } from '../../engine/model/events'
import { MAX_SAVED_CHAINS, MAX_SAVED_NAME_LENGTH, MAX_STEPS } from '../../language/syntax/limits'
import type { UnlistedName } from '../../language/syntax/parse-error'
import { truncateLine, truncateMiddle } from '../../shared/text'
import { formatCommandName, formatSuggestion } from '../diagnostics/parse-errors'
import { formatCode, formatCodeBlock, joinParagraphs, joinSentences } from '../format/markdown'
import { formatDoctorAdvice, getHostTerms } from '../host-terms'

const SAVE_EXAMPLE = '`/chain save ship review && /commit`'

/** Lists the dependencies that block `readyCards`. */
export function formatUnmetDependencies(
  readyCards: readonly Card[],
  cycle: readonly string[] | undefined,
): string {
  const dependencies = readyCards
    .slice(0, 10)
    .map(({ id, dependsOn }) => `${id} on ${dependsOn.join(', ')}`)
  return joinSentences(
    `Every ready Kanban card depends on one that is not done: ${formatCode(dependencies.join('; '), 400)}.`,
    cycle
      ? `These form a dependency cycle: ${formatCode(cycle.join(' → '), 400)}. Remove one of its links.`
      : 'Complete those cards, then run `/chain board` again.',
  )
}

export function formatControlRejection(
  reply: ReplyCode,
  step: string | undefined,
): string | undefined {
  const messages: Partial<Record<ReplyCode, string>> = {
    'no-chain': 'No chain is running or paused in this chat. `/chain help` shows how to start one.',
    'not-paused':
      'The chain is not paused, so there is no step to skip or repeat. See `/chain status`.',
    'stale-resume':
      'This command may have been sent before the chain paused, so it was ignored. See `/chain status`, then send it again.',
    'again-or-skip': `You sent a message after ${formatCode(step ?? '')} started, so you may have completed it yourself. Type \`/chain resume again\` to run it again, or \`/chain resume skip\` to skip it.`,
    'again-required': `You sent a message after ${formatCode(step ?? '')} started. A later step needs its output, so it cannot be skipped. Type \`/chain resume again\` to run it again, or \`/chain stop\`.`,
    'outcome-unknown': `Cannot tell whether ${formatCode(step ?? '')} succeeded: its result was not stored. Check its effects, then type \`/chain resume again\` to run it again, or \`/chain resume skip\` to skip it.`,
    'awaiting-confirmation':
      'The line awaits confirmation, so there is no step to skip. `/chain resume` runs it, and `/chain stop` discards it.',
    'yes-or-no': `${formatCode(step ?? '', 400)} accepts only \`/chain yes\` or \`/chain no\`.`,
    'no-question': 'The chain has not asked you anything. See `/chain status`.',
    'cannot-skip':
      'Cannot skip: no step is pending, the step contains an `/ask`, or a `/sh` or `/each` needs its output. `/chain status` lists the available commands.',
    'no-card':
      '`/chain resume next` blocks the current card of a board run, and this chain is not at a card.',
    'card-busy':
      "The card's step is still running, and the next card must not start beside it. Stop its turn or wait for it, then type `/chain resume next`.",
    'cannot-remove':
      'Cannot remove that step: it has started, it is the only step of its list, or the next step depends on it.',
    busy: "The model's commands are still running in this chat. Send this again when they have finished.",
  }
  return messages[reply]
}

export const userErrors = {
  formatUnknownCommand: (name: string): string =>
    `This version of Chain has no ${formatCommandName(name)}. Update Chain with ${formatCode(getHostTerms().updateCommand)}.`,
  formatVersionMismatch: (pluginVersion: string, appVersion: string): string =>
    `Version mismatch: Chain's plugin is ${formatCode(pluginVersion, 30)} and its app is ${appVersion}. Run ${formatCode(getHostTerms().updateCommand)} to update both.`,
  get noStorage(): string {
    const { name } = getHostTerms()
    return `This version of ${name} provides no data directory for a chat, which Chain needs. Update ${name}.`
  },
  matchesSubmittedLine:
    'This message is identical to a command that Chain submitted, so it was treated as that command. If you typed it, send it again.',
  formatUnreachable: (reason: string): string =>
    joinSentences(`${formatCode(reason, 400)} Try again.`, formatDoctorAdvice()),
  formatUnexpectedError: (reason: string): string =>
    `Unexpected error: ${formatCode(reason, 400)}. Fix its cause, and try again.`,
  get timedOut(): string {
    return `${getHostTerms().name} did not respond in time. Send the line again.`
  },
  promptMissing: 'Chain cannot find this message in the chat. Send it again.',
  superseded: 'You stopped or replaced it while it was being planned.',
  formatUnexpectedArgument: (subcommand: string, text: string): string =>
    joinSentences(
      `\`/chain ${subcommand}\` takes no arguments, but got ${formatCode(text, 60)}.`,
      (subcommand === 'status' || subcommand === 'help') &&
        `For ${getHostTerms().name}'s own command, include its slash: \`/chain /${subcommand} …\`.`,
    ),

  formatUnconfirmedWhileOpen: (confirmationText: string): string =>
    joinParagraphs(
      confirmationText,
      'The open chain is unchanged. Correct the line, or run it after `/chain stop`.',
    ),
  formatUnconfirmedTypedLine: (confirmationText: string): string =>
    joinParagraphs(
      confirmationText,
      'To run it as a chain, start it with `/chain`, and then confirm it with `/chain resume`.',
    ),
  optionsOnAppend:
    'Options apply to a whole run, so `/chain then` cannot add them to an open chain. Remove them.',
  appendAfterFailure:
    'The last chain in this chat did not succeed, and `/chain then` adds steps only after a success. See `/chain status`. `/chain <steps>` runs them anyway.',
  formatControlHint: (subcommand: string): string =>
    `This chat has no such command. To control an open chain, type \`/chain ${subcommand}\`.`,
  formatTypedLine: (line: string): string =>
    `You typed:\n${formatCodeBlock(truncateMiddle(line, 20_000))}`,
  appUpdated: 'Chain was updated during this turn. Send it again in the next.',
  tooManyAppendedSteps: `A chain has at most ${MAX_STEPS} steps, and these would exceed that limit. Run them after it has ended.`,
  shellDisabled: "`/sh` is disabled by Chain's `shell` setting.",
  get noBash(): string {
    return `\`/sh\` needs \`bash\`, which Chain cannot find. Install it, and restart ${getHostTerms().name}.`
  },
  formatShellSyntaxError: (text: string, message: string): string =>
    `Bash syntax error in ${formatCode(text, 200)}: ${formatCode(message, 300)}`,

  formatInvalidResume: (argument: string): string =>
    `\`/chain resume\` takes \`again\`, \`skip\`, \`next\`, \`yes\`, \`no\` or nothing, but got ${formatCode(argument, 30)}.`,
  formatInvalidReport: (argument: string): string =>
    `\`/chain report\` takes a positive integer (1 is the last run), but got ${formatCode(argument, 30)}.`,
  formatRunNotFound: (runCount: number): string =>
    runCount === 0
      ? 'No chain has run in this chat.'
      : `This chat's history has its last ${runCount === 1 ? 'run' : `${runCount} runs`} only.`,
  staleView:
    'The chain has changed since this was displayed, so the action was ignored. Check it, and try again.',
  formatInvalidPayload: (reason: string): string => `Invalid request (${reason}). Reload the tab.`,
  noChat: 'This request names no chat. Run the command in a chat.',

  formatUnlistedCommand: ({ name, suggestion }: UnlistedName): string =>
    joinSentences(
      `${formatCommandName(name)} is not among this chat's commands.`,
      formatSuggestion(suggestion),
    ),
  formatWindowOnly: (name: string): string =>
    `${formatCommandName(name)} is an interactive command. Type it by itself.`,
  formatBusyInOtherChat: (chat: string): string =>
    `This chat's chain is running in ${chat}. Wait for it to end, or use \`/chain stop\`.`,

  noName: `No name was given. For example: ${SAVE_EXAMPLE}`,
  formatInvalidName: (name: string): string =>
    `${formatCode(name, 60)} is not a valid chain name. Use up to ${MAX_SAVED_NAME_LENGTH} letters a to z, digits, \`-\` or \`_\`, as in ${SAVE_EXAMPLE}.`,
  formatReservedName: (name: string): string =>
    `${formatCode(name)} is already a command or a reserved word. Choose another name, and put it before the steps.`,
  formatUnconfirmedSave: (confirmationText: string): string =>
    joinParagraphs(
      confirmationText,
      'Nothing was saved, since a saved chain is not checked again.',
    ),
  tooManySaved: `${MAX_SAVED_CHAINS} chains are saved, which is the limit. Delete one with \`/chain forget <name>\`.`,
  formatSavedChainNotFound: (name: string, saved: readonly string[]): string =>
    `No saved chain is named ${formatCode(name)}. ${saved.length ? `Saved: ${truncateLine(saved.join(', '), 400)}.` : 'None is saved yet.'}`,
  formatCorruptFile: (path: string, reason: string): string =>
    `${formatCode(path, 400)} cannot be read (${formatCode(reason, 200)}). It was not modified: repair or delete it.`,
  formatUnreadableFile: (path: string, reason: string): string =>
    `${formatCode(path, 400)} cannot be opened at the moment (${formatCode(reason, 200)}). It was not modified: try again.`,
  formatNewerFile: (path: string): string =>
    `${formatCode(path, 400)} was written by a newer version of Chain. It was not modified: update Chain.`,

  formatUnsupported: (feature: string, requirement: string): string =>
    `${feature} is not available: ${getHostTerms().name} has no ${requirement} that Chain can use.`,
  noKanban:
    'This chat has no Kanban board. Enable the Kanban app with `/mini-app enable kanban`, and add cards.',
  noReadyCard:
    'No card on the Kanban board is ready. Move a task that is not assigned to you to Ready.',
  boardWithoutModel:
    'None of these steps starts a model turn, so no model would read the cards. Add a skill or `/say <text>`.',
}

export const RETRYING_NOW_MESSAGE =
  "The chain is not paused. It was waiting for the model's provider, and retries now."

export const COMMAND_STOPPED_MESSAGE =
  "**Stopped.** The model's command had already started. No further command will run."

export const formatDequeuedLines = (lines: readonly string[]): string =>
  `These queued lines were cancelled: ${lines.map((line) => formatCode(line, 100)).join(', ')}.`
