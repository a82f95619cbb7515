import { describe, expect, test } from 'bun:test'
import * as fc from 'fast-check'
import { cleanTerminalText } from '../../../src/shared/terminal-text'
import { OutputCollector } from '../../../src/shell/output-collector'
import { OutputLog } from '../../../src/shell/output-log'
import { findSecrets, restoreSecrets, SecretMasker } from '../../../src/shell/secrets'

const TOKEN = 'madeup-1234567890abcdef'
const ENVIRONMENT = {
  API_TOKEN: TOKEN,
  LONGER_TOKEN: `${TOKEN}-ZZ`,
  DB_PASSWORD: 'pä$$(w0rd)😀.*\n',
  SIGNING_KEY: 'BEGIN-MADEUP-KEY\r\nQUJDREVGR0hJSktM\nEND-MADEUP-KEY',
}
const secrets = await findSecrets(ENVIRONMENT, async () => false)

function createCollector() {
  const log = { text: '' }
  const files = { appendFile: async (_path, text) => void (log.text += text) }
  const outputLog = new OutputLog(files, 'log')
  return { log, collector: new OutputCollector(new SecretMasker(secrets), 'NOT_FOUND', outputLog) }
}

test.each([
  ['GITHUB_TOKEN', TOKEN, true],
  ['KEY', TOKEN, true],
  ['AWS_SECRET_ACCESS_KEY', TOKEN, true],
  ['db_password', '12345678', true],
  ['npm_config__authToken', TOKEN, true],
  ['KEYBOARD_LAYOUT', TOKEN, false],
  ['MAX_TOKENS', '10000000', false],
  ['GIT_CONFIG_KEY_0', 'core.autocrlf', false],
  ['API_TOKEN', '1234567', false],
  ['DB_PASSWORD', 'postgres', false],
  ['SSH_KEY', '/existing/id_rsa', false],
  ['SSH_KEY', '/missing/id_rsa', true],
])('%s=%s is a secret: %p', async (name, value, isSecret) => {
  const found = await findSecrets({ [name]: value }, async (path) => path.startsWith('/existing'))
  expect(found).toEqual(isSecret ? [{ name, value }] : [])
})

test('however output is split, no secret is visible, and a program gets the original', async () => {
  const coloredToken = `made\u001B[01;31m\u001B[Kup-1234567\u001B[m890abcdef`
  const fragments = [...Object.values(ENVIRONMENT), coloredToken, 'made', ' ', '\n', '\r', '\r\n']
  const textArbitrary = fc
    .array(fc.constantFrom(...fragments, '\u001B[1m'))
    .map((parts) => parts.join(''))
  const property = fc.asyncProperty(
    textArbitrary,
    fc.integer({ min: 1, max: 40 }),
    async (text, chunkLength) => {
      const { collector, log } = createCollector()
      const visibleTexts = []
      for (let offset = 0; offset < text.length; offset += chunkLength) {
        collector.append('stdout', text.slice(offset, offset + chunkLength))
        visibleTexts.push(collector.getRecentOutput())
      }
      const output = await collector.close()
      expect(log.text).toBe(cleanTerminalText(output.stdout))
      expect([...visibleTexts, log.text, output.stdout].join('\n')).not.toMatch(
        /234567|abcdef|w0rd|QUJD/,
      )
      expect(restoreSecrets(output.stdout, output.secrets, ENVIRONMENT)).toBe(text)
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test.each(['stdout', 'stderr'])(
  'secrets are masked in an unterminated line of %s',
  async (stream) => {
    const { collector, log } = createCollector()
    const text = `${TOKEN} `.repeat(20_000)
    for (let offset = 0; offset < text.length; offset += 9973)
      collector.append(stream, text.slice(offset, offset + 9973))
    await collector.close()
    expect(log.text === '[secret API_TOKEN] '.repeat(20_000)).toBe(true)
  },
)

describe('restoreSecrets', () => {
  const checksums = {}
  const maskedText = new SecretMasker(secrets).maskText(TOKEN, checksums)

  test('leaves a marker that masking did not produce', () => {
    expect(restoreSecrets(maskedText, undefined, ENVIRONMENT)).toBe('[secret API_TOKEN]')
    expect(restoreSecrets('[secret DB_PASSWORD]', checksums, ENVIRONMENT)).toBe(
      '[secret DB_PASSWORD]',
    )
  })

  test.each([{}, { API_TOKEN: 'madeup-rotated-value' }])(
    'throws for the environment %j',
    (environment) => {
      expect(() => restoreSecrets(maskedText, checksums, environment)).toThrow('$API_TOKEN')
    },
  )
})
