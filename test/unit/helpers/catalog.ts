// A command catalog for unit tests.
import { CORE_CATALOG } from '../../../src/hosts/localix/api/catalog'

const createSkillEntry = (name, personOnly) => [
  name,
  { name, kind: 'prompt', userOnly: personOnly, startsTurn: () => true },
]

export const catalog = new Map([
  ...CORE_CATALOG,
  ...['review', 'review-all', 'commit', 'exit', 'chain:say', 'chain:chain'].map((name) =>
    createSkillEntry(name),
  ),
  createSkillEntry('deploy', true),
])
