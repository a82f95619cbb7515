// A chat of the fake Localix: its messages, prompt queue and background work.
import { Run } from './model-run'

const QUESTION_TIMEOUT_MS = 5 * 60_000

/**
 * Scripts a reply of exactly `text`. By default the fake appends the prompt's success line to a
 * scripted reply, unless the model called `chain_fail`.
 */
export const replyWith = (text) => ({ text, isVerbatim: true })

/** Scripts a turn that ends as `endingKind`. `text` is the model's verbatim last output. */
export const endTurnWith = (endingKind, text?) => ({
  endingKind,
  text,
  isVerbatim: text !== undefined,
})

export class Chat {
  messages = []
  queue = []
  work = []
  questions = []
  cards = []
  createdCardCount = 0
  pendingReportCount = 0
  title = 'New chat'
  projectId = 'shop'
  sessionKind = 'chat'
  permissionMode = 'default'
  runtimeStatus = 'idle'
  parentSessionId = null
  sourceToolCallId = null
  continuationOrigin = 'hook'
  agent = {
    agentId: 'default',
    modelId: 'small',
    providerConnectionId: 'c1',
    reasoningEffort: 'low',
  }
  /** False if the app is not enabled for the chat's agent. */
  hasApp = true
  /** Token and cost totals of this chat's replies, excluding child chats. */
  usage = undefined
  /** True once a turn is admitted. `isRunning` is set later, and is false between turns. */
  isBusy = false
  isRunning = false
  #host
  #run
  #lock
  #subagentStops = new Set()

  constructor(host, seq, fields) {
    this.#host = host
    Object.assign(this, { id: `LOCALIX-${seq}`, seq, cwd: host.projectDir }, fields)
  }

  addMessage(payload) {
    const host = this.#host
    host.clock.tick()
    const message = {
      id: host.generateId(),
      createdAt: new Date(host.now()).toISOString(),
      payload,
    }
    this.messages.push(message)
    return message
  }

  addNotice(kind, text, recovery?) {
    const systemNotice = { kind, text, recovery }
    return this.addMessage({ role: 'user', content: text, uiOnly: true, systemNotice })
  }

  /** Adds to the usage of `reply` and of the chat. `cost` is undefined for an unpriced model. */
  addUsage(reply, tokens, cost) {
    for (const target of [reply, this]) {
      const { totalTokens = 0, totalCost } = target.usage ?? {}
      target.usage = {
        totalTokens: totalTokens + tokens,
        totalCost: cost === undefined ? totalCost : (totalCost ?? 0) + cost,
      }
    }
  }

  openChild(fields) {
    const { id: parentSessionId, projectId, permissionMode, agent, hasApp } = this
    return this.#host.openChat({
      parentSessionId,
      projectId,
      permissionMode,
      agent,
      hasApp,
      ...fields,
    })
  }

  /** Runs `work` under the chat's send lock, which serializes submitted lines. */
  withSendLock(work) {
    const result = this.#lock ? this.#lock.then(work) : Promise.try(work)
    const releaseLock = () => {
      if (this.#lock === lock) this.#lock = undefined
    }
    const lock = result.then(releaseLock, releaseLock)
    this.#lock = lock
    return result
  }

  /** Starts or queues a turn without command dispatch. A prompt with an `origin` is hidden. */
  admitPrompt(prompt) {
    if (this.isBusy) {
      this.queue.push({ id: this.#host.generateId(), ...prompt })
      return { messageId: '', queued: true }
    }
    this.isBusy = true
    return { messageId: this.#openTurn(prompt) }
  }

  /** Adds a mid-turn user message. No hook fires, and the reply continues in a new message. */
  steerTurn(content) {
    this.addMessage({ role: 'user', content, origin: 'user-steer' })
    this.#run.startReply({ continuedFromMessageId: this.#run.replyId })
  }

  /** Shows a question card. Resolves to the user's answer, or undefined on timeout. */
  async askQuestion(title) {
    const { promise, resolve } = Promise.withResolvers()
    const question = { kind: 'ask', title, resolve }
    this.questions.push(question)
    const cancel = this.#host.schedule(QUESTION_TIMEOUT_MS, resolve)
    const answer = await promise
    cancel()
    this.questions = this.questions.filter((one) => one !== question)
    return answer
  }

  /** Answers the first open question with `line`. Returns false if none is open. */
  answerQuestion(line) {
    const index = this.questions.findIndex(({ kind }) => kind === 'ask')
    if (index >= 0) this.questions.splice(index, 1)[0].resolve?.(line)
    return index >= 0
  }

  /**
   * Simulates the Stop button, which ends sub-agents but not jobs. Returns true if a turn was
   * interrupted.
   */
  stop() {
    const wasThinking = this.#run?.isThinking ?? false
    for (const stopSubagent of this.#subagentStops) stopSubagent()
    if (!wasThinking) return false
    this.queue = this.queue.filter(({ origin }) => origin)
    for (const { resolve } of this.questions.splice(0)) resolve?.()
    this.#run.stop()
    return true
  }

  /** Simulates the Retry button: reruns the last prompt with the same message ID. */
  retryLastPrompt() {
    const prompt = this.messages.findLast(
      ({ payload }) => payload.role === 'user' && !payload.uiOnly,
    )
    this.messages.length = this.messages.indexOf(prompt) + 1
    this.isBusy = true
    this.#scheduleRun(prompt)
  }

  /**
   * Starts a background sub-agent in a child chat. With `reports: false`, the user stops it after
   * `ms`. It is removed from `work` `gap` ms before its report is queued.
   */
  startSubagent(
    ms,
    { reports = true, gap = 100, label = 'audit', cost = this.#host.turnCost } = {},
  ) {
    const sourceToolCallId = this.#host.generateId()
    const child = this.openChild({
      sessionKind: 'subagent',
      runtimeStatus: 'running',
      sourceToolCallId,
    })
    child.addMessage({ role: 'user', content: label })
    const reply = child.addMessage({ role: 'assistant', content: '' })
    if (this.#run?.isThinking)
      this.#run.addItem({ type: 'tool_call', id: sourceToolCallId, name: 'Agent', input: {} })
    const onEnd = (hasReport) => {
      this.#subagentStops.delete(stop)
      child.runtimeStatus = hasReport ? 'completed' : 'stopped'
      child.addUsage(reply.payload, 1_000, cost)
      void this.#host.app.getRunBindings(child).deliverHook('onSessionEnd', { sessionId: child.id })
    }
    const toolCallId = `subagent:${child.id}`
    const stop = this.#startBackgroundWork(
      ms,
      { kind: 'subagent', label, reports, gap, toolCallId },
      onEnd,
    )
    child.stop = stop
    this.#subagentStops.add(stop)
    return child
  }

  /**
   * Starts a background job that lasts `ms` (may be `Infinity`), and returns a function that
   * stops it. Other values of `kind` are `promoted`, `stream` and `monitor`. A workflow is a job
   * whose `label` starts with `workflow`.
   */
  startJob(ms, { kind = 'job', label = 'npm test', reports = false, gap = 100 } = {}) {
    return this.#startBackgroundWork(ms, { kind, label, reports, gap }, () => {})
  }

  /** Applies a process restart: the active run is lost, and the queue is preserved. */
  recoverAfterRestart() {
    if (this.isBusy) this.addNotice('run_interrupted', 'Localix restarted during this run.')
    if (this.runtimeStatus === 'running') this.runtimeStatus = 'stopped'
    Object.assign(this, { isRunning: false, work: [], questions: [], pendingReportCount: 0 })
    this.#run = this.#lock = undefined
    this.#subagentStops.clear()
    this.#drainQueue()
  }

  #startBackgroundWork(ms, { kind, label, reports, gap, toolCallId }, onEnd) {
    const host = this.#host
    const item = { id: host.generateId(), kind, label, toolCallId }
    const origin = { subagent: 'subagent', monitor: 'bg-monitor' }[kind] ?? 'bg-job'
    const sendReport = () => (
      this.pendingReportCount--,
      this.admitPrompt({ content: `Report of ${label}`, origin })
    )
    const endWork = (hasReport) => {
      if (!this.work.includes(item)) return
      this.work.splice(this.work.indexOf(item), 1)
      onEnd(hasReport)
      if (hasReport) host.schedule(gap, sendReport)
      else if (reports) this.pendingReportCount--
    }
    this.work.push(item)
    if (reports) this.pendingReportCount++
    if (ms < Infinity) host.schedule(ms, () => endWork(reports))
    return () => endWork(false)
  }

  #openTurn({ content, command, origin, instruction, toolSurface, id: queueId }) {
    const bindings = command && [{ kind: 'invocation', invocation: { name: command }, instruction }]
    const source = origin ? { isInternal: true, origin } : queueId && { origin: 'user-busy' }
    this.#scheduleRun(this.addMessage({ role: 'user', content, bindings, ...source }), toolSurface)
    return this.#run.replyId
  }

  #scheduleRun(prompt, toolSurface?) {
    const run = (this.#run = new Run(this.#host, this, toolSurface))
    this.#host.schedule(this.#host.delays.start, () => void this.#executeRun(run, prompt))
  }

  #drainQueue() {
    this.isBusy = this.queue.length > 0
    if (!this.isBusy) return
    const openNextTurn = () =>
      this.queue[0] ? this.#openTurn(this.queue.shift()) : this.#drainQueue()
    this.#host.schedule(this.#host.delays.start, openNextTurn)
  }

  async #executeRun(run, prompt) {
    const host = this.#host
    const isChild = this.sessionKind !== 'chat'
    this.isRunning = true
    if (isChild) this.runtimeStatus = 'running'
    const status = await run.answerPrompt(prompt)
    if (host.delays.teardown) await host.sleep(host.delays.teardown)
    this.isRunning = false
    if (isChild) this.runtimeStatus = status
    this.#drainQueue()
  }
}
