import { expect } from 'bun:test'
import { requireCapabilities } from '../define-case'

const defineCase = requireCapabilities('localix')

function waitForNotifications(session, count) {
  return session.waitUntil(`the chat has ${count} notifications`, async () => {
    const notifications = await session.readNotifications()
    return notifications.length === count && notifications
  })
}

export function defineNotificationCases() {
  defineCase('a pause raises one human-input notification until it ends', async (session) => {
    await session.runToOutcome('/chain review && /ask Ship it? && /commit')
    const { title, body } = await session.waitUntil('only the pause is notified', async () => {
      const [first, ...rest] = await session.readNotifications()
      return rest.length === 0 && first?.category === 'human-input' && first
    })
    expect(`${title} ${body}`).toContain('Ship it?')
    await session.runToOutcome('/chain yes')
    await waitForNotifications(session, 0)
    expect(JSON.stringify(await session.readTranscript())).not.toContain('reported a problem')
  })

  defineCase('a replaced chain raises one warning', async (session) => {
    await session.runToOutcome('/chain ask Ship it?')
    await session.runToOutcome('/chain sh true')
    const [notification] = await waitForNotifications(session, 1)
    expect(notification).toMatchObject({
      severity: 'warning',
      title: expect.stringContaining('replaced'),
    })
  })
}
