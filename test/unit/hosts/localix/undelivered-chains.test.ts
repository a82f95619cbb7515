import { expect, test } from 'bun:test'
import { cancelUndeliveredChains } from '../../../../src/hosts/localix/handlers/undelivered-chains'
import { createChat, createPrompt, createReply } from '../../helpers/localix-chat'

const STOP_EPOCH_MS = 1_000
const TYPED_CHAIN = {
  content: '/build && /deploy',
  bindings: [{ kind: 'invocation', invocation: { name: 'build' } }],
}

const HOOK_REQUEST = { startsWork: true, requestCursor: { promptId: 'prompt' } }

/** Returns how often the stop is repeated for a chat whose only prompt is as described. */
async function countRepeatedStops({
  payload = TYPED_CHAIN,
  reply = '',
  createdEpochMs = 0,
  handledAt = 'never',
  pendingRequests = [],
}) {
  const prompt = createPrompt('prompt', payload, new Date(createdEpochMs).toISOString())
  const state = { memory: { handledIds: handledAt === 'before' ? ['prompt'] : [] } }
  const readChat = async () => {
    if (handledAt === 'during the read') state.memory = { handledIds: ['prompt'] }
    return createChat([prompt, createReply('reply', reply)])
  }
  let stopCount = 0
  await cancelUndeliveredChains(
    { client: { readChat }, platform: { now: () => STOP_EPOCH_MS }, registry: { pendingRequests } },
    { chatId: 'chat', state, dispatch: () => [] },
    () => `stop ${++stopCount}`,
  )
  return stopCount
}

test.each([
  ['whose hook has not fired', {}],
  ['whose hook fires during the read', { handledAt: 'during the read', reply: 'Working' }],
  [
    'whose hook claimed it while the state was loading',
    { handledAt: 'before', pendingRequests: [HOOK_REQUEST] },
  ],
])('a stop is repeated for a typed chain %s', async (_name, prompt) =>
  expect(await countRepeatedStops(prompt)).toBe(1),
)

test.each([
  ['that was handled before the stop', { handledAt: 'before' }],
  [
    'whose request the stop has superseded',
    { handledAt: 'before', pendingRequests: [{ ...HOOK_REQUEST, isSuperseded: true }] },
  ],
  [
    'whose turn is being retried',
    { handledAt: 'before', pendingRequests: [{ ...HOOK_REQUEST, startsWork: false }] },
  ],
  ['whose turn ran without a hook', { reply: 'Done.' }],
  ['that is not a command', { payload: { content: TYPED_CHAIN.content } }],
  [
    'that was sent after the stop',
    { handledAt: 'during the read', reply: 'Working', createdEpochMs: STOP_EPOCH_MS + 1 },
  ],
])('a stop is not repeated for a line %s', async (_name, prompt) =>
  expect(await countRepeatedStops(prompt)).toBe(0),
)
