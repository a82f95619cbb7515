// Scans and builds the steps that take text and contain no other step.
import {
  type CommandCatalog,
  isOneOf,
  resolveExactName,
  SAY_COMMAND,
  trimSpaces,
  WINDOW_STEP_NAMES,
} from '../syntax/command'
import type { StepFields } from '../syntax/steps'
import type { NameRole } from './name-resolution'
import { scanShell, scanWrapped } from './scan-shell'
import { type QuoteSkipper, type ScanResult, scanText } from './scan-text'
import { isBlank, type ScanState } from './tokens'

/**
 * A name in the source. `start` is the index of its slash, and `from` the index after the name.
 */
export interface NameToken {
  name: string
  role: NameRole
  start: number
  from: number
}

/**
 * The source range of a leaf step. `from` and `to` exclude a shell command's wrapping
 * backticks.
 */
export type LeafSpan = NameToken &
  ScanResult & { to: number; isInEach: boolean; isWrapped?: boolean }

/** Builds a step that Chain defines from its trimmed text. Any other name is a host command. */
const LEAF_BUILDERS: Partial<Record<NameRole, (text: string, name: string) => StepFields>> = {
  saved: (args, name) => ({ kind: 'saved', name, args, steps: [] }),
  sh: (text) => ({ kind: 'shell', text: text.replaceAll('\r\n', '\n') }),
  ask: (text) => ({ kind: 'ask', text }),
  set: (text) => ({ kind: 'set', text }),
}

/** Returns the end of a step's text, excluding trailing whitespace and line continuations. */
function findTextEnd(
  normalized: string,
  from: number,
  { end, continuations, quotedSpans: quoted }: ScanResult,
): number {
  const minEnd = Math.max(from, Math.min(end, quoted.at(-1)?.[1] ?? 0))
  let to = end
  for (let lastIndex = continuations.length - 1; to > minEnd;) {
    const continuation = continuations[lastIndex]
    if (continuation?.[1] === to) {
      to = continuation[0]
      lastIndex--
    } else if (isBlank(normalized[to - 1])) to--
    else break
  }
  return to
}

/** Returns the range from `from` to `to`, without the comments and the lines that hold only one. */
function removeComments(text: string, from: number, to: number, { comments }: LeafSpan): string {
  const parts: string[] = []
  let index = from
  for (const [start, end] of comments) {
    if (start < from || end > to) continue
    const part = text.slice(index, start)
    const blankSuffix = part.slice(part.trimEnd().length)
    parts.push(part.trimEnd(), blankSuffix.slice(0, Math.max(0, blankSuffix.lastIndexOf('\n'))))
    index = end
  }
  return parts.join('') + text.slice(index, to)
}

/**
 * Joins a step's leading continued lines. Later lines may be pasted, and keep their
 * backslashes.
 */
function joinContinuations(text: string, normalized: string, span: LeafSpan): string {
  const { from, to, continuations } = span
  const parts: string[] = []
  let index = from
  for (const [start, end] of continuations) {
    if (start >= to || normalized.slice(index, start).includes('\n')) break
    parts.push(trimSpaces(text.slice(index, start)))
    index = end
  }
  const rest = removeComments(text, index, to, span)
  return parts.length === 0 ? rest : ` ${[...parts, trimSpaces(rest)].filter(Boolean).join(' ')}`
}

export function scanLeaf(
  state: ScanState,
  { role, from }: NameToken,
  skipQuoted: QuoteSkipper,
): ScanResult & { to: number } {
  const wrapped = role === 'sh' && scanWrapped(state, from)
  if (wrapped) return wrapped
  const scanned = role === 'sh' ? scanShell(state, from) : scanText(state, from, skipQuoted)
  return { ...scanned, to: findTextEnd(state.normalized, from, scanned) }
}

export function createLeaf(
  source: string,
  normalized: string,
  span: LeafSpan,
  catalog: CommandCatalog,
): StepFields {
  const { name, role, from, to } = span
  const rest = role === 'sh' ? source.slice(from, to) : joinContinuations(source, normalized, span)
  const text = trimSpaces(rest)
  const buildLeaf = LEAF_BUILDERS[role]
  if (buildLeaf) return buildLeaf(text, name)
  if (isOneOf(WINDOW_STEP_NAMES, name)) {
    const isLevel = name === 'effort' && !text.includes('$')
    return { kind: 'window', name, text: isLevel ? text.toLowerCase() : text }
  }
  const commandName =
    role === 'say' ? SAY_COMMAND : resolveExactName(catalog, source.slice(from - name.length, from))
  // Without an ASCII space after the name, Localix sends the line to the model as text.
  const args = /^\S/.test(rest) ? ` ${text}` : rest
  return { kind: 'command', line: `/${commandName}${args}` }
}
