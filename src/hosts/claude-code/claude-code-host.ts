// `Host` for one Claude Code session.
import type { ResumeObservation } from '../../engine/model/events'
import type { Run } from '../../engine/model/run'
import type { Settings } from '../../engine/model/settings'
import { hasNewWork, isCommandLine, type Submission } from '../../engine/model/task'
import { getLastSubmission } from '../../engine/model/task-table'
import type { ChatView, Host, RunnerPort } from '../../host'
import { isModelCommand } from '../../language/syntax/builtin-commands'
import { type CommandCatalog, parseCommandName } from '../../language/syntax/command'
import { getLeaves, type Step } from '../../language/syntax/steps'
import { joinParagraphs } from '../../messages/format/markdown'
import type { Notification } from '../../messages/user/notification'
import { getErrorMessage } from '../../shared/errors'
import { UserError } from '../../shared/user-error'
import { createShell } from '../../shell/shell'
import { defaultIfMissing } from '../../store/file-system'
import { clock } from './api/clock'
import { createProcesses } from './api/processes'
import { BUILTIN_COMMANDS, fetchCatalog, isUserOnly, receivesNote } from './catalog'
import { messages } from './messages'
import { answerModelCommand } from './model-command'
import type { Session } from './session/session'
import { getSubmissionResult } from './session/submission-record'
import { SessionObserver } from './session/task-observer'

const EFFORT_LEVELS = ['low', 'medium', 'high', 'xhigh', 'max']

function assertEffortLevel(level: string): void {
  if (!EFFORT_LEVELS.includes(level))
    throw new UserError(messages.formatUnsupportedEffort(level, EFFORT_LEVELS))
}

function validateSteps(steps: readonly Step[]): void {
  for (const step of getLeaves(steps))
    if (step.kind === 'window' && step.name === 'effort' && !step.text.includes('$'))
      assertEffortLevel(step.text)
}

async function readChat(session: Session): Promise<ChatView> {
  const { log } = session
  session.projectId ||= await session.options.api.session.root()
  const promptIds = log.turns.flatMap(({ promptId }) => promptId ?? [])
  return {
    context: session.getChatContext(),
    projectId: session.projectId,
    requestCursor: { messageId: log.cursor },
    isSubagent: false,
    visiblePromptIds: promptIds,
    lastPromptId: log.cursor,
    isUserInactiveSince: (cursor) =>
      log.listTurnsSince(cursor).every(({ source }) => source !== 'user'),
    isInTurnOf: (submission) => session.isInTurnOf(submission),
  }
}

async function observeForResume(
  session: Session,
  runner: RunnerPort,
  run: Run,
): Promise<ResumeObservation> {
  const { log, submissions } = session
  const submission = getLastSubmission(runner.state)
  if (submission && !submissions.findRecord(submission.id))
    await submissions.recoverRecord(session.options.api, submission)
  const record = submissions.findRecord(submission?.id)
  const chat = await readChat(session)
  return {
    submissionResult: record && (getSubmissionResult(log, record) ?? 'running'),
    hasUserTurn: !!run.attempt && !chat.isUserInactiveSince((submission ?? run.chatContext).cursor),
    hasBackgroundWork: !!submission && hasNewWork(log.work, submission.preexistingWork),
    isChatDeleted: false,
    requestCursor: chat.requestCursor,
    homeCursor: log.cursor,
  }
}

/** Claude Code has no notification list, so a warning goes to the transcript. */
function deliverNotification(session: Session, notification: Notification): void {
  const { api, isTerminal } = session.options
  if (notification.kind === 'cleared') return
  if (notification.kind === 'progress') return session.showMessage(notification.body)
  const { kind, key, title, body } = notification
  if (isTerminal) api.ui.notify(title).catch(() => {})
  // A pause and an end also come as progress.
  if (kind !== 'pause' && !key.startsWith('end:'))
    session.showMessage(joinParagraphs(`**${title}**`, body.replace(/\n\nChat: \S+$/, '')))
}

export function createHost(session: Session, settings: Settings, dataDirectory: string): Host {
  const { api, bash, files, directory, isTerminal, chatId } = session.options
  const { routes, submissions } = session
  let catalog: CommandCatalog = BUILTIN_COMMANDS
  let directoryCreation: Promise<void> | undefined
  const listCommands = async (): Promise<CommandCatalog> =>
    (catalog = await fetchCatalog(api, isTerminal))

  async function submitLine(submission: Submission): Promise<void> {
    if (isModelCommand(submission.line)) return answerModelCommand(session, submission)
    const name = parseCommandName(submission.line)
    await submissions.submitLine(submission, catalog.get(name) ?? (await listCommands()).get(name))
  }

  return {
    clock,
    files,
    shell: createShell(createProcesses(api, bash), files),
    settings,
    dataDirectory,
    builtinCommands: BUILTIN_COMMANDS,
    logError: (error) => api.ui.log(getErrorMessage(error), { to: 'debug' }),
    notify: (notification) => deliverNotification(session, notification),
    async resolveChatDirectory() {
      // The mode of the data directory keeps other users from all that is in it.
      await (directoryCreation ??= files.createDirectory(dataDirectory))
      await files.createDirectory(directory)
      return directory
    },
    async listChatDirectories() {
      const parent = directory.slice(0, -chatId.length)
      const names = await defaultIfMissing(files.listDirectory(parent), [])
      return names.map((name) => ({ chatId: name, directory: parent + name }))
    },
    resolveWorkingDirectory: () => api.session.root(),
    readChat: () => readChat(session),
    listCommands,
    isUserOnly: (entry) => isUserOnly(api, entry),
    receivesNote,
    validateSteps,
    async submit(submission, text) {
      if (!routes.isContextLoaded) await routes.loadContext()
      if (isCommandLine(submission)) await submitLine(submission)
      else submissions.submitPrompt(submission, text)
      return { kind: 'message', messageId: submission.id }
    },
    observeTask: (runner, task) => new SessionObserver(session, clock, runner, task),
    observeForResume: (runner, run) => observeForResume(session, runner, run),
    abortTurn: (submission) => session.abortWork(submission),
    async openChat() {
      const frames = session.runner?.state.run?.frames ?? []
      await routes.clearContext(frames.map(({ route }) => route?.contextId))
      return { id: chatId, hasMode: true }
    },
    renameChat: (_chatId, title) => session.runUtility('rename', title),
    async setModel(_chatId, route) {
      if (route.reasoningEffort) assertEffortLevel(route.reasoningEffort)
      routes.setRoute(route)
    },
    onStateChanged: ({ state }, previousState) => session.handleStateChange(state, previousState),
  }
}
