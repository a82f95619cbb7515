// Splits a chain file into its front matter, its leading comments and its body.
import { parseDocument } from 'yaml'
import * as z from 'zod/mini'
import { parseParameters } from './chain-arguments'
import { trimSpaces } from './command'
import { addLineNumber, ParseError } from './parse-error'
import type { Parameter } from './steps'

export interface ProjectFile {
  /** From the front matter, or else the first leading comment. */
  description: string
  parameters?: Parameter[]
  /** The whole file, with `\n` line ends. */
  text: string
  /** The trimmed text after the leading comments. */
  body: string
}

const FRONT_MATTER_DELIMITER = '---'
/** A skill's `name` and `argument-hint` are allowed, and have no effect. */
const FRONT_MATTER_KEYS = ['description', 'arguments', 'name', 'argument-hint']
const frontMatterSchema = z.nullable(z.record(z.string(), z.unknown()))
const parameterListSchema = z.union([z.string(), z.array(z.string())])

const isCommentOrBlank = (line: string): boolean => /^(?:#|$)/.test(trimSpaces(line))

function findBodyLine(lines: readonly string[], from: number): number {
  const index = lines.findIndex((line, i) => i >= from && !isCommentOrBlank(line))
  return index < 0 ? lines.length : index
}

/** `lines` end with the front matter, and have blanks above it so that line numbers match. */
function parseYaml(lines: readonly string[]): Map<string, unknown> {
  // The failsafe schema reads every scalar as a string, so `1.10` stays as written.
  const document = parseDocument(lines.join('\n'), { schema: 'failsafe' })
  const [error] = document.errors
  const parsed = error ? undefined : frontMatterSchema.safeParse(document.toJS())
  if (parsed?.success)
    return new Map(
      Object.entries(parsed.data ?? {}).map(([key, value]) => [key.toLowerCase(), value]),
    )
  const text = error?.message.split(' at line ')[0] ?? 'Expected `key: value` lines'
  throw new ParseError({ kind: 'invalidFrontMatter', text, lineNumber: error?.linePos?.[0].line })
}

function parseParameterList(value: unknown): Parameter[] | undefined {
  const parsed = parameterListSchema.safeParse(value ?? [])
  if (!parsed.success) throw new ParseError({ kind: 'invalidParameterList' })
  const declarations = Array.isArray(parsed.data) ? parsed.data : parsed.data.split(/[\s,]+/)
  const parameters = parseParameters(declarations.filter(Boolean))
  return parameters.length > 0 ? parameters : undefined
}

function parseFrontMatter(lines: readonly string[]): Partial<ProjectFile> {
  const fields = parseYaml(lines)
  const findLineNumber = (key: string): number =>
    lines.findIndex((line) => line.trimStart().toLowerCase().startsWith(key)) + 1
  const unknownKey = fields.keys().find((key) => !FRONT_MATTER_KEYS.includes(key))
  if (unknownKey !== undefined) {
    const lineNumber = findLineNumber(unknownKey)
    throw new ParseError({ kind: 'unknownFrontMatterKey', text: unknownKey, lineNumber })
  }
  try {
    const description = z.string().safeParse(fields.get('description')).data?.trim()
    return { description, parameters: parseParameterList(fields.get('arguments')) }
  } catch (error) {
    throw addLineNumber(error, findLineNumber('arguments'))
  }
}

/** Throws a `ParseError` if the front matter is invalid. */
export function parseProjectFile(file: string): ProjectFile {
  const lines = file.split(/\r\n?|\n/)
  const isDelimiter = (line = ''): boolean => trimSpaces(line) === FRONT_MATTER_DELIMITER
  const start = findBodyLine(lines, 0)
  const hasFrontMatter = isDelimiter(lines[start])
  const end = hasFrontMatter ? lines.findIndex((line, i) => i > start && isDelimiter(line)) : -1
  if (hasFrontMatter && end < 0)
    throw new ParseError({ kind: 'unclosedFrontMatter', lineNumber: start + 1 })
  const frontMatter = hasFrontMatter
    ? parseFrontMatter(lines.slice(0, end).fill('', 0, start + 1))
    : {}
  const bodyLine = findBodyLine(lines, end + 1)
  const comment = lines
    .slice(end + 1, bodyLine)
    .map((line) => trimSpaces(trimSpaces(line).replace(/^#+/, '')))
    .find(Boolean)
  return {
    description: frontMatter.description ?? comment ?? '',
    parameters: frontMatter.parameters,
    text: lines.join('\n'),
    body: trimSpaces(lines.slice(bodyLine).join('\n')),
  }
}
