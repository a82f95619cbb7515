// Lint rules for the `$ITEM` placeholder of `/each`.
import { type BashNode, filterNodes } from '../../syntax/bash'
import { usesItem } from '../../syntax/placeholders'
import { listShellVariables } from '../../syntax/shell-variables'
import { alignShellText, type Diagnostic, type LintContext, replaceWithSpaces } from '../context'

const ITEM_VARIANT = /^(?!ITEM$)[Ii][Tt][Ee][Mm](?:_|$)/
const PATH_WITH_ITEM = /^[\w./-]*\$\{?ITEM\b[\w}./-]*$/

function createItemDiagnostic(
  match: string,
  index: number,
  insert: string | undefined,
): Diagnostic {
  const edit = insert ? { from: index, to: index + match.length, insert } : undefined
  return { rule: 'invalidItemPlaceholder', index, edit }
}

/** Returns the correct spelling of `text`, which expands a variable such as `$item` or `$ITEM_old`. */
function correctItemName(text: string, name: string): string | undefined {
  const suffix = name.slice('ITEM'.length)
  if (!suffix) return text.replace(name, 'ITEM')
  return text.startsWith('${') ? undefined : `\${ITEM}${suffix}`
}

function* lintShellItems({ source, leafSpan, bashNodes }: LintContext): Generator<Diagnostic> {
  if (!/item/i.test(source)) return
  const { expanded, assigned } = listShellVariables(alignShellText(source))
  for (const { name, from, to, isSplit } of expanded) {
    const text = source.slice(from, to)
    const edit = { from, to, insert: `"${text}"` }
    if (name === 'ITEM' && isSplit) yield { rule: 'unquotedItem', index: from, edit }
    if (leafSpan.isInEach && ITEM_VARIANT.test(name) && !assigned.has(name))
      yield createItemDiagnostic(text, from, correctItemName(text, name))
  }
  // If the command also has an expanded `$ITEM`, the single quotes are intentional.
  if (leafSpan.isInEach && !expanded.some(({ name }) => name === 'ITEM'))
    yield* lintSingleQuotedItems(bashNodes)
}

function* lintSingleQuotedItems(nodes: readonly BashNode[]): Generator<Diagnostic> {
  for (const { node } of filterNodes(nodes, 'SingleQuoted'))
    if (PATH_WITH_ITEM.test(node.value))
      yield createItemDiagnostic(node.text, node.pos, `"${node.value}"`)
}

function* lintTextItems({ source }: LintContext): Generator<Diagnostic> {
  const text = source.replace(/`[^`]*`/g, replaceWithSpaces)
  for (const { 0: match, index } of text.matchAll(/\$\{ITEM[^\w}]/g))
    yield createItemDiagnostic(match, index, undefined)
  if (usesItem(source)) return
  const misspellings = /\$item(?![a-z\d])|\$\{item\}|(?<=\s)\{(?:item)?\}(?=\s|$)/gi
  for (const { 0: match, index } of text.matchAll(misspellings))
    yield createItemDiagnostic(
      match,
      index,
      text[index + match.length] === '_' ? '${ITEM}' : '$ITEM',
    )
}

export function* lintItemPlaceholders(context: LintContext): Generator<Diagnostic> {
  const { role, isInEach } = context.leafSpan
  if (role === 'sh') yield* lintShellItems(context)
  else if (isInEach) yield* lintTextItems(context)
}
