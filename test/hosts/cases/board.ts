import { expect } from 'bun:test'
import { initRepository } from '../../git-repository'
import { requireCapabilities } from '../define-case'

const defineCase = requireCapabilities('board')

const readStatuses = async (session) =>
  Object.fromEntries((await session.readCards()).map(({ title, status }) => [title, status]))

export function defineBoardCases() {
  defineCase('ready cards run by priority and dependency, each in a new chat', async (session) => {
    const { id } = await session.addCard({ title: 'Schema' })
    await session.addCard({ title: 'Endpoint', dependsOn: [id], priority: 2 })
    await session.addCard({ title: 'Hotfix', priority: 1 })
    await session.addCard({ title: 'Someday', status: 'backlog' })
    await session.runToOutcome('/chain board clear && /implement')
    const titles = session.turns.map(({ prompt }) => /Schema|Endpoint|Hotfix/.exec(prompt)[0])
    expect(titles).toEqual(['Hotfix', 'Schema', 'Endpoint'])
    expect(new Set(session.turns.map(({ chatId }) => chatId)).size).toBe(3)
    const expected = { Schema: 'done', Endpoint: 'done', Hotfix: 'done', Someday: 'backlog' }
    expect(await readStatuses(session)).toEqual(expected)
  })

  defineCase('a handled failure blocks its card, and the next card runs', async (session) => {
    await session.addCard({ title: 'Broken', priority: 1 })
    await session.addCard({ title: 'Working' })
    session.scriptSkill('implement', { text: 'Chain step failed: no database' })
    await session.runToOutcome('/chain board implement || /sh true')
    expect(await readStatuses(session)).toEqual({ Broken: 'blocked', Working: 'done' })
    const { error } = (await session.readCards()).find(({ title }) => title === 'Broken')
    expect(error).toContain('no database')
  })

  defineCase('the model cannot complete a card whose check fails', async (session) => {
    const { id } = await session.addCard({ title: 'Schema' })
    let statusesDuringTurn
    session.scriptSkill('implement', async ({ callTool }) => {
      await callTool('kanban', { action: 'complete', task_id: id })
      statusesDuringTurn = await readStatuses(session)
    })
    await session.runToOutcome('/chain board implement && /sh false')
    expect(statusesDuringTurn).toEqual({ Schema: 'in_progress' })
    expect(await readStatuses(session)).toEqual({ Schema: 'blocked' })
  })

  defineCase("a card's work in a git checkout does not become the next card's", async (session) => {
    const runScript = initRepository(session.directory)
    await session.addCard({ title: 'Totals', priority: 2 })
    await session.addCard({ title: 'Broken', priority: 1 })
    await session.addCard({ title: 'Idle' })
    session.scriptSkill(
      'implement',
      () => void runScript('touch total.ts; git add total.ts; git commit -qm "Add totals"'),
      () => (runScript('touch half-done.ts'), { text: 'Chain step failed: no database' }),
    )
    const pause = await session.runToOutcome('/chain board implement || /sh true')
    expect(pause).toContain('uncommitted: half-done.ts')
    expect(await readStatuses(session)).toEqual({
      Totals: 'done',
      Broken: 'blocked',
      Idle: 'ready',
    })
    await session.runToOutcome('/chain resume')
    const report = await session.submit('/chain report')
    expect(report).toMatch(/Totals`.*Add totals`; changed: `total.ts`/)
    expect(report).toMatch(/Idle`.*no changes/)
  })

  defineCase('uncommitted changes at the start need confirmation', async (session) => {
    initRepository(session.directory)
    await session.addCard({ title: 'Schema' })
    session.writeFile('draft.md', 'mine')
    expect(await session.runToOutcome('/chain board implement')).toContain('`draft.md`')
    expect(await readStatuses(session)).toEqual({ Schema: 'ready' })
    await session.runToOutcome('/chain resume')
    expect(await readStatuses(session)).toEqual({ Schema: 'done' })
  })

  defineCase('a card with a skipped step ends in review', async (session) => {
    await session.addCard({ title: 'Schema' })
    session.scriptSkill('implement', { error: 'bad-key' })
    await session.runToOutcome('/chain board implement && /commit')
    await session.runToOutcome('/chain resume skip')
    expect(await readStatuses(session)).toEqual({ Schema: 'review' })
  })

  defineCase('Kanban refuses a stale write with task_changed', async (session) => {
    const { id } = await session.addCard({ title: 'Schema' })
    const patch = { status: 'done', expectedUpdatedAt: '2000-01-01T00:00:00.000Z' }
    const path = `/kanban/tasks/${id}?sessionId=${session.chatId}`
    const error = await session.request(path, patch, 'PATCH').catch(String)
    expect(error).toMatch(/409.*task_changed/)
  })
}
