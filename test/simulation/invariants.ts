// Invariants other than step order: chat, model, input, budgets, and no unjustified pause.
import { isModelStep } from './chain-generator'

const ITERATION_FEATURES = {
  '/check 2': "a retry's check 2",
  '/repair': "a retry's repair",
  '/b': 'a second item',
}
const TURN_COST = 0.25
/** Maximum latency of a resume in a fault-free run. */
const RESUME_TOLERANCE_MS = 3_000

/** True if the chain must wait for the user at this position. */
function needsUser({ point, attempt }) {
  if (point.isRetryExhausted || point.step?.kind === 'ask') return true
  if (attempt?.outcome === 'failed' || attempt?.isFailedByPolicy)
    return point.scope.pauseTarget === 'here'
  return attempt !== undefined && attempt.outcome !== 'succeeded'
}

export class Invariants {
  #run
  #costBaseline = 0
  #budgetStartedAt
  #pausedAt
  /** A skipped `/clear` or `/model` has no effect, so the chat and model checks are relaxed. */
  #hasSkipped = false

  constructor(run) {
    this.#run = run
    this.#budgetStartedAt = run.host.clock.now()
  }

  onStepStart({ step, chat, card }, { path = '', pick }) {
    const { oracle, isFaultFree } = this.#run
    oracle.coverage.add(`step ${step.kind}`).add(`after ${step.op}`)
    for (const [pathPart, feature] of Object.entries(ITERATION_FEATURES))
      if (path.includes(pathPart)) oracle.coverage.add(feature)
    if (pick) oracle.coverage.add('a step for a card')
    this.#run.checkout.onStepStart(card)
    if (isFaultFree) this.#checkBudgets(step)
    this.#pausedAt = undefined
    if (chat && step.kind) this.#checkChatAndModel(step, chat)
  }

  onInput(attempt, text) {
    const { oracle, isFaultFree } = this.#run
    const { step, card } = attempt
    const previous = oracle.attempts[oracle.attempts.indexOf(attempt) - 1]
    if (!isFaultFree) return
    if (card && isModelStep(step))
      oracle.assertInvariant(text.includes(card.title), `${step.tag} got no brief`)
    if (!step.producer || previous?.step.tag !== step.producer || previous.outcome !== 'succeeded')
      return
    oracle.coverage.add('output is piped')
    oracle.assertInvariant(
      text.includes(`out-${step.producer}`),
      `${step.tag} did not get its input`,
    )
  }

  onPause(pause, positions) {
    const isCheckoutPause = this.#run.checkout.onPause(pause)
    const { oracle, isFaultFree, host, chain } = this.#run
    this.#pausedAt = host.clock.now()
    if (pause.isOutcomeUnknown) oracle.coverage.add("a step's outcome is unknown")
    if (pause.isBudget)
      oracle.coverage.add(`the ${/cost|time/.exec(pause.reason)[0]} budget is exhausted`)
    if (!isFaultFree) return
    const { maxCost = Infinity, maxTime = Infinity } = chain.options
    const isExhausted =
      this.#getCost(true) >= maxCost ||
      host.clock.now() - this.#budgetStartedAt >= maxTime - RESUME_TOLERANCE_MS
    const isBoardPause = isCheckoutPause || /consecutive cards|No model read/.test(pause.reason)
    const isJustified = pause.isBudget ? isExhausted : isBoardPause || positions.some(needsUser)
    oracle.assertInvariant(isJustified, 'the chain paused for no reason')
  }

  onResume(how) {
    const { oracle, host } = this.#run
    const now = host.clock.now()
    this.#hasSkipped ||= how === 'skip'
    this.#budgetStartedAt += now - (this.#pausedAt ?? now)
    // The resume may be rejected, so the pause counts until the next step starts.
    this.#pausedAt = now
    if (!oracle.pause?.isBudget) return
    this.#budgetStartedAt = now
    this.#costBaseline = this.#getCost(false)
  }

  /**
   * Returns an upper bound (all turns since the baseline) or a lower bound (successful steps).
   */
  #getCost(isUpperBound) {
    const { host } = this.#run
    if (isUpperBound)
      return (
        [...host.chats.values()].reduce((sum, { usage }) => sum + (usage?.totalCost ?? 0), 0) -
        this.#costBaseline
      )
    const billedAttempts = this.#run.oracle.attempts.filter(
      ({ step, outcome }) =>
        (isModelStep(step) || step.kind === 'audit') && outcome === 'succeeded',
    )
    return billedAttempts.length * TURN_COST
  }

  #checkBudgets({ tag }) {
    const { oracle, host, chain } = this.#run
    const { maxCost = Infinity, maxTime = Infinity } = chain.options
    oracle.assertInvariant(
      this.#getCost(false) - this.#costBaseline < maxCost,
      `${tag} began over the cost budget`,
    )
    oracle.assertInvariant(
      host.clock.now() - this.#budgetStartedAt <
        maxTime + RESUME_TOLERANCE_MS * (1 + oracle.notices.length),
      `${tag} began over the time budget`,
    )
  }

  #checkChatAndModel({ kind, tag, isInNewChat, usesLargeModel }, chat) {
    const { oracle, isFaultFree, chat: home } = this.#run
    const hasRestoreFailed = oracle.notices.some(({ message }) =>
      /could not restore|state was outdated/.test(message),
    )
    const hasLargeModel = chat.agent.modelId === 'large'
    oracle.assertInvariant(isInNewChat || chat === home, `${tag} was sent to the wrong chat`)
    if (kind !== 'model')
      oracle.assertInvariant(
        usesLargeModel || !hasLargeModel || hasRestoreFailed,
        `${tag} got a group's model`,
      )
    if (!isFaultFree || this.#hasSkipped) return
    oracle.assertInvariant(!isInNewChat || chat !== home, `${tag} did not get a new chat`)
    oracle.assertInvariant(!usesLargeModel || hasLargeModel, `${tag} did not get its group's model`)
  }
}
