import { expect } from 'bun:test'
import { defineCase, requireCapabilities } from '../define-case'

export function defineTimeoutCases() {
  defineCase('/timeout stops a hung turn, and || handles the failure', async (session) => {
    session.blockSkill('review')
    await session.runToOutcome('/chain timeout 5s /review && /commit || /fix')
    expect(session.getSkillCalls()).toEqual(['review', 'fix'])
    expect(session.turns.at(-1).prompt).toContain('Timed out after 5s')
  })

  defineCase('/timeout stops a hung fork', async (session) => {
    session.blockSkill('audit')
    await session.runToOutcome('/chain timeout 5s /audit && /commit || /fix')
    expect(session.getSkillCalls()).toEqual(['audit', 'fix'])
  })

  defineCase('/timeout stops a hung sub-agent', async (session) => {
    session.scriptSkill('review', async (turn) => {
      await turn.startSubagent({ isHung: true })
    })
    await session.runToOutcome('/chain timeout 5s /review && /commit || /fix')
    expect(session.getSkillCalls().at(-1)).toBe('fix')
    expect(session.getSkillCalls()).not.toContain('commit')
  })

  defineCase("/timeout keeps the user's queued message", async (session) => {
    const review = session.blockSkill('review')
    await session.submit('/chain timeout 5s /review || /fix')
    await review.waitForStart()
    await session.submit('Please use tabs')
    expect(await session.waitForOutcome()).toStartWith('**Paused at step 2')
    expect(session.findTurn('Please use tabs')).toBeDefined()
    expect(session.getSkillCalls()).not.toContain('fix')
  })

  requireCapabilities('real-clock')(
    '/timeout kills a /sh, and /retry --delay polls',
    async (session) => {
      const check = '/timeout 1s /sh echo check >> out; test $(wc -l < out) = 2 || exec sleep 600'
      await session.runToOutcome(`/chain retry 3 --delay 1s ${check} && /commit`)
      expect([session.readFile('out'), session.getSkillCalls()]).toEqual([
        'check\ncheck\n',
        ['commit'],
      ])
    },
  )

  defineCase('--unattended blocks the question tool, and fails the step', async (session) => {
    const options = ['EUR', 'USD'].map((label) => ({ label, description: label }))
    const questions = [
      { question: 'Which currency?', header: 'Currency', options, multiSelect: false },
    ]
    session.scriptSkill('review', async (turn) => {
      await turn.callTool('AskUserQuestion', { questions })
    })
    await session.runToOutcome('/chain --unattended review && /commit || /fix')
    expect(session.getSkillCalls().at(-1)).toBe('fix')
    expect(session.turns.at(-1).prompt).toContain('Which currency?')
  })
}
