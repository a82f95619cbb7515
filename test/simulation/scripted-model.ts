// The scripted model, forks, commands and shell. Each records the ground truth in an `Attempt`.
import { endTurnWith, replyWith } from '../../dev/fake-localix/chat'
import { isModelStep } from './chain-generator'
import { simulateDuration } from './timeouts'

const SUCCESS_LINE_PATTERN = /Chain step succeeded: \w+/
const INTERRUPTIONS = ['provider-error', 'turn-limit', 'bad-key', 'no-model']

const getOutput = ({ step }) => `out-${step.tag}`

/** Fails a retry's check with probability 0.4, so that repairs are covered. */
const shouldFailCheck = ({ prng }, { step }) => step.isFlaky && prng.nextBoolean(0.4)

function endWithReply(attempt, result, ...words) {
  attempt.end(result)
  return replyWith([getOutput(attempt), ...words].join('\n\n'))
}

async function callChainFail({ chain }, attempt, turn, needsInput) {
  const { isError } = await turn.call('chain_fail', { reason: 'red', needsInput })
  const isInterruption = needsInput && !chain.options.unattended
  attempt.hasAmbiguousOutcome ||= needsInput
  if (isError) attempt.isUnobservable = true
  else if (attempt.toolResult !== 'interrupted')
    attempt.toolResult = isInterruption ? 'interrupted' : 'failed'
  // If `chain_fail` was rejected, the reply must still omit the success line.
  return endWithReply(attempt, 'unsaid', isError ? 'It is red.' : attempt.line)
}

function endWithProviderError(attempt, how) {
  attempt.end('waiting')
  return endTurnWith(how)
}

/** Turn endings, by feature name. */
const ENDINGS = {
  succeeds: (_run, attempt) =>
    attempt.line
      ? endWithReply(attempt, 'succeeded', attempt.line)
      : endWithReply(attempt, 'unsaid'),
  'forgets the line': (_run, attempt) => endWithReply(attempt, 'unsaid', 'All done.'),
  'quotes the line': (_run, attempt) =>
    endWithReply(attempt, 'unsaid', `I cannot say "${attempt.line}" yet.`),
  'goes on after the line': (_run, attempt) =>
    endWithReply(attempt, 'unsaid', attempt.line, 'But 3 tests FAILED.'),
  'gives an old line': (_run, attempt) =>
    endWithReply(attempt, 'unsaid', 'Chain step succeeded: abcdefgh'),
  'asks a question': (_run, attempt) => endWithReply(attempt, 'unsaid', 'Shall I drop the table?'),
  'fails in words': (_run, attempt) => endWithReply(attempt, 'failed', 'Chain step failed: red'),
  'calls chain_fail': (run, attempt, turn) => callChainFail(run, attempt, turn, false),
  'needs input': (run, attempt, turn) => callChainFail(run, attempt, turn, true),
  'is overloaded': (_run, attempt) => endWithProviderError(attempt, 'overloaded'),
  'hits a usage limit': (_run, attempt) => endWithProviderError(attempt, 'usage-limit'),
  'is interrupted'({ prng, chain }, attempt) {
    const interruption = prng.pick(INTERRUPTIONS)
    attempt.interrupt()
    attempt.hasHitLimit = interruption === 'turn-limit' && chain.options.unattended
    return endTurnWith(interruption)
  },
  'is interrupted after the line'(_run, attempt) {
    attempt.end('unsaid')
    return endTurnWith('cut', `${getOutput(attempt)}\n${attempt.line}`)
  },
  'is kept going': (_run, attempt) =>
    endTurnWith('continue', `${getOutput(attempt)}\n${attempt.line}`),
  'is retried late'({ chain }, attempt) {
    attempt.hasAmbiguousOutcome ||= chain.entryPoint === 'typed'
    return endTurnWith('late-retry')
  },
}
const WEIGHTS = {
  ...Object.fromEntries(Object.keys(ENDINGS).map((name) => [name, 1])),
  succeeds: 36,
  'fails in words': 3,
  'calls chain_fail': 3,
}

/** Side effects during the step's own turn, by feature name. */
const MODEL_ACTIONS = {
  nothing() {},
  async 'runs a command'({ host }, attempt, turn) {
    const args = `c${host.generateId()}x`
    const { isError } = await turn.call('chain_run', { command: 'help', args })
    if (!isError) attempt.commands.add(args)
  },
  'starts a sub-agent'({ prng, reportOwners, host }, attempt, turn) {
    const label = `work${host.generateId()}`
    reportOwners.set(`Report of ${label}`, attempt)
    attempt.pendingReportCount++
    turn.chat.startSubagent(prng.pick([5, 200, 6_000]), { gap: prng.nextInteger(400), label })
  },
  'starts a server': ({ prng }, _attempt, turn) => void turn.chat.startJob(prng.pick([50, 20_000])),
  'waits for a job'({ prng, reportOwners, host }, attempt, turn) {
    const label = `work${host.generateId()}`
    reportOwners.set(`Report of ${label}`, attempt)
    turn.chat.startJob(prng.pick([50, 20_000]), { reports: true, label })
    return endWithReply(attempt, 'unsaid', 'The tests are running.')
  },
  async 'completes its card'({ oracle, chat, host }, { card }, turn) {
    if (!card || turn.chat !== chat || card.status !== 'in_progress' || !host.app.isEnabled) return
    if (!chat.hasHooks) return
    await turn.call('kanban', { action: 'complete', task_id: card.id })
    const isGuarded = card.status !== 'done' || oracle.userEditedCards.has(card) || oracle.isLost
    oracle.assertInvariant(isGuarded, `the model completed ${card.id}`)
    oracle.recordFeature('a card is guarded')
  },
}

function pickModelAction({ prng }, { card }) {
  const baseWeights = Object.fromEntries(Object.keys(MODEL_ACTIONS).map((name) => [name, 1]))
  return prng.pickWeighted({
    ...baseWeights,
    nothing: 12,
    'runs a command': 2,
    'completes its card': card ? 4 : 0,
  })
}

async function simulateWork(run, attempt, turn, isFirst) {
  const { prng, oracle } = run
  if (turn.signal.aborted) return attempt.interrupt()
  attempt.isRunning = true
  turn.signal.addEventListener('abort', () => attempt.interrupt())
  if (isFirst && prng.nextBoolean(0.06)) return endTurnWith('retry')
  await simulateDuration(run, attempt, turn.signal)
  if (turn.signal.aborted) return undefined
  const action = turn.hidden ? 'nothing' : pickModelAction(run, attempt)
  const how = shouldFailCheck(run, attempt) ? 'fails in words' : prng.pickWeighted(WEIGHTS)
  if (action !== 'nothing') oracle.recordFeature(`the model ${action}`)
  const ending = await MODEL_ACTIONS[action](run, attempt, turn)
  if (ending) return ending
  oracle.log(`in ${attempt.step.tag}`)
  oracle.recordFeature(`the model ${how}`)
  return ENDINGS[how](run, attempt, turn)
}

const hasModelReadCard = ({ host }, { id, title }) =>
  host.turns.some(({ text }) => text.includes(`${id}: ${title}`))

function simulateFork(run, attempt, turn) {
  const how = run.prng.pickWeighted({
    succeeds: 8,
    'fails in words': 1,
    'calls chain_fail': 1,
    'is interrupted': 1,
  })
  run.oracle.log(`the fork ${how}`)
  attempt.isCardUnread = Boolean(attempt.card) && !hasModelReadCard(run, attempt.card)
  return how === 'succeeds' ? endWithReply(attempt, 'succeeded') : ENDINGS[how](run, attempt, turn)
}

function simulateStep(run, turn, tag) {
  const { oracle } = run
  const attempt = oracle.attempts.findLast(({ step }) => step.tag === tag)
  if (!attempt) return undefined
  if (turn.text.includes('command was cancelled')) {
    if (turn.segment > 0) attempt.interrupt()
    return oracle.recordFeature('a step is cancelled')
  }
  if (attempt.step.kind === 'audit')
    return simulateDuration(run, attempt, turn.signal).then(() => simulateFork(run, attempt, turn))
  attempt.line = SUCCESS_LINE_PATTERN.exec(turn.text)?.[0]
  if (turn.segment > 0) return simulateWork(run, attempt, turn, false)
  if (attempt.line) oracle.onWorkStart(attempt)
  else attempt.isUnobservable = true
  run.invariants.onInput(attempt, turn.text)
  return simulateWork(run, attempt, turn, true)
}

/** Repeats the verdict of `attempt`, which a report of earlier work must not change. */
function repeatVerdict(attempt) {
  const words = { succeeded: attempt.line, failed: 'Chain step failed: red' }
  return replyWith(`${getOutput(attempt)}\n\n${words[attempt.result] ?? 'Noted.'}`)
}

const findAttempt = ({ oracle }, turn) =>
  oracle.attempts.findLast(({ chat, outcome }) => chat === turn.chat && outcome !== 'unstarted')

function simulateReportTurn(run, turn, owner, attempt) {
  const { oracle } = run
  // Chain does not wait for jobs after the model has given a verdict.
  const isSettled = !owner.pendingReportCount && ['succeeded', 'failed'].includes(attempt.outcome)
  owner.pendingReportCount = 0
  if (isSettled || owner !== attempt || attempt !== oracle.lastAttempt)
    return repeatVerdict(attempt)
  // After a provider error Chain sends a continuation prompt, regardless of this report.
  if (attempt.result === 'waiting') return replyWith('Noted.')
  if (oracle.pause || oracle.isStopped) attempt.hasAmbiguousOutcome = true
  return simulateWork(run, attempt, turn, false)
}

const isVerdictRequest = ({ typed }) => /gave no verdict on|has no exit status/.test(typed)

/** A hidden turn after a mod's answer belongs to its step only if it gives the verdict on it. */
const isTurnOfStep = (turn, { step }) =>
  isModelStep(step) || (step.kind === 'ci' && (isVerdictRequest(turn) || turn.segment > 0))

async function simulateHiddenTurn(run, turn) {
  const attempt = findAttempt(run, turn)
  const owner = run.reportOwners.get(turn.typed)
  if (!attempt || !isTurnOfStep(turn, attempt)) return replyWith('Noted.')
  return owner ? simulateReportTurn(run, turn, owner, attempt) : answerChain(run, turn, attempt)
}

/** Simulates the turn of one of Chain's hidden prompts. */
async function answerChain(run, turn, attempt) {
  attempt.line = SUCCESS_LINE_PATTERN.exec(turn.text)?.[0] ?? attempt.line
  for (const args of attempt.commands) if (turn.typed.includes(args)) attempt.commands.delete(args)
  await checkToolsAreBlocked(run, turn)
  const previousResult = attempt.result
  const ending = await simulateWork(run, attempt, turn, false)
  if (!isVerdictRequest(turn) || !['unsaid', 'waiting'].includes(attempt.result)) return ending
  // A report's success that preceded the request stands until another verdict.
  if (previousResult === 'succeeded') attempt.result = previousResult
  else attempt.wasRequestUnanswered ||= attempt.result === 'unsaid' && !attempt.isInterrupted
  return ending
}

async function checkToolsAreBlocked({ oracle, host }, turn) {
  if (turn.typed.includes('A provider error interrupted'))
    oracle.recordFeature('the model is told to go on')
  if (!isVerdictRequest(turn) || !host.app.isEnabled) return
  oracle.recordFeature('the model is asked')
  const { isError } = await turn.call('Bash', {})
  oracle.assertInvariant(
    isError || oracle.pause || oracle.isLost,
    'the question let the model work',
  )
}

function simulateShell(run, { text, env, stdin }, signal) {
  const { prng, oracle } = run
  const attempt = oracle.onStepStart(text.split(' ')[1], env.ITEM)
  run.invariants.onInput(attempt, stdin ?? '')
  attempt.isRunning = true
  signal.addEventListener('abort', () => attempt.isRunning && attempt.interrupt())
  const how = shouldFailCheck(run, attempt)
    ? 'failed'
    : prng.pickWeighted({ succeeded: 14, failed: 5, interrupted: 1 })
  const stdout = attempt.step.items?.join('\n') ?? getOutput(attempt)
  return simulateDuration(run, attempt, signal).then(() => {
    oracle.log(`${attempt.step.tag} ${how}`)
    attempt.end(how)
    if (how === 'interrupted') return { kind: 'not-found', stderr: 'job: command not found' }
    return {
      kind: 'exited',
      code: Number(how === 'failed'),
      stdout,
      isTruncated: false,
      stderr: '',
    }
  })
}

export function installScriptedModel(run) {
  const { host, prng, oracle } = run
  host.skills.set('audit', {
    forks: true,
    expand: (args) => ((oracle.lastAttempt.isRunning = true), `/audit ${args}`),
  })
  host.skills.set('ci', {})
  host.outputs.set('memory', () => {
    const attempt = oracle.lastAttempt
    attempt.end(prng.nextBoolean(0.2) ? 'failed' : 'succeeded')
    oracle.log(`${attempt.step.tag} ${attempt.outcome}`)
    return attempt.outcome === 'failed'
      ? { text: 'no room', tone: 'error' }
      : { text: `Saved to \`${getOutput(attempt)}\`` }
  })
  host.shell = (job, signal) => simulateShell(run, job, signal)
  host.model = (turn) => {
    oracle.log(
      `turn in ${turn.chat.id}: ${turn.typed
        .replace(/^\[External[^]*?person\. /, '')
        .slice(0, 40)
        .replaceAll('\n', ' ')}`,
    )
    if (!host.chats.has(turn.chat.id)) return undefined
    if (turn.hidden) return simulateHiddenTurn(run, turn)
    const tag = /^\/(?:build|chain:say|audit) (s\d+)/.exec(turn.typed)?.[1]
    return tag && simulateStep(run, turn, tag)
  }
}
