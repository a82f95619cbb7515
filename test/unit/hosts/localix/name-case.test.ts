// Localix matches the name of a skill or of a mod's command case-sensitively.
import { expect, test } from 'bun:test'
import { evaluatePolicy } from '../../../../src/engine/model/command-policy'
import { parseSettings } from '../../../../src/engine/model/settings'
import { readCatalog } from '../../../../src/hosts/localix/api/catalog'
import { compileLine, createNames, formatOutline } from '../../helpers/compile'

const snapshot = {
  skills: ['deploy', 'MixedCase', 'lint', 'Lint'].map((name) => ({ name, enabled: true })),
  commands: [{ fullName: 'ci', pluginName: 'kit' }],
  plugins: [{ name: 'kit', enabled: true, provides: {} }],
}
const catalog = await readCatalog(async (_route, schema) => schema.parse(snapshot), 'project')

test.each([
  ['Deploy To Prod && /mixedcase && /CI', '</deploy To Prod> && </MixedCase> && </ci>'],
  ['/lint && /Lint && /LINT', '</lint> && </Lint> && </lint>'],
])('%s is submitted in the letter case of the catalog', (line, expectedOutline) => {
  const { steps } = compileLine(line, 'chain', { ...createNames(), catalog })
  expect(formatOutline(steps)).toBe(expectedOutline)
})

test("the model's command is submitted in the letter case of the catalog", () => {
  const context = { settings: parseSettings({}), catalog, canAsk: true, usedCount: 0, queued: [] }
  const decision = evaluatePolicy({ command: 'MixedCase', args: 'X' }, context)
  expect(decision.line).toBe('/MixedCase X')
})
