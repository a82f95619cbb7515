// A runner's tasks. Each is saved before it starts, and its results carry its id.
import * as z from 'zod/mini'
import { checkoutSnapshotSchema } from '../../shared/checkout'
import { historyEntrySchema } from './attempt'
import { createInterrupted, failureSchema, type Outcome, outcomeSchema } from './outcome'

export const routeSchema = z.object({
  modelId: z.string(),
  providerConnectionId: z.nullable(z.string()),
  reasoningEffort: z.optional(z.string()),
  /** On a host whose `/clear` stays in the chat: the conversation that the model reads. */
  contextId: z.optional(z.string()),
})

const setupSchema = z.object({
  projectId: z.string(),
  permissionMode: z.string(),
  agentId: z.optional(z.string()),
  route: z.optional(routeSchema),
})

/** The id of the first relevant message: null for the chat's start, undefined for its end. */
const cursorSchema = z.optional(z.nullable(z.string()))

/** The ids of background work that can outlive a turn. */
export const backgroundWorkSchema = z.object({
  jobs: z.array(z.string()),
  monitors: z.array(z.string()),
})

export const NO_BACKGROUND_WORK = { jobs: [], monitors: [] }

/** A chat's state when it was last observed idle. */
export const chatContextSchema = z.object({
  chatId: z.string(),
  cursor: cursorSchema,
  work: backgroundWorkSchema,
  setup: z.optional(setupSchema),
})

const taskFields = { id: z.string(), chatId: z.string() }

/** The host's response to a submission. */
const responseSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['none', 'queued']) }),
  z.object({ kind: z.literal('message'), messageId: z.string() }),
  z.object({ kind: z.literal('lost'), reason: z.string() }),
])

/** Reports that an idle chat expects: its last reply at that time, and the workflows seen. */
const pendingReportsSchema = z.object({
  afterMessageId: z.string(),
  workflows: z.array(z.string()),
})

const submissionSchema = z.object({
  ...taskFields,
  kind: z.literal('submit'),
  /** `step` and `command` submit `line`. The others submit a hidden prompt that contains `id`. */
  purpose: z.enum(['step', 'command', 'report', 'question', 'continue']),
  line: z.string(),
  belongsToStep: z.boolean(),
  code: z.string(),
  cursor: cursorSchema,
  startMs: z.number(),
  /** The background work that predates the step. Its reports do not belong to the step. */
  preexistingWork: backgroundWorkSchema,
  /** True once the submission was observed to have started a job or monitor. */
  hasBackgroundWork: z.optional(z.boolean()),
  pendingReports: z.optional(pendingReportsSchema),
  /**
   * The first external prompt seen after its background work ended. Later reports are external.
   */
  workEndCursor: z.optional(z.string()),
  /** The number of queued model commands that depend on this one's success. */
  dependentCount: z.number(),
  response: responseSchema,
  /**
   * Its prompt's id once the hook added the instructions. Null if the hook's chat read failed.
   */
  promptId: z.optional(z.nullable(z.string())),
  forkChatId: z.optional(z.string()),
  /** True if its turn must not start. */
  isCancelled: z.optional(z.boolean()),
  /** An outcome reported by `chain_fail` or a hook. It overrides the verdict in the reply. */
  reportedOutcome: z.optional(outcomeSchema),
  /** True if Chain was disabled meanwhile, so a fork could not report a failure. */
  wasUnobserved: z.optional(z.boolean()),
  /** True if commands of its step were dropped, so the step can fail but not succeed. */
  hasDroppedCommands: z.optional(z.boolean()),
  /** Set while the step waits after its turn ended. `untilMs` is monotonic time. */
  delay: z.optional(
    z.object({
      kind: z.enum(['provider', 'job']),
      untilMs: z.number(),
      untilEpochMs: z.number(),
      hadUserTurn: z.boolean(),
    }),
  ),
  /** The cost of this submission, and of external turns, already added to the run. */
  costUsd: z.number(),
  otherCostUsd: z.optional(z.number()),
})

/** Why a card is moved to `blocked`. */
const blockReasonSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('failed'), failure: failureSchema }),
  z.object({
    kind: z.enum(['stopped', 'replaced', 'declined', 'skipped']),
    step: z.optional(z.string()),
  }),
  z.object({ kind: z.literal('unread') }),
])

const recordedEntrySchema = z.object({ runNumber: z.number(), entry: historyEntrySchema })

/** Reads a card, and moves it if its status and content are as the run expects. */
const moveSchema = z.object({
  ...taskFields,
  kind: z.literal('move'),
  cardId: z.string(),
  expectedStatuses: z.array(z.string()),
  contentSnapshot: z.optional(z.string()),
  to: z.enum(['in_progress', 'done', 'review', 'blocked']),
  reason: z.optional(blockReasonSchema),
  /** The card's existing history entry, to amend if the move does not happen. */
  recorded: z.optional(recordedEntrySchema),
})

/** Compares the checkout with `baseline`, once no step of a stopped run is running there. */
const changesTaskSchema = z.object({
  ...taskFields,
  kind: z.literal('changes'),
  root: z.string(),
  baseline: z.optional(checkoutSnapshotSchema),
  /** The history entry that gets the result. */
  recorded: z.optional(recordedEntrySchema),
})

export const taskSchema = z.discriminatedUnion('kind', [
  z.object({ ...taskFields, kind: z.literal('wait'), cursor: cursorSchema }),
  submissionSchema,
  moveSchema,
  changesTaskSchema,
  z.object({ ...taskFields, kind: z.literal('snapshot'), root: z.string() }),
  z.object({ ...taskFields, kind: z.enum(['shell', 'pick']) }),
  z.object({ ...taskFields, kind: z.enum(['rename', 'effort']), text: z.string() }),
  /** `reopen` replaces a deleted chat, and is not a step. */
  z.object({
    ...taskFields,
    kind: z.enum(['clear', 'reopen']),
    text: z.string(),
    setup: z.optional(setupSchema),
  }),
  z.object({ ...taskFields, kind: z.literal('restore'), route: routeSchema }),
])

export type ModelRoute = z.infer<typeof routeSchema>
export type ChatSetup = z.infer<typeof setupSchema>
export type ChatContext = z.infer<typeof chatContextSchema>
export type PendingReports = z.infer<typeof pendingReportsSchema>
export type Submission = z.infer<typeof submissionSchema>
export type CardMove = z.infer<typeof moveSchema>
export type BlockReason = z.infer<typeof blockReasonSchema>
export type Task = z.infer<typeof taskSchema>
export type RecordedEntry = z.infer<typeof recordedEntrySchema>
export type ChangesTask = z.infer<typeof changesTaskSchema>
export type CheckoutTask = Extract<Task, { root: string }>

export const isCommandLine = ({ purpose }: Submission): boolean =>
  purpose === 'step' || purpose === 'command'

/** True if `task` is the first task of an attempt at a step. */
export const startsAttempt = (task: Task): boolean =>
  task.kind === 'submit'
    ? task.purpose === 'step'
    : ['shell', 'clear', 'rename', 'effort'].includes(task.kind)

/** True if it submits the first queued model command, or that command's report. */
export const isForModelCommand = ({ purpose }: Submission): boolean =>
  purpose === 'command' || purpose === 'report'

/** True if its turn can still be prevented from starting. */
export const isCancellable = (submission: Submission): boolean =>
  isCommandLine(submission) && submission.promptId === undefined

/** A line that the host queued lost a race with another message, so it must not start. */
export const hasLostQueueRace = (submission: Submission): boolean =>
  submission.response.kind === 'queued' && isCommandLine(submission) && !submission.promptId

/** True if the host started its turn with the full line of an inline chain. */
export const isInlineChainStart = ({ cursor, promptId }: Submission): boolean =>
  Boolean(promptId) && cursor === promptId

/** Returns an outcome that rules out success regardless of the reply, if any. */
export const getKnownOutcome = ({
  reportedOutcome,
  hasDroppedCommands,
}: Submission): Outcome | undefined =>
  reportedOutcome ?? (hasDroppedCommands ? createInterrupted('commands-dropped') : undefined)

export const hasNewWork = (
  current: ChatContext['work'],
  preexisting: ChatContext['work'],
): boolean =>
  current.jobs.some((id) => !preexisting.jobs.includes(id)) ||
  current.monitors.some((id) => !preexisting.monitors.includes(id))
