// Compares Chain's status, report and final state with the ground truth.
import { NOTICE_LATENCY_MS } from './pause-notice'
import { waitForChainCommand } from './user-actions'

const ENDINGS_BY_LABEL = {
  Running: 'running',
  Paused: 'paused',
  Awaiting: 'paused',
  Finished: 'finished',
  Ended: 'declined',
  Stopped: 'stopped',
}
const ROW_PATTERN = /^\s*(?:\d+\.|-) .*?`\/[\w: ]*? (s\d+)[^`]*`: ([A-Z][a-z ]+)/gm
const OUTCOMES_BY_LABEL = { Done: 'succeeded', Failed: 'failed' }

const parseEnding = (status) => ENDINGS_BY_LABEL[/^\*\*(\w+)/.exec(status)?.[1]] ?? 'none'

const parseRows = (text) =>
  Map.groupBy(
    [...text.matchAll(ROW_PATTERN)].map(([, tag, state]) => ({ tag, state })),
    ({ tag }) => tag,
  )

/**
 * Checks that each Done or Failed row matches a distinct attempt with that outcome, in order.
 */
function checkReportedOutcomes({ oracle }, text, source) {
  for (const [tag, rows] of parseRows(text)) {
    const attempts = oracle.attempts.filter(({ step }) => step.tag === tag)
    const outcomes = attempts.map((one) => one.outcome)
    let index = 0
    for (const { state } of rows.filter((row) => OUTCOMES_BY_LABEL[row.state])) {
      const outcome = OUTCOMES_BY_LABEL[state]
      index = attempts.findIndex((one, i) => i >= index && one.canBeReportedAs(outcome)) + 1
      oracle.assertInvariant(
        index > 0,
        `the ${source} says ${state} of ${tag}, which was ${outcomes.join(', ')}`,
      )
    }
  }
}

/** Checks that the report includes every outcome that Chain could observe. */
function checkReportIsComplete({ oracle }, text) {
  const rows = parseRows(text)
  const observable = oracle.attempts.filter(
    ({ isUnobservable, hasAmbiguousOutcome, step }) =>
      !isUnobservable && !hasAmbiguousOutcome && /^s\d/.test(step.tag),
  )
  for (const [state, outcome] of Object.entries(OUTCOMES_BY_LABEL)) {
    const attemptsByTag = Map.groupBy(
      observable.filter((one) => one.outcome === outcome),
      ({ step }) => step.tag,
    )
    for (const [tag, { length }] of attemptsByTag) {
      const states = (rows.get(tag) ?? []).map((row) => row.state)
      const reported = states.filter((one) => one === state || one === 'Result unknown')
      oracle.assertInvariant(
        reported.length >= length,
        `${tag} ${outcome}, but the report says ${states.join(', ')}`,
      )
    }
  }
}

const parsePausePosition = (text) => /(?:aused at) (step \d+|the next card|the end)/.exec(text)?.[1]

/** The status may show a pause whose notice is still waiting for the disk. */
async function checkPauseWasNotified({ oracle, host }, status, earlierPause, noticeCount) {
  const position = parsePausePosition(status.split('\n')[0])
  const wasNotified = () =>
    [earlierPause, ...oracle.notices.slice(noticeCount)].some(
      (one) => one && (one.mayBeUnsaved || parsePausePosition(one.message) === position),
    )
  if (!wasNotified()) await host.advanceTime(NOTICE_LATENCY_MS)
  oracle.assertInvariant(wasNotified(), 'the user was not notified of this pause')
}

/** Validates the output of `/chain status`, and returns the run state that it shows. */
export async function checkStatus(run) {
  const { pause, notices } = run.oracle
  const noticeCount = notices.length
  const status = await waitForChainCommand(run, 'status')
  const ending = parseEnding(status)
  checkReportedOutcomes(run, status, 'status')
  if (ending === 'paused') await checkPauseWasNotified(run, status, pause, noticeCount)
  return ending
}

const wasOutdated = ({ notices, mayBeOutdated }) =>
  mayBeOutdated && notices.some(({ message }) => message.includes('state was outdated'))

function checkCards({ oracle, chat, isFaultFree, chain }, ending) {
  const cards = chat.cards.filter((card) => !oracle.userEditedCards.has(card))
  const wasNotified = (id) =>
    oracle.notices.some(({ message }) => message.includes(`not move ${id} `))
  const isDone = (id) => chat.cards.some((card) => card.id === id && card.status === 'done')
  for (const { id, status, dependsOn } of cards) {
    oracle.assertInvariant(
      status !== 'in_progress' || wasNotified(id) || wasOutdated(oracle),
      `${id} was left in progress`,
    )
    if (isFaultFree && chain.isBoard && ending === 'finished')
      oracle.assertInvariant(
        status !== 'ready' || !dependsOn.every(isDone),
        `${id} was never taken`,
      )
  }
}

function checkEnd(run, ending) {
  const { oracle, chat, chain } = run
  const wasNotified = oracle.notices.some(({ message }) => message.includes('could not restore'))
  oracle.assertInvariant(
    chat.agent.modelId === 'small' || wasNotified || wasOutdated(oracle),
    "a group's model was not restored",
  )
  checkCards(run, ending)
  if (ending === 'finished') {
    const isComplete = oracle.getReachablePositions().some(({ point }) => point.kind === 'end')
    oracle.assertInvariant(isComplete, 'the chain finished early')
    if (chain.isBoard) oracle.coverage.add('a board is finished')
  }
  if (ending === 'declined')
    oracle.assertInvariant(oracle.coverage.has('resume no'), 'the chain ended early')
  if (ending === 'stopped')
    oracle.assertInvariant(
      oracle.coverage.has('stops the chain') || wasOutdated(oracle),
      'the chain stopped unasked',
    )
}

function checkResourceLeaks({ host, oracle }) {
  const [{ runners, guestRunners: guests }] = host.platform.shared.values()
  oracle.assertInvariant(host.appTimerCount === 0, 'a timer was left behind')
  oracle.assertInvariant(runners.size + guests.size === 0, 'a runner was left behind')
}

/** Runs the final checks after all activity has ended. Returns the chain's final state. */
export async function auditRun(run) {
  const { oracle, isFaultFree } = run
  checkResourceLeaks(run)
  if (oracle.isLost) return 'lost'
  const reported = oracle.notices.length
  const ending = await checkStatus(run)
  oracle.assertInvariant(
    oracle.notices.length === reported,
    'the user was not notified until they asked',
  )
  const isNotified = run.host.notifications.some(({ category }) => category === 'human-input')
  oracle.assertInvariant(
    !isNotified || !['finished', 'declined', 'stopped'].includes(ending),
    'the notification of a pause outlived the chain',
  )
  oracle.assertInvariant(ending !== 'running', 'the chain never ended')
  oracle.assertInvariant(
    !isFaultFree || ['finished', 'declined'].includes(ending),
    `a fault-free run ended as ${ending}`,
  )
  oracle.assertInvariant(ending !== 'none' || !oracle.lastAttempt, 'the chain is gone')
  if (ending === 'none') return ending
  const report = await waitForChainCommand(run, 'report')
  const rows = report.slice(report.indexOf('\nStarted '))
  oracle.log(report)
  checkReportedOutcomes(run, rows, 'report')
  run.checkout.checkReport(rows)
  oracle.assertInvariant(!rows.includes('`: Running'), 'the report says that a step still runs')
  // The report of a long run omits the steps inside cards and items.
  if (oracle.attempts.length <= 12) checkReportIsComplete(run, rows)
  if (ending !== 'paused') checkEnd(run, ending)
  return ending
}
