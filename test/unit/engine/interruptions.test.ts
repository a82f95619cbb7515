// Interruptions of a run and of the model's commands: by the user, a restart or the provider.
import { describe, expect, test } from 'bun:test'
import { PROVIDER_RETRY } from '../../../src/engine/model/limits'
import { transition } from '../../../src/engine/transition'
import {
  createResumeEvent,
  createEndedEvent,
  createHookEvent,
  createIdleEvent,
  createQueueEvent,
  createStartEvent,
  createSuccessResult,
  createTaskErrorEvent,
  createTurnResult,
  DISABLED,
  EngineHarness,
  FAILED_TURN,
  finishFirstTurn,
  getEffectKinds,
  getOutcomeKinds,
  RESTARTED,
  resumeRun,
  startSubmission,
  STOP,
  USER_MESSAGE,
} from '../helpers/engine-harness'

describe("the model's commands", () => {
  test('are dropped along with a cancelled one, and the step is interrupted', () => {
    const { engine, send } = finishFirstTurn(
      createSuccessResult,
      createQueueEvent(true),
      createQueueEvent(true),
    )
    engine.dispatch({ type: 'submission-cancelled', task: send.id })
    expect([engine.state.commands, getOutcomeKinds(engine)]).toEqual([[], ['cancelled']])
  })

  test("do not affect the step if the cancelled one was the user's", () => {
    const { engine, send } = finishFirstTurn(() => FAILED_TURN, createQueueEvent(false))
    engine.dispatch(createQueueEvent(false)).settleWaits()
    expect([
      send,
      getOutcomeKinds(
        engine.dispatch({ type: 'submission-cancelled', task: engine.activeTask.id }),
      ),
    ]).toEqual([undefined, []])
  })

  test('are cancelled after a stop, even with no chain', () => {
    const engine = new EngineHarness().dispatch(createQueueEvent(false)).settleWaits()
    const send = engine.activeTask
    expect(getEffectKinds(engine.dispatch(STOP).dispatch(createHookEvent(send)))).toEqual([
      'suppress-prompt',
    ])
  })

  test("are not mistaken for the step's own submission when the app is disabled", () => {
    const { engine } = finishFirstTurn(() => createTurnResult('Hm.'), createQueueEvent(false))
    expect(engine.dispatch(DISABLED).lastSubmission.line).toBe('/build')
  })

  test('are dropped, with a notice, by a new chain', () => {
    const { engine } = startSubmission(
      createHookEvent,
      createQueueEvent(true),
      createStartEvent('commit'),
    )
    expect([engine.state.commands, engine.effects[0].notification.kind]).toEqual([[], 'dropped'])
  })

  test('do not count as dropped once their report is pending', () => {
    const { engine, send } = finishFirstTurn(createSuccessResult, createQueueEvent(true))
    engine.dispatch(
      createIdleEvent(send, { kind: 'answer', response: { kind: 'succeeded', text: '' } }),
    )
    const { purpose, reportedOutcome: said } = engine.dispatch(DISABLED).lastSubmission
    expect([purpose, said]).toEqual(['report', undefined])
  })

  test('prevent a resume from starting a step concurrently', () => {
    const { engine, send } = startSubmission(createHookEvent, DISABLED, createQueueEvent(false))
    for (const look of [
      { submissionResult: createSuccessResult(send) },
      { submissionResult: 'running' },
      { isChatDeleted: true },
    ])
      expect(resumeRun(engine, undefined, look).reply).toBe('busy')
    expect(resumeRun(engine, 'skip').state.run.status.kind).toBe('running')
  })
})

test('a paused run is left as it is when the app is turned off', () => {
  const { engine } = finishFirstTurn(() => FAILED_TURN)
  const { state } = engine
  expect(engine.dispatch(DISABLED).state).toEqual(state)
})

test('a shell command is ended when the app is turned off', () => {
  expect(getEffectKinds(new EngineHarness('sh sleep 9').dispatch(DISABLED))).toContain('kill')
})

test('a model that could not be restored pauses before the next step', () => {
  const engine = new EngineHarness('(/effort high && /sh true) && /commit')
  for (let i = 0; i < 2; i++) engine.dispatch(createEndedEvent(engine.activeTask)).settleWaits()
  expect(
    engine.dispatch(createTaskErrorEvent(engine.cleanupTasks[0])).effects[0].notification.kind,
  ).toBe('cleanup-failed')
  expect(engine.settleWaits().state.run.status.cause.kind).toBe('not-restored')
})

describe('a step that Chain stopped tracking', () => {
  test('is recorded without a duration', () => {
    const { engine } = startSubmission(createHookEvent, DISABLED)
    const { entry } = resumeRun(engine, undefined, { submissionResult: FAILED_TURN }).effects.find(
      (one) => one.entry,
    )
    expect([entry.outcome.kind, entry.durationMs]).toEqual(['failed', undefined])
  })

  test('does not keep its wait for the provider', () => {
    const { engine } = finishFirstTurn(() =>
      createTurnResult('', { interruptReason: { kind: 'provider-down' } }),
    )
    expect(engine.activeTask.delay.kind).toBe('provider')
    resumeRun(engine.dispatch(DISABLED), undefined, { submissionResult: 'running' })
    expect(engine.activeTask).toMatchObject({ kind: 'submit', delay: undefined })
  })
})

describe('a restart', () => {
  test('completes a pending restore of the model', () => {
    const engine = new EngineHarness('(/effort high && /sh true) && /commit')
    for (let i = 0; i < 2; i++) engine.dispatch(createEndedEvent(engine.activeTask)).settleWaits()
    expect(engine.dispatch(RESTARTED).effects).toContainEqual({
      kind: 'execute',
      task: expect.objectContaining({ kind: 'restore' }),
    })
  })

  test('does not make the next resume a duplicate of an earlier one', () => {
    const { engine } = finishFirstTurn(() => FAILED_TURN)
    const { resumedMs } = resumeRun(engine).state.run
    engine.dispatch(RESTARTED)
    // The new process has its own monotonic clock, which can show the time of the last resume.
    const now = { wallClockMs: 0, monotonicMs: resumedMs, random: 'r' }
    const [state] = transition(engine.state, createResumeEvent(engine.state), now)
    expect(state.run.status.kind).toBe('running')
  })

  test('counts the time up to the last resume toward the duration of the run', () => {
    const { engine } = finishFirstTurn(() => FAILED_TURN)
    const { resumedMs, frames } = resumeRun(engine).state.run
    const now = { wallClockMs: 0, monotonicMs: 0, random: 'r' }
    const [{ run }] = transition(engine.state, RESTARTED, now)
    expect(-run.frames[0].startMs).toBe(resumedMs - frames[0].startMs)
  })

  test('leaves a step that was stopped without a duration', () => {
    const { engine, send } = startSubmission(createHookEvent, STOP, RESTARTED)
    const { entry } = engine
      .dispatch(createIdleEvent(send, createSuccessResult(send)))
      .effects.find((one) => one.entry)
    expect([entry.outcome.kind, entry.durationMs]).toEqual(['succeeded', undefined])
  })
})

describe("after the user's message", () => {
  test('that only a read shows, the next step is not sent', () => {
    const { engine, send } = startSubmission(createHookEvent)
    const { task, run } = engine.dispatch(
      createIdleEvent(send, createSuccessResult(send), { hasUserMessage: true }),
    ).state
    expect([task, run.status.cause]).toEqual([undefined, USER_MESSAGE.cause])
  })

  test('the provider is not waited for', () => {
    const { engine, send } = finishFirstTurn(
      () => createTurnResult('', { interruptReason: { kind: 'provider-down' } }),
      USER_MESSAGE,
    )
    expect([send, engine.state.run.status.kind]).toEqual([undefined, 'paused'])
  })

  test('lost step instructions are not sent again', () => {
    const engine = new EngineHarness('sh ls | /review')
    const send = engine
      .dispatch(createEndedEvent(engine.activeTask, 0, 'a.ts'))
      .settleWaits().activeTask
    engine.dispatch(createHookEvent(send)).dispatch(USER_MESSAGE)
    const { task, run } = engine.dispatch(
      createIdleEvent(send, createTurnResult('Hm.', { lostInstructions: true })),
    ).state
    expect([task, run.status.kind]).toEqual([undefined, 'paused'])
  })
})

test("an interruption of the user's own command drops the queued ones, and pauses the chain", () => {
  const { engine, send } = finishFirstTurn(
    createSuccessResult,
    createQueueEvent(false),
    createQueueEvent(false),
  )
  const { commands, run } = engine.dispatch(
    createIdleEvent(send, createTurnResult('', { interruptReason: { kind: 'turn-limit' } })),
  ).state
  expect([commands, run.status.cause]).toEqual([[], { kind: 'turn-limit' }])
})

test("another turn's cost counts once, although a submission is observed twice", () => {
  const { engine, send } = startSubmission(createHookEvent)
  const observation = createIdleEvent(
    send,
    createTurnResult('', { interruptReason: { kind: 'provider-down' } }),
    { otherCostUsd: 1 },
  )
  expect(engine.dispatch(observation).dispatch(observation).state.run.frames[0].costUsd).toBe(1.25)
})

test('the provider is not retried after the last attempt', () => {
  const { engine, send } = startSubmission(createHookEvent)
  engine.state.run.attempt.providerRetry = {
    startMs: 0,
    consecutiveErrors: 0,
    attemptCount: PROVIDER_RETRY.maxAttempts,
  }
  engine.dispatch(
    createIdleEvent(send, createTurnResult('', { interruptReason: { kind: 'provider-down' } })),
  )
  expect(getOutcomeKinds(engine)).toEqual(['provider-down'])
})
