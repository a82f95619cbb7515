// The set of positions that the chain may be at, narrowed by each observation. A position is `{
// point, attempt, card }`: an interpreter point, its attempt if any, and the current card.
import { getFailureSuccessors, getStartPoint } from './interpreter'

const getPositionId = ({ point, attempt, card }) =>
  [point.id, Boolean(attempt), card?.id, point.isRetryExhausted].join()

const toPositions = ({ card }, points) =>
  points.map((point) => ({ point, card: point.kind === 'pick' ? undefined : card }))

function getAutomaticSuccessors(position) {
  const { point, attempt } = position
  if (point.isRetryExhausted) return []
  if (!attempt) return point.getSuccessors()
  return [
    ...(attempt.outcome === 'succeeded' ? [point.getNextPoint(true, point.step.items)] : []),
    ...(attempt.canBeReportedAs('failed') ? getFailureSuccessors(point) : []),
  ]
}

const isRepeatable = ({ outcome, isUnobservable }) =>
  outcome !== 'running' && (outcome !== 'succeeded' || isUnobservable)

function getResumeSuccessors({ point, attempt }) {
  if (point.isRetryExhausted) return point.getSuccessors()
  return attempt && isRepeatable(attempt) ? [point] : []
}

/** A skip must not apply to a running step, or to a failure that the user has not seen. */
const isSkipForbidden = ({ outcome, isUnobservable }, { isOutcomeUnknown }) =>
  outcome === 'running' || (isOutcomeUnknown && outcome === 'failed' && !isUnobservable)

/** Skipping a card's failure moves to the next card. An `/ask` step cannot be skipped. */
function getSkipSuccessors({ point: { scope, step, getNextPoint }, attempt }, pause) {
  if (scope?.pick && pause.isFailure) return [scope.pick]
  if (!getNextPoint || step.line?.includes('/ask')) return []
  return attempt && isSkipForbidden(attempt, pause) ? [] : [getNextPoint(true, [], true)]
}

function getAnswerSuccessors({ point }, pause, how) {
  if (!pause.isQuestion || point.step?.kind !== 'ask') return []
  return how === 'yes' ? [point.getNextPoint(true)] : getFailureSuccessors(point)
}

const SUCCESSORS_BY_ANSWER = {
  again: getResumeSuccessors,
  skip: getSkipSuccessors,
  next: ({ point: { scope } }) => (scope?.pick ? [scope.pick] : []),
  yes: getAnswerSuccessors,
  no: getAnswerSuccessors,
}

export class PositionSet {
  #current
  /** Positions since the last step started. After a failed save, a restart may restore any. */
  #sinceLastStep = []
  /** The branch points before the last step. A stale state may be at one that encloses it. */
  #enclosingBranches = []
  #isUserEdited

  constructor(steps, isUserEdited) {
    this.#current = [{ point: getStartPoint(steps) }]
    this.#isUserEdited = isUserEdited
  }

  /** Returns all positions reachable without starting a step, given `answers` to `pause`. */
  getReachablePositions(pause, answers) {
    const answered = answers.flatMap((how) =>
      this.#current.flatMap((one) => toPositions(one, SUCCESSORS_BY_ANSWER[how](one, pause, how))),
    )
    const found = new Map([...this.#current, ...answered].map((one) => [getPositionId(one), one]))
    for (const one of found.values()) {
      const { pick } = one.point.scope ?? {}
      const exitPoints = pick && this.#isUserEdited(one.card) ? [pick] : []
      for (const next of toPositions(one, [...getAutomaticSuccessors(one), ...exitPoints]))
        if (!found.has(getPositionId(next))) found.set(getPositionId(next), next)
    }
    return [...found.values()]
  }

  narrowTo(positions) {
    this.#sinceLastStep.push(...this.#current)
    this.#current = positions
  }

  begin(positions, attempt, reachable) {
    this.#enclosingBranches = reachable.filter(({ point }) => point.kind === 'branch')
    this.#current = positions.map(({ point }) => ({ point, attempt, card: attempt.card }))
    this.#sinceLastStep = []
  }

  restoreEnclosingBranches() {
    this.#current = [...this.#enclosingBranches, ...this.#current]
  }

  restoreUnsaved() {
    this.#current = [...this.#sinceLastStep, ...this.#current]
  }
}
