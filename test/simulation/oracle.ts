// The test oracle. Checks Chain's submissions and notices against the ground truth and the
// user's requests, without reading Chain's state.
import { Attempt } from './attempt'
import { isModelStep } from './chain-generator'
import { matchesPause, NOTICE_LATENCY_MS, parsePauseNotice } from './pause-notice'
import { PositionSet } from './positions'
import { findLastPrompt } from './user-actions'

/** Maximum latency of the card read that precedes each step. */
const CARD_READ_LATENCY_MS = 1_000

export class Oracle {
  violations = []
  trace = []
  /** The features and endings that this run covered. */
  coverage = new Set()
  attempts = []
  notices = []
  /** The last pause notice, cleared when a step starts. */
  pause
  isStopped = false
  /** True if the state file is corrupt or the chat was deleted. */
  isLost = false
  /** True if a kill may have left the state file behind the history. */
  mayBeOutdated = false
  /** Cards that the user edited, mapped to the time of the edit. */
  userEditedCards = new Map()
  /** The card that Chain last moved to `in_progress`. */
  card
  #run
  #positions
  #answers = []
  /** Reasons that no step may start before a resume, in `chat` or (if undefined) any chat. */
  #barriers = []
  #restartCount = 0
  /** The resumes that were sent while no pause was known. */
  #earlyAnswers = []

  constructor(run) {
    this.#run = run
    this.trackSteps(run.chain.steps)
  }

  trackSteps(steps) {
    const isUserEdited = (card) =>
      card ? this.userEditedCards.has(card) : this.userEditedCards.size > 0
    this.#positions = new PositionSet(steps, isUserEdited)
    this.attempts = []
    this.#barriers = []
    this.pause = undefined
    this.isStopped = this.isLost = false
  }

  get lastAttempt() {
    return this.attempts.findLast(({ step }) => step.kind !== 'ask')
  }

  log(description) {
    this.trace.push(`${this.#run.host.clock.now() - this.#run.startedAt}: ${description}`)
  }

  recordFeature(feature) {
    this.log(feature)
    this.coverage.add(feature)
  }

  assertInvariant(condition, rule) {
    if (condition) return
    this.log(`VIOLATION: ${rule}`)
    this.violations.push(rule)
  }

  getReachablePositions() {
    const answers = this.#answers.map(({ how }) => how)
    return this.#positions.getReachablePositions(this.pause ?? {}, answers)
  }

  #findExpectedPositions(tag, item?) {
    return this.getReachablePositions().filter((one) => this.#isExpected(one, tag, item))
  }

  addBarrier(reason, chat?, isObservable = () => true) {
    this.#barriers.push({ reason, chat, isObservable })
  }

  /** Records a resume, which applies only to a pause that precedes it. */
  onResume(how) {
    this.#barriers = []
    if (!this.pause) this.#earlyAnswers.push({ how, at: this.#run.host.clock.now() })
    if (!this.pause && this.#restartCount === 0) return
    this.#answers.push({ how, restarts: this.#restartCount })
    const askPosition = this.getReachablePositions().find(({ point }) => point.step?.kind === 'ask')
    if (!this.pause?.isQuestion || !askPosition || !['yes', 'no'].includes(how)) return
    const attempt = Object.assign(new Attempt(askPosition.point.step), { isUnobservable: true })
    attempt.end(how === 'yes' ? 'succeeded' : 'failed')
    this.attempts.push(attempt)
  }

  onKill(hasUnsavedState) {
    this.#restartCount++
    if (!this.pause) this.addBarrier('Localix was killed')
    if (!hasUnsavedState) return
    this.mayBeOutdated = true
    this.#positions.restoreUnsaved()
    if (this.pause) this.pause.mayBeUnsaved = this.pause.reason.includes('could not save')
    if (this.lastAttempt) this.lastAttempt.isUnobservable = true
    if (this.notices.some(({ detail }) => detail.includes('is restored as paused')))
      this.isStopped = false
  }

  onPowerLoss() {
    this.recordFeature('the state file is stale')
    this.lastAttempt.isUnobservable = true
    this.mayBeOutdated = true
    this.#positions.restoreEnclosingBranches()
  }

  onNotice(notice) {
    this.log(`notice: ${notice.message}: ${notice.detail.split('\n')[0]}`)
    this.notices.push(notice)
    if (notice.category !== 'human-input') return
    const pause = parsePauseNotice(notice)
    const matching = this.getReachablePositions().filter(({ point }) => matchesPause(point, pause))
    this.assertInvariant(
      notice.sessionId === this.#run.chat.id,
      'a pause was reported to the wrong chat',
    )
    this.assertInvariant(matching.length > 0, 'a notice names a step that the chain cannot be at')
    if (matching.length > 0) this.#positions.narrowTo(matching)
    this.#run.invariants.onPause(pause, matching)
    // The notice for a restart is sent only after the state file is read, so a resume may precede
    // it.
    const isRestart = pause.reason.includes('Localix restarted')
    this.#answers = this.#answers.filter(
      ({ restarts }) => isRestart && restarts === this.#restartCount,
    )
    this.pause = pause
    // A slow disk delays the notice, so the run may have been paused when those resumes arrived.
    const earlyAnswers = this.#earlyAnswers.splice(0)
    if (!this.coverage.has('the disk is slow')) return
    for (const { how, at } of earlyAnswers)
      if (this.#run.host.clock.now() - at < NOTICE_LATENCY_MS) this.onResume(how)
  }

  /** Checks that Chain may submit anything now: a step, a hidden prompt or a model command. */
  checkAllowed(description) {
    this.assertInvariant(!this.isStopped, `${description} came after a stop`)
    this.assertInvariant(!this.isLost, `${description} came from a chain that was lost`)
    this.assertInvariant(
      !this.pause || this.#answers.length > 0,
      `${description} came unasked, in a pause`,
    )
  }

  /**
   * Validates a step start and returns its attempt. `chat` is undefined for non-message steps.
   */
  onStepStart(tag, item, chat?) {
    const name = [tag, item].filter(Boolean).join(' ')
    this.log(`begin ${name} ${chat?.id ?? ''}`)
    this.checkAllowed(name)
    const expected = this.#findExpectedPositions(tag, item)
    const reachable = this.getReachablePositions()
    const before = this.lastAttempt
    this.assertInvariant(expected.length > 0, this.#describeUnexpectedStep(name, tag))
    const { step = { tag }, scope = {} } = expected[0]?.point ?? {}
    const attempt = new Attempt(step, chat, scope.pick && this.card)
    attempt.startedAt = this.#run.host.clock.now()
    attempt.needsVerdict = this.#run.chain.options.unattended
    this.#checkBarriers(name, attempt)
    this.#checkTiming(name, before)
    this.#checkCard(name, attempt)
    this.#run.invariants.onStepStart(attempt, scope)
    this.attempts.push(attempt)
    this.#positions.begin(expected, attempt, reachable)
    this.#answers = []
    this.pause = undefined
    return attempt
  }

  /** Handles a new chat: either a `/clear` step, or a resume replacing a deleted chat. */
  onClearOrReplacementChat() {
    const expected = this.#findExpectedPositions('clear')
    const attempt = Object.assign(new Attempt({ kind: 'clear' }), { isUnobservable: true })
    attempt.end('succeeded')
    this.recordFeature(expected.length > 0 ? 'a chat is opened' : 'a deleted chat is opened anew')
    this.checkAllowed('a new chat')
    this.assertInvariant(expected.length > 0 || this.pause, 'a new chat was opened unasked')
    const cleared = expected.map(({ point }) => ({
      point,
      attempt,
      card: point.scope.pick && this.card,
    }))
    this.#positions.narrowTo([...(this.pause ? this.getReachablePositions() : []), ...cleared])
    this.#answers = []
    this.pause = undefined
  }

  /** Checks that a step queued behind a user message does no work. */
  onWorkStart({ step, chat }) {
    const isSuperseded = this.#barriers.some(
      (one) => one.chat === chat && one.reason.includes('wrote'),
    )
    this.assertInvariant(!isSuperseded, `${step.tag} ran after the user wrote`)
  }

  onCardMove(card, before) {
    this.recordFeature(`card ${card.status}`)
    this.assertInvariant(
      !this.userEditedCards.has(card),
      `${card.id} was moved after the user had changed it`,
    )
    if (card.status === 'done' || card.status === 'review') {
      const isComplete = this.getReachablePositions().some(
        (one) => one.point.finalStatuses?.includes(card.status) && this.#isForCard(one, card),
      )
      this.assertInvariant(
        isComplete,
        `${card.id} is ${card.status}, but its steps did not succeed`,
      )
    }
    if (card.status !== 'in_progress') return
    const { cards } = this.#run.chat
    const hasOpenDependency = cards.some(
      ({ id, status }) => card.dependsOn.includes(id) && status !== 'done',
    )
    this.assertInvariant(
      before !== 'ready' || !hasOpenDependency,
      `${card.id} was taken before what it depends on`,
    )
    this.card = card
  }

  #isExpected(position, tag, item) {
    const { point, attempt } = position
    if (attempt || point.kind !== 'leaf' || point.step.tag !== tag) return false
    if (tag.startsWith('s') && point.scope.item !== item) return false
    return !point.scope.pick || this.#isForCard(position, this.card)
  }

  /** A position has a `card` once a step has started for it. No card is processed twice. */
  #isForCard(position, card) {
    return position.card ? position.card === card : !this.attempts.some((one) => one.card === card)
  }

  #describeUnexpectedStep(name, tag) {
    const { step, outcome } = this.lastAttempt ?? {}
    if (!step) return `${name} was not the first step`
    return step.tag === tag
      ? `${name} began twice, and the first time it was ${outcome}`
      : `${name} was not due after ${step.tag}, which was ${outcome}`
  }

  #checkBarriers(name, { step, chat = step.isInNewChat ? undefined : this.#run.chat }) {
    for (const barrier of this.#barriers.filter((one) => one.isObservable()))
      this.assertInvariant(
        barrier.chat && barrier.chat !== chat,
        `${name} began although ${barrier.reason}`,
      )
  }

  /**
   * Checks that the previous attempt has finished. Other activity in the chat is allowed: a step
   * that races with a message may be queued and then cancelled.
   */
  #checkTiming(name, before) {
    if (!before || before.isInterrupted || this.#answers.length > 0) return
    const { chat, step } = before
    const prompt = chat && findLastPrompt(chat)
    const isOwnTurn = prompt?.payload.content.includes(` ${step.tag}`) && chat.isBusy
    const isBusy = isModelStep(step) && (isOwnTurn || before.pendingReportCount > 0)
    this.assertInvariant(!before.isRunning && !isBusy, `${name} began early`)
  }

  #checkCard(name, { card, step }) {
    const { host, chat } = this.#run
    const startedAt = host.clock.now() - (this.userEditedCards.get(card) ?? Infinity)
    this.assertInvariant(
      startedAt < CARD_READ_LATENCY_MS,
      `${name} began for a card that the user had changed`,
    )
    if (card && startedAt < 0)
      this.assertInvariant(
        card.status === 'in_progress',
        `${name} began for a card that is ${card.status}`,
      )
    const isBlocked = chat.cards.some(
      (one) => one.status === 'blocked' && !this.userEditedCards.has(one),
    )
    if (step.isAdded) this.assertInvariant(!isBlocked, `${name} began although a card is blocked`)
  }
}
