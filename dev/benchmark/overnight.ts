// Simulates seeded overnight board runs with provider outages and reloads, on virtual time.
import { FakeLocalix } from '../fake-localix'
import { endTurnWith } from '../fake-localix/chat'
import { addCard } from '../fake-localix/kanban'
import { getMedian, printCountRow, printRow, roundValue } from './measure'

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const SEEDS = 100
const CARDS = 50
/** Each of these costs its card. */
const STALL_KINDS = ['hung-turn', 'turn-limit', 'hung-test']
const STALL_RATE = 0.02
const MAX_LOST_MS = 15 * MINUTE
const LINE =
  '/chain board --unattended clear && /implement && (/retry 3 /sh npm test || /fix) && /commit || /sh git stash'

/** Returns a function that maps `key` to a number in [low, high), deterministic for `seed`. */
const createKeyedRandom =
  (seed) =>
  (key, low = 0, high = 1) =>
    low + (Bun.hash.xxHash32(key, seed) / 2 ** 32) * (high - low)

function fillBoard(chat, getRandom) {
  for (let i = 0; i < CARDS; i++) {
    const hasDependency = i > 0 && getRandom(`needs ${i}`) < 0.2
    addCard(chat, {
      priority: Math.floor(getRandom(`priority ${i}`, 0, 3)),
      dependsOn: hasDependency ? [chat.cards[Math.floor(getRandom(`on ${i}`, 0, i))].id] : [],
    })
  }
}

/** Chooses a card's behavior. Never fails three cards in a row, which would pause the run. */
function chooseCardBehavior(randomValue, earlier) {
  const mustSucceed =
    earlier.length > 1 && earlier.slice(-2).every(({ alwaysFails }) => alwaysFails)
  if (!mustSucceed && randomValue < 0.08)
    return { alwaysFails: true, needsInput: true, failingTestCount: 0 }
  if (!mustSucceed && randomValue < 0.16) return { alwaysFails: true, failingTestCount: Infinity }
  const stallKind = STALL_KINDS[Math.floor((randomValue - 0.16) / STALL_RATE)]
  if (!mustSucceed && stallKind) return { alwaysFails: true, stallKind, failingTestCount: 0 }
  return {
    alwaysFails: false,
    failingTestCount: randomValue > 0.75 ? 1 + Number(randomValue > 0.9) : 0,
  }
}

function generateOutages(getRandom, start) {
  const generateInterval = (key, latest, shortest, longest) => {
    const from = start + getRandom(`${key} from`, MINUTE, latest)
    return { from, to: from + getRandom(`${key} for`, shortest, longest) }
  }
  const limit = generateInterval('limit', HOUR, 20 * MINUTE, 5 * HOUR)
  const overloads = [0, 1, 2].map((i) =>
    generateInterval(`overload ${i}`, 6 * HOUR, MINUTE, 20 * MINUTE),
  )
  const isInInterval = ({ from, to }, now) => from <= now && now < to
  const getFaultAt = (now) =>
    isInInterval(limit, now)
      ? 'usage-limit'
      : overloads.some((one) => isInInterval(one, now)) && 'overloaded'
  return { getFaultAt, resetAt: limit.to, wasLimitHit: false }
}

async function finishTurn(turn, { needsInput, stallKind }) {
  if (stallKind === 'hung-turn') await new Promise(() => {})
  if (needsInput) await turn.call('chain_fail', { reason: 'Which one?', needsInput: true })
  return stallKind === 'turn-limit' ? endTurnWith('turn-limit') : undefined
}

/** Scripts the model and shell. Returns per-card records and the provider request times. */
function installScriptedModel(host, chat, getRandom, outages) {
  const cardRecords = new Map()
  const requestTimes = []
  const getCurrentRecord = () => {
    const card = chat.cards.find(({ status }) => status === 'in_progress')
    const chooseBehavior = () =>
      chooseCardBehavior(getRandom(`fate ${card?.id}`), [...cardRecords.values()])
    if (!cardRecords.has(card))
      cardRecords.set(card, { ...chooseBehavior(), sent: [], hasPassedTests: false })
    return cardRecords.get(card)
  }
  host.onSend = (_chat, line) => {
    const record = getCurrentRecord()
    record.sent.push(line)
    if (line === '/commit' && !record.hasPassedTests) record.isEarly = true
  }
  host.shell = async ({ text: command }) => {
    const record = getCurrentRecord()
    await host.sleep(10_000)
    if (command === 'npm test' && record.stallKind === 'hung-test') await new Promise(() => {})
    const hasFailed = command === 'npm test' && record.failingTestCount-- > 0
    record.hasPassedTests = command === 'npm test' && !hasFailed
    return {
      kind: 'exited',
      code: Number(hasFailed),
      stdout: hasFailed ? '1 failed' : '',
      stderr: '',
    }
  }
  host.model = async (turn) => {
    if (turn.typed === LINE) return undefined
    const key = `turn ${requestTimes.push(host.now())}`
    // An outage may reject a turn immediately or interrupt it partway.
    if (!outages.getFaultAt(host.now())) await host.sleep(getRandom(key, 20_000, 2 * MINUTE))
    const fault =
      outages.getFaultAt(host.now()) || (getRandom(`${key} drops`) < 0.03 && 'overloaded')
    outages.wasLimitHit ||= fault === 'usage-limit'
    if (fault) return endTurnWith(fault)
    return finishTurn(turn, getCurrentRecord())
  }
  return { cardRecords, requestTimes }
}

function countResults({ cards }, cardRecords) {
  const isDone = (id) => cards.some((card) => card.id === id && card.status === 'done')
  const isCompletable = (card) =>
    !cardRecords.get(card)?.alwaysFails && card.dependsOn.every(isDone)
  const countSubmissions = (card, line) =>
    cardRecords.get(card)?.sent.filter((one) => one === line).length ?? 0
  const countCards = (predicate) => cards.filter(predicate).length
  const isFinished = (card) => card.status === 'done' && countSubmissions(card, '/commit') > 0
  return {
    completable: countCards(isCompletable),
    stalled: countCards((card) => cardRecords.get(card)?.stallKind),
    stalledAndBlocked: countCards(
      (card) => cardRecords.get(card)?.stallKind && card.status === 'blocked',
    ),
    done: countCards((card) => isCompletable(card) && isFinished(card)),
    duplicated: countCards(
      (card) => countSubmissions(card, '/implement') > 1 || countSubmissions(card, '/commit') > 1,
    ),
    incorrect: countCards(
      (card) => cardRecords.get(card)?.isEarly || (card.status === 'done' && !isCompletable(card)),
    ),
  }
}

async function simulateNight(seed) {
  const host = await FakeLocalix.start({ transportKind: 'direct' })
  const chat = host.openChat()
  const getRandom = createKeyedRandom(seed)
  const start = host.now()
  const outages = generateOutages(getRandom, start)
  fillBoard(chat, getRandom)
  const { cardRecords, requestTimes } = installScriptedModel(host, chat, getRandom, outages)
  const reload = () =>
    getRandom('new backend') < 0.5 ? host.app.replaceBackend() : host.app.load()
  host.schedule(getRandom('reload', MINUTE, outages.resetAt - start + 30 * MINUTE), reload)
  void host.typeLine(chat, LINE)
  await host.advanceTime(24 * HOUR)
  host.close()
  const nextRequestAt = requestTimes.find((time) => time >= outages.resetAt) ?? Infinity
  // A limit that starts and ends during one hung step delays nothing.
  const lost = outages.wasLimitHit ? nextRequestAt - outages.resetAt : 0
  const result = { ...countResults(chat, cardRecords), lost, errors: host.appErrors.length }
  const { completable, done, duplicated, incorrect, errors } = result
  if (done < completable || duplicated + incorrect + errors > 0 || lost > MAX_LOST_MS)
    console.error(`Seed ${seed}:`, result, host.alerts.at(-1), host.appErrors)
  return result
}

export async function benchNight() {
  const results = []
  for (let seed = 1; seed <= SEEDS; seed++) results.push(await simulateNight(seed))
  const sumField = (key) => results.reduce((total, one) => total + one[key], 0)
  printRow(`Cards done in ${SEEDS} nights of ${CARDS} cards`, {
    measured: sumField('done'),
    baseline: `${sumField('completable')} can be done`,
    target: 'all',
    isMet: sumField('done') === sumField('completable'),
  })
  printRow('Cards blocked after a hung turn, a turn limit or a hung test', {
    measured: sumField('stalledAndBlocked'),
    baseline: `${sumField('stalled')} had one`,
    target: 'all',
    isMet: sumField('stalledAndBlocked') === sumField('stalled'),
  })
  printCountRow(
    'Cards worked twice, or committed or done in error',
    sumField('duplicated') + sumField('incorrect'),
    0,
  )
  const lost = results.map((one) => one.lost / MINUTE)
  printRow('Time lost after a usage limit resets', {
    measured: `median ${roundValue(getMedian(lost))} min, worst ${Math.max(...lost).toFixed(1)} min`,
    target: '≤ 15 min',
    isMet: Math.max(...lost) <= MAX_LOST_MS / MINUTE,
  })
  printCountRow('Errors that the app logged in those nights', sumField('errors'), 0)
}
