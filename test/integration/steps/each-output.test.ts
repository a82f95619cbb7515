import { describe, expect, test } from 'bun:test'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const SUMMARY_LINE = '/chain diff | /each /review $ITEM | /note'

/** Creates a fixture in which `/diff` prints `items`, and `/review` replies with `getReview`. */
async function createReviewFixture(items, getReview = () => 'No issues.') {
  const fixture = await createFixture({ transportKind: 'direct' })
  fixture.host.outputs.set('diff', () => ({ text: items.join('\n') }))
  fixture.onVisiblePrompt('/review', (turn) => getReview(turn.typed.slice('/review '.length), turn))
  const getInput = () =>
    /<((?:task|data)-\S+)>\n([^]*)\n<\/\1>/.exec(fixture.findTurn('/note').text)[2]
  const runLine = async (line) => {
    await fixture.typeLine(line)
    await fixture.host.advanceTime(60_000)
  }
  return { ...fixture, getInput, runLine }
}

const createItems = (count) => Array.from({ length: count }, (_, i) => `file${i + 1}.ts`)

const failOn = (failingItem) => async (item, turn) => {
  if (item !== failingItem) return 'No issues.'
  await failWith('see above')(turn)
  return 'SQL injection in line 4'
}

describe("a model that reads a loop's output", () => {
  test('gets one block per item, with the reason and the reply of a skipped item', async () => {
    const { host, runLine, getInput } = await createReviewFixture(['a', 'b', 'c'], failOn('b'))
    await runLine(SUMMARY_LINE)
    await host.restart()
    await runLine('/chain resume skip')
    expect(getInput().split('\n\n')).toEqual([
      '## [succeeded] a\nNo issues.',
      '## [skipped] b\n`/review b` failed, and the user skipped it. Reason: see above\nIts last reply:\nSQL injection in line 4',
      '## [succeeded] c\nNo issues.',
    ])
  })

  test('gets a failure that a step in the item handled', async () => {
    const { runLine, getInput } = await createReviewFixture(['a', 'b'], failOn('b'))
    await runLine('/chain diff | /each (/review $ITEM || /fix) | /note')
    expectToContainAll(getInput(), '## [succeeded] b\n`/review b` failed.', 'SQL injection')
  })

  test('gets no failure that a resume made good', async () => {
    let attemptCount = 0
    const { runLine, getInput } = await createReviewFixture(['a'], (item, turn) =>
      attemptCount++ ? 'No issues.' : failOn('a')(item, turn),
    )
    await runLine(SUMMARY_LINE)
    await runLine('/chain resume')
    expect(getInput()).toBe('## [succeeded] a\nNo issues.')
  })

  test('gets the blocks through a group and from a nested loop', async () => {
    const { runLine, getInput } = await createReviewFixture(['a'], (item) => `Read ${item}.`)
    await runLine('/chain (/review x && /diff | /each (/diff | /each /review $ITEM)) | /note')
    expect(getInput()).toBe('Read x.\n\n## [succeeded] a\n### [succeeded] a\nRead a.')
  })

  test.each([
    [30, 5_000],
    [30, 50_000],
  ])('gets all %d reviews of %d characters, shortened alike', async (count, length) => {
    const { runLine, runCommand, getInput, findTurn } = await createReviewFixture(
      ['short', ...createItems(count)],
      (item) => (item === 'short' ? 'No issues.' : `Start ${'x'.repeat(length)} end.`),
    )
    await runLine(SUMMARY_LINE)
    const [shortBlock, ...blocks] = getInput().split('\n\n')
    const contents = new Set(blocks.map((block) => block.split('\n')[1]))
    expect([shortBlock, blocks.length]).toEqual(['## [succeeded] short\nNo issues.', count])
    expect([...contents]).toEqual([expect.stringMatching(/^Start x+ \[…\] x+ end\.$/)])
    expect(getInput().length).toBeWithin(55_000, 60_001)
    expect(findTurn('/note').text).toContain('shortened')
    expect(await runCommand('/chain report')).toContain('every long item was shortened')
  })

  test('gets every item and a reason, even if the headings alone are too long', async () => {
    const directory = 'directory/'.repeat(40)
    const { runLine, getInput } = await createReviewFixture([], failOn(`${directory}file7.ts`))
    await runLine(`/chain sh seq -f ${directory}file%g.ts 200 | /each /review $ITEM | /note`)
    await runLine('/chain resume skip')
    expect(getInput().match(/^## \[succeeded\].*file\d+\.ts$/gm)).toHaveLength(199)
    expectToContainAll(getInput(), '## [skipped]', 'SQL injection')
    expect(getInput().length).toBeLessThanOrEqual(60_000)
  }, 60_000)
})

test("a program that reads a loop's output gets no headings", async () => {
  const { runLine, getInput } = await createReviewFixture(['a', 'b'])
  await runLine('/chain diff | /each /review $ITEM | /sh cat | /note')
  expect(getInput()).toBe('No issues.\nNo issues.')
})

describe("the items in a model's reply", () => {
  async function listItems(replies, producer = '/note 0') {
    const fixture = await createReviewFixture(['- a', '```'])
    fixture.onVisiblePrompt('/note', ({ typed }) => replies[typed.at(-1)])
    await fixture.runLine(`/chain ${producer} | /each /review $ITEM`)
    const reviews = fixture.getSentLines().filter((line) => line.startsWith('/review'))
    return { ...fixture, items: reviews.map((line) => line.slice('/review '.length)) }
  }

  test.each([
    'These changed:\n\n```text\na.ts\nb c.ts\n```\n\nThat is all.',
    '~~~\r\n- a.ts\r\n- b c.ts\r\n~~~',
    '1. `a.ts`\n2) b c.ts',
    '  * [ ] a.ts\n\n  • b c.ts',
    '```\na.ts\n```\n```\nb c.ts\n```',
    'Files:\n- a.ts\n- b c.ts',
    '## Files\n\n1. a.ts\n2. b c.ts',
    '**Files**\n* a.ts\n* b c.ts',
    'Files:\n-----\n- a.ts\n- b c.ts',
    'I read the diff.\n\n# Result\n**Changed files:**\n- a.ts\n- b c.ts',
    'Files:\na.ts\n`b c.ts`',
  ])('are the list entries of %j', async (reply) => {
    expect((await listItems([reply])).items).toEqual(['a.ts', 'b c.ts'])
  })

  test('keep a leading dash or number that is no list marker', async () => {
    expect((await listItems(['--force\n1.5.0\n*.ts'])).items).toEqual(['--force', '1.5.0', '*.ts'])
  })

  test('are read from each reply of a group', async () => {
    const { items } = await listItems(['See:\n```\na\n```', '- b'], '(/note 0 && /note 1)')
    expect(items).toEqual(['a', 'b'])
  })

  test('do not run if several code fences could hold them', async () => {
    const { items, getNotices } = await listItems(['I ran\n```\nls\n```\nand got\n```\na\n```'])
    expect(items).toEqual([])
    expectToContainAll(getNotices()[0], 'several code fences')
  })

  test.each([
    'I found two files.\n- a.ts\n- b.ts',
    'Files:\n- a.ts\n\nThat is all.',
    'Changed:\n- a.ts\nUnchanged:\n- b.ts',
    'Changed:\na.ts\nUnchanged:\n- b.ts',
    'a.ts\nUnchanged:\n- b.ts',
    '- Files:\n  - a.ts',
    '## Files\nNo file has changed.',
    'Files:',
  ])('do not run if they are ambiguous in %j', async (reply) => {
    const { items, getNotices } = await listItems([reply])
    expect(items).toEqual([])
    expectToContainAll(getNotices()[0], 'mixes items with headings or prose')
  })

  test("differ from a command's lines, which stay as they are", async () => {
    expect((await listItems([], '/diff')).items).toEqual(['- a', '```'])
  })
})
