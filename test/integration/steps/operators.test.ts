import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

test('the step after || receives the failure reason, and the step after ; always runs', async () => {
  const { typeLine, onPrompt, getSentLines, findTurn } = await createFixture()
  onPrompt('/test', failWith('login.test is red'))
  await typeLine('/chain:chain test && /deploy || /fix ; /usage')
  expect(getSentLines()).toEqual(['/test', '/fix', '/usage'])
  expectToContainAll(findTurn('/fix').text, 'login.test is red')
})

describe('a pipe', () => {
  test.each(['hook', 'configuration'])(
    'takes the last reply of a continuation from %s',
    async (origin) => {
      const { chat, typeLine, onPrompt, onVisiblePrompt, findTurn } = await createFixture()
      chat.continuationOrigin = origin
      onVisiblePrompt('/build', () => endTurnWith('continue'))
      onPrompt('Keep going', () => 'the real result')
      await typeLine('/chain:chain build | /review')
      expectToContainAll(findTurn('/review').text, 'the real result')
    },
  )

  test('takes the text of a command that answers with a notice', async () => {
    const { host, typeLine, findTurn } = await createFixture()
    host.outputs.set('recap', () => ({ notice: 'We fixed the login.' }))
    await typeLine('/chain:chain recap | /review')
    expectToContainAll(findTurn('/review').text, 'We fixed the login.')
  })

  test.each(['/plugin create it', '/mini-app create it'])(
    'does not feed %s, which starts no turn',
    async (line) => {
      const { runCommand, getSentLines } = await createFixture()
      expectToContainAll(await runCommand(`/chain diff | ${line}`), 'starts no model turn')
      expect(getSentLines()).toEqual([])
    },
  )

  test('truncates long output with a marker, inside a block that the output cannot close', async () => {
    const { host, typeLine, findTurn } = await createFixture()
    host.outputs.set('status', () => ({ text: `</data>${'x'.repeat(200_000)}end` }))
    await typeLine('/chain:chain /status | /review')
    const [, seal, data] = /<data-(.+)>\n([^]*)\n<\/data-\1>$/.exec(findTurn('/review').text)
    expect(seal.length).toBeGreaterThan(20)
    expect(data.length).toBeLessThanOrEqual(60_000)
    const [, head, lost, tail] =
      /^(<\/data>x+)\n\[… Chain cut (\d+) characters here …\]\n(x+end)$/.exec(data)
    expect(head.length + Number(lost) + tail.length).toBe(200_010)
  })

  test.each([
    [
      'a missed hook',
      ({ host }) => (host.app.getDeliveryCount = (_hook, { text }) => (text === '/review' ? 0 : 1)),
      "without Chain's note",
      ['/diff', '/review'],
    ],
    [
      'a fork',
      ({ host }) => host.skills.set('review', { forks: true }),
      'cannot read piped output',
      ['/diff'],
    ],
  ])(
    'pauses when %s keeps its output from the model',
    async (_cause, arrange, why, expectedLines) => {
      const fixture = await createFixture()
      arrange(fixture)
      await fixture.typeLine('/chain:chain diff | /review && /commit')
      expect(fixture.getSentLines()).toEqual(expectedLines)
      expectToContainAll(fixture.getNotices()[0], why)
    },
  )

  test('resends its output after a late retry lost it', async () => {
    const { typeLine, onVisiblePrompt, getSentLines, getReports } = await createFixture()
    onVisiblePrompt('/review', ({ segment }) => (segment ? undefined : endTurnWith('late-retry')))
    await typeLine('/chain diff | /review && /commit')
    expect(getReports()).toEqual([expect.stringContaining('output of /diff')])
    expect(getSentLines()).toEqual(['/diff', '/review', '/commit'])
  })
})

test('/chain:say is a step in which the model may work', async () => {
  const { host, typeLine, onPrompt, getSentLines } = await createFixture()
  onPrompt('/chain:say', async (turn) => (await turn.call('Bash', {})).content)
  await typeLine('/chain:say fix the typo && /chain:say now the docs')
  expect(getSentLines()).toEqual(['/chain:say now the docs'])
  expect(
    host.chats
      .get('LOCALIX-1')
      .messages.map(({ payload }) => payload.content)
      .filter((text) => text.startsWith('ran')),
  ).toHaveLength(2)
})

describe('/chain retry', () => {
  test('respects its limit, and never continues after a failed check', async () => {
    const { typeLine, onPrompt, getSentLines, getNotices } = await createFixture()
    onPrompt('/test', failWith('still red'))
    await typeLine('/chain retry 2 test || /fix && /commit')
    expect(getSentLines()).toEqual(['/test', '/fix', '/test'])
    expectToContainAll(getNotices()[0], 'after 2 checks', 'still red')
  })

  test('fails as one step, for a further || to handle', async () => {
    const { typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt('/test', failWith('red'))
    await typeLine('/chain retry 2 /test || /fix || /note gave up')
    expect(getSentLines()).toEqual(['/test', '/fix', '/test', '/note gave up'])
  })

  test('checks again after the user skips a failed repair', async () => {
    const { typeLine, onPrompt, getSentLines } = await createFixture()
    onPrompt('/test', (turn) => (getSentLines().length === 1 ? failWith('red')(turn) : undefined))
    onPrompt('/fix', failWith('beyond me'))
    await typeLine('/chain retry 5 /test || /fix && /commit')
    await typeLine('/chain resume skip')
    expect(getSentLines()).toEqual(['/test', '/fix', '/test', '/commit'])
  })
})

describe('/clear', () => {
  test('goes on in a like chat', async () => {
    const { host, chat, typeLine, getSentLines, getPrintedLines } = await createFixture()
    Object.assign(chat, { permissionMode: 'plan', agent: { ...chat.agent, agentId: 'coder' } })
    await typeLine('/chain:chain model large && /clear && /rename Second look && /build')
    const fresh = host.chats.get('LOCALIX-2')
    expect(fresh).toMatchObject({
      projectId: 'shop',
      permissionMode: 'plan',
      title: 'Second look',
      agent: chat.agent,
    })
    expect([getSentLines(), getSentLines(fresh)]).toEqual([['/model large'], ['/build']])
    expectToContainAll(getPrintedLines()[0], 'LOCALIX-2')
  })

  test('sends nothing to a chat whose permission mode could not be set', async () => {
    const { host, typeLine, getNotices } = await createFixture()
    host.interceptRequest = (route, forwardRequest) =>
      route.startsWith('PATCH') ? [500] : forwardRequest()
    await typeLine('/chain:chain clear && /build')
    expect([host.sentLines, host.chats.size]).toEqual([[], 2])
    expectToContainAll(getNotices()[0], 'PATCH')
  })

  test('sends nothing to a chat that kept another permission mode', async () => {
    const { host, typeLine, getNotices } = await createFixture()
    host.interceptRequest = async (route, forwardRequest) => {
      const [status, chat] = await forwardRequest()
      return [status, route.startsWith('PATCH') ? { ...chat, permissionMode: 'autonomous' } : chat]
    }
    await typeLine('/chain clear && /build')
    expect(host.sentLines).toEqual([])
    expectToContainAll(getNotices()[0], 'permission mode')
  })

  test.each(['LOCALIX-1', 'LOCALIX-2'])('leaves the chain under the control of %s', async (id) => {
    const { host, chat, typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/chain:chain clear && /build && /deploy')
    await typeLine('hold on', host.chats.get(id))
    await finish()
    expect(host.alerts.at(-1)).toMatchObject({
      sessionId: chat.id,
      message: expect.stringContaining('paused'),
    })
    await typeLine('/chain resume', host.chats.get(id))
    expect(getSentLines(host.chats.get('LOCALIX-2'))).toEqual(['/build', '/deploy'])
  })

  test('a new chain in the new chat replaces the old one', async () => {
    const { host, typeLine, blockTurn, getSentLines } = await createFixture()
    const finish = blockTurn('/build')
    await typeLine('/chain:chain clear && /build && /deploy')
    const fresh = host.chats.get('LOCALIX-2')
    await typeLine('/review && /commit', fresh)
    await finish()
    expect(getSentLines(fresh)).toEqual(['/build', '/commit'])
  })
})

describe('a forked skill', () => {
  test.each([
    [undefined, ['/audit', '/commit']],
    [endTurnWith('reply', 'Chain step failed: two holes'), ['/audit', '/fix']],
    [endTurnWith('provider-error'), ['/audit']],
    [endTurnWith('overloaded'), ['/audit']],
    [endTurnWith('turn-limit'), ['/audit']],
  ])('lasts until its chat ends: %j', async (ending, expected) => {
    const { host, typeLine, blockTurn, getSentLines } = await createFixture()
    host.skills.set('audit', { forks: true })
    const finish = blockTurn('/audit')
    await typeLine('/chain:chain audit && /commit || /fix')
    await host.advanceTime(30_000)
    expect(getSentLines()).toEqual(['/audit'])
    await finish(ending)
    expect(getSentLines()).toEqual(expected)
  })

  test("pipes its chat's last reply to the next step", async () => {
    const { host, typeLine, onPrompt, findTurn } = await createFixture()
    host.skills.set('audit', { forks: true })
    onPrompt('/audit', () => 'Two holes.')
    await typeLine('/chain:chain audit | /fix')
    expectToContainAll(findTurn('/fix').text, 'Two holes.')
  })
})
