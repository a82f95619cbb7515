// Submits Chain's lines and hidden prompts, and follows each until it has a turn or a result.
import type { DirectOutcome, ModelResult } from '../../../engine/model/events'
import type { State } from '../../../engine/model/state'
import { isCommandLine, type Submission } from '../../../engine/model/task'
import { findSubmission } from '../../../engine/model/task-table'
import { parseVerdict } from '../../../engine/model/verdict-line'
import { type CatalogEntry, parseCommand } from '../../../language/syntax/command'
import { getErrorMessage } from '../../../shared/errors'
import type { Api, CommandAnswer } from '../api/types'
import { classifyAnswer } from '../catalog'
import type { Dispatcher } from './dispatcher'
import { createTurnResult, type SubmissionRecord } from './submission-record'

const STOPPED_ERROR = /the session was stopped/

interface SubmissionEvents {
  /** A record has changed outside any hook. */
  onChanged(): void
  /** A line is being submitted that the `command.run` hook will not see. */
  onStartedOutsideHook(): void
  /** Claude Code refused the line because the user pressed Stop. */
  onRefused(submission: Submission): void
}

export class Submissions {
  #records: SubmissionRecord[] = []
  readonly #startCallbacks = new Map<SubmissionRecord, () => void>()

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly events: SubmissionEvents,
  ) {}

  findRecord(submissionId: string | undefined): SubmissionRecord | undefined {
    return this.#records.find(({ submission }) => submission.id === submissionId)
  }

  /** Returns the oldest record in `phase`. Claude Code runs its queue in order. */
  findInPhase(phase: SubmissionRecord['phase']): SubmissionRecord | undefined {
    return this.#records.find((record) => record.phase === phase)
  }

  findFork(agentId: string | undefined): SubmissionRecord | undefined {
    return this.#records.find(({ forkAgentId }) => agentId && forkAgentId === agentId)
  }

  /** Returns the record whose turn starts with the prompt `text`. */
  findForPrompt(text: string): SubmissionRecord | undefined {
    const isHiddenPrompt = ({ phase, submission }: SubmissionRecord): boolean =>
      phase === 'queued' && !isCommandLine(submission) && text.includes(submission.id)
    return this.findInPhase('prompted') ?? this.#records.find(isHiddenPrompt)
  }

  /** Marks the oldest queued line as executing, and returns its record. */
  startCommand(): SubmissionRecord | undefined {
    const record = this.#records.find(
      ({ phase, submission }) => phase === 'queued' && isCommandLine(submission),
    )
    if (!record) return undefined
    record.phase = 'executing'
    this.#startCallbacks.get(record)?.()
    return record
  }

  /** Drops the records that `state` no longer refers to. A queued line must still be cancelled. */
  pruneRecords(state: State): void {
    this.#records = this.#records.filter(
      ({ phase, submission }) => phase === 'queued' || findSubmission(state, submission.id),
    )
  }

  addRecord(submission: Submission): SubmissionRecord {
    const record: SubmissionRecord = { submission, phase: 'queued' }
    this.#records.push(record)
    this.events.onChanged()
    return record
  }

  setAnswer(record: SubmissionRecord, response: DirectOutcome): void {
    Object.assign(record, { phase: 'started', result: { kind: 'answer', response } })
    this.events.onChanged()
  }

  /** A step's fork counts as a turn, so that it succeeds only with a verdict. */
  setModelResult(record: SubmissionRecord, result: ModelResult): void {
    const isCommandFork = record.forkAgentId && record.submission.purpose === 'command'
    record.phase = 'started'
    record.result = isCommandFork ? { kind: 'fork', ...result } : createTurnResult(result)
    this.events.onChanged()
  }

  setBlocked(record: SubmissionRecord, text: string): void {
    const interruptReason = { kind: 'prompt-blocked' as const, text }
    this.setModelResult(record, { interruptReason, finalText: '', replies: [], costUsd: 0 })
  }

  submitPrompt(submission: Submission, text: string): void {
    const record = this.addRecord(submission)
    this.dispatcher
      .enqueueCall((api) => api.prompt.submit({ text }))
      .then(
        ({ drop }) => drop !== undefined && this.setBlocked(record, drop),
        (error: unknown) => this.#handleRejection(record, error),
      )
  }

  /** Resolves once Claude Code has taken the line from its queue, or has refused it. */
  async submitLine(submission: Submission, entry: CatalogEntry | undefined): Promise<void> {
    const record = this.addRecord(submission)
    record.entry = entry
    const { name = '', args = '' } = parseCommand(submission.line) ?? {}
    const started = new Promise<void>((resolve) => this.#startCallbacks.set(record, resolve))
    const ended = this.dispatcher
      .enqueueCall(async (api, isInHook) => {
        if (!isInHook) this.events.onStartedOutsideHook()
        if (record.phase === 'cancelled') return {}
        return api.command.run({ command: entry?.name ?? name, args })
      })
      .then(
        (answer) => this.endCommand(record, answer),
        (error: unknown) => this.#handleRejection(record, error),
      )
    await Promise.race([started, ended])
    this.#startCallbacks.delete(record)
  }

  /** A command that has started no turn by its end has its answer as its result. */
  endCommand(record: SubmissionRecord, { text = '' }: CommandAnswer): void {
    record.answerText = text
    if (record.phase === 'executing' || record.phase === 'queued')
      this.setAnswer(record, classifyAnswer(record.entry, text, record.isCompacted))
  }

  /** For a submission of an earlier process: adds a record if the conversation shows its success. */
  async recoverRecord(api: Api, submission: Submission): Promise<void> {
    const reply = (await api.session.messages()).findLast(
      ({ role, text }) =>
        role === 'assistant' && parseVerdict(text, submission.code)?.kind === 'succeeded',
    )?.text
    if (reply === undefined) return
    const result = { finalText: reply, replies: [[reply]], costUsd: submission.costUsd }
    this.setModelResult(this.addRecord(submission), result)
  }

  #handleRejection(record: SubmissionRecord, error: unknown): void {
    const text = getErrorMessage(error)
    if (record.phase === 'started' || record.phase === 'cancelled') return
    if (!STOPPED_ERROR.test(text))
      return this.setAnswer(record, { kind: record.entry ? 'unclear' : 'unknown-name', text })
    record.phase = 'cancelled'
    this.events.onRefused(record.submission)
  }
}
