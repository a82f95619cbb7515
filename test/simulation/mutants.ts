// Mutants of the built backend, as `[expected violation, required feature, identifier,
// change]`. `change` wraps the top-level function or replaces the constant named `identifier`.
// A wrapper is serialized as source text, so it cannot reference anything in this file.

const replaceWithNoop = () => () => {}

export const MUTANTS = {
  "starts a card on a blocked card's changes": [
    /on top of the changes/,
    'a blocked card leaves changes',
    'takeCheckoutPause',
    replaceWithNoop,
  ],
  'trusts a single read': [
    /early|was running|no reason|report says/,
    'a stale read',
    'computeFingerprint',
    replaceWithNoop,
  ],
  'does not wait for a report': [
    /early|report says/,
    'the model starts a sub-agent',
    'REPORT_GRACE_MS',
    0,
  ],
  'has no fallback timer': [/never ended|left behind/, 'onSessionEnd is lost', 'SLOW_POLL_MS', 1e9],
  'resubmits when a response is lost': [
    /twice/,
    'a response is lost',
    'postSubmission',
    (postSubmission) =>
      async (...args) => {
        const result = await postSubmission(...args)
        return result.response?.kind === 'lost' ? postSubmission(...args) : result
      },
  ],
  'treats a missing verdict as success': [
    /was unsaid/,
    'the model forgets the line',
    'parseVerdict',
    (parseVerdict) => (reply, code) => parseVerdict(reply, code) ?? { kind: 'succeeded' },
  ],
  'finds the success line inside a sentence': [
    /was unsaid/,
    'the model quotes the line',
    'parseVerdict',
    (parseVerdict) => (reply, code) =>
      reply.includes(`"Chain step succeeded: ${code}"`)
        ? { kind: 'succeeded' }
        : parseVerdict(reply, code),
  ],
  'continues after an interruption': [
    /was interrupted/,
    'the model is interrupted',
    'completeAttempt',
    (completeAttempt) => (context, run, outcome) =>
      completeAttempt(
        context,
        run,
        outcome.kind === 'interrupted' ? { kind: 'succeeded' } : outcome,
      ),
  ],
  'continues after a failure': [
    /not due after \w+, which was failed/,
    'the model fails in words',
    'findNextStep',
    (findNextStep) => (steps, id) => findNextStep(steps, id, false),
  ],
  'repeats a step that had succeeded': [
    /twice/,
    "a step's outcome is unknown",
    'evaluateSuspendedStep',
    replaceWithNoop,
  ],
  'continues after a restart': [
    /killed|never ended/,
    'Localix is killed',
    'recoverAfterRestart',
    replaceWithNoop,
  ],
  'trusts a stale state file': [
    /twice|not due|cannot be at/,
    'the state file is stale',
    'isRunOutdated',
    () => () => false,
  ],
  'continues after a message': [
    /the user wrote/,
    'the user writes',
    'requestPause',
    replaceWithNoop,
  ],
  'runs a step that a message superseded': [
    /ran after/,
    'a step is cancelled',
    'shouldSuppressPrompt',
    replaceWithNoop,
  ],
  'applies a resume to a later pause': [
    /unasked, in a pause/,
    'a resume is duplicated',
    'isStaleResume',
    replaceWithNoop,
  ],
  'continues after a stop': [
    /after a stop/,
    'ends stopped',
    'stopRunners',
    () => () => '**Stopped.**',
  ],
  'reports only the first pause': [
    /not notified of this pause/,
    'resume again',
    'announcePause',
    (announce) => (runner, run) => run.pauseCount > 1 || announce(runner, run),
  ],
  'records a success as interrupted': [
    /succeeded, but the report says Interrupted/,
    'fault-free',
    'createHistoryEntry',
    (createHistoryEntry) =>
      (header, outcome, ...rest) => {
        const interrupted = { kind: 'interrupted', cause: { kind: 'turn-stopped' } }
        return createHistoryEntry(
          header,
          outcome.kind === 'succeeded' ? interrupted : outcome,
          ...rest,
        )
      },
  ],
  'records a failure as done': [
    /says Done/,
    'the model fails in words',
    'createHistoryEntry',
    (createHistoryEntry) =>
      (header, outcome, ...rest) =>
        createHistoryEntry(
          header,
          outcome.kind === 'failed' ? { kind: 'succeeded' } : outcome,
          ...rest,
        ),
  ],
  'ignores a budget': [
    /over the \w+ budget/,
    'the cost budget is exhausted',
    'checkBudget',
    replaceWithNoop,
  ],
  "keeps a group's model and chat": [
    /group's model|wrong chat/,
    'step model',
    'isScoped',
    replaceWithNoop,
  ],
  'lets the model complete its card': [
    /model completed/,
    'a card is guarded',
    'guardCards',
    replaceWithNoop,
  ],
  'completes a card whose failure was handled': [
    /steps did not succeed/,
    'card blocked',
    'addHandledFailures',
    replaceWithNoop,
  ],
  'leaves a card in progress at a stop': [
    /left in progress/,
    'card blocked',
    'finalizeCard',
    replaceWithNoop,
  ],
  "overrides the user's change to a card": [
    /user had changed/,
    'a card is changed',
    'hasExpectedStatus',
    () => () => true,
  ],
}

/**
 * Returns `backend` with the mutation applied. The bundler may add a numeric suffix to `name`.
 */
export function applyMutation(backend, name, change) {
  const declarationPattern = new RegExp(`^(async function|function|var)\\s+(${name}\\d*)\\b`, 'gm')
  const matches = [...backend.matchAll(declarationPattern)]
  if (matches.length !== 1) throw new Error(`The backend declares ${name} ${matches.length} times`)
  const [[, keyword, identifier]] = matches
  const value = typeof change === 'function' ? `(${String(change)})(${identifier})` : change
  // Functions are hoisted, so wrap them first, before a lookup table captures the original.
  return keyword === 'var'
    ? `${backend}\n${identifier} = ${value}\n`
    : `${identifier} = ${value};\n${backend}`
}
