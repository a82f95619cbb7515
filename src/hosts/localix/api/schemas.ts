// Schemas for Localix's responses, limited to the fields that the app reads.
import * as z from 'zod/mini'

const optionalString = z.nullish(z.string())
const optionalNumber = z.nullish(z.number())
const optionalBoolean = z.nullish(z.boolean())

const bindingSchema = z.object({
  kind: z.string(),
  invocation: z.optional(z.object({ name: z.string() })),
})

/** An item of a reply. All but `type` are fields of a tool call. */
export const toolCallSchema = z.object({
  type: optionalString,
  id: optionalString,
  name: optionalString,
  status: optionalString,
  input: z.optional(z.unknown()),
  resultText: optionalString,
})

const messageSchema = z.object({
  id: z.string(),
  createdAt: z.string(),
  payload: z.object({
    role: z.string(),
    content: z._default(z.string(), ''),
    bindings: z.nullish(z.array(bindingSchema)),
    items: z.nullish(z.array(toolCallSchema)),
    isInternal: optionalBoolean,
    uiOnly: optionalBoolean,
    failed: optionalBoolean,
    promptBlocked: optionalBoolean,
    usage: z.nullish(z.object({ totalCost: optionalNumber })),
    origin: optionalString,
    continuedFromMessageId: optionalString,
    commandOutput: z.nullish(z.object({ tone: z.string() })),
    systemNotice: z.nullish(
      z.object({ kind: z.string(), text: z.string(), recovery: z.nullish(z.array(z.string())) }),
    ),
  }),
})

const agentSchema = z.object({
  agentId: z.string(),
  modelId: z.string(),
  providerConnectionId: optionalString,
  reasoningEffort: optionalString,
})

export const chatSchema = z.object({
  id: z.string(),
  title: z.string(),
  projectId: z.string(),
  sessionKind: z.string(),
  sourceToolCallId: optionalString,
  parentSessionId: optionalString,
  permissionMode: z.string(),
  agent: z.nullish(agentSchema),
  taskName: optionalString,
  sessionUsage: z.nullish(z.object({ totalTokens: optionalNumber, totalCost: optionalNumber })),
  runtimeStatus: z.string(),
  isRunning: z.boolean(),
  queuedMessages: z.array(
    z.object({ id: z.string(), preview: z.string(), delivery: optionalString }),
  ),
  pendingInteractions: z.array(z.unknown()),
  work: z.array(
    z.object({ id: z.string(), kind: z.string(), label: z.string(), toolCallId: optionalString }),
  ),
  messages: z.array(messageSchema),
})

export const modeSchema = z.object({ id: z.string(), permissionMode: z.string() })

export const appsSchema = z.object({
  miniApps: z.array(z.object({ name: z.string(), enabled: z.boolean() })),
})

export const modsSchema = z.object({
  mods: z.array(z.object({ plugin: z.string(), status: z.string() })),
})

export const notificationChangesSchema = z.object({ changes: z.array(z.unknown()) })

export const submitResponseSchema = z.object({ messageId: z.string(), queued: optionalBoolean })

/** `bindings` holds attachments. It is sent back unchanged. */
const returnedMessageSchema = z.object({
  content: z.string(),
  bindings: z.optional(z.array(z.unknown())),
})
export type ReturnedMessage = z.infer<typeof returnedMessageSchema>
export const stoppedSchema = z.object({ returned: z.array(returnedMessageSchema) })

export const toggleSchema = z.object({ id: z.string(), enabled: z.boolean() })
export const togglesSchema = z.object({ toggles: z.array(toggleSchema) })

export const removedSchema = z.object({ removed: z.boolean() })

export const chatListSchema = z.object({
  sessions: z.array(
    z.object({
      id: z.string(),
      seq: z.number(),
      sessionKind: z.string(),
      runtimeStatus: z.string(),
      parentSessionId: optionalString,
      sourceToolCallId: optionalString,
      lastMessageAt: optionalString,
    }),
  ),
})

export const cardSchema = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  subtasks: z.array(z.object({ text: z.string(), done: z.boolean() })),
  kind: z.string(),
  status: z.string(),
  agentId: z.nullable(z.string()),
  error: optionalString,
  dependsOn: z.array(z.string()),
  priority: z.number(),
  sortOrder: z.number(),
  updatedAt: z.string(),
})

/** Compiled, since the whole board is read for each card. */
export const boardSchema = z.compile(z.object({ tasks: z.array(cardSchema) }))

export type ChatMessage = z.infer<typeof messageSchema> & {
  /** Added to a prompt by `attachSubagents`: its turn's sub-agents, and whether the user stopped one. */
  subagents?: { cost: number; isStopped: boolean }
}
export type ToolCall = z.infer<typeof toolCallSchema>
export type Chat = z.infer<typeof chatSchema>
export type SubmitResponse = z.infer<typeof submitResponseSchema>
