// Measures parse time for 10x the input: linear growth is 10x, quadratic is 100x.
import { isPossibleTypedChain } from '../../src/language/compiler/single-command'
import { tryCompileLine } from '../../test/unit/helpers/compile'
import { createPerCallSampler, measureInterleaved, printGrowthRow } from './measure'

const FILLERS = {
  prose: 'It is Ana’s "page" (see `a && b`); make && test.\n',
  quotes: `" ' “ \` `,
  'open quotes': " 'a",
  operators: '&& || ; | ',
  parentheses: '( (/x ',
  'near misses': '&& /usr/bin ',
}

export async function benchParser() {
  for (const [name, filler] of Object.entries(FILLERS)) {
    const samplers = [50_000, 500_000].map((size) => {
      const line = `/note ${filler.repeat(size / filler.length)} x && /commit`
      return createPerCallSampler(2, () => [isPossibleTypedChain(line), tryCompileLine(line)])
    })
    printGrowthRow(
      `Reading a line of 50 → 500 KB of ${name}`,
      await measureInterleaved(5, ...samplers),
      15,
    )
  }
}
