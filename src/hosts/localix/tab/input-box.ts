// The input box that starts or appends to a chain. It keeps the text until the request
// succeeds.
import { nanoid } from 'nanoid'
import { formatDateTime } from '../../../messages/format/units'
import { tabStrings } from '../../../messages/tab/strings'
import { closeCompletions, handleCompletionKey, requestCompletions } from './autocomplete'
import { type ActionResult, callBackend, createDebouncer } from './backend'
import { addClickHandler, getElement, REACTION_TIME_MS, setText, setVisible } from './dom'
import { loadDraft, type RunContext, saveDraft } from './draft-store'
import { setMarkdown } from './markdown'
import { isStartPending, page, refreshState, renderPage, showRun } from './page-state'

const PREVIEW_DEBOUNCE_MS = 400
/** Localix limits a request to 256 KiB. The other fields fit in the remainder. */
const MAX_LINE_BYTES = 250_000

const input = getElement<HTMLTextAreaElement>('#line')
const previewElement = getElement('#reading')
const debouncePreview = createDebouncer(PREVIEW_DEBOUNCE_MS)
/** The server's interpretation of the line that awaits confirmation. */
let asRead: string | undefined
/** The id of the start request whose response is pending. */
let awaitedRequestId: string | undefined
/** The run that was open when the text was written. */
let draftContext: RunContext | undefined
/** The last warning. An Enter within `REACTION_TIME_MS` of it does not submit. */
let lastWarning: { text: string; shownAtMs: number } | undefined

const getInputMode = (): keyof typeof tabStrings.box =>
  page.state?.open === 'held' ? 'held' : page.state?.seen ? 'open' : 'idle'
const getRunContext = (): RunContext => ({
  seen: page.state?.seen,
  isHeld: getInputMode() === 'held',
})
const isCurrentContext = ({ seen, isHeld }: RunContext): boolean =>
  seen?.run === page.state?.seen?.run && isHeld === getRunContext().isHeld
const persistDraft = (): void =>
  saveDraft({ text: input.value, writtenFor: draftContext, requestId: page.pendingRequestId })

const isTooLong = (text: string): boolean => new Blob([JSON.stringify(text)]).size > MAX_LINE_BYTES

function showReply(reply: ActionResult<'start'>): void {
  debouncePreview()
  asRead = reply.reading
  setMarkdown(getElement('#refusal'), reply.refusal)
  setMarkdown(previewElement, reply.message)
  previewElement.classList.remove('doubtful')
  renderInputBox()
}

function handleInput(): void {
  const text = input.value
  showReply({})
  persistDraft()
  requestCompletions()
  if (!text.trim() || isTooLong(text)) return
  debouncePreview(async (isLatest) => {
    const { message, refusal } = await callBackend('preview', { text })
    if (!isLatest()) return
    previewElement.classList.toggle('doubtful', refusal !== undefined)
    setMarkdown(previewElement, refusal ?? message)
  })
}

/** A reply stays visible after it becomes outdated, so it shows its time. */
const addTimestamp = (message: string | undefined): string | undefined =>
  message && `${tabStrings.formatReplyHeading(formatDateTime(Date.now()))}\n${message}`

function handleStartResult(requestId: string, text: string, response: ActionResult<'start'>): void {
  if (response.transportError) return showReply({ refusal: tabStrings.startUnanswered })
  if (page.pendingRequestId === requestId) page.pendingRequestId = undefined
  if (response.refusal === tabStrings.duplicateRequest)
    lastWarning = { text, shownAtMs: performance.now() }
  if (input.value === text) {
    if (!response.refusal) input.value = ''
    showReply({ ...response, message: addTimestamp(response.message) })
  } else if (response.refusal)
    showReply({ refusal: `${tabStrings.earlierRejected}\n${response.refusal}` })
  else showReply({ message: addTimestamp(response.message) ?? tabStrings.earlierStarted })
}

const isAwaitingResponse = (): boolean =>
  awaitedRequestId !== undefined && awaitedRequestId !== page.cancelledRequestId

/**
 * Reuses the request id, even for edited text, until a response arrives or a stop cancels it.
 */
function getOrCreateRequestId(): string {
  if (!isStartPending()) page.pendingRequestId = undefined
  return (page.pendingRequestId ??= nanoid())
}

const isCancelled = (
  requestId: string,
  { refusal, transportError }: ActionResult<'start'>,
): boolean => page.cancelledRequestId === requestId && Boolean(refusal ?? transportError)

/**
 * Returns true to block the submit: steps meant to follow a run that has ended must not start.
 */
function warnIfContextChanged(text: string): boolean {
  if (lastWarning?.text === text && performance.now() - lastWarning.shownAtMs < REACTION_TIME_MS)
    return true
  if (isStartPending() || !draftContext || isCurrentContext(draftContext)) return false
  draftContext = getRunContext()
  lastWarning = { text, shownAtMs: performance.now() }
  showReply({ refusal: tabStrings.changed })
  return true
}

type SubmitOptions = { replaces?: true; asRead?: string }

function submitInput(options: SubmitOptions = {}): void {
  const text = input.value
  if (!text.trim() || isAwaitingResponse()) return
  closeCompletions()
  if (isTooLong(text)) showReply({ refusal: tabStrings.tooLong })
  else if (!warnIfContextChanged(text)) void sendStartRequest(text, options)
}

async function sendStartRequest(text: string, options: SubmitOptions): Promise<void> {
  const requestId = (awaitedRequestId = getOrCreateRequestId())
  // A retry targets the original run. The server rejects it if that run did not succeed.
  const context = draftContext && !isCurrentContext(draftContext) ? draftContext : getRunContext()
  showReply({})
  persistDraft()
  renderPage()
  const response = await callBackend('start', { requestId, text, ...context, ...options })
  if (awaitedRequestId !== requestId) return
  awaitedRequestId = undefined
  handleStartResult(
    requestId,
    text,
    isCancelled(requestId, response) ? { refusal: tabStrings.stopped } : response,
  )
  persistDraft()
  renderPage()
  await (response.refusal || page.number === undefined ? refreshState() : showRun(undefined))
}

export function renderInputBox(): void {
  const isOpen = page.state?.seen !== undefined
  const labels = tabStrings.box[getInputMode()]
  const hasText = input.value.trim() !== ''
  draftContext = hasText ? (draftContext ?? (page.state && getRunContext())) : undefined
  setText(getElement('#line-label'), labels.label)
  setText(getElement('#hint'), labels.hint)
  setText(getElement('#send'), isAwaitingResponse() ? tabStrings.starting : labels.send)
  getElement('#send').ariaDisabled = String(isAwaitingResponse())
  setVisible(getElement('.send'), hasText)
  setVisible(getElement('#replace'), getInputMode() === 'open')
  setVisible(getElement('#as-read'), asRead && !isOpen)
}

async function restoreDraft(): Promise<void> {
  const draft = await loadDraft()
  if (!draft || input.value) return
  input.value = draft.text
  draftContext = draft.writtenFor
  page.pendingRequestId = draft.requestId
  showReply({ refusal: draft.requestId && tabStrings.restored })
  renderPage()
}

void restoreDraft()
input.addEventListener('input', handleInput)
input.addEventListener('keydown', (event) => {
  if (event.isComposing) return
  if (handleCompletionKey(event)) return event.preventDefault()
  if (event.key !== 'Enter' || event.shiftKey) return
  event.preventDefault()
  if (!event.repeat) submitInput()
})
for (const [selector, getOptions] of [
  ['#send', () => ({})],
  ['#replace', () => ({ replaces: true as const })],
  ['#as-read', () => ({ asRead })],
] as const)
  addClickHandler(getElement(selector), () => (input.focus(), submitInput(getOptions())))
for (const example of document.querySelectorAll<HTMLElement>('#empty button'))
  addClickHandler(example, () => {
    input.value = getElement('code', example).textContent.trim().replace(/\s+/g, ' ')
    input.focus()
    handleInput()
  })
