// A run: its steps and its open attempts. Finished attempts are in the history.
import * as z from 'zod/mini'
import { optionsSchema } from '../../language/parser/options'
import { stepSchema } from '../../language/syntax/steps'
import { checkoutSnapshotSchema } from '../../shared/checkout'
import { type AttemptHeader, attemptHeaderSchema, type Iteration, iterationSchema } from './attempt'
import {
  failureSchema,
  interruptReasonSchema,
  type Outcome,
  outcomeSchema,
  stepProblemSchema,
} from './outcome'
import { outputSchema, secretChecksumsSchema } from './output'
import { backgroundWorkSchema, chatContextSchema, routeSchema } from './task'

const pipedSchema = z.object({ from: z.string(), output: outputSchema })
const inputSchema = z.object({ piped: z.optional(pipedSchema), failure: z.optional(failureSchema) })

/** The last finished attempt in a frame. It determines the frame's next action. */
const lastAttemptSchema = z.object({
  stepId: z.number(),
  iteration: z.optional(iterationSchema),
  failure: z.optional(failureSchema),
  /** The input for a following `|` step. */
  nextInput: inputSchema,
  /** True for a pass-through step: `nextInput` is forwarded for any operator. */
  isPassThrough: z.boolean(),
  /** A `--keep-going` loop's failure, which takes effect at the end of this pipeline. */
  deferredFailure: z.optional(failureSchema),
})

const loopSchema = z.discriminatedUnion('kind', [
  /** `offset` is the start of the unprocessed lines in `text`. */
  z.object({
    kind: z.literal('lines'),
    text: z.string(),
    offset: z.number(),
    count: z.number(),
    /** The finished items' results, as chunked JSON lines. See `readItemResults`. */
    results: z.optional(z.array(z.string())),
    secrets: z.optional(secretChecksumsSchema),
    /** Like `results`: each item's result in the loop's previous attempt. Only a `failed` one runs. */
    reusedResults: z.optional(z.array(z.string())),
  }),
  z.object({
    kind: z.literal('cards'),
    /** Newline-separated ids of the cards that existed at the start and have not been started. */
    pendingIds: z.string(),
    /** Newline-separated ids of all cards that existed at the start. */
    allIds: z.string(),
    /** Newline-separated ids of the cards that were eligible at the start. */
    readyIds: z.string(),
    /** Newline-separated ids of the cards that were taken and did not succeed. */
    failedIds: z.optional(z.string()),
    /** The `failedIds` of the run that this one repeats. They are taken although blocked. */
    rerunIds: z.optional(z.string()),
    remainingCount: z.number(),
    blockedCount: z.number(),
    consecutiveBlocked: z.number(),
  }),
])

const activeCardSchema = z.object({
  id: z.string(),
  brief: z.string(),
  /** The title and description that the work is based on. */
  contentSnapshot: z.optional(z.string()),
  /** The status that the run last set. */
  status: z.enum(['ready', 'in_progress', 'blocked']),
  /** True if the result of the run's move to `blocked` was lost. */
  mayBeBlocked: z.optional(z.boolean()),
  isRead: z.boolean(),
  hasRun: z.boolean(),
  /** True if the user chose to continue without the card. */
  isSkipped: z.optional(z.boolean()),
  hasSkippedStep: z.optional(z.boolean()),
})

const timeoutSchema = z.object({ durationMs: z.number(), remainingMs: z.number() })

/** The variables that `/set` has assigned. */
const variablesSchema = z.array(z.object({ name: z.string(), value: outputSchema }))

/** An open attempt that contains steps: the run, a group, a loop or one iteration. */
const frameSchema = z.extend(attemptHeaderSchema, {
  /** The chat in which the frame started, and to which a group returns. */
  chatContext: chatContextSchema,
  /** That chat's model route before a step in this frame changed it. */
  route: z.optional(routeSchema),
  input: inputSchema,
  /** Present if the frame's output is piped. */
  output: z.optional(outputSchema),
  last: z.optional(lastAttemptSchema),
  /** The failures in this frame that an operator handled: their count, and the first few. */
  handledFailures: z.object({ count: z.number(), first: z.array(failureSchema) }),
  /** The first step in this frame that the user skipped, other than a repair. */
  skippedStep: z.optional(stepProblemSchema),
  loop: z.optional(loopSchema),
  card: z.optional(activeCardSchema),
  /** For a named chain: the values from which its arguments are bound. */
  callerVariables: z.optional(variablesSchema),
  /** The git checkout when this card or repair began. */
  baseline: z.optional(checkoutSnapshotSchema),
  /** Set for a `/timeout` step. */
  timeout: z.optional(timeoutSchema),
  /** For a `/retry --delay`: the wait before check number `checkNumber`. */
  delay: z.optional(z.object({ checkNumber: z.number(), remainingMs: z.number() })),
})

export const framesSchema = z.tuple([frameSchema], frameSchema)

/** A loop that has ended, and the position from which it can start again. */
const loopRecordSchema = z.object({
  stepId: z.number(),
  loop: loopSchema,
  /** The frames around the loop, as they were when it started. */
  frames: z.array(frameSchema),
  chatContext: chatContextSchema,
  /** True if the run has returned to an earlier loop, and has not reached this one again. */
  isInherited: z.optional(z.boolean()),
})

/** The attempt at the step that is running, or at which the run is paused. */
export const attemptSchema = z.extend(attemptHeaderSchema, {
  /** The step as submitted. */
  text: z.string(),
  /** `new-card` means that no model has read the card's brief yet. */
  inputKind: z.enum(['nothing', 'card', 'new-card', 'pipe']),
  feedsPipe: z.boolean(),
  /** True if `;` or `|` follows the step, so an answer without a status needs no verdict. */
  isStatusIgnored: z.optional(z.boolean()),
  /** A command's answer without a status, on which the model gives the verdict. */
  answer: z.optional(outputSchema),
  /** The code that the success line must contain. */
  code: z.string(),
  /** The background work that existed before the attempt started. */
  preexistingWork: backgroundWorkSchema,
  /** The output so far. */
  reply: z.string(),
  /** The model's last reply, while it has given no verdict. */
  finalText: z.optional(z.string()),
  wasVerdictRequested: z.optional(z.boolean()),
  /** True if a continuation prompt must be submitted next. */
  shouldContinue: z.optional(z.boolean()),
  /** True if its result cannot be found: a `/sh` at a restart, or a turn in format version 1. */
  isUntraceable: z.optional(z.boolean()),
  /** True if tracking was interrupted, so that the duration is unknown. */
  isDurationUnknown: z.optional(z.boolean()),
  hasUserTurn: z.optional(z.boolean()),
  providerRetry: z.optional(
    z.object({ startMs: z.number(), consecutiveErrors: z.number(), attemptCount: z.number() }),
  ),
  /** The default timeout, if no `/timeout` encloses the step. */
  timeout: z.optional(timeoutSchema),
  /** For a `--keep-going` loop: the end of its pipeline, from which a skip continues. */
  skipTarget: z.optional(
    z.object({ frameId: z.number(), last: lastAttemptSchema, output: z.optional(outputSchema) }),
  ),
  /** True if `/chain edit` has replaced the step since this attempt ended. */
  isReplaced: z.optional(z.literal(true)),
  /** Set once the outcome is recorded in the history. */
  outcome: z.optional(outcomeSchema),
})

export const runStatusSchema = z.discriminatedUnion('kind', [
  /** `pendingPause` is the reason to pause before the next step. */
  z.object({ kind: z.literal('running'), pendingPause: z.optional(interruptReasonSchema) }),
  z.object({
    kind: z.literal('paused'),
    cause: interruptReasonSchema,
    startMs: z.number(),
    /** True until the host has delivered the notification. A restart sends it again. */
    isUnannounced: z.optional(z.boolean()),
  }),
  z.object({
    kind: z.literal('ended'),
    endReason: z.enum(['done', 'failed', 'declined', 'stopped', 'replaced']),
    durationMs: z.number(),
  }),
])

/** The chat position of a user request: its last message, and the prompt of a running turn. */
const requestCursorSchema = z.object({
  messageId: z.nullable(z.string()),
  promptId: z.optional(z.string()),
  /** A resume while running acknowledges user messages up to this id, but not a stopped turn. */
  acknowledgedMessageId: z.optional(z.nullable(z.string())),
  /** True for an unstarted `then` run, which also waits for the model's background work. */
  isFollowUp: z.optional(z.boolean()),
})

/** The git checkout that a board run claims while it is open. */
const runCheckoutSchema = z.object({
  root: z.string(),
  /** True once it was checked for uncommitted changes at the start. */
  isInspected: z.boolean(),
  /** The reason to pause before the next card. */
  pendingPause: z.optional(interruptReasonSchema),
})

export const runSchema = z.object({
  id: z.string(),
  /** The run's sequence number in its chat. History file names contain it. */
  number: z.number(),
  steps: z.array(stepSchema).check(z.minLength(1)),
  options: optionsSchema,
  status: runStatusSchema,
  pauseCount: z.number(),
  /** The root frame and the open frames inside it, outermost first. */
  frames: framesSchema,
  variables: z.optional(variablesSchema),
  loopRecords: z.optional(z.array(loopRecordSchema)),
  attempt: z.optional(attemptSchema),
  /** The attempt's last submission, kept during a pause so that a resume can find its outcome. */
  lastSubmissionId: z.optional(z.string()),
  attemptCount: z.number(),
  /** The ids of the steps that have had an attempt. */
  startedStepIds: z.array(z.number()),
  /** For `rerun --failed`: the steps before the loop, whose results come from an earlier run. */
  reusedStepIds: z.optional(z.array(z.number())),
  /** The chat in which steps run. */
  chatContext: chatContextSchema,
  /** The user messages up to this position were acknowledged by a start or a resume. */
  acknowledged: requestCursorSchema,
  /** The last observed message id of the home chat, used while steps run in another chat. */
  homeCursor: z.optional(z.nullable(z.string())),
  resumedMs: z.optional(z.number()),
  /** Set while timeouts count down. Each `remainingMs` was current at `startMs`. Monotonic times. */
  timer: z.optional(z.object({ startMs: z.number(), deadlineMs: z.number() })),
  hasMoved: z.optional(z.boolean()),
  /** The baselines for the cost and time budgets. */
  budget: z.object({
    costUsd: z.number(),
    startMs: z.number(),
    isCostUnknown: z.optional(z.boolean()),
  }),
  /** The `/sh` steps that the user allowed in plan mode. */
  allowedStepIds: z.array(z.number()),
  checkout: z.optional(runCheckoutSchema),
})

export type { AttemptHeader, Iteration }
export type StepInput = z.infer<typeof inputSchema>
export type Loop = z.infer<typeof loopSchema>
export type LoopRecord = z.infer<typeof loopRecordSchema>
export type ActiveCard = z.infer<typeof activeCardSchema>
export type Timeout = z.infer<typeof timeoutSchema>
export type Frame = z.infer<typeof frameSchema>
export type Attempt = z.infer<typeof attemptSchema>
type RunStatus = z.infer<typeof runStatusSchema>
export type PausedStatus = Extract<RunStatus, { kind: 'paused' }>
export type EndedStatus = Extract<RunStatus, { kind: 'ended' }>
export type RequestCursor = z.infer<typeof requestCursorSchema>
export type Run = z.infer<typeof runSchema>

export const isOpen = (run: Run | undefined): run is Run =>
  run !== undefined && run.status.kind !== 'ended'

export const isRunning = (run: Run | undefined): run is Run => run?.status.kind === 'running'

export const getPendingPause = ({ status }: Run): PausedStatus['cause'] | undefined =>
  status.kind === 'running' ? status.pendingPause : undefined

export const getHomeChatId = (run: Run): string => run.frames[0].chatId

export const getInnermostFrame = ({ frames }: Run): Frame => frames.at(-1) ?? frames[0]

export const findCardFrame = ({ frames }: Run): Frame | undefined => frames.find(({ card }) => card)

export const findBoardLoop = ({ frames }: Run): (Loop & { kind: 'cards' }) | undefined =>
  frames.map(({ loop }) => loop).find((loop) => loop?.kind === 'cards')

export const isAwaitingConfirmation = ({ status }: Run): boolean =>
  status.kind === 'paused' && status.cause.kind === 'awaiting-confirmation'

/** Returns the current attempt's failure, which no later step handles. */
export const getUnhandledFailure = ({ attempt }: Run): (Outcome & { kind: 'failed' }) | undefined =>
  attempt?.outcome?.kind === 'failed' ? attempt.outcome : undefined

/** Returns the id of the first message that can concern a request made at `requestCursor`. */
export function getStartCursor({ messageId, promptId }: RequestCursor): string | null {
  return promptId ?? messageId
}
