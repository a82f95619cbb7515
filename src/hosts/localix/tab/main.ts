// The entry point of the Chain tab.
import { localix } from './backend'
import { getElement, setVisible } from './dom'
import { renderHeader } from './header'
import { renderInputBox } from './input-box'
import { page, startPolling } from './page-state'
import { disableMovedButtons, getRemoveButtonPositions, renderRows } from './rows'
import { renderRunList } from './run-list'

localix.ready()
startPolling(() => {
  const buttonPositions = getRemoveButtonPositions()
  renderHeader()
  renderInputBox()
  setVisible(getElement('#empty'), page.state && !page.state.run)
  renderRunList()
  renderRows()
  disableMovedButtons(buttonPositions)
})
