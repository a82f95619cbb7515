// Generates random chains. Each leaf step has a unique tag, such as `s3` in `/build s3`.

const LINE_TEMPLATES = {
  build: '/build #',
  say: '/chain:say #',
  memory: '/memory #',
  audit: '/audit #',
  ci: '/ci #',
  sh: '/sh job #',
  ask: '/ask #',
  clear: '/clear',
  model: '/model large',
}
const LEAF_WEIGHTS = { build: 10, say: 1, memory: 3, audit: 2, ci: 2, sh: 5, ask: 1 }
const BRANCH_WEIGHTS = { group: 4, timeout: 3, retry: 3, each: 2, saved: 1 }
const PRODUCERS = ['build', 'say', 'memory', 'audit', 'ci', 'sh']

/** Longer than any step that does not hang. */
export const TIMEOUT_MS = 600_000

export const isModelStep = ({ kind }) => kind === 'build' || kind === 'say'

/** `scope` records whether the step follows a `/clear` or `/model`, or is inside an `/each`. */
export function generateLeaf(generator, kind, scope = {}) {
  const number = ++generator.count
  const tag = LINE_TEMPLATES[kind].includes('#') ? `s${number}` : kind
  const hasItem = 'hasItem' in scope && tag !== kind && kind !== 'sh'
  const line = LINE_TEMPLATES[kind].replace('#', tag) + (hasItem ? ' $ITEM' : '')
  return { ...scope, kind, number, tag, line, op: '&&' }
}

/** The reference interpreter treats it as a leaf, since `/timeout` changes only its outcome. */
function generateTimeout(generator, scope) {
  const leaf = generateLeaf(generator, generator.prng.pick(['build', 'build', 'sh']), scope)
  return { ...leaf, hasTimeout: true, line: `/timeout ${TIMEOUT_MS / 1_000}s ${leaf.line}` }
}

function generateGroup(generator, scope, depth) {
  const { prng } = generator
  const number = generator.count + 1
  const inner = { ...scope }
  const steps = []
  if (prng.nextBoolean(0.3)) {
    steps.push(generateLeaf(generator, 'clear', inner))
    inner.isInNewChat = true
  }
  if (prng.nextBoolean(0.35)) {
    steps.push(generateLeaf(generator, 'model', inner))
    inner.usesLargeModel = true
  }
  steps.push(...generateSequence(generator, inner, depth + 1, 1 + prng.nextInteger(2)))
  return { kind: 'group', number, steps, line: `(${formatSteps(steps)})` }
}

function generateOperand(generator, scope, depth) {
  const kind = generator.prng.pickWeighted({ sh: 3, build: 3, memory: 1, group: depth < 2 ? 2 : 0 })
  return kind === 'group'
    ? generateGroup(generator, scope, depth)
    : generateLeaf(generator, kind, scope)
}

const GENERATORS = {
  group: (...args: [unknown, unknown, unknown]) => [generateGroup(...args)],
  timeout: (generator, scope) => [generateTimeout(generator, scope)],
  retry(generator, scope, depth) {
    const limit = 1 + generator.prng.nextInteger(3)
    const check = generateOperand(generator, { ...scope, isFlaky: true }, depth + 1)
    const repair = generator.prng.nextBoolean(0.7)
      ? generateOperand(generator, scope, depth + 1)
      : undefined
    const delay = generator.prng.nextBoolean(0.3) ? '--delay 8s ' : ''
    const line = `/retry ${limit} ${delay}${check.line}${repair ? ` || ${repair.line}` : ''}`
    return [{ kind: 'retry', number: check.number, limit, check, repair, line }]
  },
  each(generator, scope, depth) {
    const items = ['a', 'b', 'c'].slice(0, generator.prng.pick([0, 1, 2, 2, 3]))
    const producer = { ...generateLeaf(generator, 'sh', scope), items }
    const body = generateOperand(generator, { ...scope, hasItem: true }, depth + 1)
    const line = `/each ${body.line}`
    return [producer, { kind: 'each', op: '|', number: body.number, body, line }]
  },
  saved(generator, scope, depth) {
    const name = `kept${generator.count}x${depth}`
    const steps = generateSequence(generator, scope, depth + 1, 2)
    generator.saved.push(`${name} ${formatSteps(steps)}`)
    return [{ kind: 'saved', number: steps[0].number, steps, line: `/${name}` }]
  },
}

/** True if the step contains `/ask`. A `;` after such a step raises a lint warning. */
const mayAsk = ({ line, steps = [] }) => line.includes('/ask') || steps.some(mayAsk)

/**
 * Picks an operator. Avoids `||` after a retry with no repair, where it would start a repair.
 */
function pickOperator({ prng, isTyped }, previous, step) {
  const canPipe = PRODUCERS.includes(previous.kind) && (isModelStep(step) || step.kind === 'sh')
  return prng.pickWeighted({
    '&&': 6,
    '||': previous.kind === 'retry' && !previous.repair ? 0 : 2,
    ';': isTyped || mayAsk(previous) ? 0 : 2,
    '|': canPipe && !isTyped ? 3 : 0,
  })
}

function getKindWeights({ isTyped }, { hasItem = false }, depth) {
  if (depth > 1) return LEAF_WEIGHTS
  return { ...LEAF_WEIGHTS, ...BRANCH_WEIGHTS, ...((isTyped || hasItem) && { each: 0, saved: 0 }) }
}

function generateSequence(generator, scope, depth, length, first?) {
  const steps = []
  while (steps.length < length) {
    const previous = steps.at(-1)
    const kind =
      (!previous && first) || generator.prng.pickWeighted(getKindWeights(generator, scope, depth))
    const [step, ...rest] = GENERATORS[kind]?.(generator, scope, depth) ?? [
      generateLeaf(generator, kind, scope),
    ]
    const op = previous ? pickOperator(generator, previous, step) : '&&'
    if (previous) previous.nextOp = op
    steps.push({ ...step, op, producer: op === '|' ? previous.tag : undefined }, ...rest)
  }
  return steps
}

const formatSteps = (steps) =>
  steps.map(({ op, line }, i) => (i ? `${op} ${line}` : line)).join(' ')

const generateOptions = (isChosen) => ({
  unattended: isChosen(0.25),
  maxCost: isChosen(0.12) ? 0.5 : undefined,
  maxTime: isChosen(0.1) ? 20_000 : undefined,
})

function formatChain({ unattended, maxCost, maxTime }, steps) {
  const words = [
    unattended && '--unattended',
    maxCost && '--max-cost 0.5',
    maxTime && '--max-time 20s',
  ]
  return [...words, formatSteps(steps)].filter(Boolean).join(' ')
}

export function generateChain(prng) {
  const entryPoint = prng.pickWeighted({ mod: 8, typed: 2 })
  const isTyped = entryPoint === 'typed'
  const isChosen = (p) => !isTyped && prng.nextBoolean(p)
  const isBoard = isChosen(0.25)
  const generator = { prng, isTyped, count: 0, saved: [] }
  const options = generateOptions(isChosen)
  const opening = isChosen(0.12) ? [generateLeaf(generator, 'clear')] : []
  const isInNewChat = opening.length > 0
  const length = isBoard ? 1 + prng.nextInteger(3) : 2 + prng.nextInteger(4)
  const bodySteps = [
    ...opening,
    ...generateSequence(generator, { isInNewChat }, 0, length, (isTyped || isBoard) && 'build'),
  ]
  const steps = isBoard ? [{ kind: 'board', number: 1, op: '&&', steps: bodySteps }] : bodySteps
  return {
    entryPoint,
    isBoard,
    options,
    steps,
    generator,
    endsInNewChat: isInNewChat && !isBoard,
    text: formatChain(options, bodySteps),
  }
}
