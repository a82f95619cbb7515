import { expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { evaluateSubmission, extractOutput } from '../../../src/engine/model/verdict'
import { parseVerdict } from '../../../src/engine/model/verdict-line'
import { createTurnResult } from '../helpers/engine-harness'

const CODE = 'k7mq2xab'
const LINE = `Chain step succeeded: ${CODE}`

test.each([
  LINE,
  `Done.\r\n\r\n${LINE}\r\n`,
  `Done.\r${LINE}`,
  `  ${LINE}.  \n\n`,
  `${LINE}。`,
  `**${LINE}**`,
  `_${LINE}_.`,
  `\`${LINE}\``,
  `**Chain step succeeded:** \`${CODE}\``,
  `<b>${LINE}</b>`,
  `## ${LINE}`,
  `- ${LINE}`,
  `\`\`\`sh\nnpm test\n\`\`\`\n${LINE}`,
  `1. \`\`\`sh\n   npm test\n   \`\`\`\n${LINE}`,
  `\`\`\`npm test\`\`\` passes.\n${LINE}`,
  LINE.toUpperCase(),
  LINE.replaceAll(' ', '\u00A0'),
])('%j is a success', (reply) => expect(parseVerdict(reply, CODE)).toEqual({ kind: 'succeeded' }))

test.each([
  '',
  'Done, and all tests pass.',
  'Chain step succeeded',
  'Chain step succeeded:',
  'Chain step succeeded: <code>',
  'Chain step succeeded: k7mq2xac',
  `${LINE}c`,
  `${LINE}?`,
  `${LINE}, but the tests are red`,
  `${LINE}\nOne test is red.`,
  `Not ${LINE}`,
  `I would write: ${LINE}`,
  `"${LINE}"`,
  `“${LINE}”`,
  `> ${LINE}`,
  `<blockquote>${LINE}</blockquote>`,
  `\`\`\`text\n${LINE}\n\`\`\``,
  `~~~\n${LINE}\n~~~\n`,
  `I would end with:\n\`\`\`\n${LINE}`,
  `\`\`\`\`md\n\`\`\`\n${LINE}`,
  `~~${LINE}~~`,
  `- [ ] ${LINE}`,
  'Chain step failed: red\nI then fixed it.',
])('%j is no verdict', (reply) => expect(parseVerdict(reply, CODE)).toBeUndefined())

test.each([
  ['Chain step failed: a_b.ts: line 3', 'a_b.ts: line 3'],
  [`${LINE}\n**Chain step failed:** red`, 'red'],
  ['chain STEP failed：红', '红'],
  ['Chain step failed:', ''],
  ['```\nChain step failed: red\n```', 'red'],
  [`Chain step failed: could not write ${LINE}`, `could not write ${LINE}`],
])('%j is a failure', (reply, reason) =>
  expect(parseVerdict(reply, CODE)).toEqual({ kind: 'failed', reason }),
)

test('no reply succeeds without the code on its last line of words', async () => {
  const pieces = [LINE, 'Chain step succeeded: ', 'no', '\n', '```', '**', ' ', '.']
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 7 }), (parts) => {
      const reply = parts.join('')
      const last = reply
        .split('\n')
        .findLast((line) => /\w/.test(line.replace(/^\s*`{3,}\w*\s*$/, '')))
      return (
        parseVerdict(reply, CODE)?.kind !== 'succeeded' || last.replace(/^\W+|\W+$/g, '') === LINE
      )
    }),
    { seed: 5, numRuns: 5_000 },
  )
})

test.each([
  [[[`a\nb\n\n${LINE}`]], 'a\nb'],
  [[[`a\n\`\`\`\n${LINE}\n\`\`\``]], 'a'],
  [[[`\`\`\`\na\n${LINE}\n\`\`\``]], '```\na\n```'],
  [[['a', `b\n${LINE}`]], 'a\n\nb'],
  [[['a'], [`b\n${LINE}`]], 'b'],
  [[['a'], [LINE]], 'a'],
  [[[LINE]], 'earlier'],
])('the replies %j give the output %j', (replies, output) => {
  expect(extractOutput({ replies }, { purpose: 'step', code: CODE }, 'earlier')).toBe(output)
})

const DONE = createTurnResult(`Done.\n${LINE}`)
const FORK = createTurnResult('Done.', { kind: 'fork' })
const ANSWER = { kind: 'answer', response: { kind: 'succeeded', text: 'Done.' } }

test.each([
  ['a fork that was to read a pipe', 'pipe', {}, FORK, 'data-unread'],
  ['a fork that was to read a card', 'new-card', {}, FORK, 'data-unread'],
  ['a fork that ran while Chain was disabled', 'nothing', { wasUnobserved: true }, FORK, 'unknown'],
  ['an answer that was to read a pipe', 'pipe', {}, ANSWER, 'data-unread'],
  ['a turn that did not get its pipe', 'pipe', { promptId: null }, DONE, 'data-unread'],
  ['a turn that never began', 'nothing', {}, { ...DONE, hasRun: false }, 'never-started'],
])('%s is no success', (_name, inputKind, overrides, submissionResult, cause) => {
  const submission = {
    purpose: 'step',
    code: CODE,
    promptId: 'prompt',
    response: { kind: 'message' },
    ...overrides,
  }
  expect(evaluateSubmission({ inputKind, reply: '' }, submission, submissionResult)).toMatchObject({
    cause: { kind: cause },
  })
})
