// A chat's `chain.json`, rewritten for each submission. Long strings are stored once in
// separate files, so that it stays small regardless of a step's input size.
import { nanoid } from 'nanoid'
import * as z from 'zod/mini'
import { type State, STATE_VERSION, stateSchema } from '../engine/model/state'
import { defaultIfMissing, type FileSystem } from './file-system'
import { type FileFormat, type ReadResult, readStored, validateStored } from './format'
import type { RunEntry } from './history'
import { Journal } from './journal'
import { migrateVersion1State, type MigratedState } from './migrations/version-1'
import { type Version1File, version1FileSchema } from './migrations/version-1-format'
import { migrateState } from './migrations/version-2'

const MAX_INLINE_LENGTH = 4_000
const TEXT_FILE = /^text-[\w-]+\.json$/

const JSON_FORMAT: FileFormat<unknown> = { version: STATE_VERSION, schema: z.unknown() }
const TEXT_FORMAT: FileFormat<{ text: string }> = {
  version: 2,
  schema: z.object({ version: z.literal(2), text: z.string() }),
}
const STATE_FORMAT: FileFormat<Version1File | State> = {
  version: STATE_VERSION,
  schema: z.discriminatedUnion('version', [version1FileSchema, stateSchema]),
  migrations: { 2: migrateState },
}

interface StoredState extends MigratedState {
  /** The history entries that were saved with the state, if it comes from the journal. */
  journalEntries?: RunEntry[]
}

interface TextReference {
  parent: Record<string, unknown>
  key: string
  fileName: string
}

/** Finds every `{ $text: fileName }` inside `value`. */
function findTextReferences(value: unknown, references: TextReference[] = []): TextReference[] {
  const parent = value as Record<string, unknown>
  for (const key in parent) {
    const child = parent[key]
    if (typeof child !== 'object' || child === null) continue
    if ('$text' in child) references.push({ parent, key, fileName: String(child.$text) })
    else findTextReferences(child, references)
  }
  return references
}

/** Calls on one instance must not overlap. */
export class StateFile {
  readonly path: string
  readonly journal: Journal
  /** The file name of each long text that is on disk. */
  #textFileNames = new Map<string, string>()
  #savedJson?: string

  constructor(
    private readonly files: FileSystem,
    private readonly directory: string,
  ) {
    this.path = `${directory}/chain.json`
    this.journal = new Journal(files, directory)
  }

  async readState(chatId: string): Promise<ReadResult<StoredState>> {
    const journal = await this.journal.readRecord()
    if (journal.kind === 'absent')
      return this.#parseState(chatId, await readStored(this.files, this.path, JSON_FORMAT))
    if (journal.kind !== 'read') return journal
    const { state, entries: journalEntries } = journal.value
    const parsed = await this.#parseState(chatId, { kind: 'read', value: state })
    return parsed.kind === 'read'
      ? { ...parsed, value: { ...parsed.value, journalEntries } }
      : parsed
  }

  async #parseState(
    chatId: string,
    stored: ReadResult<unknown>,
  ): Promise<ReadResult<MigratedState>> {
    if (stored.kind !== 'read') return stored
    let textFailure: ReadResult<never> | undefined
    for (const { parent, key, fileName } of findTextReferences(stored.value)) {
      const text = await this.#readText(fileName)
      parent[key] = text.kind === 'read' ? text.value.text : ''
      if (text.kind !== 'read') textFailure ??= text
    }
    const parsed = validateStored(stored.value, STATE_FORMAT)
    if (parsed.kind !== 'read') return parsed
    const { value } = parsed
    const validated = value.version === 1 ? migrateVersion1State(value, chatId) : { state: value }
    return textFailure ?? { kind: 'read', value: validated }
  }

  /** Writes the long texts of `state` that are new, and returns JSON that refers to them. */
  async #serializeState(state: State): Promise<{ json: string; fileNames: Map<string, string> }> {
    const fileNames = new Map<string, string>()
    const json = JSON.stringify(state, (_key, value: unknown) => {
      if (typeof value !== 'string' || value.length <= MAX_INLINE_LENGTH) return value
      const knownName = fileNames.get(value) ?? this.#textFileNames.get(value)
      fileNames.set(value, knownName ?? `text-${nanoid()}.json`)
      return { $text: fileNames.get(value) }
    })
    for (const [text, fileName] of fileNames)
      if (!this.#textFileNames.has(text)) await this.#writeText(fileName, text)
    return { json, fileNames }
  }

  /** Saves `state` and `entries` with one write. Requires `journal.isWritable`. */
  async writeJournal(state: State, entries: readonly RunEntry[]): Promise<void> {
    await this.journal.writeRecord((await this.#serializeState(state)).json, entries)
  }

  /** Removes the journal, so its entries must be in the history by now. */
  async writeState(state: State): Promise<void> {
    const { json, fileNames } = await this.#serializeState(state)
    if (json !== this.#savedJson) await this.files.writeFile(this.path, json)
    this.#savedJson = json
    await this.journal.removeFile()
    for (const [text, fileName] of this.#textFileNames)
      if (!fileNames.has(text)) await this.#removeText(fileName)
    this.#textFileNames = fileNames
  }

  /** Renames a damaged state file, and returns its new path. */
  async quarantineFile(): Promise<string> {
    const newPath = `${this.path}.damaged-${nanoid(8)}`
    const { files, journal } = this
    if (!journal.isPresent) await files.renameFile(this.path, newPath)
    else {
      await defaultIfMissing(files.renameFile(this.path, newPath), undefined)
      await files.renameFile(journal.path, `${newPath}.journal`)
    }
    return newPath
  }

  /** Removes the text files that a crash left unreferenced, unless a damaged state file exists. */
  async removeOrphanedTexts(): Promise<void> {
    const fileNames = await this.files.listDirectory(this.directory)
    const usedNames = new Set(this.#textFileNames.values())
    if (fileNames.some((name) => name.includes('.damaged-'))) return
    for (const name of fileNames)
      if (TEXT_FILE.test(name) && !usedNames.has(name)) await this.#removeText(name)
  }

  async #writeText(fileName: string, text: string): Promise<void> {
    const json = JSON.stringify({ version: TEXT_FORMAT.version, text })
    await this.files.writeFile(`${this.directory}/${fileName}`, json)
    this.#textFileNames.set(text, fileName)
  }

  #removeText(fileName: string): Promise<void> {
    return defaultIfMissing(this.files.removeFile(`${this.directory}/${fileName}`), undefined)
  }

  async #readText(fileName: string): Promise<ReadResult<{ text: string }>> {
    const stored: ReadResult<{ text: string }> = TEXT_FILE.test(fileName)
      ? await readStored(this.files, `${this.directory}/${fileName}`, TEXT_FORMAT)
      : { kind: 'absent' }
    if (stored.kind === 'read') this.#textFileNames.set(stored.value.text, fileName)
    return stored.kind === 'absent' ? { kind: 'corrupt', reason: `no ${fileName}` } : stored
  }
}
