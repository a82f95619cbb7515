// Replaces secrets in a command's output by markers, and restores them for a later program. The
// value is read from the environment again, so it is never stored.
import type { Environment } from '../shared/process'
import type { SecretChecksums } from '../shared/shell'

const MIN_SECRET_LENGTH = 8
const SECRET_NAME_PARTS = new Set(['TOKEN', 'SECRET', 'KEY', 'PASSWORD'])
const NAME_SEPARATOR = /[^A-Za-z\d]|(?<=[a-z])(?=[A-Z])/
const LOWER_CASE_WORD = /^\p{Ll}+$/u
/** Its values are the names of git settings. */
const GIT_CONFIG_KEY_PREFIX = 'GIT_CONFIG_KEY_'

const ESCAPE = '\u001B'
/** `grep --color` and syntax highlighters insert these inside a secret. */
const CONTROL_SEQUENCE = `${ESCAPE}\\[[\\d;:?]{0,32}[A-Za-z]`
const CONTROL_SEQUENCE_SEPARATOR = new RegExp(`(${CONTROL_SEQUENCE})`)
/** `[secret NAME]`, or `[secret NAME 4-40]` for that range of the value. */
const MARKER = /\[secret ([^\s\]]+)(?: (\d+)-(\d+))?\]/g

export interface Secret {
  name: string
  /** The variable's value, trimmed. */
  value: string
}

const isSecretName = (name: string): boolean =>
  !name.startsWith(GIT_CONFIG_KEY_PREFIX) &&
  name.split(NAME_SEPARATOR).some((part) => SECRET_NAME_PARTS.has(part.toUpperCase()))

export async function findSecrets(
  environment: Environment,
  pathExists: (path: string) => Promise<boolean>,
): Promise<Secret[]> {
  const candidates = Object.entries(environment)
    .filter(([name]) => isSecretName(name))
    .map(([name, value = '']) => ({ name, value: value.trim() }))
    .filter(({ value }) => value.length >= MIN_SECRET_LENGTH && !LOWER_CASE_WORD.test(value))
  const isPath = await Promise.all(candidates.map(({ value }) => pathExists(value)))
  return candidates.filter((_secret, index) => !isPath[index])
}

/** Detects a changed value. At 16 bits, it cannot identify the value. */
function computeChecksum(value: string): number {
  return new TextEncoder().encode(value).reduce((sum, byte) => (sum * 257 + byte) % 65_521, 0)
}

function formatMarker({ name, value }: Secret, start: number, end: number): string {
  return end - start === value.length ? `[secret ${name}]` : `[secret ${name} ${start}-${end}]`
}

const buildPattern = (alternatives: string[]): RegExp =>
  new RegExp(alternatives.join('|') || '(?!)', 'g')

/** Masks each line of a secret separately, so that no match spans a line break. */
export class SecretMasker {
  /** The length of the longest text that is masked, without control sequences. */
  readonly maxSecretLength: number
  readonly #secretsByLine = new Map<string, Secret>()
  readonly #plainPattern: RegExp
  #coloredPattern?: RegExp

  constructor(secrets: readonly Secret[]) {
    const entries = secrets
      .flatMap((secret) =>
        secret.value.split(/[\r\n]/).map((line) => ({ line: line.trim(), secret })),
      )
      .filter(({ line }) => line.length >= MIN_SECRET_LENGTH)
      // Longest first, because one secret can be a prefix of another.
      .toSorted((a, b) => b.line.length - a.line.length)
    for (const { line, secret } of entries)
      if (!this.#secretsByLine.has(line)) this.#secretsByLine.set(line, secret)
    this.maxSecretLength = entries[0]?.line.length ?? 0
    this.#plainPattern = buildPattern(
      [...this.#secretsByLine.keys()].map((line) => RegExp.escape(line)),
    )
  }

  /** Adds each secret that `text` contains to `checksums`. */
  maskText(text: string, checksums: SecretChecksums = {}): string {
    if (this.maxSecretLength === 0) return text
    return text.replace(this.#getPattern(text), (match) => {
      // Text at even indexes, control sequences at odd ones.
      const segments = match.split(CONTROL_SEQUENCE_SEPARATOR)
      const line = segments.filter((_segment, index) => index % 2 === 0).join('')
      const secret = this.#secretsByLine.get(line)
      if (!secret) return '[secret]'
      checksums[secret.name] ??= computeChecksum(secret.value)
      let offset = secret.value.indexOf(line)
      const maskSegment = (segment: string, index: number): string =>
        index % 2 === 1 || !segment
          ? segment
          : formatMarker(secret, offset, (offset += segment.length))
      return segments.map(maskSegment).join('')
    })
  }

  /** Returns `offset`, or the start of the secret that spans it. */
  findSplitOffset(text: string, offset: number): number {
    const spanning = text
      .matchAll(this.#getPattern(text))
      .find((match) => match.index + match[0].length > offset)
    return Math.min(offset, spanning?.index ?? offset)
  }

  /** Removes the end of `text` if further output could complete it to a secret. */
  removePartialSecret(text: string): string {
    const lines = [...this.#secretsByLine.keys()]
    for (let start = Math.max(0, text.length - this.maxSecretLength); start < text.length; start++)
      if (lines.some((line) => line.startsWith(text.slice(start)))) return text.slice(0, start)
    return text
  }

  #getPattern(text: string): RegExp {
    if (!text.includes(ESCAPE)) return this.#plainPattern
    return (this.#coloredPattern ??= buildPattern(
      [...this.#secretsByLine.keys()].map((line) =>
        Array.from(line, (character) => RegExp.escape(character)).join(
          `(?:${CONTROL_SEQUENCE}){0,4}`,
        ),
      ),
    ))
  }
}

/**
 * Restores only the secrets in `checksums`, so a marker that a model or a card wrote stays text.
 * Throws if such a variable has changed.
 */
export function restoreSecrets(
  text: string,
  checksums: SecretChecksums | undefined,
  environment: Environment,
): string {
  if (!checksums) return text
  return text.replace(MARKER, (marker, name: string, start?: string, end?: string) => {
    if (!Object.hasOwn(checksums, name)) return marker
    const value = environment[name]?.trim()
    if (value === undefined || computeChecksum(value) !== checksums[name])
      throw new Error(`its input contains the value of $${name}, which has since changed`)
    return start === undefined ? value : value.slice(Number(start), Number(end))
  })
}
