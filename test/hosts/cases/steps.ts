import { expect } from 'bun:test'
import { defineCase, requireCapabilities } from '../define-case'

const defineLocalixCase = requireCapabilities('localix')
const FINISHED = '**Finished**'

export function defineStepCases() {
  defineCase('&& runs each step once, in order, with no extra turn', async (session) => {
    const outcome = await session.runToOutcome('/chain review src && /sh echo ok > out && /commit')
    expect(outcome).toStartWith(FINISHED)
    expect(session.turns.map(({ skill }) => skill)).toEqual(['review src', 'commit'])
    expect(session.readFile('out')).toBe('ok\n')
  })

  defineLocalixCase('a skill runs whatever the letter case of its name', async (session) => {
    await session.runToOutcome('/chain Review Src && /COMMIT')
    expect(session.getSkillCalls()).toEqual(['review Src', 'commit'])
  })

  defineCase('a failure pauses before the step after &&', async (session) => {
    const outcome = await session.runToOutcome('/chain sh echo broken; exit 3 && /commit')
    expect(outcome).toMatch(/^\*\*Paused at step 1 of 2[^]*broken/)
    expect(session.turns).toEqual([])
  })

  defineCase('|| gets the reason of a failure, and ; runs either way', async (session) => {
    session.scriptSkill('review', { text: 'Chain step failed: null dereference' })
    await session.runToOutcome('/chain review && /deploy || /fix ; /commit')
    expect(session.getSkillCalls()).toEqual(['review', 'fix', 'commit'])
    expect(session.findTurn('fix[').prompt).toContain('null dereference')
  })

  defineCase('a group is skipped as one step', async (session) => {
    await session.runToOutcome('/chain sh true || (/fix && /review) && /commit')
    expect(session.getSkillCalls()).toEqual(['commit'])
  })

  defineCase('pipes carry output from /sh to /say to /sh', async (session) => {
    session.scriptModel('translate', 'vierzig')
    await session.runToOutcome('/chain sh expr 4000 + 40 | /say translate | /sh cat > out')
    expect(session.findTurn('translate').prompt).toContain('4040')
    expect(session.readFile('out').trim()).toBe('vierzig')
  })

  defineCase('/ask continues on yes, and runs the || step on no', async (session) => {
    const line = '/chain ask Ship it? && /deploy || /fix'
    expect(await session.runToOutcome(line)).toContain('Ship it?')
    expect(session.turns).toEqual([])
    expect(await session.runToOutcome('/chain yes')).toStartWith(FINISHED)
    await session.runToOutcome(line)
    await session.runToOutcome('/chain no')
    expect(session.getSkillCalls()).toEqual(['deploy', 'fix'])
  })

  defineCase('/retry repairs until the check passes', async (session) => {
    session.scriptSkill('fix', 'Not yet.', () => session.writeFile('fixed', ''))
    await session.runToOutcome('/chain retry 5 /sh test -f fixed || /fix && /commit')
    expect(session.getSkillCalls()).toEqual(['fix', 'fix', 'commit'])
  })

  defineCase('/each passes every line as text in $ITEM', async (session) => {
    session.writeFile('items', 'a b\n\nc && /deploy\n')
    await session.runToOutcome(
      '/chain sh cat items | /each (/review file $ITEM && /sh echo "$ITEM" >> out)',
    )
    expect(session.getSkillCalls()).toEqual(['review file a b', 'review file c && /deploy'])
    expect(session.readFile('out')).toBe('a b\nc && /deploy\n')
  })

  defineCase(
    "a summary gets a skipped item's findings, from a model's fenced list",
    async (session) => {
      session.scriptSkill('implement', 'These changed:\n\n```\n- a.ts\n- b.ts\n```')
      session.scriptSkill('review', 'No issues.', {
        text: 'SQL injection.\n\nChain step failed: see above',
      })
      await session.runToOutcome('/chain implement | /each /review $ITEM | /commit')
      expect(await session.runToOutcome('/chain resume skip')).toContain('1 skipped step')
      const { prompt } = session.findTurn('commit[')
      for (const part of ['[succeeded] a.ts', '[skipped] b.ts', 'SQL injection.'])
        expect(prompt).toContain(part)
    },
  )

  defineCase('a forked skill ends before the next step, and pipes its reply', async (session) => {
    session.scriptSkill('audit', 'Two findings.')
    expect(await session.runToOutcome('/chain audit | /fix')).toStartWith(FINISHED)
    expect(session.getSkillCalls()).toEqual(['audit', 'fix'])
    expect(session.findTurn('fix[').prompt).toContain('Two findings.')
  })

  defineCase('a saved chain takes arguments, until it is forgotten', async (session) => {
    await session.submit('/chain save finish review $ARGUMENTS && /commit')
    await session.runToOutcome('/chain implement && /finish src')
    expect(session.getSkillCalls()).toEqual(['implement', 'review src', 'commit'])
    expect(await session.submit('/chain help')).toContain('`finish`')
    await session.submit('/chain forget finish')
    expect(await session.submit('/chain help')).not.toContain('`finish`')
  })

  defineCase('a project chain needs one approval', async (session) => {
    session.writeFile('.localix/chains/release.chain', '# Release\n/review $ARGUMENTS\n/commit\n')
    expect(await session.submit('/chain release v1')).toContain('/chain resume')
    expect(session.turns).toEqual([])
    await session.runToOutcome('/chain resume')
    await session.runToOutcome('/chain release v2')
    expect(session.getSkillCalls()).toEqual(['review v1', 'commit', 'review v2', 'commit'])
  })

  defineCase('an ambiguous or invalid line runs nothing', async (session) => {
    expect(await session.submit('/chain review && npm test')).toContain('/sh npm test')
    await session.submit('/chain stop')
    expect(await session.submit('/chain retry 0 /review')).toContain('/retry')
    await session.runToOutcome('/chain commit')
    expect(session.getSkillCalls()).toEqual(['commit'])
  })

  defineCase('a chain file has comments, options and declared arguments', async (session) => {
    const frontMatter = '---\narguments: [version, stage=staging]\n---\n'
    const body =
      '--max-time 1h\n/sh echo "$version" > out\n# The gate\n/review\n  || /fix\n/deploy $stage\n'
    session.writeFile('.localix/chains/publish.chain', frontMatter + body)
    expect(await session.submit('/chain publish 1.2')).toContain('--max-time 1h')
    expect(await session.runToOutcome('/chain resume')).toStartWith(FINISHED)
    expect(session.turns.map(({ skill }) => skill)).toEqual(['review', 'deploy staging'])
    expect(session.readFile('out')).toBe('1.2\n')
  })

  defineCase('a typed chain runs without /chain', async (session) => {
    expect(await session.runToOutcome('/review src && /commit')).toStartWith(FINISHED)
    expect(session.getSkillCalls()).toEqual([expect.stringMatching(/^review src/), 'commit'])
  })

  defineLocalixCase('a typed chain blocks a later user-only skill in step 1', async (session) => {
    session.scriptSkill('review', async ({ callTool }) => {
      await callTool('Skill', { action: 'get', name: 'ship' })
    })
    expect(await session.runToOutcome('/review && /chain:ask Ship? && /ship')).toContain('Ship?')
    expect(session.countShipExpansions()).toBe(0)
    await session.runToOutcome('/chain yes')
    expect(session.countShipExpansions()).toBe(1)
  })

  defineLocalixCase('/chain:chain reaches the mod, and expands a skill once', async (session) => {
    expect(await session.runToOutcome('/chain:chain /ship')).toStartWith(FINISHED)
    expect(session.turns.map(({ skill }) => skill)).toEqual(['ship'])
    expect(session.countShipExpansions()).toBe(1)
  })

  defineLocalixCase('/clear continues in a new chat until its group ends', async (session) => {
    await session.runToOutcome('/chain (/clear && /review) && /commit')
    const [review, commit] = session.turns
    expect(review.chatId).not.toBe(session.chatId)
    expect(commit.chatId).toBe(session.chatId)
    const { projectId } = session
    expect(await session.readChat(review.chatId)).toMatchObject({
      projectId,
      permissionMode: 'bypass',
    })
    const outputs = (await session.readTranscript()).filter(({ role }) => role === 'command')
    expect(outputs.map(({ text }) => text).join('\n')).toContain(review.chatId)
  })

  defineLocalixCase('/rename sets the title', async (session) => {
    await session.runToOutcome('/chain rename Night run')
    expect((await session.readChat()).title).toBe('Night run')
  })

  defineLocalixCase('/model and /effort apply until their group ends', async (session) => {
    await session.runToOutcome('/chain fix && (/model large && /effort high && /review) && /commit')
    const routes = session.turns.map(({ modelId, effort }) => `${modelId} ${effort}`)
    expect(routes).toEqual([routes[0], 'large high', routes[0]])
    expect(routes[0]).toStartWith('small')
  })

  defineLocalixCase('a built-in command that does nothing fails its step', async (session) => {
    for (const command of ['model missing', 'agents disable missing'])
      expect(await session.runToOutcome(`/chain ${command} && /commit`)).toStartWith('**Paused')
    expect(session.turns).toEqual([])
  })
}
