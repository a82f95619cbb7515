// Renders the Markdown subset that Chain emits: code, bold, lists and paragraphs.
import type { ReasonText } from '../../../messages/run/reasons'
import { createElement, renderIfChanged } from './dom'

const CODE_SPAN = /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)/
const FENCE = /^( *)(`{3,})$/
const LIST_ITEM = /^( *)(\d+\.|-) (.*)$/
const INDENT_WIDTH = 4

function renderCodeSpans(
  text: string,
  renderText: (text: string) => (Node | string)[],
): (Node | string)[] {
  return text.split(CODE_SPAN).flatMap((part, i) => {
    if (i % 3 === 0) return renderText(part)
    return i % 3 === 1 ? [] : [createElement('code', '', part.replace(/^ (.+) $/, '$1'))]
  })
}

const renderBold = (text: string): (Node | string)[] =>
  text.split('**').map((part, i) => (i % 2 ? createElement('b', '', part) : part))

export const renderInline = (text: string): (Node | string)[] => renderCodeSpans(text, renderBold)

/** `quote` is untrusted, so only its code spans are formatted. */
export function renderReason({ message, quote }: ReasonText): (Node | string)[] {
  const quoted = quote
    ? [' ', createElement('span', 'quote', ...renderCodeSpans(quote, (part) => [part]))]
    : []
  return [...renderInline(message), ...quoted]
}

function renderLine(line: string): HTMLElement {
  const [, indent = '', marker, rest = ''] = LIST_ITEM.exec(line) ?? []
  if (!marker) return createElement('p', '', ...renderInline(line))
  const item = createElement(
    'p',
    'item',
    createElement('span', '', marker),
    createElement('span', '', ...renderInline(rest)),
  )
  item.style.setProperty('--depth', String(indent.length / INDENT_WIDTH))
  return item
}

function renderBlocks(text: string): HTMLElement[] {
  const lines = text.split('\n')
  const elements: HTMLElement[] = []
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? ''
    const indent = FENCE.exec(line)?.[1]
    if (indent !== undefined) {
      const closeIndex = lines.indexOf(line, index + 1)
      const codeLines = lines.slice(index + 1, (index = closeIndex < 0 ? lines.length : closeIndex))
      elements.push(
        createElement(
          'pre',
          '',
          codeLines.map((codeLine) => codeLine.slice(indent.length)).join('\n'),
        ),
      )
    } else if (line.trim()) elements.push(renderLine(line))
  }
  return elements
}

export function setMarkdown(target: HTMLElement, text = ''): void {
  renderIfChanged(target, text, () => target.replaceChildren(...renderBlocks(text)))
}
