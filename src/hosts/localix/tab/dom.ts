// DOM helpers. Text is inserted only as text nodes.

export function getElement<T extends HTMLElement>(
  selector: string,
  root: ParentNode = document,
): T {
  const element = root.querySelector<T>(selector)
  if (!element) throw new Error(`The page has no ${selector}`)
  return element
}

/** Bidirectional controls would display a command in a different order than it executes. */
const stripBidiControls = (text: string): string =>
  text.replace(/[\u202a-\u202e\u2066-\u2069]/g, '')

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag)
  if (className) element.className = className
  element.append(
    ...children.map((child) => (typeof child === 'string' ? stripBidiControls(child) : child)),
  )
  return element
}

const renderedInputs = new WeakMap<Element, string>()

/**
 * Renders only if `inputs` changed, which preserves selections and keeps live regions silent.
 */
export function renderIfChanged(target: Element, inputs: unknown, render: () => void): void {
  const json = JSON.stringify([inputs])
  if (renderedInputs.get(target) === json) return
  renderedInputs.set(target, json)
  render()
}

export function setText(target: HTMLElement, text = ''): void {
  const sanitized = stripBidiControls(text)
  if (target.textContent !== sanitized) target.textContent = sanitized
}

export function setVisible(target: HTMLElement, isVisible: unknown): void {
  if (target.hidden === Boolean(isVisible)) target.hidden = !isVisible
}

/**
 * Ignores the second click of a double click, which may hit another button or the next pause.
 */
export function addClickHandler(target: HTMLElement, handler: () => unknown): void {
  target.addEventListener('click', ({ detail }) => {
    if (detail <= 1 && target.ariaDisabled !== 'true') void handler()
  })
}

/** The approximate time that a user needs to notice a change before clicking. */
export const REACTION_TIME_MS = 500

const enableTimers = new WeakMap<HTMLElement, ReturnType<typeof setTimeout>>()

/** Disables a button that just appeared or moved, since a click may be meant for another. */
export function disableBriefly(target: HTMLElement): void {
  target.ariaDisabled = 'true'
  clearTimeout(enableTimers.get(target))
  enableTimers.set(
    target,
    setTimeout(() => (target.ariaDisabled = null), REACTION_TIME_MS),
  )
}

export function createButton(
  className: string,
  handler: () => unknown,
  ...children: (Node | string)[]
): HTMLElement {
  const element = createElement('button', className, ...children)
  element.type = 'button'
  addClickHandler(element, handler)
  return element
}

/** Makes `items` the children of `list`, without moving those already in position. */
export function reconcileChildren(list: HTMLElement, items: readonly HTMLElement[]): void {
  const retained = new Set<Element>(items)
  const hadFocus = list.contains(document.activeElement)
  for (const child of Array.from(list.children)) if (!retained.has(child)) child.remove()
  let next = list.firstElementChild
  for (const item of items) {
    if (item === next) next = next.nextElementSibling
    else list.insertBefore(item, next)
  }
  // Focuses the headline, so that a second Enter cannot press the replacement button.
  if (hadFocus && !list.contains(document.activeElement)) getElement('#headline').focus()
}
