// A command in a Localix chat's catalog.
import type { CatalogEntry } from '../../../language/syntax/command'

export interface LocalixCommand extends CatalogEntry {
  description: string
  /** For a skill of the user or the project: its file. */
  path?: string
  /** For a plugin's command or skill: the plugin's directory, and the name in its own letter case. */
  source?: { directory: string; name: string }
}

export type Catalog = ReadonlyMap<string, LocalixCommand>
