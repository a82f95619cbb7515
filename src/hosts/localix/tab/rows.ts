// Renders the list of steps, iterations, items and cards, and scrolls to the current step.
import type { PageLink, RowDetail, RowView } from '../../../messages/tab/rows'
import type { RunView } from '../../../messages/tab/run-view'
import { tabStrings } from '../../../messages/tab/strings'
import { callBackend } from './backend'
import {
  addClickHandler,
  createButton,
  createElement,
  disableBriefly,
  getElement,
  reconcileChildren,
  renderIfChanged,
  setText,
  setVisible,
} from './dom'
import { showControlResult } from './header'
import { renderInline, renderReason, setMarkdown } from './markdown'
import { page, refreshState } from './page-state'
import { setUsage } from './usage-timer'

const list = getElement('#rows')
const body = getElement('#body')
const filter = getElement<HTMLInputElement>('#filter input')
const views = new WeakMap<HTMLElement, RowView>()
let items = new Map<string, HTMLElement>()
let renderedRun: RunView | undefined
let currentItem: HTMLElement | undefined

function createSection(title: string, text: string): HTMLElement {
  const block = createElement('pre', '', text)
  block.tabIndex = 0
  return createElement('section', '', createElement('h2', '', title), block)
}

/** Loads long text one chunk at a time. */
function createFullTextSection(number: number, key: string, first: RowDetail): HTMLElement {
  const section = createSection(tabStrings.detail.text, first.text)
  let { next } = first
  const moreButton = createButton('link', loadNextChunk, tabStrings.detail.more)
  async function loadNextChunk(): Promise<void> {
    const from = next
    const { detail } = await callBackend('detail', { number, key, from })
    if (!detail || from !== next) return
    getElement('pre', section).append(detail.text)
    next = detail.next
    setVisible(moreButton, next)
  }
  setVisible(moreButton, next)
  section.append(moreButton)
  return section
}

async function loadDetail(target: HTMLElement, number: number, row: RowView): Promise<void> {
  const loading = createElement('p', 'facts', tabStrings.detail.loading)
  target.replaceChildren(loading)
  const { detail, refusal } = await callBackend('detail', { number, key: row.key })
  if (!loading.isConnected) return
  if (!detail) return setMarkdown(loading, refusal ?? tabStrings.detail.loadFailed)
  const { text, metadata, reason, output } = detail
  const parts = [
    text !== row.text && createFullTextSection(number, row.key, detail),
    reason?.quote &&
      reason.quote !== row.reason?.quote &&
      createSection(tabStrings.detail.reason, reason.quote),
    output && createSection(tabStrings.detail.output, output),
    createElement('p', 'facts', metadata),
  ]
  target.replaceChildren(...parts.filter((part) => part instanceof HTMLElement))
}

function createRow(): HTMLElement {
  const template = getElement('li', getElement<HTMLTemplateElement>('#row').content)
  const item = template.cloneNode(true) as HTMLElement
  getElement('.open', item).addEventListener('click', () => {
    const { key = '', isOpen } = views.get(item) ?? {}
    page.expansion.opened[key] = !isOpen
    void refreshState()
  })
  addClickHandler(getElement('.remove', item), async () => {
    const step = views.get(item)?.removableStepId
    const seen = renderedRun?.seen
    if (step !== undefined && seen)
      await showControlResult(await callBackend('remove', { step, seen }))
  })
  return item
}

function updateRow(item: HTMLElement, row: RowView): void {
  const removeButton = getElement('.remove', item)
  Object.assign(item.dataset, { state: row.state, kind: row.kind })
  item.style.setProperty('--depth', String(row.depth))
  item.ariaLevel = String(row.depth + 1)
  item.ariaCurrent = row.isCurrent ? 'step' : null
  getElement('.open', item).ariaExpanded = String(row.isOpen)
  setText(getElement('.op', item), row.op)
  setText(getElement('.round', item), row.iterationLabel)
  setText(getElement('.text', item), row.text)
  getElement('.text', item).classList.toggle('command', row.isCommand && row.kind !== 'card')
  setText(getElement('.label', item), row.label)
  getElement('.reason', item).replaceChildren(...(row.reason ? renderReason(row.reason) : []))
  if (row.changes) getElement('.reason', item).append(createElement('div', '', row.changes))
  setVisible(removeButton, row.removableStepId)
  const scope = row.repeatScope ? tabStrings.formatRepeatScope(row.repeatScope) : ''
  setText(getElement('small', removeButton), scope)
  removeButton.ariaLabel = removeButton.title = `${tabStrings.remove} ${row.text} ${scope}`.trim()
}

function renderRow(item: HTMLElement, row: RowView, number: number): void {
  const detail = getElement('.detail', item)
  const isDetailed = row.hasDetail && page.expansion.opened[row.key] === true
  views.set(item, row)
  renderIfChanged(item, { ...row, ms: 0 }, () => updateRow(item, row))
  setUsage(getElement('.spent', item), row, row.state === 'running')
  setVisible(detail, isDetailed)
  renderIfChanged(
    detail,
    isDetailed && row.state,
    () => isDetailed && void loadDetail(detail, number, row),
  )
}

function renderPageLink(item: HTMLElement, link: PageLink): void {
  const goToPage = async (): Promise<void> => {
    page.expansion.pages[link.list] = link.from
    await refreshState()
    getElement('#rows .page').scrollIntoView({ block: 'nearest' })
  }
  item.style.setProperty('--depth', String(link.depth))
  renderIfChanged(item, link, () =>
    item.replaceChildren(createButton('link', goToPage, ...renderInline(link.text))),
  )
}

function isInViewport(item: HTMLElement): boolean {
  const [itemRect, viewportRect] = [item.getBoundingClientRect(), body.getBoundingClientRect()]
  return itemRect.bottom > viewportRect.top && itemRect.top < viewportRect.bottom
}

function renderItems({ rows, number }: RunView): Map<string, HTMLElement> {
  const entries = rows.map((row): [string, HTMLElement] => {
    const key = `${number}:${row.key}`
    const item = items.get(key) ?? ('list' in row ? createElement('li', 'page') : createRow())
    if ('list' in row) renderPageLink(item, row)
    else renderRow(item, row, number)
    return [key, item]
  })
  return new Map(entries)
}

/** False while the user has scrolled the current row out of view. */
let isAutoScrolling = true

function scrollToCurrent(isNewRun: boolean): void {
  const previous = currentItem
  currentItem = list.querySelector<HTMLElement>('[aria-current]') ?? undefined
  if (isNewRun) body.scrollTop = 0
  if (isNewRun || (isAutoScrolling && currentItem !== previous))
    currentItem?.scrollIntoView({ block: 'center' })
}

/** Returns the vertical position of each visible remove button. */
export function getRemoveButtonPositions(): Map<HTMLElement, number> {
  const buttons = list.querySelectorAll<HTMLElement>('.remove:not([hidden])')
  return new Map(Array.from(buttons, (button) => [button, button.getBoundingClientRect().top]))
}

/** Briefly disables each remove button that moved, since a click may be meant for another. */
export function disableMovedButtons(previous: ReadonlyMap<HTMLElement, number>): void {
  if (previous.size === 0) return
  for (const [button, top] of getRemoveButtonPositions())
    if (previous.get(button) !== top) disableBriefly(button)
}

export function renderRows(): void {
  const run = page.state?.run
  list.classList.toggle('stale', page.error !== undefined)
  if (run === renderedRun) return
  const isNewRun = run?.number !== renderedRun?.number
  renderedRun = run
  items = run ? renderItems(run) : new Map()
  reconcileChildren(list, [...items.values()])
  setVisible(getElement('#filter'), run?.hasManyIterations)
  filter.checked = page.expansion.hidesDone
  scrollToCurrent(isNewRun)
}

body.addEventListener('scroll', () => (isAutoScrolling = !currentItem || isInViewport(currentItem)))
filter.addEventListener('change', () => {
  page.expansion = { ...page.expansion, pages: {}, hidesDone: filter.checked }
  void refreshState()
})
addClickHandler(getElement('#current'), async () => {
  const opened = Object.entries(page.expansion.opened).filter(([, isOpen]) => isOpen)
  page.expansion = { ...page.expansion, opened: Object.fromEntries(opened), pages: {} }
  await refreshState()
  currentItem?.scrollIntoView({ block: 'center' })
  currentItem?.querySelector('button')?.focus()
})
