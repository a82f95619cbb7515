// Classifies the direct response of a command that starts no model turn.
import type { DirectOutcome } from '../../../engine/model/events'
import { CORE_CATALOG } from '../../../language/syntax/builtin-commands'
import type { ChatMessage } from '../api/schemas'

type OutcomeKind = DirectOutcome['kind']

const NO_SUCH_COMMAND = /^(Unknown slash command|Skill \S+ is model-only)/
/** Anchored, because a check's own output may contain the same text. */
const NOT_ALLOWED =
  /^((Skill )?`\S+`: )?\[?(Shell command (permission check failed|execution disabled)|No shell command in \S+ was run)/i
const FORKED = /^Skill \S+ started in a fork/
/** Localix prints the same line for a mod that threw as for one with no output. */
const MOD_NO_OUTPUT = /^\S+( registered \/\S+ but no command\.run hook answered|: \/\S+ ran\.$)/

/** The length at which `/diff` truncates a patch. */
const DIFF_LIMIT = 16_000

const USAGE_ERROR = /^(Usage: |Unknown |Unexpected error |Could not )/
const MANAGEMENT_ERROR =
  /^(\w+( \w+)? failed: |No (plugin named|marketplace here) |The \w+ was not added)/
const NOT_UPDATED =
  /^(Refreshed|Updated marketplace|No marketplace was) [^]* Not (refreshed|updated): /
const INVALID = /^\*\*(Plugin validation|Validating )[^]*\n( +- Error: |\W*Validation failed)/
const SWITCHED = /^(Enabled|Disabled|Removed) `/
const PLUGINS_RELOADED = /^Plugins reloaded\./

/** The answers of one core command. The first list that holds a match decides. */
interface ResponsePatterns {
  unfinished?: RegExp[]
  failed?: RegExp[]
  /** Given for each command that changes something. Any answer not listed is then `unclear`. */
  succeeded?: RegExp[]
}

/** Core commands report many failures in the `neutral` tone, so only the text identifies them. */
const RESPONSE_PATTERNS: Record<string, ResponsePatterns> = {
  'add-dir': {
    failed: [USAGE_ERROR, /^`.*` is not /],
    succeeded: [/^(Added `|`.*` is already one of)/],
  },
  agents: { failed: [/^Agent management is unavailable/] },
  compact: { succeeded: [/^The next message starts from a compacted view/] },
  diff: { failed: [/^(This folder is not a git repository|Could not )/] },
  export: {
    failed: [USAGE_ERROR, /^(Nothing to export|`.*` already exists)/],
    succeeded: [/^Exported /],
  },
  help: { failed: [/^No command /] },
  loop: { failed: [/^Loop engine is not available/] },
  mcp: {
    failed: [USAGE_ERROR, /^(No MCP server named |`.*` is disabled)/],
    succeeded: [
      SWITCHED,
      /^(Reconnected `|Nothing to do: |No MCP servers configured|\*\*MCP servers\*\*)/,
    ],
  },
  memory: {
    failed: [/^Auto memory is off/],
    succeeded: [/^(Saved to `|No memories yet |\*\*Memory\*\*)/],
  },
  'mini-app': {
    failed: [USAGE_ERROR, MANAGEMENT_ERROR],
    succeeded: [
      SWITCHED,
      /^((Added|Removed) the marketplace |Mini apps reloaded\.|No mini apps yet|\*\*Mini app)/,
    ],
  },
  'output-style': {
    failed: [/^No output style /],
    succeeded: [/^Output style(s for| set to) /],
  },
  plugin: {
    unfinished: [
      /^(Installing \S+ asks for your consent|Install of \S+ started )/,
      /^Updated marketplace .* Update these yourself: /,
    ],
    failed: [
      USAGE_ERROR,
      MANAGEMENT_ERROR,
      NOT_UPDATED,
      INVALID,
      /^\S+ (cannot be read: |was installed by Claude Code, so Localix did not delete it)/,
    ],
    succeeded: [
      SWITCHED,
      PLUGINS_RELOADED,
      /^(Installed|Updated|Refreshed) `/,
      /^(Added|Updated|Removed) (the )?marketplace\b/,
      /^Plugin \S+ is already (installed|enabled|disabled)\b/,
      /^`\S+` (is already at the latest version|\S+ loads in place) /,
      // `list`, `details`, `validate` and `marketplace list` start with a bold heading.
      /^(\*\*|No plugins found\.|No marketplace was refreshed\.$)/,
    ],
  },
  recap: { failed: [USAGE_ERROR, /^(Nothing to recap|A reply is still being written)/] },
  'reload-plugins': { succeeded: [PLUGINS_RELOADED] },
}

function classifyCoreResponse(name: string, args: string, text: string): OutcomeKind {
  // A successful `/model` responds with a notice. Plain text means that nothing changed.
  if (name === 'model') return args ? 'failed' : 'succeeded'
  // `/agents` answers every subcommand except `list` with its help text.
  if (name === 'agents' && !['', 'list'].includes(args)) return 'failed'
  const patterns = RESPONSE_PATTERNS[name]
  const matchedKind = (['unfinished', 'failed', 'succeeded'] as const).find((kind) =>
    patterns?.[kind]?.some((pattern) => pattern.test(text)),
  )
  return matchedKind ?? (patterns?.succeeded ? 'unclear' : 'succeeded')
}

function classifyErrorResponse(text: string): OutcomeKind {
  if (NO_SUCH_COMMAND.test(text)) return 'unknown-name'
  return NOT_ALLOWED.test(text) ? 'not-allowed' : 'failed'
}

function classifyPlainResponse(line: string, text: string): OutcomeKind {
  const [name = '', args] = line.trim().slice(1).split(/\s+/, 2)
  const core = CORE_CATALOG.get(name.toLowerCase())
  if (core?.kind === 'core') return classifyCoreResponse(core.name, args ?? '', text)
  if (NO_SUCH_COMMAND.test(text)) return 'unknown-name'
  if (FORKED.test(text)) return 'forked'
  // A mod's answer always has the same tone.
  return MOD_NO_OUTPUT.test(text) ? 'unclear' : 'no-status'
}

const isTruncatedDiff = (line: string, text: string): boolean =>
  text.length > DIFF_LIMIT && /^\/diff\b/i.test(line)

/** Classifies the response message of `line`. Returns undefined for a model's message. */
export function parseDirectOutcome(
  line: string,
  { payload }: ChatMessage,
): DirectOutcome | undefined {
  const { systemNotice, commandOutput, content: text } = payload
  if (systemNotice) return { kind: 'succeeded', text: text || systemNotice.text }
  if (!commandOutput) return undefined
  const { tone } = commandOutput
  if (tone === 'error' || tone === 'warning') return { kind: classifyErrorResponse(text), text }
  const isPlain = tone === 'neutral' || tone === 'success'
  const kind = isPlain ? classifyPlainResponse(line, text) : 'unclear'
  return isTruncatedDiff(line, text) ? { kind, text, isTruncated: true } : { kind, text }
}

export const isForkMessage = ({ payload }: ChatMessage): boolean =>
  Boolean(payload.commandOutput) && FORKED.test(payload.content)
