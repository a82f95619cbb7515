// Parses the notification of a pause, and matches it to the interpreter's points.

/** Maximum time from a pause to its notification, which waits for the disk. */
export const NOTICE_LATENCY_MS = 1_000

export function parsePauseNotice({ message, detail }) {
  const [, number, label] = /^Chain paused at step (\d+) of \d+[^/]*(\/.*)?/.exec(message) ?? []
  const [reason] = detail.split('\n')
  return {
    message,
    reason,
    label,
    number: Number(number),
    isFailure: /` failed[.:]/.test(reason),
    isOutcomeUnknown: reason.includes('its result is not known yet'),
    isQuestion: reason.startsWith('It asks you'),
    isBudget: reason.includes('budget of'),
  }
}

const POINT_KINDS_BY_PHRASE = {
  'the next card': ['pick'],
  'the end of': ['card-end', 'end'],
  'needs your confirmation': ['leaf', 'branch'],
}

/** The notice has the number of the repair, and the point that of its retry. */
const isBeforeRepair = ({ kind, step }, number) =>
  kind === 'round' && step.repair?.number === number

export function matchesPause(point, { message, number, label = '' }) {
  const { kind, step } = point
  const phrase = Object.keys(POINT_KINDS_BY_PHRASE).find((one) => message.includes(one))
  if (phrase) return POINT_KINDS_BY_PHRASE[phrase].includes(kind)
  if (!label && message.includes('(repair after')) return isBeforeRepair(point, number)
  if (step?.number !== number) return false
  if (kind === 'leaf') return label.includes(step.tag)
  return kind === (label || step.kind === 'board' ? 'branch' : 'round')
}
