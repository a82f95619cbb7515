import { expect, test } from 'bun:test'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { runProgram } from '../cli/helpers'

const runDemo = async (...lines) =>
  (
    await runProgram(
      [process.execPath, join(import.meta.dir, '../../../dev/demo/main.ts'), ...lines],
      import.meta.dir,
    )
  ).text

const parseSentLines = (text) => text.match(/(?<=chain [→$] ).*/g)

test('the demo states what is faked, then shows a success, a pause, a repair and a report', async () => {
  const text = await runDemo()
  const check = 'grep hello greeting.txt'
  expect(parseSentLines(text).join()).toBe(
    `/diff,/review,/commit,/test,/test,/deploy,${check},/fix,${check},/deploy`,
  )
  expect(text).toMatch(
    /scripted fakes[^]*you +\/chain diff[^]*notice +Chain paused[^]*\/chain resume[^]*\/chain report\n +chain +\*\*Finished/,
  )
})

test('the demo runs a line given as an argument', async () => {
  expect(parseSentLines(await runDemo('/chain retry 3 /test || /diff'))).toEqual([
    '/test',
    '/diff',
    '/test',
  ])
})

test('the demo runs /sh in a temporary directory, and removes it', async () => {
  const [, directory] = /having read: (.*)/.exec(await runDemo('/chain sh pwd | /review'))
  expect([directory, existsSync(directory)]).toEqual([
    expect.stringContaining('chain-home-'),
    false,
  ])
})
