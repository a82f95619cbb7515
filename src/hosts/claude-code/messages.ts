// The texts that only Claude Code needs.
import { formatCode } from '../../messages/format/markdown'
import type { HostTerms } from '../../messages/host-terms'

export const FAIL_TOOL = 'mcp__chain__fail'
export const RUN_TOOL = 'mcp__chain__run'

export const CLAUDE_CODE_TERMS: HostTerms = {
  name: 'Claude Code',
  failTool: FAIL_TOOL,
  runTool: RUN_TOOL,
  formatToolLoadingHint: (toolName) =>
    `If ${toolName} is not among your tools, load it with ToolSearch "select:${toolName}".`,
  hasTab: false,
  hasBoard: false,
  settingsLocation: "the plugin's options, under `/plugin`",
  doctorCommand: 'localix-chain doctor',
  updateCommand: 'localix-chain install',
}

export const messages = {
  clearedContext: '[Chain] The conversation was cleared. There is nothing to continue from.',
  contextNotReplaced: 'Claude Code did not replace the conversation.',
  formatContextMissing: (path: string): string =>
    `The conversation from before \`/clear\` is missing: expected it in ${formatCode(path, 400)}.`,
  formatHeading: (position: string, step: string): string =>
    `Running ${position}: ${formatCode(step)}`,
  formatCancelled: (line: string): string => `${formatCode(line)} was cancelled before it started.`,
  formatSessionLeft: (sessionId: string): string =>
    `**The chain of the previous session is paused.** To continue it, resume the session ${formatCode(sessionId)}, and type \`/chain resume\`.`,
  formatModelSet: (model: string): string => `The model is ${model} for the steps that follow.`,
  formatUnknownModel: (model: string, aliases: readonly string[]): string =>
    `The provider does not know the model ${formatCode(model)}. Expected a model id, or one of: ${aliases.join(', ')}.`,
  modelOutsideChain:
    'In Claude Code, Chain sets the model only as a step of a chain. The user can type `/model`.',
  formatUnsupportedEffort: (level: string, levels: readonly string[]): string =>
    `In Claude Code, \`/effort\` needs one of ${levels.join(', ')}, but got ${formatCode(level)}.`,
  allow: 'Allow',
  deny: 'Deny',
}
