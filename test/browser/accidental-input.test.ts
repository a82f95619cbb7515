import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../dev/fake-localix/chat'
import { addCard } from '../../dev/fake-localix/kanban'
import { createFixture, failWith, registerFixtureCleanup } from '../integration/fixture'
import { hasNoBrowser, submitAndDropResponse, TEST_TIMEOUT_MS, useTabs } from './setup'

registerFixtureCleanup()

describe.skipIf(hasNoBrowser)('accidental clicks and keystrokes', () => {
  const open = useTabs()
  const it = (name, body) => test(name, body, TEST_TIMEOUT_MS)
  /** Waits for the page's next render, without advancing the clock further. */
  const waitForRender = async (tab, text) => {
    while (!(await tab.getText('h1')).includes(text)) await tab.advanceTime(250)
  }

  it('steps typed for a running chain do not start if the chain ends before they are submitted', async () => {
    const fixture = await createFixture()
    addCard(fixture.chat)
    fixture.onVisiblePrompt('/build', failWith('red'))
    const finish = fixture.blockTurn('/note')
    await fixture.typeLine('/chain board build || /note')
    const tab = await open(fixture)
    await tab.input.fill('/deploy')
    await finish()
    await tab.waitForText('cards that are not done', 'h1')
    for (const key of ['Enter', 'Enter']) await tab.input.press(key)
    await tab.advanceTime(600)
    expect(await tab.getText('#refusal')).toContain('changed while you wrote')
    expect(fixture.getSentLines()).toEqual(['/build', '/note'])
    await tab.input.press('Enter')
    await tab.waitForText('/deploy', '#rows')
  })

  it('a Yes button that appears under a click meant for Stop ignores the click', async () => {
    const fixture = await createFixture()
    const finish = fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /ask Wipe it? && /deploy')
    const tab = await open(fixture)
    await finish()
    await waitForRender(tab, 'Paused')
    await tab.getButton(/^Yes/).click({ force: true })
    await tab.advanceTime()
    expect(fixture.getSentLines()).toEqual(['/build'])
    await tab.clickButton(/^Yes/)
    await tab.waitForText('Finished', 'h1')
  })

  it('a remove button that has just moved ignores clicks', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/test', failWith('red'))
    const finish = fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /test && /ask Ship it? && /deploy')
    const tab = await open(fixture)
    await finish()
    await waitForRender(tab, 'Paused')
    await tab.getButton('Remove /ask').click({ force: true })
    await tab.advanceTime(1_100)
    expect(await tab.getText('h1')).toContain('of 4')
  })

  it('removing a step inside a card warns that it is removed for all cards', async () => {
    const fixture = await createFixture()
    addCard(fixture.chat)
    fixture.blockTurn('/build')
    await fixture.typeLine('/chain board build && /test')
    const tab = await open(fixture)
    expect(await tab.getButton('Remove /test for all cards').innerText()).toContain('for all cards')
  })

  it('Tab pressed before the names have loaded completes a name and activates no button', async () => {
    const fixture = await createFixture()
    fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /test')
    const tab = await open(fixture)
    const { keyboard } = tab.page
    await tab.input.pressSequentially('/dep')
    await keyboard.press('Tab')
    await tab.advanceTime()
    await keyboard.type('it now')
    expect([await tab.input.inputValue(), fixture.getSentLines()]).toEqual([
      '/deploy it now',
      ['/build'],
    ])
    await keyboard.press('Tab')
    expect(await tab.getText('button:focus')).toBe('Add')
  })

  it('the suggested fix replaces a line that is awaiting confirmation', async () => {
    const fixture = await createFixture()
    await fixture.typeLine('/chain build && /tset')
    const tab = await open(fixture)
    await tab.submitLine('/chain build && /test')
    await tab.waitForText('Finished', 'h1')
    expect(fixture.getSentLines()).toEqual(['/build', '/test'])
  })

  it('a suggested fix does not replace a chain that was resumed in the meantime', async () => {
    const fixture = await createFixture()
    fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /tset')
    const tab = await open(fixture)
    await fixture.typeLine('/chain resume')
    await tab.submitLine('build && /test')
    await tab.waitForText('has changed', '#refusal')
    expect(await tab.getText('#rows')).toContain('/tset')
  })

  it("a chat's draft survives closing the tab, until it is submitted", async () => {
    const fixture = await createFixture()
    const tab = await open(fixture)
    await tab.input.fill('/review src')
    await tab.reopenTab('LOCALIX-9')
    expect(await tab.input.inputValue()).toBe('')
    await tab.input.fill('/note')
    await tab.reopenTab()
    expect(await tab.input.inputValue()).toBe('/review src')
    await tab.input.press('Enter')
    await tab.waitForText('Finished', 'h1')
    await tab.reopenTab()
    expect(await tab.input.inputValue()).toBe('')
  })

  it('a line whose response was lost runs once, even after a reload and two quick Enters', async () => {
    const fixture = await createFixture()
    const tab = await open(fixture)
    await submitAndDropResponse(tab, '/deploy now')
    await tab.reopenTab()
    await tab.waitForText('may have started', '#refusal')
    await tab.input.press('Enter')
    await tab.frame.getByText('had already received').waitFor()
    await tab.input.press('Enter')
    await tab.advanceTime()
    expect(fixture.getSentLines()).toEqual(['/deploy now'])
  })

  it('the input distinguishes options and subcommands from steps, and timestamps a response', async () => {
    const tab = await open(await createFixture())
    await tab.input.fill('--unattended --max-cost 3 build src')
    await tab.waitForText('It is unattended. It pauses after $3.00.', '#reading')
    await tab.input.fill('status')
    await tab.waitForText('adds no step', '#reading')
    await tab.input.press('Enter')
    await tab.waitForText("Chain's reply at", '#reading')
  })

  it('Pause warns when it would end a wait for the provider', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/build', () => endTurnWith('usage-limit'))
    await fixture.typeLine('/chain build && /deploy')
    const tab = await open(fixture)
    await tab.clickButton('Pause stops waiting for the provider')
    await tab.waitForText('stopped waiting', 'header')
  })
})
