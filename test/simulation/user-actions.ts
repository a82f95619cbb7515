// What the user does, through the mod and in the chat.
import { deleteCard, editCard } from '../../dev/fake-localix/kanban'

/** Returns the app's output for `/chain <args>`. */
async function runChainCommand({ host, chat }, args) {
  const payload = { version: host.app.manifest.version, command: 'chain', args }
  return (await host.app.invokeAction('command', payload, chat)).text
}

/** Like `runChainCommand`, but advances the clock until the app answers. */
export async function waitForChainCommand(run, args) {
  const { host } = run
  let text
  void runChainCommand(run, args).then((answer) => (text = answer))
  do await host.advanceTime(0)
  while (text === undefined && host.clock.fireNextTimer(Infinity))
  return text
}

/** Runs `/chain <args>` under the chat's send lock, as the mod does. */
export function submitViaMod(run, args, onAnswer = (_text) => {}) {
  const { host, chat, oracle } = run
  if (!host.app.isEnabled || !host.chats.has(chat.id)) return
  void chat.withSendLock(async () => {
    if (!host.app.isEnabled) return
    const content = await runChainCommand(run, args)
    oracle.log(`/chain ${args.slice(0, 20)}: ${content.split('\n')[0]}`)
    chat.addMessage({
      role: 'assistant',
      content,
      uiOnly: true,
      commandOutput: { tone: 'neutral' },
    })
    onAnswer(content)
  })
}

function typeLine({ host, oracle, typedLines }, chat, line) {
  typedLines.push(line)
  oracle.log(`the user types ${line.slice(0, 30)} in ${chat.id}`)
  if (host.chats.has(chat.id)) void host.typeLine(chat, line)
}

export function startChain(run) {
  const { entryPoint, isBoard, text } = run.chain
  if (entryPoint === 'mod') submitViaMod(run, isBoard ? `board ${text}` : text)
  else typeLine(run, run.chat, text)
}

export function resumeChain(run, how) {
  const { oracle } = run
  oracle.recordFeature(`resume ${how}`.trim())
  oracle.onResume(how || 'again')
  run.messagesSinceResume.clear()
  run.invariants.onResume(how)
  submitViaMod(run, `resume ${how}`)
}

/** Returns the chat of the last attempt, which is the one that the user is viewing. */
const getActiveChat = ({ oracle, chat }) => oracle.lastAttempt?.chat ?? chat

export const findLastPrompt = ({ messages }) =>
  messages.findLast(({ payload }) => payload.role === 'user' && !payload.uiOnly)

export function writeMessage(run) {
  const line = `wait a moment ${run.host.generateId()}`
  run.messagesSinceResume.add(line)
  run.oracle.recordFeature('the user writes')
  typeLine(run, getActiveChat(run), line)
}

/** If the hook was dropped, Chain detects the message only at its next poll. */
function onUserMessage({ host, oracle, messagesSinceResume }, chat, line, isDelivered) {
  const addBarrier = () =>
    messagesSinceResume.has(line) && oracle.addBarrier('the user wrote', chat)
  if (isDelivered) addBarrier()
  else host.schedule(1_000, addBarrier)
}

const startsTypedChain = ({ entryPoint, text: chainText }, line, text) =>
  entryPoint === 'typed' && line === chainText && text?.includes('[Chain] This is step 1')

/** Called after `onUserMessage` returns. `text` is the rewritten prompt, if any. */
export function onPrompt(run, chat, { messageId }, text, isDelivered) {
  const { oracle, chain, prompts } = run
  const line = chat.messages.find(({ id }) => id === messageId)?.payload.content
  if (prompts.has(messageId)) return
  prompts.add(messageId)
  onUserMessage(run, chat, line, isDelivered)
  if (startsTypedChain(chain, line, text)) oracle.onStepStart('s1', undefined, chat)
}

const CARD_CHANGES = [
  (_chat, card) => editCard(card, { status: 'backlog' }),
  (_chat, card) => editCard(card, { status: 'cancelled' }),
  (_chat, card) => editCard(card, { agentId: 'user' }),
  deleteCard,
]

export const USER_ACTIONS = {
  'writes meanwhile': writeMessage,
  'presses Stop'(run) {
    const { oracle } = run
    const chat = getActiveChat(run)
    const attempt = oracle.lastAttempt
    const hadSubagent = chat.work.some(({ kind }) => kind === 'subagent')
    if (chat.stop()) {
      oracle.recordFeature('Stop takes effect')
      const prompt = findLastPrompt(chat)
      oracle.addBarrier('the user pressed Stop', chat, () => prompt !== chat.unobservablePrompt)
    }
    if (!hadSubagent || !attempt) return
    // Stopping a sub-agent interrupts its step, and Chain cannot tell which step owned it.
    if (attempt.pendingReportCount > 0) attempt.isInterrupted = true
    attempt.isUnobservable = true
  },
  'types a command': (run) => typeLine(run, run.chat, run.prng.pick(['/note aside', '/usage'])),
  'asks for the status': (run) => submitViaMod(run, 'status'),
  'stops the chain': (run) => submitViaMod(run, 'stop', () => (run.oracle.isStopped = true)),
  'resumes blindly': (run) => resumeChain(run, run.prng.pick(['', 'again', 'skip', 'yes'])),
  /** As a double click does. The second resume must not answer a later pause. */
  'resumes twice'(run) {
    if (!run.oracle.pause) return
    const how = run.oracle.pause.isQuestion ? 'yes' : run.prng.pick(['again', 'skip'])
    resumeChain(run, how)
    run.oracle.recordFeature('a resume is duplicated')
    if (run.host.chats.has(run.chat.id)) void runChainCommand(run, `resume ${how}`)
  },
  'changes a card'({ chat, prng, oracle, host }) {
    const card = prng.nextBoolean(0.7) ? oracle.card : prng.pick(chat.cards)
    if (!card || card.status === 'done' || oracle.userEditedCards.has(card)) return
    oracle.recordFeature('a card is changed')
    oracle.userEditedCards.set(card, host.clock.now())
    prng.pick(CARD_CHANGES)(chat, card)
  },
}
