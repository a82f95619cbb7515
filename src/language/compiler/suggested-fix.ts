// Builds a corrected line. It is suggested only if it compiles without warnings.
import type { NameResolver, ParseMode } from '../parser/name-resolution'
import { isValidBash } from '../syntax/bash'
import {
  CHAIN_STEP_NAMES,
  isOneOf,
  splitFirstWord,
  SUBCOMMANDS,
  trimSpaces,
} from '../syntax/command'
import { ParseError, type TextEdit } from '../syntax/parse-error'
import { getLeaves } from '../syntax/steps'
import { analyzeLine } from './analyze'

const MAX_FIXABLE_LENGTH = 2_000
const MAX_FIX_PASSES = 5

/** If two edits overlap, only the first is applied. */
function applyEdits(text: string, edits: readonly TextEdit[]): string {
  let result = ''
  let index = 0
  for (const { from, to, insert } of edits.toSorted((a, b) => a.from - b.from)) {
    if (from < index) continue
    const prefix = result + text.slice(index, from)
    result = (/^\s/.test(insert) ? prefix.replace(/ +$/, '') : prefix) + insert
    index = to
  }
  return trimSpaces(result + text.slice(index))
}

/** `/chain` takes these first words as its own, where `/chain board` and `/chain then` do not. */
function isAmbiguousAfterChain(
  text: string,
  mode: ParseMode,
  { saved, catalog }: NameResolver,
): boolean {
  const word = splitFirstWord(text)[0].toLowerCase()
  const isDefined = saved.includes(word) || catalog.has(word)
  return (
    mode !== 'chain' && isDefined && (SUBCOMMANDS.includes(word) || isOneOf(CHAIN_STEP_NAMES, word))
  )
}

/** Returns the edits that `text` still needs: `undefined` if it is valid, `[]` if unfixable. */
function findRemainingEdits(
  text: string,
  names: NameResolver,
  mode: ParseMode,
): TextEdit[] | undefined {
  try {
    const { steps, confirmations, edits } = analyzeLine(
      text,
      names,
      mode === 'saving' ? mode : 'chain',
    )
    const commands = getLeaves(steps).flatMap((leaf) => (leaf.kind === 'shell' ? leaf.text : []))
    if (commands.some((command) => names.isShellDisabled || !isValidBash(command))) return []
    return confirmations.every((confirmation) => confirmation.kind === 'project')
      ? undefined
      : edits
  } catch (error) {
    // A suggestion is optional, so an error in loading a chain must not fail the reply.
    return error instanceof ParseError && error.edit ? [error.edit] : []
  }
}

export function suggestFix(
  text: string,
  edits: TextEdit[],
  names: NameResolver,
  mode: ParseMode,
): string | undefined {
  if (text.length > MAX_FIXABLE_LENGTH || isAmbiguousAfterChain(text, mode, names)) return undefined
  const shortenShellName = (edit: TextEdit): TextEdit =>
    names.catalog.has('sh') ? edit : { ...edit, insert: edit.insert.replace('/chain:sh ', '/sh ') }
  let line = text
  let pendingEdits: TextEdit[] | undefined = edits
  for (let pass = 0; pass < MAX_FIX_PASSES && pendingEdits?.length; pass++) {
    line = applyEdits(line, pendingEdits.map(shortenShellName))
    pendingEdits = findRemainingEdits(line, names, mode)
  }
  return pendingEdits ? undefined : line
}
