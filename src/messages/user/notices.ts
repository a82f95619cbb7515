// The texts of the notifications that a run raises.
import type { InterruptReason } from '../../engine/model/outcome'
import { getHomeChatId, type PausedStatus, type Run } from '../../engine/model/run'
import type { ModelCommand } from '../../engine/model/state'
import type { Task } from '../../engine/model/task'
import { truncateLine } from '../../shared/text'
import { formatConfirmations } from '../diagnostics/confirmations'
import { formatCode, joinParagraphs, joinSentences, pluralize } from '../format/markdown'
import { getHostTerms } from '../host-terms'
import { buildOverview } from '../run/overview'
import { formatPosition, formatRemainingWork, getCurrentStepLabel } from '../run/position'
import {
  describeInterrupt,
  describeWaitReason,
  formatReasonMarkdown,
  type WaitReason,
} from '../run/reasons'
import { buildRunTree, type RunHistory } from '../run/run-tree'
import type { Alert } from './notification'
import { formatPauseControls, formatPauseReason } from './pauses'
import { formatAbandonedWork } from './run-end'
import { userErrors } from './user-errors'

/** The keys of the alerts that are cleared when their cause ends. */
export const ALERT_KEYS = { pause: 'pause', providerWait: 'provider-wait', stall: 'stall' } as const

export const formatChatMoved = (chat: string): string =>
  `**The chain continues in the new chat ${chat}.** Its controls, notifications, tab and board stay with this chat. \`/chain status\` names any further chats.`

/** A run is stored with the chat that started it, and is deleted with that chat. */
export const isHomeChatDeleted = (run: Run, { cause }: PausedStatus): boolean =>
  cause.kind === 'chat-deleted' && cause.text === getHomeChatId(run)

function formatCleanupSummary(task: Task): Pick<Alert, 'key' | 'title'> {
  return task.kind === 'move'
    ? {
        key: `card:${task.cardId}`,
        title: `Chain could not move ${task.cardId} to ${task.to}. Move it yourself`,
      }
    : {
        key: 'model',
        title: `Chain could not restore the model of ${task.chatId}. Set it yourself`,
      }
}

export const notices = {
  formatPaused(run: Run, pause: PausedStatus, history: RunHistory | undefined): Alert {
    const label = getCurrentStepLabel(run)
    const { cause } = pause
    if (cause.kind === 'awaiting-confirmation')
      return {
        kind: 'pause',
        key: ALERT_KEYS.pause,
        title: 'Chain needs your confirmation. No step has run',
        body: joinParagraphs(
          formatConfirmations(cause.confirmations, run.steps),
          formatPauseControls(run, pause),
        ),
      }
    return {
      kind: 'pause',
      key: ALERT_KEYS.pause,
      title: `Chain paused at ${formatPosition(run)}${label ? `, ${truncateLine(label, 40)}` : ''}`,
      body: joinParagraphs(
        formatPauseReason(run, pause),
        formatPauseControls(run, pause),
        history && buildOverview(history, buildRunTree(history)).cards,
        formatRemainingWork(run),
      ),
    }
  },
  formatHomeChatDeleted: (run: Run): Alert => ({
    kind: 'warning',
    key: 'end',
    title: `Chain ended at ${formatPosition(run)}: its chat was deleted`,
    body: joinParagraphs(
      `The chain was started in ${formatCode(getHomeChatId(run))} and was deleted with that chat, so it cannot be resumed.`,
      formatRemainingWork(run),
    ),
  }),
  formatReplaced: (run: Run): Alert => ({
    kind: 'warning',
    key: 'replaced',
    title: `Your new chain replaced the one at ${formatPosition(run)}`,
    body: formatAbandonedWork(run, 'report 2') || 'It had no remaining steps.',
  }),
  formatProviderDown: (run: Run): Alert => ({
    kind: 'warning',
    key: ALERT_KEYS.providerWait,
    title: `Chain is waiting for the model's provider at ${formatPosition(run)}`,
    body: joinParagraphs(
      `The turn of ${formatCode(getCurrentStepLabel(run) ?? '')} ended in an error: ${formatCode(run.attempt?.finalText ?? '', 400)}`,
      `Chain will ask the model to continue, and retries for ${run.options.unattended ? '8 hours' : '15 minutes'}. It does not send the command again. A message from you or \`/chain stop\` ends the wait.`,
    ),
  }),
  formatStalled: (run: Run | undefined, wait: WaitReason): Alert => ({
    kind: 'warning',
    key: ALERT_KEYS.stall,
    title: `Chain has waited 30 minutes for ${describeWaitReason(wait)}`,
    body: joinSentences(
      run &&
        `It is at ${formatPosition(run)}, ${formatCode(getCurrentStepLabel(run) ?? 'the board')}.`,
      'It is still waiting. `/chain stop` ends the chain.',
    ),
  }),
  formatRejected: (line: string, reason: string): Alert => ({
    kind: 'warning',
    key: 'refusal',
    title: `Chain did not run ${truncateLine(line, 70)}`,
    body: joinParagraphs(reason, userErrors.formatTypedLine(line)),
  }),
  formatNotSplit: (line: string, reason: string): Alert => ({
    ...notices.formatRejected(
      line,
      joinParagraphs(reason, 'The first command got the whole line, and no other step ran.'),
    ),
    title: `Chain did not split ${truncateLine(line, 70)}`,
  }),
  formatDequeued: (lines: readonly string[]): Alert => ({
    kind: 'warning',
    key: 'queue',
    title: `The stop also removed ${pluralize(lines.length, 'chain')} from the chat's queue`,
    body: lines.map((line) => `- ${formatCode(line, 200)}`).join('\n'),
  }),
  formatSaveFailed: (path: string, reason: string): Alert => ({
    kind: 'fault',
    key: 'file',
    title: 'The chain has ended, but Chain could not save its state yet',
    body: `${formatCode(reason, 300)} Chain keeps trying to write ${formatCode(path, 400)}. If ${getHostTerms().name} restarts first, the chain is restored as paused, and runs nothing unless you resume it.`,
  }),
  formatStateOutdated: ({ id }: Run): Alert => ({
    kind: 'warning',
    key: `end:${id}`,
    title: 'Chain ended a chain whose saved state was outdated',
    body: `${getHostTerms().name} restarted, and the chain's history was newer than its saved state, so a resume could have repeated a step. \`/chain report\` shows the steps that ended. The next step may also have started, a group's model may still be set, and a card may still be in progress. Check these, then start the remaining steps as a new chain.`,
  }),
  formatCleanupLost: ({ id }: Run): Alert => ({
    kind: 'warning',
    key: `end:${id}`,
    title: "Chain's saved state was outdated after the chain had ended",
    body: `${getHostTerms().name} restarted, and Chain cannot tell whether it had finished cleaning up. A group's model may still be set, and a card may still be in progress. Check these before you start another chain.`,
  }),
  formatCommandsDropped: (
    commands: readonly ModelCommand[],
    cause: InterruptReason | undefined,
  ): Alert => ({
    kind: 'warning',
    key: 'commands',
    title: `Chain dropped ${pluralize(commands.length, 'command')} queued for the model`,
    body: joinParagraphs(
      cause
        ? formatReasonMarkdown(describeInterrupt(cause))
        : 'The work that they were queued for failed or was replaced.',
      commands
        .map(
          ({ line, result }) =>
            `- ${formatCode(line)} ${result ? 'ran, but its output may not have reached the model' : 'did not run, or its result is unknown'}.`,
        )
        .join('\n'),
      'Ask the model again, or use `/self-command <command>`.',
    ),
  }),
  formatCleanupFailed: (task: Task, cause: InterruptReason): Alert => ({
    kind: 'warning',
    ...formatCleanupSummary(task),
    body: formatReasonMarkdown(describeInterrupt(cause)),
  }),
  formatLimitReached: (limit: number): Alert => ({
    kind: 'warning',
    key: 'limit',
    title: `The model reached its limit of ${pluralize(limit, 'slash command')}`,
    body: `\`${getHostTerms().runTool}\` refuses further commands. Send a message in the chat to allow ${limit} more, or raise \`maxSelfCommands\` in ${getHostTerms().settingsLocation}.`,
  }),
  formatCorruptFile: (path: string, reason: string): Alert => ({
    kind: 'fault',
    key: 'file',
    title: "Chain cannot read this chat's state file, so no step runs",
    body: `The file is corrupt (${formatCode(reason, 200)}) and is kept as ${formatCode(path, 400)}. \`/chain report\` shows the steps that ended. Start the remaining steps as a new chain.`,
  }),
}
