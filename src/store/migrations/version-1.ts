// Migrates a chat's file from format version 1, which kept one cursor, by replaying its results.
import type { Effect, TransitionEnv } from '../../engine/model/events'
import { createHistoryEntry } from '../../engine/model/history'
import { formatStepLabel, getFrameSteps, getNextStep } from '../../engine/model/next-action'
import { createInterrupted, type Failure, type Outcome } from '../../engine/model/outcome'
import { createTextOutput } from '../../engine/model/output'
import { getInnermostFrame, type Run } from '../../engine/model/run'
import { type ChatMemory, createEmptyState, type State } from '../../engine/model/state'
import { NO_BACKGROUND_WORK, type Submission } from '../../engine/model/task'
import { setActiveTask } from '../../engine/model/task-table'
import { createAttempt } from '../../engine/transitions/advance'
import { closeCard } from '../../engine/transitions/board'
import { createTransitionContext, type TransitionContext } from '../../engine/transitions/context'
import { createRun } from '../../engine/transitions/control'
import {
  allocateAttempt,
  applyStepOutcome,
  closeFrame,
  endRun,
  openIterationFrame,
  openStepFrame,
} from '../../engine/transitions/frames'
import type { Step } from '../../language/syntax/steps'
import { migrateVersion1Leaf } from '../saved-chain-format'
import type { Version1Chain, Version1File } from './version-1-format'

/** A chat's state, and the effects that append its migrated attempts to the history. */
export interface MigratedState {
  state: State
  effects?: Effect[]
}

function migrateStep({ op, line, retry }: Version1Chain['steps'][number]): Step {
  if (!retry) return migrateVersion1Leaf(op, line)
  const repair = retry.repair ? [migrateVersion1Leaf('&&', retry.repair)] : []
  return {
    id: 0,
    op,
    kind: 'retry',
    limit: retry.limit,
    check: [migrateVersion1Leaf('&&', line)],
    repair,
  }
}

const getInterruptKind = ({ status }: Version1Chain): 'failed' | 'interrupted' | undefined =>
  status.kind === 'paused' ? status.cut?.kind : undefined

const createFailure = (step: Step | undefined, text: string): Failure => ({
  step: step ? formatStepLabel(step) : '',
  source: 'command',
  text,
})

function replayResults(
  context: TransitionContext,
  run: Run,
  { results, carry }: Version1Chain,
): void {
  const steps = getFrameSteps(run, getInnermostFrame(run)) ?? []
  const lastIndex = results.findLastIndex(({ kind }) => kind !== 'skipped')
  results.forEach(({ kind, ms, reason = '' }, index) => {
    const step = steps[index]
    if (!step || kind === 'skipped') return
    const text = index === lastIndex ? carry?.text : undefined
    const output = text === undefined ? undefined : createTextOutput(text)
    const outcome: Outcome =
      kind === 'failed'
        ? { kind, failure: createFailure(step, text ?? reason) }
        : { kind: kind === 'waived' ? 'skipped' : kind, output }
    const entry = createHistoryEntry(allocateAttempt(context, run, step.id), outcome, ms)
    context.effects.push({ kind: 'record', runNumber: run.number, entry })
    applyStepOutcome(run, step, outcome)
  })
  const frame = getInnermostFrame(run)
  // Version 1 stored the output before a `/clear` only as the piped input.
  if (frame.last?.isPassThrough && carry && steps[results.length]?.op === '|')
    frame.last.nextInput = { piped: { from: carry.line, output: createTextOutput(carry.text) } }
}

function replayBoard(
  context: TransitionContext,
  run: Run,
  board: NonNullable<Version1Chain['board']>,
  loopStep: Step,
): void {
  const { untaken, left, blockedInARow, card } = board
  const cardIds = [...untaken, ...board.done, ...board.blocked, ...board.changed, card?.id]
  const loop = {
    kind: 'cards' as const,
    pendingIds: untaken.join('\n'),
    allIds: cardIds.join('\n'),
    readyIds: '',
    remainingCount: left,
    consecutiveBlocked: blockedInARow,
  }
  const frame = openStepFrame(context, run, loopStep)
  const outcomes: [string[], Outcome][] = [
    [board.done, { kind: 'succeeded' }],
    [board.blocked, { kind: 'failed', failure: createFailure(undefined, '') }],
    [board.changed, { kind: 'changed', text: 'another state' }],
  ]
  let number = 0
  const openCard = (id: string, text?: string, brief = ''): void => {
    const cardFrame = openIterationFrame(context, run, {
      kind: 'card',
      number: ++number,
      cardId: id,
      text,
    })
    cardFrame.card = { id, brief, status: 'ready', isRead: false, hasRun: false }
  }
  for (const [ids, outcome] of outcomes)
    for (const id of ids) {
      openCard(id)
      closeCard(context, run, outcome)
    }
  frame.loop = { ...loop, blockedCount: board.blocked.length }
  if (!card) return
  const status = card.phase === 'working' || card.phase === 'blocking' ? 'in_progress' : 'blocked'
  openCard(card.id, card.title, card.brief)
  getInnermostFrame(run).card = {
    id: card.id,
    brief: card.brief,
    status,
    isRead: card.briefed,
    hasRun: true,
  }
}

/** Reopens the check or repair that a retry had reached. */
function replayRetryIteration(context: TransitionContext, run: Run, chain: Version1Chain): void {
  const { round, attempt } = chain
  const step = getNextStep(run)
  const isInterrupted = getInterruptKind(chain) === 'interrupted'
  if (step?.kind !== 'retry' || !(round || attempt || isInterrupted)) return
  const { check = 1, failure } = round ?? {}
  const retry = openStepFrame(context, run, step)
  if (failure !== undefined) {
    const iteration = { kind: 'check' as const, number: check }
    retry.last = {
      stepId: step.id,
      iteration,
      failure: createFailure(step.check[0], failure),
      nextInput: {},
      isPassThrough: false,
    }
  }
  openIterationFrame(context, run, {
    kind: failure === undefined ? 'check' : 'repair',
    number: check,
  })
}

function replayAttempt(context: TransitionContext, run: Run, chain: Version1Chain): void {
  const { status, attempt, stepStartedAt } = chain
  const step = getNextStep(run)
  const interruptKind = getInterruptKind(chain)
  const wasSubmitted = status.kind === 'stopped' ? stepStartedAt : (interruptKind ?? attempt)
  if (!step || !wasSubmitted) return
  run.attempt = createAttempt(context, run, step)
  if (status.kind === 'running') return
  const text = status.kind === 'paused' ? status.reason : ''
  const outcome: Outcome =
    interruptKind === 'failed'
      ? { kind: interruptKind, failure: createFailure(step, text) }
      : createInterrupted(interruptKind ? 'legacy' : 'unknown', text)
  run.attempt = { ...run.attempt, outcome, isUntraceable: true }
  context.effects.push({
    kind: 'record',
    runNumber: run.number,
    entry: createHistoryEntry(run.attempt, outcome),
  })
}

function replayStatus(
  context: TransitionContext,
  run: Run,
  { status, board }: Version1Chain,
): void {
  if (status.kind === 'paused') {
    const { outcome } = run.attempt ?? {}
    const cause =
      outcome?.kind === 'failed'
        ? { kind: outcome.kind, failure: outcome.failure }
        : { kind: 'legacy' as const, text: status.reason }
    run.status = { kind: 'paused', cause, startMs: status.at }
  } else if (status.kind !== 'running') {
    if (board && status.kind === 'done') closeFrame(context, run, { kind: 'succeeded' })
    endRun(context, run, status.kind)
  }
}

function migrateRun(context: TransitionContext, chain: Version1Chain, home: string): Run {
  const { id, startedAt, chatId, pauses, board } = chain
  const request = {
    number: 1,
    steps: chain.steps.map(migrateStep),
    options: {},
    acknowledged: { messageId: null },
  }
  const startContext = {
    ...context,
    now: { wallClockMs: startedAt, monotonicMs: startedAt, random: id },
  }
  const run = {
    ...createRun(
      startContext,
      { ...request, chatContext: { chatId: home, work: NO_BACKGROUND_WORK } },
      !!board,
    ),
    pauseCount: pauses,
  }
  if (board && run.steps[0]) replayBoard(context, run, board, run.steps[0])
  run.chatContext = { chatId, work: NO_BACKGROUND_WORK }
  if (!board || board.card) replayResults(context, run, chain)
  replayRetryIteration(context, run, chain)
  replayAttempt(context, run, chain)
  replayStatus(context, run, chain)
  return run
}

/** Keeps the step's submission, so that a resume can look up its result. */
function migrateSubmission({ flight, chain }: Version1File, run: Run): Submission | undefined {
  if (flight?.purpose !== 'step' || !run.attempt) return undefined
  const { id, chatId: chat, from, line, rowId, promptId: prompt, fork } = flight
  const reportedOutcome = chain?.attempt?.outcome
  return {
    id,
    chatId: chat,
    cursor: from,
    line,
    promptId: prompt,
    forkChatId: fork?.chatId,
    kind: 'submit',
    purpose: 'step',
    belongsToStep: true,
    code: run.attempt.code,
    startMs: run.attempt.startMs,
    preexistingWork: NO_BACKGROUND_WORK,
    dependentCount: 0,
    costUsd: 0,
    response: rowId ? { kind: 'message', messageId: rowId } : { kind: 'none' },
    reportedOutcome:
      reportedOutcome && reportedOutcome.kind !== 'succeeded'
        ? createInterrupted('legacy', reportedOutcome.text)
        : undefined,
  }
}

function migrateMemory(file: Version1File, home: string): ChatMemory {
  const { handled, budget, origin, unseen, stray, flight, reloadsIn } = file
  const lines = [unseen, stray?.line, flight?.purpose === 'command' ? flight.line : undefined]
  return {
    handledIds: handled,
    expectedLines: lines.filter((line) => line !== undefined),
    budget: { sincePromptId: budget.since, usedCount: budget.used, promptIds: budget.prompts },
    reloadsAllowed: reloadsIn === home,
    home: origin && { chatId: origin.chatId, runId: origin.chainId },
  }
}

/** Uses the file's latest timestamp as the time, and the chain's id as the seed of verdict codes. */
function createMigrationEnv(chain: Version1Chain | undefined): TransitionEnv {
  if (!chain) return { wallClockMs: 0, monotonicMs: 0, random: '' }
  const { status, attempt, startedAt, id } = chain
  const at = status.kind === 'running' ? (attempt?.at ?? startedAt) : status.at
  return { wallClockMs: at, monotonicMs: at, random: id.replace(/[^a-z0-9]/gi, '').toLowerCase() }
}

export function migrateVersion1State(file: Version1File, home: string): MigratedState {
  const context = createTransitionContext(
    { ...createEmptyState(), memory: migrateMemory(file, home) },
    createMigrationEnv(file.chain),
  )
  const { state, effects } = context
  state.run = file.chain && migrateRun(context, file.chain, home)
  const submission = state.run && migrateSubmission(file, state.run)
  if (submission) setActiveTask(state, submission)
  state.commands = file.errands.map(({ chatId: chat, line, ofStep: isOfStep }) => ({
    chatId: chat,
    line,
    belongsToStep: isOfStep,
    cursor: null,
  }))
  // Version 1 stored no duration for a card, and has already sent its notifications.
  const untimedEffects = effects.map((effect) =>
    effect.kind === 'record' && effect.entry.iteration
      ? { ...effect, entry: { ...effect.entry, durationMs: undefined } }
      : effect,
  )
  return { state, effects: untimedEffects.filter(({ kind }) => kind !== 'notify') }
}
