import { expect } from 'bun:test'
import { defineCase, requireCapabilities } from '../define-case'

const defineLocalixCase = requireCapabilities('localix')

const startSubagent = (options) => async (turn) => {
  await turn.startSubagent(options)
  return { text: 'Delegated.' }
}

export function defineModelCases() {
  defineCase('a reply without a verdict gets one question', async (session) => {
    session.scriptSkill('review', { text: 'Looks fine.' })
    await session.runToOutcome('/chain review && /commit')
    expect(session.turns.map(({ skill }) => skill)).toEqual(['review', undefined, 'commit'])
  })

  defineCase('a second reply without a verdict pauses', async (session) => {
    session.scriptModel('', { text: 'Looks fine.' }, { text: 'Maybe.' })
    expect(await session.runToOutcome('/chain review ; /commit')).toStartWith('**Paused at step 1')
    expect(session.turns).toHaveLength(2)
  })

  defineCase('chain_fail overrides a success line', async (session) => {
    session.scriptSkill('review', async ({ callTool }) => {
      await callTool('chain_fail', { reason: 'Tests are red' })
    })
    expect(await session.runToOutcome('/chain review && /commit')).toContain('Tests are red')
    expect(session.getSkillCalls()).toEqual(['review'])
  })

  defineCase('needsInput pauses, and fails the step with --unattended', async (session) => {
    const askUser = async ({ callTool }) => {
      await callTool('chain_fail', { reason: 'Which branch?', needsInput: true })
    }
    session.scriptSkill('review', askUser, askUser)
    expect(await session.runToOutcome('/chain review || /fix')).toMatch(
      /^\*\*Paused[^]*Which branch/,
    )
    await session.submit('/chain stop')
    await session.runToOutcome('/chain --unattended review || /fix')
    expect(session.getSkillCalls()).toEqual(['review', 'review', 'fix'])
  })

  defineLocalixCase('chain_run gives the output of a command to the next turn', async (session) => {
    session.scriptModel('check the hooks', async ({ callTool }) => {
      await callTool('chain_run', { command: 'hooks' })
    })
    await session.submit('check the hooks')
    const { prompt } = await session.waitForTurn('has run')
    const output = (await session.readTranscript()).find(({ role }) => role === 'command')
    expect(prompt).toContain(output.text)
  })

  defineLocalixCase('chain_run runs a skill only after a confirmation', async (session) => {
    session.scriptModel('publish', async ({ callTool }) => {
      await callTool('chain_run', { command: 'deploy', args: 'production' })
      await callTool('chain_run', { command: 'deploy', args: 'staging' })
    })
    await session.submit('publish')
    expect(await session.answerConfirmation(false)).toBe('/deploy production')
    expect(await session.answerConfirmation(true)).toBe('/deploy staging')
    await session.waitForTurn('deploy[')
    expect(session.getSkillCalls()).toEqual(['deploy staging'])
  })

  defineLocalixCase('chain_run refuses a user-only skill', async (session) => {
    let result
    session.scriptModel('publish', async ({ callTool }) => {
      result = await callTool('chain_run', { command: 'ship' })
    })
    await session.submit('publish')
    await session.waitForIdle(1)
    expect(result).toMatch(/only/i)
    expect(session.countShipExpansions()).toBe(0)
  })

  defineLocalixCase('/self-command gives the output of a command to the model', async (session) => {
    await session.submit('/self-command hooks')
    const { prompt } = await session.waitForTurn('has run')
    const output = (await session.readTranscript()).findLast(({ role }) => role === 'command')
    expect(prompt).toContain(output.text)
    expect(session.turns).toHaveLength(1)
  })

  defineLocalixCase('--max-cost counts a sub-agent', async (session) => {
    session.scriptModel('', startSubagent({ cost: 0.1 }), ({ successLine }) => ({
      text: successLine,
    }))
    expect(await session.runToOutcome('/chain --max-cost 0.05 review && /commit')).toContain(
      '$0.05',
    )
    expect(session.turns.map(({ skill }) => skill)).not.toContain('commit')
  })

  defineCase('a step waits for the report of its sub-agent', async (session) => {
    session.scriptModel('', startSubagent(), ({ successLine }) => ({ text: successLine }))
    expect(await session.runToOutcome('/chain review && /commit')).toStartWith('**Finished')
    expect(session.turns.map(({ skill }) => skill)).toEqual(['review', undefined, 'commit'])
    expect(session.turns[1].prompt).toContain('audit')
  })

  defineLocalixCase('a sub-agent that the user stops interrupts the step', async (session) => {
    session.scriptSkill('review', (turn) => turn.startSubagent({ isHung: true }))
    await session.submit('/chain review && /commit')
    await session.waitForIdle(1)
    await session.stopSubagent()
    expect(await session.waitForOutcome()).toStartWith('**Paused at step 1')
    expect(session.getSkillCalls()).toEqual(['review'])
  })
}
