// A `/name` in the user's latest message lets the model load that skill, even a user-only one, and
// runs its shell embeds. A directly typed chain names its later steps there, so Chain blocks them.
import * as z from 'zod/mini'
import { type CommandCatalog, parseCommandName } from '../../../language/syntax/command'
import { getLeaves } from '../../../language/syntax/steps'
import { denials } from '../../../messages/model/tools'
import type { Runner } from '../../../runner/runtime'
import { withTimeout } from '../../../runner/timing'
import type { MessageEvent, ToolEvent } from '../api/sdk'
import type { LocalixRuntime } from '../runtime'

/** `skill` is Claude Code's spelling of `name`, and implies `action: 'get'`. */
const skillCallSchema = z.object({
  action: z.nullish(z.literal('get')),
  name: z.nullish(z.string()),
  skill: z.catch(z.nullish(z.string()), undefined),
})

/** Locks the commands after the run's first step that the typed `line` names. */
export function lockLaterSteps(
  { registry }: LocalixRuntime,
  runner: Runner,
  promptId: string,
  line: string,
  catalog: CommandCatalog,
): void {
  const lowerCaseLine = line.toLowerCase()
  const stepNames = getLeaves(runner.state.run?.steps ?? [])
    .slice(1)
    .flatMap((step) => (step.kind === 'command' ? [parseCommandName(step.line)] : []))
    .filter((name) => lowerCaseLine.includes(`/${name}`))
    .flatMap((name) => [name, catalog.get(name)?.directoryName ?? name])
  if (stepNames.length > 0) registry.skillLocks.set(runner.chatId, { promptId, stepNames })
}

/** Any other visible prompt becomes the user's latest message, which ends the lock. */
export function releaseLaterSteps(
  { registry }: LocalixRuntime,
  { sessionId, messageId }: MessageEvent,
): void {
  if (registry.skillLocks.get(sessionId)?.promptId !== messageId)
    registry.skillLocks.delete(sessionId)
}

function getRequestedSkill({ toolName, input }: ToolEvent): string | undefined {
  const call = toolName === 'Skill' ? skillCallSchema.safeParse(input).data : undefined
  return (call?.name ?? call?.skill)?.trim().replace(/^\//, '').toLowerCase()
}

/** Localix finds a plugin's skill with or without the plugin's prefix. */
const isSameSkill = (left: string, right: string): boolean =>
  left === right || left.endsWith(`:${right}`) || right.endsWith(`:${left}`)

/** Whether `chatId` is one of `lockedChatIds`, or a sub-agent of one at any depth. */
async function isInLockedChat(
  runtime: LocalixRuntime,
  chatId: string,
  lockedChatIds: readonly string[],
): Promise<boolean> {
  if (lockedChatIds.includes(chatId)) return true
  const { parentSessionId } = await runtime.client.readChat(chatId, 1)
  return !!parentSessionId && isInLockedChat(runtime, parentSessionId, lockedChatIds)
}

/** Returns why the call is blocked, if it is. A chat that cannot be read counts as a sub-agent. */
export function guardLaterSteps(
  runtime: LocalixRuntime,
  event: ToolEvent,
): Promise<string | undefined> | undefined {
  const { skillLocks } = runtime.registry
  const skill = skillLocks.size > 0 && getRequestedSkill(event)
  if (!skill) return undefined
  const lockedChatIds = [...skillLocks]
    .filter(([, { stepNames }]) => stepNames.some((name) => isSameSkill(name, skill)))
    .map(([chatId]) => chatId)
  if (lockedChatIds.length === 0) return undefined
  return withTimeout(runtime.platform, isInLockedChat(runtime, event.sessionId, lockedChatIds))
    .catch(() => undefined)
    .then((isLocked) => (isLocked === false ? undefined : denials.laterStep(skill)))
}
