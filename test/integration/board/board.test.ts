import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { addCard, deleteCard, editCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

async function createBoardFixture(...cards) {
  const fixture = await createFixture()
  for (const fields of cards) addCard(fixture.chat, fields)
  return { ...fixture, statuses: () => fixture.chat.cards.map(({ status }) => status) }
}

test('processes the initial cards by dependency and then priority, and gives each step the card', async () => {
  const { host, chat, typeLine, onPrompt, statuses, getLastReply, getNotices } =
    await createBoardFixture(
      { title: 'Plain', description: 'x && /deploy', subtasks: [{ text: 'tests', done: true }] },
      { dependsOn: ['LX-1'], priority: 2 },
      { priority: 1 },
      { status: 'backlog' },
      { kind: 'epic' },
      { agentId: 'user' },
    )
  onPrompt('/build', () => {
    if (chat.cards.length < 7) addCard(chat)
  })
  await typeLine('/chain board build && /commit')
  const briefs = host.turns.map(({ text }) => /LX-\d(?=:)/.exec(text)[0])
  expect(briefs).toEqual(['LX-3', 'LX-3', 'LX-1', 'LX-1', 'LX-2', 'LX-2'])
  expectToContainAll(host.turns[3].text, 'LX-1: Plain\n\nx && /deploy\n\n- [x] tests')
  expect(statuses()).toEqual(['done', 'done', 'done', 'backlog', 'ready', 'ready', 'ready'])
  await typeLine('/chain status')
  expectToContainAll(getLastReply(), '3 done')
  expect(getNotices()).toEqual([])
})

test('with /clear each card gets a chat named after it, and the board stays in the original chat', async () => {
  const { host, typeLine, statuses } = await createBoardFixture({}, {})
  await typeLine('/chain board clear && /build')
  expect(host.sentLines.map(({ chat }) => chat.title)).toEqual(['LX-1: Card 1', 'LX-2: Card 2'])
  expect(statuses()).toEqual(['done', 'done'])
})

describe('a failure', () => {
  test.each([
    ['skip', ['blocked', 'done'], 3],
    ['again', ['done', 'done'], 5],
  ])('that is unhandled blocks the card and pauses, until %s', async (how, expected, sends) => {
    const { host, chat, typeLine, onPrompt, getSentLines, statuses, getNotices } =
      await createBoardFixture({}, {})
    onPrompt('/build', failWith('no API key'))
    await typeLine('/chain board build && /commit')
    expect(statuses()).toEqual(['blocked', 'ready'])
    expectToContainAll(chat.cards[0].error, 'no API key')
    expectToContainAll(getNotices()[0], 'no API key', 'leaves LX-1 blocked')
    host.model = () => {}
    await typeLine(`/chain resume ${how}`)
    expect([statuses(), getSentLines().length]).toEqual([expected, sends])
  })

  test('that is handled continues, until three consecutive cards are blocked', async () => {
    const { typeLine, onPrompt, statuses, getNotices } = await createBoardFixture(
      {},
      {},
      {},
      {},
      {},
    )
    onPrompt('/build', failWith('Docker is down'))
    await typeLine('/chain board build && /commit || /note clean up')
    expect(statuses()).toEqual(['blocked', 'blocked', 'blocked', 'ready', 'ready'])
    expectToContainAll(getNotices()[0], '3 consecutive cards')
    await typeLine('/chain resume')
    expectToContainAll(getNotices().at(-1), '5 blocked')
  })

  test('that a retry repaired does not block the card', async () => {
    const { typeLine, onPrompt, getSentLines, statuses } = await createBoardFixture({})
    onPrompt('/test', (turn) => (getSentLines().length === 1 ? failWith('red')(turn) : undefined))
    await typeLine('/chain board retry 3 /test || /fix')
    expect(statuses()).toEqual(['done'])
  })

  test.each([
    [false, '/deploy'],
    [true, '/note'],
  ])(
    '(%p) decides whether steps added with then run after the last card',
    async (shouldFail, last) => {
      const { typeLine, onPrompt, blockTurn, getSentLines, getNotices } = await createBoardFixture(
        {},
        {},
      )
      const release = blockTurn('/build')
      await typeLine('/chain board build || /note')
      await typeLine('/chain then deploy')
      if (shouldFail) onPrompt('/build', failWith('red'))
      await release()
      expect(getSentLines()).toEqual(['/build', '/build', last])
      if (shouldFail) expectToContainAll(getNotices()[0], 'LX-2', '/deploy')
    },
  )
})

describe("the model's Kanban tool", () => {
  const LOGIN = { title: 'Fix the login page' }

  test.each([
    { action: 'complete', task_id: 'LX-1' },
    { action: 'complete', task_id: ' LX-1 ' },
    { action: 'complete', task_id: 'LX-1-fix-the-login-page' },
    { action: 'complete', task_id: 'FIX THE LOGIN PAGE' },
    { action: 'complete', task_id: 'login' },
    { action: 'update', task_id: 'LX-1', status: 'review' },
    { action: 'update', task_id: 'LX-1', agent: 'user' },
    { action: 'delete', task_id: 'LX-1' },
  ])('does not override a failing test with %j', async (input) => {
    const { typeLine, onPrompt, getSentLines, statuses } = await createBoardFixture(LOGIN, {
      dependsOn: ['LX-1'],
    })
    const results = []
    onPrompt('/build', async ({ call }) => void results.push(await call('kanban', input)))
    await typeLine('/chain board build && /sh false || /note')
    expect([statuses(), getSentLines()]).toEqual([
      ['blocked', 'ready'],
      ['/build', '/note'],
    ])
    expect(results).toMatchObject([{ isError: true }])
  })

  test.each(['build', 'clear && /build', 'clear && /audit'])(
    'fails the step of %j by blocking its card',
    async (steps) => {
      const { host, chat, typeLine, findTurn, statuses } = await createBoardFixture(LOGIN)
      host.skills.set('audit', { forks: true })
      host.model = async ({ call }) => {
        await call('kanban', { action: 'block', task_id: 'LX-1', note: 'No design' })
      }
      await typeLine(`/chain board ${steps} && /commit`)
      await host.advanceTime(10_000)
      expect([statuses(), findTurn('/commit')?.typed]).toEqual([['blocked'], undefined])
      expectToContainAll(chat.cards[0].error, 'No design')
    },
  )

  test('may tick the checklist and change a new card, and any other only after the run', async () => {
    const { chat, typeLine, onPrompt, statuses } = await createBoardFixture(LOGIN, {
      status: 'backlog',
    })
    const items = [{ text: 'a', done: true }]
    onPrompt('/build', async ({ call }) => {
      await call('kanban', { action: 'update', task_id: 'LX-1', items })
      addCard(chat)
      for (const id of ['LX-2', 'LX-3']) await call('kanban', { action: 'complete', task_id: id })
    })
    await typeLine('/chain board build')
    expect([statuses(), chat.cards[0].subtasks]).toEqual([['done', 'backlog', 'done'], items])
    onPrompt('tidy', async ({ call }) => {
      await call('kanban', { action: 'delete', task_id: 'LX-1' })
    })
    await typeLine('tidy up')
    expect(chat.cards).toHaveLength(2)
  })
})

test('an interruption leaves the card as it is', async () => {
  const { typeLine, onPrompt, statuses, getNotices } = await createBoardFixture({}, {})
  onPrompt('/build', () => endTurnWith('provider-error'))
  await typeLine('/chain board build')
  expect(statuses()).toEqual(['in_progress', 'ready'])
  expectToContainAll(getNotices()[0], 'paused', 'LX-1')
})

test.each([
  ['/chain stop', undefined],
  ['/chain stop', endTurnWith('provider-error')],
  ['/chain note something else', undefined],
])('%s leaves the card blocked, saying at which step', async (line, ending) => {
  const { chat, typeLine, blockTurn, statuses } = await createBoardFixture({}, {})
  const release = blockTurn('/test')
  await typeLine('/chain board build && /test && /commit')
  if (ending) await release(ending)
  await typeLine(line)
  await release()
  expect(statuses()).toEqual(['blocked', 'ready'])
  expectToContainAll(chat.cards[0].error, '/test')
})

describe('a card that is edited during the run', () => {
  test.each([
    [{ status: 'backlog' }, 'backlog'],
    [{ status: 'cancelled' }, 'cancelled'],
    [{ agentId: 'user' }, 'in_progress'],

    ['deleted', undefined],
  ])('(%j) keeps the change, gets no further step, and pauses the run', async (change, status) => {
    const { chat, typeLine, onPrompt, getSentLines, statuses, getNotices } =
      await createBoardFixture({}, {})
    onPrompt('/build', () => {
      if (getSentLines().length > 1) return
      if (status) editCard(chat.cards[0], change)
      else deleteCard(chat, chat.cards[0])
    })
    await typeLine('/chain board build && /deploy')
    expect(getSentLines()).toEqual(['/build'])
    expectToContainAll(getNotices()[0], 'LX-1', 'still in the working directory')
    await typeLine('/chain resume')
    expect(getSentLines()).toEqual(['/build', '/build', '/deploy'])
    expect(statuses()).toEqual([status, 'done'].filter(Boolean))
  })

  test('in its wording pauses the run, and a resume goes on with the new one', async () => {
    const { chat, typeLine, onPrompt, getSentLines, findTurn, statuses } = await createBoardFixture(
      {},
    )
    onPrompt('/build', () => void editCard(chat.cards[0], { description: 'and on mobile' }))
    await typeLine('/chain board build && /test')
    expect(getSentLines()).toEqual(['/build'])
    await typeLine('/chain resume')
    expectToContainAll(findTurn('/test').text, 'and on mobile')
    expect([getSentLines(), statuses()]).toEqual([['/build', '/test'], ['done']])
  })

  test('before its turn is skipped without a pause', async () => {
    const { chat, typeLine, onPrompt, getSentLines, statuses } = await createBoardFixture(
      {},
      {},
      {},
    )
    onPrompt('/build', () => void editCard(chat.cards[1], { status: 'cancelled' }))
    await typeLine('/chain board build')
    expect([statuses(), getSentLines().length]).toEqual([['done', 'cancelled', 'done'], 2])
  })

  test('between the read and the move is not marked done', async () => {
    const { host, chat, typeLine, statuses } = await createBoardFixture({})
    host.interceptRequest = (route, forwardRequest) => {
      if (route.startsWith('PATCH') && host.sentLines.length > 0)
        editCard(chat.cards[0], { status: 'review' })
      return forwardRequest()
    }
    await typeLine('/chain board build')
    expect(statuses()).toEqual(['review'])
  })
})

test('a move whose response is lost is verified on the board, and no card is processed twice', async () => {
  const { host, typeLine, getSentLines, statuses, getNotices } = await createBoardFixture({}, {})
  host.interceptRequest = async (route, forwardRequest) => {
    const answer = await forwardRequest()
    return route.startsWith('PATCH') ? [502] : answer
  }
  await typeLine('/chain board build')
  await host.advanceTime(10_000)
  expect([getSentLines(), statuses(), getNotices()]).toEqual([
    ['/build', '/build'],
    ['done', 'done'],
    [],
  ])
})

test('a card whose description no model read is not marked done', async () => {
  const { typeLine, statuses, getNotices } = await createBoardFixture({}, {})
  await typeLine('/chain board usage || /build')
  expect(statuses()).toEqual(['blocked', 'ready'])
  expectToContainAll(getNotices()[0], 'No model read', 'LX-1')
})

test('a budget pauses before the next card is taken', async () => {
  const { typeLine, statuses, getNotices } = await createBoardFixture({}, {}, {})
  await typeLine('/chain board --max-cost 0.5 build')
  expect(statuses()).toEqual(['done', 'done', 'ready'])
  expectToContainAll(getNotices()[0], 'budget')
})

test('a card assigned to the user pauses after the step', async () => {
  const { chat, typeLine, onPrompt, getSentLines, getNotices } = await createBoardFixture({})
  onPrompt('/build', async ({ call }) => {
    await call('kanban', { action: 'update', task_id: chat.cards[0].id, agent: 'user' })
  })
  await typeLine('/build && /deploy')
  expect(getSentLines()).toEqual([])
  expectToContainAll(getNotices()[0], 'LX-1', '`/deploy` has not run')
})

test.each([
  ['no Kanban app', [{}], 'build', '/mini-app enable kanban'],
  ['no ready card', [{ status: 'backlog' }], 'build', 'No card on the Kanban board is ready'],
  ['a cycle', [{ dependsOn: ['LX-2'] }, { dependsOn: ['LX-1'] }], 'build', 'LX-1 → LX-2 → LX-1'],
  ['no model step', [{}], 'usage', 'no model would read the cards'],
])('%s is refused with its cause', async (name, cards, steps, cause) => {
  const { host, typeLine, getSentLines, getLastReply } = await createBoardFixture(...cards)
  host.hasKanban = name !== 'no Kanban app'
  await typeLine(`/chain board ${steps}`)
  expectToContainAll(getLastReply(), cause)
  expect(getSentLines()).toEqual([])
})
