// Describes the options in `OPTION_TABLE`, for the help text and for errors.
import {
  listOptions,
  OPTION_OWNERS,
  type OptionDefinition,
  type OptionOwner,
  type OptionValues,
} from '../../language/syntax/option-table'
import { formatCode } from '../format/markdown'

const OPTION_DESCRIPTIONS: { [Owner in OptionOwner]: Record<keyof OptionValues<Owner>, string> } = {
  chain: {
    unattended: 'never waits for you, and waits out provider errors',
    maxCost: 'pauses the run at this cost',
    maxTime: 'pauses the run after this time',
    dryRun: 'shows the plan, and runs nothing',
  },
  retry: { delayMs: 'waits this long before each further check' },
  timeout: {},
  each: { keepGoing: 'runs every item, and fails afterwards if one failed' },
  'chain rerun': {
    failed: 'runs only the items or cards that did not succeed, and the later steps',
  },
}

const VALUE_PLACEHOLDERS: Record<OptionDefinition['type'], string> = {
  flag: '',
  cost: ' <dollars>',
  duration: ' <time>',
}

const formatOptionUsage = ({ name, type }: OptionDefinition): string =>
  name + VALUE_PLACEHOLDERS[type]

export function formatExpectedOptions(owner: OptionOwner): string {
  const usages = listOptions(owner).map(([, option]) => formatCode(formatOptionUsage(option)))
  const last = usages.pop()
  if (!last) return 'It takes no options.'
  return `Expected ${usages.length > 0 ? `${usages.join(', ')} or ` : ''}${last}.`
}

export function formatOptionHelp(): string {
  const lines = OPTION_OWNERS.flatMap((owner) => {
    const descriptions: Record<string, string> = OPTION_DESCRIPTIONS[owner]
    return listOptions(owner).map(
      ([field, option]) =>
        `- ${formatCode(`/${owner}${owner === 'retry' ? ' <count>' : ''} ${formatOptionUsage(option)}`)} ${descriptions[field]}.`,
    )
  })
  return `Options:\n\n${lines.join('\n')}`
}
