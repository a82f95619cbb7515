// Lint rules for `/sh` text that bash parses differently than the user likely expects.
import type { Command, SyntaxNode } from 'unbash'
import { normalizeSource } from '../../parser/tokens'
import { type BashNode, filterNodes, getCommandWords } from '../../syntax/bash'
import { type Diagnostic, type LintContext, LOOKBEHIND_LENGTH } from '../context'

const TYPOGRAPHIC_CHARACTER = /[“”„‘’＆｜；]|[^\S \t\r\n]|[\u200B\u2060]/g

/** Bash executes the output of a command in backticks, and ignores its exit status. */
export function* lintBackticks({
  bashNodes,
  source,
  leafSpan,
}: LintContext): Generator<Diagnostic> {
  const fence = leafSpan.quotedSpans.find(([from]) =>
    source.startsWith('```', from - leafSpan.from),
  )
  if (fence && leafSpan.role === 'sh')
    return yield { rule: 'shellBackticks', index: fence[0] - leafSpan.from }
  for (const { node } of filterNodes(bashNodes, 'Command')) {
    const [part] = node.name?.parts ?? []
    const isWholeCommand = part?.pos === node.pos && part.end === node.end
    if (!isWholeCommand || !part.text.startsWith('`')) continue
    const edit = { from: node.pos, to: node.end, insert: part.text.slice(1, -1) }
    yield { rule: 'shellBackticks', index: node.pos, edit }
  }
}

/** Bash has no `each`, and its `test` succeeds for any single word. */
function isLikelyStep(command: Command): boolean {
  const [name = '', firstArgument] = getCommandWords(command)
  if (firstArgument === undefined) return false
  if (name === 'retry') return /^\d+$/.test(firstArgument)
  if (name !== 'test') return name === 'each' || name === 'ask'
  return command.args.length === 1 && /^\w[\w./:-]*$/.test(command.args[0]?.text ?? '')
}

export function* lintShellMissingSlashes({
  bashNodes,
  masked,
  isKnownName,
}: LintContext): Generator<Diagnostic> {
  for (const { node } of filterNodes(bashNodes, 'Command')) {
    if (!isLikelyStep(node)) continue
    const precedingText = masked.slice(Math.max(0, node.pos - LOOKBEHIND_LENGTH), node.pos)
    const [separator, operator] = /(&&|\|\|?|;) *$/.exec(precedingText) ?? []
    if (!separator) continue
    const edit = { from: node.pos - separator.length, to: node.pos, insert: ` ${operator} /` }
    const isStep = node.name?.value !== 'test' || isKnownName('test')
    yield { rule: 'shellMissingSlash', index: node.pos, edit: isStep ? edit : undefined }
  }
}

/** Flags a here-document without its closing line, where another step may be affected. */
export function* lintTruncatedHeredocs({
  bashNodes,
  separatorText,
  isFile,
}: LintContext): Generator<Diagnostic> {
  for (const { node } of filterNodes(bashNodes, 'HereDoc'))
    if (!node.closing && (separatorText || isFile))
      yield { rule: 'shellTruncatedHeredoc', index: node.pos }
}

const isUnquotedText = (node: SyntaxNode, parent: BashNode | undefined): boolean =>
  node.type === 'Word' ? !node.parts : node.type === 'Literal' && parent?.node.type === 'Word'

export function* lintTypography({ bashNodes, source }: LintContext): Generator<Diagnostic> {
  for (const { node, parent } of bashNodes) {
    // The operand of an expansion, as in `"${NAME:-text}"`, may be inside double quotes.
    if (!isUnquotedText(node, parent) || (parent && 'operatorEnd' in parent.node)) continue
    for (const match of source.slice(node.pos, node.end).matchAll(TYPOGRAPHIC_CHARACTER)) {
      const index = node.pos + match.index
      const insert = normalizeSource(match[0]).replace(/[“”„]/, '"').replace(/[‘’]/, "'")
      yield { rule: 'shellTypography', index, edit: { from: index, to: index + 1, insert } }
    }
  }
}
