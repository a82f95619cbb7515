// Reads the front matter fields of a command's file that no route reports.
import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import * as z from 'zod/mini'
import type { LocalixCommand } from './catalog-entry'
import { tryParseJson } from './http'

const FRONT_MATTER = /^\uFEFF?---\s*\n([^]*?)\n---/
/** Matches one line, because Localix also loads front matter that is not valid YAML. */
const DISABLE_MODEL_PATTERN = /^["']?disable-model-invocation["']?\s*:\s*["']?(true|yes|on|1)\b/im
const FORK_PATTERN = /^["']?context["']?\s*:\s*["']?fork\b/im

const pathsSchema = z.catch(z.union([z.string(), z.array(z.string())]), [])
const pathListsSchema = z.catch(z.object({ commands: pathsSchema, skills: pathsSchema }), {
  commands: [],
  skills: [],
})
/** `commands` may also map each name to its file (`source`) or to its text (`content`). */
const commandMapSchema = z.object({
  commands: z.record(
    z.string(),
    z.catch(z.partial(z.object({ source: z.string(), content: z.string() })), {}),
  ),
})

function readTextOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

/**
 * A manifest can add command or skill directories, single files, and single skill directories.
 */
function listCandidateFiles(pluginDir: string, manifest: unknown, name: string): string[] {
  const added = Object.values(pathListsSchema.parse(manifest)).flat()
  const inDirectories = ['commands', 'skills', ...added].map((root) =>
    join(root, ...name.split(':')),
  )
  const single = added.filter((path) => basename(path, '.md') === name)
  return [...inDirectories, ...single]
    .map((path) => join(pluginDir, path.replace(/\.md$/, '')))
    .flatMap((stem) => [`${stem}.md`, join(stem, 'SKILL.md')])
}

type CommandFiles = Pick<LocalixCommand, 'path' | 'source'>

function readCommandTexts({ path, source }: CommandFiles): string[] {
  if (!source) return path ? [readTextOrEmpty(path)] : []
  const { directory, name } = source
  const manifest = tryParseJson(readTextOrEmpty(join(directory, '.claude-plugin/plugin.json')))
  const declared = commandMapSchema.safeParse(manifest).data?.commands[name] ?? {}
  const paths = declared.source
    ? [join(directory, declared.source)]
    : listCandidateFiles(directory, manifest, name)
  return [declared.content ?? '', ...paths.map(readTextOrEmpty)]
}

const matchesFrontMatter = (files: CommandFiles, pattern: RegExp): boolean =>
  readCommandTexts(files).some((text) => pattern.test(FRONT_MATTER.exec(text)?.[1] ?? ''))

/** The catalog has this field for every skill but a plugin's. */
export const isUserOnly = ({ userOnly, source }: LocalixCommand): boolean =>
  userOnly === true || matchesFrontMatter({ source }, DISABLE_MODEL_PATTERN)

/** The prompt hook adds the note, and runs for neither a mod's command nor a fork. */
export const receivesNote = (command: LocalixCommand): boolean =>
  command.kind !== 'mod' && !matchesFrontMatter(command, FORK_PATTERN)
