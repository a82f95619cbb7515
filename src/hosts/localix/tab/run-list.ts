// The list of earlier runs, which is fetched only when it is expanded.
import type { RunLink } from '../../../messages/tab/run-view'
import { tabStrings } from '../../../messages/tab/strings'
import { callBackend } from './backend'
import {
  addClickHandler,
  createButton,
  createElement,
  getElement,
  renderIfChanged,
  setText,
  setVisible,
} from './dom'
import { renderInline } from './markdown'
import { page, showRun } from './page-state'

const toggle = getElement('#earlier')
const list = getElement('#runs')

async function openRun(number: number | undefined): Promise<void> {
  await showRun(number)
  getElement('#headline').focus()
}

function createRunItem({ number, variant, line, metadata }: RunLink): HTMLElement {
  const parts = [
    createElement('span', 'mark'),
    createElement('code', 'what', line),
    createElement('span', 'facts', metadata),
  ]
  const item = createElement(
    'li',
    '',
    createButton('open', () => openRun(number), ...parts),
  )
  item.dataset.state = variant
  return item
}

async function loadRuns(): Promise<void> {
  const { runs, refusal = tabStrings.noResponse } = await callBackend('runs', {})
  list.replaceChildren(
    ...(runs?.map(createRunItem) ?? [createElement('li', 'problem', ...renderInline(refusal))]),
  )
}

export function renderRunList(): void {
  const { runs = [] } = page.state ?? {}
  const isOpen = toggle.ariaExpanded === 'true'
  setVisible(toggle, runs.length > 1)
  setText(toggle, tabStrings.formatEarlierRuns(runs.length - 1))
  setVisible(getElement('#latest'), page.number !== undefined)
  setVisible(list, isOpen)
  renderIfChanged(list, isOpen && runs, () => isOpen && void loadRuns())
}

toggle.addEventListener('click', () => {
  toggle.ariaExpanded = String(toggle.ariaExpanded !== 'true')
  renderRunList()
})
addClickHandler(getElement('#latest'), () => openRun(undefined))
