import { describe, expect, test } from 'bun:test'
import { createInterrupted } from '../../../src/engine/model/outcome'
import { compileLine } from '../helpers/compile'
import {
  createEndedEvent,
  createHookEvent,
  createIdleEvent,
  createMessageResponse,
  createResumeEvent,
  createSuccessResult,
  createTurnResult,
  DISABLED,
  EngineHarness,
  FAILED_TURN,
  finishFirstTurn,
  getEffectKinds,
  getOutcomeKinds,
  resumeRun,
  startSubmission,
  STOP,
  USER_MESSAGE,
} from '../helpers/engine-harness'

describe('a resume', () => {
  test('does not answer another run', () => {
    const { engine } = finishFirstTurn(() => FAILED_TURN)
    const resume = createResumeEvent(engine.state, 'skip')
    expect(engine.dispatch({ ...resume, observedRun: { run: 'other', pauses: 1 } }).reply).toBe(
      'stale-resume',
    )
    expect(engine.dispatch(resume).reply).toBeUndefined()
  })

  test('that was meant for a step does not apply to the next once that is removed', () => {
    const { engine } = finishFirstTurn(createSuccessResult, USER_MESSAGE)
    const stale = createResumeEvent(engine.state, 'skip')
    expect(engine.dispatch({ type: 'remove', step: 2 }).dispatch(stale).reply).toBe('stale-resume')
  })

  test.each([
    ['a resume', createResumeEvent],
    ['more steps', () => ({ type: 'add', steps: compileLine('note').steps })],
    ['a removal', () => ({ type: 'remove', step: 3 })],
  ])('or a similar request after a stop changes nothing: %s', (_name, eventIn) => {
    const { engine } = startSubmission(STOP)
    const { state } = engine
    expect([engine.dispatch(eventIn(state)).state, getEffectKinds(engine)]).toEqual([
      state,
      ['reply'],
    ])
  })

  test.each([
    ['has begun', 'build && /test', 1],
    ['another reads from', 'build && /diff | /review', 2],
    ['a handler is for', 'build && (/test || /fix)', 3],
    ['is alone in its group', 'build && (/test)', 3],
  ])('finds no step removed that %s', (_name, line, step) => {
    expect(new EngineHarness(line).dispatch({ type: 'remove', step }).reply).toBe('cannot-remove')
  })

  test('does not run a step that was removed from a group', () => {
    const { run } = new EngineHarness('build && (/test && /deploy)').dispatch({
      type: 'remove',
      step: 3,
    }).state
    expect(run.steps[1].steps.map(({ line }) => line)).toEqual(['/deploy'])
  })

  test('with a skip gets past a step that it finds interrupted', () => {
    const { engine } = startSubmission(createHookEvent, DISABLED)
    resumeRun(engine, 'skip', {
      submissionResult: { ...FAILED_TURN, interruptReason: { kind: 'turn-limit' } },
    })
    expect(getOutcomeKinds(engine)).toEqual(['turn-limit', 'skipped'])
  })

  test('ignores messages that the user has already responded to', () => {
    const { engine } = finishFirstTurn(() => FAILED_TURN)
    const task = resumeRun(engine, 'skip', { requestCursor: { messageId: 'later' } }).activeTask
    const { run } = engine.state
    expect([run.acknowledged, task.cursor]).toEqual([{ messageId: 'later' }, 'later'])
  })

  test("opens no chat for a run that it ends, and pauses again if the new chat's settings differ", () => {
    const [declined, unlike] = ['no', 'yes'].map((how) => {
      const engine = new EngineHarness('clear && /ask Go? && /commit')
      engine
        .dispatch({ ...createEndedEvent(engine.activeTask), openedChatId: 'gone' })
        .settleWaits()
      return resumeRun(engine, how, { isChatDeleted: true })
    })
    unlike.dispatch({
      ...createEndedEvent(unlike.activeTask),
      outcome: createInterrupted('mode-not-set'),
    })
    expect([declined.activeTask, unlike.state.run.status.cause.kind]).toEqual([
      undefined,
      'mode-not-set',
    ])
  })

  test('that reattaches a submission is its only observer, and knows that it has no outcome', () => {
    const { engine, send } = startSubmission(DISABLED)
    const { activeTask, detachedTasks, lastSubmission } = resumeRun(engine, undefined, {
      submissionResult: 'running',
    })
    expect([activeTask.id, detachedTasks, lastSubmission]).toEqual([send.id, [], undefined])
  })

  test('after a submission was withdrawn submits the step again', () => {
    const { engine, send } = startSubmission(DISABLED, createHookEvent)
    const task = resumeRun(engine, undefined, { submissionResult: 'running' }).settleWaits()
      .activeTask
    expect([task.line, task.id === send.id]).toEqual(['/build', false])
  })

  test.each([
    ['card-assigned', 'card-assigned'],
    ['pause-requested', undefined],
  ])('of a chain that is to pause for %s leaves %p', (kind, left) => {
    const { engine } = startSubmission({ type: 'request-pause', cause: { kind } })
    expect(resumeRun(engine).state.run.status.pendingPause?.kind).toBe(left)
  })

  test('with a skip does not cancel a pending pause', () => {
    const { engine } = startSubmission(USER_MESSAGE)
    expect([resumeRun(engine, 'skip').reply, engine.state.run.status.pendingPause]).toEqual([
      'not-paused',
      USER_MESSAGE.cause,
    ])
  })

  test('skips no question, even inside a retry', () => {
    const engine = new EngineHarness('retry 1 (/ask Sure? && /sh check)')
    engine.dispatch(createResumeEvent(engine.state, 'yes')).settleWaits()
    expect(resumeRun(engine.dispatch(createEndedEvent(engine.activeTask, 1)), 'skip').reply).toBe(
      'cannot-skip',
    )
  })

  test('remembers a turn that the user took while the step was running', () => {
    const { engine, send } = startSubmission(createHookEvent)
    engine.dispatch(createIdleEvent(send, FAILED_TURN, { hasUserTurn: true }))
    expect(resumeRun(engine).reply).toBe('again-or-skip')
  })

  test("continues after a success without asking about the user's turn", () => {
    const { engine, send } = startSubmission(createHookEvent, DISABLED)
    expect(
      resumeRun(engine, undefined, {
        submissionResult: createSuccessResult(send),
        hasUserTurn: true,
      }).reply,
    ).toBe('already-succeeded')
  })

  test('records a step that it runs again once, and counts its cost once', () => {
    const unseen = resumeRun(startSubmission(createHookEvent, DISABLED).engine, 'again', {
      submissionResult: FAILED_TURN,
    })
    const known = resumeRun(finishFirstTurn(() => FAILED_TURN).engine, 'again', {
      submissionResult: FAILED_TURN,
    })
    const lost = resumeRun(startSubmission(createHookEvent, DISABLED).engine, 'again')
    expect([unseen, known, lost].map(getOutcomeKinds)).toEqual([['failed'], [], ['disabled']])
    expect([unseen, known].map(({ state }) => state.run.frames[0].costUsd)).toEqual([0.25, 0.25])
  })

  test('opens no chat for a deleted one that the run then leaves', () => {
    const engine = new EngineHarness('(/clear && /ask Go?) && /commit')
    engine.dispatch({ ...createEndedEvent(engine.activeTask), openedChatId: 'gone' }).settleWaits()
    expect(resumeRun(engine, 'no', { isChatDeleted: true }).activeTask).toBeUndefined()
  })

  test('returns a group to the chat that replaced its deleted one', () => {
    const engine = new EngineHarness('clear && (/ask Go? && /build) && /commit')
    engine.dispatch({ ...createEndedEvent(engine.activeTask), openedChatId: 'gone' }).settleWaits()
    resumeRun(engine, 'yes', { isChatDeleted: true })
    const { frames } = engine.dispatch({
      ...createEndedEvent(engine.activeTask),
      openedChatId: 'new',
    }).state.run
    expect(frames.map(({ chatContext: place }) => place.chatId)).toEqual(['home', 'new'])
  })
})

describe('a resume that reads the chat', () => {
  test('keeps a recorded failure, although the chat now shows a success', () => {
    const { engine, send } = startSubmission(createHookEvent)
    engine.dispatch(createIdleEvent(send, FAILED_TURN))
    const task = resumeRun(engine, undefined, {
      submissionResult: createSuccessResult(send),
    }).settleWaits().activeTask
    expect([task.line, task.id === send.id]).toEqual(['/build', false])
  })

  test.each([
    [undefined, 'still-running'],
    ['skip', undefined],
  ])('waits for a job of a step with no verdict, unless it skips: %p', (how, reply) => {
    const { engine } = startSubmission(createHookEvent, createMessageResponse, DISABLED)
    const look = {
      submissionResult: createTurnResult('Hm.'),
      hasBackgroundWork: true,
      hasUserTurn: true,
    }
    expect(resumeRun(engine, how, look).reply).toBe(reply)
  })

  test('does not wait for the job of a step that gave no verdict when asked', () => {
    const { engine, send } = finishFirstTurn(() => createTurnResult('Hm.'))
    engine.dispatch(createIdleEvent(send, createTurnResult('Hm.')))
    resumeRun(engine, undefined, {
      submissionResult: createTurnResult('Hm.'),
      hasBackgroundWork: true,
    })
    engine.dispatch(createIdleEvent(engine.activeTask, createTurnResult('Hm.')))
    const task = engine.activeTask
    expect([task.purpose, task.line]).toEqual(['step', '/build'])
  })

  test('does not observe a verdict request that was never submitted', () => {
    const { engine, send } = finishFirstTurn(() => createTurnResult('Hm.'))
    engine.dispatch({ type: 'start-withheld', task: send.id, cause: { kind: 'not-saved' } })
    resumeRun(engine, 'again', { submissionResult: { kind: 'missing' } }).settleWaits()
    expect(engine.activeTask).toMatchObject({ purpose: 'step', line: '/build' })
  })

  test('does not record an interrupted step a second time', () => {
    const submissionResult = createTurnResult('', { interruptReason: { kind: 'turn-limit' } })
    expect(
      getOutcomeKinds(
        resumeRun(finishFirstTurn(() => submissionResult).engine, 'again', { submissionResult }),
      ),
    ).toEqual([])
  })
})

test('a resume of another pause does not allow a shell command in plan mode', () => {
  const engine = new EngineHarness('sh touch one')
  resumeRun(engine.dispatch(createEndedEvent(engine.activeTask, 1)))
  const idleEvent = createIdleEvent(engine.activeTask)
  idleEvent.observation.chatContext.setup.permissionMode = 'plan'
  expect(engine.dispatch(idleEvent).state.run.status.cause).toEqual({ kind: 'plan-mode' })
})

test("a resume does not end the wait for a step's job", () => {
  const { engine, send } = startSubmission(createHookEvent)
  const idleEvent = createIdleEvent(send, createTurnResult('Started.'))
  idleEvent.observation.chatContext.work = { jobs: ['job'], monitors: [] }
  const { delay } = engine.dispatch(idleEvent).activeTask
  expect([delay.kind, resumeRun(engine).activeTask.delay]).toEqual(['job', delay])
})

test('a resume does not guess about a step that an older release left no trace of', () => {
  const { engine } = startSubmission(createHookEvent, DISABLED)
  engine.state.run.attempt.isUntraceable = true
  expect(resumeRun(engine).reply).toBe('outcome-unknown')
})

test('a skip does not run a line that is awaiting confirmation', () => {
  expect(resumeRun(new EngineHarness('build && /unlisted'), 'skip').reply).toBe(
    'awaiting-confirmation',
  )
})
