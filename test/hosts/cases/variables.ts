import { expect } from 'bun:test'
import { defineCase } from '../define-case'

const FAILURE = { text: 'Chain step failed: SQL injection' }

export function defineVariableCases() {
  defineCase('/set reaches a shell and a prompt, and stays text', async (session) => {
    const value = 'fix/$(touch ran) && /deploy'
    session.scriptSkill('review', value)
    await session.runToOutcome(
      '/chain review | /set NAME && /sh echo "$NAME" > name && /commit $NAME',
    )
    expect(session.getSkillCalls()).toEqual(['review', `commit ${value}`])
    expect([session.readFile('name'), session.readFile('ran')]).toEqual([`${value}\n`, undefined])
  })

  defineCase('a value of several lines reaches the model as a data block', async (session) => {
    await session.runToOutcome('/chain sh seq 2 | /set LINES_READ && /review $LINES_READ')
    expect(session.findTurn('Skill call: review').prompt).toMatch(/<data-[\w-]+>\n1\n2\n<\/data-/)
  })

  defineCase('a forked skill gets a value of several lines, or does not run', async (session) => {
    const outcome = await session.runToOutcome('/chain sh seq 2 | /set LOG && /audit $LOG')
    if (outcome.includes('has not run')) expect(session.getSkillCalls()).toEqual([])
    else expect(session.findTurn('Skill call: audit').prompt).toMatch(/<data-[\w-]+>\n1\n2\n/)
  })

  defineCase('$ERROR names a timeout', async (session) => {
    session.blockSkill('review')
    await session.runToOutcome('/chain timeout 5s /review || /sh echo "$ERROR" > reason')
    expect(session.readFile('reason')).toStartWith('Timed out after 5s')
  })

  defineCase('the reason for a no reaches the handler and $ERROR', async (session) => {
    await session.runToOutcome('/chain ask Good? || /fix $ERROR')
    await session.runToOutcome('/chain no make it blue')
    expect(session.getSkillCalls()).toEqual(['fix make it blue'])
  })

  defineCase('rerun --failed after --keep-going and a restart', async (session) => {
    session.scriptSkill('review', 'First is fine.', FAILURE, 'Third is fine.', 'Second is fine.')
    const line = '/chain sh seq 3 | /each --keep-going /review $ITEM | /implement && /commit'
    expect(await session.runToOutcome(line)).toContain('1 item failed')
    await session.restartHost()
    expect(await session.submit('/chain list')).toMatch(/paused at[^]*SQL injection/)
    expect(await session.runToOutcome('/chain rerun --failed')).toStartWith('**Finished')
    expect(session.getSkillCalls().join()).toBe(
      'review 1,review 2,review 3,implement,review 2,implement,commit',
    )
    expect(session.findTurn('Skill call: implement').prompt).toMatch(
      /First is[^]*Second is[^]*Third is/,
    )
  })

  defineCase('--dry-run leaves a paused chain, and edit repairs it', async (session) => {
    await session.runToOutcome('/chain review && /sh false && /commit')
    expect(await session.submit('/chain --dry-run deploy')).toStartWith('**Dry run')
    expect(await session.submit('/chain edit 2 /fix')).toStartWith('**Replaced step 2')
    await session.runToOutcome('/chain resume')
    expect(session.getSkillCalls()).toEqual(['review', 'fix', 'commit'])
  })
}
