// The user action `/chain then`. It appends a step to an open run, or else starts a new run.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { generateLeaf } from './chain-generator'
import { submitViaMod } from './user-actions'

/** Returns the saved run's top-level steps as command lines. */
function readSavedLines({ host, chat }) {
  const path = join(host.getChatDirectory(chat.id), 'chain.json')
  return JSON.parse(readFileSync(path, 'utf8')).run?.steps.map(({ line }) => line) ?? []
}

/** Updates the oracle once `step` is saved: the step may start before the reply arrives. */
function trackIfSaved(run, step) {
  const { chain, oracle } = run
  const index = readSavedLines(run).indexOf(step.line)
  if (index < 0) return
  run.beforeObservation = undefined
  oracle.recordFeature(index > 0 ? 'a step is added' : 'then starts a chain')
  if (index > 0) return void chain.steps.push({ ...step, isAdded: true })
  run.messagesSinceResume.clear()
  run.chain = { ...chain, options: {}, isBoard: false }
  oracle.trackSteps([{ ...step, number: 1, isInNewChat: false }])
}

export async function appendStep(run) {
  const { chain, oracle, host, chat } = run
  const isAvailable = !oracle.isLost && host.chats.has(chat.id) && !run.isDiskFull
  if (run.hasAppended || !oracle.lastAttempt || !isAvailable || run.hasUnsavedState()) return
  run.hasAppended = true
  const leaf = generateLeaf({ ...chain.generator }, 'build')
  const step = { ...leaf, isInNewChat: chain.endsInNewChat }
  let isAnswered = false
  run.beforeObservation = () => trackIfSaved(run, step)
  submitViaMod(run, `then ${step.line}`, () => (isAnswered = true))
  do await host.advanceTime(0)
  while (!isAnswered && host.clock.fireNextTimer(Infinity))
  run.beforeObservation?.()
  run.beforeObservation = undefined
}
