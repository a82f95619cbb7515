import { describe, expect, test } from 'bun:test'
import { addCard } from '../../dev/fake-localix/kanban'
import {
  createFixture,
  expectToContainAll,
  failWith,
  registerFixtureCleanup,
} from '../integration/fixture'
import { hasNoBrowser, TEST_TIMEOUT_MS, useTabs } from './setup'

registerFixtureCleanup()

describe.skipIf(hasNoBrowser)('watching a chain', () => {
  const open = useTabs()
  const it = (name, body) => test(name, body, TEST_TIMEOUT_MS)

  it('a finished board run names each card, why one is blocked and what the rest wait for', async () => {
    const fixture = await createFixture()
    for (const title of ['Log in', 'Log out']) addCard(fixture.chat, { title })
    addCard(fixture.chat, { title: 'Remember me', dependsOn: ['LX-2'] })
    fixture.onVisiblePrompt('/build', (turn) =>
      turn.text.includes('Log out') ? failWith('no session store')(turn) : undefined,
    )
    await fixture.typeLine('/chain board build || /note')
    await fixture.host.advanceTime(10_000)
    const tab = await open(fixture)
    expect(await tab.getRow('LX-1: Log in').innerText()).toContain('Done')
    expectToContainAll(await tab.getRow('LX-2: Log out').innerText(), 'Blocked', 'no session store')
    expect(await tab.getRow('LX-3: Remember me').innerText()).toContain('It depends on LX-2')
    await tab.getButton('LX-2: Log out').click()
    await tab.waitForText('/note')
  })

  it('a retry that passed on its third check shows its checks and repairs', async () => {
    const fixture = await createFixture()
    let checks = 0
    fixture.onVisiblePrompt('/test', (turn) =>
      ++checks < 3 ? failWith(`red ${checks}`)(turn) : undefined,
    )
    await fixture.typeLine('/chain retry 5 /test || /fix')
    const tab = await open(fixture)
    expect((await tab.locate('.row .what').allInnerTexts()).map((text) => text.trim())).toEqual([
      'Up to 5 checks',
      'Check 1 /test',
      'Repair 1 /fix',
      'Check 2 /test',
      'Repair 2 /fix',
      'Check 3 /test',
    ])
    expectToContainAll(await tab.getRow('Check 2').innerText(), 'Failed', 'red 2')
  })

  it('a failed check shows its failing line, and opens to its output', async () => {
    const fixture = await createFixture()
    await fixture.typeLine(
      `/chain sh for i in {1..30}; do echo "ok $i - a cart adds up its prices"; done; echo "not ok $((30+1)) - tax"; exit 1`,
    )
    const tab = await open(fixture)
    await tab.waitForText('not ok 31 - tax', 'header')
    expect(await tab.getText('.reason')).not.toContain('ok 1 ')
    await tab.getButton(/Failed/).click()
    await tab.waitForText('ok 1 - a cart', '.detail')
  })

  it('the failing line is shown instead of passing lines, even after an introduction', async () => {
    const fixture = await createFixture()
    const passing = Array.from({ length: 20 }, (_, i) => `ok ${i} - a cart adds up its prices`)
    fixture.onVisiblePrompt(
      '/test',
      failWith(['Command failed:', ...passing, 'not ok - tax', ...passing].join('\n')),
    )
    await fixture.typeLine('/chain test')
    const tab = await open(fixture)
    expect(await tab.getText('#notes')).toBe('It failed: Command failed: … not ok - tax …')
  })

  it('text is displayed in logical order', async () => {
    const fixture = await createFixture()
    addCard(fixture.chat, { title: 'Drop \u202eevil' })
    await fixture.typeLine('/chain board build')
    const tab = await open(fixture)
    expect(await tab.getText('#rows')).toContain('LX-1: Drop evil')
  })

  it('the view of an earlier run shows when the current chain needs the user', async () => {
    const fixture = await createFixture()
    await fixture.typeLine('/chain review src')
    const finish = fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /ask Ship it?')
    const tab = await open(fixture)
    await tab.getButton('Earlier runs (1)').click()
    await tab.getButton('/review src').click()
    await tab.waitForText('An earlier run', 'header')
    expect(await tab.getText('header')).not.toContain('waits for you')
    await finish()
    await tab.waitForText('The open chain needs your input', 'header')
  })

  it('the header of a finished run names a step that failed on the way', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/test', failWith('red'))
    await fixture.typeLine('/chain build && /test ; /note')
    const tab = await open(fixture)
    expectToContainAll(
      await tab.getText('header'),
      'Finished',
      'Failed, and ignored because of ;: /test',
    )
  })

  it('a long step expands to its full text, one page at a time', async () => {
    const fixture = await createFixture()
    const texts = ['a'.repeat(4_990), '語'.repeat(25_000)].map((text) => `/note ${text} the end`)
    await fixture.typeLine(`/chain ${texts.join(' && ')}`)
    const tab = await open(fixture)
    await tab.getButton('/note aaa').click()
    await tab.waitForText(texts[0], '.detail')
    await tab.getButton('/note 語').click()
    await tab.getButton('Show more').click()
    await tab.waitForText(texts[1], '.detail')
  })

  it('a pause at step 30 of 40 is scrolled into view with its buttons, and the list keeps following', async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/note 30', failWith('red'))
    fixture.blockTurn('/note 40')
    await fixture.typeLine(
      `/chain ${Array.from({ length: 40 }, (_, i) => `/note ${i + 1}`).join(' && ')}`,
    )
    await fixture.host.advanceTime(10_000)
    const tab = await open(fixture)
    const expectVisible = async (step) => {
      const [row, list] = await Promise.all([
        tab.getRow(step).boundingBox(),
        tab.locate('#body').boundingBox(),
      ])
      expect([row.y >= list.y, row.y + row.height <= list.y + list.height]).toEqual([true, true])
    }
    await expectVisible('/note 30')
    expect((await tab.getButton(/^Skip/).boundingBox()).y).toBeWithin(0, 300)
    await tab.getButton(/^Skip/).click()
    await tab.waitForText('step 40 of 40', 'h1')
    await expectVisible('/note 40')
  })

  it('the header says so when the app is off, and recovers', async () => {
    const fixture = await createFixture()
    fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /deploy')
    const tab = await open(fixture)
    fixture.host.app.disable()
    await tab.waitForText('Lost the connection', 'h1')
    expect(await tab.getText('header')).toContain('not enabled')
    expect(await tab.locate('main').evaluate(() => document.getAnimations().length)).toBe(0)
    await fixture.host.app.load()
    await tab.waitForText('Chain was disabled', 'header')
  })

  it('the header says so within seconds when a call hangs, and Stop is still there', async () => {
    const fixture = await createFixture()
    fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /deploy')
    const tab = await open(fixture)
    const release = tab.blockAction('state')
    for (let i = 0; i < 8; i++) await tab.advanceTime(500)
    expect(await tab.getText('h1')).toContain('Lost the connection')
    expect(await tab.locate('.control').allInnerTexts()).toEqual(['Stop ends the chain'])
    release()
    await tab.waitForText('Running', 'h1')
  })

  it("a reason's backticks show as code, and its markup stays text", async () => {
    const fixture = await createFixture()
    fixture.onVisiblePrompt('/build', failWith('`npm test` fails in <img src=x> **here**'))
    await fixture.typeLine('/chain build')
    const tab = await open(fixture)
    expect(await tab.getText('#notes')).toBe('It failed: npm test fails in <img src=x> **here**')
    expect(await tab.getText('#notes code')).toBe('npm test')
    expect(await tab.getText()).not.toContain('`')
  })

  it('an unchanged run is not resent or re-rendered, and its elapsed time keeps counting', async () => {
    const fixture = await createFixture()
    fixture.blockTurn('/test')
    await fixture.typeLine('/chain build && /test')
    await fixture.host.advanceTime(10_000)
    const tab = await open(fixture)
    const before = await tab.getText('#totals')
    await tab.getRow('/build').evaluate((row) => {
      window.changes = 0
      const options = { subtree: true, childList: true, attributes: true, characterData: true }
      new MutationObserver(() => window.changes++).observe(row, options)
    })
    while (tab.calls.length < 4) await tab.advanceTime()
    expect(tab.calls.slice(1).map(({ answer }) => answer.isUnchanged)).not.toContain(undefined)
    expect(await tab.locate('main').evaluate(() => window.changes)).toBe(0)
    expect(await tab.getText('#totals')).not.toBe(before)
  })

  it('many items come a page at a time, and those that are done can be hidden', async () => {
    const fixture = await createFixture({ transportKind: 'direct' })
    fixture.host.outputs.set('usage', (item) => ({ tone: item === '130' ? 'error' : 'neutral' }))
    await fixture.typeLine('/chain sh seq 130 | /each /usage $ITEM')
    await fixture.host.advanceTime(60_000)
    const tab = await open(fixture)
    expect(await tab.locate('[data-kind=item]').count()).toBe(30)
    await tab.getButton('100 earlier').click()
    await tab.waitForText('30 more')
    await tab.frame.getByLabel('Hide those that are done').check()
    await tab.waitForText('/usage 130', '#rows')
    expect(await tab.locate('[data-kind=item]').count()).toBe(1)
  })

  it('an earlier run opens, and the open chain can still be stopped', async () => {
    const fixture = await createFixture()
    await fixture.typeLine('/chain review src && /commit')
    fixture.blockTurn('/build')
    await fixture.typeLine('/chain build && /deploy')
    const tab = await open(fixture)
    await tab.getButton('Earlier runs (1)').click()
    await tab.getButton('/review src && /commit').click()
    await tab.waitForText('/review src', '#rows')
    await tab.getButton(/^Stop/).click()
    await tab.getButton('Back to the latest run').click()
    await tab.waitForText('Stopped', 'h1')
  })

  for (const scheme of ['light', 'dark'])
    it(`nothing is wider than 300 px in the ${scheme} theme`, async () => {
      const fixture = await createFixture()
      const word = 'w'.repeat(300)
      fixture.onVisiblePrompt('/fix', failWith(word))
      await fixture.typeLine(
        `/chain (/build && (/retry 2 /fix ${word} || /note)) && /deploy ${word}`,
      )
      const tab = await open(fixture, { scheme })
      await tab.submitLine(`/${'x'.repeat(90)} ${word}`)
      await tab.waitForText('is not among', '#refusal')
      const overflows = await tab
        .locate('html, header, #about, #body, footer, #refusal')
        .evaluateAll((all) => all.map((one) => one.scrollWidth - one.clientWidth))
      expect(overflows).toEqual([0, 0, 0, 0, 0, 0])
    })
})
