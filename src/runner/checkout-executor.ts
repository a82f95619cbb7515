// Reads the git checkout of a board run.
import type { TaskResult } from '../engine/model/events'
import { LONG_WAIT_MS } from '../engine/model/limits'
import type { CheckoutTask } from '../engine/model/task'
import { findTask } from '../engine/model/task-table'
import { getErrorMessage } from '../shared/errors'
import { getMonotonicTime, type Runner, type Runtime } from './runtime'

const STOPPED_STEP_POLL_MS = 250

/** True while a step of a stopped run, in any chat, may still change the checkout at `root`. */
export const hasStoppedStep = ({ registry }: Runtime, root: string): boolean =>
  [...registry.runners.values()].some(({ state }) =>
    state.detachedTasks.some(({ owner }) => owner?.checkoutRoot === root),
  )

/** Returns early if `task` is dropped. Only a task that the run waits for reports a stall. */
async function waitForStoppedSteps(runner: Runner, { id, root }: CheckoutTask): Promise<void> {
  const { runtime } = runner
  const stallMs = getMonotonicTime(runtime) + LONG_WAIT_MS
  let isStallReported = false
  while (
    hasStoppedStep(runtime, root) &&
    findTask(runner.state, id) &&
    !runtime.registry.isRetired
  ) {
    await new Promise<void>((resolve) => runtime.host.clock.setTimer(STOPPED_STEP_POLL_MS, resolve))
    if (isStallReported || runner.state.activeTaskId !== id) continue
    isStallReported = getMonotonicTime(runtime) >= stallMs
    if (isStallReported) runner.reportStall('checkout')
  }
  if (isStallReported) runner.clearStall()
}

export async function readCheckout(runner: Runner, task: CheckoutTask): Promise<TaskResult> {
  const { checkouts } = runner.runtime.host
  const { id, root } = task
  await waitForStoppedSteps(runner, task)
  try {
    if (!checkouts) throw new Error('This host does not support git.')
    return task.kind === 'snapshot'
      ? { type: 'snapshot-taken', task: id, snapshot: await checkouts.takeSnapshot(root) }
      : {
          type: 'changes-read',
          task: id,
          changes: await checkouts.readChanges(root, task.baseline),
        }
  } catch (error) {
    const cause = { kind: 'checkout-unreadable' as const, text: getErrorMessage(error) }
    return { type: 'task-failed', task: id, cause }
  }
}
