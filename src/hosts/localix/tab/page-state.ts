// The page's state. It polls every second, and receives a full response only after a change.
import type { ReasonText } from '../../../messages/run/reasons'
import type { ExpansionState } from '../../../messages/tab/rows'
import { tabStrings } from '../../../messages/tab/strings'
import type { TabState } from '../handlers/tab-actions'
import { type ActionResult, callBackend } from './backend'
import { updateTimers } from './usage-timer'

const POLL_INTERVAL_MS = 1_000
const RESPONSE_TIMEOUT_MS = 2_500

interface PageState {
  /** The last full response. */
  state?: Partial<TabState>
  /** Set if `state` may be stale. */
  error?: { headline: string; reason: ReasonText }
  /** The number of the earlier run that is displayed, if any. */
  number?: number
  expansion: ExpansionState
  /** The id of the start request that is in flight or whose response was lost. */
  pendingRequestId?: string
  /** The id of the start request that a stop cancelled. */
  cancelledRequestId?: string
}

const createExpansionState = (): ExpansionState => ({ opened: {}, pages: {}, hidesDone: false })

export const page: PageState = { expansion: createExpansionState() }

let render = (): void => {}
let revision: string | undefined
/** Sequence numbers prevent a slow response from replacing a newer one. */
let lastRequestSequence = 0
let lastResponseSequence = 0

export const renderPage = (): void => render()

function getResponseError({ transportError, refusal }: ActionResult<'state'>): PageState['error'] {
  if (transportError)
    return {
      headline: tabStrings.disconnected,
      reason: { message: tabStrings.callFailed, quote: transportError },
    }
  return refusal ? { headline: tabStrings.unreadable, reason: { message: refusal } } : undefined
}

/** Row keys repeat across runs, so `page.expansion` is invalid for another run. */
function isExpansionStale({ run }: Partial<TabState>): boolean {
  const isOther = run?.number !== page.state?.run?.number
  return isOther && JSON.stringify(page.expansion) !== JSON.stringify(createExpansionState())
}

function applyResponse(response: ActionResult<'state'>): void {
  const hadError = page.error !== undefined
  page.error = getResponseError(response)
  revision = response.revision
  if (response.isUnchanged) return hadError ? render() : updateTimers()
  if (!page.error && isExpansionStale(response)) return void showRun(page.number)
  if (!page.error) page.state = response
  render()
}

async function fetchState(): Promise<void> {
  const sequence = ++lastRequestSequence
  const response = await callBackend('state', { ...page.expansion, number: page.number, revision })
  if (sequence < lastResponseSequence) return
  lastResponseSequence = sequence
  applyResponse(response)
}

/** Fetches the full state after a user action, and discards responses to earlier requests. */
export function refreshState(): Promise<void> {
  revision = undefined
  lastResponseSequence = lastRequestSequence + 1
  return fetchState()
}

export function showRun(number: number | undefined): Promise<void> {
  page.number = number
  page.expansion = createExpansionState()
  return refreshState()
}

function pollState(): void {
  if (document.hidden && page.state) return void setTimeout(pollState, POLL_INTERVAL_MS)
  let hasTimedOut = false
  const timeoutTimer = setTimeout(() => {
    hasTimedOut = true
    page.error = { headline: tabStrings.disconnected, reason: { message: tabStrings.noResponse } }
    revision = undefined
    render()
    pollState()
  }, RESPONSE_TIMEOUT_MS)
  void fetchState().then(() => {
    clearTimeout(timeoutTimer)
    if (!hasTimedOut) setTimeout(pollState, POLL_INTERVAL_MS)
  })
}

export function startPolling(onChange: () => void): void {
  render = onChange
  render()
  pollState()
}

export const isStartPending = (): boolean =>
  page.pendingRequestId !== undefined && page.pendingRequestId !== page.cancelledRequestId
