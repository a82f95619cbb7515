// The ground truth for one attempt of a step, recorded by the scripted model, shell and host.

export class Attempt {
  /** Result of the last turn, command or process. */
  result = 'unstarted'
  isRunning = false
  /** True if stopped or interrupted. Overrides any later result. */
  isInterrupted = false
  /** Result reported through `chain_fail`. Overrides `result`. */
  toolResult
  /** Commands that the model queued and whose output it has not yet received. */
  commands = new Set()
  /** True if Chain could not observe the outcome, and so may report it as interrupted. */
  isUnobservable = false
  /** True if "interrupted" is also a valid report: input was needed, or the verdict was late. */
  hasAmbiguousOutcome = false
  /** True if a deadline or, in an unattended run, the turn limit interrupted the attempt. */
  hasHitLimit = false
  /** True in an unattended run, where a missing verdict fails the step. */
  needsVerdict = false
  /** True if a fault kept Chain from stopping the attempt at its deadline. */
  hasOutlivedTimeout = false
  /** Number of sub-agents that have not reported yet. */
  pendingReportCount = 0
  /** True if a verdict request failed or got no verdict. A later report may still give one. */
  wasRequestUnanswered = false
  /** True for a fork on a card whose description no model has received. It cannot succeed. */
  isCardUnread = false
  /** The success line requested by the step's prompt. */
  line
  startedAt
  step
  chat
  card

  constructor(step, chat, card) {
    this.step = step
    this.chat = chat
    this.card = card
  }

  get outcome() {
    if (this.isRunning) return 'running'
    if (this.isInterrupted) return 'interrupted'
    if (this.toolResult) return this.toolResult
    if (this.result === 'succeeded' && this.isCardUnread) return 'unread'
    return this.result === 'succeeded' && this.commands.size > 0 ? 'unfinished' : this.result
  }

  /** True if the attempt had no result of its own, and Chain may have treated that as a failure. */
  get isFailedByPolicy() {
    if (this.hasOutlivedTimeout && !this.isRunning) return true
    if (this.needsVerdict && this.wasRequestUnanswered) return true
    if (this.isRunning || this.outcome === 'succeeded') return false
    return this.hasHitLimit || (this.needsVerdict && this.outcome === 'unsaid')
  }

  canBeReportedAs(outcome) {
    return outcome === this.outcome || (outcome === 'failed' && this.isFailedByPolicy)
  }

  /** Records `result`. A reported failure is only replaced by another verdict. */
  end(result) {
    if (!['unsaid', 'waiting'].includes(result) || this.result !== 'failed') this.result = result
    this.isRunning = false
  }

  interrupt() {
    this.isInterrupted = true
    this.isRunning = false
  }
}
