import { afterEach, beforeEach, expect, test } from 'bun:test'
import { FakeLocalix } from '../../../../dev/fake-localix'
import { endTurnWith } from '../../../../dev/fake-localix/chat'
import { addCard, deleteCard } from '../../../../dev/fake-localix/kanban'
import { createClient } from '../../../../src/hosts/localix/api/client'
import { createApiCall } from '../../../../src/hosts/localix/api/http'

let host, chat, client

beforeEach(async () => {
  host = await FakeLocalix.start()
  chat = host.openChat({ permissionMode: 'plan' })
  client = createClient(
    createApiCall({ baseUrl: host.baseUrl, userId: 'u' }, host.platform.transport),
  )
})
afterEach(() => host.close())

test("a submission has the window's tools, and a hidden prompt runs no command", async () => {
  await client.submitLine(chat.id, '/review src')
  expect(await client.submitHiddenPrompt(chat.id, '/deploy')).toEqual({
    messageId: '',
    queued: true,
  })
  await host.advanceTime()
  const [sent, hidden] = host.turns
  expect(sent.toolSurface).toEqual({ capabilities: ['workbench-ui'] })
  expect([hidden.hidden, hidden.instruction]).toEqual([true, undefined])
})

test("a read gives a chat's cost, and how a turn can be recovered", async () => {
  for (const how of ['reply', 'overloaded', 'blocked']) {
    host.model = () => endTurnWith(how)
    await host.typeLine(chat, how)
    await host.advanceTime()
  }
  const { sessionUsage, messages } = await client.readChat(chat.id)
  const rows = messages.map(({ payload }) => payload)
  expect([sessionUsage.totalCost, rows[1].usage.totalCost]).toEqual([0.25, 0.25])
  expect([rows[4].systemNotice.recovery, rows[5].promptBlocked]).toEqual([['retry'], true])
})

test('a new chat is like the old', async () => {
  chat.agent = { ...chat.agent, agentId: 'coder', providerConnectionId: null }
  await client.setRoute(chat.id, { modelId: 'large', reasoningEffort: 'high' })
  const setup = await client.fetchSetup(chat.id)
  const { id, hasMode } = await client.createChat(setup, `${'x'.repeat(199)}🙂 and on`)
  expect(setup.route).toEqual({
    modelId: 'large',
    providerConnectionId: null,
    reasoningEffort: 'high',
  })
  expect([hasMode, await client.fetchSetup(id)]).toEqual([true, setup])
  expect(host.chats.get(id).title).toBe('x'.repeat(199))
})

test('a chat with no agent, or no model, is read and can be followed by another', async () => {
  for (const agent of [null, { ...chat.agent, modelId: '' }]) {
    chat.agent = agent
    const { id } = await client.createChat(await client.fetchSetup(chat.id), ' ')
    expect(host.chats.get(id)).toMatchObject({ projectId: 'shop', permissionMode: 'plan' })
  }
})

test("forks are this chat's own, newest first", async () => {
  host.skills.set('audit', { forks: true })
  const other = host.openChat()
  for (const from of [chat, other, chat]) await host.typeLine(from, '/audit')
  expect(await client.listForks(chat.id)).toEqual(['LOCALIX-5', 'LOCALIX-3'])
})

test('detects whether the app, the plugin and the mod are enabled', async () => {
  const look = async () => [
    await client.hasApp('shop'),
    (await client.fetchCatalog('shop')).has('chain:say'),
    await client.hasMod(),
  ]
  expect(await look()).toEqual([true, true, true])
  host.app.disable()
  host.removePlugin()
  expect(await look()).toEqual([false, false, false])
  host.routes['GET /rpc/mods'] = () => [200, { mods: [{ plugin: 'chain', status: 'failed' }] }]
  expect(await client.hasMod()).toBe(false)
})

test('a notification of any length is raised, once for its key', async () => {
  const note = { key: 'k', title: 't'.repeat(2e3), body: 'b'.repeat(2e4), projectId: 'shop' }
  for (const _ of [1, 2])
    await client.raiseNotification({
      ...note,
      category: 'agent',
      severity: 'success',
      chatId: chat.id,
    })
  expect(host.notifications).toMatchObject([
    { severity: 'success', origin: { sessionId: chat.id } },
  ])
})

test('a deleted card is distinguished from an unreadable board', async () => {
  const card = addCard(chat)
  await client.moveCard(chat.id, card, 'blocked', 'red')
  expect(await client.fetchCard(chat.id, card.id)).toMatchObject({
    status: 'blocked',
    error: 'red',
  })
  deleteCard(chat, card)
  expect(await client.fetchCard(chat.id, card.id)).toBeUndefined()
  host.hasKanban = false
  expect(await client.fetchCard(chat.id, card.id).catch(String)).toContain('status 404')
})
