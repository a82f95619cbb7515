// A chat's stored state. Changing these schemas requires a new version and a migration.
import * as z from 'zod/mini'
import { attemptSchema, framesSchema, runSchema } from './run'
import { taskSchema } from './task'

export const STATE_VERSION = 3

/** Per-chat data, independent of which chat's run is active in it. */
const memorySchema = z.object({
  /** The ids of recent prompts and tab requests that were handled, or must not start a chain. */
  handledIds: z.array(z.string()),
  /** Lines that resemble a chain, which the app submitted here and has not seen start. */
  expectedLines: z.array(z.string()),
  /** The count of model commands since `sincePromptId`, and the prompts that they created. */
  budget: z.object({
    sincePromptId: z.string(),
    usedCount: z.number(),
    promptIds: z.array(z.string()),
    isLimitNotified: z.optional(z.boolean()),
    isStopped: z.optional(z.boolean()),
  }),
  /** Prompt ids and queued-line previews that were stopped before their hook fired. */
  stoppedPrompts: z.optional(z.array(z.string())),
  reloadsAllowed: z.optional(z.boolean()),
  /** In a chat created by `/clear`: the run that created it. */
  home: z.optional(z.object({ chatId: z.string(), runId: z.string() })),
})

/** A command whose output is reported to the model. `result` is set once it has run. */
const modelCommandSchema = z.object({
  chatId: z.string(),
  line: z.string(),
  belongsToStep: z.boolean(),
  /** The id of the chat's last message when the command was requested. */
  cursor: z.nullable(z.string()),
  result: z.optional(
    z.object({
      kind: z.enum(['succeeded', 'failed', 'missing-verdict', 'no-status']),
      text: z.string(),
      dropped: z.array(z.string()),
    }),
  ),
})

/** A task that nothing waits for. It is still cancelled, or its outcome is recorded. */
const detachedTaskSchema = z.object({
  taskId: z.string(),
  owner: z.optional(
    z.object({
      runNumber: z.number(),
      attempt: attemptSchema,
      cardId: z.optional(z.string()),
      /** The frames that were open, if the attempt is inside an item. */
      frames: z.optional(framesSchema),
      checkoutRoot: z.optional(z.string()),
    }),
  ),
})

export const stateSchema = z.object({
  version: z.literal(STATE_VERSION),
  memory: memorySchema,
  /** The open run, or else the most recent one. */
  run: z.optional(runSchema),
  /** The run before `run`, for a rerun after `run` is cancelled while it awaits confirmation. */
  previousRun: z.optional(runSchema),
  commands: z.array(modelCommandSchema),
  tasks: z.array(taskSchema),
  /** The one task that the run and the commands wait for. */
  activeTaskId: z.optional(z.string()),
  /** Tasks that restore a model route, move a card or read changes. They run even after a stop. */
  cleanupTaskIds: z.array(z.string()),
  detachedTasks: z.array(detachedTaskSchema),
})

export type ChatMemory = z.infer<typeof memorySchema>
export type ModelCommand = z.infer<typeof modelCommandSchema>
export type DetachedTask = z.infer<typeof detachedTaskSchema>
export type State = z.infer<typeof stateSchema>

export const createEmptyState = (): State => ({
  version: STATE_VERSION,
  memory: {
    handledIds: [],
    expectedLines: [],
    budget: { sincePromptId: '', usedCount: 0, promptIds: [] },
  },
  commands: [],
  tasks: [],
  cleanupTaskIds: [],
  detachedTasks: [],
})
