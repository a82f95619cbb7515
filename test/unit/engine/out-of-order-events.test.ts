// Late, duplicate and out-of-order events that are hard to produce in integration tests.
import { describe, expect, test } from 'bun:test'
import { createFailed, createInterrupted } from '../../../src/engine/model/outcome'
import {
  createHookEvent,
  createIdleEvent,
  createMessageResponse,
  createQueuedResponse,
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
  startSubmission,
  STOP,
  USER_MESSAGE,
} from '../helpers/engine-harness'

describe('a turn that begins', () => {
  test.each([
    ['was queued', [createQueuedResponse]],
    ["comes after the user's message", [USER_MESSAGE]],
    ['was stopped first', [STOP]],
    ['was sent before the app was turned off', [DISABLED]],
  ])('is cancelled, and recorded as not run, if it %s', (_name, notes) => {
    const { engine } = startSubmission(...notes, createHookEvent)
    expect([getEffectKinds(engine)[0], getOutcomeKinds(engine), engine.detachedTasks]).toEqual([
      'suppress-prompt',
      ['cancelled'],
      [],
    ])
  })

  test.each([
    ['has begun before, and the user wrote since', [createHookEvent, USER_MESSAGE]],
    ['has begun before, and was stopped since', [createHookEvent, STOP]],
    ['had begun when Localix said that it was queued', [createHookEvent, createQueuedResponse]],
    ['was known to be next when the app was turned off', [createMessageResponse, DISABLED]],
  ])('is left alone if it %s', (_name, notes) => {
    expect(getEffectKinds(startSubmission(...notes, createHookEvent).engine)).toEqual([])
  })

  test('is not cancelled for a queue that it has already left', () => {
    expect(
      startSubmission(createHookEvent, createQueuedResponse).engine.activeTask.isCancelled,
    ).toBeUndefined()
  })

  test("is left alone if it is the model's command, although the user wrote", () => {
    const { engine, send } = finishFirstTurn(createSuccessResult, createQueueEvent(true))
    expect(getEffectKinds(engine.dispatch(USER_MESSAGE).dispatch(createHookEvent(send)))).toEqual(
      [],
    )
  })

  test('is not recorded as cancelled by a hook that could not rewrite it', () => {
    expect(
      getEffectKinds(
        startSubmission(createQueuedResponse, (submission) => createHookEvent(submission, null))
          .engine,
      ),
    ).toEqual([])
  })

  test('keeps its prompt when a second hook cannot read the chat', () => {
    expect(
      startSubmission(createHookEvent, (send) => createHookEvent(send, null)).engine.activeTask
        .promptId,
    ).toBe('prompt')
  })
})

describe('a hidden prompt', () => {
  test('that has started continues after a stop', () => {
    const { engine, send } = finishFirstTurn(() => createTurnResult('Hm.'))
    expect(
      engine.dispatch(createMessageResponse(send)).dispatch(STOP).detachedTasks[0].task.isCancelled,
    ).toBeUndefined()
  })

  test('is not cancelled for being queued, but is cancelled by a stop', () => {
    const { engine, send } = finishFirstTurn(() => createTurnResult('Hm.'))
    expect(engine.dispatch(createQueuedResponse(send)).activeTask.isCancelled).toBeUndefined()
    expect(engine.dispatch(STOP).detachedTasks[0].task.isCancelled).toBe(true)
  })
})

test.each([
  [[createFailed('model', 'first'), createFailed('model', 'second')], 0],
  [[createInterrupted('needs-input', 'first'), createInterrupted('subagent-stopped')], 0],
  [[createFailed('model', 'first'), createInterrupted('needs-input')], 1],
])('of two verdicts, the first is kept unless the second is more severe: %#', (outcomes, kept) => {
  const { engine } = startSubmission(
    ...outcomes.map((outcome) => ({ id }) => ({ type: 'outcome-reported', task: id, outcome })),
  )
  expect(engine.activeTask.reportedOutcome).toBe(outcomes[kept])
})

describe('a detached step', () => {
  test('does not affect the next run, whatever its outcome', () => {
    for (const end of [
      createHookEvent,
      createTaskErrorEvent,
      (submission) => createIdleEvent(submission, createSuccessResult(submission)),
      ({ id }) => ({ type: 'submission-cancelled', task: id }),
    ]) {
      const { engine, send } = startSubmission(STOP, createStartEvent('commit', { number: 2 }))
      const next = engine.settleWaits().activeTask
      const { run } = engine.dispatch(createHookEvent(next)).dispatch(DISABLED).state
      expect([engine.dispatch(end(send)).state.run, engine.detachedTasks]).toEqual([run, []])
      expect(engine.effects.find(({ entry }) => entry).runNumber).toBe(1)
    }
  })

  test('is recorded once, as unknown if it cannot be read', () => {
    const { engine } = startSubmission(DISABLED, STOP)
    expect(engine.detachedTasks).toHaveLength(1)
    expect(
      getOutcomeKinds(engine.dispatch(createTaskErrorEvent(engine.detachedTasks[0].task))),
    ).toEqual(['unknown'])
  })

  test('does not succeed just because a model command succeeded', () => {
    const { engine, send } = finishFirstTurn(createSuccessResult, createQueueEvent(true))
    const answer = { kind: 'answer', response: { kind: 'succeeded', text: '' } }
    expect(getOutcomeKinds(engine.dispatch(STOP).dispatch(createIdleEvent(send, answer)))).toEqual([
      'no-verdict',
    ])
  })

  test("is not evaluated on the user's own command that ran after it", () => {
    const { engine, send } = finishFirstTurn(() => createTurnResult('Hm.'), createQueueEvent(false))
    const { of, task } = engine.dispatch(STOP).detachedTasks.find((one) => one.of)
    expect([send.line, of.attempt.text, task.line]).toEqual(['/diff', '/build', '/build'])
  })

  test('is recorded as stopped if it was a question, with no notification', () => {
    const engine = new EngineHarness('ask Go?').dispatch(createQueueEvent(false)).dispatch(STOP)
    expect([getOutcomeKinds(engine), getEffectKinds(engine)]).toEqual([
      ['stopped'],
      ['record', 'close'],
    ])
  })

  test('is not recorded again if it had an outcome', () => {
    const { engine } = finishFirstTurn(() => FAILED_TURN)
    expect([getOutcomeKinds(engine.dispatch(STOP)), engine.detachedTasks]).toEqual([[], []])
  })

  test('is recorded by a restart if it was a shell command', () => {
    const engine = new EngineHarness('sh sleep 9').dispatch(STOP).dispatch(RESTARTED)
    expect([getOutcomeKinds(engine), engine.detachedTasks]).toEqual([['restarted'], []])
  })

  test('is still polled after a restart if it was submitted, without awaiting a response', () => {
    const { engine } = startSubmission(STOP, RESTARTED)
    expect([getOutcomeKinds(engine), engine.detachedTasks[0].task.response.kind]).toEqual([
      [],
      'lost',
    ])
    expect(
      startSubmission(createMessageResponse, STOP, RESTARTED).engine.detachedTasks[0].task.response
        .kind,
    ).toBe('message')
  })
})

describe('a submission that could not be saved', () => {
  const unsaved = ({ id }) => ({ type: 'start-withheld', task: id, cause: { kind: 'not-saved' } })

  test('has not begun its step', () => {
    const { engine } = startSubmission(unsaved)
    expect([engine.state.run.attempt, engine.detachedTasks]).toEqual([undefined, []])
  })

  test("does not undo the step's earlier turn", () => {
    const { engine, send } = finishFirstTurn(() => createTurnResult('Hm.'))
    const { state, lastSubmission } = engine.dispatch(unsaved(send))
    expect([state.run.attempt.text, lastSubmission.line]).toEqual(['/build', '/build'])
  })
})
