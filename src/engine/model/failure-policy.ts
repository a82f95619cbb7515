// Decides which interruptions fail their step, so that `||` handles them, instead of pausing the run.
import {
  createFailed,
  createInterrupted,
  type Failure,
  type InterruptReason,
  type Outcome,
} from './outcome'
import { getPendingPause, type Run, type Timeout } from './run'
import { findExpiredTimeout, listExplicitTimeouts } from './timeouts'

type ReasonKind = InterruptReason['kind']

/** What a host reports of a step that Chain stopped at its deadline. */
const ABORT_REASONS: ReadonlySet<ReasonKind> = new Set([
  'timed-out',
  'killed',
  'turn-stopped',
  'subagent-stopped',
  'fork-unfinished',
  'no-verdict',
  'provider-down',
  'commands-dropped',
  'never-started',
])

const UNATTENDED_FAILURE_SOURCES: Partial<Record<ReasonKind, Failure['source']>> = {
  'needs-input': 'question',
  'turn-limit': 'turn-limit',
  'no-verdict': 'no-verdict',
  'fork-unfinished': 'no-verdict',
}

export function createTimeoutFailure(
  { durationMs }: Timeout,
  fields: Pick<Failure, 'text' | 'isUnstarted'>,
): Outcome {
  const { failure } = createFailed('timeout', fields.text)
  return { kind: 'failed', failure: { ...failure, ...fields, timeoutMs: durationMs } }
}

/** With a user present, the default timeout of `/sh` pauses the run. */
function getTimeoutOutcome(run: Run, timeout: Timeout, text: string): Outcome {
  return run.options.unattended || listExplicitTimeouts(run).length > 0
    ? createTimeoutFailure(timeout, { text })
    : createInterrupted('timed-out', text)
}

function getUnattendedOutcome(run: Run, kind: ReasonKind, text: string): Outcome | undefined {
  const source = run.options.unattended && UNATTENDED_FAILURE_SOURCES[kind]
  // Before a pause the model is not asked for its verdict, so the step may yet have succeeded.
  const isVerdictUnrequested =
    kind === 'no-verdict' && getPendingPause(run) && !run.attempt?.wasVerdictRequested
  return source && !isVerdictUnrequested ? createFailed(source, text) : undefined
}

/** A success or failure that beat the abort stands. */
export function applyFailurePolicy(run: Run, outcome: Outcome): Outcome {
  const timeout = findExpiredTimeout(run)
  // A `/sh` that is killed before its process exists.
  if (timeout && outcome.kind === 'stopped')
    return createTimeoutFailure(timeout, { text: '', isUnstarted: true })
  if (outcome.kind !== 'interrupted') return outcome
  const { cause } = outcome
  const text = ('text' in cause && cause.text) || ''
  if (timeout && ABORT_REASONS.has(cause.kind)) return getTimeoutOutcome(run, timeout, text)
  return getUnattendedOutcome(run, cause.kind, text) ?? outcome
}
