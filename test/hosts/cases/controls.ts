import { expect } from 'bun:test'
import { defineCase, requireCapabilities } from '../define-case'
import { waitUntil } from '../wait'

/** These cases type a command during a model turn, which headless Claude Code queues. */
const defineLocalixCase = requireCapabilities('localix')

async function startBlockedChain(session, line = '/chain review && /commit') {
  const review = session.blockSkill('review')
  await session.submit(line)
  await review.waitForStart()
  return review
}

export function defineControlCases() {
  defineLocalixCase('status answers during a turn, and then appends steps', async (session) => {
    const review = await startBlockedChain(session)
    expect(await session.submit('/chain status')).toContain('step 1 of 2')
    await session.submit('/chain then /deploy')
    expect(session.getSkillCalls()).toEqual(['review'])
    review.release()
    await session.waitForOutcome()
    expect(session.getSkillCalls()).toEqual(['review', 'commit', 'deploy'])
  })

  defineLocalixCase('stop drops the remaining steps', async (session) => {
    const review = await startBlockedChain(session)
    expect(await session.submit('/chain stop')).toStartWith('**Stopped at step 1 of 2')
    review.release()
    await session.runToOutcome('/chain fix')
    expect(session.getSkillCalls()).toEqual(['review', 'fix'])
  })

  defineCase('stop kills a running /sh', async (session) => {
    await session.submit('/chain sh echo $$ > pid; exec sleep 600')
    const pid = await session.waitUntil('/sh starts', () => Number(session.readFile('pid')))
    await session.submit('/chain stop')
    await session.waitUntil('/sh exits', () => !Bun.spawnSync(['ps', '-p', String(pid)]).success)
    expect(await session.submit('/chain status')).toContain('Stopped')
  })

  defineCase('an interrupted turn pauses despite ||, and resume repeats it', async (session) => {
    await startBlockedChain(session, '/chain review || /fix && /commit')
    await session.interruptTurn()
    expect(await session.waitForOutcome()).toStartWith('**Paused at step 1')
    await session.runToOutcome('/chain resume')
    expect(session.getSkillCalls()).toEqual(['review', 'review', 'commit'])
  })

  defineCase('resume skip continues after the failed step', async (session) => {
    await session.runToOutcome('/chain sh false && /commit')
    expect(await session.runToOutcome('/chain resume skip')).toStartWith('**Finished')
    expect(session.getSkillCalls()).toEqual(['commit'])
  })

  defineCase('report lists the steps of the last run and of the one before', async (session) => {
    await session.runToOutcome('/chain sh false || /fix')
    await session.runToOutcome('/chain review && /commit')
    expect(await session.submit('/chain report')).toMatch(/\/review[^]*\/commit/)
    expect(await session.submit('/chain report 2')).toMatch(/\/sh false[^]*\/fix/)
  })

  defineCase('--max-cost pauses between steps, and resume renews it', async (session) => {
    const outcome = await session.runToOutcome('/chain --max-cost 0.00001 review && /commit')
    expect(outcome).toMatch(/^\*\*Paused[^]*budget/)
    expect(session.getSkillCalls()).toEqual(['review'])
    await session.runToOutcome('/chain resume')
    expect(session.getSkillCalls()).toEqual(['review', 'commit'])
  })

  defineLocalixCase('--max-time pauses between steps', async (session) => {
    const review = await startBlockedChain(session, '/chain --max-time 1s review && /commit')
    await session.waitUntil('the status shows 2 s or more', async () =>
      /\b([2-9]|\d\d) ?s\b/.test(await session.submit('/chain status')),
    )
    review.release()
    expect(await session.waitForOutcome()).toMatch(/^\*\*Paused[^]*budget/)
    expect(session.getSkillCalls()).toEqual(['review'])
  })

  defineCase('a usage limit is waited out without resending the command', async (session) => {
    session.scriptSkill('review', { error: 'usage-limit' })
    await session.submit('/chain review && /commit')
    await session.waitUntil('Chain waits for the provider', async () =>
      (await session.submit('/chain status')).includes('provider'),
    )
    expect(await session.runToOutcome('/chain resume')).toStartWith('**Finished')
    const prompts = (await session.readTranscript()).filter(({ role }) => role === 'user')
    expect(prompts.filter(({ text }) => text === '/review')).toHaveLength(1)
    expect(session.getSkillCalls().at(-1)).toBe('commit')
  })

  defineCase('a /sh that ran at a restart is not repeated by a plain resume', async (session) => {
    session.writeFile('count', '')
    await session.submit('/chain sh echo once >> count; sleep 5 && /commit')
    await waitUntil('the command to start', () => session.readFile('count') !== '')
    await session.restartHost()
    expect(await session.waitForOutcome()).toContain('has an unknown result')
    await session.submit('/chain resume')
    expect(await session.runToOutcome('/chain resume skip')).toStartWith('**Finished')
    expect([session.readFile('count'), session.getSkillCalls()]).toEqual(['once\n', ['commit']])
  })

  defineCase('a restart pauses the run, and resume repeats no finished step', async (session) => {
    await startBlockedChain(session, '/chain sh echo once >> out && /review && /commit')
    await session.restartHost()
    expect(await session.waitForOutcome()).toMatch(/^\*\*Paused at step 2 of 3[^]*restart/)
    expect(await session.runToOutcome('/chain resume')).toStartWith('**Finished')
    expect(session.getSkillCalls()).toEqual(['review', 'review', 'commit'])
    expect(session.readFile('out')).toBe('once\n')
  })
}
