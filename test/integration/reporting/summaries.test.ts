import { describe, expect, test } from 'bun:test'
import { endTurnWith } from '../../../dev/fake-localix/chat'
import { addCard } from '../../../dev/fake-localix/kanban'
import { createFixture, expectToContainAll, failWith, registerFixtureCleanup } from '../fixture'

registerFixtureCleanup()

const ITEMS = 'sh printf "%s\\n" a b c'

/** Types `lines`. `/test` and `/review b` fail their first `failureCount` attempts in total. */
async function runLines(lines, failureCount = Infinity, setUp = (_fixture) => {}) {
  const fixture = await createFixture({ transportKind: 'direct' })
  const failOrPass = (turn) => (failureCount-- > 0 ? failWith('red')(turn) : undefined)
  for (const prefix of ['/test', '/review b']) fixture.onVisiblePrompt(prefix, failOrPass)
  setUp(fixture)
  for (const line of lines) await fixture.typeLine(`/chain ${line}`)
  const closingLine = fixture.getPrintedLines().at(-1)
  const [reportSummary] = (await fixture.runCommand('/chain report')).split('\n\nStarted ')
  const { run } = await fixture.invokeAction('state', {})
  const header = [run.headline, ...run.notes.map(({ message }) => message)].join('\n')
  return { summaries: [closingLine, reportSummary, header], variant: run.variant }
}

describe("the closing line, the report and the tab's header", () => {
  test.each([
    [['test || /fix'], 'succeeded', ['handled by a later step', '`/test`'], /ignored/],
    [
      ['test ; /commit'],
      'paused',
      ['with 1 ignored failure', 'ignored because', '`/test`'],
      /handled/,
    ],
    [['(/build && /test) ; /commit'], 'paused', ['ignored because', '`/test`'], /handled/],
    [
      ['test || /review b ; /commit'],
      'paused',
      ['2 ignored failures', '`/test`', '`/review b`'],
      /handled/,
    ],
    [
      ['test && /commit', 'resume skip'],
      'paused',
      ['with 1 skipped step', 'Skipped by you', '`/test`'],
      /handled/,
    ],
    [
      ['retry 2 /test || /fix && /commit', 'resume skip'],
      'paused',
      ['1 skipped step', '`/test`'],
      /handled/,
    ],
    [['retry 2 (/test ; /build)'], 'paused', ['ignored because', '`/test`'], /handled/],
    [
      [`${ITEMS} | /each /review $ITEM`, 'resume skip'],
      'paused',
      ['1 skipped step', '`/review b`'],
      /did not run/,
    ],
    [
      [`${ITEMS} | /each /review $ITEM || /fix`],
      'paused',
      ['1 item not run', '1 item of `/each /review $ITEM`', '`/review b`'],
      /ignored/,
    ],
    [
      [`${ITEMS} | /each (/sh test "$ITEM" != c || /fix)`],
      'succeeded',
      ['handled by', '(item `c`)'],
      /did not run/,
    ],
    [
      ['sh true | /each /review $ITEM'],
      'succeeded',
      ['with 0 items', '0 items of `/each /review $ITEM`'],
      /fail/i,
    ],
  ])('agree on %j', async (lines, expectedVariant, expectedParts, excludedPattern) => {
    const { summaries, variant } = await runLines(lines)
    for (const summary of summaries) {
      expectToContainAll(summary, 'Finished', ...expectedParts)
      expect(summary).not.toMatch(excludedPattern)
    }
    expect(variant).toBe(expectedVariant)
  })

  test.each([
    [['test && /commit', 'resume'], 1],
    [['retry 3 /test || /fix'], 2],
    [['retry 2 /test || /fix && /commit', 'resume'], 3],
    [[`${ITEMS} | /each /review $ITEM`, 'resume'], 1],
  ])('name no failure that %j made good', async (lines, failureCount) => {
    const { summaries, variant } = await runLines(lines, failureCount)
    for (const summary of summaries) {
      expect(summary).toContain('Finished')
      expect(summary).not.toMatch(/fail|with/i)
    }
    expect(variant).toBe('succeeded')
  })

  test('name a step that was skipped after an interruption', async () => {
    const { summaries } = await runLines(['build && /commit', 'resume skip'], 0, ({ onPrompt }) =>
      onPrompt('/build', () => endTurnWith('turn-limit')),
    )
    for (const summary of summaries) expectToContainAll(summary, 'Skipped by you', '`/build`')
  })

  test('name the cards that are not done', async () => {
    const { summaries } = await runLines(['board test || /fix'], 1, ({ chat }) => {
      for (const title of ['Broken', 'Working']) addCard(chat, { title })
    })
    for (const summary of summaries) {
      expectToContainAll(summary, 'Cards that are not done', 'LX-1: Broken')
      expect(summary).not.toContain('Working')
    }
  })
})
