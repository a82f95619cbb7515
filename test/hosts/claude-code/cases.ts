// The cases that are particular to Claude Code. Those whose title has "any client" also run over ACP.
import { expect } from 'bun:test'
import { appendFileSync, existsSync, globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { requireCapabilities } from '../define-case'

const defineCase = requireCapabilities('claude-code')
const defineAcpCase = requireCapabilities('acp')
const defineStreamCase = requireCapabilities('stream')
const FINISHED = '**Finished**'

const isAlive = (pid) =>
  /^[^Z]/.test(Bun.spawnSync(['ps', '-o', 'stat=', '-p', String(pid)]).stdout)
const readPid = (session) => session.waitUntil('/sh starts', () => Number(session.readFile('pid')))

/** Runs `claude --print line`, and returns its output and exit code. */
async function runPrint({ environment: { directory, env } }, line, ...options) {
  const argv = ['claude', '--print', line, ...options]
  const child = Bun.spawn(argv, { cwd: directory, env, stdin: 'ignore' })
  return { text: await child.stdout.text(), code: await child.exited }
}

function defineStepCases() {
  defineCase('any client repairs until npm test passes, then commits', async (session) => {
    session.writeFile('package.json', JSON.stringify({ scripts: { test: 'test -f fixed' } }))
    session.scriptSkill('fix', 'Not yet.', () => session.writeFile('fixed', ''))
    const outcome = await session.runToOutcome('/chain retry 3 /sh npm test || /fix && /commit')
    expect(outcome).toStartWith(FINISHED)
    expect(session.getSkillCalls()).toEqual(['fix', 'fix', 'commit'])
  })

  defineCase('any client does not deploy after "3 tests FAILED"', async (session) => {
    session.scriptModel('', { text: '3 tests FAILED' }, { text: '3 tests FAILED' })
    expect(await session.runToOutcome('/chain review && /deploy')).toStartWith('**Paused at step 1')
    expect(session.getSkillCalls()).toEqual(['review'])
  })

  defineCase('a fork without a verdict does not succeed', async (session) => {
    session.scriptModel('', { text: '3 tests FAILED' }, { text: 'Chain step failed: 3 tests' })
    expect(await session.runToOutcome('/chain audit && /deploy')).toContain('3 tests')
    expect(session.getSkillCalls()).toEqual(['audit'])
  })

  defineCase(
    'a typed chain gives exact arguments, and may start with a built-in',
    async (session) => {
      await session.runToOutcome('/review src && /commit')
      expect(await session.runToOutcome('/usage && /deploy')).toStartWith(FINISHED)
      await session.runToOutcome('/chain usage | /fix')
      expect(session.getSkillCalls()).toEqual(['review src', 'commit', 'deploy', 'fix'])
      expect(session.findTurn('fix[').prompt).toMatch(/<data-[^]*cost/i)
    },
  )

  defineCase('an item stays text in /say and in a skill', async (session) => {
    session.writeFile('items', 'a !`touch injected` b\n')
    await session.runToOutcome('/chain sh cat items | /each (/say item $ITEM && /review $ITEM)')
    expect(session.turns.map(({ prompt }) => prompt.includes('touch injected'))).toEqual([
      true,
      true,
    ])
    expect(session.readFile('injected')).toBeUndefined()
  })

  defineCase('/sh can open /dev/stderr, and nothing outlives it', async (session) => {
    const line = '/chain sh sleep 600 & echo $! > pid; echo broken > /dev/stderr; exit 3'
    expect(await session.runToOutcome(line)).toMatch(/code 3[^]*broken/)
    expect(isAlive(await readPid(session))).toBe(false)
  })

  defineCase('what Claude Code cannot do is refused before the first step', async (session) => {
    expect(await session.submit('/chain board implement')).toContain('no Kanban board')
    expect(await session.submit('/chain review && /effort minimal')).toContain('low, medium')
    expect(await session.submit('/chain review && /reload-plugins')).toContain('by itself')
    expect(await session.submit('/chain review && /config')).toContain('/config')
    expect(session.turns).toEqual([])
  })

  defineCase('the help names no Localix feature', async (session) => {
    const help = await session.submit('/chain help')
    expect(help).toContain('/chain save')
    expect(help).not.toMatch(/board|CARD_|Localix|\btab\b|diff/)
  })

  defineStreamCase('/sh pauses in plan mode', async (session) => {
    const { text } = await runPrint(session, '/chain sh touch out', '--permission-mode', 'plan')
    expect(text).toMatch(/Paused[^]*plan mode/i)
    expect(session.readFile('out')).toBeUndefined()
  })

  defineStreamCase('--print runs a chain to its end, or says that it paused', async (session) => {
    const line = '/chain sh sleep 0.2 && /review && /usage && /clear && /sh true && /commit'
    expect((await runPrint(session, line)).text).toContain(FINISHED)
    expect(session.getSkillCalls()).toEqual(['review', 'commit'])
    expect((await runPrint(session, '/chain review && /sh false')).text).toContain('**Paused')
    expect((await runPrint(session, '/chain retry 0 /review')).code).toBe(2)
  })
}

function defineRouteCases() {
  defineCase(
    '/model and /effort last for their group or run, and save no setting',
    async (session) => {
      const settingsPath = join(session.environment.home, '.claude/settings.json')
      const settings = readFileSync(settingsPath, 'utf8')
      await session.runToOutcome(
        '/chain fix && (/model haiku && /effort low && /review) && /commit',
      )
      await session.runToOutcome('/model haiku && /review')
      await session.runToOutcome('/chain commit')
      const [initial, ...routes] = session.turns.map(
        ({ modelId, effort }) => `${modelId} ${effort}`,
      )
      const haiku = (effort) => expect.stringMatching(`haiku.* ${effort}`)
      expect(routes).toEqual([haiku('low'), initial, haiku(''), initial])
      expect(readFileSync(settingsPath, 'utf8')).toBe(settings)
      expect(await session.runToOutcome('/chain model missing && /fix')).toContain('does not know')
    },
  )

  defineCase(
    'with any client, /clear hides the conversation until its group ends',
    async (session) => {
      session.writeFile('items', 'alpha\nbeta\n')
      await session.runToOutcome(
        '/chain fix first && /sh cat items | /each (/clear && /review $ITEM) && /commit last',
      )
      await session.runToOutcome('/chain (/clear && /review gamma)')
      await session.runToOutcome('/chain deploy again && /clear && /implement fresh')
      const listCalls = (text) =>
        [...text.matchAll(/<command-args>(?!status)(\w+)</g)].map(([, args]) => args)
      expect(session.requests.map((text) => listCalls(text).join(' '))).toEqual([
        'first',
        'alpha',
        'beta',
        'first last',
        'gamma',
        'first last again',
        'fresh',
      ])
    },
  )
}

function defineControlCases() {
  defineCase('with any client, Stop kills a /sh and pauses', async (session) => {
    await session.submit('/chain sh echo $$ > pid; exec sleep 600 && /commit')
    const pid = await readPid(session)
    await session.interruptTurn()
    await session.waitUntil('/sh exits', () => !isAlive(pid))
    await session.submit('/chain status')
    await session.waitForMessage(/^\*\*Paused at step 1 of 2/)
    expect(session.turns).toEqual([])
  })

  defineCase('a /sh ends with a killed Claude Code, and is not repeated', async (session) => {
    await session.submit('/chain sh echo $$ > pid; echo once >> out; exec sleep 600')
    const pid = await readPid(session)
    await session.restartHost()
    await session.waitUntil('/sh exits', () => !isAlive(pid))
    await session.waitForMessage(/^\*\*Paused/)
    expect(session.readFile('out')).toBe('once\n')
  })

  defineCase('a reload pauses the run, and resume repeats nothing', async (session) => {
    const pattern = '.claude/**/chain/**/hooks/register.js'
    const paths = globSync(join(session.environment.home, pattern))
    const review = session.blockSkill('review')
    await session.submit('/chain review && /commit')
    await review.waitForStart()
    // Claude Code reloads only a mod whose files have changed.
    for (const path of paths) appendFileSync(path, '\n// Changed.\n')
    await session.submit('/reload-plugins')
    review.release()
    expect(await session.waitForOutcome()).toStartWith('**Paused at step 2')
    await session.runToOutcome('/chain resume')
    expect(session.getSkillCalls()).toEqual(['review', 'commit'])
  })

  defineCase('a line that the user queued comes before the next step', async (session) => {
    const review = session.blockSkill('review')
    await session.submit('/chain review && /ship')
    await review.waitForStart()
    await session.submit('/chain stop')
    await Bun.sleep(200)
    review.release()
    await session.waitForMessage(/cancelled before it started/)
    expect(await session.waitForMessage(/^\*\*Stopped/)).not.toContain('had already started')
    expect([session.getSkillCalls(), session.countShipExpansions()]).toEqual([['review'], 0])
  })

  defineStreamCase(
    "the user's /clear pauses the run, and the next session says so",
    async (session) => {
      await session.submit('/chain sh echo $$ > pid; exec sleep 600 && /commit')
      const pid = await readPid(session)
      await session.submit('/clear')
      await session.waitUntil('/sh exits', () => !isAlive(pid))
      expect(await session.submit('/chain list')).toMatch(
        /paused at step 1 of 2[^]*closed or cleared/,
      )
      await session.waitForMessage(/chain of the previous session is paused/)
      expect(session.turns).toEqual([])
    },
  )

  defineAcpCase(
    'over ACP, each step is named, and a /sh keeps the session running',
    async (session) => {
      const commit = session.blockSkill('commit')
      await session.submit('/chain sh until test -f go; do sleep 0.05; done && /review && /commit')
      await session.waitForMessage(/^Running step 1 of 3/)
      await session.waitUntil('the session runs', () => session.state === 'running')
      expect(await session.submit('/chain status')).toContain('step 1 of 3')
      await session.waitUntil('the session runs again', () => session.state === 'running')
      session.writeFile('go', '')
      await commit.waitForStart()
      await session.waitForMessage(/^Running step 3 of 3: `\/commit`/)
      commit.release()
      expect(await session.waitForOutcome()).toStartWith(FINISHED)
      expect(session.requests.at(-1)).not.toContain('Running step')
    },
  )

  defineStreamCase('a usage limit is waited out until its reset time', async (session) => {
    const resetSeconds = Math.ceil(Date.now() / 1000) + 4
    const headers = {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': String(resetSeconds),
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-5h-reset': String(resetSeconds),
      'anthropic-ratelimit-unified-5h-utilization': '1',
    }
    const error = { type: 'rate_limit_error', message: 'Limit reached' }
    let retryTimeMs
    session.scriptModel('', { status: 429, headers, error }, () => void (retryTimeMs = Date.now()))
    const { directory, env } = session.environment
    const subscriber = { ...env, ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'test' }
    const { text } = await runPrint(
      { environment: { directory, env: subscriber } },
      '/chain review',
    )
    expect(text).toContain(FINISHED)
    expect(retryTimeMs).toBeGreaterThanOrEqual(resetSeconds * 1000)
  })
}

function defineToolCases() {
  defineCase('the run tool gives the output of a command to the next turn', async (session) => {
    session.scriptModel('check the usage', async ({ callTool }) => {
      await callTool('chain_run', { command: 'usage' })
    })
    await session.submit('check the usage')
    expect((await session.waitForTurn('has run')).prompt).toMatch(/<data-[^]*cost/i)
    await session.submit('/self-command usage')
    await session.waitUntil('the output is reported again', () => session.turns.length === 3)
  })

  defineCase(
    'the run tool needs a confirmation, and refuses a user-only skill',
    async (session) => {
      let refusal
      session.scriptModel('publish', async ({ callTool }) => {
        refusal = await callTool('chain_run', { command: 'ship' })
        await callTool('chain_run', { command: 'deploy', args: 'production' })
        await callTool('chain_run', { command: 'deploy', args: 'staging' })
      })
      await session.submit('publish')
      expect(await session.answerConfirmation(false)).toBe('/deploy production')
      expect(await session.answerConfirmation(true)).toBe('/deploy staging')
      await session.waitForTurn('deploy[')
      expect(session.getSkillCalls()).toEqual(['deploy staging'])
      expect(refusal).toMatch(/only/i)
    },
  )

  defineCase('the turn that asks for a verdict runs no tool', async (session) => {
    session.scriptModel('', { text: 'Looks fine.' }, async ({ callTool }) => {
      await callTool('Bash', { command: 'touch out' })
    })
    await session.runToOutcome('/chain review')
    expect(existsSync(join(session.directory, 'out'))).toBe(false)
  })
}

export function defineClaudeCodeCases() {
  defineStepCases()
  defineRouteCases()
  defineControlCases()
  defineToolCases()
}
