// The interface between the command line and the installer of one host.

export type Print = (line: string) => void

export interface CommandOptions {
  /** The directory that holds the built app and plugins. */
  distDirectory: string
  /** The value of `--project`. */
  projectDirectory: string | undefined
  print: Print
}

export const COMMAND_NAMES = ['install', 'uninstall', 'doctor'] as const
export type CommandName = (typeof COMMAND_NAMES)[number]

/** `reason` is a sentence for the user. */
export type HostDetection =
  | { status: 'present' }
  | { status: 'absent' | 'unsupported'; reason: string }

/** Resolves to whether the command succeeded, or throws an error whose message is for the user. */
type Command = (options: CommandOptions) => Promise<boolean>

export interface HostInstaller extends Record<CommandName, Command> {
  displayName: string
  detect(options: CommandOptions): Promise<HostDetection>
}

/** For a precondition that fails before the first write. `problem` ends with the fix, and no period. */
export const createPreconditionError = (problem: string): Error =>
  new Error(`${problem}, then try again. Nothing was changed.`)

export const formatCommands = (...commands: string[]): string =>
  commands.map((command) => `\n  ${command}`).join('')
