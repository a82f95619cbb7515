// Runs the `claude` program, and parses its plugin listings.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import * as z from 'zod/mini'
import { isMissingFileError } from '../../store/file-system'

const TIMEOUT_MS = 60_000

const pluginSchema = z.object({
  id: z.string(),
  scope: z.string(),
  enabled: z.boolean(),
  version: z.string(),
  /** The version in a directory marketplace, which Claude Code loads in place. */
  folderVersion: z.optional(z.string()),
  projectPath: z.optional(z.string()),
})
export type InstalledPlugin = z.infer<typeof pluginSchema>

const marketplaceSchema = z.object({ name: z.string(), path: z.optional(z.string()) })
type Marketplace = z.infer<typeof marketplaceSchema>

/** The ACP adapter reads the same variable. */
export const getExecutable = (): string => process.env.CLAUDE_CODE_EXECUTABLE || 'claude'

/** Returns stdout, or throws with the program's output if it does not exit with 0. */
export async function runClaude(args: string[], cwd: string, input = ''): Promise<string> {
  // `detached` keeps a Ctrl-C in the terminal from ending the program between two writes.
  const child = spawn(getExecutable(), args, {
    cwd,
    detached: true,
    timeout: TIMEOUT_MS,
  })
  await once(child, 'spawn')
  // A program that exits without reading its input is reported by its exit code.
  child.stdin.on('error', () => {}).end(input)
  const [stdout, stderr] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ])
  if (child.exitCode === 0) return stdout
  const ending = child.signalCode
    ? `was ended by ${child.signalCode}`
    : `exited with ${child.exitCode}`
  throw new Error(`claude ${args.join(' ')} ${ending}: ${`${stdout}${stderr}`.trim()}`)
}

/** Returns undefined if the program is not installed. */
export async function findClaudeVersion(cwd: string): Promise<string | undefined> {
  try {
    return (await runClaude(['--version'], cwd)).trim().split(' ')[0]
  } catch (error) {
    if (isMissingFileError(error)) return undefined
    throw error
  }
}

const runListing = async <T>(args: string[], cwd: string, row: z.ZodMiniType<T>): Promise<T[]> =>
  z.array(row).parse(JSON.parse(await runClaude([...args, '--json'], cwd)))

export const listPlugins = (cwd: string): Promise<InstalledPlugin[]> =>
  runListing(['plugin', 'list'], cwd, pluginSchema)

export const listMarketplaces = (cwd: string): Promise<Marketplace[]> =>
  runListing(['plugin', 'marketplace', 'list'], cwd, marketplaceSchema)

const initializeResponseSchema = z.object({
  response: z.object({ response: z.object({ commands: z.array(z.object({ name: z.string() })) }) }),
})

/** Starts a session and ends it without a prompt. A typed command would go to the model if it were unknown. */
export async function listSessionCommands(cwd: string): Promise<string[]> {
  const formats = ['--input-format=stream-json', '--output-format=stream-json']
  const request = { type: 'control_request', request_id: '1', request: { subtype: 'initialize' } }
  const args = ['--print', '--verbose', '--no-session-persistence', ...formats]
  const lines = (await runClaude(args, cwd, `${JSON.stringify(request)}\n`)).trim().split('\n')
  return lines
    .flatMap((line) => initializeResponseSchema.safeParse(JSON.parse(line)).data ?? [])
    .flatMap(({ response }) => response.response.commands.map(({ name }) => name))
}
