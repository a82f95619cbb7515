// `/chain edit <n> <step>`: replaces a step of the open run.
import { isOpen, type Run } from '../engine/model/run'
import { replaceStep, validateEdit } from '../engine/transitions/edit'
import { splitFirstWord } from '../language/syntax/command'
import { getLeaves, type Leaf, type Step } from '../language/syntax/steps'
import { editMessages, formatDryRun } from '../messages/user/controls'
import { acquireChatRunners } from '../runner/registry'
import type { PendingRequest } from '../runner/runtime'
import { UserError } from '../shared/user-error'
import { assertNotSuperseded } from './pending-requests'
import { planRequest } from './planning'
import { assertInsertable } from './start'

/** Returns the open run and its step `stepNumber`. Throws if that step cannot be replaced. */
function requireEditableStep(run: Run | undefined, stepNumber: number): [Run, Leaf] {
  if (!isOpen(run)) throw new UserError(editMessages.noOpenRun)
  const step = getLeaves(run.steps)[stepNumber - 1]
  if (!step) throw new UserError(editMessages.formatUnknownStep(stepNumber, run.steps))
  const rejection = validateEdit(run, step.id)
  if (rejection) throw new UserError(editMessages.formatRejection(rejection, stepNumber, step))
  return [run, step]
}

export async function editChain(pendingRequest: PendingRequest, args: string): Promise<string> {
  const [word, text] = splitFirstWord(args)
  const stepNumber = Number(/^(\d+)[.:]?$/.exec(word.normalize('NFKC'))?.[1])
  if (!stepNumber || !text) throw new UserError(editMessages.usage)
  const entryPoint = `/chain --edit ${stepNumber}`
  await using runners = await acquireChatRunners(pendingRequest.runtime, pendingRequest.chatId)
  const { owner } = runners
  const [run, step] = requireEditableStep(owner.state.run, stepNumber)
  const embedSteps = (steps: readonly Step[]): Step[] => replaceStep(run.steps, step.id, steps)
  const plan = await planRequest(pendingRequest, {
    text,
    parseMode: 'command',
    entryPoint,
    embedSteps,
  })
  assertInsertable(plan, embedSteps(plan.steps), entryPoint)
  if (plan.isDryRun) return formatDryRun({ ...plan, steps: embedSteps(plan.steps) }, entryPoint)
  assertNotSuperseded(pendingRequest)
  // The run may have advanced or changed during planning.
  const [currentRun] = requireEditableStep(owner.state.run, stepNumber)
  if (currentRun.steps !== run.steps) throw new UserError(editMessages.runChanged)
  owner.dispatch({ type: 'edit', stepId: step.id, steps: plan.steps })
  return editMessages.formatEdited(owner.state.run ?? run, stepNumber, step)
}
