// The dependencies of one `register` call, and the state that all such calls share.
import { version } from '../../../mini-app.json'
import type { ObservedTask, RunnerPort, TaskObserver } from '../../host'
import { createRunnerRegistry, type RunnerRegistry, type Runtime } from '../../runner/runtime'
import type { Client } from './api/client'
import type { Context, ToolEvent } from './api/sdk'
import type { Platform } from './platform'

export const VERSION = version

/** A turn in which the model is to do nothing, and whose reply Chain replaces. */
export interface SuppressedTurn {
  promptId: string
  replyId?: string
  cancelPoll?: () => void
}

/** Outlasts the first step and the run: hidden turns do not replace the user's latest message. */
interface SkillLock {
  promptId: string
  stepNames: string[]
}

/** A `TaskObserver` that hook events speed up. */
export interface Poller extends TaskObserver {
  readonly task: ObservedTask
  /** True if the poller has existed since its submission was created, and has seen no hook. */
  readonly awaitsFirstHook: boolean
  recordPrompt(promptId: string): void
  recordRunEnd(): void
  /** A run has ended in a chat without a runner, which may be a sub-agent. */
  recordOtherRunEnd(chatId: string): void
  recordModelStop(call: ToolEvent): void
}

interface PollingState {
  pollers: Set<Poller>
  /** False while the runner's home chat is known to have had no turn since it was last read. */
  mayHaveTurn: boolean
  /** The duration of the runner's latest poll. */
  lastPollMs?: number
}

export interface LocalixRegistry extends RunnerRegistry {
  pollingStates: WeakMap<RunnerPort, PollingState>
  suppressedTurns: Map<string, SuppressedTurn>
  /** By chat, while a directly typed chain is the user's latest message there. */
  skillLocks: Map<string, SkillLock>
  /** The prompts being processed, so that a duplicate hook call gets the same result. */
  prompts: Map<string, Promise<string | undefined>>
  /** The newest runtime loaded for a model run. Only that kind can show a problem in a chat. */
  runRuntime?: LocalixRuntime
  /** The newest runtime loaded outside a model run. Only that kind resolves a working directory. */
  bootRuntime?: LocalixRuntime
  /** False from a shutdown until Localix loads the app again. */
  isKnownEnabled: boolean
  hasRecovered: boolean
  /** The last delivery of each non-empty notification queue. */
  deliveryQueues: Map<string, Promise<unknown>>
  /** The keys of the "run finished" notifications in the batch that is removed next. */
  finishedRunKeys: string[]
  /** Monotonic time. */
  createdAtMs: number
  /** The text of the address file, as last written. */
  address?: string
  /** Called by later releases. Its name and signature must never change. */
  retire(): void
}

export interface LocalixRuntime extends Runtime {
  ctx: Context
  platform: Platform
  client: Client
  registry: LocalixRegistry
}

export function getSharedRegistry(platform: Platform, { stateDir }: Context): LocalixRegistry {
  // Each release has its own registry, as these types may change.
  const key = `registry/${VERSION}/${stateDir}`
  const registry: LocalixRegistry = (platform.shared.get(key) as LocalixRegistry | undefined) ?? {
    ...createRunnerRegistry(platform),
    pollingStates: new WeakMap(),
    suppressedTurns: new Map(),
    skillLocks: new Map(),
    prompts: new Map(),
    isKnownEnabled: true,
    hasRecovered: false,
    deliveryQueues: new Map(),
    finishedRunKeys: [],
    createdAtMs: platform.now(),
    retire() {
      registry.isRetired = true
      for (const runner of registry.runners.values()) runner.retire()
    },
  }
  platform.shared.set(key, registry)
  return registry
}

export function getPollingState({ registry }: LocalixRuntime, runner: RunnerPort): PollingState {
  const state = registry.pollingStates.get(runner) ?? { pollers: new Set(), mayHaveTurn: true }
  registry.pollingStates.set(runner, state)
  return state
}
