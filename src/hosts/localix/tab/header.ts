// Renders the run's status and controls.
import type { ReasonText } from '../../../messages/run/reasons'
import type { ControlView, RunView } from '../../../messages/tab/run-view'
import { tabStrings } from '../../../messages/tab/strings'
import { type ActionResult, callBackend } from './backend'
import {
  createButton,
  createElement,
  disableBriefly,
  getElement,
  reconcileChildren,
  renderIfChanged,
  setText,
  setVisible,
} from './dom'
import { renderInline, renderReason, setMarkdown } from './markdown'
import { isStartPending, page, refreshState, renderPage } from './page-state'
import { setStaticText, setUsage } from './usage-timer'

const errorElement = getElement('#control-problem')
const confirmationElement = createElement('div', 'markdown')
let buttons = new Map<string, HTMLElement>()
/** The state key of the pause at which a plain resume was ambiguous. */
let ambiguousResumeKey: string | undefined

const getRunStateKey = (run: RunView | undefined): string => JSON.stringify([run?.seen, run?.kind])

/** Refreshes the page and shows the error of a control or removal, if there is one. */
export async function showControlResult({
  transportError,
  refusal,
}: ActionResult<'remove'>): Promise<void> {
  setMarkdown(errorElement, transportError ? tabStrings.controlUnanswered : refusal)
  await refreshState()
  setMarkdown(errorElement, transportError ? tabStrings.controlUnanswered : refusal)
}

async function sendControl(
  target: HTMLElement,
  { action }: ControlView,
  run?: RunView,
): Promise<void> {
  if (target.ariaBusy === 'true' && action !== 'stop') return
  target.ariaBusy = 'true'
  const requestId = action === 'stop' ? page.pendingRequestId : undefined
  const response = await callBackend('control', { action, seen: run?.seen, requestId })
  if (response.mustChoose) ambiguousResumeKey = getRunStateKey(run)
  if (requestId && !response.transportError && !response.refusal)
    page.cancelledRequestId = requestId
  await showControlResult(response)
  target.ariaBusy = 'false'
  renderPage()
}

/** Stop needs no current state, so it is offered whenever a run may be active. */
function getVisibleControls(run: RunView | undefined): readonly ControlView[] {
  const hiddenAction = ambiguousResumeKey === getRunStateKey(run) ? 'resume' : 'again'
  const controls = (run?.controls ?? []).filter(({ action }) =>
    page.error ? action === 'stop' : action !== hiddenAction,
  )
  if (controls.length > 0) return controls
  if (page.state?.seen) return [tabStrings.stopOpen]
  return isStartPending() ? [tabStrings.stopStart] : []
}

function renderControls(run: RunView | undefined): void {
  const entries = getVisibleControls(run).map((control): [string, HTMLElement] => {
    const { action, name, description } = control
    // Stop keeps the same element, so that it is never replaced during a click.
    const key = action === 'stop' ? action : action + getRunStateKey(run)
    const button: HTMLElement =
      buttons.get(key) ?? createButton(`control ${action}`, () => sendControl(button, control, run))
    if (action !== 'stop' && buttons.size > 0 && !buttons.has(key)) disableBriefly(button)
    renderIfChanged(button, control, () =>
      button.replaceChildren(
        createElement('b', '', name),
        ' ',
        createElement('span', '', ...renderInline(description)),
      ),
    )
    return [key, button]
  })
  buttons = new Map(entries)
  reconcileChildren(getElement('#controls'), [...buttons.values()])
}

function getNotes(run: RunView | undefined): ReasonText[] {
  const { error, number, state } = page
  if (error) return [error.reason, ...(run ? [{ message: tabStrings.stale }] : [])]
  if (!run || run.confirmationText) return []
  if (number !== run.number) return run.notes
  const needsAttention = state?.seen && state.open !== 'running'
  const attentionNotes = needsAttention ? [{ message: tabStrings.pausedMeanwhile }] : []
  return [{ message: tabStrings.formatStartTime(run.startTime) }, ...run.notes, ...attentionNotes]
}

function getHeadline(run: RunView | undefined): string {
  return (
    page.error?.headline ?? run?.headline ?? (page.state ? tabStrings.empty : tabStrings.connecting)
  )
}

function renderNotes(run: RunView | undefined): void {
  const target = getElement('#notes')
  const notes = getNotes(run)
  setMarkdown(confirmationElement, run?.confirmationText)
  const shellOutput = run && page.state?.shellOutput
  renderIfChanged(target, [notes, shellOutput], () =>
    target.replaceChildren(
      ...notes.map((note) => createElement('p', '', ...renderReason(note))),
      ...(shellOutput ? [createElement('pre', '', shellOutput)] : []),
      confirmationElement,
    ),
  )
  const reason = run?.kind === 'paused' ? target.textContent : ''
  setText(getElement('#announcer'), `${getHeadline(run)}. ${reason}`)
}

let timedRun: RunView | undefined

function renderTotals(run: RunView | undefined): void {
  const totals = getElement('#totals')
  if (!run?.live) setStaticText(totals, run?.totals)
  else if (run !== timedRun) setUsage(totals, run.live, true)
  timedRun = run
}

export function renderHeader(): void {
  const run = page.state?.run
  const freshRun = page.error ? undefined : run
  const header = getElement('#head')
  renderIfChanged(header, getRunStateKey(run), () => setMarkdown(errorElement))
  header.dataset.state = page.error ? 'lost' : (run?.variant ?? 'none')
  setText(getElement('#headline'), getHeadline(run))
  renderTotals(freshRun)
  setVisible(getElement('#current'), freshRun?.step && !freshRun.confirmationText)
  setText(getElement('#current code'), freshRun?.step)
  setText(getElement('#cards'), freshRun?.cards)
  renderNotes(run)
  renderControls(run)
}
