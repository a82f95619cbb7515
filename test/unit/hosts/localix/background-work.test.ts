// Reads that fall between two changes of a chat, which are hard to time in integration tests.
import { describe, expect, test } from 'bun:test'
import { NO_BACKGROUND_WORK } from '../../../../src/engine/model/task'
import { fetchForkResult, findFork } from '../../../../src/hosts/localix/observation/forks'
import { IdleDetector } from '../../../../src/hosts/localix/observation/idle-detector'
import {
  isReportMissing,
  updatePendingReports,
} from '../../../../src/hosts/localix/observation/pending-reports'
import { getSubmissionResult } from '../../../../src/hosts/localix/observation/submission-result'
import { detectWorkUpdate } from '../../../../src/hosts/localix/observation/submission-work'
import { createChat, createPrompt, createReply, createReport } from '../../helpers/localix-chat'

const SUBMISSION = {
  chatId: 'chat',
  purpose: 'step',
  line: '/build',
  code: 'k7mq2xab',
  cursor: null,
  promptId: 'step',
  response: { kind: 'message', messageId: 'step-reply' },
  preexistingWork: NO_BACKGROUND_WORK,
}
const STEP_TURN = [createPrompt('step'), createReply('step-reply')]
const USER_TURN = [createPrompt('user'), createReply('user-reply', 'Hello.')]
const JOB = { id: 'job', kind: 'job', label: 'npm test' }
const SUBAGENT = { id: 'agent', kind: 'subagent', label: 'audit' }
const createWorkflow = (id) => ({ id, kind: 'job', label: 'workflow' })

describe('pending reports', () => {
  test('are not updated while a report has no reply yet', () => {
    const messages = [...STEP_TURN, createReport('report'), createReply('report-reply', '')]
    expect(updatePendingReports(undefined, createChat(messages))).toBeUndefined()
  })

  test('keep a workflow that is no longer listed', () => {
    const chat = createChat(STEP_TURN, { work: [createWorkflow('second')] })
    const previous = { afterMessageId: 'earlier', workflows: ['first'] }
    expect(updatePendingReports(previous, chat).workflows).toEqual(['first', 'second'])
  })

  test.each([
    ['subagent', true],
    ['bg-job', false],
  ])('of a workflow are, after a report from %s, missing: %p', (origin, expected) => {
    const pendingReports = { afterMessageId: 'step-reply', workflows: ['first'] }
    const messages = [...STEP_TURN, createReport('report', origin)]
    expect(isReportMissing(pendingReports, messages)).toBe(expected)
  })
})

describe("a submission's work", () => {
  const detectUpdate = (messages, work, idleDetector = new IdleDetector(), now = 0) => {
    const snapshot = { chat: createChat(messages, { work }), messages }
    return detectWorkUpdate({ ...SUBMISSION, hasBackgroundWork: true }, snapshot, idleDetector, now)
  }

  test('ends at an external turn, once none is left', () => {
    expect(detectUpdate([...STEP_TURN, ...USER_TURN], [])).toEqual({ workEndCursor: 'user' })
  })

  test('does not end before an external turn, or while its job runs', () => {
    expect(detectUpdate(STEP_TURN, [])).toBeUndefined()
    expect(detectUpdate([...STEP_TURN, ...USER_TURN], [JOB])).toBeUndefined()
  })

  test('does not end while an ended job has not reported', () => {
    const idleDetector = new IdleDetector()
    for (const work of [[JOB], []]) idleDetector.recordRead(createChat([], { work }), [], 0)
    expect(detectUpdate([...STEP_TURN, ...USER_TURN], [], idleDetector, 60_000)).toBeUndefined()
  })

  test('owes no report for a sub-agent that the model is stopping', () => {
    const idleDetector = new IdleDetector()
    expect(detectUpdate(STEP_TURN, [SUBAGENT], idleDetector)).toHaveProperty('pendingReports')
    idleDetector.recordModelStop(0)
    expect(detectUpdate(STEP_TURN, [SUBAGENT], idleDetector)).toBeUndefined()
  })
})

describe("a submission's result", () => {
  const getResult = (messages, fields = {}) =>
    getSubmissionResult({ ...SUBMISSION, ...fields }, createChat(messages), messages)

  test.each([
    ['a report after its work ended', createReport('later'), { workEndCursor: 'user' }],
    ["the continuation of another's turn", createReport('later', 'hook'), {}],
  ])('does not include %s', (_name, prompt, fields) => {
    const messages = [...STEP_TURN, ...USER_TURN, prompt, createReply('later-reply', 'Noted.')]
    expect(getResult(messages, fields).replies).toEqual([['Done.']])
  })

  test('is not recovered by a verdict in a turn that the provider also interrupted', () => {
    const systemNotice = { kind: 'run_failed', text: 'Overloaded.', recovery: ['retry'] }
    const messages = [
      createPrompt('step'),
      createReply('step-reply', `Chain step succeeded: ${SUBMISSION.code}`),
      createPrompt('notice', { uiOnly: true, systemNotice }),
    ]
    expect(getResult(messages).interruptReason.kind).toBe('provider-down')
  })
})

describe('a fork', () => {
  const createClient = (...chats) => ({ readChat: async () => chats.shift() })
  const createFork = (runtimeStatus, fields = {}) =>
    createChat(STEP_TURN, { runtimeStatus, ...fields })

  test('that starts another turn between two reads is still running', async () => {
    const client = createClient(createFork('completed'), createFork('running'))
    expect(await fetchForkResult(client, 'fork')).toBe('running')
  })

  test('is still running while its sub-agent is', async () => {
    const fork = createFork('completed', { work: [SUBAGENT] })
    expect(await fetchForkResult(createClient(fork, fork), 'fork')).toBe('running')
  })

  test('that was stopped before its status changed has ended', async () => {
    const messages = [createPrompt('step'), createReply('reply', '', { failed: true })]
    const fork = createFork('idle', { messages })
    expect(await fetchForkResult(createClient(fork, fork), 'fork')).toMatchObject({
      interruptReason: { kind: 'turn-stopped' },
    })
  })

  test('is found although another starts between the reads', async () => {
    const createForkMessage = (id) =>
      createReply(id, 'Skill `/build` started in a fork', { commandOutput: { tone: 'neutral' } })
    const forkLists = [['own', 'older']]
    const client = {
      listForks: async () => forkLists.shift() ?? ['newer', 'own', 'older'],
      readChat: async () => createChat(['step-reply', 'newer-reply'].map(createForkMessage)),
    }
    expect(await findFork(client, SUBMISSION)).toBe('own')
  })
})
