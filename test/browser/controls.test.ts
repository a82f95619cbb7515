import { describe, expect, test } from 'bun:test'
import { addCard } from '../../dev/fake-localix/kanban'
import { createFixture, failWith, registerFixtureCleanup } from '../integration/fixture'
import { hasNoBrowser, submitAndDropResponse, TEST_TIMEOUT_MS, useTabs } from './setup'

registerFixtureCleanup()

describe.skipIf(hasNoBrowser)('controlling a chain', () => {
  const open = useTabs()
  const it = (name, body) => test(name, body, TEST_TIMEOUT_MS)

  it('a mistyped name shows an error, keeps the input, and runs only after confirmation', async () => {
    const fixture = await createFixture()
    const tab = await open(fixture)
    await tab.submitLine('review && /tset')
    await tab.waitForText('/tset is not among', '#refusal')
    expect([await tab.input.inputValue(), await tab.getText('h1'), fixture.getSentLines()]).toEqual(
      ['review && /tset', 'No chain in this chat yet', []],
    )
    await tab.getButton('Run it as read').click()
    await tab.waitForText('Paused at step 2', 'h1')
    expect([await tab.input.inputValue(), fixture.getSentLines()]).toEqual([
      '',
      ['/review', '/tset'],
    ])
  })

  it('the error clears when the input is corrected, and the preview shows the parsed line', async () => {
    const tab = await open(await createFixture())
    await tab.submitLine('review && /tset')
    await tab.waitForText('Did you mean /test', '#refusal')
    await tab.input.fill('review && /test src')
    expect([
      await tab.locate('#refusal').isVisible(),
      await tab.locate('#as-read').isVisible(),
    ]).toEqual([false, false])
    await tab.waitForText('&& /test src', '#reading')
  })

  it('an invalid line does not affect a running chain, and a valid one is appended', async () => {
    const fixture = await createFixture()
    const finish = fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /test')
    const tab = await open(fixture)
    await tab.submitLine('/comit')
    await tab.waitForText('The open chain is unchanged', '#refusal')
    await tab.submitLine('/commit')
    await tab.waitForText('/commit', '#rows')
    await tab.clickButton('Remove /test')
    await tab.waitForText('step 1 of 2', 'h1')
    await finish()
    expect(fixture.getSentLines()).toEqual(['/build', '/commit'])
  })

  it('a chain is replaced only by the button that says so', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/build', failWith('red'))
    await fixture.typeLine('/chain build && /deploy')
    const tab = await open(fixture)
    await tab.input.fill('/review src')
    await tab.getButton('Replace the chain').click()
    await tab.waitForText('Finished', 'h1')
    expect(fixture.getSentLines()).toEqual(['/build', '/review src'])
  })

  it('Skip on a failed card does what its label says', async () => {
    const fixture = await createFixture()
    const cards = [addCard(fixture.chat), addCard(fixture.chat)]
    fixture.onVisiblePrompt('/build', (turn) =>
      turn.text.includes('LX-1') ? failWith('red')(turn) : undefined,
    )
    await fixture.typeLine('/chain board build')
    const tab = await open(fixture)
    await tab.getButton('Skip leaves LX-1 blocked and starts the next card').click()
    await tab.waitForText('1 done, 1 blocked', 'header')
    expect(cards.map(({ status }) => status)).toEqual(['blocked', 'done'])
  })

  it('Stop works while a line waits for Localix', async () => {
    const fixture = await createFixture()
    const finish = fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /deploy')
    const tab = await open(fixture)
    const { promise: slow, resolve } = Promise.withResolvers()
    const { promise: isAsked, resolve: asked } = Promise.withResolvers()
    fixture.host.interceptRequest = (route, forwardRequest) => {
      if (!route.endsWith('/snapshot')) return forwardRequest()
      asked()
      return slow.then(forwardRequest)
    }
    tab.blockedCallCount = 1
    await tab.submitLine('/review src')
    await isAsked
    await tab.getButton(/^Stop/).click()
    await tab.waitForText('Stopped', 'h1')
    resolve()
    await tab.waitForText('You stopped this line', '#refusal')
    await finish()
    expect([fixture.getSentLines(), await tab.input.inputValue()]).toEqual([
      ['/build'],
      '/review src',
    ])
    expect(fixture.getPrintedLines().join()).toContain('Stopped at step 1')
  })

  it('Stop cancels a start request that arrives after it', async () => {
    const fixture = await createFixture()
    const tab = await open(fixture)
    const release = tab.blockAction('start')
    await tab.submitLine('/deploy now')
    await tab.getButton('Stop cancels this start').click()
    await tab.waitForText('Start', '#send')
    release()
    await tab.waitForText('You stopped this line', '#refusal')
    expect(fixture.getSentLines()).toEqual([])
    await tab.input.press('Enter')
    await tab.waitForText('Finished', 'h1')
  })

  it('text typed while a start request is pending is kept', async () => {
    const fixture = await createFixture()
    const tab = await open(fixture)
    const release = tab.blockAction('start')
    await tab.submitLine('/build src')
    await tab.input.pressSequentially(' too')
    await tab.input.press('Enter')
    release()
    await tab.waitForText('Finished', 'h1')
    expect([await tab.input.inputValue(), fixture.getSentLines()]).toEqual([
      '/build src too',
      ['/build src'],
    ])
  })

  it('a line edited after its response was lost does not run twice', async () => {
    const fixture = await createFixture()
    const tab = await open(fixture)
    await submitAndDropResponse(tab, '/deploy one')
    await tab.submitLine('/deploy two')
    await tab.waitForText('had already received', '#refusal')
    expect([await tab.input.inputValue(), fixture.getSentLines()]).toEqual([
      '/deploy two',
      ['/deploy one'],
    ])
  })

  it('Pause waits for the step and can be cancelled, and Resume continues', async () => {
    const fixture = await createFixture()
    const finish = fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /deploy')
    const tab = await open(fixture)
    for (const name of [/^Pause/, /^Continue/, /^Pause/]) await tab.clickButton(name)
    await tab.waitForText('It will pause before the next step')
    await finish()
    await tab.waitForText('Paused at step 2', 'h1')
    await tab.clickButton('Resume runs /deploy and continues')
    await tab.waitForText('Finished', 'h1')
  })

  it('after taking a turn, the user must choose again or skip', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/build', failWith('red'))
    await fixture.typeLine('/chain build && /deploy')
    await fixture.typeLine('I will fix it myself')
    const tab = await open(fixture)
    await tab.getButton(/^Resume/).click()
    await tab.waitForText('Choose Again or Skip', 'header')
    await tab.clickButton(/^Again/)
    await tab.waitForText('Resume', '#controls')
    expect(fixture.getSentLines()).toEqual(['/build', '/build'])
  })

  it('by keyboard: a name is completed, and a second Enter answers no second question', async () => {
    const fixture = await createFixture()
    const tab = await open(fixture)
    const { keyboard } = tab.page
    await tab.input.focus()
    await keyboard.type('/as')
    await tab.waitForText('Wait for your yes or no', '#names')
    await keyboard.press('Tab')
    await keyboard.type('One? && /ask Two? && /dep')
    await tab.waitForText('/deploy', '#names')
    for (const key of ['ArrowDown', 'Enter']) await keyboard.press(key)
    expect(await tab.input.inputValue()).toBe('/ask One? && /ask Two? && /deploy ')
    await keyboard.press('Enter')
    await tab.waitForText('It asks you: One?', 'header')
    await tab.advanceTime()
    while (!(await tab.locate('.yes:focus').count())) await keyboard.press('Shift+Tab')
    await keyboard.press('Enter')
    await tab.waitForText('It asks you: Two?', 'header')
    await keyboard.press('Enter')
    expect(await tab.locate('h1:focus').count()).toBe(1)
    await tab.advanceTime()
    await fixture.host.advanceTime(1_000)
    await tab.getButton(/^No/).press('Enter')
    await tab.waitForText('Ended because you answered no', 'h1')
    expect(fixture.getSentLines()).toEqual([])
  })

  it("the empty tab's examples run in a chat with no skills", async () => {
    const fixture = await createFixture()
    for (const name of fixture.host.skills.keys())
      if (!name.startsWith('chain:')) fixture.host.skills.delete(name)
    const tab = await open(fixture)
    const examples = await tab.locate('#empty button code').allInnerTexts()
    await tab.locate('#empty button').first().click()
    expect([await tab.input.inputValue(), examples.length]).toEqual([examples[0], 5])
    for (const text of examples) {
      expect(await fixture.invokeAction('start', { requestId: text.slice(0, 20), text })).toEqual(
        {},
      )
      if (text.startsWith('/ask')) await fixture.typeLine('/chain yes')
      expect((await fixture.invokeAction('state', {})).run.headline).toBe('Finished')
    }
  })
})
