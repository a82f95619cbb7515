// The playground's scripted model, with fixed behavior for a few skills.
import { endTurnWith } from '../fake-localix/chat'

export const SKILLS = {
  implement: 'Mend the cart, and do what the card or plan says',
  fix: 'Mend the cart',
  review: 'Read a file, or what is piped in',
  test: 'Run npm test, and say how it went',
  commit: 'Commit all changes',
  build: 'Pretend to build',
  deploy: 'Pretend to deploy',
}

/** Faults that the page can inject into the next turn, by button label. */
export const INJECTABLE_FAULTS = {
  async Fail(turn) {
    await turn.call('chain_fail', { reason: '`checkout()` throws on an empty cart.' })
    return 'I could not do it.'
  },
  async 'Ask you'(turn) {
    const reason = 'Should prices include tax?'
    await turn.call('chain_fail', { reason, needsInput: true })
    return reason
  },
  'Meet a usage limit': () => endTurnWith('usage-limit'),
}

const extractDataBlock = ({ text }) =>
  /<((?:data|task)-[\w-]+)>\n([^]*?)\n<\/\1>/.exec(text)?.[2] ?? ''
const getFirstLine = (text) => text.split('\n')[0].slice(0, 80)

function replyToPrompt(prompt, data) {
  if (/\bplan\b/i.test(prompt)) return '1. Add up the prices in `cart.js`.\n2. Run the tests.'
  if (/\blist\b/i.test(prompt)) return 'red\nyellow\ngreen'
  const read =
    data && ` I was handed ${data.length} characters, starting with: ${getFirstLine(data)}`
  return `A real model would answer "${getFirstLine(prompt)}" here.${read}`
}

function createSkills(project) {
  return {
    implement(_args, data) {
      project.fixBug()
      project.appendToReadme(getFirstLine(data) || 'Done as asked.')
      if (/impossible/i.test(data)) project.writeFile('impossible.js', 'export const one = 2\n')
      return 'I changed `cart.js` and `README.md`.'
    },
    fix: () => (project.fixBug(), 'I made sure that `total` adds its prices.'),
    review: (args, data) =>
      `I read ${args || getFirstLine(data) || 'the changes'}, and found nothing to change.`,
    async test(_args, _data, turn) {
      const test = Bun.spawn(['npm', '-s', 'test'], { cwd: project.directory, stderr: 'ignore' })
      const output = await new Response(test.stdout).text()
      if ((await test.exited) === 0) return 'All tests pass.'
      await turn.call('chain_fail', { reason: output })
      return 'A test fails.'
    },
    commit: () => `Committed as \`${project.commit('Work on the shop')}\`.`,
    build: () => 'Built.',
    deploy: () => 'Deployed, in make-believe.',
  }
}

/** `takeFault` returns and clears the name of the fault to inject, if any. */
export function createScriptedModel(project, takeFault) {
  const skills = new Map(Object.entries(createSkills(project)))
  /** The last visible prompt of each chat, which a hidden prompt continues. */
  const lines = new Map()
  return async (turn) => {
    if (!turn.hidden) lines.set(turn.chat, turn.typed)
    const [, name, args] = /^(?:\/(\S+))?\s*([^]*)$/.exec(lines.get(turn.chat) ?? '')
    if (turn.signal.aborted || /^chain:(?!say)/.test(name)) return undefined
    const fault = INJECTABLE_FAULTS[takeFault()]
    if (fault) return fault(turn)
    try {
      return await (skills.get(name) ?? replyToPrompt)(args, extractDataBlock(turn), turn)
    } catch (error) {
      await turn.call('chain_fail', { reason: error.message })
      return error.message
    }
  }
}
