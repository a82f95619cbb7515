// Reports Chain's requests to the oracle, and injects request and hook faults.
import { recordSavedState } from './fault-injection'
import { findLastPrompt } from './user-actions'

const HIDDEN_PROMPT_ROUTE = 'POST /rpc/webhook/messages'
const STEP_PATTERN = /^\/(?:build|chain:say|audit|memory|ci) (s\d+)(?: (\w))?$/

/** Stopping a turn removes the user's queued messages, so Chain sends them again. */
function onMessageResent({ oracle, typedLines }, line) {
  oracle.recordFeature('a queued message is sent again')
  typedLines.splice(typedLines.indexOf(line), 1)
}

/** A mod's answer has no status. It needs the model's verdict unless `;` or `|` follows. */
function answerModCommand({ host }, attempt) {
  host.modCommands.set('ci', `out-${attempt.step.tag}: 2 errors`)
  attempt.end([';', '|'].includes(attempt.step.nextOp) ? 'succeeded' : 'unsaid')
}

function onSubmission(run, chat, line) {
  const { oracle, commandsSent } = run
  const [, tag, item] = STEP_PATTERN.exec(line) ?? []
  if (tag) {
    const attempt = oracle.onStepStart(tag, item, chat)
    recordSavedState(run, attempt)
    return line.startsWith('/ci ') ? answerModCommand(run, attempt) : undefined
  }
  if (line === '/model large') return oracle.onStepStart('model', undefined, chat).end('succeeded')
  if (run.typedLines.includes(line)) return onMessageResent(run, line)
  oracle.recordFeature("the model's command is sent")
  if (run.standaloneCommands.delete(line)) return onStandaloneCommand(run)
  const { commands, outcome } = oracle.lastAttempt ?? {}
  oracle.checkAllowed(line)
  oracle.assertInvariant(commands?.has(line.split(' ')[1]), `${line} came unasked`)
  oracle.assertInvariant(
    !['failed', 'interrupted'].includes(outcome),
    `${line} came after a failure`,
  )
  oracle.assertInvariant(!commandsSent.has(line), `${line} came twice`)
  commandsSent.add(line)
}

function onStandaloneCommand(run) {
  run.standaloneReportCount++
}

/** The output of a standalone command is delivered in one hidden prompt. */
function onHiddenPrompt(run) {
  if (run.standaloneReportCount > 0) run.standaloneReportCount--
  else run.oracle.checkAllowed('a hidden prompt')
}

function onNewChat({ oracle }) {
  if (oracle.coverage.has('a new chat is deleted')) oracle.onClearOrReplacementChat()
  else oracle.onStepStart('clear').end('succeeded')
}

/** True if the response shows an idle chat with messages from before the end of the turn. */
function isStaleRead({ chats }, [, read]) {
  const message = read?.isRunning === false && read.messages.at(-1)
  const current = message && chats.get(read.id)?.messages.find(({ id }) => id === message.id)
  return current && current.payload.content !== message.payload.content
}

/** A turn that starts and ends during one read, and whose end hook is lost, shows only in the next read. */
function trackUnobservableTurn({ chats }, [, read]) {
  const chat = read?.messages && chats.get(read.id)
  if (!chat) return
  const prompt = findLastPrompt(chat)
  const isMissed = !read.isRunning && prompt?.id !== findLastPrompt(read)?.id
  const isHookLost = prompt !== undefined && prompt === chat.promptWithLostEndHook
  chat.unobservablePrompt = isMissed && isHookLost ? prompt : undefined
}

async function observeRequest(run, route, forwardRequest) {
  const { oracle, chat, host } = run
  if (route === HIDDEN_PROMPT_ROUTE) onHiddenPrompt(run)
  if (route === 'POST /rpc/sessions') onNewChat(run)
  const card = chat.cards.find(({ id }) => route.startsWith('PATCH') && route.endsWith(`/${id}`))
  const before = card?.status
  const pendingResponse = forwardRequest()
  if (card && card.status !== before) oracle.onCardMove(card, before)
  if (before === 'ready' && card.status === 'in_progress') run.checkout.onCardStart(card)
  const response = await pendingResponse
  trackUnobservableTurn(host, response)
  if (isStaleRead(host, response)) oracle.coverage.add('a stale read')
  if (route === 'POST /rpc/sessions') run.openedChat = host.chats.get(response[1].id)
  return response
}

/** A command's output is only identified by its response, so losing that hides the outcome. */
function markUnobservable({ oracle: { lastAttempt } }) {
  if (lastAttempt && ['memory', 'ci', 'audit', 'model', 'clear'].includes(lastAttempt.step.kind))
    lastAttempt.isUnobservable = true
}

function rejectRequest(run, route) {
  const { oracle } = run
  const isWrite = !route.startsWith('GET')
  if (route === HIDDEN_PROMPT_ROUTE) oracle.lastAttempt.wasRequestUnanswered = true
  oracle.recordFeature(isWrite ? 'a write fails' : 'a read fails')
  if (oracle.lastAttempt?.step.kind === 'clear') markUnobservable(run)
  return [500]
}

async function injectRequestFaults(run, route, forwardRequest) {
  const { host, prng, oracle } = run
  const isWrite = !route.startsWith('GET')
  host.delays.read = prng.pick([0, 0, 0, 2, 60, 400])
  if (route.endsWith('/messages') && prng.nextBoolean(0.02)) run.onRace()
  if (run.isDown || prng.nextBoolean(0.02)) return rejectRequest(run, route)
  const response = await observeRequest(run, route, forwardRequest)
  if (prng.nextBoolean(0.1)) await host.sleep(prng.nextInteger(80))
  if (!isWrite || !prng.nextBoolean(0.04)) return response
  oracle.recordFeature('a response is lost')
  markUnobservable(run)
  return [502]
}

function onHookLost(chat, hook) {
  if (chat && hook === 'onSessionEnd') chat.promptWithLostEndHook = findLastPrompt(chat)
}

/** Loses, doubles and delays hooks. */
function injectHookFaults({ host, prng, oracle }) {
  host.app.getDeliveryCount = (hook, { sessionId }) => {
    const canMiss = hook === 'onSessionEnd' || hook === 'onUserMessage'
    const deliveryCount = prng.nextBoolean(0.08) ? prng.pick([canMiss ? 0 : 1, 2]) : 1
    if (deliveryCount !== 1)
      oracle.recordFeature(deliveryCount ? 'a hook is duplicated' : `${hook} is lost`)
    if (deliveryCount === 0) onHookLost(host.chats.get(sessionId), hook)
    if (hook === 'onSessionEnd' && prng.nextBoolean(0.1)) {
      oracle.coverage.add('a hook is late')
      host.schedule(prng.nextInteger(60), () =>
        host.app.registration?.hooks.onSessionEnd({ sessionId }),
      )
    }
    return (host.app.lastDeliveryCount = deliveryCount)
  }
}

export function instrumentHost(run) {
  const { host, oracle } = run
  host.onAlert = (alert) => (run.beforeObservation?.(), oracle.onNotice(alert))
  host.onSend = (chat, line) => (run.beforeObservation?.(), onSubmission(run, chat, line))
  // The oracle learns of a pause from its notification, so that route has no faults.
  host.interceptRequest = (route, forwardRequest) =>
    (run.isFaultFree || route.includes('/notifications/') ? observeRequest : injectRequestFaults)(
      run,
      route,
      forwardRequest,
    )
  if (!run.isFaultFree) injectHookFaults(run)
  const getRunBindings = host.app.getRunBindings.bind(host.app)
  host.app.getRunBindings = (chat) => {
    const { deliverHook, callTool } = getRunBindings(chat)
    // A turn that begins while the app is off has no hooks, even once the app is on again.
    if (chat) chat.hasHooks = host.app.isEnabled
    const observeHook = async (name, event) => {
      const pendingResponse = deliverHook(name, event)
      const isDelivered = host.app.isEnabled && host.app.lastDeliveryCount !== 0
      const response = await pendingResponse
      if (name === 'onUserMessage') run.onPrompt(chat, event, response?.text, isDelivered)
      return response
    }
    const observeToolCall = async (name, input, ...context) => {
      const result = await callTool(name, input, ...context)
      if (name === 'chain_run' && oracle.isLost && !result.isError)
        run.standaloneCommands.add(`/${input.command} ${input.args}`)
      return result
    }
    return { callTool: observeToolCall, deliverHook: observeHook }
  }
}
