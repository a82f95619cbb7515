// Executes a runner's tasks and delivers their results. A line is never resubmitted.
import type { TaskResult } from '../engine/model/events'
import { createInterrupted, type InterruptReason, type Outcome } from '../engine/model/outcome'
import type { Run } from '../engine/model/run'
import type { State } from '../engine/model/state'
import { isCommandLine, type Submission, type Task } from '../engine/model/task'
import { resolveBlockVariables } from '../engine/model/variables'
import type { Host } from '../host'
import { isPossibleTypedChain } from '../language/compiler/single-command'
import { isModelCommand } from '../language/syntax/builtin-commands'
import { mayStartTurn, parseCommandName, SAY_COMMAND } from '../language/syntax/command'
import { buildHiddenPrompt } from '../messages/model/prompts'
import { getErrorMessage, getHostErrorCategory } from '../shared/errors'
import { SerialQueue } from '../shared/serial-queue'
import { fetchCards, moveCard } from './card-executor'
import { readCheckout } from './checkout-executor'
import { createErrorLogger, type Runner } from './runtime'
import { runShell } from './shell-executor'
import { RETRY_DELAYS_MS, retryTransient } from './timing'

const SUCCEEDED: Outcome = { kind: 'succeeded' }

/** Returns a reason if `submission` would run without its piped input or a block variable. */
async function validateInputDelivery(
  host: Host,
  { purpose, chatId, line }: Submission,
  run: Run | undefined,
): Promise<InterruptReason | undefined> {
  const commandName = parseCommandName(line)
  if (purpose !== 'step' || run?.attempt?.inputKind !== 'pipe' || commandName === SAY_COMMAND)
    return undefined
  const catalog = await retryTransient(
    host.clock,
    async () => host.listCommands((await host.readChat(chatId)).projectId),
    RETRY_DELAYS_MS,
  )
  const entry = catalog.get(commandName)
  if (!entry || host.receivesNote(entry)) return undefined
  const [name] = resolveBlockVariables(run).keys()
  return { kind: name ? 'undeliverable-variable' : 'undeliverable-input', text: name }
}

/** `state` is the state in which `submission` was created. */
async function postSubmission(
  runner: Runner,
  submission: Submission,
  { run, commands }: State,
): Promise<TaskResult> {
  const { host } = runner.runtime
  const { id: task, chatId, line } = submission
  const cause = await validateInputDelivery(host, submission, run).catch((error: unknown) =>
    classifyCallError(error, chatId),
  )
  // Records a line that resembles a chain, so that it is not split even if tracking is lost.
  if (
    isCommandLine(submission) &&
    mayStartTurn(host.builtinCommands, line) &&
    isPossibleTypedChain(line)
  )
    await runner.dispatchToChat(chatId, { type: 'own-line-submitting', line })
  // A stop or a pause came while the state was being saved.
  if (runner.state.activeTaskId !== task) return { type: 'submission-cancelled', task }
  if (cause) return { type: 'start-withheld', task, cause }
  const text = isCommandLine(submission) ? line : buildHiddenPrompt(submission, run, commands[0])
  const response = await host
    .submit(submission, text)
    .catch((error: unknown) => ({ kind: 'lost' as const, reason: getErrorMessage(error) }))
  return { type: 'response-received', task, response }
}

/** Not retried, because a second call could create a second chat. */
async function openChat(
  runner: Runner,
  task: Task & { kind: 'clear' | 'reopen' },
  { run }: State,
): Promise<TaskResult> {
  const { host } = runner.runtime
  const setup = task.setup ?? (await host.readChat(runner.chatId)).context.setup
  if (!setup) return { type: 'ended', task: task.id, outcome: createInterrupted('no-route') }
  const { id, hasMode } = await host.openChat(setup, task.text)
  if (!hasMode)
    return { type: 'ended', task: task.id, outcome: createInterrupted('mode-not-set', id) }
  if (id === task.chatId) return { type: 'ended', task: task.id, outcome: SUCCEEDED }
  await runner.dispatchToChat(id, {
    type: 'opened-for-run',
    homeChatId: runner.chatId,
    runId: run?.id ?? '',
  })
  return { type: 'ended', task: task.id, outcome: SUCCEEDED, openedChatId: id }
}

async function callHost(runner: Runner, task: Task, state: State): Promise<TaskResult> {
  const { host } = runner.runtime
  const callWithRetry = (callback: () => Promise<void>): Promise<void> =>
    retryTransient(host.clock, callback, RETRY_DELAYS_MS)
  if (task.kind === 'submit') return postSubmission(runner, task, state)
  if (task.kind === 'pick') return fetchCards(runner.runtime, task)
  if (task.kind === 'move') return moveCard(runner.runtime, task)
  // A `not-found` here may refer to the new chat, its project or its agent, not to the task's chat.
  if (task.kind === 'clear' || task.kind === 'reopen')
    return openChat(runner, task, state).catch((error: unknown) => ({
      type: 'task-failed',
      task: task.id,
      cause: { kind: 'call-failed', text: getErrorMessage(error) },
    }))
  if (task.kind === 'rename') await callWithRetry(() => host.renameChat(task.chatId, task.text))
  if (task.kind === 'restore') await callWithRetry(() => host.setModel(task.chatId, task.route))
  if (task.kind === 'effort')
    await callWithRetry(() =>
      host.setModel(task.chatId, { reasoningEffort: task.text.toLowerCase() }),
    )
  return { type: 'ended', task: task.id, outcome: SUCCEEDED }
}

export function classifyCallError(error: unknown, chatId: string): InterruptReason {
  return getHostErrorCategory(error) === 'not-found'
    ? { kind: 'chat-deleted', text: chatId }
    : { kind: 'call-failed', text: getErrorMessage(error) }
}

export class TaskExecutor {
  readonly #abortControllers = new Map<string, AbortController>()
  /**
   * Serializes calls, so that restoring a card or model route follows the call that changed it.
   */
  readonly #callQueue = new SerialQueue()

  constructor(private readonly runner: Runner) {}

  isExecuting(id: string): boolean {
    return this.#abortControllers.has(id)
  }

  kill(id: string): void {
    this.#abortControllers.get(id)?.abort()
  }

  /** The engine repeats the effect while the turn runs, so a failed call is only logged. */
  abortTurn(submission: Submission): void {
    const { runner } = this
    if (runner.state.activeTaskId !== submission.id) return
    runner
      .withReference(() => runner.runtime.host.abortTurn(submission, runner))
      .catch(createErrorLogger(runner.runtime))
  }

  /** Called when the task is created, so that it can be killed before it begins. */
  registerTask(id: string): AbortController {
    const controller = this.#abortControllers.get(id) ?? new AbortController()
    this.#abortControllers.set(id, controller)
    return controller
  }

  unregisterTask(id: string): void {
    this.#abortControllers.delete(id)
  }

  /** `state` is the state in which `task` was created. */
  async executeTask(task: Task, state: State): Promise<void> {
    const controller = this.registerTask(task.id)
    const result = await this.#runTask(task, state, controller.signal).catch(
      (error: unknown): TaskResult => ({
        type: 'task-failed',
        task: task.id,
        cause: classifyCallError(error, task.chatId),
      }),
    )
    this.unregisterTask(task.id)
    await this.runner.deliverResult(result)
  }

  async #runTask(task: Task, state: State, signal: AbortSignal): Promise<TaskResult> {
    const { runner } = this
    if (task.kind === 'submit' && !isModelCommand(task.line))
      return postSubmission(runner, task, state)
    if (task.kind === 'shell')
      return {
        type: 'ended',
        task: task.id,
        outcome: await runShell(runner, state, task.chatId, signal),
      }
    if (task.kind === 'snapshot' || task.kind === 'changes') return readCheckout(runner, task)
    return this.#callQueue.enqueue(() => callHost(runner, task, state))
  }
}
