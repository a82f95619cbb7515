// The host-specific words in Chain's messages. A host sets them once, before it handles any event.

export interface HostTerms {
  /** The product name. */
  name: string
  /** The names under which the model calls Chain's tools. */
  failTool: string
  runTool: string
  /** Tells the model how to load `toolName`. Unset if the host never defers Chain's tools. */
  formatToolLoadingHint?: (toolName: string) => string
  /** True if the user can open the Chain tab. */
  hasTab: boolean
  /** True if the host supports `/chain board`. */
  hasBoard: boolean
  /** Where the user changes Chain's settings. Follows the word "in". */
  settingsLocation: string
  /** The shell command that diagnoses the installation. */
  doctorCommand?: string
  /** The command that installs the latest version of Chain. */
  updateCommand: string
  /** A sentence that says how to enable Chain's prompt hook, after a turn ran without it. */
  missingHookAdvice?: string
}

let hostTerms: HostTerms | undefined

export function setHostTerms(terms: HostTerms): void {
  hostTerms = terms
}

/** Call this when a message is formatted, never while a module loads. */
export function getHostTerms(): HostTerms {
  if (!hostTerms) throw new Error('getHostTerms was called before setHostTerms')
  return hostTerms
}

export function formatDoctorAdvice(): string | undefined {
  const { doctorCommand } = getHostTerms()
  return doctorCommand && `If this keeps happening, run \`${doctorCommand}\`.`
}
