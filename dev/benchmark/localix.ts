// Hand-off on a real Localix: the time from one model response to the next step's model request.
// Usage: npm run bench:localix -- <command that starts Localix>
import { join } from 'node:path'
import { launchLocalix } from '../../test/hosts/launcher'
import { replyWithSuccess } from '../../test/hosts/provider'
import { waitUntil } from '../../test/hosts/wait'
import { HEADER, measureInterleaved, printRatioRow } from './measure'

const MAX_RATIO = 1.7
const STEP_COUNT = 8
const ROUND_COUNT = 7
const LONG_CHAT_MESSAGE_COUNT = 2_000
const RUN_TIMEOUT_MS = 300_000
const ROW_METADATA = Object.fromEntries(
  Array.from({ length: 70 }, (_, index) => [`field${index}`, 'x'.repeat(12)]),
)
const DIST_DIRECTORY = join(import.meta.dir, '../../dist')

const command = process.argv.slice(2)
if (command.length === 0) {
  console.error('Usage: npm run bench:localix -- <command that starts Localix>')
  process.exit(2)
}

/** The current sample. Its first response is held until `gate` resolves. */
let sample

async function respond(body) {
  const requestTime = performance.now()
  const { handoffs, gate, responseTime } = sample
  if (responseTime === undefined) await gate.promise
  else handoffs.push(requestTime - responseTime)
  const reply = replyWithSuccess({ messages: body.messages.slice(-4) })
  sample.responseTime = performance.now()
  return reply
}

const localix = await launchLocalix(command, respond)
const readChat = (chatId) => localix.request(`/sessions/${chatId}?messageLimit=1`)

/** Posts `lines`, and returns the hand-offs between the STEP_COUNT turns that they start. */
async function measureHandoffs(chatId, lines) {
  const handoffs = []
  sample = { handoffs, gate: Promise.withResolvers() }
  for (const line of lines) await localix.send(chatId, line)
  sample.gate.resolve()
  // The chat is not polled during the sample, since each read loads its whole transcript.
  await waitUntil('every step ran', () => handoffs.length >= STEP_COUNT - 1, RUN_TIMEOUT_MS)
  await waitUntil('the chat is idle', async () => !(await readChat(chatId)).isRunning)
  await Bun.sleep(500)
  if (handoffs.length !== STEP_COUNT - 1)
    throw new Error(`Expected ${STEP_COUNT} model requests, got ${handoffs.length + 1}`)
  return handoffs
}

/** Compares a chain with Localix's queue, each in the chat that `getChatId()` gives. */
function compareHandoffs(getChatId) {
  const steps = Array.from({ length: STEP_COUNT }, (_, index) => `/work item${index}`)
  return measureInterleaved(
    ROUND_COUNT,
    async () => measureHandoffs(await getChatId(), [`/chain ${steps.join(' && ')}`]),
    async () => measureHandoffs(await getChatId(), steps),
  )
}

/** Imports a transcript. ROW_METADATA stands for the usage and timing fields of a real reply row. */
async function createLongChat(projectId, messageCount) {
  const messages = Array.from({ length: messageCount }, (_, index) => {
    const content = `Message ${index}`
    const item = { id: 'text-0', type: 'text', status: 'completed', text: content, ...ROW_METADATA }
    return index % 2 ? { role: 'assistant', content, items: [item] } : { role: 'user', content }
  })
  const { id } = await localix.request('/sessions/import', { title: 'Long', projectId, messages })
  const route = { modelId: 'small', providerConnectionId: localix.connectionId }
  await localix.request(`/sessions/${id}`, { permissionMode: 'bypass', route }, 'PATCH')
  return id
}

try {
  const projectDirectory = join(localix.home, 'project')
  const skill = '---\ndescription: Work\n---\nWork on $ARGUMENTS\n'
  await Bun.write(join(projectDirectory, '.claude/skills/work/SKILL.md'), skill)
  const projectId = await localix.openProject(projectDirectory)
  const appDirectory = join(DIST_DIRECTORY, 'chain')
  await localix.request('/mini-apps/install-local', { dir: appDirectory, source: appDirectory })
  const pluginDirectory = join(DIST_DIRECTORY, 'chain-commands')
  await localix.send(await localix.openChat(projectId), `/plugin install ${pluginDirectory}`)
  await Bun.sleep(2_000)

  console.log(HEADER)
  const newChat = await compareHandoffs(() => localix.openChat(projectId))
  printRatioRow("Hand-off in a new chat, against Localix's queue", newChat, MAX_RATIO)
  const longChatId = await createLongChat(projectId, LONG_CHAT_MESSAGE_COUNT)
  const longChat = await compareHandoffs(() => longChatId)
  printRatioRow("Hand-off at 2,000 messages, against Localix's queue", longChat, MAX_RATIO)
  if ([newChat, longChat].some(([chain, queue]) => chain / queue > MAX_RATIO)) process.exitCode = 1
} finally {
  await localix.close()
}
