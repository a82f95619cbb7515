import { expect } from 'bun:test'
import { readFileSync } from 'node:fs'
import { defineCase } from '../define-case'

/** A driver passes this variable to the host's process. */
const TOKEN = (process.env.CHAIN_TEST_TOKEN = 'madeup-conformance-0123456789')

export function defineShellCases() {
  defineCase('SIGPIPE neither fails a pipeline nor inverts a check', async (session) => {
    await session.runToOutcome(
      '/chain sh seq 200000 | head -2 | /each /review $ITEM && /sh ! seq 200000 | grep -q 7 && /commit || /fix',
    )
    expect(session.getSkillCalls()).toEqual(['review 1', 'review 2', 'fix'])
  })

  defineCase(
    'a program gets a secret, and a repair gets masked plain text and a log',
    async (session) => {
      session.writeFile(
        'check.sh',
        String.raw`tee received; printf '1%%\r\033[31mFAILED\033[0m\n'; seq 9000; exit 1`,
      )
      await session.runToOutcome('/chain sh printenv CHAIN_TEST_TOKEN | /sh bash check.sh || /fix')
      const { prompt } = session.findTurn('fix[')
      const log = readFileSync(/Output log: (.+)/.exec(prompt)[1], 'utf8')
      expect(session.readFile('received')).toBe(`${TOKEN}\n`)
      expect(log).toContain('\n4500\n')
      for (const text of [prompt, log])
        expect(text).toContain('[secret CHAIN_TEST_TOKEN]\nFAILED\n')
      expect(JSON.stringify([prompt, log, await session.readTranscript()])).not.toContain(TOKEN)
    },
  )
}
