// The playground's page script. With `&alone` in the URL it shows only the tab, for tests.
import {
  createButton,
  createElement,
  getElement,
  reconcileChildren,
  renderIfChanged,
  setText,
  setVisible,
} from '../../src/hosts/localix/tab/dom'
import { setMarkdown } from '../../src/hosts/localix/tab/markdown'

const REFRESH_MS = 400
/** Matches Localix's timeout for a UI action. */
const ACTION_TIMEOUT_MS = 15_000

const query = new URLSearchParams(location.search)
const frame = getElement('iframe')
const chats = getElement('#chats')
const composer = getElement('#composer')
const rows = new Map()

async function callServer(name, body = {}) {
  const request = { method: 'POST', body: JSON.stringify(body) }
  const { result, error } = await (
    await fetch(`/${name}?token=${query.get('token')}`, request)
  ).json()
  if (error) throw new Error(error)
  return result
}

const showError = (error) => setText(getElement('#fault'), `That did not work: ${error.message}`)
const runAction = (name, body, onError = showError) =>
  callServer(name, body).then(() => setText(getElement('#fault')), onError)

/** Bridge calls that the Localix window handles without the backend. */
const WINDOW_ACTIONS = {
  getContext: () => ({ sessionId: query.get('chat') ?? 'LOCALIX-1' }),
  getViewState: () => JSON.parse(sessionStorage.getItem('view')),
  setViewState: (value) => sessionStorage.setItem('view', JSON.stringify(value)),
}

/** Number of pending backend calls from the tab. Browser tests wait on it. */
window.pendingCallCount = 0
addEventListener('message', async ({ source, data, ports: [port] }) => {
  if (source !== frame.contentWindow) return
  const { name, body } = data
  if (name !== 'callBackend') return port.postMessage({ result: WINDOW_ACTIONS[name](body) })
  const timer = setTimeout(
    () => port.postMessage({ error: 'The request timed out.' }),
    ACTION_TIMEOUT_MS,
  )
  window.pendingCallCount++
  const toErrorResponse = (error) => ({ error: error.message })
  port.postMessage(await callServer('tab', body).then((result) => ({ result }), toErrorResponse))
  window.pendingCallCount--
  clearTimeout(timer)
})

function renderMessage({ id, kind, who, text }) {
  const row =
    rows.get(id) ??
    createElement('article', kind, createElement('small', '', who), createElement('div', ''))
  if (kind === 'user') setText(row.lastChild, text)
  else setMarkdown(row.lastChild, text)
  rows.set(id, row)
  return row
}

function renderTranscript(all) {
  const log = getElement('#transcript')
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40
  reconcileChildren(log, all.map(renderMessage))
  if (isAtEnd) log.scrollTop = log.scrollHeight
}

function renderList(selector, items, renderItem) {
  const list = getElement(selector)
  renderIfChanged(list, items, () => list.replaceChildren(...items.map(renderItem)))
}

function renderNotice({ message, detail }) {
  return createElement(
    'details',
    '',
    createElement('summary', '', message),
    createElement('pre', '', detail),
  )
}

function renderFaultButton({ name, isNext }) {
  const faultButton = createButton('', () => runAction('fault', { name }), name)
  faultButton.ariaPressed = String(isNext)
  return faultButton
}

function renderPage(state) {
  const shown = chats.value
  setText(getElement('#directory'), state.directory)
  setText(getElement('#changes'), state.changes)
  setText(getElement('#activity'), state.activity)
  setText(getElement('#toggle'), state.isEnabled ? 'Turn Chain off' : 'Turn Chain on')
  setVisible(getElement('#stop'), state.activity)
  renderList('#chats', state.chats, ({ id, label }) => new Option(label, id, false, id === shown))
  renderList('#recipes', state.recipes, ({ title, line }) => new Option(title, line))
  renderList('#faults', state.faults, renderFaultButton)
  renderList('#notices', state.notices, renderNotice)
  renderList('#cards', state.cards, ({ title, facts }) =>
    createElement('p', '', title, createElement('small', '', facts)),
  )
  renderTranscript(state.rows)
}

async function refreshPage() {
  await callServer('state', { chat: chats.value }).then(renderPage, showError)
  setTimeout(refreshPage, REFRESH_MS)
}

function onEnter(field, name) {
  field.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return
    event.preventDefault()
    const text = field.value
    const restoreInput = (error) => (showError(error), (field.value ||= text))
    if (text.trim()) void runAction(name, { chat: chats.value, text }, restoreInput)
    field.value = ''
  })
}

onEnter(composer, 'type')
onEnter(getElement('#card'), 'card')
for (const one of document.querySelectorAll('[data-call]'))
  one.addEventListener('click', () => runAction(one.dataset.call, { chat: chats.value }))
getElement('#recipes').addEventListener('change', ({ target }) => (composer.value = target.value))

if (query.has('alone')) getElement('#all').className = 'alone'
else void refreshPage()
frame.srcdoc = await callServer('frame')
