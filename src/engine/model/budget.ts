// Enforces `--max-cost` and `--max-time`.
import type { InterruptReason } from './outcome'
import type { PausedStatus, Run } from './run'

/** Tolerance for floating-point error in sums of costs. */
const COST_EPSILON_USD = 1e-9

export const getBudgetDeadline = ({ options, budget }: Run): number =>
  budget.startMs + (options.maxTime ?? Infinity)

export function checkBudget(run: Run, monotonicMs: number): InterruptReason | undefined {
  const { maxCost } = run.options
  if (monotonicMs >= getBudgetDeadline(run)) return { kind: 'time' }
  if (maxCost === undefined) return undefined
  if (run.budget.isCostUnknown) return { kind: 'unpriced' }
  return run.frames[0].costUsd - run.budget.costUsd + COST_EPSILON_USD >= maxCost
    ? { kind: 'cost' }
    : undefined
}

/** Resets the budget if it caused the pause. Otherwise excludes the paused time from it. */
export function renewBudget(run: Run, { cause, startMs }: PausedStatus, monotonicMs: number): void {
  const isBudgetPause = cause.kind === 'cost' || cause.kind === 'time'
  if (cause.kind === 'unpriced') run.options = { ...run.options, maxCost: undefined }
  run.budget = isBudgetPause
    ? { ...run.budget, costUsd: run.frames[0].costUsd, startMs: monotonicMs }
    : { ...run.budget, startMs: run.budget.startMs + Math.max(0, monotonicMs - startMs) }
}
