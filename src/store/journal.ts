// A chat's `journal.json`: a state and its unsaved history entries, stored with one write. While
// it exists it supersedes `chain.json`.
import * as z from 'zod/mini'
import { defaultIfMissing, type FileSystem } from './file-system'
import { type FileFormat, type ReadResult, readStored } from './format'
import { formatEntry, parseEntry, type RunEntry } from './history'

// The state and each entry keep their own format versions.
const journalSchema = z.object({
  version: z.literal(1),
  state: z.unknown(),
  entries: z.array(z.object({ runNumber: z.number(), line: z.string() })),
})
const JOURNAL_FORMAT: FileFormat<z.infer<typeof journalSchema>> = {
  version: 1,
  schema: journalSchema,
}

export class Journal {
  readonly path: string
  /** True if the file may exist, whole or truncated. */
  isPresent = false

  constructor(
    private readonly files: FileSystem,
    directory: string,
  ) {
    this.path = `${directory}/journal.json`
  }

  /** An existing journal is never overwritten, since a crash could truncate it. */
  get isWritable(): boolean {
    return this.files.createFile !== undefined && !this.isPresent
  }

  /** A truncated journal counts as absent, since no effect follows an unfinished write. */
  async readRecord(): Promise<ReadResult<{ state: unknown; entries: RunEntry[] }>> {
    if (!this.files.createFile) return { kind: 'absent' }
    const stored = await readStored(this.files, this.path, JOURNAL_FORMAT)
    this.isPresent = stored.kind !== 'absent'
    if (stored.kind !== 'read') return stored.kind === 'corrupt' ? { kind: 'absent' } : stored
    const entries = stored.value.entries.flatMap(({ runNumber, line }) => {
      const entry = parseEntry(line)
      return entry ? [{ runNumber, entry }] : []
    })
    return { kind: 'read', value: { state: stored.value.state, entries } }
  }

  /** Requires `isWritable`. */
  async writeRecord(stateJson: string, entries: readonly RunEntry[]): Promise<void> {
    const lines = entries.map(({ runNumber, entry }) => ({ runNumber, line: formatEntry(entry) }))
    this.isPresent = true
    await this.files.createFile?.(
      this.path,
      `{"version":${JOURNAL_FORMAT.version},"entries":${JSON.stringify(lines)},"state":${stateJson}}`,
    )
  }

  async removeFile(): Promise<void> {
    if (this.isPresent) await defaultIfMissing(this.files.removeFile(this.path), undefined)
    this.isPresent = false
  }
}
