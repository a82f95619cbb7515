import type { HostTerms } from '../../messages/host-terms'

export const LOCALIX_TERMS: HostTerms = {
  name: 'Localix',
  failTool: 'chain_fail',
  runTool: 'chain_run',
  formatToolLoadingHint: (toolName) =>
    `If ${toolName} is not among your tools, load it with ToolSearch "select:${toolName}".`,
  hasTab: true,
  hasBoard: true,
  settingsLocation: "Chain's settings",
  doctorCommand: 'localix-chain doctor',
  updateCommand: 'localix-chain install',
  missingHookAdvice:
    "Give this chat's agent access to Chain, in that agent's settings under Mini apps.",
}
