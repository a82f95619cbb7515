// A chat's recent runs. Each has an append-only entry file, a summary file and its commands' logs.
import * as z from 'zod/mini'
import { type HistoryEntry, historyEntrySchema } from '../engine/model/attempt'
import {
  createHistoryEntry,
  type RunSummary,
  runSummarySchema,
  summarizeRun,
} from '../engine/model/history'
import { MAX_RETAINED_RUNS } from '../engine/model/limits'
import type { Run } from '../engine/model/run'
import { defaultIfMissing, type FileSystem } from './file-system'
import { type FileFormat, type ReadResult, readStored, validateStored } from './format'
import { LogQuota } from './log-quota'
import { migrateHistoryEntry, migrateSummary } from './migrations/version-2'

/**
 * Above this size, outputs are omitted. Above twice it, only top-level steps and cards are
 * kept.
 */
const SOFT_LIMIT_BYTES = 8_000_000
const RUN_FILE = /^run-(\d+)(?:\.jsonl?|-\d+\.log)$/

const ENTRY_FORMAT: FileFormat<HistoryEntry> = {
  version: 3,
  // Compiled, because a history can have thousands of lines.
  schema: z.compile(z.extend(historyEntrySchema, { version: z.literal(3) })),
  migrations: { 2: migrateHistoryEntry },
}
const SUMMARY_FORMAT: FileFormat<RunSummary> = {
  version: 3,
  schema: z.extend(runSummarySchema, { version: z.literal(3) }),
  migrations: { 2: migrateSummary },
}

export interface RunEntry {
  runNumber: number
  entry: HistoryEntry
}

export interface HistoryEntries {
  entries: HistoryEntry[]
  /** The frames that have no final entry, as stopped. */
  openFrames: HistoryEntry[]
  /** False if entries were corrupt, or omitted because of the size limit. */
  isComplete: boolean
}

function trimEntry(entry: HistoryEntry, size: number): HistoryEntry | undefined {
  if (size < SOFT_LIMIT_BYTES) return entry
  if (size >= 2 * SOFT_LIMIT_BYTES && entry.parentId !== 0 && entry.iteration?.kind !== 'card')
    return undefined
  return entry.outcome.kind === 'succeeded' ? { ...entry, outcome: { kind: 'succeeded' } } : entry
}

export const formatEntry = (entry: HistoryEntry): string =>
  JSON.stringify({ version: ENTRY_FORMAT.version, ...entry })

export function parseEntry(line: string): HistoryEntry | undefined {
  try {
    const result = validateStored(JSON.parse(line), ENTRY_FORMAT)
    return result.kind === 'read' ? result.value : undefined
  } catch {
    return undefined
  }
}

export class History {
  readonly logQuota: LogQuota
  /** Entries and summaries that are not on disk yet. Reads include them, and `flush` retries them. */
  readonly #unsavedEntries = new Map<number, HistoryEntry[]>()
  readonly #unsavedSummaries = new Map<number, RunSummary>()
  readonly #fileSizes = new Map<number, number>()
  #storedSteps?: Run['steps']
  #storedFrameKeys: string[] = []

  constructor(
    private readonly files: FileSystem,
    private readonly directory: string,
  ) {
    this.logQuota = new LogQuota(files, directory)
  }

  addEntry(runNumber: number, entry: HistoryEntry): void {
    this.#unsavedEntries.set(runNumber, [...(this.#unsavedEntries.get(runNumber) ?? []), entry])
  }

  addSummary(summary: RunSummary): void {
    this.#unsavedSummaries.set(summary.number, summary)
  }

  /**
   * Keeps the entries of `run` readable if the state file is lost, by storing its steps and open
   * frames. Each is written once.
   */
  addOpenRun(run: Run): void {
    if (run.steps !== this.#storedSteps) this.addSummary(summarizeRun(run))
    this.#storedSteps = run.steps
    const frameKeys = run.frames.map(({ id }) => `${run.number}:${id}`)
    for (const [index, frame] of run.frames.entries())
      if (index > 0 && frameKeys[index] !== this.#storedFrameKeys[index])
        this.addEntry(run.number, {
          ...createHistoryEntry(frame, { kind: 'stopped' }),
          isOpen: true,
        })
    this.#storedFrameKeys = frameKeys
  }

  get hasUnsavedSummary(): boolean {
    return this.#unsavedSummaries.size > 0
  }

  listUnsavedEntries(): RunEntry[] {
    return [...this.#unsavedEntries].flatMap(([runNumber, entries]) =>
      entries.map((entry) => ({ runNumber, entry })),
    )
  }

  /** Adds those of a journal's `entries` that an interrupted `flush` did not write. */
  async restoreEntries(entries: readonly RunEntry[]): Promise<void> {
    for (const [runNumber, group] of Map.groupBy(entries, (item) => item.runNumber)) {
      const stored = await this.readEntries(runNumber)
      const storedLines = new Set([...stored.entries, ...stored.openFrames].map(formatEntry))
      for (const { entry } of group)
        if (!storedLines.has(formatEntry(entry))) this.addEntry(runNumber, entry)
    }
  }

  /** Calls must not overlap. Entries that are added meanwhile are left for the next call. */
  async flush(): Promise<void> {
    const pendingSummaries = new Map(this.#unsavedSummaries)
    for (const [runNumber, entries] of new Map(this.#unsavedEntries))
      await this.#appendEntries(runNumber, entries)
    for (const [runNumber, summary] of pendingSummaries) {
      const text = JSON.stringify({ version: SUMMARY_FORMAT.version, ...summary })
      await this.files.writeFile(this.#getPath(runNumber, 'json'), text)
      if (this.#unsavedSummaries.get(runNumber) === summary)
        this.#unsavedSummaries.delete(runNumber)
    }
  }

  /** The numbers of the runs that have a summary, newest first. */
  async listRunNumbers(): Promise<number[]> {
    const unsavedNumbers = [...this.#unsavedSummaries.keys()]
    const summaryFiles = (await this.#listRunFiles()).filter(({ name }) => name.endsWith('.json'))
    const runNumbers = [...summaryFiles.map(({ runNumber }) => runNumber), ...unsavedNumbers]
    return [...new Set(runNumbers)].toSorted((a, b) => b - a)
  }

  /** The highest number of any run that has a file, or 0. */
  async findLastRunNumber(): Promise<number> {
    return Math.max(0, ...(await this.#listRunFiles()).map(({ runNumber }) => runNumber))
  }

  /** Deletes the oldest runs, so that `MAX_RETAINED_RUNS` remain up to `currentRunNumber`. */
  async pruneRuns(currentRunNumber: number): Promise<void> {
    for (const { name, runNumber } of await this.#listRunFiles())
      if (runNumber <= currentRunNumber - MAX_RETAINED_RUNS)
        await this.logQuota.removeFile(`${this.directory}/${name}`)
  }

  async readSummary(runNumber: number): Promise<ReadResult<RunSummary>> {
    const value = this.#unsavedSummaries.get(runNumber)
    if (value) return { kind: 'read', value }
    return readStored(this.files, this.#getPath(runNumber, 'json'), SUMMARY_FORMAT)
  }

  /** An entry that is flushed during the read may appear twice; the later one replaces the earlier. */
  async readEntries(runNumber: number): Promise<HistoryEntries> {
    const unsavedEntries = this.#unsavedEntries.get(runNumber) ?? []
    const reading = this.files.readFile(this.#getPath(runNumber, 'jsonl'))
    const bytes = await defaultIfMissing(reading, new Uint8Array())
    const stored = new TextDecoder().decode(bytes).split('\n').filter(Boolean).map(parseEntry)
    const allEntries = [...stored.filter((entry) => entry !== undefined), ...unsavedEntries]
    const entries = allEntries.filter(({ isOpen }) => !isOpen)
    const finalIds = new Set(entries.map(({ id }) => id))
    return {
      entries,
      openFrames: allEntries.filter(({ id }) => !finalIds.has(id)),
      isComplete: !stored.includes(undefined) && bytes.length < 2 * SOFT_LIMIT_BYTES,
    }
  }

  /** The path for the output of a shell step's attempt. The file is pruned with its run. */
  getLogPath(runNumber: number, attemptId: number): string {
    return `${this.directory}/run-${runNumber}-${attemptId}.log`
  }

  async #appendEntries(runNumber: number, entries: readonly HistoryEntry[]): Promise<void> {
    const path = this.#getPath(runNumber, 'jsonl')
    const size =
      this.#fileSizes.get(runNumber) ?? (await defaultIfMissing(this.files.getFileSize(path), 0))
    // Each entry starts with a line break, so a partial write on a full disk damages only itself.
    const text = entries
      .flatMap((entry) => trimEntry(entry, size) ?? [])
      .map((entry) => `\n${formatEntry(entry)}`)
      .join('')
    await this.files.appendFile(path, text)
    this.#fileSizes.set(runNumber, size + new TextEncoder().encode(text).length)
    const laterEntries = this.#unsavedEntries.get(runNumber)?.slice(entries.length) ?? []
    if (laterEntries.length > 0) this.#unsavedEntries.set(runNumber, laterEntries)
    else this.#unsavedEntries.delete(runNumber)
  }

  async #listRunFiles(): Promise<{ name: string; runNumber: number }[]> {
    return (await this.files.listDirectory(this.directory)).flatMap((name) => {
      const digits = RUN_FILE.exec(name)?.[1]
      return digits ? [{ name, runNumber: Number(digits) }] : []
    })
  }

  #getPath(runNumber: number, extension: 'json' | 'jsonl'): string {
    return `${this.directory}/run-${runNumber}.${extension}`
  }
}
