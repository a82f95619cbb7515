// Autocompletes command and chain names in the input box.
import type { Completion } from '../../../language/compiler/completion'
import { SUBCOMMANDS } from '../../../language/syntax/command'
import { callBackend, createDebouncer } from './backend'
import { createElement, getElement, setVisible } from './dom'

const DEBOUNCE_MS = 80
/** A line's first word, or a later one that starts with a slash. */
const NAME_AT_CURSOR = /^\s*([\w:.-]+)$|(?:^|[\s(&|;])(\/[\w:.-]*)$/
const MAX_LOOKBEHIND_LENGTH = 120

const input = getElement<HTMLTextAreaElement>('#line')
const list = getElement('#names')
const debounceLookup = createDebouncer(DEBOUNCE_MS)
let completions: Completion[] = []
let selectedIndex = -1
/** `pending` during a lookup, and `acceptFirst` if the user pressed Tab before it returned. */
let lookupState: 'idle' | 'pending' | 'acceptFirst' = 'idle'

function getNameAtCursor(): { typed: string; isFirst: boolean } | undefined {
  const textBeforeCursor = input.value.slice(0, input.selectionStart)
  const [, firstWord, slashName] =
    NAME_AT_CURSOR.exec(textBeforeCursor.slice(-MAX_LOOKBEHIND_LENGTH)) ?? []
  const typed = slashName ?? firstWord
  if (!typed || /^\S/.test(input.value.slice(input.selectionStart))) return undefined
  return { typed, isFirst: textBeforeCursor.trim() === typed }
}

function selectCompletion(index: number): void {
  selectedIndex = index
  for (const [i, item] of Array.from(list.children).entries())
    item.ariaSelected = String(i === index)
  list.children[index]?.scrollIntoView({ block: 'nearest' })
  if (index < 0) input.removeAttribute('aria-activedescendant')
  else input.setAttribute('aria-activedescendant', `name-${index}`)
}

function acceptCompletion({ value }: Completion): void {
  const name = getNameAtCursor()
  if (!name) return closeCompletions()
  const end = input.selectionStart
  // Without a slash, a line's first name resolves to a saved chain before a command.
  const slash = name.typed.startsWith('/') || SUBCOMMANDS.includes(value) ? '/' : ''
  input.setRangeText(`${slash}${value} `, end - name.typed.length, end, 'end')
  input.dispatchEvent(new Event('input'))
}

function showCompletions(names: Completion[]): void {
  completions = names
  const items = names.map((completion, i) => {
    const item = createElement(
      'li',
      '',
      createElement('code', '', `/${completion.value}`),
      createElement('span', '', completion.description),
    )
    Object.assign(item, { id: `name-${i}`, role: 'option' })
    item.addEventListener(
      'mousedown',
      (event) => (event.preventDefault(), acceptCompletion(completion)),
    )
    return item
  })
  list.replaceChildren(...items)
  setVisible(list, names.length)
  selectCompletion(-1)
}

export function closeCompletions(): void {
  lookupState = 'idle'
  debounceLookup()
  showCompletions([])
}

export function requestCompletions(): void {
  const name = getNameAtCursor()
  closeCompletions()
  if (!name) return
  lookupState = 'pending'
  debounceLookup(async (isLatest) => {
    const { names = [] } = await callBackend('names', name)
    if (!isLatest()) return
    const autoAccepted = lookupState === 'acceptFirst' && names[0]
    lookupState = 'idle'
    if (autoAccepted) acceptCompletion(autoAccepted)
    else showCompletions(names)
  })
}

/**
 * Captures Tab during a lookup. Otherwise focus moves to a button, which a space would press.
 */
function handleEarlyTab(key: string): boolean {
  if (key !== 'Tab' || lookupState !== 'pending') return false
  lookupState = 'acceptFirst'
  return true
}

/** Returns true if the list handled the key. Enter is handled only if an entry is selected. */
export function handleCompletionKey({ key, shiftKey }: KeyboardEvent): boolean {
  const completion = completions[Math.max(selectedIndex, 0)]
  if (shiftKey) return false
  if (!completion) return handleEarlyTab(key)
  if (key === 'ArrowDown') selectCompletion((selectedIndex + 1) % completions.length)
  else if (key === 'ArrowUp')
    selectCompletion((Math.max(selectedIndex, 0) || completions.length) - 1)
  else if (key === 'Tab' || (key === 'Enter' && selectedIndex >= 0)) acceptCompletion(completion)
  else if (key === 'Escape') closeCompletions()
  else return false
  return true
}

input.addEventListener('blur', closeCompletions)
input.addEventListener('click', closeCompletions)
