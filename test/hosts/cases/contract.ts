// Pins the behaviour of Localix itself that Chain depends on: see docs/localix.md.
import { expect } from 'bun:test'
import { requireCapabilities } from '../define-case'

const defineCase = requireCapabilities('localix')

const getLastReply = ({ messages }) =>
  messages.findLast(({ payload }) => payload.role === 'assistant').payload

export function defineContractCases() {
  defineCase('the webhook runs no slash command', async (session) => {
    const body = { sessionId: session.chatId, prompt: '/review', source: 'test' }
    await session.request('/webhook/messages', body)
    const { messages } = await session.waitForIdle(1)
    expect(session.getSkillCalls()).toEqual([])
    expect(messages.at(-2).payload).toMatchObject({ isInternal: true, origin: 'external' })
  })

  defineCase('commands that start no turn answer with a tone', async (session) => {
    const expectedTones = {
      '/missing': 'error',
      '/theme': 'warning',
      '/model missing': 'neutral',
      '/chain status': 'neutral',
      '/usage && /review': 'neutral',
    }
    for (const [line, tone] of Object.entries(expectedTones)) {
      const { payload } = await session.submitAndReadRow(line)
      expect(payload, line).toMatchObject({ uiOnly: true, commandOutput: { tone } })
    }
    expect(session.turns).toEqual([])
  })

  defineCase('a /model that works answers with a notice', async (session) => {
    const { payload } = await session.submitAndReadRow('/model large')
    expect(payload).toMatchObject({ role: 'user', systemNotice: { kind: 'model_change' } })
  })

  defineCase('a skill gets the whole tail as arguments, and skills stack', async (session) => {
    await session.submit('/review /fix src')
    const { messages } = await session.waitForIdle(1)
    expect(session.turns[0].prompt).toMatch(/review\[src\][^]*fix\[src\]/)
    expect(messages.at(-2).payload.bindings[0].kind).toBe('invocation')
  })

  defineCase('a skill queues behind a turn, while runtimeStatus stays idle', async (session) => {
    const review = session.blockSkill('review')
    await session.submit('/review')
    await review.waitForStart()
    expect(await session.postMessage('/commit')).toMatchObject({ messageId: '', queued: true })
    expect(await session.readChat()).toMatchObject({
      isRunning: true,
      runtimeStatus: 'idle',
      queuedMessages: [{ preview: '/commit' }],
    })
    review.release()
    await session.waitForIdle(2)
    expect(session.getSkillCalls()).toEqual(['review', 'commit'])
  })

  defineCase('Stop flags the reply, and drops the queued messages', async (session) => {
    const review = session.blockSkill('review')
    await session.submit('/review')
    await review.waitForStart()
    await session.submit('/commit')
    await session.interruptTurn()
    expect(getLastReply(await session.waitForIdle(1)).failed).toBe(true)
    expect(session.getSkillCalls()).toEqual(['review'])
  })

  for (const [error, recovery] of [
    ['usage-limit', /^open-settings:providers$/],
    ['bad-key', /^sign-in:/],
  ])
    defineCase(`the provider error ${String(error)} adds a run_failed notice`, async (session) => {
      session.scriptSkill('review', { error })
      await session.submit('/review')
      const chat = await session.waitForIdle(1)
      expect(getLastReply(chat).failed).toBe(true)
      const expected = { kind: 'run_failed', recovery: [expect.stringMatching(recovery)] }
      expect(chat.messages.at(-1).payload.systemNotice).toMatchObject(expected)
    })

  defineCase('a fork is a child chat that is not in the work list', async (session) => {
    const audit = session.blockSkill('audit')
    expect(await session.submit('/audit')).toContain('started in a fork')
    await audit.waitForStart()
    expect(await session.readChat()).toMatchObject({ isRunning: false, work: [] })
    const [child] = await session.listChildChats()
    expect(child.sourceToolCallId).toStartWith(`skill-fork:${session.chatId}:`)
    expect(child.runtimeStatus).toBe('running')
    audit.release()
  })

  defineCase('the cost of a sub-agent is only in its own chat', async (session) => {
    session.scriptSkill('review', (turn) => turn.startSubagent({ cost: 0.1 }))
    await session.submit('/review')
    const parent = await session.waitForIdle(2)
    const [child] = await session.listChildChats()
    expect(child.runtimeStatus).toBe('completed')
    expect((await session.readChat(child.id)).sessionUsage.totalCost).toBeCloseTo(0.1)
    expect(parent.sessionUsage.totalCost).toBeCloseTo(0)
  })

  defineCase('a name in the message lets the model load a user-only skill', async (session) => {
    const loadSkill = async ({ callTool }) => {
      await callTool('Skill', { action: 'get', name: 'ship' })
    }
    session.scriptModel('', loadSkill, loadSkill)
    await session.submit('publish it')
    await session.waitForIdle(1)
    expect(session.countShipExpansions()).toBe(0)
    await session.submit('explain /ship please')
    await session.waitForIdle(2)
    expect(session.countShipExpansions()).toBe(1)
  })

  defineCase('GET /rpc/mods names a mod in `plugin`', async (session) => {
    await session.submit('/chain status')
    const { mods } = await session.request('/mods')
    expect(mods).toContainEqual(expect.objectContaining({ plugin: 'chain', status: 'running' }))
  })
}
