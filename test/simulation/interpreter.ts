// A reference interpreter, written from the user manual and independent of the engine. A point
// is a location in a chain. `getSuccessors()` returns the points reachable without running a
// step, and `getNextPoint(ok, items)` the point after the step's outcome. `scope.pauseTarget`
// is where an unhandled failure pauses. Each continuation receives `{ ok, hasFailed,
// hasSkipped, items }`: the last step's result, whether any step of the current card failed or was
// skipped, and the printed items.

const HERE = 'here'
const END = { id: 'end', kind: 'end', getSuccessors: () => [] }

const createPoint = (kind, step, scope, state, fields) => ({
  id: [kind, step.line, step.number, scope.path, state.hasFailed, state.hasSkipped].join(),
  getSuccessors: () => [],
  kind,
  step,
  hasSkipped: state.hasSkipped,
  scope,
  ...fields,
})

/** Returns the index of the next step to run, or -1, following bash with `pipefail`. */
function findNextIndex(steps, finishedIndex, ok) {
  return steps.findIndex(({ op }, i) => {
    if (op === '|') return ok && i === finishedIndex + 1
    return i > finishedIndex && (op === ';' || (op === '&&') === ok)
  })
}

function interpretSequence(steps, scope, state, next, index = 0) {
  const isHandled = findNextIndex(steps, index, false) >= 0
  return interpretStep(
    steps[index],
    isHandled ? { ...scope, pauseTarget: undefined } : scope,
    state,
    (result) => {
      const nextIndex = findNextIndex(steps, index, result.ok)
      return nextIndex < 0 ? next(result) : interpretSequence(steps, scope, result, next, nextIndex)
    },
  )
}

function interpretRetry(step, scope, initialState, next) {
  const restartRetry = (hasSkipped) => ({
    ...interpretStep(step, scope, { ...initialState, hasSkipped }, next),
    isRetryExhausted: true,
  })
  const interpretCheck = (number, state) => {
    const isLast = number === step.limit
    const pauseTarget = isLast
      ? scope.pauseTarget === HERE
        ? restartRetry
        : scope.pauseTarget
      : undefined
    const inner = { ...scope, pauseTarget, path: `${scope.path}/check ${number}` }
    return createIterationPoint(step, step.check, inner, state, (result) => {
      if (result.ok) return next({ ...result, hasFailed: initialState.hasFailed })
      return isLast ? next(result) : interpretRepair(number, result)
    })
  }
  const interpretRepair = (number, state) => {
    if (!step.repair) return interpretCheck(number + 1, state)
    const inner = { ...scope, path: `${scope.path}/repair ${number}` }
    return createIterationPoint(step, step.repair, inner, state, (result) =>
      result.ok ? interpretCheck(number + 1, result) : next(result),
    )
  }
  return interpretCheck(1, initialState)
}

const createIterationPoint = (loop, body, scope, state, next) =>
  createPoint('round', loop, scope, state, {
    getSuccessors: () => [interpretStep(body, scope, state, next)],
  })

function interpretEach(step, scope, state, next, [item, ...rest] = state.items) {
  if (!item) return next({ ...state, ok: true })
  return createIterationPoint(
    step,
    step.body,
    { ...scope, item, path: `${scope.path}/${item}` },
    state,
    (result) => (result.ok ? interpretEach(step, scope, result, next, rest) : next(result)),
  )
}

/** Interprets a board run. The oracle reads the next card from the board itself. */
function interpretBoard(step, scope, state, next) {
  const pick = createPoint('pick', step, scope, state, {
    getSuccessors: () => [
      interpretSequence(step.steps, { ...scope, pick }, { hasFailed: false }, createCardEndPoint),
      next({ ok: true }),
      END,
    ],
  })
  const createCardEndPoint = (result) =>
    createPoint('card-end', step, { ...scope, pick }, result, {
      getSuccessors: () => [pick],
      finalStatuses: result.hasFailed ? [] : result.hasSkipped ? ['review'] : ['done'],
    })
  return pick
}

const interpretGroup = (step, scope, state, next) =>
  interpretSequence(step.steps, scope, state, next)
const BRANCHES = {
  group: interpretGroup,
  saved: interpretGroup,
  retry: interpretRetry,
  each: interpretEach,
  board: interpretBoard,
}

function interpretStep(step, scope, state, next) {
  const getNextPoint = (ok, items = [], hasSkipped = state.hasSkipped) =>
    next({ ok, items, hasFailed: state.hasFailed || !ok, hasSkipped })
  const interpretBranch = BRANCHES[step.kind]
  if (interpretBranch)
    return createPoint('branch', step, scope, state, {
      getNextPoint,
      getSuccessors: () => [interpretBranch(step, scope, state, next)],
    })
  return createPoint('leaf', step, scope, state, { getNextPoint })
}

/** Returns the first point. Steps that are later pushed to `steps` are interpreted too. */
export const getStartPoint = (steps) =>
  interpretSequence(steps, { path: '', pauseTarget: HERE }, { hasFailed: false }, () => END)

/** Returns the points that follow a failure, or none if the chain pauses at this point. */
export function getFailureSuccessors({ scope: { pauseTarget }, getNextPoint, hasSkipped }) {
  if (!pauseTarget) return [getNextPoint(false)]
  return pauseTarget === HERE ? [] : [pauseTarget(hasSkipped)]
}
