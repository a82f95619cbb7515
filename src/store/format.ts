// Reads a versioned JSON file, and classifies the ways in which that can fail.
import * as z from 'zod/mini'
import { userErrors } from '../messages/user/user-errors'
import { describeMismatch, getErrorMessage } from '../shared/errors'
import { UserError } from '../shared/user-error'
import { type FileSystem, isMissingFileError } from './file-system'

export interface FileFormat<T> {
  version: number
  /** Accepts every version up to `version`, and outputs the current shape. */
  schema: z.ZodMiniType<T>
  /** By old version: converts a file's JSON to a version that `schema` accepts. */
  migrations?: Record<number, (json: unknown) => unknown>
}

/** An `unreadable` file may be valid, and readable on a later attempt. */
export type ReadResult<T> =
  | { kind: 'read'; value: T }
  | { kind: 'absent' }
  | { kind: 'newer' }
  | { kind: 'corrupt' | 'unreadable'; reason: string }

const versionSchema = z.object({ version: z.number() })

export function validateStored<T>(json: unknown, format: FileFormat<T>): ReadResult<T> {
  const storedVersion = versionSchema.safeParse(json).data?.version ?? 0
  const migrate = format.migrations?.[storedVersion]
  const parsed = format.schema.safeParse(migrate ? migrate(json) : json)
  if (parsed.success) return { kind: 'read', value: parsed.data }
  if (storedVersion > format.version) return { kind: 'newer' }
  return { kind: 'corrupt', reason: describeMismatch(parsed.error) }
}

function decodeStored<T>(bytes: Uint8Array, format: FileFormat<T>): ReadResult<T> {
  try {
    return validateStored(
      JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)),
      format,
    )
  } catch (error) {
    return { kind: 'corrupt', reason: getErrorMessage(error) }
  }
}

export async function readStored<T>(
  files: FileSystem,
  path: string,
  format: FileFormat<T>,
): Promise<ReadResult<T>> {
  try {
    return decodeStored(await files.readFile(path), format)
  } catch (error) {
    if (isMissingFileError(error)) return { kind: 'absent' }
    return { kind: 'unreadable', reason: getErrorMessage(error) }
  }
}

/** Returns the file's value, or undefined if the file is absent. Any other failure is a user error. */
export function unwrapStored<T>(stored: ReadResult<T>, path: string): T | undefined {
  if (stored.kind === 'newer') throw new UserError(userErrors.formatNewerFile(path))
  if (stored.kind === 'unreadable')
    throw new UserError(userErrors.formatUnreadableFile(path, stored.reason))
  if (stored.kind === 'corrupt')
    throw new UserError(userErrors.formatCorruptFile(path, stored.reason))
  return stored.kind === 'read' ? stored.value : undefined
}
