// Migrates a chat's state, history entries and summaries from format version 2 to 3.
import {
  type FieldChanges,
  isJsonObject,
  renameValues,
  reshapeArray,
  reshapeObject,
} from './reshape'

const confirmation = reshapeObject({
  kind: renameValues({ doubt: 'lint' }),
  meant: 'suggestedFix',
  near: 'excerpt',
  within: 'chainName',
  why: 'errorMessage',
  doubt: [
    'rule',
    renameValues({
      leftover: 'danglingOperator',
      separator: 'unsupportedSeparator',
      lastWords: 'trailingCommand',
      laterLine: 'multilineCommand',
      sentence: 'commandInProse',
      parenthesis: 'unmatchedParenthesis',
      lateOption: 'misplacedOption',
      slashless: 'missingSlash',
      voidAnswer: 'ignoredAnswer',
      notTheItem: 'invalidItemPlaceholder',
      shellSlashless: 'shellMissingSlash',
      shellGoesOn: 'shellIgnoredFailure',
      shellAfresh: 'shellLostEnvironment',
      shellDocument: 'shellTruncatedHeredoc',
    }),
  ],
})

const failure = reshapeObject({ by: 'source', checks: 'checkCount' })
const renameOutputFields = reshapeObject({ parts: 'chunks', isCut: 'isTruncated' })

/** Version 2 did not record whether a U+FFFD replaced invalid bytes, so it is assumed to have. */
function migrateOutput(value: unknown): unknown {
  const renamed = renameOutputFields(value)
  const isAltered = isJsonObject(renamed) && String(renamed.chunks).includes('\uFFFD')
  return isAltered ? { ...renamed, hasInvalidUtf8: true } : renamed
}

const cause = reshapeObject({
  kind: renameValues({
    held: 'awaiting-confirmation',
    'taken-back': 'cancelled',
    wrote: 'user-message',
    asked: 'pause-requested',
    'never-began': 'never-started',
    'answer-lost': 'response-lost',
    'saw-whole-line': 'full-line-exposed',
    'chat-gone': 'chat-deleted',
    'no-folder': 'no-directory',
    'shell-off': 'shell-disabled',
    'card-handed': 'card-assigned',
    'card-taken': 'card-reassigned',
    'card-reworded': 'card-edited',
    'blocked-in-a-row': 'consecutive-blocked',
    earlier: 'legacy',
  }),
  holds: ['confirmations', reshapeArray(confirmation)],
  failure,
})

const outcome = reshapeObject({ output: migrateOutput, failure, cause, left: 'remainingCount' })
const iteration = reshapeObject({ card: 'cardId' })

const status = reshapeObject({
  hold: ['pendingPause', cause],
  cause,
  since: 'startMs',
  how: 'endReason',
  ms: 'durationMs',
})

const ATTEMPT_HEADER_FIELDS = {
  parent: 'parentId',
  step: 'stepId',
  part: ['iteration', iteration],
  chat: 'chatId',
  at: 'startEpochMs',
  since: 'startMs',
  cost: 'costUsd',
} satisfies FieldChanges

export const migrateHistoryEntry = reshapeObject({
  version: () => 3,
  ...ATTEMPT_HEADER_FIELDS,
  ms: 'durationMs',
  outcome,
})

export const migrateSummary = reshapeObject({ version: () => 3, ...ATTEMPT_HEADER_FIELDS, status })

const chatContext = reshapeObject({ chat: 'chatId', from: 'cursor' })
const input = reshapeObject({ piped: reshapeObject({ output: migrateOutput }), failure })

const frame = reshapeObject({
  ...ATTEMPT_HEADER_FIELDS,
  place: ['chatContext', chatContext],
  input,
  output: migrateOutput,
  last: reshapeObject({
    ...ATTEMPT_HEADER_FIELDS,
    failure,
    handed: ['nextInput', input],
    passes: 'isPassThrough',
  }),
  handled: ['handledFailures', reshapeObject({ first: reshapeArray(failure) })],
  loop: reshapeObject({
    untaken: 'pendingIds',
    all: 'allIds',
    ready: 'readyIds',
    left: 'remainingCount',
    blocked: 'blockedCount',
    blockedInARow: 'consecutiveBlocked',
  }),
  card: reshapeObject({ wording: 'contentSnapshot' }),
})

const attempt = reshapeObject({
  ...ATTEMPT_HEADER_FIELDS,
  reads: 'inputKind',
  earlier: 'preexistingWork',
  lastWords: 'finalText',
  wasAsked: 'wasVerdictRequested',
  isToGoOn: 'shouldContinue',
  isUntimed: 'isDurationUnknown',
  hasPersonsTurn: 'hasUserTurn',
  provider: [
    'providerRetry',
    reshapeObject({ since: 'startMs', inARow: 'consecutiveErrors', tries: 'attemptCount' }),
  ],
  outcome,
})

const task = reshapeObject({
  kind: renameValues({ send: 'submit' }),
  chat: 'chatId',
  from: 'cursor',
  purpose: renameValues({ 'go-on': 'continue' }),
  isOfStep: 'belongsToStep',
  since: 'startMs',
  earlier: 'preexistingWork',
  hasWork: 'hasBackgroundWork',
  owed: ['pendingReports', reshapeObject({ after: 'afterMessageId' })],
  clearAt: 'workEndCursor',
  followers: 'dependentCount',
  answer: [
    'response',
    reshapeObject({ kind: renameValues({ row: 'message' }), row: 'messageId', why: 'reason' }),
  ],
  prompt: 'promptId',
  fork: 'forkChatId',
  isTakenBack: 'isCancelled',
  said: ['reportedOutcome', outcome],
  hasDropped: 'hasDroppedCommands',
  rest: ['delay', reshapeObject({ until: 'untilMs', at: 'untilEpochMs', hadTurn: 'hadUserTurn' })],
  cost: 'costUsd',
  otherCost: 'otherCostUsd',
  card: 'cardId',
  expected: 'expectedStatuses',
  wording: 'contentSnapshot',
  why: ['reason', reshapeObject({ failure })],
  told: ['recorded', reshapeObject({ run: 'runNumber', entry: migrateHistoryEntry })],
})

const getTaskId = (value: unknown): unknown => (isJsonObject(value) ? value.id : value)

const run = reshapeObject({
  status,
  pauses: 'pauseCount',
  frames: reshapeArray(frame),
  attempt,
  cut: ['lastSubmissionId', getTaskId],
  attempts: 'attemptCount',
  begun: 'startedStepIds',
  place: ['chatContext', chatContext],
  answered: [
    'acknowledged',
    reshapeObject({
      row: 'messageId',
      turn: 'promptId',
      words: 'acknowledgedMessageId',
      isFollowed: 'isFollowUp',
    }),
  ],
  homeRow: 'homeCursor',
  resumedAt: 'resumedMs',
  budget: reshapeObject({ cost: 'costUsd', since: 'startMs', isUnpriced: 'isCostUnknown' }),
  allowed: 'allowedStepIds',
})

const memory = reshapeObject({
  handled: 'handledIds',
  expected: 'expectedLines',
  budget: reshapeObject({
    since: 'sincePromptId',
    used: 'usedCount',
    prompts: 'promptIds',
    isTold: 'isLimitNotified',
  }),
  stopped: 'stoppedPrompts',
  home: reshapeObject({ chat: 'chatId', run: 'runId' }),
})

const command = reshapeObject({
  chat: 'chatId',
  isOfStep: 'belongsToStep',
  row: 'cursor',
  result: reshapeObject({ kind: renameValues({ unsaid: 'missing-verdict' }) }),
})

const detachedTask = reshapeObject({
  task: ['taskId', getTaskId],
  of: ['owner', reshapeObject({ run: 'runNumber', attempt, card: 'cardId' })],
})

const state = reshapeObject({
  version: () => 3,
  memory,
  run,
  commands: reshapeArray(command),
  task: ['activeTaskId', getTaskId],
  chores: ['cleanupTaskIds', reshapeArray(getTaskId)],
  leftovers: ['detachedTasks', reshapeArray(detachedTask)],
})

const getField = (value: unknown, name: string): unknown =>
  isJsonObject(value) ? value[name] : undefined

/**
 * Version 2 kept a copy of a task wherever it was used. Of two copies, the later one here is kept:
 * a detached task's also says whether the submission is cancelled.
 */
function collectTasks(oldState: unknown): unknown[] {
  const detachedTasks = [getField(oldState, 'leftovers')].flat()
  const copies = [
    getField(getField(oldState, 'run'), 'cut'),
    ...[getField(oldState, 'chores')].flat(),
    ...detachedTasks.map((entry) => getField(entry, 'task')),
    getField(oldState, 'task'),
  ].filter((copy) => copy !== undefined)
  return [...new Map(copies.map((copy) => [getTaskId(copy), task(copy)])).values()]
}

export function migrateState(oldState: unknown): unknown {
  const newState = state(oldState)
  return isJsonObject(newState) ? { ...newState, tasks: collectTasks(oldState) } : newState
}
