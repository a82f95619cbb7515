// Descriptions and results of the model's tools.
import type { Denial } from '../../engine/model/command-policy'
import { MAX_MODEL_LINE_LENGTH } from '../../language/syntax/limits'
import { formatCommandName } from '../diagnostics/parse-errors'
import { formatCode, joinSentences, pluralize } from '../format/markdown'
import { getHostTerms } from '../host-terms'

const PLAIN_DENIALS = {
  disabled: "The user disabled Chain's selfCommand setting. Ask them to run the command.",
  subagent: 'A sub-agent cannot run slash commands. Name the command in your report instead.',
  'too-long': `The command and its arguments may have at most ${MAX_MODEL_LINE_LENGTH} characters.`,
  own: "Only the user can run Chain's own commands.",
  hidden: 'The arguments contain control or invisible characters. Remove them.',
  stacks: 'Arguments that start with /name would run that skill too. Start them with another word.',
}

export function formatDenial(denial: Denial): string {
  switch (denial.kind) {
    case 'not-a-name':
      return `Expected a command's name such as "diff", but got ${denial.text.trim() ? formatCode(denial.text, 60) : 'none'}.`
    case 'window-only':
      return `${formatCommandName(denial.text)} is interactive or leaves this chat. Only the user can run it.`
    case 'unlisted':
      return `${formatCommandName(denial.text)} is not among this chat's commands. Run "skills" or "help" to see them.`
    case 'user-only':
      return `${formatCommandName(denial.text)} may only be run by the user.`
    case 'non-interactive':
      return `${formatCode(denial.text)} needs the user's confirmation, and this session cannot ask for it. The user can add it to Chain's allow setting.`
    case 'over-limit':
      return `The limit of ${pluralize(denial.limit, 'command')} per user message is reached. Report the current status to the user.`
    default:
      return PLAIN_DENIALS[denial.kind]
  }
}

export const denials = {
  commandNotSaved: 'The command was not queued, because Chain could not save its state.',
  formatDeclined: (line: string, note?: string): string =>
    joinSentences(
      `The user did not allow ${formatCode(line)}. Do not ask again.`,
      note && `They said: ${note}`,
    ),
  stopped: 'The user stopped this work, so the command is not queued.',
  paused:
    'The chain that this step belongs to is paused, so the command is not queued. Say that the step is not finished.',
  chatUnreadable:
    'Chain cannot read this chat at the moment. End your reply with the line "Chain step failed: <reason>".',
  formatInvalidInput: (expected: string): string => `Expected the input ${expected}.`,

  noStep: 'No step of a chain is running in this turn. Say what went wrong in your reply instead.',
  blankReason: '`reason` is blank. Give the reason for the failure: the user reads it.',
  laterStep: (name: string): string =>
    `${formatCommandName(name)} is a later step of the user's chain, so you cannot load it. Chain runs it later. Do only the current step.`,
  get question(): string {
    return `Chain asked only for the step's verdict, so no tool except ${getHostTerms().failTool} runs in this turn. Give your verdict.`
  },
  cancelled:
    'The user has stopped or paused this work, so no tool runs in this turn. End your reply now.',
  formatCardManaged: (id: string): string =>
    `Chain moves ${id} itself once all of its steps have run, so you cannot complete, move, edit or delete it. Finish your step and give its verdict.`,
  formatCardFailed: (id: string): string =>
    `A step has already failed for ${id}, so Chain will block it itself. Finish your own step and give its verdict.`,
  formatCardBlocked: (id: string): string =>
    `Chain has failed this step with your note, and will block ${id} itself. End your turn.`,
}

export const toolMessages = {
  runDescription:
    'Queue a slash command to run in this chat after your turn ends. Its output is your next prompt. Commands that change things ask the user first.',
  runVerb: 'Queuing a command',
  formatQueued: (line: string): string =>
    `${formatCode(line)} is queued and has not run yet. End your turn now: it runs then, and its output comes as your next prompt.`,
  confirmTitle: 'Let the model run this command?',
  formatConfirmDescription: (line: string, isReload: boolean): string =>
    joinSentences(
      'Chain sends it in this chat after the turn, as if you had typed it.',
      line.includes('\n') && `It has ${line.split('\n').length} lines.`,
      isReload && 'Your approval also covers later reloads in this chat.',
    ),

  failDescription:
    "Fail the current step of the user's chain, so that steps which depend on it do not run. Set needsInput to pause for their answer instead.",
  failVerb: 'Failing the step',
  failed: 'The step is marked as unsuccessful. Say briefly why, and end your turn.',
}
