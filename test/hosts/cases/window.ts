import { expect } from 'bun:test'
import { requireCapabilities } from '../define-case'

const defineCase = requireCapabilities('window')

const getComposer = (page) => page.getByRole('combobox', { name: 'Message' })

async function typeLine(page, line) {
  await getComposer(page).pressSequentially(line)
  await page.keyboard.press('Enter')
}

async function pickAndSend(page, prefix, optionName) {
  await getComposer(page).pressSequentially(prefix)
  await page.getByRole('option', { name: optionName }).first().click()
  await page.getByRole('button', { name: 'Send', exact: true }).click()
}

export function defineWindowCases() {
  defineCase('a chain typed in the composer runs to its end', async (session) => {
    const page = await session.openWindow()
    await typeLine(page, '/chain review src && /sh true && /ask Ship it? && /commit')
    await page.getByRole('main').getByText('Paused at step 3 of 4').waitFor()
    expect(session.getSkillCalls()).toEqual(['review src'])
    await typeLine(page, '/chain yes')
    await page.getByRole('main').getByText('Finished', { exact: true }).waitFor()
    expect(session.getSkillCalls()).toEqual(['review src', 'commit'])
    expect(await page.locator('body').innerText()).not.toContain('reported a problem')
  })

  defineCase('the pickers complete a skill and a built-in command', async (session) => {
    const page = await session.openWindow()
    await pickAndSend(page, '/chain:chain rev', /^\/?review/)
    expect(await session.waitForOutcome()).toStartWith('**Finished')
    expect(session.getSkillCalls()).toEqual(['review'])
    await pickAndSend(page, '/chain:self-command hoo', /^\/?hooks/)
    expect((await session.waitForTurn('has run')).prompt).toContain('/hooks')
  })

  defineCase('the tab starts a chain, and answers its question', async (session) => {
    const page = await session.openWindow()
    await getComposer(page).waitFor()
    await page.getByRole('button', { name: 'Chain (chain mini app)' }).click()
    const tab = page.frameLocator('iframe')
    await tab.getByRole('textbox').fill('/review src && /ask Ship it? && /commit')
    await tab.getByRole('textbox').press('Enter')
    const headline = tab.getByRole('heading')
    await headline.getByText('step 2 of 3').waitFor()
    // A button ignores clicks for 500 ms after it appears.
    await session.waitUntil('the tab accepts Yes', async () => {
      await tab.getByRole('button', { name: /^Yes/ }).evaluateAll(([button]) => button?.click())
      return (await headline.innerText()) === 'Finished'
    })
    expect(session.getSkillCalls()).toEqual(['review src', 'commit'])
  })
}
